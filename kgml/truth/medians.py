"""The numbers that paths reach from given entities."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints, Matrix, incidence, rows_of, run_starts
from kgml.conditions.medians import Median
from kgml.rdf.amounts import as_amounts, values_on
from kgml.sources.base import Source
from kgml.truth.tracing import Tracer


class Held(NamedTuple):
    """Numbers, each of one holder and in one column."""

    holder: Ints
    column: Ints
    value: Floats


class Runs(NamedTuple):
    """For each row and column that has any numbers, those numbers in rising order."""

    row: Ints
    column: Ints
    first: Ints  # in `value`
    size: Ints
    value: Floats

    @classmethod
    def of(cls, reach: Matrix, held: Held) -> "Runs":
        """`reach` is rows by holders."""
        order = np.lexsort((held.holder, held.value, held.column))
        holder, column, value = held.holder[order], held.column[order], held.value[order]
        new = run_starts(holder) | run_starts(column) | run_starts(value)
        holder, column, value = holder[new], column[new], value[new]
        met = reach @ incidence(holder, np.arange(len(holder)), (reach.shape[1], len(holder)))
        met.sort_indices()
        row, column = rows_of(met), column[met.indices]
        first = np.flatnonzero(run_starts(row) | run_starts(column))
        size = np.diff(first, append=len(row))
        return cls(row[first], column[first], first, size, value[met.indices])

    @property
    def medians(self) -> Floats:
        lower, upper = (self.value[self.first + (self.size - i) // 2] for i in (1, 0))
        return np.asarray(lower / 2 + upper / 2)


def medians_of(
    medians: Sequence[Median],
    source: Source,
    entities: Sequence[str],
    held_out: Collection[str] = (),
) -> Floats:
    """Entities by medians, with NaN for none. No one sees the `held_out` entities' targets."""
    found = np.full((len(entities), len(medians)), np.nan)
    tracer = Tracer(source, entities, source.profile.language, defer_hubs=False)
    tracer.trace_all(median.path for median in medians)
    hidden, rows = source.locate(list(held_out)), np.arange(len(entities))
    for index, median in enumerate(medians):
        holders, ends = tracer.trace(median.path[:-1]), tracer.trace(median.path)
        values = values_on(source.graph.terms_of(ends.nodes), median.scale)
        holder, amount = rows_of(ends.links[-1]), as_amounts(values, median.scale)
        amount = amount[ends.links[-1].indices]
        kept = ~np.isnan(amount) & ~(median.others & np.isin(holders.nodes[holder], hidden))
        own = incidence(rows, rows, (len(rows), len(rows)))
        reach = holders.reach(median.others) if holders.links else own
        runs = Runs.of(reach, Held(holder[kept], 0 * holder[kept], amount[kept]))
        found[runs.row, index] = runs.medians
    return found
