"""The candidate values of entities, and what each measures along some paths."""

from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Floats, Ints, Matrix, factorize, rows_of
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.rdf.paths import Step
from kgml.truth.network import Network

Steps = tuple[Step, ...]
PathMeasure = tuple[Measure, Steps]
_MAX_PAIRS_AT_ONCE = 3_000_000


class Candidates:
    """A row for each entity and candidate, in the order of `entities` and then of the values.

    A candidate is a `common` value or an IRI that one of the paths leads to. It is not the entity
    itself, nor a value that the entity has by `step`: so its own triple is never there to be read.
    `also`, of nodes by nodes, gives entities more candidates of their own.
    """

    def __init__(
        self,
        network: Network,
        step: Step,
        entities: Ints,
        paths: Sequence[Steps],
        common: Ints,
        also: "Matrix | None" = None,
    ) -> None:
        self._network, self._entities, size = network, entities, network.size
        self._walked: dict[tuple[Measure, Steps], Matrix] = {}
        each = np.arange(len(entities)) * size
        known = network.links(step)[entities]
        offered = np.append(
            np.add.outer(each, common), NONE if also is None else _keys(also[entities])
        )
        parts = [_keys(known), each + entities, offered]
        parts += [_keys(self._walk(Measure.CHANCE, path)) for path in paths]
        keys, position = factorize(np.concatenate(parts))
        known_at, own_at, _, *reached = np.split(position, np.cumsum(list(map(len, parts)))[:-1])
        kept = network.may_be_value(step)[keys % size]
        kept[known_at] = kept[own_at] = False
        self._row = np.where(kept, np.cumsum(kept) - 1, -1)
        self._reached = dict(zip(paths, reached, strict=True))
        self.owner, self.value = np.divmod(keys[kept], size)  # `owner` indexes the entities
        self.entity = entities[self.owner]

    def __len__(self) -> int:
        return len(self.value)

    def measured(self, measure: Measure, path: Steps) -> tuple[Ints, Ints]:
        """The rows whose measure is above 0, and their numbers."""
        match measure:
            case Measure.WAYS | Measure.CHANCE:
                # Both walks multiply the same patterns, and so hold their entries in one order.
                rows, numbers = self._row[self._reached[path]], self._walk(measure, path).data
                return rows[rows >= 0], numbers[rows >= 0]
            case Measure.VALUE_LINKS | Measure.ENTITY_LINKS:
                nodes = self.value if measure == Measure.VALUE_LINKS else self.entity
                numbers = self._network.degrees(path[0])[nodes]
                return np.flatnonzero(numbers), numbers[numbers > 0]
            case _:
                assert_never(measure)

    def measured_all(
        self, columns: Iterable[PathMeasure], only: Ints | None
    ) -> Iterator[tuple[Ints, Ints]]:
        """As `measured`. With `only`, a row is its position there."""
        position = np.full(len(self), -1)
        if only is not None:
            position[only] = np.arange(len(only))
        for column in columns:
            rows, numbers = self.measured(*column)
            if only is not None:
                rows = position[rows]
                rows, numbers = rows[rows >= 0], numbers[rows >= 0]
            yield rows, numbers

    def truth(self, conditions: Sequence[OfCandidate], only: Ints | None = None) -> Matrix:
        """Rows, or `only` some of them, by conditions, with 1 where the condition is true."""
        columns = {(each.measure, each.path) for each in conditions}
        measured = dict(zip(columns, self.measured_all(columns, only), strict=True))
        true = []
        for condition in conditions:
            rows, numbers = measured[condition.measure, condition.path]
            true.append(rows[numbers >= condition.threshold])
        rows, starts = np.concatenate([NONE, *true]), np.cumsum([0, *map(len, true)])
        entries = np.ones(len(rows), np.int32), rows, starts
        return csr_array(csr_array(entries, (len(true), len(self if only is None else only))).T)

    def _walk(self, measure: Measure, path: Steps) -> Matrix:
        """Entities by the nodes that the path leads to."""
        if (measure, path) not in self._walked:
            network = self._network
            last = network.links(path[-1]) if measure == Measure.WAYS else network.weights(path[-1])
            if len(path) == 1:
                reached = last[self._entities]
            else:
                reached = self._walk(measure, path[:-1]) @ last
            reached.data[reached.indices == self._entities[rows_of(reached)]] = 0
            reached.eliminate_zeros()
            self._walked[measure, path] = reached
        return self._walked[measure, path]


def candidates_of(
    network: Network,
    step: Step,
    entities: Ints,
    paths: Sequence[Steps],
    common: Ints,
    also: "Matrix | None" = None,
) -> Iterator[Candidates]:
    for batch in batches_of(network, entities, paths, len(common)):
        yield Candidates(network, step, batch, paths, common, also)


def batches_of(
    network: Network, entities: Ints, paths: Sequence[Steps], common: int = 0
) -> list[Ints]:
    """So that memory stays bounded however far the paths fan out."""
    work = np.full(len(entities), common + 1.0)
    for path in paths:
        ways: Floats = np.ones(network.size)
        for each in reversed(path):
            ways = network.links(each) @ ways
        work += np.minimum(ways[entities], network.size)
    ends = np.flatnonzero(np.diff(np.cumsum(work) // _MAX_PAIRS_AT_ONCE)) + 1
    return np.split(entities, ends) if len(entities) else []


def _keys(matrix: Matrix) -> Ints:
    return rows_of(matrix) * matrix.shape[1] + matrix.indices
