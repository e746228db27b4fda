"""Numbers and dates as amounts, which can be added, and amounts as literals again.

A date is a number of years of 365 days each, so that a whole number of years later is the same day
of the year. The 29th of February counts as the 1st of March.
"""

import math
from collections.abc import Sequence

import numpy as np

from kgml._util.arrays import Floats
from kgml.rdf.labels import Label
from kgml.rdf.literals import DATE, DATE_PATTERNS, NUMBER, NUMBER_PATTERNS, measure
from kgml.rdf.terms import Term, is_literal, literal
from kgml.rdf.vocabulary import XSD

DAYS = 365
YEAR, MONTH, DAY = XSD + "gYear", XSD + "gYearMonth", XSD + "date"
INTEGER, DOUBLE = XSD + "integer", XSD + "double"
TIMES_OF_DAY = {XSD + "dateTime": "T00:00:00", XSD + "dateTimeStamp": "T00:00:00Z"}
_FRACTIONS = (XSD + "decimal", XSD + "float", DOUBLE)
_UNSIGNED = (
    "nonNegativeInteger",
    *(f"unsigned{each}" for each in ("Long", "Int", "Short", "Byte")),
)
# A formula may run below what the datatype of a count allows.
LEAST = {XSD + "positiveInteger": 1, **{XSD + name: 0 for name in _UNSIGNED}}


def scale_of(datatype: str) -> str:
    return (
        DATE if datatype in DATE_PATTERNS else NUMBER if datatype in NUMBER_PATTERNS else datatype
    )


def values_on(terms: Sequence[Term], scale: str) -> Floats:
    """As `measure` gives them, and NaN for the terms that are not on the scale."""
    measures = ((is_literal(term) and measure(term)) or ("", 0.0) for term in terms)
    return np.array([value if own == scale else np.nan for own, value in measures], float)


def as_amounts(values: Floats, scale: str) -> Floats:
    """From values as `measure` gives them."""
    if scale != DATE:
        return values
    year, rest = np.divmod(values, 10000)
    month, day = np.divmod(rest, 100)
    return np.asarray(year + ((367 * month - 362) // 12 - 2 * (month > 2) + day - 1) / DAYS)


def steps_in_one(datatype: str) -> int:
    """How many values the datatype has from one amount to the next whole one; 0 is no limit."""
    if datatype in DATE_PATTERNS:
        return {YEAR: 1, MONTH: 12}.get(datatype, DAYS)
    return int(datatype in NUMBER_PATTERNS and datatype not in _FRACTIONS)


def within(amounts: Floats, datatype: str) -> Floats:
    """With none below the least that the datatype allows."""
    return np.asarray(np.maximum(amounts, LEAST.get(datatype, -np.inf)))


def rounded(amounts: Floats, datatype: str) -> Floats:
    """The nearest amounts that the datatype can hold."""
    if not (steps := steps_in_one(datatype)):
        return amounts
    whole, rest = np.divmod(np.floor(within(amounts, datatype) * steps + 0.5), steps)
    if datatype == MONTH:
        return as_amounts(whole * 10000 + rest * 100 + 101, DATE)
    return np.asarray(whole + rest / steps)


def amount_text(amount: float, datatype: str) -> str:
    """As the datatype spells it, but with no time of day."""
    if not (steps := steps_in_one(datatype)):
        return np.format_float_positional(amount + 0.0, 12, fractional=False, trim="-")
    whole, rest = divmod(math.floor(amount * steps + 0.5), steps)
    if datatype not in DATE_PATTERNS:
        return str(whole)
    year = f"{whole:0{5 if whole < 0 else 4}}"
    if steps != DAYS:
        return year if datatype == YEAR else f"{year}-{rest + 1:02}"
    rest += 2 * (rest >= 59)  # as if February had 30 days
    month = (12 * rest + 373) // 367
    return f"{year}-{month:02}-{rest - (367 * month - 362) // 12 + 1:02}"


def written_as(datatype: str) -> str:
    """The datatype of answers. Such as xsd:positiveInteger could not hold every one."""
    return INTEGER if datatype in NUMBER_PATTERNS and steps_in_one(datatype) else datatype


def amount_term(amount: float, datatype: str) -> Term:
    return literal(amount_text(amount, datatype) + TIMES_OF_DAY.get(datatype, ""), datatype)


class Amount(Label):
    """A number or a date in place of a label: its text, which knows its literal."""

    _term: Term

    @classmethod
    def stated(cls, text: str, term: Term) -> "Amount":
        amount = cls(text)
        amount._term = term
        return amount

    @property
    def term(self) -> Term:
        return self._term
