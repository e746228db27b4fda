"""Dates and numbers, as English text writes them and as a predicate's literals do."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from kgml.rdf.amounts import MONTH, TIMES_OF_DAY, YEAR, steps_in_one, written_as
from kgml.rdf.literals import DATE, DATE_PATTERNS, NUMBER, measure
from kgml.rdf.terms import STRING, TAGGED, Term, literal, split_literal
from kgml.rdf.vocabulary import XSD

BARE_YEAR = "year"  # as a number or a string, with no datatype of dates
HELD = (NUMBER, DATE, BARE_YEAR)
MONTHS = (
    "January", "February", "March", "April", "May", "June",
    "July", "August", "September", "October", "November", "December",
)  # fmt: skip
_MONTH = "|".join([*MONTHS, "Sept", *(name[:3] for name in MONTHS)])
_DAY = r"[0-3]?[0-9](?:st|nd|rd|th)?"
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_QUANTITY = re.compile(
    rf"""(?<!\w)(?<![0-9][.,/:])(?:
        (?P<iso>[0-9]{{4}}-[01][0-9]-[0-3][0-9])
      | (?:(?P<day>{_DAY})\s+(?:of\s+)?)? (?P<month>{_MONTH}|{_MONTH.upper()})\.?
        (?:\s+(?P<later>{_DAY}))? (?:\s*,\s*|\s+) (?P<year>[0-9]{{3,4}})
      | (?P<spaced>[0-9]{{1,3}}(?:\s[0-9]{{3}}){{1,6}}(?:[.,][0-9]{{1,20}})?)
      | (?P<sign>(?<![^\s(])(?:[-\u2212]|(?<![0-9]\s)\u2013))?
        (?P<number>
            (?:[0-9]{{1,3}}(?:,[0-9]{{3}}){{1,6}}|[0-9]{{1,21}})(?:\.[0-9]{{1,20}})?
          | (?<![^-\s($\u2212\u2013])\.[0-9]{{1,20}}
        )
        (?:[\s-]+(?P<scale>(?ai:{"|".join(_SCALES)})))?
    )(?!\w|[.,/:][0-9])""",
    re.VERBOSE,
)
_BC = re.compile(r"(?:\s*[-\u2013]\s*[0-9]+)?\s*B\.?CE?\b")
_YEARS = range(1000, 2100)  # that a bare number may be
_ISO = re.compile(r"([0-9]{1,4})(?:-([0-9]{2})(?!:)(?:-([0-9]{2}))?)?")
_PARTS = {YEAR: 1, MONTH: 2}  # of a date; other datatypes have all three
_BOUNDS = {
    XSD + "nonNegativeInteger": (0, math.inf),
    XSD + "positiveInteger": (1, math.inf),
    XSD + "int": (-(2**31), 2**31 - 1),
    XSD + "long": (-(2**63), 2**63 - 1),
}
_MIN_SHARE = 0.05  # of a predicate's literals; a rarer form is taken for a slip


class Quantity(NamedTuple):
    """A year alone is both a date and a number."""

    text: str
    date: tuple[int, ...] = ()  # the year, and any month and day
    number: Decimal | None = None

    def agrees_with(self, other: "Quantity") -> bool:
        """A year agrees with each of its days."""
        if self.date and other.date:
            return all(a == b for a, b in zip(self.date, other.date, strict=False))
        return self.number is not None and self.number == other.number


def quantities_in(text: str) -> Iterator[tuple[int, int, Quantity]]:
    """Each with its start and end. Not years BC, nor 1/2/2003 and 12 345, with two readings."""
    for found in _QUANTITY.finditer(text):
        if found["spaced"] or _BC.match(text, found.end()):
            continue
        written = " ".join(found[0].split())
        if digits := found["number"]:
            number = Decimal("-" * bool(found["sign"]) + digits.replace(",", ""))
            is_year = written.isdigit() and int(written) in _YEARS
            number = number.scaleb(_SCALES.get((found["scale"] or "").lower(), 0))
            yield *found.span(), Quantity(written, (int(written),) if is_year else (), number)
        elif parts := _date_in(found):
            yield *found.span(), Quantity(written, parts)


def _date_in(found: re.Match[str]) -> tuple[int, ...]:
    if found["iso"]:
        year, month, day = map(int, found["iso"].split("-"))
    else:
        year = int(found["year"])
        month = [name[:3] for name in MONTHS].index(found["month"][:3].title()) + 1
        if not (written := found["day"] or found["later"]):
            return year, month
        day = int(written.rstrip("stndrh"))
    try:
        return date(year, month, day).timetuple()[:3]
    except ValueError:
        return ()


def quantity_of(term: Term) -> Quantity | None:
    """What a graph's literal states, with a datatype or in words."""
    text, datatype, _ = split_literal(term)
    scale, _ = measure(term) or ("", 0)
    if scale == DATE:
        if not (parts := _ISO.match(text)):  # before the year 0, or after 9999
            return None
        return Quantity(text, tuple(map(int, filter(None, parts.groups())))[: _PARTS.get(datatype)])
    found = [each for _, _, each in quantities_in(text)]
    is_whole = len(found) == 1 and found[0].text == " ".join(text.split())
    if is_whole and (scale or datatype in (STRING, TAGGED)):
        return found[0]
    return Quantity(text, (), Decimal(text)) if scale else None


class Form(NamedTuple):
    """How a predicate's literals are written."""

    holds: str  # one of HELD
    datatype: str
    language: str | None = None
    as_written: bool = False  # a string, in the text's own words
    in_utc: bool = False  # a time that ends in Z

    def literal(self, quantity: Quantity) -> Term | None:
        """None if it doesn't fit: no day is made up for a year, and no number is rounded."""
        text = self._number(quantity.number) if self.holds == NUMBER else self._date(quantity.date)
        if not text:
            return None
        return literal(quantity.text if self.as_written else text, self.datatype, self.language)

    def _number(self, number: Decimal | None) -> str:
        is_whole = self.datatype != STRING and steps_in_one(self.datatype)
        if number is None or (is_whole and number != int(number)):
            return ""
        low, high = _BOUNDS.get(self.datatype, (number, number))
        return f"{number.normalize() + 0:f}" if low <= number <= high else ""

    def _date(self, parts: tuple[int, ...]) -> str:
        if self.holds == BARE_YEAR:
            return str(parts[0]) if parts else ""
        wanted = len(parts) if self.datatype in (STRING, TAGGED) else _PARTS.get(self.datatype, 3)
        if not parts or len(parts) < wanted:
            return ""
        text = "-".join([f"{parts[0]:04}", *(f"{part:02}" for part in parts[1:wanted])])
        return text + TIMES_OF_DAY.get(self.datatype, "").rstrip("Z") + "Z" * self.in_utc


def forms_of(terms: Sequence[Term]) -> tuple[Form, ...]:
    """Those that the literals have, in the order to try: the most exact date, or the commonest."""
    read = [(term, found) for term in terms if (found := quantity_of(term))]
    holds, few = NUMBER, _MIN_SHARE * len(read)
    if sum(each.number is None for _, each in read) > few:
        holds = DATE
    elif sum(not each.date for _, each in read) <= few:
        holds = BARE_YEAR
    counts, in_words = Counter[Form](), Counter[Form]()
    for term, quantity in read:
        _, datatype, language = split_literal(term)
        if quantity.number is not None if holds == NUMBER else quantity.date:
            is_numeric = holds == DATE and datatype not in (*DATE_PATTERNS, TAGGED)
            datatype = datatype if datatype in (STRING, *_BOUNDS) else written_as(datatype)
            in_utc = datatype in TIMES_OF_DAY and not quantity.text[-1].isdigit()
            in_utc |= datatype.endswith("Stamp")
            form = Form(BARE_YEAR if is_numeric else holds, datatype, language, in_utc=in_utc)
            counts[form] += 1
            in_words[form] += not measure(literal(quantity.text, None if language else datatype))
    usual = [form for form, count in counts.items() if count >= few]
    usual.sort(key=lambda f: (f.holds != holds, -_PARTS.get(f.datatype, 3), -counts[f], str(f)))
    return tuple(f._replace(as_written=in_words[f] >= _MIN_SHARE * counts[f]) for f in usual)


def written(quantity: Quantity, forms: Sequence[Form]) -> Term | None:
    """In the first of the forms that fits."""
    return next(filter(None, (form.literal(quantity) for form in forms)), None)
