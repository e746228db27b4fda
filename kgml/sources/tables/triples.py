"""Tables of triples: three columns with no header, as link-prediction data is published, or under
the header that `complete` writes."""

import re
from collections.abc import Callable, Collection, Sequence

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
_HEADERS = (
    *(("subject", middle, "object") for middle in ("predicate", "property", "relation")),
    ("head", "relation", "tail"),
    ("s", "p", "o"),
    (*PARTS, "probability", "reason"),
)
_FEW = 20  # rows
_THREE_WORDS = re.compile(r"([^\W\d]\S* ){2}[^\W\d]\S*")
_QUOTED = re.compile(r'(?s)"(.*)"(?:@([A-Za-z0-9-]+)|\^\^(\S+))?')


def names_triples(headers: Sequence[str]) -> bool:
    return _order_of(headers) is not None


def are_ids(row: Sequence[str]) -> bool:
    """Three whole numbers that are no header, as 0, 1, 2 or some years in even steps are."""
    if len(row) != 3 or not all(cell.isdecimal() and len(cell) < 20 for cell in row):
        return False
    one, two, three = map(int, row)
    return not 0 < two - one == three - two


def may_be_triples(rows: Sequence[Sequence[str]]) -> bool:
    """Whether a header and its rows are three words each, and too few for any to come again."""
    words = [row[0].split() if len(row) == 1 else row for row in rows]
    if not 1 < len(words) <= _FEW or not all(_THREE_WORDS.fullmatch(" ".join(w)) for w in words):
        return False
    first, *others = ([word[:1].isupper() for word in row] for row in words)
    return first in others and all(
        4 * len({row[i] for row in words}) > 3 * len(words) for i in (0, -1)
    )


def parts_of(rows: Sequence[Sequence[str]], tabs: bool, known: Collection[str]) -> list[str] | None:
    """The header that some first rows lack, if they are triples. Their order may be any.

    `known` are the predicates of the other sources.
    """
    whole = [row for row in rows if len(row) == 3]
    if len(rows[0]) != 3 or not all(rows[0]) or 2 * len(whole) <= len(rows):
        return None
    are_known = [[column_iri(cell) in known for cell in row] for row in whole[:_FEW]]
    if are_known[0][1] and 2 * are_known.count([False, True, False]) > len(are_known):
        return list(PARTS)
    left, middle, right = ({row[i] for row in whole} for i in range(3))
    order = (0, 1, 2)
    for other, relations, ends in (((0, 2, 1), right, left), ((1, 0, 2), left, right)):
        are_ends = 10 * len(middle & ends) > len(middle) > len(relations)
        if are_ends and relations.isdisjoint(middle | ends) and not _are_numbers(relations):
            order = other
    first, *rest = ([row[i] for i in order] for row in whole)
    if not _is_like_the_rest(first, [row for row in rest if row != first], tabs):
        return None
    return [PARTS[order.index(i)] for i in range(3)]


def _is_like_the_rest(first: Sequence[str], others: Sequence[Sequence[str]], tabs: bool) -> bool:
    """As no header is: its cells come again, or are made like those below."""
    if all(LIKE_AN_IRI.fullmatch(cell) for row in (first, *others[:9]) for cell in row[:2]):
        return True
    columns = subjects, predicates, objects = [{row[i] for row in others} for i in range(3)]
    for cell, column in ((first[0], subjects), (first[2], objects)):
        if _are_numbers(column) and not numbers_in([cell], "."):
            return False
    if _are_numbers(predicates):  # some benchmarks number everything, and put the relation last
        return tabs and are_ids(first) and len(predicates) < min(len(subjects), len(objects))
    if _are_numbers(subjects) and not all(map(str.isdigit, subjects)):
        return False  # measurements
    ends, again = subjects | objects, first[1] in predicates
    signs = again, again and tabs, first[0] in ends, first[2] in ends, bool(subjects & objects)
    stems = ((_stem(cell), column) for cell, column in zip(first, columns, strict=True))
    alike = sum(stem is not None and stem in map(_stem, column) for stem, column in stems)
    is_cased = tabs and _is_cased(first) and 2 * sum(map(_is_cased, others)) > len(others)
    return is_cased or sum(signs) + alike > 1


def _is_cased(row: Sequence[str]) -> bool:
    """As Ann bornIn Oslo is, whereas a header's names are all in one style."""
    return (
        row[0][:1].isupper() and row[1][:1].islower() and " " not in row[1] and row[2][:1].isupper()
    )


def _stem(cell: str) -> str | None:
    """What identifiers of one kind begin with: Q of Q42, /m/ of /m/027rn, 0 of 00260881."""
    found = re.match(r"_|/[^/]*/|\w+:(?=\S)|[^\d\s]+(?=\d)|0(?=\d)", cell)
    return found[0] if found else None


def add_triples(title: str, columns: Sequence[Cells], names: Names, graph: Graph) -> None:
    """A plain name is an IRI, as a header is. Where subjects have IRIs, a plain object is text."""
    columns = [columns[i] for i in _order_of([str(cells.name) for cells in columns]) or ()]
    for cells in columns:
        if (empty := cells == "").any():
            place = f"{title}, {cells.index.name} {empty.idxmax()}"
            raise KgmlError(f"{place}: a triple needs three cells. Fill in the row, or remove it.")
    if all(cell.endswith(" .") for cell in columns[2]):  # as in N-Triples
        columns[2] = columns[2].astype(object).str[:-2].str.rstrip()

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
