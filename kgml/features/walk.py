"""Which paths to offer, and where they lead. One pass of array operations makes a whole depth."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, SupportsIndex

import numpy as np

from kgml.arrays import Bools, Ints, Matrix, distinct, factorize, incidence, ones_like, spread
from kgml.conditions import AnyStep, Path, Step
from kgml.features.settings import MOST_FAN_OUT, MOST_SIBLINGS, FeatureSettings, least_support
from kgml.features.truth import readable
from kgml.sources.base import HUB_LINKS, Source


@dataclass(frozen=True, eq=False)
class Paths:
    """Paths of one length, in an order that doesn't depend on how the graph was loaded."""

    before: "Paths | None"  # None for the one empty path
    parent: Ints
    step: Ints  # positions in `steps`
    steps: tuple[Step | AnyStep, ...]

    def __len__(self) -> int:
        return len(self.step)

    def __getitem__(self, index: SupportsIndex) -> Path:
        if self.before is None:
            return ()
        return (*self.before[int(self.parent[index])], self.steps[self.step[index]])

    @property
    def depth(self) -> int:
        return 0 if self.before is None else self.before.depth + 1

    def ending(self, test: Callable[[Step | AnyStep], bool]) -> Bools:
        """For each path, whether its last step passes the test."""
        if self.before is None:
            return np.zeros(1, bool)
        return np.array([test(step) for step in self.steps], bool)[self.step]

    def ending_in(self, step: Step) -> Bools:
        return self.ending(lambda last: last == step)

    @cached_property
    def turning_back(self) -> Bools:
        """For each path, whether it goes forwards along a predicate and then back along it."""
        if self.before is None or not self.before.depth:
            return np.zeros(len(self), bool)
        back = {_predicate(step): i for i, step in enumerate(self.steps) if step.inverse}
        undoing = np.array(
            [-1 if s.inverse else back.get(_predicate(s), -1) for s in self.before.steps], int
        )
        return np.asarray(undoing[self.before.step[self.parent]] == self.step)

    @cached_property
    def by_any_predicate(self) -> Bools:
        return self.ending(lambda step: isinstance(step, AnyStep))


@dataclass(frozen=True, eq=False)
class Level:
    """Where the paths of one length lead. An end is a path together with a node that it reaches."""

    paths: Paths
    path: Ints  # by end, sorted
    node: Ints  # by end
    links: Ints  # by end: how many links of the last step lead to it
    reach: Matrix  # entities by ends

    @cached_property
    def support(self) -> Ints:
        """How many entities reach each end."""
        return np.bincount(self.reach.indices, minlength=len(self.node))


class _Bundles(NamedTuple):
    """The links of an end by one step, counted but not yet fetched."""

    end: Ints
    step: Ints  # in the graph
    size: Ints
    choice: Ints  # the step that a path would name: this one, or any


