"""The column that names a table's entities."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from kgml.messages import KgmlError, Note, Topic, option
from kgml.rdf.names import Names, column_iri
from kgml.rdf.terms import is_literal, namespace_of
from kgml.sources.tables.columns import Column

FIRST_ROWS = 1000  # from which a column of IRIs is told
_MIN_ENTITIES = 10  # fewer IRIs are categories


def entity_header(
    title: str, starts: Mapping[str, Sequence[str]], names: Names, data: Collection[str] = ()
) -> str | None:
    """The one that the user named, or else `entity`, or else a first column of IRIs.

    `starts` has each column's first cells. `data` are headers, in lower case, that a model reads.
    """
    headers = {header.casefold(): header for header in starts}
    if names.entity_column == "":
        return None
    for wanted in (names.entity_column or "entity", "entity"):
        if wanted.strip().casefold() in headers:
            return headers[wanted.strip().casefold()]
    first = next(iter(starts), "")
    # Wikidata's query service shows the name of each ?item as ?itemLabel.
    first = first.removesuffix("Label") if first.removesuffix("Label") in starts else first
    if first.casefold() in data or not are_iris(starts.get(first, ()), names):
        return None
    own, below = names.iri_in(first), names.iri_in(starts[first][0])
    if own and below and namespace_of(own) == namespace_of(below):
        raise KgmlError(f"{title} begins with {first}. Add a first line that names the columns.")
    return first


def are_iris(cells: Sequence[str], names: Names) -> bool:
    """A few cells that are not will be refused by their line, and don't make the column data."""
    return 10 * sum(bool(names.iri_in(cell)) for cell in cells) >= 9 * len(cells) > 0


def repeats_note(title: str, columns: Mapping[str, Column]) -> Note | None:
    """For a table with no column of entities: names one of IRIs whose rows are mostly the same."""
    for header, column in columns.items():
        rows, count = len(column.codes), len(column.terms)
        if not (
            _MIN_ENTITIES <= count < rows and all(t and not is_literal(t) for t in column.terms)
        ):
            continue
        one_row = np.zeros(count, np.intp)
        one_row[column.codes] = np.arange(rows)
        alike = sum((c.codes[one_row][column.codes] == c.codes).all() for c in columns.values())
        if alike > max(2, len(columns) // 2):
            return Note(
                f"{title}: rows with the same {header} are much the same, so a model may only"
                " recognise them, and score too high.",
                option("entity_column", header),
                " reads them as one entity.",
                topic=Topic.LEAK,
            )
    return None


def entity_iri(cell: str, names: Names, place: str) -> str:
    if not cell:
        raise KgmlError(
            f"{place}: the entity is empty. Fill it in, remove the row, or name another ",
            option("entity_column"),
            ".",
        )
    try:
        return names.expand(cell)
    except KgmlError as error:
        if ": " in cell:  # a title, and no prefixed name
            return column_iri(cell)
        raise KgmlError(f"{place}: ", *error.args) from error
