"""The ways in which published vocabularies say a triple again, for classes and values alike."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from kgml._util.arrays import NONE, Ints, distinct, factorize, rows_of
from kgml.messages import KgmlError, option
from kgml.rdf.paths import Step
from kgml.rdf.terms import local_name, namespace_of
from kgml.rdf.vocabulary import EQUIVALENT_CLASS, OWL, RDF, SAME_THING, SUBCLASS_OF
from kgml.rdf.wikibase import DIRECT_CLAIM, WIKIBASE
from kgml.sources.base import HUB_LINKS, Source
from kgml.sources.hierarchy import ancestors
from kgml.sources.titles import in_message

# How a statement names its subject, its predicate and its object.
_STATEMENTS = (
    (RDF + "subject", RDF + "predicate", RDF + "object"),
    (OWL + "annotatedSource", OWL + "annotatedProperty", OWL + "annotatedTarget"),
    (OWL + "sourceIndividual", OWL + "assertionProperty", OWL + "targetIndividual"),
)
STATEMENT_LINKS = frozenset(link for links in _STATEMENTS for link in links)
RESTATING = frozenset({*STATEMENT_LINKS, RDF + "reifies", *SAME_THING})

_SINGLETONS = Step(RDF + "singletonPropertyOf", inverse=True)
_WIKIBASE_PARTS = (
    "",
    "direct/",
    "direct-normalized/",
    "statement/",
    "statement/value/",
    "statement/value-normalized/",
)
_WIKIBASE_ROLES = ("claim", "statementProperty", "statementValue", "directClaimNormalized")

_ON_PROPERTY = Step(OWL + "onProperty")
_TO_LIST = (Step(RDF + "first", inverse=True), Step(RDF + "rest", inverse=True))
# From a class expression to those that it is part of, and to the classes that they define.
_TO_DEFINED = (
    *_TO_LIST,
    Step(OWL + "intersectionOf", inverse=True),
    Step(EQUIVALENT_CLASS),
    Step(EQUIVALENT_CLASS, inverse=True),
)


def other_forms(source: Source, *predicates: str) -> set[str]:
    """The predicates that say the triples of these again through a node of their own.

    Wikibase says wdt:P31 again by p:P31 and then ps:P31. A singleton property is one triple's own.
    """
    forms = set()
    for predicate in predicates:
        base, in_wikibase, part = namespace_of(predicate).rpartition("/prop/")
        if in_wikibase and part in _WIKIBASE_PARTS[1:]:
            forms |= {f"{base}/prop/{each}{local_name(predicate)}" for each in _WIKIBASE_PARTS}
    nodes = source.locate(predicates)
    properties = source.follow(nodes, Step(DIRECT_CLAIM, inverse=True))[1]
    declared = [source.follow(properties, Step(WIKIBASE + role))[1] for role in _WIKIBASE_ROLES]
    require_few_forms(source, nodes, np.full(len(nodes), source.step_id(_SINGLETONS)))
    declared.append(source.follow(nodes, _SINGLETONS)[1])
    return forms.union(source.graph.terms_of(np.concatenate(declared))).difference(predicates)


def require_few_forms(source: Source, predicates: Ints, steps: Ints) -> None:
    """All the forms of a hidden predicate must be known, and a hub's are not asked for."""
    server = source.origin.server
    if server and len(hubs := np.flatnonzero(server.are_hubs(predicates, steps))):
        name = in_message(source, source.graph.terms[predicates[hubs[0]]])
        link = in_message(source, source.graph.step(int(steps[hubs[0]])).predicate)
        raise KgmlError(
            f"{name} has over {HUB_LINKS:,} other forms by {link}. Each would give the answers"
            f" away, and they are too many to read from {source.name}. Learn from a file, or from"
            " a named graph without them, with ",
            option("graph"),
            ".",
        )


def chained_through(source: Source, predicates: Ints) -> list[str]:
    """The predicates that are declared to follow from a chain with one of these in it."""
    lists = ancestors(source, predicates, _TO_LIST).nodes
    heads = source.follow(lists, Step(OWL + "propertyChainAxiom", inverse=True))[1]
    return source.graph.terms_of(distinct(heads))


def classes_defined_by(source: Source, predicates: Collection[str], met: Ints) -> Ints:
    """Those of the `met` nodes whose members are such by their values of the predicates, or must
    have one value."""
    on = source.locate(sorted(predicates))
    on = on[on >= 0]
    if not (count := source.count(on, [source.step_id(_ON_PROPERTY.reversed)]).size.sum()):
        return NONE

    def stating(restrictions: Ints, names: Sequence[str]) -> Ints:
        owners = (source.follow(restrictions, Step(OWL + name))[0] for name in names)
        return distinct(restrictions[np.concatenate(list(owners))])

    def reached(names: Sequence[str], steps: Sequence[Step]) -> Ints:
        if count <= HUB_LINKS:
            own = stating(source.follow(on, _ON_PROPERTY.reversed)[1], names)
            if not len((found := ancestors(source, own, steps, most=HUB_LINKS)).cut):
                return np.intersect1d(found.nodes, met)
        # Too much follows from the restrictions, so the way is taken from its other end.
        nodes = distinct(met[~source.graph.is_literal[met]])
        back = [step.reversed for step in steps if source.has_predicate(step.predicate)]
        above = ancestors(source, nodes, back)
        owner, restricted = source.follow(above.nodes, _ON_PROPERTY)
        own = stating(above.nodes[owner[np.isin(restricted, on)]], names)
        return nodes[rows_of(above.under(nodes, own))]

    defined = reached(("hasValue", "someValuesFrom"), [*_TO_DEFINED, Step(OWL + "unionOf", True)])
    # Not under someValuesFrom: that every band has some genre tells no band's.
    return np.union1d(defined, reached(["hasValue"], [*_TO_DEFINED, Step(SUBCLASS_OF, True)]))


def is_of_statement(predicate: str) -> bool:
    """Whether its subjects are statements."""
    return predicate in STATEMENT_LINKS or "/prop/statement/" in predicate


def statements_among(
    source: Source, nodes: Ints, about: Callable[[str], bool], values: Ints
) -> Ints:
    """The nodes that state a triple whose predicate passes the test, or that has such a value."""
    found = [NONE]
    for _, link, to_value in _STATEMENTS:
        owner, stated = source.follow(nodes, Step(link))
        predicates, position = factorize(stated)
        passes = np.array(list(map(about, source.graph.terms_of(predicates))), bool)
        found.append(nodes[owner[passes[position]]])
        if len(values):
            owner, value = source.follow(nodes, Step(to_value))
            found.append(nodes[owner[np.isin(value, values)]])
    return distinct(np.concatenate(found))
