"""Tables of triples: three columns with no header, as link-prediction data is published, or under
the header that `complete` writes."""

import re
from collections.abc import Callable, Sequence

import numpy as np

from kgml._util.text import tidy
from kgml.messages import KgmlError
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names, column_iri
from kgml.rdf.terms import Term, literal
from kgml.sources.tables.cells import date_or_number
from kgml.sources.tables.columns import Cells
from kgml.sources.tables.numbers import numbers_in

PARTS = ("subject", "predicate", "object")
LIKE_AN_IRI = re.compile(r"<?[A-Za-z][\w+.-]*:\S+|<?:\S+")
_HEADERS = (PARTS, ("head", "relation", "tail"), ("s", "p", "o"), (*PARTS, "probability", "reason"))
_QUOTED = re.compile(r'(?s)"(.*)"(?:@([A-Za-z0-9-]+)|\^\^(\S+))?')


def names_triples(headers: Sequence[str]) -> bool:
    return _order_of(headers) is not None


def are_ids(row: Sequence[str]) -> bool:
    """Three whole numbers that are no header, as 0, 1, 2 or some years in even steps are."""
    if len(row) != 3 or not all(cell.isdecimal() and len(cell) < 20 for cell in row):
        return False
    one, two, three = map(int, row)
    return not 0 < two - one == three - two


def begins_with_a_triple(rows: Sequence[Sequence[str]], tabs: bool) -> bool:
    """Whether the first of some rows is like the rest, as no header is: its cells come again."""
    first, others = rows[0], [row for row in rows if len(row) == 3 and row != rows[0]]
    if len(first) != 3 or not all(first) or 2 * len(others) < len(rows) - 1:
        return False
    if all(LIKE_AN_IRI.fullmatch(cell) for row in (first, *others[:9]) for cell in row[:2]):
        return True
    subjects, predicates, objects = ({row[i] for row in others} for i in range(3))
    for cell, column in ((first[0], subjects), (first[2], objects)):
        if _are_numbers(column) and not numbers_in([cell], "."):
            return False
    if _are_numbers(predicates):  # some benchmarks number everything, and put the relation last
        return tabs and are_ids(first) and len(predicates) < min(len(subjects), len(objects))
    ends, again = subjects | objects, first[1] in predicates
    signs = again, again and tabs, first[0] in ends, first[2] in ends, bool(subjects & objects)
    return sum(signs) > 1


def add_triples(title: str, columns: Sequence[Cells], names: Names, graph: Graph) -> None:
    """A plain name is an IRI, as a header is. Where subjects have IRIs, a plain object is text."""
    columns = [columns[i] for i in _order_of([str(cells.name) for cells in columns]) or ()]
    for cells in columns:
        if (empty := cells == "").any():
            place = f"{title}, {cells.index.name} {empty.idxmax()}"
            raise KgmlError(f"{place}: a triple needs three cells. Fill in the row, or remove it.")

    def node(cell: str) -> Term:
        text = quoted[1] if (quoted := _QUOTED.fullmatch(cell)) else cell
        return names.iri_in(text) or column_iri(tidy(text))

    subjects = set(columns[0].unique())
    have_iris = 2 * sum(bool(names.iri_in(cell.strip('"'))) for cell in subjects) > len(subjects)
    numbered = _are_numbers(subjects)

    def value(cell: str) -> Term:
        quoted = _QUOTED.fullmatch(cell)
        if quoted and (quoted[2] or quoted[3]):
            return literal(quoted[1], quoted[3] and names.expand(quoted[3]), quoted[2])
        text = quoted[1] if quoted else cell
        if cell in subjects or names.iri_in(text) or (numbered and text.isdigit()):
            return node(cell)
        return date_or_number(text) or (literal(tidy(text)) if have_iris else node(cell))

    terms: list[Term] = []
    coded = []
    readers: tuple[Callable[[str], Term], ...] = node, node, value
    for cells, read in zip(columns, readers, strict=True):
        codes, distinct = cells.factorize()
        coded.append(codes + len(terms))
        terms += map(read, map(str, distinct.tolist()))
    graph.add_coded(terms, np.column_stack(coded))


def _order_of(headers: Sequence[str]) -> list[int] | None:
    """Where the subject, the predicate and the object stand."""
    given = [header.casefold() for header in headers]
    known = next((each for each in _HEADERS if sorted(each) == sorted(given)), None)
    return None if known is None else list(map(given.index, known[:3]))


def _are_numbers(cells: set[str]) -> bool:
    return 10 * len(numbers_in(cells, ".")) > 9 * len(cells)
