"""The user's table: its cells to read, and its own text to give back with one more column."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from json import detect_encoding
from typing import TYPE_CHECKING

from kgml._util.spreadsheet import cell
from kgml._util.text import tidy_header
from kgml.files import FilePath, reading, suffix_of, user_path
from kgml.messages import KgmlError, did_you_mean, option, some_of
from kgml.sources.tables import conversions
from kgml.sources.tables.columns import EMPTY, GAPS
from kgml.sources.tables.data_tables import TableLike, is_table, title_of
from kgml.sources.tables.layout import Line, lines_in, rows_in
from kgml.sources.tables.limits import require_few_rows
from kgml.sources.tables.sheets import Sheet, find_sheet, refuse_long_file, sheet_in
from kgml.sources.tables.texts import sheet_text

if TYPE_CHECKING:
    import pandas as pd

ENTITY = "entity"
BLANKS = {*EMPTY, *GAPS}
_CONVERTED = (*conversions.WORKBOOKS, conversions.PARQUET)
# A formula that can do nothing is a user's -1,5 or +44 20 7946, and stays as it is.
_HARMLESS = re.compile(r"'.*|[+-][\d\s.,%$€£()/:-]*", re.DOTALL)


@dataclass(frozen=True)
class UserTable:
    sheet: Sheet
    columns: dict[str, list[str]]  # by header, without spaces around the cells
    lines: list[int]  # on which each row begins
    key: str  # the header of the names
    frame: "pd.DataFrame | None"  # if it was given as one
    mark: str  # the byte order mark, by which Excel knows UTF-8

    @property
    def entity_header(self) -> str:
        return _header(self.columns, ENTITY) or ENTITY

    def text(self, entities: Sequence[str], suffix: str) -> str:
        """With the entities filled in, for a file whose name ends so."""
        sheet, delimiter = self.sheet, self._delimiter(suffix)
        is_text = self.frame is None and suffix_of(sheet.name) not in _CONVERTED
        as_written, headers = is_text and delimiter == sheet.delimiter, sheet.headers
        place = headers.index(self.entity_header) if self.entity_header in headers else len(headers)
        added = dict(zip(self.lines, entities, strict=True)) | {sheet.header.line: ENTITY}
        width, parts = max(place + 1, len(headers)), [self.mark]
        for (line, _, read), cells, end in _records(sheet):
            if read == sheet.header.cells:  # again, where files were joined
                added.setdefault(line, ENTITY)
            if not as_written:
                cells = [_written(_value(each), delimiter) for each in cells]
            if line in added:
                cells += [""] * (width - len(cells))
                if added[line] and _value(cells[place]).strip() in BLANKS:
                    cells[place] = _written(added[line], delimiter)
            parts += delimiter.join(_guarded(c, delimiter) for c in cells), end if is_text else "\n"
        return "".join(parts)

    def _delimiter(self, suffix: str) -> str:
        """The table's own, unless it has none or the new file's name says otherwise."""
        own, given = self.sheet.delimiter.replace(" ", "\t"), suffix_of(self.sheet.name)
        suffix = suffix or given
        if suffix == given and len(self.sheet.headers) > 1:
            return own
        return {".csv": "," if own == "\t" else own, ".tsv": "\t"}.get(suffix, own)


def read_user_table(table: TableLike, column: str) -> UserTable:
    title, wanted = title_of(table), tidy_header(str(column))
    if isinstance(table, str | os.PathLike):
        sheet, frame, mark = _sheet(table, wanted), None, _mark(table)
        _require_column(sheet, wanted)
        read = sheet.columns()
        columns, lines = {str(each.name): each.tolist() for each in read}, read[0].index.tolist()
    elif is_table(table):
        if table.empty:
            raise KgmlError(f"{title} is empty. Give a table with rows and columns.")
        require_few_rows(title, len(table))
        text, frame, mark = conversions.frame_text(table).replace("\0", ""), table.copy(), ""
        header, *rows = rows_in(title, text, "\t")
        sheet = Sheet(title, text, "\t", header)
        _require_column(sheet, wanted)
        columns = {
            name: [row.cells[i] if i < len(row.cells) else "" for row in rows]
            for i, name in enumerate(sheet.checked_headers())
        }
        lines = [row.line for row in rows]
    else:
        raise KgmlError(f"A table is a file's name or a DataFrame, not a {type(table).__name__}.")
    require_few_rows(title, len(lines))
    return UserTable(sheet, columns, lines, _header(columns, wanted), frame, mark)


def text_suffix(path: FilePath) -> str:
    if (suffix := user_path(path).suffix.lower()) not in (".csv", ".tsv", ".tab", ".txt", ""):
        raise KgmlError(f"{path} would hold a table of text. End its name in .csv or .tsv.")
    return suffix


def _sheet(path: FilePath, column: str) -> Sheet:
    if suffix_of(path) not in (*_CONVERTED, "") and not is_table(path):
        raise KgmlError(f"{path} is no table. Give the table first, and then the graph.")
    if suffix_of(path) == ".arff":
        raise KgmlError(f"An ARFF file can't be written again with a column. Save {path} as CSV.")
    if suffix_of(path) not in _CONVERTED:
        refuse_long_file(path)
    sheet = sheet_in(path, text := sheet_text(path))
    # In a list of names, commas may look like separators.
    return sheet if _header(sheet.headers, column) else find_sheet(path, text, column) or sheet


def _mark(path: FilePath) -> str:
    if not user_path(path).is_file() or suffix_of(path) in _CONVERTED:
        return ""
    with reading(path) as file:
        return "" if detect_encoding(file.read(4)) == "utf-8" else "\ufeff"


def _header(headers: "Sequence[str] | dict[str, list[str]]", wanted: str) -> str:
    """As the table spells it, or empty."""
    alike = (each for each in headers if each.casefold() == wanted.casefold())
    return wanted if wanted in headers else next(alike, "")


def _require_column(sheet: Sheet, wanted: str) -> None:
    if not _header(sheet.headers, wanted):
        raise KgmlError(
            f"{sheet.name} has no column {wanted}, but {some_of(sheet.headers, 10)}."
            f"{did_you_mean(wanted, sheet.headers)} Check ",
            option("column"),
            ".",
        )
    if wanted.casefold() == ENTITY:
        raise KgmlError(f"The links go in the column {ENTITY}. Give the names another header.")


def _records(sheet: Sheet) -> Iterator[tuple[Line, list[str], str]]:
    """Each row, its cells with their quotes and spaces, and its line end."""
    lines, mark = list(lines_in(sheet.text)), re.escape(sheet.delimiter)
    written = re.compile(rf'{mark}( *"(?:[^"]|"")*+"|[^{mark}]*)')
    for row in rows_in(sheet.name, sheet.text, sheet.delimiter, quoted=sheet.quoted):
        whole = "".join(lines[row.line - 1 : row.last_line])
        body = whole.rstrip("\r\n")
        if sheet.quoted and sheet.delimiter != " ":
            cells = written.findall(sheet.delimiter + body)
        else:
            cells = [_written(c, "\t") for c in (row.cells if sheet.quoted else body.split("\t"))]
        if row.line == sheet.header.line and ["", *row.cells] == sheet.header.cells:
            cells.insert(0, "")  # R leaves out the header of its row names
        yield row, cells, whole[len(body) :]


def _value(written: str) -> str:
    quoted = written.lstrip(" ")
    return quoted[1:-1].replace('""', '"') if quoted[:1] == '"' else written


def _written(value: str, delimiter: str) -> str:
    is_plain = delimiter not in value and not re.search('["\r\n]', value)
    return value if is_plain else '"{}"'.format(value.replace('"', '""'))


def _guarded(written: str, delimiter: str) -> str:
    if written[:1].isalnum() or cell(value := _value(written)) == value:
        return written
    return written if _HARMLESS.fullmatch(value.strip()) else _written(cell(value), delimiter)
