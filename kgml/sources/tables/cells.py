"""What a table's cells mean: numbers, dates, IRIs or text. A column is read as a whole."""

import math
import re
import unicodedata
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import datetime, time
from functools import partial

from kgml._util.text import tidy
from kgml.messages import KgmlError, Note, warn
from kgml.rdf.literals import REAL
from kgml.rdf.names import Names
from kgml.rdf.terms import Term, literal
from kgml.rdf.vocabulary import XSD
from kgml.sources.tables.sheets import Sheet

Column = Sequence[Term | None]  # by row
Reading = dict[str, Term | None]  # by distinct cell

EMPTY = ("", "?")
# Among numbers and dates these mean "no value". Among words, NA may be Namibia.
_NO_VALUE = re.compile(r"(?i)n/?a|nan|null|none|[-–—.]|[+-]?inf(inity)?|#[A-Z/0]+[!?]?")
_PLAIN = re.compile(REAL)
_CODE = re.compile("0[0-9]+")
_SPELLINGS = {  # by decimal mark
    ".": re.compile(rf"{REAL}|[+-]?[1-9][0-9]{{0,2}}([, '][0-9]{{3}})+([.][0-9]+)?"),
    ",": re.compile(
        rf"{REAL.replace('[.]', ',')}|[+-]?[1-9][0-9]{{0,2}}([. '][0-9]{{3}})+(,[0-9]+)?"
    ),
}
_TO_PLAIN = {".": str.maketrans("", "", ", '"), ",": str.maketrans(",", ".", ". '")}
_DAYS = ("%Y/%m/%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d %b %Y", "%d-%b-%Y", "%b %d, %Y")
_TIMES = ("", " %H:%M", " %H:%M:%S")
_ISO_DAY = re.compile("[0-9]{4}-[0-9]{2}-[0-9]{2}")
_LIKE_A_MEASURE = re.compile(r"[-+($€£¥ ]*[0-9][-0-9.,/ ]*([)%$€£¥]| [^\W\d]{1,3})?")
_FEW = 5  # a column with no more numbers than this, beside words, is a set of categories


def number_term(number: float) -> Term | None:
    """One spelling for each number, so that 12 and 12.0 are the same label."""
    if isinstance(number, int) or (number.is_integer() and abs(number) < 2**53):
        return f'"{int(number)}"^^{XSD}integer'
    return f'"{number!r}"^^{XSD}double' if math.isfinite(number) else None


def as_number(text: str) -> Term | None:
    """The number that the text spells plainly, if it does."""
    return _plain_number(text) if _PLAIN.fullmatch(text) else None


def date_term(moment: datetime) -> Term:
    if moment.time() == time():
        return literal(moment.date().isoformat(), XSD + "date")
    return literal(moment.isoformat(), XSD + "dateTime")


def text_term(text: str, names: Names) -> Term:
    """An IRI, if the text names one, and otherwise a string."""
    return names.iri_in(text) or literal(tidy(text))


def typed_columns(sheet: Sheet, names: Names) -> dict[str, Column]:
    distinct = {
        header: [cell for cell in dict.fromkeys(cells) if cell not in EMPTY]
        for header, cells in sheet.columns.items()
    }
    numbers = {header: _numbers_in(cells) for header, cells in distinct.items()}
    # A column that can be read in one way only tells how the others are meant.
    marks = {next(iter(ways)) for ways in numbers.values() if len(ways) == 1}
    columns: dict[str, Column] = {}
    for header, cells in sheet.columns.items():
        tell = partial(_about, sheet, header)
        read = _choose(numbers[header], marks, sheet.delimiter, tell) or _dates(distinct[header])
        reading = _complete(read, distinct[header], names, tell)
        columns[header] = list(map(reading.get, cells))
    return columns


def note_lookalikes(place: str, values: Iterable[str]) -> None:
    """Name values that differ only as slips of typing do. They stay different."""
    seen: dict[str, str] = {}
    for value in values:
        plain = unicodedata.normalize("NFKC", value).casefold().rstrip(".")
        if len(plain) > 1 and seen.setdefault(plain, value) != value:
            warn(
                Note(
                    f"{place}: {seen[plain]!r} and {value!r} count as different values."
                    " Spell them alike if they are one."
                )
            )
            return


def _about(sheet: Sheet, header: str, cell: str) -> str:
    return f"{sheet.name}, line {sheet.lines[sheet.columns[header].index(cell)]}, column {header}"


