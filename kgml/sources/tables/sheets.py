"""CSV and TSV files as spreadsheets and people save them: kgml finds the header, and pandas reads
what is under it. Python's `csv` is asked where lines matter, since pandas doesn't count them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, islice, zip_longest
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from kgml._util.spreadsheet import FORMULA
from kgml._util.text import tidy_header
from kgml.files import FilePath, read_text, skimming, start_of, suffix_of
from kgml.messages import KgmlError, Note, Topic, some_of, warn
from kgml.sources.other_formats import refuse_other_format
from kgml.sources.tables import conversions, limits, orange
from kgml.sources.tables.columns import NO_VALUE, Cells
from kgml.sources.tables.numbers import MARKS, numbers_in, shown_mark
from kgml.sources.tables.triples import PARTS, are_ids, begins_with_a_triple, names_triples

if TYPE_CHECKING:
    import pandas as pd

TOTAL = re.compile(r"(?i)(totals?|sum|grand total):?")

_DELIMITERS = "\t;,|"  # a tie goes to the first, since commas also stand in numbers and IRIs
_UNIT = re.compile(r"[^\d?.+-][^,]{0,11}")
_SAMPLE = 100  # rows from which the layout is told
_START = 500_000  # characters in which they are sought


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
    declared: Sequence[orange.Declared] = ()
    quoted: bool = True  # whether quotation marks enclose cells

    @property
    def headers(self) -> list[str]:
        return list(map(tidy_header, self.header.cells))

    def rows(self) -> Iterator[Line]:
        """Those under the header, empty ones too. One with too many cells is refused."""
        width = len(self.header.cells)
        for row in rows_in(self.name, self.text, self.delimiter, quoted=self.quoted):
            if row.line > self.header.last_line:
                if len(row.cells) > width:
                    raise KgmlError(
                        f"{self.name}, line {row.line}: there are {len(row.cells)} cells, but the"
                        f" header on line {self.header.line} names {width} columns. Name every"
                        f" column, and put quotes around a cell that holds {self.delimiter!r}."
                    )
                yield row

    def start(self, size: int | None = None) -> list[list[str]]:
        """The first rows under the header that hold anything."""
        rows = _sample(self.text, self.delimiter, size and size + _SAMPLE)
        return [row.cells for row in rows if row.line > self.header.last_line][:size]

    def of_triples(self) -> "Sheet | None":
        """If it holds triples, the sheet with a header for them."""
        line, _, cells = self.header
        if names_triples(self.headers):
            return self
        if len(cells) == 1 and len(words := cells[0].split()) == 3 and self.delimiter != " ":
            return replace(self, delimiter=" ", header=Line(line, line, words)).of_triples()
        tabs = self.delimiter in "\t "
        if len(cells) != 3 or not begins_with_a_triple([cells, *self.start()], tabs):
            return None
        # Published triples have names such as "Weird_Al"_Yankovic.
        return replace(self, header=Line(line - 1, line - 1, list(PARTS)), quoted=not tabs)

    def columns(self) -> list[Cells]:
        """The named columns, without empty rows or totals. A first one may have no name."""
        headers, frame = self.checked_headers(), self._frame().iloc[1:].apply(_tidy_column)
        if (empty := (frame == "").all(axis=1)).any():
            frame = frame[~empty]
        if len(frame) and TOTAL.fullmatch(frame[0].iloc[-1]):
            if _ends_in_totals(frame):
                self.skip(f"line {frame.index[-1]} holds totals, and is skipped")
                frame = frame.iloc[:-1]
            else:
                warn(Note(f"{self.name}: line {frame.index[-1]} holds no sums, so it is a row."))
        if len(frame) > 2 and _begins_with_units(frame.iloc[:_SAMPLE]):
            self.skip(f"line {frame.index[0]} holds units, and is skipped")
            frame = frame.iloc[1:]
        if frame.empty:
            raise KgmlError(f"{self.name} has a header ({some_of(headers)}) but no rows under it.")
        for number, header in enumerate(headers):
            if number and not header and (frame[number] != "").any():
                self.skip_unnamed(number)
        return [frame[i].rename(header) for i, header in enumerate(headers) if header or not i]

    def skip_unnamed(self, number: int) -> None:
        self.skip(f"column {number + 1} has no name on line {self.header.line}: skipped")

    def checked_headers(self) -> list[str]:
        headers = self.headers
        if self.header.line > 1:
            self.skip(f"the header is on line {self.header.line}; what is above it is skipped")
        if 2 * sum(bool(re.fullmatch(r"-?\d*[.,]\d+", name)) for name in headers) > len(headers):
            raise KgmlError(
                f"{self.name} begins with numbers. Add a first line that names the columns."
            )
        if are_ids(headers):
            raise KgmlError(
                f"{self.name} begins with numbers. Add a first line that names the columns: for"
                " triples, `subject`, `predicate` and `object`, in the order that they have."
            )
        require_distinct(self.name, headers)
        return headers

    def skip(self, fact: str) -> None:
        warn(Note(f"{self.name}: {fact}.", topic=Topic.LEFT_OUT))

    def _frame(self) -> "pd.DataFrame":
        """The cells by line, under a row that stands for the header and sets the width."""
        import pandas as pd

        width, end = len(self.header.cells), self.header.last_line
        body = self.text[sum(map(len, islice(_lines(self.text[:_START]), end))) :]
        content = (self.delimiter.join("x" * width) + "\n" + body).encode()
        has_quotes = '"' in body
        del body

        def read(used: range | None) -> pd.DataFrame:
            # With low_memory, pandas 2 drops the extra cells of a row that begins a chunk.
            return pd.read_csv(
                io.BytesIO(content), sep=self.delimiter, header=None, usecols=used, dtype=object,
                na_filter=False, skipinitialspace=True, skip_blank_lines=False, low_memory=False,
                quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            )  # fmt: skip

        if not has_quotes:  # pandas would let an unclosed quote swallow the rows after it
            with suppress(pd.errors.ParserError):
                frame = read(None)
                return frame.set_axis(pd.RangeIndex(end, end + len(frame), name="line"))
        lines = pd.Index([end, *(row.line for row in self.rows())], name="line")
        return read(range(width)).set_axis(lines)  # any further cells are empty


def read_sheet(path: FilePath) -> Sheet:
    """A table with any headers."""
    return sheet_in(path, sheet_text(path))


def sheet_in(path: FilePath, text: str) -> Sheet:
    samples = {delimiter: _sample(text, delimiter) for delimiter in _DELIMITERS}
    delimiter = max(samples, key=lambda each: _regularity(samples[each]))
    return _with_declarations(Sheet(str(path), text, delimiter, _header_in(samples[delimiter])))


def find_sheet(path: FilePath, text: str, *headers: str) -> Sheet | None:
    """The table under the first row that has these headers, if there is one."""
    for delimiter in _DELIMITERS:
        for row in _sample(text, delimiter):
            if {cell.casefold() for cell in row.cells}.issuperset(map(str.casefold, headers)):
                return _with_declarations(Sheet(str(path), text, delimiter, row))
    return None


def refuse_long_file(path: FilePath) -> None:
    """Count the rows of a file of text without holding them, and stop at the limit."""
    most = limits.MAX_ROWS + _SAMPLE  # a few are titles
    with skimming(path) as file:
        line_ends = accumulate(part.count("\n") for part in iter(lambda: file.read(_START), ""))
        if not any(count > most for count in line_ends):
            return
        if (sheet := sheet_in(path, start_of(path, _START))).of_triples():
            return
        file.seek(0)
        rows = filter(any, csv.reader(file, delimiter=sheet.delimiter))
        data = (row for row in rows if not row[0].startswith(("%", "@")))  # as in ARFF
        with suppress(csv.Error):  # the reader will give the line
            limits.require_few_rows(str(path), sum(1 for _ in islice(data, most + 1)) - _SAMPLE)


def sheet_text(path: FilePath) -> str:
    if (suffix := suffix_of(path)) in conversions.WORKBOOKS:
        text = conversions.workbook_text(path)
    elif suffix == conversions.PARQUET:
        text = conversions.frame_text(conversions.parquet_frame(path))
    else:
        refuse_other_format(path)
        text = read_text(path)
    if conversions.SPARQL_HEADER.match(text):
        text = conversions.results_text(path, text)
    if "```" in text:  # pasted with Markdown's fences
        text = re.sub(r"\A\s*```\w*|(?<=[\r\n])```\s*\Z", "", text)
    if "\0" in text:  # pandas would cut the cell short there
        line = len(list(_lines(text[: text.index("\0") + 1])))
        raise KgmlError(
            f"{path}, line {line}: there is a NUL character. Remove it, or save the"
            ' file as "CSV UTF-8".'
        )
    if not text or text.isspace():
        raise KgmlError(f"{path} is empty. Check the program or download that made it.")
    return text


def rows_in(
    path: FilePath, text: str, delimiter: str, strict: bool = True, quoted: bool = True
) -> Iterator[Line]:
    """The rows, without spaces around cells or empty cells at the end."""
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.reader(
        _lines(text), delimiter=delimiter, skipinitialspace=True, strict=strict,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
    )  # fmt: skip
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


def _with_declarations(sheet: Sheet) -> Sheet:
    """The sheet, with Orange's rows of types and roles as part of its header."""
    header, is_tab = sheet.header, suffix_of(sheet.name) == ".tab"
    under = [row for row in _sample(sheet.text, sheet.delimiter) if row.line > header.line][:2]
    declared, count = orange.in_rows(sheet.headers, [row.cells for row in under], is_tab)
    if count:
        header = header._replace(last_line=under[count - 1].last_line)
    elif is_tab:
        declared = list(map(orange.in_one_row, header.cells))
        header = header._replace(cells=[column.name for column in declared])
    return replace(sheet, header=header, declared=declared)


