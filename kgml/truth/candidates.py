"""The candidate values of entities, and what each measures along some paths."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Bools, Floats, Ints, Matrix, factorize, rows_of
from kgml.conditions import Atom
from kgml.conditions.candidates import WHOLE_WALK, Measure, OfCandidate
from kgml.rdf.paths import Step
from kgml.truth.best_traits import BestTraits, Telling
from kgml.truth.network import Network
from kgml.truth.similarity import similar
from kgml.truth.traits import most_work

Holds = Callable[[Atom], Bools]  # for each row, whether a condition is true of it
Steps = tuple[Step, ...]
PathMeasure = tuple[Measure, Steps]
Route = Steps | Measure  # what brings candidates: a path, or a measure that compares entities
_MAX_PAIRS_AT_ONCE = 3_000_000
_FEW_RUNGS = 16


class Candidates:
    """A row for each entity and candidate, in the order of `entities` and then of the values.

    A candidate is a `common` value, an IRI that one of the paths leads to, or one that a measure
    finds by the `compared` steps. It is not the entity itself, nor a value that the entity has
    by `step`: so its own triple is never there to be read. `also`, of nodes by nodes,
    gives entities more candidates of their own. On a network that is `afresh`, each entity seems to
    itself to have no value, though the others still see its values.
    """

    def __init__(
        self,
        network: Network,
        step: Step,
        entities: Ints,
        paths: Sequence[Steps],
        common: Ints,
        also: "Matrix | None" = None,
        compared: Steps = (),
    ) -> None:
        self._network, self._entities, size = network, entities, network.size
        self._walked: dict[tuple[Measure, Steps], Matrix] = {}
        self._along: dict[Route, tuple[Ints, Ints]] = {}  # rows, and their entries in a walk
        self._longest = max(map(len, paths), default=0)
        each = np.arange(len(entities)) * size
        self._hidden = step if network.afresh else None
        known = network.links(step)[NONE if self._hidden else entities]
        offered = np.append(
            np.add.outer(each, common), NONE if also is None else _keys(also[entities])
        )
        parts = [_keys(known), each + entities, offered]
        routes = [(Measure.CHANCE, path) for path in paths]
        if compared:
            votes = similar(network, step, compared, entities) @ network.links(step)
            # These are kept among the walks, as along no path.
            self._walked[Measure.SIMILAR, ()] = votes
            self._best = BestTraits(network, step, compared, entities)
            self._walked[Measure.TRAIT, ()] = self._best.shares
            routes += list(self._walked)
        parts += [_keys(self._walk(*route)) for route in routes]
        keys, position = factorize(np.concatenate(parts))
        known_at, own_at, _, *reached = np.split(position, np.cumsum(list(map(len, parts)))[:-1])
        kept = network.may_be_value(step)[keys % size]
        kept[known_at] = kept[own_at] = False
        row = np.where(kept, np.cumsum(kept) - 1, -1)
        self._reached: dict[Route, Ints] = {
            path or measure: row[at] for (measure, path), at in zip(routes, reached, strict=True)
        }
        self.owner, self.value = np.divmod(keys[kept], size)  # `owner` indexes the entities
        self.entity = entities[self.owner]

    def __len__(self) -> int:
        return len(self.value)

    def measured(self, measure: Measure, path: Steps) -> tuple[Ints, Ints]:
        """The rows whose measure is above 0, and their numbers."""
        return next(self.measured_all([(measure, path)], None))

    def measured_all(
        self, columns: Iterable[PathMeasure], only: Ints | None
    ) -> Iterator[tuple[Ints, Ints]]:
        """As `measured`. With `only`, a row is its position there."""
        position, along = NONE, self._along if only is None else {}
        if only is not None:
            position = np.full(len(self) + 1, -1)  # the last is for a node that is no candidate
            position[only] = np.arange(len(only))
        for measure, steps in columns:
            path = steps if measure.joins else ()
            if measure.counts_links:
                numbers = self.links_at(measure, steps[0], only)
                yield np.flatnonzero(numbers), numbers[numbers > 0]
                continue
            if (route := path or measure) not in along:
                ends = self._reached[route] if only is None else position[self._reached[route]]
                along[route] = ends[kept := np.flatnonzero(ends >= 0)], kept
            # All walks along a path multiply the same patterns, and so hold entries in one order.
            rows, entries = along[route]
            yield rows, self._walk(measure, path).data[entries]

    def links_at(self, measure: Measure, step: Step, only: Ints | None = None) -> Ints:
        """For each row, how many links its candidate or its entity has by the step."""
        rows, at_value = slice(None) if only is None else only, measure == Measure.VALUE_LINKS
        numbers = self._network.degrees(step)[(self.value if at_value else self.entity)[rows]]
        if at_value and step.reversed == self._hidden:
            numbers -= self._network.has(step.reversed, self.entity[rows], self.value[rows])
        return numbers * (at_value or step != self._hidden)

    def holds(self, conditions: Sequence[OfCandidate]) -> Holds:
        """The truth of conditions that share few measures, at a byte for each row and measure."""
        rungs = defaultdict[PathMeasure, list[OfCandidate]](list)
        for each in sorted(conditions, key=lambda each: each.threshold):
            rungs[each.measure, each.path].append(each)
        tests = dict[Atom, tuple[Ints, int]]()
        for own, (rows, numbers) in zip(
            rungs.values(), self.measured_all(rungs, None), strict=True
        ):
            reached = np.zeros(len(self), np.min_scalar_type(len(own)))
            reached[rows] = rungs_reached(numbers, [each.threshold for each in own])
            tests |= {each: (reached, rung) for rung, each in enumerate(own)}
        return lambda condition: np.greater(*tests[condition])

    def traits(self, rows: Ints) -> Sequence[Telling | None]:
        """Those that give these rows their `Measure.TRAIT`."""
        if Measure.TRAIT not in self._reached:
            return [None] * len(rows)
        return self._best.traits(self.owner[rows], self.value[rows])

    def closeness(self) -> Floats:
        """The sum over the paths of the geometric mean of the chances there and back, and the
        shares that compare entities."""
        total = np.zeros(len(self))
        for path in self._reached:
            if isinstance(path, Measure):
                rows, shares = self.measured(path, ())
                total[rows] += shares / WHOLE_WALK
                continue
            rows, there = self.measured(Measure.CHANCE, path)
            back = self.measured(Measure.CHANCE_BACK, path)[1]
            total[rows] += np.sqrt(there * (back * 1.0)) / WHOLE_WALK ** len(path)
        return total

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
            network, step, back = self._network, path[-1], measure == Measure.CHANCE_BACK
            last = network.weights(step, back) if measure.is_chance else network.links(step)
            if len(path) == 1:
                reached = last[self._entities]
                if step == self._hidden:
                    reached = csr_array(reached.shape, dtype=np.int64)
            else:
                before = self._walk(measure, path[:-1])
                reached = (
                    self._blindly(before, last, back) if step == self._hidden else before @ last
                )
            if len(path) < self._longest:
                reached.data[reached.indices == self._entities[rows_of(reached)]] = 0
                reached.eliminate_zeros()
            self._walked[measure, path] = reached
        return self._walked[measure, path]

    def _blindly(self, before: Matrix, last: Matrix, back: bool) -> Matrix:
        """A step by the target, as if the entities and their twins lacked the entities' values."""
        network, step, before = self._network, self._hidden, before.copy()
        assert step
        before.data[network.gives_away(step, self._entities[rows_of(before)], before.indices)] = 0
        before.eliminate_zeros()
        reached: Matrix = before @ last
        if back:  # such a value has one holder less to go back to
            own = network.has(step, self._entities[rows_of(reached)], reached.indices)
            holders = network.degrees(step.reversed)[reached.indices[own]]
            reached.data[own] //= -(-WHOLE_WALK // holders)
            reached.data[own] *= -(-WHOLE_WALK // np.maximum(holders - 1, 1))
        return reached


def candidates_of(
    network: Network,
    step: Step,
    entities: Ints,
    paths: Sequence[Steps],
    common: Ints,
    also: "Matrix | None" = None,
    compared: Steps = (),
) -> Iterator[Candidates]:
    others = most_work(network, step, compared, entities) if compared else 0
    for batch in batches_of(network, entities, paths, len(common) + others):
        yield Candidates(network, step, batch, paths, common, also, compared)


def batches_of(
    network: Network, entities: Ints, paths: Sequence[Steps], more: Ints | int = 0
) -> list[Ints]:
    """So that memory stays bounded however far the paths fan out."""
    work = np.ones(len(entities)) + more
    for path in paths:
        ways: Floats = np.ones(network.size)
        for each in reversed(path):
            ways = network.links(each) @ ways
        work += np.minimum(ways[entities], network.size)
    ends = np.flatnonzero(np.diff(np.cumsum(work) // _MAX_PAIRS_AT_ONCE)) + 1
    return np.split(entities, ends) if len(entities) else []


def rungs_reached(numbers: Ints, thresholds: Sequence[int]) -> Ints:
    """For a few thresholds, comparing with each is several times faster than searching."""
    if len(thresholds) > _FEW_RUNGS:
        return np.searchsorted(thresholds, numbers, "right")
    reached = np.zeros(len(numbers), np.uint8)
    for threshold in thresholds:
        reached += numbers >= threshold
    return reached


def _keys(matrix: Matrix) -> Ints:
    return rows_of(matrix) * matrix.shape[1] + matrix.indices
