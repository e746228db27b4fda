"""Which numbers that paths reach tell some rows' values, and in which order to try them."""

from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, expand_ranges, group_medians, median_of
from kgml.features.table import Medians
from kgml.learners.numbers.axis import cautious, interval_of, readable
from kgml.models.numbers import Estimate, Formula, Interval, on_axis

MAX_ROWS = 4000  # of a node, on which formulas are compared
_MAX_FORMULAS = 12  # in one order
_MIN_SAVING = 0.05  # of a constant's error on the same rows
_OFFSET_HANDICAP = 0.75
_CAUTION = 1.0  # standard errors by which a leaf's median moves towards that of all the rows
_PLAIN = 2.0  # standard errors within which an offset is taken for 0, and a factor for 1
_SURCHARGE = 2.0  # bits
_PROVEN_BITS = 0.5  # in place of all that, for one that the first rows, the root's, bore out
_LEAF_SAVING = 0.004  # of the whole error, for a further formula, which costs a leaf
_MIN_BITS = 3.0  # by which a formula must beat those that would serve its rows otherwise


class Choice(NamedTuple):
    column: int
    times: bool
    change: float


class Fit(NamedTuple):
    """How some rows are best answered: each by the first formula whose number it has."""

    order: list[Choice]
    answers: Floats  # by row
    error: float  # summed on the axis


class _Entries(NamedTuple):
    """One for each row and formula that serves it, sorted by formula."""

    formula: Ints
    row: Ints
    error: Floats


