"""What a table's cells mean: numbers, dates, IRIs or text. A column is read as a whole."""

import re
import unicodedata
import warnings
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from datetime import datetime, time
from functools import partial

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.text import tidy
from kgml.messages import KgmlError, Note, Part, option
from kgml.rdf.literals import DATE, NUMBER, is_plain, measure
from kgml.rdf.names import Names
from kgml.rdf.terms import Term, is_literal, literal, text_of
from kgml.rdf.vocabulary import XSD
from kgml.sources.tables.columns import (
    EMPTY,
    NO_VALUE,
    TEXT,
    VERBATIM,
    Cells,
    Column,
    ColumnType,
    place_of,
)
from kgml.sources.tables.numbers import MARKS, Marks, are_codes, number_term, numbers_in

Reading = dict[str, Term | None]  # by distinct cell

_ISO_DAY = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
# The orders that people use: nobody writes 2024/31/01 or 01.31.2024.
_DATE_ORDER = re.compile(r"%Y\W%m\W%d|%d\W+%[mbB]\W+%Y|(%m[-/]|%[bB]\W+)%d\W+%Y")
_LIKE_A_MEASURE = re.compile(r"[-+($€£¥ ]*[0-9][-0-9.,/ ]*([)%$€£¥]| [^\W\d]{1,3})?")
DATE_ORDERS = {"dmy": re.compile(r"%d\W+%m"), "mdy": re.compile(r"%m\W%d")}
_FEW = 5  # a column with no more numbers than this, beside words, is a set of categories


def date_term(moment: datetime) -> Term:
    if moment.time() == time():
        return literal(moment.date().isoformat(), XSD + "date")
    return literal(moment.isoformat(), XSD + "dateTime")


def text_term(text: str, names: Names) -> Term:
    """An IRI, if the text names one, and otherwise a string."""
    return names.iri_in(text) or literal(tidy(text))


def date_or_number(text: str) -> Term | None:
    """For a cell that stands alone: a number with a point, or a date as ISO writes it."""
    if numbers := numbers_in([text], "."):
        return number_term(numbers[text])
    return _dates_in([text], None).get(text)


def read_column(
    title: str, cells: Cells, names: Names, marks: Marks, known: ColumnType | None = None
) -> Column:
    """The column in the type that it had in training, or else in the type that most cells have."""
    codes, distinct = cells.factorize()
    written, place = list(map(str, distinct.tolist())), partial(place_of, title, cells)
    values, (kind, form) = [v for v in written if v not in EMPTY], known or (None, None)
    read: Reading = {}
    found, doubtful, two_days = ColumnType(TEXT), None, None
    if kind == NUMBER or not (known or are_codes(values)):
        mark, doubtful = marks.settle(values, known and (form or "."), trained=form is not None)
        numbers = numbers_in(values, mark or ".")
        read = dict(zip(numbers, map(number_term, numbers.values()), strict=True))
        found = ColumnType(NUMBER, mark)
    if kind == DATE or not (known or _mostly(read, values)):
        (read, form, two_days), doubtful = _dates(values, form, marks.said.date_order), None
        found = ColumnType(DATE, form)
    odd = _with_value(value for value in values if value not in read)
    doubt: Note | KgmlError | None
    if kind == TEXT or not (known or (_mostly(read, values) and (len(read) > _FEW or not odd))):
        doubt = None if known else _text_note(place, values, odd if _mostly(read, values) else [])
        found, doubtful, read, odd = text_type(values), None, {}, values
    else:
        doubt = _odd_note(place(odd[0]), odd) if odd else None
    if doubtful:
        fact = f"{place(doubtful)}: {doubtful} could be a fraction or thousands."
        advice = " Name the mark that stands before decimals: "
        doubt = KgmlError(fact, advice, *_either("decimal", MARKS))
    if two_days:
        fact = f"{place(two_days)}: {two_days} could begin with the day or with the month"
        order = "Name the order: ", *_either("date_order", DATE_ORDERS)
        as_text = Note(f"{fact}, so the column is read as text.", *order)
        doubt = KgmlError(f"{fact}. ", *order) if known else as_text
    read |= {value: text_term(value, names) for value in odd}
    codes = codes.astype(np.min_scalar_type(-len(written)))
    return Column(list(map(read.get, written)), codes, known or found, cells, doubt)


