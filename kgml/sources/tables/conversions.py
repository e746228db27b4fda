"""Tables that a library reads whole: workbooks, Parquet, and SPARQL's results in TSV.

Restated as TSV, they serve as data, as labels or as a list, with titles and totals like any other.
"""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import TYPE_CHECKING, Any

import pyoxigraph as ox

from kgml.files import FilePath, reading, suffix_of
from kgml.messages import KgmlError, Note, Topic, some_of, warn
from kgml.rdf.terms import STRING, TAGGED
from kgml.sources.tables.limits import require_few_rows
from kgml.sources.tables.numbers import unambiguous
from kgml.sources.tables.triples import names_triples

if TYPE_CHECKING:
    import pandas as pd

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
PARQUET = ".parquet"
SPARQL_HEADER = re.compile(r"\?\w+(\t\?\w+)*[ \t]*(\r|\n)")
_TERM = re.compile(
    r'<[^\s<>]*>|_:\w+|[+-]?\d*\.?\d+|"(?:[^"\\]|\\.)*+"(@[\w-]+|\^\^<\S*>)?', re.ASCII
)
_LOOSE = re.compile(r'^("?)(.*)\1(@[a-z]{2}(-[A-Za-z]+)?|\^\^[^\s^]+)$')


def workbook_text(path: FilePath) -> str:
    """The first sheet that is no cover page: it is at least a tenth the size of the largest."""
    with _extra(path, "xlsx"):
        from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    merges = suffix_of(path) != ".ods"  # the library finds none there
    with reading(path) as file, _readable(path, "a workbook", CalamineError):
        book = CalamineWorkbook.from_filelike(file)
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        loaded = (book.get_sheet_by_name(name, load_merged_cells=merges) for name in shown)
        sheets = [sheet for sheet in loaded if sheet.height]
    if not sheets:
        return ""
    sizes = [(sheet.height - 1) * (sheet.width - 1) for sheet in sheets]
    chosen = sheets.pop(next(i for i, size in enumerate(sizes) if 10 * size >= max(sizes)))
    if sheets:
        fact = f"{path}: read the sheet {chosen.name}, and not {some_of(s.name for s in sheets)}."
        warn(Note(fact, "To read another, save it by itself.", topic=Topic.LEFT_OUT))
    return _as_tsv(_filled_down(chosen) if merges else chosen.to_python(skip_empty_area=False))


def parquet_frame(path: FilePath, limited: bool = False) -> "pd.DataFrame":
    """If `limited`, one with too many rows is refused from its footer."""
    with _extra(path, "parquet"):
        from pyarrow import ArrowException
        from pyarrow.parquet import ParquetFile

    with reading(path) as file, _readable(path, "Parquet", ArrowException, OSError):
        parquet = ParquetFile(file)
        if limited and not names_triples(parquet.schema_arrow.names):
            require_few_rows(str(path), parquet.metadata.num_rows)
        frame: pd.DataFrame = parquet.read().to_pandas(integer_object_nulls=True)
    return frame


def frame_text(frame: "pd.DataFrame") -> str:
    frame = frame.reset_index() if frame.index.name else frame
    cells = frame.astype(object).where(frame.notna(), "")
    return _as_tsv([frame.columns, *cells.itertuples(index=False)])


def results_text(path: FilePath, text: str) -> str:
    """The cells that the same results have in CSV."""

    def cell(term: Any) -> str:
        if not isinstance(term, ox.Literal):
            return "" if term is None else str(term)
        is_text = term.datatype.value in (STRING, TAGGED)
        return term.value if is_text else unambiguous(term.value)

    first, *rows = (line.rstrip().split("\t") for line in re.split("\r\n?|\n", text))
    terms = ([*map(_as_term, row), *[""] * (len(first) - len(row))] for row in rows if any(row))
    with _readable(path, "SPARQL's results in TSV", SyntaxError):
        lines = ("\t".join(row) + "\n" for row in chain([first], terms))
        solutions = ox.parse_query_results("".join(lines), ox.QueryResultsFormat.TSV)
        assert isinstance(solutions, ox.QuerySolutions)
        header = [variable.value for variable in solutions.variables]
        return _as_tsv([header, *(list(map(cell, row)) for row in solutions)])


def _as_term(cell: str) -> str:
    """Some servers leave the quotes off plain text, and so does a spreadsheet that saves it."""
    if not (cell := cell.strip()) or _TERM.fullmatch(cell):
        return cell
    text = _LOOSE.sub(r"\2", cell, count=1)
    is_damaged = text.startswith(('"', "<h", "<<"))  # the library will say how
    return cell if is_damaged else json.dumps(text, ensure_ascii=False)


def _filled_down(sheet: Any) -> list[list[object]]:
    """The rows, with a cell that is merged down its column in each of its rows."""
    rows: list[list[object]] = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, right) in sheet.merged_cell_ranges:
        if left == right and top < len(rows) and left < len(rows[top]):
            for row in rows[top + 1 : bottom + 1]:
                row[left] = rows[top][left]
    return rows


def _as_tsv(rows: Iterable[Iterable[object]]) -> str:
    def cell(value: object) -> object:
        if not isinstance(value, float):
            return value
        return int(value) if value.is_integer() else unambiguous(repr(value))

    text = io.StringIO()
    csv.writer(text, delimiter="\t", quoting=csv.QUOTE_ALL).writerows(map(cell, r) for r in rows)
    return text.getvalue()


@contextmanager
def _extra(path: FilePath, name: str) -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        raise KgmlError(
            f"Reading {path} needs the extra `{name}`: run pip install 'kgml[{name}]'."
            " Or save the table as CSV."
        ) from error


@contextmanager
def _readable(path: FilePath, kind: str, *errors: type[Exception]) -> Iterator[None]:
    try:
        yield
    except errors as error:
        cause = str(error).strip().partition("\n")[0][:200].rstrip(".")
        raise KgmlError(
            f"Can't read {path} as {kind}: {cause}. Save or fetch it again, or give it as CSV."
        ) from error
