"""CSV and TSV files as spreadsheets and people save them. pandas reads what is under the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, islice, pairwise, zip_longest
from typing import TYPE_CHECKING

import numpy as np

from kgml._util.text import tidy_header
from kgml.files import FilePath, read_text, skimming, start_of, suffix_of
from kgml.messages import KgmlError, Note, Topic, some_of, warn
from kgml.sources.other_formats import refuse_other_format
from kgml.sources.tables import conversions, limits, orange
from kgml.sources.tables.columns import EMPTY, Cells
from kgml.sources.tables.layout import (
    DELIMITERS,
    SAMPLE,
    START,
    Line,
    layout_of,
    lines_in,
    phrases_in,
    rows_in,
    sample,
    tidy_cell,
)
from kgml.sources.tables.margins import second_header, without_margins
from kgml.sources.tables.triples import are_ids, names_triples, parts_of

if TYPE_CHECKING:
    import pandas as pd


_FRACTION = re.compile(r"-?\d*[.,]\d+")


@dataclass(frozen=True)
class Sheet:
    name: str
    text: str
    delimiter: str
    header: Line
    declared: Sequence[orange.Declared] = ()
    quoted: bool = True  # whether quotation marks enclose cells
    is_headless: bool = False  # triples, whose header kgml made

    @property
    def headers(self) -> list[str]:
        cells = self.header.cells
        if all(re.fullmatch(r"\?\w+", cell) for cell in cells):  # SPARQL's variables
            return [cell[1:] for cell in cells]
        return list(map(tidy_header, cells))

    def rows(self) -> Iterator[Line]:
        """Those under the header, empty ones too. One with too many cells is refused."""
        width = len(self.header.cells)
        for row in rows_in(self.name, self.text, self.delimiter, quoted=self.quoted):
            if row.line > self.header.last_line:
                if len(row.cells) > width and self.is_headless:
                    raise KgmlError(
                        f"{self.name}, line {row.line}: there are {len(row.cells)} cells, but a"
                        " triple has three. Correct the row, or remove it."
                    )
                if len(row.cells) > width:
                    raise KgmlError(
                        f"{self.name}, line {row.line}: there are {len(row.cells)} cells, but the"
                        f" header on line {self.header.line} names {width} columns. Name every"
                        f" column, and put quotes around a cell that holds {self.delimiter!r}."
                    )
                yield row

    def start(self, size: int | None = None) -> list[list[str]]:
        """The first rows under the header that hold anything."""
        rows = sample(self.text, self.delimiter, size and size + SAMPLE, self.quoted)
        return [row.cells for row in rows if row.line > self.header.last_line][:size]

    def of_triples(self, relations: Collection[str] = ()) -> "Sheet | None":
        """If it holds triples, the sheet with a header for them. Other sources have `relations`."""
        line, _, cells = self.header
        if names_triples(self.headers):
            return self
        if len(cells) == 1 and len(words := cells[0].split()) == 3 and self.delimiter != " ":
            return replace(self, delimiter=" ", header=Line(line, line, words)).of_triples(
                relations
            )
        if len(cells) != 3:
            return None
        # Published triples have names such as "Weird_Al"_Yankovic.
        tabs = self.delimiter in "\t "
        bare = replace(self, header=Line(line - 1, line - 1, cells), quoted=not tabs)
        if not (parts := parts_of(bare.start(), tabs, relations)):
            return None
        return replace(bare, header=bare.header._replace(cells=parts), is_headless=True)

    def columns(self) -> list[Cells]:
        """The named columns, without empty rows or totals. A first one may have no name."""
        headers, frame = self.checked_headers(), _tidied(self._frame())
        frame = without_margins(frame, self.header.cells, self.tell)
        if line := second_header(frame, self.header.cells):
            raise KgmlError(
                f"{self.name}, line {line}: another table begins, with another header. Save each"
                " table as a file of its own."
            )
        if frame.empty:
            raise KgmlError(f"{self.name} has a header ({some_of(headers)}) but no rows under it.")
        is_workbook = suffix_of(self.name) in conversions.WORKBOOKS
        for number, header in enumerate(headers):
            if number and not header and (frame[number] != "").any():
                self.skip_unnamed(number)
            elif header and is_workbook and (frame[number] == "").all():
                advice = "If it has formulas, open and save the workbook, which works them out"
                self.tell(f"the column {header} is empty. {advice}", False)
        return [frame[i].rename(header) for i, header in enumerate(headers) if header or not i]

    def skip_unnamed(self, number: int) -> None:
        self.skip(f"column {number + 1} has no name on line {self.header.line}: skipped")

    def checked_headers(self) -> list[str]:
        headers = self.headers
        if self.header.line > 1 and self.delimiter == "," and phrases_in(self.text):
            raise KgmlError(
                f"{self.name} may be one column with commas in its cells, or a table whose header"
                f" is on line {self.header.line}. Quote such cells, or remove the title."
            )
        if self.header.line > 1:
            self.skip(f"the header is on line {self.header.line}; what is above it is skipped")
        if 2 * sum(bool(_FRACTION.fullmatch(name)) for name in headers) > len(headers):
            raise KgmlError(
                f"{self.name} begins with numbers. Add a first line that names the columns."
            )
        if are_ids(headers):
            raise KgmlError(
                f"{self.name} begins with numbers. Add a first line that names the columns: for"
                " triples, `subject`, `predicate` and `object`, in the order that they have."
            )
        if len(headers) > 2 and _is_like_its_rows(headers, self.start(SAMPLE)):
            raise KgmlError(
                f"{self.name} begins with {some_of(headers)}, as a row of values would."
                " Add a first line that names the columns."
            )
        require_distinct(self.name, headers)
        return headers

    def skip(self, fact: str) -> None:
        self.tell(fact, True)

    def tell(self, fact: str, is_left_out: bool) -> None:
        text = f"{self.name}: {fact}."
        warn(Note(text, topic=Topic.LEFT_OUT) if is_left_out else Note(text))

    def _frame(self) -> "pd.DataFrame":
        """The cells by line, under a row that stands for the header and sets the width."""
        import pandas as pd

        width, end = len(self.header.cells), self.header.last_line
        body = self.text[sum(map(len, islice(lines_in(self.text[:START]), end))) :]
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
    delimiter, header, quoted = layout_of(path, text)
    return _with_declarations(Sheet(str(path), text, delimiter, header, quoted=quoted))


def find_sheet(path: FilePath, text: str, *headers: str) -> Sheet | None:
    """The table under the first row that has these headers, if there is one."""
    for delimiter in DELIMITERS:
        for row in sample(text, delimiter):
            if {cell.casefold() for cell in row.cells}.issuperset(map(str.casefold, headers)):
                return _with_declarations(Sheet(str(path), text, delimiter, row))
    return None


def refuse_long_file(path: FilePath) -> None:
    """Count the rows of a file of text without holding them, and stop at the limit."""
    most = limits.MAX_ROWS + SAMPLE  # a few are titles
    with skimming(path) as file:
        line_ends = accumulate(part.count("\n") for part in iter(lambda: file.read(START), ""))
        if not any(count > most for count in line_ends):
            return
        if (sheet := sheet_in(path, start_of(path, START))).of_triples():
            return
        file.seek(0)
        rows = filter(any, csv.reader(file, delimiter=sheet.delimiter))
        data = (row for row in rows if not row[0].startswith(("%", "@")))  # as in ARFF
        with suppress(csv.Error):  # the reader will give the line
            limits.require_few_rows(str(path), sum(1 for _ in islice(data, most + 1)) - SAMPLE)


def sheet_text(path: FilePath) -> str:
    if (suffix := suffix_of(path)) in conversions.WORKBOOKS:
        text = conversions.workbook_text(path)
    elif suffix == conversions.PARQUET:
        text = conversions.frame_text(conversions.parquet_frame(path))
    else:
        refuse_other_format(path)
        text = read_text(path).rstrip("\x1a")  # the end of a file, in DOS
    if conversions.SPARQL_HEADER.match(text):
        text = conversions.results_text(path, text)
    if "```" in text:  # pasted with Markdown's fences
        text = re.sub(r"\A\s*```\w*|(?<=[\r\n])```\s*\Z", "", text)
    if "\0" in text:  # pandas would cut the cell short there
        line = len(list(lines_in(text[: text.index("\0") + 1])))
        raise KgmlError(
            f"{path}, line {line}: there is a NUL character. Remove it, or save the"
            ' file as "CSV UTF-8".'
        )
    if not text or text.isspace():
        raise KgmlError(f"{path} is empty. Check the program or download that made it.")
    return text


def require_distinct(table: str, headers: Sequence[str]) -> None:
    if twice := [name for name, times in Counter(headers).items() if name and times > 1]:
        raise KgmlError(f"{table} has two columns named {twice[0]}. Rename or remove one.")


def _is_like_its_rows(headers: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether most of them are among their column's several values, unlike `milk` in a basket."""
    numbers = [int(name) for name in headers if name.isdecimal() and len(name) < 10]
    if len(numbers) > 2 and all(one < other for one, other in pairwise(numbers)):
        return False  # columns that are numbered
    columns = zip_longest(*(row for row in rows if row[1:] != headers[1:]), fillvalue="")
    again = sum(
        bool(name) and (name in own or bool(_FRACTION.fullmatch(name))) and len(own - {*EMPTY}) > 1
        for name, own in zip(headers, map(set, columns), strict=False)
    )
    return 3 * again > 2 * len(headers)


