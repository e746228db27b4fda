"""CSV and TSV files as spreadsheets and people save them: kgml finds the header, and pandas reads
what is under it. Python's `csv` is asked where lines matter, since pandas doesn't count them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from kgml._util.spreadsheet import FORMULA
from kgml._util.text import tidy_header
from kgml.files import FilePath, read_text, suffix_of
from kgml.messages import KgmlError, Note, Topic, some_of, warn
from kgml.sources.other_formats import refuse_other_format
from kgml.sources.tables.columns import Cells
from kgml.sources.tables.numbers import MARKS, numbers_in

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xls", ".ods")
TOTAL = re.compile(r"(?i)(totals?|sum|grand total):?")

_DELIMITERS = "\t;,|"  # a tie goes to the first, since commas also stand in numbers and IRIs
_SAMPLE = 100  # rows from which the layout is told


class Line(NamedTuple):
    line: int
    last_line: int  # a cell in quotes may hold line ends
    cells: list[str]


@dataclass(frozen=True)
class Sheet:
    name: str
    text: str
    delimiter: str
    header: Line

    @property
    def headers(self) -> list[str]:
        return list(map(tidy_header, self.header.cells))

    def rows(self) -> Iterator[Line]:
        """Those under the header, empty ones too. One with too many cells is refused."""
        width = len(self.header.cells)
        for row in rows_in(self.name, self.text, self.delimiter):
            if row.line > self.header.line:
                if len(row.cells) > width:
                    raise KgmlError(
                        f"{self.name}, line {row.line}: there are {len(row.cells)} cells, but the"
                        f" header on line {self.header.line} names {width} columns. Name every"
                        f" column, and put quotes around a cell that holds {self.delimiter!r}."
                    )
                yield row

    def columns(self) -> list[Cells]:
        """The named columns, without empty rows or totals."""
        headers, frame = self.checked_headers(), self._frame().apply(_tidy_column)
        frame = frame[~frame.isin([""]).all(axis=1)].iloc[1:]
        if len(frame) and TOTAL.fullmatch(frame[0].iloc[-1]):
            if _ends_in_totals(frame):
                self.skip(f"line {frame.index[-1]} holds totals, and is skipped")
                frame = frame.iloc[:-1]
            else:
                warn(Note(f"{self.name}: line {frame.index[-1]} holds no sums, so it is a row."))
        if frame.empty:
            raise KgmlError(f"{self.name} has a header ({some_of(headers)}) but no rows under it.")
        for number, header in enumerate(headers):
            if not header and frame[number].any():
                self.skip(f"column {number + 1} has no name on line {self.header.line}: skipped")
        return [frame[number].rename(header) for number, header in enumerate(headers) if header]

    def checked_headers(self) -> list[str]:
        headers = self.headers
        if self.header.line > 1:
            self.skip(f"the header is on line {self.header.line}; what is above it is skipped")
        if 2 * sum(bool(re.fullmatch(r"-?\d*[.,]\d+", name)) for name in headers) > len(headers):
            raise KgmlError(
                f"{self.name} begins with numbers. Add a first line that names the columns."
            )
        require_distinct(self.name, headers)
        return headers

    def skip(self, fact: str) -> None:
        warn(Note(f"{self.name}: {fact}.", topic=Topic.LEFT_OUT))

    def _frame(self) -> "pd.DataFrame":
        """The cells by line, under a row that stands for the header and sets the width."""
        import pandas as pd

        width, end = len(self.header.cells), self.header.last_line
        body = self.text[sum(map(len, islice(_lines(self.text), end))) :]
        if "\0" in body:  # pandas would cut the cell short there
            line = end + len(list(_lines(body[: body.index("\0") + 1])))
            raise KgmlError(
                f"{self.name}, line {line}: there is a NUL character. Remove it, or save the"
                ' file as "CSV UTF-8".'
            )
        content = (self.delimiter.join("x" * width) + "\n" + body).encode()

        def read(used: range | None) -> pd.DataFrame:
            # With low_memory, pandas 2 drops the extra cells of a row that begins a chunk.
            return pd.read_csv(
                io.BytesIO(content), sep=self.delimiter, header=None, usecols=used, dtype=object,
                na_filter=False, skipinitialspace=True, skip_blank_lines=False, low_memory=False,
            )  # fmt: skip

        if '"' not in body:  # pandas would let an unclosed quote swallow the rows after it
            with suppress(pd.errors.ParserError):
                frame = read(None)
                return frame.set_axis(pd.RangeIndex(end, end + len(frame), name="line"))
        lines = pd.Index([end, *(row.line for row in self.rows())], name="line")
        return read(range(width)).set_axis(lines)  # any further cells are empty


def read_sheet(path: FilePath) -> Sheet:
    """A table with any headers."""
    text = sheet_text(path)
    samples = {delimiter: _sample(text, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(samples, key=lambda each: _regularity(samples[each]))
    return Sheet(str(path), text, delimiter, _header_in(samples[delimiter]))


def find_sheet(path: FilePath, text: str, *headers: str) -> Sheet | None:
    """The table under the first row that has these headers, if there is one."""
    for delimiter in _DELIMITERS:
        for row in _sample(text, delimiter):
            if {cell.casefold() for cell in row.cells}.issuperset(headers):
                return Sheet(str(path), text, delimiter, row)
    return None


def sheet_text(path: FilePath) -> str:
    if suffix_of(path) in WORKBOOKS:
        raise KgmlError(f'{path} is a workbook. Save the sheet as "CSV UTF-8", and give that file.')
    refuse_other_format(path)
    text = read_text(path)
    if "```" in text:  # pasted with Markdown's fences
        text = re.sub(r"\A\s*```\w*|(?<=[\r\n])```\s*\Z", "", text)
    if not text.strip():
        raise KgmlError(f"{path} is empty. Check the program or download that made it.")
    return text


def rows_in(path: FilePath, text: str, delimiter: str, strict: bool = True) -> Iterator[Line]:
    """The rows, without spaces around cells or empty cells at the end."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(_lines(text), delimiter=delimiter, skipinitialspace=True, strict=strict)
    tidy, line = _tidy_cell if "'" in text else str.strip, 1
    try:
        for raw in reader:
            cells = list(map(tidy, raw))
            while cells and not cells[-1]:
                cells.pop()
            yield Line(line, reader.line_num, cells)
            line = reader.line_num + 1
    except csv.Error as error:
        raise KgmlError(
            f"{path}, line {line}: a cell opens with a quotation mark and doesn't end with one."
            ' Put the whole cell in quotes, and write each " inside it twice.'
        ) from error