class Walk:
    """Goes outwards from the entities. It counts before it fetches, and refuses whole paths that
    too few entities have, that run through a hub, or that the budget has no room for.
    """

    def __init__(
        self,
        source: Source,
        nodes: Ints,
        settings: FeatureSettings,
        hidden: Callable[[str], bool],
        always_excluded: Iterable[str] = (),
        refused: Iterable[Path] = (),
    ) -> None:
        self.source = source
        self.nodes = nodes
        self.refused = {*source.refused, *refused}
        self.too_costly: set[Path] = set()  # those refused for a hub or the budget
        self._hidden = hidden
        self._always_excluded = {*always_excluded, source.profile.type_predicate}
        self._triples_left = settings.triple_budget(len(nodes))
        self._pairs_left = settings.pair_budget(len(nodes))
        self._node_budget = settings.node_budget(len(nodes))

    def start(self) -> Level:
        known = np.flatnonzero(self.nodes >= 0)
        nodes, end = factorize(self.nodes[known])
        root = Paths(None, np.zeros(1, int), np.zeros(1, int), ())
        reach = incidence(known, end, (len(self.nodes), len(nodes)))
        return Level(root, np.zeros(len(nodes), int), nodes, np.zeros(len(nodes), int), reach)

    def extend(self, level: Level) -> Level:
        """The paths one step longer."""
        graph, typed = self.source.graph, self.source.profile.type_predicate
        end, step, size = self._count(level, None)
        seen, position = factorize(step)
        named = [graph.step(step_id) for step_id in seen.tolist()]
        hidden = {each.predicate for each in named if self._hidden(each.predicate)}
        excluded = tuple(sorted(hidden | self._always_excluded))
        steps = sorted(named, key=lambda each: (each.inverse, each.predicate))
        rank = {each: i for i, each in enumerate(steps)}

        # Past the first step, types are reached by `values_of`. A path is all named or all any.
        barred = hidden | ({typed} if level.paths.depth else set())
        after_any = level.paths.by_any_predicate[level.path[end]]
        by_name = np.array([s.predicate not in barred for s in named], bool)[position] & ~after_any
        by_any = np.array([s.predicate not in excluded for s in named], bool)[position]
        by_any &= after_any if level.paths.depth else True
        by_any &= level.paths.depth < 2
        rows = np.append(np.flatnonzero(by_name), np.flatnonzero(by_any))
        choice = np.append(
            np.array([rank[each] for each in named], int)[position[by_name]],
            len(steps) + step[by_any] % 2,
        )
        choices: tuple[Step | AnyStep, ...] = (
            *steps,
            AnyStep(excluded),
            AnyStep(excluded, inverse=True),
        )
        bundles = _Bundles(end[rows], step[rows], size[rows], choice)
        paths, end, path, node = self._offer(level, bundles, choices)

        keys, new_end = factorize(path * len(graph.terms) + node)
        links = incidence(end, new_end, (len(level.node), len(keys)))
        path, node = np.divmod(keys, max(len(graph.terms), 1))
        return Level(paths, path, node, np.bincount(new_end), ones_like(level.reach @ links))

    def values_of(self, level: Level, predicate: str) -> tuple[Ints, Ints]:
        """The ends that have the predicate, and its values, on the paths where it is offered."""
        step = Step(predicate)
        end, step_ids, size = self._count(level, [self.source.step_id(step)])
        bundles = _Bundles(end, step_ids, size, np.zeros(len(end), int))
        _, end, _, node = self._offer(level, bundles, (step,))
        return end, node

    def _count(self, level: Level, steps: list[int] | None) -> tuple[Ints, Ints, Ints]:
        source, paths = self.source, level.paths
        is_open = ~source.graph.is_literal[level.node]
        if steps and paths.depth > 1:  # the classes of all that is two links away say little
            is_open &= ~paths.by_any_predicate[level.path]
        is_open &= ~paths.ending_in(Step(source.profile.type_predicate))[level.path]
        if paths.depth:
            nodes = np.bincount(level.path[is_open], minlength=len(paths))
            reached = np.bincount(level.path, level.support, len(paths))
            order = np.argsort(
                nodes / np.maximum(reached, 1) + nodes / len(self.nodes), stable=True
            )
            is_open &= _fitting(order, nodes, self._node_budget)[level.path]
        ends = np.flatnonzero(is_open)
        asked, position = factorize(level.node[ends])
        degrees = source.count(asked, steps)
        lengths = np.bincount(degrees.owner, minlength=len(asked))
        owner, row = spread((np.cumsum(lengths) - lengths)[position], lengths[position])
        return ends[owner], degrees.step[row], degrees.size[row]

    def _offer(
        self, level: Level, bundles: _Bundles, steps: tuple[Step | AnyStep, ...]
    ) -> tuple[Paths, Ints, Ints, Ints]:
        """Choose paths and fetch them. For each link: its end, its new path, the node reached."""
        source, language = self.source, self.source.profile.language
        keys, candidate = factorize(level.path[bundles.end] * len(steps) + bundles.choice)
        candidates = Paths(level.paths, *np.divmod(keys, len(steps)), steps)
        offered = self._choose(candidates, candidate, level.support[bundles.end], bundles.size)
        paths = Paths(level.paths, candidates.parent[offered], candidates.step[offered], steps)

        rows = np.flatnonzero(offered[candidate])
        starts = level.node[bundles.end[rows]]
        source.fetch(starts, bundles.step[rows], language)
        owner, node = source.graph.follow(starts, bundles.step[rows])
        kept = readable(source.graph, node, language)
        rows = rows[owner[kept]]
        return paths, bundles.end[rows], (np.cumsum(offered) - 1)[candidate[rows]], node[kept]

    def _choose(self, paths: Paths, path: Ints, entities: Ints, size: Ints) -> Bools:
        support = np.bincount(path, entities, len(paths))  # at most: an entity may count twice
        triples = np.bincount(path, size, len(paths))
        pairs = np.bincount(path, entities * size, len(paths))
        common = support >= (least_support(len(self.nodes), paths.depth) if paths.depth > 1 else 1)
        # What lies beyond a popular node tells little that the node itself doesn't.
        widest = np.where(paths.turning_back, MOST_SIBLINGS, MOST_FAN_OUT)
        spreads = (pairs > widest * support) & (paths.depth > 1) & (len(paths.steps) > 1)
        wanted = common & ~spreads
        allowed = wanted.copy()
        allowed[distinct(path[size > HUB_LINKS])] = False
        if any(len(known) == paths.depth for known in self.refused):
            allowed[allowed] = [paths[i] not in self.refused for i in np.flatnonzero(allowed)]

        # Those that cost least for each entity that has them come first.
        order = np.argsort(pairs / np.maximum(np.minimum(support, len(self.nodes)), 1), stable=True)
        order = order[allowed[order]]
        offered = _fitting(order, triples, self._triples_left)
        offered &= _fitting(order, pairs, self._pairs_left)
        self._triples_left -= int(triples[offered].sum())
        self._pairs_left -= int(pairs[offered].sum())
        self.refused.update(paths[i] for i in np.flatnonzero(common & ~offered))
        self.too_costly |= {
            paths[i] for i in np.flatnonzero(wanted & ~offered)
        } - self.source.refused
        return offered


def _predicate(step: Step | AnyStep) -> str | None:
    return step.predicate if isinstance(step, Step) else None


def _fitting(order: Ints, costs: np.ndarray, budget: int) -> Bools:
    """The items, taken in order, that come before the budget is spent."""
    fits = np.zeros(len(costs), bool)
    fits[order[np.cumsum(costs[order]) <= budget]] = True
    return fits
