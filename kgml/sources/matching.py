"""A second table beside the training table: a test set, or a table for a saved model.

It is read in the training table's column types. What is left to match here is how its headers and
codes are spelled, since a condition on `"2"` is false of `2.0`.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from kgml._util.arrays import distinct
from kgml.conditions import Atom
from kgml.conditions.reads import reads_of
from kgml.files import suffix_of
from kgml.messages import KgmlError, option, some_of
from kgml.rdf.labels import Label, label_of_term
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term, is_literal, literal, local_name, text_of
from kgml.rdf.vocabulary import COLUMN
from kgml.sources import with_tables
from kgml.sources.base import Source
from kgml.sources.tables.cells import code_values
from kgml.sources.tables.columns import GAPS, TEXT, VERBATIM, Column, ColumnType
from kgml.sources.tables.data_tables import DataTable, read_table, title_of
from kgml.sources.tables.lists import entity_sheet, label_header, one_label_each, read_labels
from kgml.sources.tables.texts import sheet_text
from kgml.sources.titles import codes_titled

Needed = Mapping[str, Collection[Term]]  # by column, the texts that training knew


def is_label_table(source: Source, place: Any, target: str | None = None) -> bool:
    """Whether a test file only labels the source's entities, rather than bringing its own rows."""
    known = {local_name(predicate).casefold() for predicate in source.names.columns}
    if not isinstance(place, str | os.PathLike) or suffix_of(place) == ".arff":
        return False
    if not known:
        return True
    if not (named := entity_sheet(place, sheet_text(place), source.names)):
        return False
    label = label_header(*named, target)
    if label in known and label not in ("label", local_name(target or "").casefold()):
        return False
    return bool(label) and not known & ({name.casefold() for name in named[0].headers} - {label})


def held_out_table(
    source: Source, place: Any, target: str | None
) -> tuple[Source, dict[str, Label]]:
    """The test entities' labels, and a source that describes them.

    A data table's rows are added to a copy of the source without their `target` cells, so that
    nothing can be learned from their labels.
    """
    titled = partial(codes_titled, source)
    if is_label_table(source, place, target):
        return source, read_labels(place, source.names, target, titled)
    title, graph = title_of(place), source.graph
    if not target:
        raise KgmlError(
            f"{title} is a data table. Name the column of its labels with ", option("target"), "."
        )
    target = source.names.expand(target)
    needed = {target: list[Term]()} | {
        predicate: [t for t in graph.terms_of(distinct(graph.pairs(predicate)[1])) if _is_text(t)]
        for predicate in sorted(source.names.columns)
    }
    said = source.tables[0].marks.said if source.tables else None
    table = _matched(read_table(place, source.names, said, source.column_types), needed)
    _require_columns(needed, table.columns, title)
    trained = set(graph.terms_of(graph.pairs(target)[0]))
    if both := [row for row in table.rows if row in trained]:
        first = list(dict.fromkeys(both))[:4]
        shown = some_of(map(titled(first).show, first))
        raise KgmlError(
            f"{len(both):,} rows of {title} are training rows too: {shown}."
            " Give a test table with other entities, or use ",
            option("folds"),
            ".",
        )
    labels = [label_of_term(term) if term else None for term in table.columns[target]]
    found = one_label_each(title, table.rows, labels, titled)
    features = {predicate: table.columns[predicate] for predicate in needed if predicate != target}
    return with_tables(source, source.tables, replace(table, columns=features)), found


def align(
    source: Source, conditions: Iterable[Atom], codes: Iterable[tuple[str, Term]] = ()
) -> Source:
    """The source, or a copy whose tables are spelled as the conditions expect."""
    needed: defaultdict[str, set[Term]] = defaultdict(set)
    for read in reads_of(*conditions):
        if isinstance(step := read.path[0], Step) and step.predicate.startswith(COLUMN):
            needed[step.predicate].update([read.term] if read.term else [])
    for predicate, term in codes:  # the other values that training knew
        needed.get(predicate, set()).add(term)
    if not source.tables and any(map(source.has_predicate, needed)):
        return source  # a table that is now RDF
    tables = [_matched(table, needed) for table in source.tables]
    present = {predicate for table in tables for predicate in table.columns}
    _require_columns(needed, present | source.names.columns if tables else (), source.name)
    return with_tables(source, tables)


def implied_types(conditions: Iterable[Atom]) -> dict[str, ColumnType]:
    """What conditions show of their columns: for a model of format 1, or of a table in RDF."""
    types: dict[str, ColumnType] = {}
    for read in reads_of(*conditions):
        if isinstance(step := read.path[-1], Step) and step.predicate.startswith(COLUMN):
            if read.scale in (NUMBER, DATE):
                types[step.predicate] = ColumnType(read.scale)
            elif read.term and text_of(read.term) in GAPS:
                types[step.predicate] = ColumnType(TEXT, VERBATIM)
            elif read.term:
                types.setdefault(step.predicate, ColumnType(TEXT))
    return types


def _require_columns(needed: Needed, present: Collection[str], title: str) -> None:
    if missing := [local_name(p) for p in sorted(needed) if p not in present]:
        raise KgmlError(
            f"{title} lacks columns of the training table: {some_of(missing, 10)}."
            " Add them, even if empty, or correct the header."
        )


def _matched(table: DataTable, needed: Needed) -> DataTable:
    table = table.spelled(needed)
    columns = {
        predicate: _respelled(column, needed[predicate], local_name(predicate))
        if predicate in needed
        else column
        for predicate, column in table.columns.items()
    }
    return table if columns == table.columns else replace(table, columns=columns)


def _respelled(column: Column, known: Collection[Term], header: str) -> Column:
    """Spreadsheets and pandas save the code 02 as 2 or 2.0, and TRUE as True."""
    kind, known = column.type.kind, set(known)
    if kind != TEXT and all(map(_is_text, filter(None, column.terms))):
        new = (text_of(term) for term in column.terms if term and term not in known)
        if strange := [text for text in new if any(map(str.isdigit, text))]:
            raise KgmlError(
                f"The column {header} held {kind}s in training, but here it has"
                f" {some_of(strange)}. Write numbers as -1234.5, and dates as 2024-01-31."
            )
    values = code_values(sorted(map(text_of, known), reverse=True))
    if not values or column.type.format == VERBATIM:
        return column
    codes = {value: literal(text) for text, value in values.items()}
    unknown = code_values([text_of(term) for term in column.terms if term and term not in known])
    changes = {text: codes[value] for text, value in unknown.items() if value in codes}
    terms = [term and changes.get(text_of(term), term) for term in column.terms]
    return replace(column, terms=terms) if changes else column


def _is_text(term: Term) -> bool:
    return not is_literal(term) or term.endswith('"')
