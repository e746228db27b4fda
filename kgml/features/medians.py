"""For a number as the target: the medians that paths reach, and columns of neighbours' values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import (
    Bools,
    Floats,
    Ints,
    Matrix,
    distinct,
    factorize,
    incidence,
    mean_ranks,
    ones_like,
    rows_of,
    run_starts,
)
from kgml.conditions import ANY_NUMBER, Is
from kgml.conditions.medians import Median
from kgml.features.blocks import Numbers, counts_as_cells
from kgml.features.budget import fitting
from kgml.features.frontier import Frontier, Paths
from kgml.features.table import Block, Kind, Medians
from kgml.features.thresholds import date_between, number_between
from kgml.rdf.amounts import as_amounts
from kgml.rdf.literals import DATE
from kgml.rdf.paths import Step
from kgml.truth.medians import Held, Runs
from kgml.truth.tracing import without_selves

MAX_MEAN_HOLDERS = 200  # that a path reaches from an entity; a store compares each with each
MAX_PAIRS = 10_000_000  # of an entity and a holder, over all paths, unless one path may have more
FOR_NEIGHBOURS = 0.4  # of the budget, kept for the target's values two links away
_THRESHOLDS = 24
_MIN_BITS = 5.0


def path_medians(frontier: Frontier, before: Frontier, numbers: Numbers) -> Medians:
    """For each of the frontier's paths that ends in numbers, and each scale."""
    path_node, scale, value, scales = numbers
    keys, column = factorize(frontier.path[path_node] * len(scales) + scale)
    if DATE in scales:
        value = np.where(scale == scales.index(DATE), as_amounts(value, DATE), value)
    rows = np.arange(frontier.reach.shape[0])
    if frontier.paths.depth == 1:
        reach, links = incidence(rows, rows, (len(rows), len(rows))), frontier.reach
    else:
        reach, links = before.reach, frontier.incoming
    links = links[:, path_node]
    runs = Runs.of(reach, Held(rows_of(links), column[links.indices], value[links.indices]))
    named = (divmod(key, len(scales)) for key in keys.tolist())
    medians = [Median(frontier.paths[path], scales[scale]) for path, scale in named]
    return Medians.of(medians, runs.row, runs.column, runs.medians, len(rows))


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The nodes near the entities that have the target, and their values of it."""

    first: Frontier
    frontier: Frontier  # `first` itself, which may have two steps, or its siblings
    holder: Ints  # for each value, a path node of that frontier
    value: Floats  # as `measure` gives it, and NaN if it is not on the scale
    via: str
    scale: str
    language: str | None

    @cached_property
    def paths(self) -> Paths:
        return self.frontier.paths.then(Step(self.via))

    def columns(
        self, own: Floats, selves: Ints, hidden: Ints, min_support: int
    ) -> tuple[list[Block], Medians]:
        """In which neither the entity itself nor the hidden nodes take part.

        `own` has each entity's amount, or NaN if it may not be seen.
        """
        frontier = self.frontier
        shown = ~np.isin(frontier.node[self.holder], hidden)
        holder, value = self.holder[shown], self.value[shown]
        reach = without_selves(self._reach, frontier.node, selves)
        voters = distinct(holder)
        shape = (len(frontier.node), len(frontier.paths))
        votes = reach @ incidence(voters, frontier.path[voters], shape)
        holder, value = holder[~np.isnan(value)], value[~np.isnan(value)]
        runs = Runs.of(reach, Held(holder, frontier.path[holder], as_amounts(value, self.scale)))
        telling = _telling(runs, own, len(frontier.paths))
        told = telling[frontier.path[holder]]
        holder, value = holder[told], value[told]
        kept, paths = telling[runs.column], np.flatnonzero(telling)
        medians = Medians.of(
            [Median(self.paths[path], self.scale, others=True) for path in paths.tolist()],
            runs.row[kept],
            paths.searchsorted(runs.column[kept]),
            runs.medians[kept],
            len(selves),
        )
        kinds = (Kind.MEDIAN_ABOVE, Kind.MEDIAN_BELOW) if len(value) else ()
        return [self._block(k, reach, votes, holder, value, min_support) for k in kinds], medians

    @cached_property
    def _reach(self) -> Matrix:
        """Entities by the path nodes that are holders, but for the paths that reach too many."""
        first, frontier = self.first, self.frontier
        holders = distinct(self.holder)
        last = frontier.reach[:, holders]
        near = np.ones(last.shape[0]) if frontier is first else first.support
        pairs = np.bincount(frontier.path[holders], near @ last, len(frontier.paths))
        most, order = MAX_MEAN_HOLDERS * first.reach.shape[0], np.argsort(pairs, stable=True)
        few = fitting(order[pairs[order] <= most], pairs, max(most, MAX_PAIRS))
        few = few[frontier.path[holders]]
        last = last[:, few]
        last = incidence(rows_of(last), holders[few][last.indices], frontier.reach.shape)
        return last if frontier is first else ones_like(first.reach @ last)

    def _block(
        self, kind: Kind, reach: Matrix, votes: Matrix, holder: Ints, value: Floats, support: int
    ) -> Block:
        """Each cell is the highest threshold that half of the voters reach, or else ANY_NUMBER."""
        sign = 1 if kind == Kind.MEDIAN_ABOVE else -1
        levels = np.append(ANY_NUMBER, np.sort(sign * _thresholds(value, self.scale)))
        level = levels.searchsorted(sign * value, side="right" if sign > 0 else "left") - 1
        order = np.lexsort((-level, holder))
        best = order[run_starts(holder[order])]
        path = self.frontier.path[holder[best]]
        runs = Runs.of(reach, Held(holder[best], path, level[best] * 1.0))
        votes.sort_indices()
        half = (votes[runs.row, runs.column] + 1) // 2 if len(runs.row) else runs.size
        reached = runs.value[runs.first + np.maximum(runs.size - half, 0)].astype(np.int64)
        reached *= (half <= runs.size) & ~self.frontier.paths.by_any_predicate[runs.column]
        kept = (reached > 0) | (sign > 0)
        paths, column = factorize(runs.column[kept])
        entries = reached[kept] + 1, (runs.row[kept], column)
        column, level_of, cells = counts_as_cells(csr_array(entries, (reach.shape[0], len(paths))))
        values, needed = levels[level_of.astype(np.int64) - 1], np.full(len(self.paths), support)
        scales = [self.scale] * len(paths)
        block = Block(
            kind, self.paths, paths, scales, Is, column, values, cells, needed, self.language
        )
        return block.supported()


def _thresholds(values: Floats, scale: str) -> Floats:
    between = date_between if scale == DATE else number_between
    marks = np.unique(np.quantile(values, np.linspace(0, 1, _THRESHOLDS + 1), method="lower"))
    return np.array([between(low, high) for low, high in pairwise(marks.tolist())], float)


def _telling(runs: Runs, own: Floats, columns: int) -> Bools:
    """The columns whose medians clearly rise with the entities' own amounts.

    They are made of those amounts, so chance fits them better than it fits other columns, and
    mostly the wrong way round: a group's median without its greatest member is its lowest.
    """
    known = ~np.isnan(own[runs.row])
    column = runs.column[known]
    size = np.bincount(column, minlength=columns)
    middle = (size[column] - 1) / 2
    x, y = (mean_ranks(v[known], column) - middle for v in (runs.medians, own[runs.row]))
    xy, xx, yy = (np.bincount(column, product, columns) for product in (x * y, x * x, y * y))
    correlation = np.clip(xy / np.sqrt(np.maximum(xx * yy, 1e-9)), 0, 0.99)
    bits = -(size - 2) / 4 * np.log2(1 - correlation**2)  # half, since neighbours repeat each other
    return np.asarray(bits >= _MIN_BITS + np.log2(max(int(np.count_nonzero(size)), 1)))


def own_amounts(labels: Sequence[str | None], entities: int) -> Floats:
    """From labels that are amounts as text."""
    amounts = np.full(entities, np.nan)
    amounts[: len(labels)] = [np.nan if label is None else float(label) for label in labels]
    return amounts
