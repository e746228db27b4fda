"""The path budget, which decides which paths are offered to a learner.

A path is refused if too few entities have it, if it fans out too widely, if it meets a hub, or if
its triples no longer fit. It is offered or refused whole, from counts that every source gives
alike, so no limit changes the value of a condition.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, factorize, run_starts
from kgml._util.text import counted
from kgml.conditions.wording import describe_path
from kgml.features.frontier import Frontier, Paths
from kgml.features.settings import (
    MAX_FAN_OUT,
    MAX_PATHS,
    MAX_SIBLINGS,
    MAX_VALUES,
    FeatureSettings,
    required_support,
)
from kgml.messages import Note, Topic, option, some_of
from kgml.rdf.paths import AnyStep, Path, Step
from kgml.sources.base import HUB_LINKS, Pulled, Source
from kgml.sources.titles import titled

_ONWARD = AnyStep()  # at the end of a refused path, it stands for every way on
_SURVEY_SHARE = 8  # a step of a survey that can't be read whole gets one part in so many


class PathBudget:
    def __init__(
        self,
        settings: FeatureSettings,
        entities: int,
        forbidden: Iterable[Path],
        pulled: Pulled | None,
    ) -> None:
        """`forbidden` paths were refused before, and `pulled` is what a snapshot holds."""
        self._entities, self._pulled = entities, pulled
        self.scale = entities  # for `required_support`; lower where a label is rare
        self._forbidden = frozenset(forbidden).union(pulled.refused if pulled else ())
        self._triples_left = settings.triple_budget(entities)
        self._pairs_left = settings.pair_budget(entities)
        self._max_adjacencies = max(self._pairs_left // 3, 2_000_000)
        self._max_nodes = settings.node_budget(entities)
        self._refused: list[Paths] = []
        self.offered: list[Paths] = []
        self.over_budget: list[Paths] = []  # refused for a hub or the budget, commonest first
        self.at_hubs = 0  # how many of those no budget would let through

    def refused(self) -> frozenset[Path]:
        """The paths that were turned down. A snapshot records them: it holds only some of their
        triples, so counting there would wrongly find that they fit.
        """
        refused = (path for paths in self._refused for path in paths.indices)
        return self._forbidden.union(refused).difference(*(paths.indices for paths in self.offered))

    @contextmanager
    def holding_back(self, share: float) -> Iterator[None]:
        """Keep a share of what is left, for paths that can be offered only later."""
        triples, pairs = int(share * self._triples_left), int(share * self._pairs_left)
        self._triples_left, self._pairs_left = (
            self._triples_left - triples,
            self._pairs_left - pairs,
        )
        yield
        self._triples_left, self._pairs_left = (
            self._triples_left + triples,
            self._pairs_left + pairs,
        )

    def worth_counting(self, frontier: Frontier, is_open: Bools, step: Step | None) -> Bools:
        """For each path, whether the links of its nodes are counted, by one step or by all.

        `is_open` marks the path nodes from which a path may go on.
        """
        if not frontier.paths.depth:
            return np.ones(1, bool)
        nodes = np.bincount(frontier.path[is_open], minlength=len(frontier.paths))
        order = self._commonest_first(frontier)
        counted = fitting(order, nodes, self._max_nodes)
        self.over_budget.append(frontier.paths.then(step or _ONWARD).only(order[~counted[order]]))
        return counted

    def worth_extending(self, frontier: Frontier, path_nodes: Ints, steps: Ints) -> Bools:
        """For each path, whether it goes on. `steps` is how many lead on from each path node."""
        if not frontier.paths.depth:
            return np.ones(1, bool)
        onward, order = frontier.paths.then(_ONWARD), self._commonest_first(frontier)
        order = order[self._allowed(onward, np.ones(len(onward), bool))[order]]
        adjacencies = np.bincount(frontier.path[path_nodes], steps, len(onward))
        extended = fitting(order, adjacencies, self._max_adjacencies)
        self._refused.append(onward.only(order[~extended[order]]))
        self.over_budget.append(self._refused[-1])
        return extended

    def offer(
        self, paths: Paths, path: Ints, entities: Ints, size: Ints, to_vote: bool = False
    ) -> Bools:
        """For each candidate path, whether it is offered. Those that are use up budget.

        The arrays have an entry for each adjacency: its candidate path, how many entities reach its
        node, and how many links it has. With `to_vote`, a path that turns back may fan out as
        widely as any path that goes backwards.
        """
        size = np.minimum(size, HUB_LINKS + 1)  # where a server stops counting
        support = np.bincount(path, entities, len(paths))  # at most: an entity may count twice
        triples = np.bincount(path, size, len(paths))
        pairs = np.bincount(path, entities * size, len(paths))
        common = support >= (required_support(self.scale, paths.depth) if paths.depth > 1 else 1)
        wanted = self._allowed(paths, common)
        if self._pulled:  # a path that was too rare to pull may be common enough for this task
            named = np.flatnonzero(wanted & ~paths.by_any_predicate)
            wanted[named] = [self._pulled.holds(paths[i]) for i in named]
        if paths.depth > 1 and len(paths.steps) > 1:
            # What lies beyond a popular node tells little that the node itself doesn't.
            forwards = paths.ending(lambda step: isinstance(step, Step) and not step.inverse)
            siblings = MAX_FAN_OUT if to_vote else MAX_SIBLINGS
            most = np.select([forwards, paths.turning_back], [MAX_VALUES, siblings], MAX_FAN_OUT)
            wanted &= pairs <= most * support
        at_hub = np.bincount(path[size > HUB_LINKS], minlength=len(paths)) > 0

        # Common paths come first, and those that cost little for each entity that has them.
        order = np.argsort(pairs / np.clip(support, 1, self._entities) ** 1.5, stable=True)
        order = order[wanted[order]]
        affordable = order[~at_hub[order]][: MAX_PATHS if paths.depth > 1 else None]
        offered = fitting(affordable, triples, self._triples_left)
        offered = fitting(affordable[offered[affordable]], pairs, self._pairs_left)
        self._triples_left -= int(triples[offered].sum())
        self._pairs_left -= int(pairs[offered].sum())
        self.offered.append(paths.only(offered))
        self._refused.append(paths.only(common & ~offered))
        self.over_budget.append(paths.only(order[~offered[order]]))
        self.at_hubs += int(at_hub[order].sum())
        return offered

    def _allowed(self, paths: Paths, among: Bools) -> Bools:
        kept = among.copy()
        if self._forbidden:
            kept[among] = [paths[i] not in self._forbidden for i in np.flatnonzero(among)]
        return kept

    def _commonest_first(self, frontier: Frontier) -> Ints:
        """Named paths before those by any predicate, which repeat them."""
        reached = np.bincount(frontier.path, frontier.support, len(frontier.paths))
        return np.lexsort((-np.minimum(reached, self._entities), frontier.paths.by_any_predicate))


class LinkBudget:
    """For the paths to values. They are few and may fan out, so only hubs and triples limit them.

    While no more than half is spent, nothing is refused. So a graph that `is_ample` for needs no
    counting.
    """

    def __init__(self, settings: FeatureSettings, entities: int) -> None:
        self._total = self._limit = settings.triple_budget(entities)
        self._spent = 0
        self.max_nodes = settings.node_budget(entities)
        self.hub = max(HUB_LINKS, entities)  # one link for each entity is never too many
        self.refused: list[Path] = []
        self.at_hubs = 0  # how many of those met a hub
        self.surveyed_all = True

    def is_ample(self, nodes: int, links: int, most_links: int) -> bool:
        """For a whole graph: its links in both directions, and the most that one step has."""
        return nodes <= self.max_nodes and 2 * links <= self._total and most_links <= self.hub

    def share(self, parts: int) -> None:
        """Until the next call, spend one of so many parts of what is left."""
        self._limit = self._spent + (self._total - self._spent) // parts

    def all_of(self, sizes: Ints, steps_after: int) -> bool:
        """Whether a step's adjacencies fit, with room for the steps after. If so, they cost."""
        most = max(self._total // 2 - self._spent, (self._limit - self._spent) // (steps_after + 1))
        cost = int(sizes.sum())
        self.at_hubs += (at_hub := bool(sizes.max(initial=0) > self.hub))
        fits = cost <= max(most, 0) and not at_hub
        self._spent += cost * fits
        return bool(fits)

    def some_of(self, step: Ints, size: Ints) -> Bools:
        """The adjacencies for a survey to read. `step` ranks their steps by name.

        If not all fit, each step gets an equal share, and spends it on its smallest.
        """
        kept = size <= self.hub
        if size[kept].sum() > self._total // 2 - self._spent:
            self.surveyed_all = False
            keys, group = factorize(step[kept] * (self.hub + 1) + size[kept])
            costs = np.bincount(group, size[kept], len(keys))
            so_far, first = np.cumsum(costs), run_starts(keys // (self.hub + 1))
            so_far -= np.maximum.accumulate((so_far - costs) * first)
            most = min(self._total // _SURVEY_SHARE, self._total - self._spent)
            kept[kept] = fitting(np.argsort(so_far, stable=True), costs, most)[group]
        self._spent += int(size[kept].sum())
        return kept


def refusal_note(source: Source, count: int, first: Sequence[Path], at_hubs: int = 0) -> Note:
    names = titled(source, (s.predicate for p in first for s in p if isinstance(s, Step)))
    shown = some_of(dict.fromkeys(describe_path(path, names) for path in first))
    if at_hubs == count:
        hub = f"a hub, which is a node with over {HUB_LINKS:,} links by one step"
        fact = f"Left out {counted(count, 'path')} through {hub}: {shown}."
        return Note(fact, topic=Topic.LEFT_OUT)
    fact = f"Left out {counted(count, 'path')} through a hub or past the budget: {shown}."
    return Note(fact, option("budget"), " sets how many triples are read.", topic=Topic.LEFT_OUT)


def fitting(order: Ints, costs: Floats | Ints, budget: float) -> Bools:
    """The items that fit the budget when taken in order, passing over those that don't."""
    fits = np.zeros(len(costs), bool)
    for item, cost in zip(order.tolist(), costs[order].tolist(), strict=True):
        if cost <= budget:
            fits[item] = True
            budget -= cost
    return fits
