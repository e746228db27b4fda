"""The candidate values of entities, and what each measures along some paths."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Bools, Floats, Ints, Matrix, order_of, positions
from kgml._util.compiled import compiled
from kgml.conditions import Atom
from kgml.conditions.candidates import WHOLE_WALK, Measure, OfCandidate
from kgml.rdf.paths import Step
from kgml.truth.best_traits import Telling
from kgml.truth.network import Network
from kgml.truth.reach import BACK, THERE, linked, paired, themselves
from kgml.truth.routes import Route, Walker

Holds = Callable[[Atom], Bools]  # for each row, whether a condition is true of it
Steps = tuple[Step, ...]
PathMeasure = tuple[Measure, Steps]
_NUMBER = {Measure.CHANCE: THERE, Measure.CHANCE_BACK: BACK}  # of a `Reach`, if not its first
_MAX_OFFERED_AT_ONCE = 500_000  # pairs of an entity and a common value


class Candidates:
    """A row for each entity and candidate, in the order of `entities` and then of the values.

    A candidate is a `common` value, an IRI that one of the paths leads to, or one that a measure
    finds by the `compared` steps. It is not the entity itself, nor a value that the entity has
    by `step`: so its own triple is never there to be read. `also`, of nodes by nodes,
    gives entities more candidates of their own. On a network that is `afresh`, each entity seems to
    itself to have no value, though the others still see its values.

    It takes as many of the entities as there is room for, and at least one.
    """

    def __init__(self, walker: Walker, entities: Ints, common: Ints, also: "Matrix | None") -> None:
        network, step, room = walker.network, walker.target, walker.room
        self._network, self._hidden, self._best = network, walker.hidden, walker.best
        self.entities, self._reached = entities, _ = walker.follow(entities)
        count = len(entities)
        barred = [themselves(entities)[:2]]
        barred += [] if self._hidden else [linked(network.links(step), entities)]
        offered: list[tuple[Ints, Ints]] = [
            (np.arange(count + 1) * len(common), np.tile(common, count))
        ]
        offered += [] if also is None else [linked(also, entities)]
        reached = [each[:2] for each in self._reached.values()]
        owner, value, pairs = paired([*reached, *barred, *offered], count, room)
        self._pairs = dict(zip(self._reached, pairs, strict=False))
        self.work = sum(map(len, self._pairs.values()))  # entries, over all routes
        kept = network.may_be_value(step)[value]
        kept[np.concatenate(pairs[len(reached) :][: len(barred)])] = False
        pair = np.flatnonzero(kept)
        self._pair = pair = pair[order_of((owner * network.size + value)[pair])]  # by row
        self._pair_count = len(kept)
        self._along: dict[Route, tuple[Ints, Ints]] = {}  # rows, and their numbers in a `Reach`
        self.owner, self.value = owner[pair], value[pair]  # `owner` indexes the entities
        self.entity = entities[self.owner]

    def __len__(self) -> int:
        return len(self.value)

    def among(self, entity: Ints, value: Ints) -> Bools:
        """Whether each row is one of these pairs, which are in order. The entities must be too."""
        size, found = self._network.size, np.zeros(len(self) + 1, bool)
        own = slice(*entity.searchsorted([self.entities[0], self.entities[-1] + 1]))
        found[positions(self.entity * size + self.value, entity[own] * size + value[own])] = True
        return found[:-1]

    def measured(self, measure: Measure, path: Steps) -> tuple[Ints, Ints]:
        """The rows whose measure is above 0, and their numbers."""
        return next(self.measured_all([(measure, path)], None))

    def measured_all(
        self, columns: Iterable[PathMeasure], only: Ints | None
    ) -> Iterator[tuple[Ints, Ints]]:
        """As `measured`. With `only`, a row is its position there."""
        along, pair = (self._along, self._pair) if only is None else ({}, self._pair[only])
        position = NONE
        for measure, steps in columns:
            if measure.counts_links:
                numbers = self.links_at(measure, steps[0], only)
                yield (linking := numbers.nonzero()[0]), numbers.take(linking)
                continue
            if (route := measure if measure.compares else steps) not in along:
                if position is NONE:
                    position = np.full(self._pair_count, -1)
                    position[pair] = np.arange(len(pair))
                along[route] = _picked(position, self._pairs[route], self._reached[route].numbers)
            rows, numbers = along[route]
            yield rows, numbers[_NUMBER.get(measure, 0)]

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
            reached[rows] = rungs_reached(numbers, np.array([each.threshold for each in own]))
            tests |= {each: (reached, rung) for rung, each in enumerate(own)}
        return lambda condition: np.greater(*tests[condition])

    def traits(self, rows: Ints) -> Sequence[Telling | None]:
        """Those that give these rows their `Measure.TRAIT`."""
        if not self._best:
            return [None] * len(rows)
        return self._best.traits(self._reached[Measure.TRAIT], self.owner[rows], self.value[rows])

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

    def promise(self) -> Floats:
        """The sum of the roots of the chances along the paths, and of the shares that compare."""
        total = np.zeros(self._pair_count)
        for route, pairs in self._pairs.items():
            number, length = (0, 1) if isinstance(route, Measure) else (THERE, len(route))
            _add_roots(
                total, pairs, self._reached[route].numbers, number, float(WHOLE_WALK**length)
            )
        return total[self._pair]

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


def candidates_of(
    network: Network,
    step: Step,
    entities: Ints,
    paths: Sequence[Steps],
    common: Ints,
    also: "Matrix | None" = None,
    compared: Steps = (),
) -> Iterator[Candidates]:
    """In batches."""
    assert common.min(initial=0) >= 0, "the loops check no index"
    walker, left = Walker(network, step, paths, compared), entities.astype(np.int64)
    size = most = _MAX_OFFERED_AT_ONCE // (len(common) + 1) + 1
    while len(left):
        found = Candidates(walker, left[:size], common, also)
        yield found
        # What was walked for those that did not fit is lost, so the next batch aims a little low.
        taken = len(found.entities)
        size = min((5 if taken == size else 3) * taken // 4 + 1, most)
        left = left[taken:]


@compiled
def rungs_reached(numbers: Ints, thresholds: Ints) -> Ints:
    """Comparing with each of a few dozen is faster than searching."""
    reached = np.empty(len(numbers), np.int32)
    for i, number in enumerate(numbers):
        rungs = 0
        for rung in range(len(thresholds)):
            rungs += number >= thresholds[rung]
        reached[i] = rungs
    return reached


@compiled
def _add_roots(total: Floats, pairs: Ints, numbers: Ints, number: int, whole: float) -> None:
    for at, pair in enumerate(pairs):
        total[pair] += np.sqrt(numbers[at, number] / whole)


@compiled
def _picked(position: Ints, pairs: Ints, numbers: Ints) -> tuple[Ints, Ints]:
    """The positions of the pairs that have one, and each of the three numbers for those."""
    entries, size = np.empty(len(pairs), np.int64), 0
    for at, pair in enumerate(pairs):
        entries[size] = at
        size += position[pair] >= 0
    rows, picked = np.empty(size, np.int64), np.empty((3, size), np.int64)
    for i, at in enumerate(entries[:size]):
        rows[i] = position[pairs[at]]
        picked[0, i], picked[1, i], picked[2, i] = numbers[at, 0], numbers[at, 1], numbers[at, 2]
    return rows, picked
