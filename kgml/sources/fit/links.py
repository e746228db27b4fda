"""Predicates and nodes that a graph spells or states in another way than training did."""

import re
from collections.abc import Iterable

import numpy as np

from kgml._util.arrays import NONE, distinct
from kgml.rdf.paths import Step
from kgml.rdf.spelling import bare_name, listed, twins, vocabulary_of
from kgml.rdf.vocabulary import COLUMN, OWL, TYPE, UP_AND_DOWN
from kgml.rdf.wikibase import OF_CLASSES
from kgml.sources.fit.comparison import Comparison
from kgml.sources.fit.requirements import INVERSE, NAME

_SCHEME = re.compile("^http(s)?:")


def match_predicates(check: Comparison) -> None:
    for known in check.uses:
        alike = [p for p in check.others[bare_name(known)] if _is_alike(check, p, known)]
        if check.source.server and not alike and not check.has(known):
            other = _SCHEME.sub(lambda found: "http:" if found[1] else "https:", known)
            alike = [other] * (other != known and check.source.has_predicate(other))
        for given in alike:
            is_twin = given in twins(known)
            rivals = [p for p in check.uses if bare_name(p) == bare_name(given)] * (not is_twin)
            if sum(_is_alike(check, given, p) for p in rivals) > 1:
                continue
            doubt = f"{given} beside {known}" * is_twin
            if check.accepts((known, NAME), check.has(known), doubt):
                check.respelling.predicates[given] = known


def _is_alike(check: Comparison, given: str, known: str) -> bool:
    """For two predicates of one name. A table's column has no vocabulary."""
    if known.startswith(COLUMN) and not given.startswith(COLUMN):
        return not check.source.tables and len(check.others[bare_name(known)]) == 1
    return given.startswith(COLUMN) or vocabulary_of(given) == vocabulary_of(known)


def match_inverses(check: Comparison) -> None:
    if not check.source.is_whole:
        return
    stated = [(Step(down, True), up) for up, down in UP_AND_DOWN.items()]
    for name, inverse in ("inverseOf", True), ("equivalentProperty", False):
        pairs = zip(*map(check.graph.terms_of, check.graph.pairs(OWL + name)), strict=True)
        stated += [(Step(one, inverse), other) for one, other in pairs if one != other]
    stated += [(Step(known, step.inverse), step.predicate) for step, known in stated]
    if check.source.profile.type_predicate in OF_CLASSES:
        stated += [(Step(wikidatas), rdfs) for wikidatas, rdfs in OF_CLASSES.items()]
    elif not any(map(check.has, OF_CLASSES)):
        stated += [(Step(rdfs), wikidatas) for wikidatas, rdfs in OF_CLASSES.items()]
    for step, known in sorted(set(stated), key=str):
        hidden = not check.needed.targets.isdisjoint([step.predicate, known])
        if known not in check.uses or step.predicate in check.uses or hidden:
            continue
        starts, ends = check.graph.pairs(step.predicate)[:: -1 if step.inverse else 1]
        own, span = check.graph.pairs(known), len(check.graph.terms)
        if not np.isin(starts * span + ends, own[0] * span + own[1]).all():
            other, ours = map(check.names.shorten, [step.predicate, known])
            kind = "inverse" if step.inverse else "equivalent"
            doubt = f"links by {other}, the {kind} of {ours}, that it lacks by {ours}"
            if check.accepts((known, INVERSE), check.has(known), doubt):
                check.respelling.implied.append((step, known))
                if TYPE in (step.predicate, known):
                    _match_classes(check, step.predicate, known)


def _match_classes(check: Comparison, given: str, known: str) -> None:
    """A graph that gives classes by another predicate may have other classes too."""
    classes = check.uses[known].terms | check.codes[known]
    if check.uses[known].terms and not check.are_linked(sorted(classes)):
        own, name = check.values(given), check.names.show
        check.found.refusals.append(
            f"The model tests {name(known)} for {listed(check.uses[known].terms, check.names)},"
            f" and {check.source.name} has {name(given)} {listed(own, check.names)} in its"
            " place. Declare which are owl:equivalentClass, or learn the model from this data."
        )


def match_nodes(check: Comparison) -> None:
    nodes = check.needed.nodes
    pairs = [(given, iri) for iri in sorted(nodes) for given in twins(iri) if given not in nodes]
    linked = check.are_linked([given for given, _ in pairs])
    for given, known in (pair for pair in pairs if pair[0] in linked):
        if check.accepts((known, NAME), bool(check.are_linked([known])), f"{given} beside {known}"):
            check.respelling.nodes[given] = known
    for predicate, use in check.uses.items():
        if use.hierarchy:
            _join(check, predicate, use.hierarchy)
        may_break = use.onward and check.source.is_whole and not check.is_training
        if may_break and check.dead_ends.ends_after(Step(predicate), use.onward):
            _join(check, predicate, use.onward)


def _join(check: Comparison, predicate: str, onward: Iterable[Step]) -> None:
    """The data may name its values in one way, and what describes them in another."""
    below = (check.graph.pairs(step.predicate)[step.inverse] for step in onward)
    placed = set(check.graph.terms_of(distinct(np.concatenate([NONE, *below]))))
    values = check.values(predicate)
    loose = values.keys() - placed - check.needed.nodes - check.respelling.nodes.keys()
    for given in sorted(loose) if placed else ():
        for known in sorted(placed.intersection(twins(given)))[:1]:
            if check.accepts((known, NAME), known in values, f"{given} beside {known}"):
                check.respelling.nodes[given] = known
