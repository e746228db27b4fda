"""Reading a second table as the first was read: for a test set, or for a saved model.

A table is typed from its own cells, so the codes 1 and 2 may be text in one and numbers in the
next, and its headers may differ in letter case. Left alone, every such condition would be false.
"""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from copy import copy, deepcopy
from dataclasses import dataclass, field
from typing import Any

from kgml._util.arrays import distinct, factorize
from kgml.conditions import Atom
from kgml.conditions.reads import reads_of
from kgml.files import suffix_of
from kgml.messages import KgmlError, option, some_of
from kgml.rdf.graph import Graph
from kgml.rdf.labels import Label, label_of_term
from kgml.rdf.literals import measure
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term, is_literal, local_name, text_of
from kgml.rdf.vocabulary import COLUMN
from kgml.sources import open_source
from kgml.sources.base import Source
from kgml.sources.memory import MemorySource
from kgml.sources.tables.cells import as_number
from kgml.sources.tables.data_tables import DataTable, read_table, title_of
from kgml.sources.tables.lists import one_label_each, read_labels
from kgml.sources.tables.sheets import find_sheet, sheet_text


@dataclass
class _Known:
    """What a column held in training."""

    texts: set[Term] = field(default_factory=set)
    scales: set[str] = field(default_factory=set)

    def respell(self, terms: Sequence[Term], column: str) -> list[Term]:
        """The terms as training would have read the same cells."""
        texts = sorted(self.texts, reverse=True)
        codes = {as_number(text_of(term)): term for term in texts}
        truths = {term.lower(): term for term in texts if term.lower() in ('"true"', '"false"')}

        def respelled(term: Term) -> Term:
            if term in self.texts:
                return term
            number = as_number(text_of(term)) if self.scales and term.endswith('"') else None
            return codes.get(term) or truths.get(term.lower()) or number or term

        result = [respelled(term) if texts or term[-1:] == '"' else term for term in terms]
        measures = filter(None, map(measure, filter(is_literal, result)))
        if self.scales and not any(scale in self.scales for scale, _ in measures):
            new = (text_of(term) for term in result if term not in self.texts)
            strange = [text for text in new if any(map(str.isdigit, text))]
            if strange:
                raise KgmlError(
                    f"The column {column} held {min(self.scales)}s in training, but here it has"
                    f" {some_of(strange)}. Write numbers as -1234.5, and dates as 2024-01-31."
                )
        return result


def is_label_table(source: Source, place: Any) -> bool:
    """Whether a test file only labels the source's entities, rather than bringing its own rows."""
    known = {local_name(predicate).casefold() for predicate in _columns(source.graph)}
    if not isinstance(place, str | os.PathLike) or suffix_of(place) == ".arff":
        return False
    if not known:
        return True
    sheet = find_sheet(place, sheet_text(place), "entity", "label")
    return bool(sheet and not known & ({name.casefold() for name in sheet.columns} - {"label"}))


def held_out_table(
    source: Source, place: Any, target: str | None
) -> tuple[Source, dict[str, Label]]:
    """The test entities' labels, and a source that describes them.

    A data table's rows are added to a copy of the source without their `target` cells, so that
    nothing can be learned from their labels.
    """
    if is_label_table(source, place):
        return source, read_labels(place, source.names)
    title, graph = title_of(place), source.graph
    if not target:
        raise KgmlError(
            f"{title} is a data table. Name the column of its labels with ", option("target"), "."
        )
    target = source.names.expand(target)
    known: defaultdict[str, _Known] = defaultdict(_Known)
    for predicate in _columns(graph):
        column = known[predicate]
        for term in graph.terms_of(distinct(graph.pairs(predicate)[1])):
            if scale := is_literal(term) and measure(term):
                column.scales.add(scale[0])
            else:
                column.texts.add(term)

    table = read_table(place, source.names)
    columns = {}
    for predicate, own in _pair(known.keys() | {target}, table.columns, title).items():
        terms = [term for term in dict.fromkeys(table.columns[own]) if term]
        respelled = known[predicate].respell(terms, local_name(own))
        change: dict[Term | None, Term] = dict(zip(terms, respelled, strict=True))
        columns[predicate] = list(map(change.get, table.columns[own]))
    trained = set(graph.terms_of(graph.pairs(target)[0]))
    if both := [row for row in table.rows if row in trained]:
        raise KgmlError(
            f"{len(both):,} rows of {title} are training rows too: {some_of(both)}."
            " Give a test table with other entities, or use ",
            option("folds"),
            ".",
        )
    labels = [label_of_term(term) if term else None for term in columns.pop(target)]
    found = one_label_each(title, table.rows, labels, source.names)
    return _extended(source, [DataTable(table.rows, dict(columns))]), found


def align(source: Source, conditions: Iterable[Atom]) -> Source:
    """The source, or a copy whose tables are spelled as the conditions expect."""
    known: defaultdict[str, _Known] = defaultdict(_Known)
    for read in reads_of(*conditions):
        if isinstance(step := read.path[0], Step) and step.predicate.startswith(COLUMN):
            column = known[step.predicate]
            if read.term:
                column.texts.add(read.term)
            elif read.scale and len(read.path) == 1:
                column.scales.add(read.scale)
    if not source.rows and any(map(source.has_predicate, known)):
        return source  # a table that is now RDF
    graph, added = source.graph, []
    present = _columns(graph) if source.rows else []
    for predicate, own in _pair(known, present, source.name).items():
        rows, cells = graph.pairs(own)
        values, position = factorize(cells)
        terms = graph.terms_of(values)
        respelled = known[predicate].respell(terms, local_name(own))
        if predicate != own or respelled != terms:
            column_terms = list(map(respelled.__getitem__, position.tolist()))
            added.append(DataTable(graph.terms_of(rows), {predicate: column_terms}))
    # The first spelling may stay, since no condition is true of it.
    return _extended(source, added) if added else source


def _extended(source: Source, tables: Sequence[DataTable]) -> Source:
    """A copy of the source, with more cells."""
    here = source.server is None
    extended = (
        copy(source) if here else MemorySource("table", Graph(), source.names, source.profile)
    )
    extended.graph = deepcopy(extended.graph)
    for table in tables:
        table.add_to(extended.graph)
    return extended if here else open_source(source, extended)


def _columns(graph: Graph) -> list[str]:
    return [predicate for predicate in graph.predicates if predicate.startswith(COLUMN)]


def _pair(wanted: Collection[str], present: Collection[str], title: str) -> Mapping[str, str]:
    """For each column of training, the one that stands for it here."""
    folded = {local_name(predicate).casefold(): predicate for predicate in sorted(present)}
    pairs = {
        predicate: predicate
        if predicate in present
        else folded.get(local_name(predicate).casefold(), "")
        for predicate in sorted(wanted)
    }
    if missing := [local_name(predicate) for predicate, own in pairs.items() if not own]:
        raise KgmlError(
            f"{title} lacks columns of the training table: {some_of(missing, 10)}."
            " Add them, even if empty, or correct the header."
        )
    return pairs
