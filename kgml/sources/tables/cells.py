"""What a table's cells mean: numbers, dates, IRIs or text. A column is read as a whole."""

import json
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.text import tidy
from kgml.messages import KgmlError, Note, Part, option
from kgml.rdf.literals import DATE, NUMBER, is_plain, measure
from kgml.rdf.names import Names
from kgml.rdf.terms import Term, is_literal, literal, text_of
from kgml.sources.tables.columns import (
    EMPTY,
    GAPS,
    NO_VALUE,
    TEXT,
    VERBATIM,
    Cells,
    Column,
    ColumnType,
    Reading,
    Written,
    place_of,
)
from kgml.sources.tables.dates import DATE_ORDERS, FIRST_YEAR, SHORT_YEAR, dates_in, read_dates
from kgml.sources.tables.numbers import (
    MARKS,
    Marks,
    amounts_in,
    are_codes,
    number_term,
    numbers_in,
    unit_of,
    without_unit,
)

_TWO_CAPITALS = re.compile("(?!NO|OK)[A-Z]{2}")
_LIKE_A_MEASURE = re.compile(r"[-+($€£¥ ]*[0-9][-0-9.,/ ]*([)%$€£¥]| [^\W\d]{1,3})?")
_FEW = 5  # a column with no more numbers than this, beside words, is a set of categories


def text_term(text: str, names: Names) -> Term:
    """An IRI, if the text names one, and otherwise a string."""
    return names.iri_in(text) or literal(tidy(text))


def date_or_number(text: str) -> Term | None:
    """For a cell that stands alone: a number with a point, or a date as ISO writes it."""
    if numbers := numbers_in([text], "."):
        return number_term(numbers[text])
    return dates_in([text], None).get(text)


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
        read, found, doubtful = _numbers(values, marks, known)
    if kind == DATE or not (known or _mostly(read, values)):
        (read, form, two_days), doubtful = read_dates(values, form, marks.said.date_order), None
        found = ColumnType(DATE, form)
    odd = _with_value(value for value in values if value not in read)
    doubt: Note | KgmlError | None
    if kind == TEXT or not (known or (_mostly(read, values) and (len(read) > _FEW or not odd))):
        doubt = None if known else _text_note(place, values, odd if _mostly(read, values) else [])
        found, doubtful, read = written_type(values), None, {}
        odd = values if (known or found).format else [v for v in values if v not in GAPS]
        if not (known or doubt) and "NA" in values and "NA" not in odd:
            doubt = Note(f"{title}: NA is read as no value, as R writes it.")
    else:
        doubt = _odd_note(place(odd[0]), odd) if odd else None
        if found.kind == DATE and not doubt and (short := next(filter(SHORT_YEAR.match, read), "")):
            doubt = Note(
                f"{place(short)}: years of two digits are read as {FIRST_YEAR} to"
                f" {FIRST_YEAR + 99}. Write any others in full."
            )
    if doubtful:
        fact = f"{place(doubtful)}: {doubtful} could be a fraction or thousands."
        advice = " Name the mark that stands before decimals: "
        doubt = KgmlError(fact, advice, *_either("decimal", MARKS))
    if two_days:
        other = "the month or the year" if SHORT_YEAR.match(two_days) else "the month"
        fact = f"{place(two_days)}: {two_days} could begin with the day or with {other}"
        order = "Name the order: ", *_either("date_order", DATE_ORDERS)
        as_text = Note(f"{fact}, so the column is read as text.", *order)
        doubt = KgmlError(f"{fact}. ", *order) if known else as_text
    read |= {value: text_term(value, names) for value in odd}
    codes = codes.astype(np.min_scalar_type(-len(written)))
    kept = Written(cells.name, cells.index, json.dumps(written, separators=(",", ":")))
    return Column(list(map(read.get, written)), codes, known or found, kept, doubt)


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
    """For values that are all meant."""
    values = code_values(texts := list(texts)).values()
    is_verbatim = len(set(values)) < len(values) or not GAPS.isdisjoint(texts)
    return ColumnType(TEXT, VERBATIM if is_verbatim else None)


def written_type(cells: Collection[str]) -> ColumnType:
    """For cells of text. NA is no value, unless codes such as DE or EU stand beside it."""
    values = [cell for cell in cells if cell not in GAPS]
    is_code = "NA" in cells and any(map(_TWO_CAPITALS.fullmatch, values))
    return text_type(cells if is_code else values)


def _numbers(
    values: Sequence[str], marks: Marks, known: ColumnType | None
) -> tuple[Reading, ColumnType, str | None]:
    """The numbers, their type, and a cell such as 1.200 that is left in doubt."""
    form = (known and known.format) or ""
    unit = form.strip(".,") if known else unit_of(values)
    bare, trained = without_unit(values, unit), form.removesuffix(unit)
    mark, doubtful = marks.settle(bare.values(), known and (trained or "."), bool(trained))
    if doubtful and unit not in ("", "%") and str(mark) not in doubtful:
        doubtful = None  # $1,200 is no fraction, since prices have two decimals
    numbers = amounts_in(values, mark or ".", unit)
    read = dict(zip(numbers, map(number_term, numbers.values()), strict=True))
    cell = doubtful and next(value for value in values if bare[value] == doubtful)
    return read, ColumnType(NUMBER, (mark or "") + unit or None), cell


def _mostly(read: Reading, values: Sequence[str]) -> bool:
    return 2 * len(read) > len(values) or (bool(read) and 2 * len(read) > len(_with_value(values)))


def _with_value(values: Iterable[str]) -> list[str]:
    return [value for value in values if not NO_VALUE.fullmatch(value)]


def _either(name: str, values: Iterable[str]) -> tuple[Part, ...]:
    one, other = (option(name, value) for value in values)
    return one, " or ", other, "."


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
    few, meant = 0 < len(values) <= 50, (tidy(cell) for cell in cells if cell not in GAPS)
    return lookalike_note(place(values[0]), meant) if few else None