def require_distinct(table: str, headers: Sequence[str]) -> None:
    if twice := [name for name, times in Counter(headers).items() if name and times > 1]:
        raise KgmlError(f"{table} has two columns named {twice[0]}. Rename or remove one.")


def _lines(text: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def _tidy_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:].strip() if cell[:1] == "'" and FORMULA.match(cell) else cell


def _tidy_column(cells: Cells) -> Cells:
    changes = {cell: tidy for cell in cells.unique() if (tidy := _tidy_cell(cell)) != cell}
    return cells.mask(cells.isin(changes), cells.map(changes)) if changes else cells


def _sample(text: str, delimiter: str) -> list[Line]:
    rows = (row for row in rows_in("", text[:1_000_000], delimiter, strict=False) if row.cells)
    return list(islice(rows, _SAMPLE)) or [Line(1, 1, [""])]


def _regularity(rows: list[Line]) -> tuple[int, int]:
    """How well a delimiter parts the rows: how many have several cells, all under the header."""
    header = _header_in(rows)
    widths = [len(row.cells) for row in rows if row.line >= header.line]
    return sum(1 < width <= len(header.cells) for width in widths), len(header.cells)


def _header_in(rows: list[Line]) -> Line:
    """The first row that is too full to be a title, and that no empty row parts from the table."""
    widths = Counter(len(row.cells) for row in rows)
    width = max(widths, key=lambda each: (widths[each], each))
    for row, after in zip_longest(rows, rows[1:]):
        filled = 1 + sum(map(bool, row.cells[1:]))  # the column of row numbers may have no name
        if filled >= width or (2 * filled > width and after and after.line == row.last_line + 1):
            return row
    return rows[0]


def _ends_in_totals(frame: "pd.DataFrame") -> bool:
    """Whether a last row called Total has a sum, or else a gap and no words. A film has neither."""
    first, *others = frame.iloc[-1]
    if (frame[0] == first).sum() > 1:
        return False
    for (_, cells), mark in product(frame.items(), MARKS):
        *above, last = cells.map(numbers_in(cells.unique(), mark)).fillna(0)
        if last and sum(map(bool, above)) > 1 and math.isclose(sum(above), last, rel_tol=1e-4):
            return True
    return not all(others) and not any(map(str.isalpha, "".join(others)))
