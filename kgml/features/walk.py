"""Walking out from the entities. One pass of array operations makes a whole depth."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Ints, compact, expand_ranges, factorize, incidence, ones_like
from kgml.features.budget import PathBudget
from kgml.features.frontier import Frontier, Paths
from kgml.rdf.graph import Degrees
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.vocabulary import SAME_THING
from kgml.sources.base import FORWARDS, HUB_LINKS, Source, merged
from kgml.truth.node_tests import readable


class _Adjacencies(NamedTuple):
    """Each is the links of a path node by one step, counted but not yet fetched."""

    path_node: Ints
    step: Ints  # in the graph
    size: Ints
    choice: Ints  # the step that a path would name: this one, or any


class Walk:
    """Goes outwards from the entities. It counts first, and fetches what the budget offers."""

    def __init__(
        self,
        source: Source,
        nodes: Ints,
        budget: PathBudget,
        hidden: Callable[[str], bool],
        always_excluded: Iterable[str] = (),
    ) -> None:
        self.source = source
        self.nodes = nodes
        self.budget = budget
        self._hidden = hidden
        self._always_excluded = {*always_excluded, source.profile.type_predicate}
        self._second_steps: tuple[_Adjacencies, tuple[Step | AnyStep, ...]] | None = None

    def start(self) -> Frontier:
        known = np.flatnonzero(self.nodes >= 0)
        nodes, path_node = factorize(self.nodes[known])
        reach = incidence(known, path_node, (len(self.nodes), len(nodes)))
        return Frontier(Paths.root(), np.zeros(len(nodes), int), nodes, reach[:0], reach)

    def extend(self, frontier: Frontier) -> Frontier:
        """The paths one step longer."""
        adjacencies, choices = self._next_steps(frontier)
        if frontier.paths.depth == 1:
            self._second_steps = adjacencies, choices
        return self._reached(frontier, adjacencies, choices)

    def _next_steps(self, frontier: Frontier) -> tuple[_Adjacencies, tuple[Step | AnyStep, ...]]:
        graph, typed = self.source.graph, self.source.profile.type_predicate
        path_node, step, size = self._count(frontier, None)
        # A crowded node's links were not listed, so a step by any predicate meets a hub there.
        at_crowd = step < 0
        crowd, way = path_node[at_crowd], step[at_crowd]
        path_node, step, size = path_node[~at_crowd], step[~at_crowd], size[~at_crowd]
        seen, position = factorize(step)
        position = compact(position)
        named = [graph.step(step_id) for step_id in seen.tolist()]
        hidden = {each.predicate for each in named if self._hidden(each.predicate)}
        excluded = tuple(sorted(hidden | self._always_excluded))
        steps = sorted(named, key=lambda each: (each.inverse, each.predicate))
        rank = {each: i for i, each in enumerate(steps)}

        # Past the first step, types are reached by `values_of`. A path is all named or all any.
        forbidden = hidden | ({typed} if frontier.paths.depth else set())
        after_any = frontier.paths.by_any_predicate[frontier.path[path_node]]
        by_name = (
            np.array([s.predicate not in forbidden for s in named], bool)[position] & ~after_any
        )
        by_any = np.array([s.predicate not in excluded for s in named], bool)[position]
        by_any &= after_any if frontier.paths.depth else True
        by_any &= frontier.paths.depth < 2 and not self.source.is_flat_table
        rows = np.append(np.flatnonzero(by_name), np.flatnonzero(by_any))
        choice = np.append(
            np.array([rank[each] for each in named], np.int32)[position[by_name]],
            len(steps) + step[by_any] % 2,
        )
        choices: tuple[Step | AnyStep, ...] = (
            *steps,
            AnyStep(excluded),
            AnyStep(excluded, inverse=True),
        )
        adjacencies = _Adjacencies(path_node[rows], step[rows], size[rows], choice)
        if len(crowd) and frontier.paths.depth < 2:
            if frontier.paths.depth:
                after_any = frontier.paths.by_any_predicate[frontier.path[crowd]]
                crowd, way = crowd[after_any], way[after_any]
            hubs = crowd, way, np.full(len(crowd), HUB_LINKS + 1), len(steps) + way % 2
            adjacencies = _Adjacencies(*map(np.append, adjacencies, hubs))
        return adjacencies, choices

    def siblings(self, first: Frontier, via: str) -> Frontier:
        """The nodes that share a value with an entity, to vote by their values of `via`.

        Its rows are the path nodes of `first`, since entities by siblings could be vast. Call it
        last, so that it takes no budget from other paths.
        """
        assert self._second_steps is not None
        adjacencies, choices = self._second_steps
        back = np.full(len(first.paths), -1)
        for (step,), index in first.paths.indices.items():
            if isinstance(step, Step) and step.predicate not in SAME_THING:
                way_back = Step(step.predicate, not step.inverse)
                if not self.source.pulled or self.source.pulled.holds((step, way_back, Step(via))):
                    back[index] = self.source.step_id(way_back)
        returning = adjacencies.step == back[first.path[adjacencies.path_node]]
        nodes = np.arange(len(first.node))
        from_values = replace(first, reach=incidence(nodes, nodes, (len(nodes), len(nodes))))
        kept = _Adjacencies(*(each[returning] for each in adjacencies))
        return self._reached(from_values, kept, choices, to_vote=True)

    def _reached(
        self,
        frontier: Frontier,
        adjacencies: _Adjacencies,
        steps: tuple[Step | AnyStep, ...],
        to_vote: bool = False,
    ) -> Frontier:
        terms = self.source.graph.terms
        paths, path_node, path, node = self._offer(frontier, adjacencies, steps, to_vote)
        keys = compact(path.astype(np.int64) * len(terms) + node)
        del path, node
        keys, reached = factorize(keys)
        links = incidence(path_node, reached, (len(frontier.node), len(keys)))
        path, node = np.divmod(keys, max(len(terms), 1))
        return Frontier(paths, path, node, links, ones_like(frontier.reach @ links))

    def values_of(self, frontier: Frontier, predicate: str) -> tuple[Ints, Ints]:
        """Pairs of path node and its value of the predicate, where the budget allows."""
        if not self.source.has_predicate(predicate):
            return NONE, NONE
        step = Step(predicate)
        path_node, step_ids, size = self._count(frontier, step)
        adjacencies = _Adjacencies(path_node, step_ids, size, np.zeros(len(path_node), int))
        _, path_node, _, node = self._offer(frontier, adjacencies, (step,))
        return path_node.astype(np.int64), node

    def _count(self, frontier: Frontier, step: Step | None) -> tuple[Ints, Ints, Ints]:
        source, paths = self.source, frontier.paths
        is_open = ~source.graph.is_literal[frontier.node]
        if step and paths.depth > 1:  # the classes of all that is two links away say little
            is_open &= ~paths.by_any_predicate[frontier.path]
        is_open &= ~paths.ending_in(Step(source.profile.type_predicate))[frontier.path]
        is_open &= self.budget.worth_counting(frontier, is_open, step)[frontier.path]
        path_nodes = np.flatnonzero(is_open)
        asked, position = factorize(frontier.node[path_nodes])
        degrees = source.count(asked, [source.step_id(step)]) if step else self._listed(asked)
        lengths = np.bincount(degrees.owner, minlength=len(asked))
        first, lengths = (np.cumsum(lengths) - lengths)[position], lengths[position]
        if step is None:
            lengths *= self.budget.worth_extending(frontier, path_nodes, lengths)[
                frontier.path[path_nodes]
            ]
        step_ids, sizes = compact(degrees.step), compact(degrees.size)
        del degrees
        owner, row = expand_ranges(first, lengths)
        return compact(path_nodes)[owner], step_ids[row], sizes[row]

    def _listed(self, nodes: Ints) -> Degrees:
        """With a row for each direction in which a node is crowded, in place of a step."""
        degrees = self.source.count_listed(nodes, lambda predicate: not self._hidden(predicate))
        owner, inverse = np.nonzero(self.source.crowded(nodes))
        if not len(owner):
            return degrees
        return merged(degrees, Degrees(owner, FORWARDS + inverse, np.zeros_like(owner)))

    def _offer(
        self,
        frontier: Frontier,
        adjacencies: _Adjacencies,
        steps: tuple[Step | AnyStep, ...],
        to_vote: bool = False,
    ) -> tuple[Paths, Ints, Ints, Ints]:
        """Choose paths and fetch them. For each link: its path node, new path and object."""
        source, language = self.source, self.source.profile.language
        keys, candidate = factorize(
            frontier.path[adjacencies.path_node] * len(steps) + adjacencies.choice
        )
        candidate = compact(candidate)
        candidates = Paths(frontier.paths, *np.divmod(keys, len(steps)), steps)
        offered = self.budget.offer(
            candidates,
            candidate,
            frontier.support[adjacencies.path_node],
            adjacencies.size,
            to_vote,
        )
        rows = compact(np.flatnonzero(offered[candidate]))
        starts = compact(frontier.node)[adjacencies.path_node[rows]]
        source.fetch(starts, adjacencies.step[rows], language)
        owner, node = source.graph.follow(starts, adjacencies.step[rows])
        kept = readable(source.graph, node, language)
        rows = rows[owner][kept]
        del owner, starts
        return (
            candidates.only(offered),
            adjacencies.path_node[rows],
            compact(np.cumsum(offered) - 1)[candidate[rows]],
            node[kept],
        )
