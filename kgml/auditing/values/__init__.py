"""Judging triples by a model of values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import log
from statistics import fmean
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from kgml._util.arrays import NONE, Ints, distinct
from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.auditing.findings import Audit, Finding
from kgml.auditing.values.likeness import Peers
from kgml.auditing.values.odds import Verdicts, examples_of, judged
from kgml.auditing.values.reading import peers_of, read_judged, read_targets
from kgml.auditing.values.rounds import Rounds
from kgml.auditing.values.wording import Wording, is_unlike
from kgml.export.identity import namespace, part_prefix, values_checksum
from kgml.export.triples import Origin
from kgml.export.values import ValuesModel
from kgml.features.candidates.traits import Traits
from kgml.features.leaks.guard import readable_predicates
from kgml.features.settings import FeatureSettings
from kgml.messages import KgmlError, warn
from kgml.models.applicability import OnNetwork
from kgml.models.applied import Applied
from kgml.models.explanations import Explanation, Reason
from kgml.models.values import values_of
from kgml.rdf.graph import Triple
from kgml.rdf.labels import Label
from kgml.rdf.paths import Step
from kgml.sources.base import ANY_LINK, Source, having_of
from kgml.sources.lookup import class_iri
from kgml.sources.titles import titled
from kgml.tasks.entities import entities_having
from kgml.values.explaining import names_for, reasons_for
from kgml.values.reasons import with_traits_titled

_ODD_ERRORS = 0.05  # the share of errors that is taken to be loops, and to name an unknown IRI


class _Side(NamedTuple):
    """A triple as one step sees it."""

    log_odds: float
    reason: str
    expected: str = ""
    expected_probability: float = 0
    rivalry: float = 0  # the same, but 0 if the triple's own value is expected
    rule: str = ""


def audit_values(
    model: ValuesModel,
    source: Source,
    of_class: str | None,
    triples: Sequence[Triple] | None,
    jobs: int,
) -> Audit:
    """Of the `triples`, which link IRIs by the model's predicates, or else of the graph's."""
    applied = Applied(model, source)
    read_targets(applied)
    if not (triples := _stated(applied, of_class) if triples is None else triples):
        raise KgmlError(
            "There is no triple to judge that links two IRIs by the model's predicates."
        )
    peers = peers_of(applied)
    if applied.reading:
        read_judged(applied, *_ends_of(applied, triples, applied.nodes.find(peers)))
    auditor = _Auditor(applied, applied.nodes.find(peers))
    own = namespace(values_checksum(model))
    return Audit.of(
        auditor.findings(triples, jobs),
        Origin(own, own + "audited", auditor.names.prefixes, source.files),
        auditor.explanations,
    )


def _stated(applied: Applied, of_class: str | None) -> list[Triple]:
    """The triples between IRIs whose entity, by some step of the model, is in the class."""
    source, nodes, network = applied.source, applied.nodes, applied.network
    steps, found = [values_of(part).step for part in applied.model.parts], dict[Triple, None]()
    of_class = class_iri(source, of_class) if of_class else applied.model.parts[0].of_class
    inside = np.arange(network.size) < network.named
    if of_class or applied.reading:  # an endpoint gives a sample
        having = having_of(steps[0]) if len(steps) == 1 else None if of_class else ANY_LINK
        entities, notes = entities_having(source, of_class, having, None)
        warn(*notes)
        inside &= np.isin(np.arange(network.size), nodes.find(entities))
    for step in steps:
        starts, ends = network.pairs(step)
        links = np.hstack([network.values(step), [starts[starts == ends]] * 2])
        links = links[:, inside[links[0]]][:: -1 if step.inverse else 1]
        pairs = zip(*map(nodes.iris_of, links), strict=True)
        found |= {(subject, step.predicate, value): None for subject, value in pairs}
    return list(found)


def _ends_of(
    applied: Applied, triples: Sequence[Triple], peers: Ints
) -> tuple[list[str], list[str]]:
    """The entities and the values of the triples, and of the examples that they are weighed by."""
    entities, values = set[str](), set[str]()
    for step in (values_of(part).step for part in applied.model.parts):
        if own := [
            each[:: -2 if step.inverse else 2] for each in triples if each[1] == step.predicate
        ]:
            examples = examples_of(Rounds(applied.network, step), peers)
            entities.update((each[0] for each in own), applied.nodes.iris_of(examples.entity))
            values.update((each[1] for each in own), applied.nodes.iris_of(examples.value))
    return sorted(entities), sorted(values)


class _Auditor:
    def __init__(self, applied: Applied, peers: Ints) -> None:
        self._peers = peers
        self._applied, self._nodes, self._network = applied, applied.nodes, applied.network
        self._rankers = list(map(applied.ranker, applied.model.parts))
        # Forwards first, since what is expected is an object wherever the model has both ways.
        self._order = sorted(range(len(self._rankers)), key=lambda i: self._rankers[i].step.inverse)
        own = applied.model.parts[0].names
        self.names = own.with_prefixes({**applied.source.names.prefixes, **own.prefixes})

    def findings(self, triples: Sequence[Triple], jobs: int) -> Iterator[Finding]:
        asked, traits = self._by_predicate(triples), self._traits()
        parts = [i for i in self._order if self._rankers[i].step.predicate in asked]
        rounds = [Rounds(self._network, self._rankers[i].step) for i in parts]
        links = [self._links(each.step, asked[each.step.predicate]) for each in rounds]
        calls = (
            (self._rankers[i], each, Peers(self._peers, traits), *own[:, own.min(axis=0) >= 0])
            for i, each, own in zip(parts, rounds, links, strict=True)
        )
        verdicts = list(track(run_each(judged, calls, jobs, len(parts)), "Judging", len(parts)))
        wording, sides = self._wording(traits, verdicts), defaultdict[Triple, list[_Side]](list)
        weights = defaultdict[str, list[float]](list)
        for part, each, own, verdict in zip(parts, rounds, links, verdicts, strict=True):
            # A person's country is told better than a country's people.
            weights[each.step.predicate].append(each.choices**-0.5)
            seen = self._sides(part, each, own, verdict, wording)
            for triple, side in zip(asked[each.step.predicate], seen, strict=True):
                sides[triple].append(side)
        for triple, (first, *others) in sides.items():
            odds = fmean([side.log_odds for side in (first, *others)], weights[triple[1]])
            told = [first, *(side for side in others if side.rivalry > first.rivalry)]
            reason = ". As for ".join(side.reason for side in told)
            yield Finding(
                *triple,
                float(expit(odds)),
                reason,
                first.expected,
                first.expected_probability,
                first.rule,
            )

    def explanations(self, findings: Sequence[Finding]) -> list[Explanation]:
        asked = self._by_predicate([each[:3] for each in findings])
        expected = {each[:3]: each.expected for each in findings}
        steps, reasons = dict[str, Step](), dict[Triple, tuple[Reason, ...]]()
        for ranker in (self._rankers[i] for i in self._order):
            if steps.setdefault(ranker.step.predicate, ranker.step) != ranker.step:
                continue
            own = [triple for triple in asked.get(ranker.step.predicate, ()) if expected[triple]]
            rounds, (entity, value) = (
                Rounds(self._network, ranker.step),
                self._links(ranker.step, own),
            )
            number, best = rounds.of(entity, value), self._nodes.find([expected[t] for t in own])
            for each in distinct(number).tolist():
                rows = np.flatnonzero(number == each)
                rest = OnNetwork(self._applied.source, self._nodes, rounds.rest(each))
                said = reasons_for(ranker, rest, self.names, entity[rows], best[rows])
                reasons.update(zip((own[row] for row in rows), said, strict=True))
        named = (iri for each in findings for iri in (each.subject, each.object, each.expected))
        names = names_for(named, reasons.values(), self.names, self._applied.source)
        return [
            Explanation(
                each.object if steps[each.predicate].inverse else each.subject,
                Label(each.expected, is_iri=bool(each.expected)),
                each.expected_probability,
                reasons.get(each[:3], ()),
                names,
                steps[each.predicate],
            )
            for each in findings
        ]

    def _sides(
        self, part: int, rounds: Rounds, links: Ints, verdicts: Verdicts, wording: Wording
    ) -> Iterator[_Side]:
        step, support, row = rounds.step, verdicts.support, -1
        loop, no_entity, no_value = self._unjudged(rounds)
        for entity, value in links.T.tolist():
            if min(entity, value) < 0:
                yield no_entity if entity < 0 else no_value
            elif not support.judged[row := row + 1]:
                yield loop if entity == value else _Side(np.inf, "another type of it implies this")
            else:
                expected, rule = support.expected[row], support.grounds[row].rule
                yield _Side(
                    verdicts.log_odds[row],
                    wording.reason(step, verdicts, row, value),
                    self._nodes.iris[expected],
                    float(support.expected_probability[row]),
                    support.expected_probability[row] * (expected != value),
                    rule and part_prefix(part) + rule,
                )

    def _unjudged(self, rounds: Rounds) -> tuple[_Side, _Side, _Side]:
        """A loop, and a triple whose entity or value the graph lacks: no model has a word on them,
        so they are as believable as their like is common among the predicate's triples."""
        pairs = np.array(self._network.pairs(rounds.step))
        starts, ends = pairs[:, pairs.max(axis=0) < self._network.named]

        def side(like: int, reason: str) -> _Side:
            share = (like + _ODD_ERRORS / 2) / (len(starts) + 1)
            return _Side(min(log(share / _ODD_ERRORS), 0), reason)

        loops = int((starts == ends).sum())
        once = (int((np.bincount(nodes) == 1).sum()) for nodes in (starts, ends))
        names = ("object", "subject") if rounds.step.inverse else ("subject", "object")
        return (
            side(max(loops - 1, 0), "it links an entity to itself"),
            side(next(once), f"the graph says nothing of the {names[0]}"),
            side(next(once), f"the graph says nothing of the {names[1]}"),
        )

    def _traits(self) -> Traits:
        """From the predicates that learning could read, whether or not the model tests them."""
        source, run = self._applied.source, self._applied.model.parts[0].run
        exclude, keep = (
            own if isinstance(own := run.settings.get(name), tuple) else ()
            for name in ("exclude", "keep")
        )
        targets = {ranker.step.predicate for ranker in self._rankers}
        readable = readable_predicates(source, FeatureSettings(exclude=exclude, keep=keep), targets)
        typed = source.profile.type_predicate
        network = self._applied.network_of(readable)
        return Traits(network, None if typed in targets else Step(typed))

    def _wording(self, traits: Traits, verdicts: Sequence[Verdicts]) -> Wording:
        sides = (side for each in verdicts for side in (each.of_entity, each.of_value))
        odd = distinct(np.concatenate([NONE, *(s.oddest[is_unlike(s)] for s in sides)]))
        classes = odd - len(traits.steps)
        nodes = distinct(np.concatenate([classes, *(each.support.expected for each in verdicts)]))
        shown = [traits.steps[trait].predicate for trait in odd[classes < 0].tolist()]
        shown += self._nodes.iris_of(nodes[nodes >= 0])
        names = titled(self._applied.source, shown, self.names)
        said = (g for v in verdicts for g in (*v.support.grounds, *v.support.expected_grounds))
        return Wording(with_traits_titled(names, said, self._applied), self._nodes, traits)

    def _links(self, step: Step, triples: Sequence[Triple]) -> Ints:
        """Their entities and their values, with -1 for an IRI that the graph lacks."""
        ends = (2, 0) if step.inverse else (0, 2)
        return np.array([self._nodes.find([triple[end] for triple in triples]) for end in ends])

    @staticmethod
    def _by_predicate(triples: Sequence[Triple]) -> dict[str, list[Triple]]:
        found = defaultdict(list)
        for triple in triples:
            found[triple[1]].append(triple)
        return dict(found)
