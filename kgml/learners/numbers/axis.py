"""The axis on which errors are measured, and intervals from errors."""

import numpy as np

from kgml._util.arrays import Floats
from kgml.models.numbers import COVERAGE, Interval
from kgml.rdf.literals import DATE

_MIN_SKEW = 0.4  # how much further the top twentieth lies from the median than the bottom one
_FITTED = 0.8  # rows that each end of an interval gives up, since the rows also chose the leaf
_BEYOND = 0.4  # of the way from the median to an end, for each row that is lacking there
_WILD = 20  # times the span of the others, beyond which a lone amount is taken for wrong
_STEPS = 50  # in an interval's width, past which a further digit says nothing


def floor_for(amounts: Floats, scale: str) -> float:
    """For `on_axis`: above 0 if the amounts have a long upper tail, and so compare by ratios."""
    low, middle, high = np.quantile(amounts, [0.05, 0.5, 0.95])
    if scale == DATE or low < 0 or high + low - 2 * middle <= _MIN_SKEW * (high - low):
        return 0.0
    return float(np.quantile(amounts[amounts > 0], 0.01, method="lower"))


def interval_of(amounts: Floats, fitted: float = _FITTED) -> Interval:
    """Their median, and the ends between which a new one falls four times in five."""
    ordered = _tamed(np.sort(amounts))
    rank = (len(ordered) + 1) * (1 - COVERAGE) / 2 - 1 - fitted
    ranks = [(len(ordered) - 1) / 2, rank, len(ordered) - 1 - rank]
    value, low, high = np.interp(ranks, np.arange(len(ordered)), ordered).tolist()
    # A few amounts span too little, so the ends then lie beyond them.
    beyond = _BEYOND * max(-rank, 0)
    least = low / 2 if low >= 0 else -np.inf
    return Interval(value, max(low - beyond * (value - low), least), high + beyond * (high - value))


def _tamed(ordered: Floats) -> Floats:
    """With a wild first or last amount drawn in, since among a few it would set an end alone."""
    if len(ordered) < 5 or not (span := ordered[-2] - ordered[1]):
        return ordered
    for end, beside, sign in ((0, 1, -1), (-1, -2, 1)):
        if abs(ordered[end] - ordered[beside]) > _WILD * span:
            drawn_in = ordered[beside] + sign * span
            ordered[end] = drawn_in if drawn_in * ordered[beside] > 0 else ordered[beside]
    return ordered


def readable(interval: Interval) -> Interval:
    """With no digit that is far below the interval's nearer end."""
    value, low, high = interval
    reach = min(value - low, high - value)
    if reach <= 1e-12 * abs(value):
        return Interval(*(float(f"{each:.12g}") for each in interval))
    digits, upper = (-int(np.floor(np.log10(2 * each / _STEPS))) for each in (reach, high - value))
    # In a long tail, the low end may be far smaller than that.
    own = 1 - int(np.floor(np.log10(low))) if 0 < low < value / 2 else digits
    return Interval(round(value, digits) + 0.0, round(low, max(digits, own)), round(high, upper))


def cautious(amounts: Floats, usual: float, deviations: float) -> float:
    """The nearest to `usual` that their median may be, within so many standard errors."""
    reach = min(deviations / 2 / np.sqrt(len(amounts)), (COVERAGE - 0.2) / 2)
    ranks = [(len(amounts) - 1) * (0.5 + way * reach) for way in (-1, 1)]
    low, high = np.interp(ranks, np.arange(len(amounts)), np.sort(amounts)).tolist()
    return float(min(max(usual, low), high))