def _lines(text: str) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")


def _tidy_cell(cell: str) -> str:
    cell = cell.strip()
    return cell[1:].strip() if cell[:1] == "'" and FORMULA.match(cell) else cell


def _tidy_column(cells: Cells) -> Cells:
    """As categories, so that each distinct cell is held once."""
    import pandas as pd

    codes, written = pd.factorize(cells.to_numpy())
    merged, tidy = pd.factorize(np.array(list(map(_tidy_cell, written)), object))
    return pd.Series(
        pd.Categorical.from_codes(merged[codes], pd.Index(tidy, dtype=object)), cells.index
    )


def _sample(text: str, delimiter: str, size: int | None = _SAMPLE) -> list[Line]:
    rows = (row for row in rows_in("", text[:_START], delimiter, strict=False) if row.cells)
    return list(islice(rows, size)) or [Line(1, 1, [""])]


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


def _begins_with_units(frame: "pd.DataFrame") -> bool:
    """Whether the first row has gaps, and else only such as kg or $, each above numbers."""
    first = frame.iloc[0].tolist()

    def is_unit(cell: str, below: set[str]) -> bool:
        numbers = any(len(numbers_in(below, mark)) == len(below) > 0 for mark in MARKS)
        return numbers and (
            cell == "-" or (not NO_VALUE.fullmatch(cell) and _UNIT.fullmatch(cell) is not None)
        )

    filled = ((cell, {*frame[i].iloc[1:]} - {""}) for i, cell in enumerate(first) if cell)
    return not all(first) and all(is_unit(*each) for each in filled)


def _ends_in_totals(frame: "pd.DataFrame") -> bool:
    """Whether a last row called Total sums up the rows above, as a film of that name does not."""
    above, last = frame.iloc[:-1], frame.iloc[-1]
    if not any(last.iloc[1:]):
        return len(last) > 1
    if any(any(map(str.isalpha, cell)) and (above[i] == cell).any() for i, cell in enumerate(last)):
        return False  # it has a genre, like the others
    summed = ordinary = False
    for _, cells in frame.items():
        written = cells.unique().tolist()
        numbers = cells.astype(object).map(numbers_in(written, shown_mark(written) or "."))
        total, parts = numbers.astype(float).iloc[-1], numbers.astype(float).iloc[:-1].dropna()
        # A mean or a count could be chance, so it needs a gap beside it.
        found = [parts.sum(), *([] if all(last) else [parts.mean(), len(above)])]
        if total in set(parts):
            ordinary = True
        else:
            summed |= any(math.isclose(each, total, rel_tol=1e-4) for each in found)
    return summed and not (ordinary and all(last))
