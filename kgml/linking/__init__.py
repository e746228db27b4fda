"""Joining a table to a graph, by the names in one of its columns."""

from collections import defaultdict
from collections.abc import Sequence
from typing import TypeVar

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.progress import stage
from kgml.linking.candidates import find_candidates
from kgml.linking.cells import QUALIFIER, YEAR
from kgml.linking.choice import choose
from kgml.linking.doubts import Doubt, Doubts, verdicts_of
from kgml.linking.links import Links
from kgml.linking.table import BLANKS, UserTable, read_user_table
from kgml.messages import KgmlError, command
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sources.lookup import class_iri
from kgml.sources.naming import split_qualifier
from kgml.sources.runs import one_run
from kgml.sources.tables.data_tables import TableLike
from kgml.sources.titles import in_message, suggestion

MAX_ASKED = 20_000  # different names, of an endpoint

T = TypeVar("T")


def link(
    table: TableLike, source: SourceLike, column: str, *, of_class: str | None = None
) -> Links:
    """Find the entity that each row of a table names, and leave it empty where that is in doubt.

    Args:
        table: A CSV, TSV, workbook or Parquet file, or a DataFrame. What it has in an `entity`
            column is kept.
        source: What `open_source` takes or returns.
        column: The header of the names.
        of_class: A class, of which every entity must be a member.

    Returns:
        The table with its `entities`, and its `doubts` with their candidates.

    Raises:
        KgmlError: If the table lacks the column or is too large, or the class has no members.

    Example:
        >>> import kgml, pandas
        >>> table = pandas.DataFrame({"animal": ["Owl", "Unicorn"]})
        >>> kgml.link(table, kgml.example("zoo"), "animal").entities
        ('http://example.org/zoo#owl', None)
    """
    read = read_user_table(table, column)
    return link_table(read, open_source(source), of_class)


@one_run()
def link_table(table: UserTable, source: Source, of_class: str | None) -> Links:
    given = _given(table, source)
    named = [cell if cell not in BLANKS else "" for cell in table.columns[table.key]]
    named = [f"<{iri}>" if iri else name for iri, name in zip(given, named, strict=True)]
    others = {h: c for h, c in table.columns.items() if h not in (table.key, table.entity_header)}
    others[QUALIFIER] = list(map(_qualifiers, named))
    rows, row = _numbered(list(zip(named, *others.values(), strict=True)))
    names, name = _numbered([each[0] for each in rows])
    if source.server and len(names) > MAX_ASKED:
        raise KgmlError(
            f"{table.sheet.name} has {len(names):,} different names, and an endpoint is asked for"
            f" at most {MAX_ASKED:,}. Link the table in parts, or to a dump."
        )
    kind = class_iri(source, of_class) if of_class else None
    if kind:
        _require_class(source, kind)
    with stage("Matching the names"):
        found, outside = find_candidates(source, names, kind, _years(rows) if source.server else {})
    with stage("Settling doubts"):
        choice = choose(source, found, name, rows, list(others), any_kind=bool(kind))
    iris: list[str | None] = [*source.graph.terms_of(found.node), None]
    chosen = choice.chosen[row].tolist()
    entities = tuple(own or iris[each] for own, each in zip(given, chosen, strict=True))
    verdicts = verdicts_of(source, choice, found, outside, name)
    doubts = (
        Doubt(i + 1, named[i], *verdicts[own])
        for i, own in enumerate(row.tolist())
        if named[i] and not entities[i]
    )
    return Links(table, entities, Doubts(tuple(doubts)), source.names)


def _given(table: UserTable, source: Source) -> list[str | None]:
    """The entities that the table has already."""
    cells = table.columns.get(table.entity_header, [""] * len(table.lines))
    iris = {cell: source.names.iri_in(cell) for cell in dict.fromkeys(cells)}
    if odd := next((cell for cell, iri in iris.items() if not (iri or cell in BLANKS)), None):
        raise KgmlError(
            f"{table.sheet.name}, line {table.lines[cells.index(odd)]}: {odd} is no IRI, and the"
            f" column {table.entity_header} is for the links. Mend the cell, or rename the column."
        )
    return list(map(iris.__getitem__, cells))


def _require_class(source: Source, iri: str) -> None:
    if not source.present([iri])[0]:
        hint = suggestion(source, iri, source.known_classes())
        fact = f"The class {in_message(source, iri)} has no members.{hint} "
        raise KgmlError(fact, command("describe"), " lists what the source holds.")


def _qualifiers(name: str) -> str:
    bare, last = split_qualifier(name)
    return f"{split_qualifier(bare)[1]} {last}".strip() if last else ""


def _numbered(items: Sequence[T]) -> tuple[list[T], Ints]:
    """The distinct ones, and each one's position among those."""
    numbers: dict[T, int] = {}
    position = np.fromiter((numbers.setdefault(each, len(numbers)) for each in items), np.int64)
    return list(numbers), position


def _years(rows: Sequence[tuple[str, ...]]) -> dict[str, set[str]]:
    """By name, the first year in each of its rows."""
    years = defaultdict(set)
    for name, *cells in rows:
        years[name].update(YEAR.findall(" ".join([cells[-1], *cells]))[:1])
    return years
