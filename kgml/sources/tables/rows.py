"""The IRIs of a data table's rows: from the column that names them, or else from its content."""

from collections.abc import Callable, Mapping
from hashlib import sha1

from kgml.messages import KgmlError, Note, option, some_of, warn
from kgml.rdf.names import Names, column_iri
from kgml.rdf.terms import local_name, text_of
from kgml.sources.tables.columns import ENTITY, Cells, Column, ColumnType
from kgml.sources.tables.entity_column import FIRST_ROWS, TABLE, entity_header, entity_iri

_SMALL = 10_000  # rows


def naming_column(
    title: str, given: Mapping[str, "Cells | Column"], names: Names, types: Mapping[str, ColumnType]
) -> tuple[str | None, str | None]:
    """Its header, and its predicate if it was chosen: by the user, now or for the model."""
    kinds = {local_name(predicate).casefold(): kind for predicate, (kind, _) in types.items()}
    trained = next((header for header in given if kinds.get(header.casefold()) == ENTITY), None)
    if names.entity_column is None and trained:
        return trained, column_iri(trained)
    starts = {h: cells_of(each, h, FIRST_ROWS).tolist() for h, each in given.items()}
    key = entity_header(title, starts, names, kinds)
    if not names.entity_column or (key or "").casefold() == "entity":
        return key, None
    if key is None or key.casefold() != names.entity_column.strip().casefold():
        raise KgmlError(
            f"{title} has no column {names.entity_column}, but {some_of(given, 10)}. Check ",
            option("entity_column"),
            ".",
        )
    return key, column_iri(key)


def named_rows(title: str, cells: Cells, names: Names) -> list[str]:
    place = f"{title}, {cells.index.name}"
    first = cells.drop_duplicates()
    iris = {cell: entity_iri(cell, names, f"{place} {line}") for line, cell in first.items()}
    if (count := len(set(iris.values()))) < len(cells):
        fact = f"{title}: {len(cells):,} rows name {count:,} entities in the column {cells.name}."
        advice = option("entity_column", ""), " keeps them apart."
        warn(Note(f"{fact} The rows of one entity are read as one.", *advice))
    return list(map(iris.__getitem__, cells.tolist()))


def cells_of(column: "Cells | Column", header: str, size: int | None = None) -> Cells:
    """The first cells, or all."""
    import pandas as pd

    if not isinstance(column, Column):
        return column.iloc[:size]
    texts = [text_of(column.terms[code] or "") for code in column.codes[:size].tolist()]
    return pd.Series(texts, pd.RangeIndex(1, len(texts) + 1, name="row"), object, header)


def row_iris(given: Mapping[str, "Cells | Column"], typed: Callable[[str], Column]) -> list[str]:
    """From what the table says, however it was saved. They sort in row order.

    A large file's cells count as they are spelled, so that unwanted columns need not be typed.
    """
    digest = sha1(usedforsecurity=False)
    for header in sorted(given, key=str.casefold):
        each = given[header]
        size = len(each.codes if isinstance(each, Column) else each)
        if isinstance(each, Column) or size <= _SMALL:
            cells = [term or "" for term in typed(header)]
        else:
            cells = each.tolist()
        digest.update("\0".join([header.casefold(), *cells]).encode(errors="replace"))
    start, width = f"{TABLE}{digest.hexdigest()[:12]}#row", len(str(size))
    return [start + str(number).zfill(width) for number in range(1, size + 1)]
