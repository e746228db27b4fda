"""Data tables as triples: a row is an entity, a header a predicate, and a cell its value."""

import os
import re
import sys
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, count
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import numpy as np

from kgml.files import FilePath, start_of, suffix_of
from kgml.messages import KgmlError, Note, Topic, option, warn
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names, column_iri
from kgml.rdf.spelling import bare_name
from kgml.rdf.terms import is_literal, local_name
from kgml.rdf.vocabulary import COLUMN
from kgml.sources.tables.arff_files import read_arff
from kgml.sources.tables.cells import read_column, written_type
from kgml.sources.tables.columns import ENTITY, TEXT, Cells, Column, ColumnType, Conventions
from kgml.sources.tables.conversions import PARQUET, WORKBOOKS, frame_text, parquet_frame
from kgml.sources.tables.entity_column import (
    FIRST_ROWS,
    are_iris,
    is_linked,
    repeats_note,
    with_own_names,
)
from kgml.sources.tables.frames import frame_columns
from kgml.sources.tables.layout import SAMPLE
from kgml.sources.tables.limits import require_few_rows
from kgml.sources.tables.numbers import Marks
from kgml.sources.tables.orange import Declared
from kgml.sources.tables.rows import cells_of, named_rows, naming_column, row_iris
from kgml.sources.tables.sheets import Sheet, read_sheet, refuse_long_file
from kgml.sources.tables.texts import sheet_text
from kgml.sources.tables.triples import add_triples, may_be_triples, names_triples

if TYPE_CHECKING:
    import pandas as pd

TableLike: TypeAlias = "FilePath | pd.DataFrame"

_SUFFIXES = (".csv", ".tsv", ".tab", ".arff", PARQUET, *WORKBOOKS)
# How RDF begins. A line of three cells that no full stop ends is a table's.
_RDF = re.compile(
    r"(?i)(?>\s|#.*\n)*+(?!\S+\t\S+\t.*[^.;,\s] *\n)([<{\[@]|_:|(prefix|base)\s.*<|\Z)"
)

# As pandas and R head the row numbers that they read.
_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|\.\.\.1")

ColumnTypes = Mapping[str, ColumnType]  # by predicate


@dataclass(frozen=True, eq=False)
class DataTable:
    title: str
    rows: list[str]  # IRIs
    columns: Mapping[str, Column]  # by predicate
    marks: Marks
    chosen: str | None = None  # the predicate of the column that the user chose to name the rows

    @property
    def has_links(self) -> bool:
        return any(t and not is_literal(t) for each in self.columns.values() for t in each.terms)

    def add_to(self, graph: Graph) -> None:
        graph.intern_predicates(list(self.columns))  # an empty column is still a column
        cells = chain.from_iterable(column.terms for column in self.columns.values())
        numbers = dict(zip(filter(None, dict.fromkeys(cells)), count(len(self.rows))))
        ids = np.append(graph.intern([*self.rows, *numbers], distinct=True), -1)
        for predicate, column in self.columns.items():
            nodes = ids[[numbers[term] if term else -1 for term in column.terms]][column.codes]
            filled = np.flatnonzero(nodes >= 0)
            graph.add_links(ids[filled], predicate, nodes[filled])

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
            and types[predicate].kind != ENTITY
            and (column.type != types[predicate] or isinstance(column.doubt, KgmlError))
        }
        return replace(table, columns={**table.columns, **changed}) if changed else table

    def tell_doubts(self, told: "DataTable | None" = None) -> None:
        known = {column.doubt for column in told.columns.values()} if told else ()
        for doubt in dict.fromkeys(column.doubt for column in self.columns.values()):
            if isinstance(doubt, KgmlError):
                raise doubt
            if doubt and doubt not in known:
                warn(doubt)

    def _retyped(self, column: Column, header: str, known: ColumnType, names: Names) -> Column:
        if column.written:
            cells = column.written.cells(column.codes)
        elif column.type.kind == known.kind:
            return replace(column, type=known)
        else:
            cells = cells_of(column, header)
        return read_column(self.title, cells, names, self.marks, known)


def is_table(place: object) -> bool:
    if not isinstance(place, str | os.PathLike):
        return "pandas" in sys.modules and isinstance(place, sys.modules["pandas"].DataFrame)
    suffix = suffix_of(place)
    return suffix in _SUFFIXES or (suffix == ".txt" and not _RDF.match(start_of(place)))


def load_table(
    place: Any,
    into: Graph,
    names: Names,
    said: Conventions,
    types: ColumnTypes,
    wanted: Collection[str],
) -> DataTable | None:
    """Add a table's `wanted` columns to the graph, or else all. One of triples has no rows."""
    title, content = title_of(place), _content(place)
    if isinstance(content, Sheet):
        known = names.entity_column in ("", *content.headers)
        if not known and (triples := content.of_triples(set(into.predicates))):
            if triples is not content and suffix_of(place) != ".txt":
                fact = f"{title} has three columns and no header, so it is read as triples."
                warn(Note(fact, option("entity_column", ""), " takes line 1 as its header."))
            add_triples(title, [each for each in triples.columns() if each.name], names, into)
            return None
        if not (known or types) and may_be_triples([content.headers, *content.start(SAMPLE)]):
            fact = f"{title}: line {content.header.line} is taken as the header."
            warn(Note(fact, "If the rows are triples, head them `subject`, `predicate`, `object`."))
    elif content is not None and names_triples(list(map(str, content.columns))):
        cells = content.astype(object).where(content.notna(), "").astype(str)
        add_triples(title, [each for _, each in cells.rename_axis("row").items()], names, into)
        return None
    table = _data_table(place, content, names, said, types, wanted)
    del content
    table.add_to(into)
    return table