def _with_declarations(sheet: Sheet) -> Sheet:
    """The sheet, with Orange's rows of types and roles as part of its header."""
    header, is_tab = sheet.header, suffix_of(sheet.name) == ".tab"
    under = [row for row in sample(sheet.text, sheet.delimiter) if row.line > header.line][:2]
    declared, count = orange.in_rows(sheet.headers, [row.cells for row in under], is_tab)
    if count:
        header = header._replace(last_line=under[count - 1].last_line)
    elif is_tab:
        declared = list(map(orange.in_one_row, header.cells))
        header = header._replace(cells=[column.name for column in declared])
    return replace(sheet, header=header, declared=declared)


def _tidied(frame: "pd.DataFrame") -> "pd.DataFrame":
    """The rows that hold anything, less the first. As categories, a distinct cell is held once."""
    import pandas as pd

    columns, filled = [], np.zeros(len(frame) - 1, bool)
    for _, cells in frame.items():
        codes, written = pd.factorize(cells.to_numpy()[1:])
        merged, tidy = pd.factorize(np.array(list(map(tidy_cell, written)), object))
        filled |= (tidy != "")[merged][codes]
        columns.append(pd.Categorical.from_codes(merged[codes], pd.Index(tidy, dtype=object)))
    tidied = pd.DataFrame(dict(enumerate(columns)), frame.index[1:], copy=False)
    return tidied if filled.all() else tidied[filled]
