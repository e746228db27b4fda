"""What a snapshot for values holds: the links that its paths follow, and counts of the others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgml._util.arrays import NONE, Ints, distinct, factorize
from kgml.conditions.reads import iris_of
from kgml.features.settings import FeatureSettings
from kgml.models.applied import Applied
from kgml.models.learned import LearnedValues
from kgml.models.values import traits_of, values_of
from kgml.rdf.graph import Degrees, Graph, adjacency_keys, split_keys
from kgml.rdf.names import is_code
from kgml.rdf.paths import Hierarchy, Step
from kgml.snapshot.recorder import Recorder
from kgml.sources.base import (
    ANY_LINK,
    EVERY_STEP,
    HUB_LINKS,
    MAX_COUNTED,
    Predicates,
    Source,
    any_predicate,
    having_of,
)
from kgml.sources.snapshots import Counts, Header
from kgml.sources.titles import titles_of
from kgml.tasks.values import ValuesTask
from kgml.values.chains import StartFinder
from kgml.values.fitting import common_values
from kgml.values.learning import prepared


def read_for_values(source: Source, task: ValuesTask, settings: FeatureSettings) -> None:
    """Read what learning does, and then the ways of the entities that a model would be asked about.

    Of a sample with no class those are unknown, so they are the task's own.
    """
    lessons, parts, _ = prepared(source, task, settings)
    finder = StartFinder(lessons)
    for part in parts:
        finder.of(part, lessons.offers[values_of(part).step].paths)
    applied, reading = Applied(LearnedValues(tuple(parts)), source), lessons.reading
    assert reading
    listed: Sequence[str] | None = task.entities if task.sample and not task.of_class else None
    listed = applied.chosen(listed, task.of_class, task.sample)
    entities = source.locate(listed)
    for part in parts:
        empty = entities[~applied.have_values(part, applied.nodes.find(listed))]
        reading.count(empty, np.full(len(empty), EVERY_STEP))  # any step may tell their strata
    shown = {task.of_class or "", *iris_of(*(each for part in parts for each in traits_of(part)))}
    for step, (paths, counted, compared) in lessons.offers.items():
        common = common_values(lessons.network, step, lessons.entities)
        reading.targets([(entities, step)])
        offered = np.append(lessons.nodes.ids(common), reading.ends(entities, step))
        offered = np.append(offered, reading.similar(entities, step, compared))
        reading.ways(entities, step, paths, counted, offered, hub=HUB_LINKS)
        shown |= {each.predicate for path in (*paths, counted, compared) for each in path}
        linked = source.graph.terms_of(reading.shared(entities, compared)[0])
        shown |= set(filter(is_code, linked))  # which a reason may name, as a trait
        shown |= {step.predicate, *lessons.nodes.iris_of(common)}
    shown |= {step.predicate for step in lessons.hierarchy}
    titles_of(source, sorted(shown - {""}))


class CountRecorder(Recorder):
    """Also notes what was counted."""

    def __init__(self, source: Source) -> None:
        super().__init__(source)
        self._every: list[Ints] = []  # nodes that were counted by every step
        self._asked: list[Ints] = []  # adjacencies that were by one, as keys
        self._sizes: list[tuple[Ints, Ints]] = []  # keys, and their links
        self._members: dict[str, int] = {}
        self._absent: set[str] = set()

    def step_id(self, step: Step) -> int:
        if (found := super().step_id(step)) < 0:
            self._absent.add(step.predicate)
        return found

    def count_resources(
        self, nodes: Ints, steps: Ints, wanted: Predicates = any_predicate
    ) -> Degrees:
        degrees = self._source.count_resources(nodes, steps, wanted)
        crowded = self.crowded(np.where(steps == EVERY_STEP, nodes, -1))
        named = degrees.only(crowded[degrees.owner, degrees.step % 2])
        self._asked.append(adjacency_keys(nodes[named.owner], named.step))
        self._every.append(nodes[(nodes >= 0) & (steps == EVERY_STEP)])
        self._asked.append(adjacency_keys(nodes, steps)[np.minimum(nodes, steps) >= 0])
        sizes = np.minimum(degrees.size, MAX_COUNTED)
        self._sizes.append((adjacency_keys(nodes[degrees.owner], degrees.step), sizes))
        return degrees

    def count_members(self, classes: Ints, hierarchy: Hierarchy) -> Ints:
        members = super().count_members(classes, hierarchy)
        self._members |= zip(self.graph.terms_of(classes), members.tolist(), strict=True)
        return members

    def fetch(self, nodes: Ints, steps: Ints, language: str | None = None) -> None:
        super().fetch(nodes, steps, language)
        self._asked.append(adjacency_keys(nodes, steps)[np.minimum(nodes, steps) >= 0])

    def triples(self) -> Graph:
        """With all the links of each blank node, which has no name to record its counts by."""
        done = NONE
        while True:
            triples = super().triples()
            blank = self.graph.find(triples.terms_of(np.flatnonzero(triples.is_blank)))
            if not len(new := np.setdiff1d(blank, done)):
                return triples
            owner, steps, _ = self.count_resources(new, np.full(len(new), EVERY_STEP))
            self.fetch(new[owner], steps, self.profile.language)
            done = blank

    def header(self, triples: Graph, depth: int) -> Header:
        graph = self.graph
        every = distinct(np.concatenate([NONE, *self._every]))
        every = every[~graph.is_blank[every]]
        nodes, steps = split_keys(distinct(np.concatenate([NONE, *self._asked])))
        listed = np.setdiff1d(every, graph.find([name for name, _ in self._crowded]))
        kept = ~graph.is_blank[nodes] & ~graph.is_literal[nodes] & ~np.isin(nodes, listed)
        names = sorted(graph.terms_of(distinct(np.append(every, nodes[kept]))))
        position = np.full(len(graph.terms), -1)
        position[graph.find(names)] = np.arange(len(names))
        counted = self._by_step(position[nodes[kept]], steps[kept], steps[kept])
        unread = self._unread(triples)
        counts = Counts(
            names,
            {ANY_LINK: np.sort(position[every]).tolist()}
            | {s: own for s, (own, _) in counted.items()},
            self._by_step(position[unread.owner], unread.step, unread.size),
            dict(sorted(self._members.items())),
            sorted(self._absent),
        )
        return replace(super().header(triples, depth), unpulled=[], counts=counts)

    def _unread(self, triples: Graph) -> Degrees:
        """Each node, a step, and how many of its links by that are not among the triples."""
        graph = self.graph
        keys, sizes = (np.concatenate([NONE, *(each[i] for each in self._sizes)]) for i in (0, 1))
        keys, first = np.unique(keys, return_index=True)
        nodes, steps = split_keys(keys)
        (own, node), (by, step) = factorize(nodes), factorize(steps)
        own = triples.find(graph.terms_of(own))
        by = np.array([triples.step_id(graph.step(each)) for each in by.tolist()], np.int64)
        owner, ends = triples.follow(own[node], by[step])
        more = sizes[first] - np.bincount(owner[~triples.is_literal[ends]], minlength=len(keys))
        kept = (more > 0) & ~graph.is_blank[nodes]
        return Degrees(nodes[kept], steps[kept], more[kept])

    def _by_step(
        self, nodes: Ints, steps: Ints, numbers: Ints
    ) -> dict[str, tuple[list[int], list[int]]]:
        found = defaultdict[int, tuple[list[int], list[int]]](lambda: ([], []))
        order = np.argsort(nodes)
        for node, step, number in zip(
            *(c[order].tolist() for c in (nodes, steps, numbers)), strict=True
        ):
            found[step][0].append(node)
            found[step][1].append(number)
        return dict(sorted((having_of(self.graph.step(step)), own) for step, own in found.items()))