class Formulas:
    """`floor` is that of the axis. Where it is above 0, factors are tried as well as offsets."""

    def __init__(
        self, medians: Medians, values: Floats, floor: float, min_leaf: int, penalty: float
    ) -> None:
        self._medians, self._values, self._floor = medians, values, floor
        self._min_leaf, self._penalty = min_leaf, penalty
        # Logs alone would let a model be out by millions for the greatest few, at little cost.
        logs, middle = on_axis(values, floor), np.median(values)
        self._proven = np.zeros(2 * len(medians.medians), bool)
        self._whole: float | None = None  # the error that formulas leave of all the rows
        self._usual = float(middle)
        self._least, self._greatest = float(values.min()), float(values.max())
        spread = np.abs(logs - np.median(logs)).mean()
        self._weight = spread / np.abs(values - middle).mean() if floor else 0.0

    def errors(self, rows: Ints, answers: Floats) -> Floats:
        """Signed, on the axis."""
        values = self._values[rows]
        errors = on_axis(values, self._floor) - on_axis(answers, self._floor)
        return np.asarray(errors + self._weight * (values - answers)) if self._weight else errors

    def numbers(self, rows: Ints, choice: Choice) -> Floats:
        return self._medians.column(choice.column)[rows]

    def fit(self, rows: Ints) -> Fit:
        """The first call is for all the rows, and sets what later ones must save and show."""
        step, order = len(rows) // MAX_ROWS + 1, list[Choice]()
        if self._medians.medians:
            order = self._order(rows[::step], None if self._whole is None else self._whole / step)
        answers = np.full(len(rows), np.nan)
        for choice in order:
            left = np.isnan(answers)
            numbers = self.numbers(rows[left], choice)
            answers[left] = numbers * choice.change if choice.times else numbers + choice.change
        if (left := np.isnan(answers)).any():
            answers[left] = median_of(self._values[rows[left]])
        fit = Fit(order, answers, self._error(rows, answers))
        self._whole = fit.error if self._whole is None else self._whole
        return fit

    def estimate(self, rows: Ints, fit: Fit) -> tuple[Estimate, float]:
        """For the rows as one leaf, and its error. Nearly all of them have a formula's number."""
        values = self._values[rows]
        usual = cautious(values, self._usual, _CAUTION)
        ends = (min(max(end, self._least), self._greatest) for end in interval_of(values)[1:])
        constant = readable(Interval(usual, *ends))
        best, answers = Estimate(constant), np.full(len(rows), constant.value)
        least = self._error(rows, answers)
        for choice in fit.order:
            numbers = self.numbers(rows, choice)
            has = numbers > 0 if choice.times else ~np.isnan(numbers)
            if np.isnan(numbers).sum() >= self._min_leaf:
                continue
            changes = (np.divide if choice.times else np.subtract)(values[has], numbers[has])
            median = self._medians.medians[choice.column]
            change = interval_of(changes)
            if choice.times:  # too great a factor costs most where the number is greatest
                weighed = np.quantile(changes, 0.5, weights=numbers[has], method="inverted_cdf")
                change = change._replace(value=float(np.clip(weighed, change.low, change.value)))
            if cautious(changes, none := float(choice.times), _PLAIN) == none:
                change = change._replace(value=float(np.clip(none, change.low, change.high)))
            formula = Formula(median, readable(change), choice.times)
            own = formula.of(numbers)[:, 0]
            if (error := self._error(rows, _filled(own, constant.value))) < least:
                best, answers, least = Estimate(constant, formula), own, error
        # The few that lack the number cost the same in any leaf, so that they buy no split.
        return best, self._error(rows, _filled(answers, self._usual))

    def _error(self, rows: Ints, answers: Floats) -> float:
        return float(np.abs(self.errors(rows, answers)).sum())

    def _order(self, rows: Ints, whole: float | None) -> list[Choice]:
        """Greedily: each formula goes in where it saves the most, if the rows bear that out."""
        choices, (formula, row, error) = self._telling(rows)
        if not choices:
            return []
        now = np.zeros(len(rows))
        place, order = np.zeros(len(rows), np.int64), list[int]()
        while len(order) < min(_MAX_FORMULAS, len(choices)):
            if (rest := (place == len(order)).nonzero()[0]).size:
                middle = np.full(len(rest), median_of(self._values[rows[rest]]))
                now[rest] = np.abs(self.errors(rows[rest], middle))
            cell, shape = formula * (len(order) + 1) + place[row], (len(choices), len(order) + 1)
            lead = _leads(now[row], error)
            saving, leads, squares, size = (
                np.bincount(cell, each, shape[0] * shape[1]).reshape(shape)[:, ::-1].cumsum(axis=1)
                for each in (now[row] - error, lead, lead**2, None)
            )
            needed = self._penalty * _MIN_BITS * bool(order)  # the first has beaten the constant
            sure = (_bits(leads, squares) >= needed) & (size >= self._min_leaf)
            saving = np.where(sure, saving, 0)
            saving[order] = 0
            # Ties go to the simpler path, and the later place.
            best, back = divmod(int(np.argmax(saving >= saving.max() * (1 - 1e-9))), shape[1])
            if saving[best, back] <= _LEAF_SAVING * bool(order) * (whole or now.sum()):
                break
            at = len(order) - back
            taken = (formula == best) & (place[row] >= at)
            place += place >= at
            place[row[taken]], now[row[taken]] = at, error[taken]
            order.insert(at, best)
        served = np.bincount(place, minlength=len(order))
        return [choices[each] for each, size in zip(order, served, strict=False) if size]

    def _telling(self, rows: Ints) -> tuple[list[Choice], _Entries]:
        """The formulas that clearly beat a constant on the rows that have their number."""
        entries, count = self._medians.entries, len(self._medians.medians)
        first = entries.indptr.take(rows)
        row, entry = expand_ranges(first, entries.indptr.take(rows + 1) - first)
        column, number = entries.indices.take(entry), entries.data.take(entry)
        size = np.bincount(column, minlength=count)
        kept = (size >= self._min_leaf)[column]
        row, column, number = row[kept], column[kept].astype(np.int64), number[kept]
        value = self._values[rows][row]
        middle = group_medians(column, value, count)[column]
        plain = np.abs(self.errors(rows[row], middle))
        changes = group_medians(column, value - number, count)
        answers = number + changes[column]
        if self._floor:
            usable = number > 0
            factors = group_medians(column[usable], value[usable] / number[usable], count)
            factors[np.bincount(column, number < 0, count) > 0] = 0
            changes = np.append(changes, factors)
            answers = np.append(answers, number * factors[column])
            row, column, plain = (
                np.tile(row, 2),
                np.append(column, column + count),
                np.tile(plain, 2),
            )
        error = np.abs(self.errors(rows[row], answers))
        lead = _leads(plain, error)
        before, after, leads, squares = (
            np.bincount(column, each, len(changes)) * 1.0 for each in (plain, error, lead, lead**2)
        )
        rivals = max(int(np.count_nonzero(size >= self._min_leaf)) * (2 if self._floor else 1), 1)
        needed = np.where(self._proven[: len(changes)], _PROVEN_BITS, np.log2(rivals) + _SURCHARGE)
        telling = _bits(leads, squares) >= self._penalty * needed
        telling &= after < (1 - _MIN_SAVING) * before
        if self._floor:  # an offset could take a small number below 0, so it must do far better
            by_offset = after[:count] < _OFFSET_HANDICAP * after[count:]
            telling &= np.append(by_offset, ~by_offset)
            saved = np.abs(np.tile(value - middle, 2)) - np.abs(np.tile(value, 2) - answers)
            telling &= np.bincount(column, saved, len(changes)) > 0  # in the target's own unit too
        if self._whole is None:
            self._proven[: len(changes)] = telling
        choices = [
            Choice(index % count, index >= count, float(changes[index]))
            for index in np.flatnonzero(telling).tolist()
        ]
        taken: Bools = telling[column]
        return choices, _Entries((np.cumsum(telling) - 1)[column[taken]], row[taken], error[taken])


def _filled(answers: Floats, default: float) -> Floats:
    return np.where(np.isnan(answers), default, answers)


def _leads(before: Floats, after: Floats) -> Floats:
    """By how much each error falls, from -1 to 1, so that no one row can carry a formula."""
    return np.asarray((before - after) / np.maximum(before + after, 1e-300))


def _bits(leads: Floats, squares: Floats) -> Floats:
    """Hoeffding's bound on such a sum, if each lead were as likely to have gone the other way."""
    return np.asarray(np.maximum(leads, 0) ** 2 / np.maximum(squares, 1e-300) / (2 * np.log(2)))
