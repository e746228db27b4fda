"""Data tables as triples: a row is an entity, a header a predicate, and a cell its value."""

import os
import sys
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, time
from decimal import Decimal
from hashlib import sha1
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any

import numpy as np

from kgml._util.text import tidy_header
from kgml.files import suffix_of
from kgml.messages import KgmlError, Note, option, warn
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names, column_iri
from kgml.rdf.terms import Term, local_name, text_of
from kgml.sources.tables.arff_files import read_arff
from kgml.sources.tables.cells import date_term, declared_column, read_column, text_term
from kgml.sources.tables.columns import Cells, Column, ColumnType
from kgml.sources.tables.lists import entity_iri
from kgml.sources.tables.numbers import Marks, number_term
from kgml.sources.tables.sheets import WORKBOOKS, read_sheet, require_distinct

if TYPE_CHECKING:
    import pandas as pd

_SUFFIXES = (".csv", ".tsv", ".tab", ".arff", *WORKBOOKS)

ColumnTypes = Mapping[str, ColumnType]  # by predicate


@dataclass(frozen=True, eq=False)
class DataTable:
    title: str
    rows: list[str]  # IRIs
    columns: Mapping[str, Column]  # by predicate
    marks: Marks

    def add_to(self, graph: Graph) -> None:
        predicates = list(self.columns)
        terms, parts = [*predicates, *self.rows], []
        for predicate, column in enumerate(self.columns.values()):
            is_term = np.array([term is not None for term in column.terms])
            rows = np.flatnonzero(is_term[column.codes])
            values = (len(terms) + np.cumsum(is_term) - 1)[column.codes[rows]]
            triples = [len(predicates) + rows, np.full(len(rows), predicate), values]
            parts.append(np.column_stack(triples).astype(np.int32))
            terms += filter(None, column.terms)
        graph.add_coded(terms, np.concatenate(parts or [np.zeros((0, 3), np.int32)]))
        graph.intern_predicates(predicates)  # an empty column is still a column

    def has_triples_of(self, other: "DataTable") -> bool:
        """For another reading of the same table."""
        mine, theirs = ({p: c.terms for p, c in each.columns.items()} for each in (self, other))
        return mine == theirs

    def spelled(self, predicates: Collection[str]) -> "DataTable":
        """The table, with headers in the letter case that these have."""
        free = {local_name(p).casefold(): p for p in sorted(self.columns) if p not in predicates}
        lacking = (p for p in predicates if p not in self.columns)
        renamed = {own: p for p in lacking if (own := free.get(local_name(p).casefold()))}
        columns = {renamed.get(own, own): column for own, column in self.columns.items()}
        return replace(self, columns=columns) if renamed else self

    def typed(self, types: ColumnTypes, names: Names) -> "DataTable":
        """The table, with its columns read in these types. It is itself if they are already."""
        table = self.spelled(types)
        changed = {
            predicate: self._retyped(column, local_name(predicate), types[predicate], names)
            for predicate, column in table.columns.items()
            if predicate in types
            and (column.type != types[predicate] or isinstance(column.doubt, KgmlError))
        }
        return replace(table, columns={**table.columns, **changed}) if changed else table

    def tell_doubts(self, told: "DataTable | None" = None) -> None:
        known = {column.doubt for column in told.columns.values()} if told else ()
        for doubt in (column.doubt for column in self.columns.values()):
            if isinstance(doubt, KgmlError):
                raise doubt
            if doubt and doubt not in known:
                warn(doubt)

    def _retyped(self, column: Column, header: str, known: ColumnType, names: Names) -> Column:
        cells = column.cells
        if cells is None:
            if column.type.kind == known.kind:
                return replace(column, type=known)
            cells = _as_cells(column, header)
        return read_column(self.title, cells, names, self.marks, known)


def is_table(place: object) -> bool:
    if isinstance(place, str | os.PathLike):
        return suffix_of(place) in _SUFFIXES
    return "pandas" in sys.modules and isinstance(place, sys.modules["pandas"].DataFrame)


