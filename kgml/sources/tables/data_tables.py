"""Data tables as triples: a row is an entity, a header a predicate, and a cell its value."""

import os
import sys
from collections import defaultdict
from dataclasses import replace
from datetime import date, datetime, time
from decimal import Decimal
from hashlib import sha1
from itertools import chain, count
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from kgml._util.text import tidy_header
from kgml.files import suffix_of
from kgml.messages import KgmlError, Note, option, warn
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names, column_iri
from kgml.rdf.terms import Term, text_of
from kgml.sources.tables.arff_files import read_arff
from kgml.sources.tables.cells import Column, date_term, number_term, text_term, typed_columns
from kgml.sources.tables.lists import entities_in, entity_iri
from kgml.sources.tables.sheets import WORKBOOKS, read_sheet, require_distinct

if TYPE_CHECKING:
    import pandas as pd

_SUFFIXES = (".csv", ".tsv", ".tab", ".arff", *WORKBOOKS)


class DataTable(NamedTuple):
    rows: list[str]  # IRIs
    columns: dict[str, Column]  # by predicate

    def add_to(self, graph: Graph) -> None:
        ids: defaultdict[Term | None, int] = defaultdict(count().__next__, {None: -1})
        terms = chain(self.rows, self.columns, *self.columns.values())
        coded = np.fromiter(map(ids.__getitem__, terms), np.int32)
        rows, predicates, cells = np.split(coded, np.cumsum([len(self.rows), len(self.columns)]))
        filled = np.flatnonzero(cells >= 0)
        column, row = np.divmod(filled, len(rows))
        triples = np.column_stack([rows[row], predicates[column], cells[filled]])
        graph.add_coded([term for term in ids if term is not None], triples)
        graph.intern_predicates(list(self.columns))  # an empty column is still a column


def is_table(place: object) -> bool:
    if isinstance(place, str | os.PathLike):
        return suffix_of(place) in _SUFFIXES
    return "pandas" in sys.modules and isinstance(place, sys.modules["pandas"].DataFrame)


def load_table(place: Any, into: Graph, names: Names | None = None) -> list[str]:
    """Add a CSV, TSV or ARFF file or a DataFrame to the graph. Returns its rows' IRIs in order."""
    table = read_table(place, names or Names())
    table.add_to(into)
    return list(dict.fromkeys(table.rows))


def read_table(place: Any, names: Names) -> DataTable:
    rows = None
    if not isinstance(place, str | os.PathLike):
        columns = _frame_columns(place, names)
    elif suffix_of(place) == ".arff":
        columns = read_arff(place, names)
    else:
        sheet = read_sheet(place)
        rows = entities_in(sheet, names) if sheet.column("entity") else None
        others = {name: cells for name, cells in sheet.columns.items() if not _is_entity(name)}
        columns = typed_columns(replace(sheet, columns=others), names)
    title = title_of(place)
    for header in list(filter(_is_entity, columns)):
        rows = [
            entity_iri(text_of(term or ""), names, f"{title}, row {number}")
            for number, term in enumerate(columns.pop(header), 1)
        ]
    if not columns:
        raise KgmlError(
            f"{title} has no columns of data. A list of entities goes with ",
            option("entities"),
            ".",
        )
    if rows and len(set(rows)) < len(rows):
        warn(Note(f"{title}: rows that name the same entity are read as one."))
    by_predicate = {column_iri(header): column for header, column in columns.items()}
    return DataTable(rows or _row_iris(columns), by_predicate)


def title_of(place: object) -> str:
    return str(place) if isinstance(place, str | os.PathLike) else "The DataFrame"


def _is_entity(header: str) -> bool:
    return header.casefold() == "entity"


def _row_iris(columns: dict[str, Column]) -> list[str]:
    """From what the table says, however it was saved. They sort in row order."""
    digest = sha1(usedforsecurity=False)
    for header in sorted(columns, key=str.casefold):
        cells = [header.casefold(), *(term or "" for term in columns[header])]
        digest.update("\0".join(cells).encode(errors="replace"))
    size = len(next(iter(columns.values())))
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
        columns[header] = list(map([*terms, None].__getitem__, codes.tolist()))
    return columns


def _value_term(value: object, names: Names) -> Term | None:
    if isinstance(value, float | Real | Decimal) and not isinstance(value, bool):
        return number_term(int(value) if isinstance(value, Integral) else float(value))
    if isinstance(value, date):
        return date_term(value if isinstance(value, datetime) else datetime.combine(value, time()))
    text = str(value).strip()
    return text_term(text, names) if text else None
