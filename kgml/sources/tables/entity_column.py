"""The column that names a table's entities."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from hashlib import sha1
from itertools import islice
from urllib.parse import quote

import numpy as np

from kgml.messages import KgmlError, Note, Topic, option, warn
from kgml.rdf.names import Names, column_iri
from kgml.rdf.terms import is_literal, namespace_of
from kgml.sources.tables.columns import EMPTY, NO_VALUE, TEXT, Cells, Column

TABLE = "urn:kgml:table:"  # begins the IRI of a row that nothing names
FIRST_ROWS = 1000  # from which a column of IRIs is told
_BLANK = re.compile(r"_:\S+|[bt]\d+")  # some servers write only the label
_MOST_TRIED = 5  # columns, since each is held against all the others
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
    """Most are. In a query's results, the others are blank nodes, or were left unbound."""
    others = [cell for cell in cells if not names.iri_in(cell)]
    words = sum(not _is_nameless(cell) for cell in others)
    return 2 * len(others) < len(cells) >= 10 * words


def _is_nameless(cell: str) -> bool:
    return cell in EMPTY or bool(NO_VALUE.fullmatch(cell) or _BLANK.fullmatch(cell))


def is_linked(header: str, cells: Iterable[str]) -> bool:
    """Whether it is such as `link` writes, which has IRIs, and gaps where there was doubt."""
    return header.casefold() == "entity" and any(":" in cell for cell in cells)


def with_own_names(title: str, cells: Cells) -> Cells:
    """An empty cell or a blank node gets an IRI that no other table has, as a row would."""
    nameless = cells.isin(list(filter(_is_nameless, cells.unique())))
    if not nameless.any():
        return cells
    fact = f"{title}, {cells.index.name} {nameless.idxmax()}: the column {cells.name} has no IRI"
    warn(Note(f"{fact}, so no other source knows that entity ({nameless.sum():,} such rows)."))
    table = sha1(repr(cells.tolist()).encode(), usedforsecurity=False).hexdigest()[:12]
    own = (quote(c) if _BLANK.fullmatch(c) else f"line{i}" for i, c in cells[nameless].items())
    named = cells.astype(object)
    named[nameless] = [f"<{TABLE}{table}#{name}>" for name in own]
    return named


def repeats_note(title: str, columns: Mapping[str, Column]) -> Note | None:
    """For a table with no column of entities: names one whose rows are mostly the same."""
    naming = (each for i, each in enumerate(columns.items()) if _may_name(each[1], not i))
    for header, column in islice(naming, _MOST_TRIED):
        rows, count = len(column.codes), len(column.terms)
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


def _may_name(column: Column, is_first: bool) -> bool:
    """Whether it has IRIs that come again, or names or a table's first numbers that often do."""
    rows, count = len(column.codes), len(column.terms)
    if not (_MIN_ENTITIES <= count < rows and all(column.terms)):
        return False
    often = (is_first or column.type.kind == TEXT) and 5 * count < 4 * rows
    return often or not any(is_literal(term) for term in column.terms if term)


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
