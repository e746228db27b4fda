"""CSV and TSV files as spreadsheets and people save them: the header, and what stands around it."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, islice, pairwise, zip_longest

from kgml._util.text import tidy_header
from kgml.files import FilePath, skimming, start_of, suffix_of
from kgml.messages import KgmlError, Note, Topic, some_of, warn
from kgml.sources.tables import conversions, limits, orange
from kgml.sources.tables.body import cells_under
from kgml.sources.tables.columns import EMPTY, Cells
from kgml.sources.tables.layout import (
    DELIMITERS,
    SAMPLE,
    START,
    Line,
    layout_of,
    phrases_in,
    rows_in,
    sample,
)
from kgml.sources.tables.margins import second_header, without_margins
from kgml.sources.tables.texts import sheet_text
from kgml.sources.tables.triples import are_ids, names_triples, parts_of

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
        headers = self.checked_headers()
        frame = cells_under(self.header, self.text, self.delimiter, self.quoted, self.rows)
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
