"""Thresholds that read well. Each is above `low` and at most `high`."""

from decimal import ROUND_FLOOR, Decimal
from functools import lru_cache


@lru_cache(maxsize=2**15)  # many columns hold the same numbers
def number_between(low: float, high: float) -> float:
    """Near the middle, and with one digit more than the two values unless they are whole.

    Engines disagree when a decimal fraction equals a value of single precision, so the threshold
    keeps off the values that such data can take.
    """
    ends = Decimal(repr(float(low))).normalize(), Decimal(repr(float(high))).normalize()
    unit = Decimal(1).scaleb(min(0, *(int(end.as_tuple().exponent) for end in ends)))
    while unit * 1000 < ends[1] - ends[0] and unit < 1:
        unit *= 10
    middle = (sum(ends) / Decimal(2) / unit).to_integral_value(ROUND_FLOOR) * unit
    whole = low % 1 == 0 and high % 1 == 0
    threshold = float(max(middle, ends[0] + 1) if whole else middle + unit / 2)
    return threshold if low < threshold <= high else float(high)


def date_between(low: float, high: float) -> float:
    """The first day of a year or of a month, where one lies between the two."""
    year = (low // 10000 + high // 10000 + 1) // 2
    candidates = (year * 10000 + 101, high // 100 * 100 + 1, high)
    return float(next(day for day in candidates if low < day <= high))
