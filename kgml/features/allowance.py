"""Which paths are offered. A path is offered or refused whole, from counts that every source
gives alike: too few entities have it, it spreads too wide, it meets a hub, or the budget is spent.
"""

from collections.abc import Iterable

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints
from kgml.features.paths import Level, Paths
from kgml.features.settings import (
    MAX_FAN_OUT,
    MAX_PATHS,
    MAX_SIBLINGS,
    MAX_VALUES,
    FeatureSettings,
    min_support,
)
from kgml.rdf.paths import AnyStep, Path, Step
from kgml.sources.base import HUB_LINKS

_ONWARD = AnyStep()  # at the end of a refused path, it stands for every way on


class Allowance:
    def __init__(self, settings: FeatureSettings, entities: int, barred: Iterable[Path]) -> None:
        """`barred` are paths that were refused before, as a snapshot records them."""
        self._entities = entities
        self._barred = frozenset(barred)
        self._triples_left = settings.triple_budget(entities)
        self._pairs_left = settings.pair_budget(entities)
        self._most_bundles = max(self._pairs_left // 3, 2_000_000)
        self._most_nodes = settings.node_budget(entities)
        self._refused: list[Paths] = []
        self.offered: list[Paths] = []
        self.too_costly: list[Paths] = []  # refused for a hub or the budget, commonest first

    def refused(self) -> frozenset[Path]:
        """The paths that would look cheaper than they are, in the triples that were read."""
        return self._barred.union(paths[i] for paths in self._refused for i in range(len(paths)))

    def worth_counting(self, level: Level, is_open: Bools, step: Step | None) -> Bools:
        """The paths at whose open ends links are counted, by one step or by all."""
        if not level.paths.depth:
            return np.ones(1, bool)
        nodes = np.bincount(level.path[is_open], minlength=len(level.paths))
        order = self._commonest_first(level)
        counted = _fitting(order, nodes, self._most_nodes)
        self.too_costly.append(_onward(level.paths, step).only(order[~counted[order]]))
        return counted

    def worth_extending(self, level: Level, ends: Ints, steps: Ints) -> Bools:
        """The paths that go on, given how many steps lead on from each of their ends."""
        if not level.paths.depth:
            return np.ones(1, bool)
        onward, order = _onward(level.paths), self._commonest_first(level)
        order = order[self._unbarred(onward, np.ones(len(onward), bool))[order]]
        bundles = np.bincount(level.path[ends], steps, len(onward))
        extended = _fitting(order, bundles, self._most_bundles)
        self._refused.append(onward.only(order[~extended[order]]))
        self.too_costly.append(self._refused[-1])
        return extended

    def offer(self, paths: Paths, path: Ints, entities: Ints, size: Ints) -> Bools:
        """From bundles of links: each one's path, the entities that reach it, and its size."""
        support = np.bincount(path, entities, len(paths))  # at most: an entity may count twice
        triples = np.bincount(path, size, len(paths))
        pairs = np.bincount(path, entities * size, len(paths))
        common = support >= (min_support(self._entities, paths.depth) if paths.depth > 1 else 1)
        wanted = self._unbarred(paths, common)
        if paths.depth > 1 and len(paths.steps) > 1:
            # What lies beyond a popular node tells little that the node itself doesn't.
            forwards = paths.ending(lambda step: isinstance(step, Step) and not step.inverse)
            most = np.select(
                [forwards, paths.turning_back], [MAX_VALUES, MAX_SIBLINGS], MAX_FAN_OUT
            )
            wanted &= pairs <= most * support
        at_hub = np.bincount(path[size > HUB_LINKS], minlength=len(paths)) > 0

        # Common paths come first, and those that cost little for each entity that has them.
        order = np.argsort(pairs / np.clip(support, 1, self._entities) ** 1.5, stable=True)
        order = order[wanted[order]]
        affordable = order[~at_hub[order]][: MAX_PATHS if paths.depth > 1 else None]
        offered = _fitting(affordable, triples, self._triples_left)
        offered = _fitting(affordable[offered[affordable]], pairs, self._pairs_left)
        self._triples_left -= int(triples[offered].sum())
        self._pairs_left -= int(pairs[offered].sum())
        self.offered.append(paths.only(offered))
        self._refused.append(paths.only(common & ~offered))
        self.too_costly.append(paths.only(order[~offered[order]]))
        return offered

    def _unbarred(self, paths: Paths, among: Bools) -> Bools:
        kept = among.copy()
        if self._barred:
            kept[among] = [paths[i] not in self._barred for i in np.flatnonzero(among)]
        return kept

    def _commonest_first(self, level: Level) -> Ints:
        """Named paths before those by any predicate, which repeat them."""
        reached = np.bincount(level.path, level.support, len(level.paths))
        return np.lexsort((-np.minimum(reached, self._entities), level.paths.by_any_predicate))


def _onward(paths: Paths, step: Step | None = None) -> Paths:
    return Paths(paths, np.arange(len(paths)), np.zeros(len(paths), int), (step or _ONWARD,))


def _fitting(order: Ints, costs: Floats | Ints, budget: float) -> Bools:
    """The items that fit the budget when taken in order, passing over those that don't."""
    fits = np.zeros(len(costs), bool)
    for item, cost in zip(order.tolist(), costs[order].tolist(), strict=True):
        if cost <= budget:
            fits[item] = True
            budget -= cost
    return fits