def _plain_number(text: str) -> Term | None:
    whole = len(text) < 100 and text.lstrip("+-").isdigit()
    return number_term(int(text) if whole else float(text))


def _numbers_in(cells: Collection[str]) -> dict[str, Reading]:
    """The cells that are numbers, under each decimal mark that reads the most of them."""
    if any(map(_CODE.fullmatch, cells)):  # 007 is a code
        return {}
    if all(map(_PLAIN.fullmatch, cells)):
        plain: Reading = dict(zip(cells, map(_plain_number, cells), strict=True))
        if "." not in "".join(cells):
            return {".": plain, ",": plain}
        if not all(map(_SPELLINGS[","].fullmatch, cells)):
            return {".": plain}
    spelled = {
        cell: cell if cell.isascii() else unicodedata.normalize("NFKC", cell).replace("−", "-")
        for cell in cells
    }
    ways = {
        mark: {
            cell: _plain_number(text.translate(_TO_PLAIN[mark]))
            for cell, text in spelled.items()
            if pattern.fullmatch(text)
        }
        for mark, pattern in _SPELLINGS.items()
    }
    most = max(map(len, ways.values()))
    return {m: way for m, way in ways.items() if len(way) == most} if _mostly(most, cells) else {}


def _mostly(read: int, cells: Collection[str]) -> bool:
    return 2 * read > len(cells) or (read > 0 and 2 * read > len(_with_value(cells)))


def _with_value(cells: Iterable[str]) -> list[str]:
    return [cell for cell in cells if not _NO_VALUE.fullmatch(cell)]


def _choose(
    ways: dict[str, Reading], marks: set[str], delimiter: str, tell: Callable[[str], str]
) -> Reading:
    if len(ways) < 2 or ways["."] == ways[","]:
        return next(iter(ways.values()), {})
    if len(marks) == 1:
        return ways[min(marks)]
    cell = next(cell for cell, term in ways["."].items() if ways[","].get(cell) != term)
    usual = "," if delimiter == ";" else "."
    if usual in cell:
        return ways[usual]
    raise KgmlError(
        f"{tell(cell)}: {cell} could be a fraction or thousands, and no other number tells which."
        f" Write numbers without a mark between thousands, and with {usual!r} before decimals."
    )


def _dates(cells: Sequence[str]) -> Reading:
    """The cells that are dates, if one format reads more of them than any that disagrees."""

    def parse(form: str | None, cell: str) -> datetime | None:
        try:
            if form:
                return datetime.strptime(cell, form)
            return datetime.fromisoformat(cell) if _ISO_DAY.match(cell) else None
        except ValueError:
            return None

    first = [cell for cell in cells[:5] if len(cell) < 40 and re.search("[0-9]{4}", cell)]
    ways: list[Reading] = [
        {cell: date_term(moment) for cell in cells if (moment := parse(form, cell))}
        for form in (None, *(day + hour for day in _DAYS for hour in _TIMES))
        if any(parse(form, cell) for cell in first)
    ]
    most = max(map(len, ways), default=0)
    best = [way for way in ways if len(way) == most]
    return best[0] if _mostly(most, cells) and best[0] == best[-1] else {}


def _complete(
    read: Reading, cells: Sequence[str], names: Names, tell: Callable[[str], str]
) -> Reading:
    """Add the cells that are not numbers or dates, and say where they may be mistakes."""
    odd = _with_value(cell for cell in cells if cell not in read) if read else cells
    if not odd:
        return read
    if len(read) > _FEW:
        warn(
            Note(
                f"{tell(odd[0])}: {odd[0]!r} is not a number or date like the rest, so it is text"
                f" ({len(odd):,} such values). Correct it, or empty the cell."
            )
        )
        return read | {cell: text_term(cell, names) for cell in odd}
    if read or all(_LIKE_A_MEASURE.fullmatch(c) and not c.isdigit() for c in _with_value(cells)):
        warn(
            Note(
                f"{tell(odd[0])}: the column is read as text, because of {odd[0]!r}."
                " For thresholds, write bare numbers such as -1234.5, or dates such as 2024-01-31."
            )
        )
    elif len(cells) <= 50:
        note_lookalikes(tell(cells[0]), map(tidy, cells))
    return {cell: text_term(cell, names) for cell in cells}