def read_table(
    place: Any, names: Names, decimal: str | None = None, types: ColumnTypes | None = None
) -> DataTable:
    """A CSV, TSV or ARFF file or a DataFrame. `types` are those of a training table."""
    title, marks, rows = title_of(place), Marks(decimal), None
    if not isinstance(place, str | os.PathLike):
        columns = _frame_columns(place, names)
    elif suffix_of(place) == ".arff":
        columns = read_arff(place, names)
    else:
        sheet, columns = read_sheet(place), {}
        written = sheet.columns()
        marks = Marks(decimal, "," if sheet.delimiter == ";" else ".", written)
        for cells in written:
            if _is_entity(header := str(cells.name)):
                rows = _entities(title, cells, names)
            else:
                columns[header] = read_column(title, cells, names, marks)
    for header in list(filter(_is_entity, columns)):
        rows = _entities(title, _as_cells(columns.pop(header), header), names)
    if not columns:
        raise KgmlError(
            f"{title} has no columns of data. A list of entities goes with ",
            option("entities"),
            ".",
        )
    if rows and len(set(rows)) < len(rows):
        warn(Note(f"{title}: rows that name the same entity are read as one."))
    by_predicate = {column_iri(header): column for header, column in columns.items()}
    # The rows are named before the types apply, and so alike for every model.
    table = DataTable(title, rows or _row_iris(columns), by_predicate, marks)
    table = table.typed(types or {}, names)
    table.tell_doubts()
    return table


def title_of(place: object) -> str:
    return str(place) if isinstance(place, str | os.PathLike) else "The DataFrame"


def _is_entity(header: str) -> bool:
    return header.casefold() == "entity"


def _entities(title: str, cells: Cells, names: Names) -> list[str]:
    place = f"{title}, {cells.index.name}"
    return [entity_iri(cell, names, f"{place} {line}") for line, cell in cells.items()]


def _as_cells(column: Column, header: str) -> Cells:
    import pandas as pd

    texts = np.array([text_of(term or "") for term in column.terms], object)[column.codes]
    return pd.Series(texts, pd.RangeIndex(1, len(texts) + 1, name="row"), object, header)


def _row_iris(columns: dict[str, Column]) -> list[str]:
    """From what the table says, however it was saved. They sort in row order."""
    digest = sha1(usedforsecurity=False)
    for header in sorted(columns, key=str.casefold):
        terms = np.array([term or "" for term in columns[header].terms], object)
        cells = [header.casefold(), *terms[columns[header].codes].tolist()]
        digest.update("\0".join(cells).encode(errors="replace"))
    size = len(next(iter(columns.values())).codes)
    start, width = f"urn:kgml:table:{digest.hexdigest()[:12]}#row", len(str(size))
    return [start + str(number).zfill(width) for number in range(1, size + 1)]


def _frame_columns(frame: "pd.DataFrame", names: Names) -> dict[str, Column]:
    """A column's dtype says what it is. A categorical one is text, even if it holds numbers."""
    if frame.empty:
        raise KgmlError("The DataFrame is empty. Give one with rows and columns.")
    if _is_entity(str(frame.index.name)):
        frame = frame.reset_index(allow_duplicates=True)
    headers = [tidy_header(str(header)) for header in frame.columns]
    require_distinct("The DataFrame", headers)
    columns: dict[str, Column] = {}
    for header, (_, series) in zip(headers, frame.items(), strict=True):
        try:
            codes, values = series.factorize()
        except TypeError as error:
            raise KgmlError(
                f"The DataFrame's column {header} holds lists or the like. Drop it, or name the"
                " rows in an `entity` column and give each value a row, as `explode` does."
            ) from error
        terms = [_value_term(value, names) for value in values.tolist()]
        if series.dtype == "category":
            terms = [term and text_term(text_of(term), names) for term in terms]
        columns[header] = declared_column([*terms, None], codes % (len(terms) + 1))
    return columns


def _value_term(value: object, names: Names) -> Term | None:
    if isinstance(value, float | Real | Decimal) and not isinstance(value, bool):
        return number_term(int(value) if isinstance(value, Integral) else float(value))
    if isinstance(value, date):
        return date_term(value if isinstance(value, datetime) else datetime.combine(value, time()))
    text = str(value).strip()
    return text_term(text, names) if text else None