def read_table(
    place: Any, names: Names, said: Conventions | None = None, types: ColumnTypes | None = None
) -> DataTable:
    """A file or a DataFrame. `types` are those of a training table."""
    return _data_table(place, _content(place), names, said or Conventions(), types or {})


def text_of_table(place: Any) -> str:
    """A file's or a DataFrame's, for `find_sheet`."""
    return sheet_text(place) if isinstance(place, str | os.PathLike) else frame_text(place)


def title_of(place: object) -> str:
    return str(place) if isinstance(place, str | os.PathLike) else "The DataFrame"


def _content(place: Any) -> "Sheet | pd.DataFrame | None":
    """None for ARFF."""
    if not isinstance(place, str | os.PathLike):
        return cast("pd.DataFrame", place)
    if (suffix := suffix_of(place)) == PARQUET:
        return parquet_frame(place, limited=True)
    if suffix not in WORKBOOKS:
        refuse_long_file(place)
    return None if suffix == ".arff" else read_sheet(place)


def _data_table(
    place: Any,
    content: "Sheet | pd.DataFrame | None",
    names: Names,
    said: Conventions,
    types: ColumnTypes,
    wanted: Collection[str] = (),
) -> DataTable:
    title, marks = title_of(place), Marks(said)
    given: dict[str, Cells] | dict[str, Column]
    if isinstance(content, Sheet):
        given = _sheet_cells(content, names)
        marks = Marks(said, content.delimiter, list(given.values()))
    else:
        given = read_arff(place, names) if content is None else frame_columns(title, content, names)
    _drop_row_numbers(title, given, [*types, *wanted])
    key, chosen = naming_column(title, given, names, types)
    rows = []
    if key is not None:
        cells, is_chosen = cells_of(given.pop(key), key), chosen or key.casefold() == "entity"
        is_whole = is_chosen and not is_linked(key, cells)
        rows = named_rows(title, cells if is_whole else with_own_names(title, cells), names)
    kinds = _declared_kinds(title, content.declared if isinstance(content, Sheet) else (), given)
    if not given:
        raise KgmlError(
            f"{title} has no columns of data. A list of entities goes with ",
            option("entities"),
            ".",
        )

    @cache
    def typed(header: str) -> Column:
        if isinstance(each := given[header], Column):
            return each
        kind = kinds.get(header)
        own = ColumnType(kind, ".") if kind else None
        own = written_type(each.unique().tolist()) if kind == TEXT else own
        return read_column(title, each, names, marks, own)

    # The rows are named before the types apply, and so alike for every model.
    rows = rows or row_iris(given, typed)
    columns = {header: typed(header) for header in _headers_for(wanted, given)}
    if key is None and names.entity_column is None and not types:
        warn(*filter(None, [repeats_note(title, columns)]))
    by_predicate = {column_iri(header): column for header, column in columns.items()}
    table = DataTable(title, rows, by_predicate, marks, chosen)
    table = table.typed(types, names)
    table.tell_doubts()
    return table


def _drop_row_numbers(title: str, given: dict[str, Any], needed: Collection[str]) -> None:
    """In a sorted table they would give the label away."""
    for header in list(filter(_INDEX.fullmatch, given)):
        is_needed = header in needed or column_iri(header) in needed
        if not is_needed and all(map(str.isdigit, cells_of(given[header], header, FIRST_ROWS))):
            del given[header]
            fact = f"{title}: the column {header} holds row numbers, and is skipped."
            warn(Note(fact, topic=Topic.LEFT_OUT))


def _declared_kinds(
    title: str, declared: Sequence[Declared], given: dict[str, Any]
) -> dict[str, str | None]:
    """By header. The columns that are declared to be no data are taken out of `given`."""
    for header, _, role in declared:
        if role == "weight":
            raise KgmlError(f"{title} has instance weights in {header}. Remove that column.")
        if role in ("meta", "ignore") and given.pop(header, None) is not None:
            fact = f"{title}: the column {header} is marked `{role}`, and is skipped."
            warn(Note(fact, topic=Topic.LEFT_OUT))
    return {each.name: each.kind for each in declared}


def _headers_for(wanted: Collection[str], headers: Collection[str]) -> Collection[str]:
    """Those that are spelled like a wanted predicate. If one is lacking, all may help to say so."""
    own = {header: bare_name(column_iri(header)) for header in headers}
    if any(p.startswith(COLUMN) and bare_name(p) not in own.values() for p in wanted):
        return headers
    sought = set(map(bare_name, wanted))
    return [header for header in headers if own[header] in sought] or headers


def _sheet_cells(sheet: Sheet, names: Names) -> dict[str, Cells]:
    """By header. A first column with no name has the entities, or else row numbers."""
    cells = {str(each.name): each for each in sheet.columns()}
    require_few_rows(sheet.name, len(next(iter(cells.values()))))
    is_spare = "" in cells and not are_iris(cells[""].iloc[:FIRST_ROWS].tolist(), names)
    if is_spare and (cells.pop("") != "").any():
        sheet.skip_unnamed(0)
    return cells
