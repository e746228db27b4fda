"""Dates in cells. pandas tells the format of a column's days, and the order is never guessed."""

import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import datetime, time
from itertools import islice

from kgml.rdf.literals import measure
from kgml.rdf.terms import Term, literal
from kgml.rdf.vocabulary import XSD
from kgml.sources.tables.columns import Reading

DATE_ORDERS = {"dmy": re.compile(r"%d\W+%m"), "mdy": re.compile(r"%m\W%d")}
SHORT_YEAR = re.compile(
    r"(\d\d?[-/]\d\d?[-/]|\d\d\.\d\d\.|\d\d?[- ][A-Za-z]{3}[- ])(\d\d)(?=$|,? )"
)
FIRST_YEAR = 1930  # of those that two digits stand for, as in Excel

_ISO_DAY = re.compile("-?[0-9]{4,9}-[0-9]{2}-[0-9]{2}")
# The orders that people use: nobody writes 2024/31/01 or 01.31.2024.
_USUAL = re.compile(r"%Y\W%m\W%d$|%d\W+%[mbB]\W+%Y$|(%m[-/]|%[bB]\W+)%d\W+%Y$")
_CLOCK = re.compile(
    r"(?i),?[ T](\d\d?)(:\d\d(?::\d\d(?:\.\d+)?)?) ?([AP]M)? ?(?:(Z|UTC|GMT)|([+-][\d:]+))?$"
)
_LONGEST = 50  # characters


def date_term(moment: datetime) -> Term:
    if moment.time() == time():
        return literal(moment.date().isoformat(), XSD + "date")
    return literal(moment.isoformat(), XSD + "dateTime")


def read_dates(
    values: Sequence[str], expected: str | None, order: str | None
) -> tuple[Reading, str | None, str | None]:
    """The dates and the format that reads the most, or else a cell that could be two days."""
    forms = [expected, None, *_formats_of(values)]
    if order:
        (other,) = (pattern for name, pattern in DATE_ORDERS.items() if name != order)
        forms = [form for form in forms if not (form and other.match(form))]
    ways = {form: dates_in(values, form) for form in dict.fromkeys(forms)}
    most = max(map(len, ways.values()))
    best = [form for form, way in ways.items() if len(way) == most]
    trained = [form for form in ways if form and expected and form[:2] == expected[:2]]
    best = [form for form in best if form in trained] or best
    read = ways[best[0]]
    # Other rows don't overrule the order of the training table. They only put it in doubt.
    rivals = (ways[form].items() for form in (*best, *trained))
    two_days = (cell for way in rivals for cell, day in way if read.get(cell, day) != day)
    if not (order or expected) and all(map(_may_begin_with_year, read)):
        two_days = (cell for cell in read)
    return ({}, None, cell) if (cell := next(two_days, None)) else (read, best[0], None)


def dates_in(values: Iterable[str], form: str | None) -> Reading:
    """Those whose days have this format, or else ISO's. Any of them may have a time of day."""
    # Python's parsers take any mix of time zones, and years before 1677, and pandas' don't.
    read: Reading = {}
    for value in values if form else filter(_ISO_DAY.match, values):
        with suppress(ValueError, re.error):
            read[value] = _date(value, form)
    return read


def _date(value: str, form: str | None) -> Term:
    if not form:
        with suppress(ValueError):
            return date_term(datetime.fromisoformat(value))
    day, clock = _parts(value)
    day = datetime.strptime(day, form).date().isoformat() if form else day
    if day.startswith(("-", "0000")) and measure(ancient := literal(day, XSD + "date")):
        return ancient
    return date_term(datetime.fromisoformat(day + clock))


def _formats_of(values: Iterable[str]) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    days = (_parts(value)[0] for value in values if not _ISO_DAY.match(value))
    dated = (day for day in islice(days, 50) if len(day) < _LONGEST and re.search("[0-9]{4}", day))
    with warnings.catch_warnings(action="ignore"):  # pandas warns where `dayfirst` can't hold
        guesses = {
            guess_datetime_format(day.title(), dayfirst=dayfirst) or ""
            for day in islice(dated, 5)
            for dayfirst in (False, True)
        }
    guesses |= {form.replace("%B", "%b") for form in guesses}  # May is both
    return sorted(filter(_USUAL.match, guesses))


def _parts(value: str) -> tuple[str, str]:
    """The day with its year in full, and the time of day as ISO writes it."""
    if short := SHORT_YEAR.match(value):
        year = FIRST_YEAR + (int(short[2]) - FIRST_YEAR) % 100
        value = f"{short[1]}{year}{value[short.end() :]}"
    if len(value) > _LONGEST or not (clock := _CLOCK.search(value)):
        return value, ""
    hour, rest, half, utc, offset = clock.groups("")
    hours = int(hour) % 12 + 12 * (half.upper() == "PM") if half else int(hour)
    return value[: clock.start()], f"T{hours:02}{rest}{'Z' if utc else offset}"


def _may_begin_with_year(value: str) -> bool:
    """As 24/01/31 may."""
    return re.match(r"\d\d[-/](0[1-9]|1[0-2])[-/]([0-2]\d|3[01])\b", value) is not None
