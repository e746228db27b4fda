"""Finding the header and the rows in a CSV or TSV file, as spreadsheets and people save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice, zip_longest
from typing import NamedTuple

from kgml._util.spreadsheet import FORMULA
from kgml._util.text import tidy_header
from kgml.files import FilePath, read_text, suffix_of
from kgml.messages import KgmlError, Note, Topic, some_of, warn

WORKBOOKS = (".xlsx", ".xls", ".ods")

_DELIMITERS = "\t;,|"  # a tie goes to the first, since commas also stand in numbers and IRIs
_SAMPLE = 100  # rows from which the layout is told
_TOTALS = {"total", "totals", "sum", "grand total"}


class Row(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    name: str
    delimiter: str
    lines: list[int]  # by row
    columns: dict[str, Sequence[str]]  # cells by header, with "" for an empty one

    def column(self, header: str) -> Sequence[str] | None:
        """The column with this header, in any letter case."""
        return next((c for name, c in self.columns.items() if name.casefold() == header), None)


def read_sheet(path: FilePath) -> Sheet:
    """A table with any headers."""
    text = sheet_text(path)
    delimiter = max(_DELIMITERS, key=lambda each: _regularity(_sample(text, each)))
    sample = _sample(text, delimiter)
    return _sheet(path, text, delimiter, _header_in(sample).line if sample else 1)


def find_sheet(path: FilePath, text: str, *headers: str) -> Sheet | None:
    """The table under the first row that has these headers, if there is one."""
    for delimiter in _DELIMITERS:
        for line, cells in _sample(text, delimiter):
            if {cell.casefold() for cell in cells}.issuperset(headers):
                return _sheet(path, text, delimiter, line)
    return None


def sheet_text(path: FilePath) -> str:
    if suffix_of(path) in WORKBOOKS:
        raise KgmlError(f'{path} is a workbook. Save the sheet as "CSV UTF-8", and give that file.')
    text = read_text(path)
    if not text.strip():
        raise KgmlError(f"{path} is empty. Check the program or download that made it.")
    return text


def rows_in(path: FilePath, text: str, delimiter: str, strict: bool = True) -> Iterator[Row]:
    """The rows that hold anything, without spaces around cells or empty cells at the end."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)
    guarded, line = "'" in text, 1
    try:
        for raw in reader:
            cells = list(map(str.strip, raw))
            while cells and not cells[-1]:
                cells.pop()
            if guarded:
                cells = [c[1:].strip() if c[:1] == "'" and FORMULA.match(c) else c for c in cells]
            if cells and not (len(cells) == 1 and cells[0].startswith("```")):
                yield Row(line, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise KgmlError(
            f"{path}, line {line}: a cell opens with a quotation mark and doesn't end with one."
            ' Put the whole cell in quotes, and write each " inside it twice.'
        ) from error


def _sample(text: str, delimiter: str) -> list[Row]:
    return list(islice(rows_in("", text[:1_000_000], delimiter, strict=False), _SAMPLE))


def _regularity(rows: list[Row]) -> tuple[int, int]:
    """How well a delimiter parts the rows: how many have several cells, all under the header."""
    if not rows:
        return 0, 0
    header = _header_in(rows)
    widths = [len(row.cells) for row in rows if row.line >= header.line]
    return sum(1 < width <= len(header.cells) for width in widths), len(header.cells)


def _header_in(rows: list[Row]) -> Row:
    """The first row that is too full to be a title, and that no empty row parts from the table."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda each: (widths[each], each))
    for row, after in zip_longest(rows, rows[1:]):
        filled = 1 + sum(map(bool, row.cells[1:]))  # the column of row numbers may have no name
        if filled >= width or (2 * filled > width and after and after.line == row.line + 1):
            return row
    return rows[0]


def _sheet(path: FilePath, text: str, delimiter: str, header_line: int) -> Sheet:
    header, *rows = dropwhile(lambda row: row.line < header_line, rows_in(path, text, delimiter))
    headers = list(map(tidy_header, header.cells))
    if header_line > 1:
        warn(
            Note(
                f"{path}: the header is on line {header_line}; what is above it is skipped.",
                topic=Topic.LEFT_OUT,
            )
        )
    if rows and _is_total(rows):
        warn(
            Note(
                f"{path}: line {rows.pop().line} holds totals, and is skipped.",
                topic=Topic.LEFT_OUT,
            )
        )
    if not rows:
        raise KgmlError(f"{path} has a header ({some_of(headers)}) but no rows under it.")
    if 2 * sum(bool(re.fullmatch(r"-?\d*[.,]\d+", name)) for name in headers) > len(headers):
        raise KgmlError(f"{path} begins with numbers. Add a first line that names the columns.")
    for line, cells in rows:
        if len(cells) > len(headers):
            raise KgmlError(
                f"{path}, line {line}: there are {len(cells)} cells, but the header on line"
                f" {header_line} names {len(headers)} columns. Name every column, and put quotes"
                f" around a cell that holds {delimiter!r}."
            )
    columns: dict[str, Sequence[str]] = {}
    padded = zip_longest(headers, *(row.cells for row in rows), fillvalue="")
    for number, (name, *column) in enumerate(padded, 1):
        if name:
            columns[name] = column
        elif any(column):
            warn(
                Note(
                    f"{path}: column {number} has no name on line {header_line}: skipped.",
                    topic=Topic.LEFT_OUT,
                )
            )
    require_distinct(str(path), headers)
    return Sheet(str(path), delimiter, [row.line for row in rows], columns)


def require_distinct(table: str, headers: Sequence[str]) -> None:
    if twice := [name for name, times in Counter(headers).items() if name and times > 1]:
        raise KgmlError(f"{table} has two columns named {twice[0]}. Rename or remove one.")


def _is_total(rows: list[Row]) -> bool:
    first = rows[-1].cells[0]
    return first.casefold().rstrip(":") in _TOTALS and sum(r.cells[0] == first for r in rows) == 1