def declared_column(terms: Sequence[Term | None], codes: Ints) -> Column:
    """A column of a DataFrame or an ARFF file, whose values come with their types."""
    filled = list(filter(None, terms))
    typed = (term for term in filled if is_literal(term) and not is_plain(term))
    scale = next(filter(None, map(measure, typed)), None)
    return Column(terms, codes, ColumnType(scale[0]) if scale else text_type(map(text_of, filled)))


def code_values(texts: Collection[str]) -> dict[str, float | str]:
    """Those that a spreadsheet may save in another spelling, and what they stand for."""
    truths = {text: text.lower() for text in texts if text.lower() in ("true", "false")}
    return {**truths, **numbers_in(texts, ".")}


def lookalike_note(place: str, values: Iterable[str]) -> Note | None:
    """Names values that differ only as slips of typing do. They stay different."""
    seen: dict[str, str] = {}
    for value in values:
        plain = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        if len(plain) > 1 and seen.setdefault(plain, value) != value:
            return Note(
                f"{place}: {seen[plain]!r} and {value!r} count as different values."
                " Spell them alike if they are one."
            )
    return None


def text_type(texts: Iterable[str]) -> ColumnType:
    values = code_values(list(texts)).values()
    return ColumnType(TEXT, VERBATIM if len(set(values)) < len(values) else None)


def _mostly(read: Reading, values: Sequence[str]) -> bool:
    return 2 * len(read) > len(values) or (bool(read) and 2 * len(read) > len(_with_value(values)))


def _with_value(values: Iterable[str]) -> list[str]:
    return [value for value in values if not NO_VALUE.fullmatch(value)]


def _either(name: str, values: Iterable[str]) -> tuple[Part, ...]:
    one, other = (option(name, value) for value in values)
    return one, " or ", other, "."


def _dates(
    values: Sequence[str], expected: str | None, order: str | None
) -> tuple[Reading, str | None, str | None]:
    """The dates and the format that reads the most, or else a cell that could be two days."""
    from pandas.tseries.api import guess_datetime_format

    first = [value for value in values[:5] if len(value) < 40 and re.search("[0-9]{4}", value)]
    with warnings.catch_warnings(action="ignore"):  # pandas warns where `dayfirst` can't hold
        guesses = {
            guess_datetime_format(value.title(), dayfirst=dayfirst) or ""
            for value in first
            if not _ISO_DAY.match(value)
            for dayfirst in (False, True)
        }
    guesses |= {form.replace("%B", "%b") for form in guesses}  # May is both
    forms = [expected, None, *sorted(filter(_DATE_ORDER.match, guesses))]
    if order:
        (other,) = (pattern for name, pattern in DATE_ORDERS.items() if name != order)
        forms = [form for form in forms if not (form and other.match(form))]
    ways = {form: _dates_in(values, form) for form in dict.fromkeys(forms)}
    most = max(map(len, ways.values()))
    best = [form for form, way in ways.items() if len(way) == most]
    trained = [form for form in ways if form and expected and form[:2] == expected[:2]]
    best = [form for form in best if form in trained] or best
    read = ways[best[0]]
    # Other rows don't overrule the order of the training table. They only put it in doubt.
    rivals = (ways[form].items() for form in (*best, *trained))
    two_days = (cell for way in rivals for cell, day in way if read.get(cell, day) != day)
    return ({}, None, cell) if (cell := next(two_days, None)) else (read, best[0], None)


def _dates_in(values: Iterable[str], form: str | None) -> Reading:
    # Python's parsers take any year and any mix of time zones, and pandas' don't.
    read: Reading = {}
    for value in values if form else filter(_ISO_DAY.match, values):
        with suppress(ValueError, re.error):
            moment = datetime.strptime(value, form) if form else datetime.fromisoformat(value)
            read[value] = date_term(moment)
    return read


def _odd_note(place: str, odd: Sequence[str]) -> Note:
    return Note(
        f"{place}: {odd[0]!r} is not a number or date like the rest, so it is"
        f" text ({len(odd):,} such values). Correct it, or empty the cell."
    )


def _text_note(
    place: Callable[[str], str], cells: Sequence[str], odd: Sequence[str]
) -> Note | None:
    """Says where a column of text may have been meant otherwise."""
    values = _with_value(cells)
    if odd or (values and all(_LIKE_A_MEASURE.fullmatch(v) and not v.isdigit() for v in values)):
        cause = (odd or values)[0]
        return Note(
            f"{place(cause)}: the column is read as text, because of {cause!r}."
            " For thresholds, write bare numbers such as -1234.5, or dates such as 2024-01-31."
        )
    few = 0 < len(values) <= 50
    return lookalike_note(place(values[0]), map(tidy, cells)) if few else None
