"""Walking out from the entities. One pass of array operations makes a whole depth."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Ints, expand_ranges, factorize, incidence, ones_like
from kgml.features.allowance import Allowance
from kgml.features.paths import Level, Paths
from kgml.rdf.paths import AnyStep, Step
from kgml.sources.base import Source
from kgml.truth.node_tests import readable


class _Bundles(NamedTuple):
    """The links of an end by one step, counted but not yet fetched."""

    end: Ints
    step: Ints  # in the graph
    size: Ints
    choice: Ints  # the step that a path would name: this one, or any


class Walk:
    """Goes outwards from the entities. It counts first, and fetches what the allowance offers."""

    def __init__(
        self,
        source: Source,
        nodes: Ints,
        allowance: Allowance,
        hidden: Callable[[str], bool],
        always_excluded: Iterable[str] = (),
    ) -> None:
        self.source = source
        self.nodes = nodes
        self.allowance = allowance
        self._hidden = hidden
        self._always_excluded = {*always_excluded, source.profile.type_predicate}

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
        if not self.source.has_predicate(predicate):
            return NONE, NONE
        step = Step(predicate)
        end, step_ids, size = self._count(level, step)
        bundles = _Bundles(end, step_ids, size, np.zeros(len(end), int))
        _, end, _, node = self._offer(level, bundles, (step,))
        return end, node

    def _count(self, level: Level, step: Step | None) -> tuple[Ints, Ints, Ints]:
        source, paths = self.source, level.paths
        is_open = ~source.graph.is_literal[level.node]
        if step and paths.depth > 1:  # the classes of all that is two links away say little
            is_open &= ~paths.by_any_predicate[level.path]
        is_open &= ~paths.ending_in(Step(source.profile.type_predicate))[level.path]
        is_open &= self.allowance.worth_counting(level, is_open, step)[level.path]
        ends = np.flatnonzero(is_open)
        asked, position = factorize(level.node[ends])
        degrees = source.count(asked, [source.step_id(step)] if step else None)
        lengths = np.bincount(degrees.owner, minlength=len(asked))
        first, lengths = (np.cumsum(lengths) - lengths)[position], lengths[position]
        if step is None:
            lengths *= self.allowance.worth_extending(level, ends, lengths)[level.path[ends]]
        owner, row = expand_ranges(first, lengths)
        return ends[owner], degrees.step[row], degrees.size[row]

    def _offer(
        self, level: Level, bundles: _Bundles, steps: tuple[Step | AnyStep, ...]
    ) -> tuple[Paths, Ints, Ints, Ints]:
        """Choose paths and fetch them. For each link: its end, its new path, the node reached."""
        source, language = self.source, self.source.profile.language
        keys, candidate = factorize(level.path[bundles.end] * len(steps) + bundles.choice)
        candidates = Paths(level.paths, *np.divmod(keys, len(steps)), steps)
        offered = self.allowance.offer(
            candidates, candidate, level.support[bundles.end], bundles.size
        )

        rows = np.flatnonzero(offered[candidate])
        starts = level.node[bundles.end[rows]]
        source.fetch(starts, bundles.step[rows], language)
        owner, node = source.graph.follow(starts, bundles.step[rows])
        kept = readable(source.graph, node, language)
        rows = rows[owner[kept]]
        return (
            candidates.only(offered),
            bundles.end[rows],
            (np.cumsum(offered) - 1)[candidate[rows]],
            node[kept],
        )
