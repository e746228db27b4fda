"""Many conditions in one pattern: a UNION of blocks, each with a table of similar conditions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kgml.conditions import AtLeast, Atom, Having, Vote, Words, counted_tests
from kgml.conditions.reads import reads_of
from kgml.rdf.paths import AnyStep, Path
from kgml.rdf.serializer import Serializer, escaped, is_writable, quoted
from kgml.sparql.patterns import Pattern

MAX_ROWS = 4000  # Virtuoso takes no longer VALUES
_MAX_BLOCKS = 40  # past this, predicates go into the tables too, for fewer and larger blocks
_LONGEST_IN = 100  # some engines try each member in turn
_MOST_PARTED = 1000  # values, since each part walks the graph again
UNLIMITED = "LIMIT 2000000000"  # keeps Virtuoso from moving a table into a subquery
_WIDEST_UNION = 20  # rdflib recurses once for each member

TableRow = tuple[Atom, dict[str, str]]


def blocks_for(tagged: Iterable[tuple[Atom, str]], spell: Serializer, only: str = "") -> list[str]:
    """Patterns that bind ?entity and ?tag wherever a condition with that tag is true.

    Pairs may repeat. `only` is a pattern that narrows ?entity in each block.
    """
    by_path: dict[object, list[TableRow]] = defaultdict(list)
    by_shape: dict[object, list[TableRow]] = defaultdict(list)
    for whole, tag in tagged:
        for condition in _one_form_each(whole):
            pattern = Pattern(condition, spell)
            row = condition, pattern.slots | {"?tag": tag}
            concepts = [pattern.slots[slot] for slot in _concepts(pattern.slots)]
            by_path[pattern.shape, condition.path, _kept_in_place(condition), *concepts].append(row)
            by_shape[pattern.shape, _kept_in_place(condition)].append(row)
    groups = by_path if len(by_path) <= _MAX_BLOCKS else by_shape
    return [_block(part, spell, only) for rows in groups.values() for part in _parts(rows, only)]


def _parts(rows: list[TableRow], only: str) -> Iterator[list[TableRow]]:
    """Virtuoso reads a whole table anew for each match that a walk from given entities finds. So
    there a table of values is short, and its matches are filtered first."""
    values = {slots.get("?node") for _, slots in rows}
    size = _LONGEST_IN if only and _LONGEST_IN < len(values) <= _MOST_PARTED else MAX_ROWS
    return (rows[start : start + size] for start in range(0, len(rows), size))


def matches_of(condition: AtLeast, spell: Serializer, only: str = "") -> str:
    """For a count of 1: a pattern that matches each way, with the variables of `Pattern`."""
    pattern = Pattern(condition, spell, inline=Pattern(condition, spell).slots)
    return _lines(_matching(pattern, only), *map(_filter, pattern.comparisons))


def one_of(variable: str, iris: Sequence[str], spell: Serializer) -> str:
    """A pattern that binds the variable to each of the IRIs."""
    return union(ways_to(variable, iris, spell))


def ways_to(
    variable: str, iris: Sequence[str], spell: Serializer, search: bool = True
) -> list[str]:
    """Patterns that together bind the variable to each of the IRIs. Add to each and not to their
    UNION, since Virtuoso loses what follows a UNION inside a UNION.

    Oxigraph won't make an invalid IRI: it leaves the variable unbound, and must `search` for it.
    """
    valid = [spell(iri) for iri in iris if is_writable(iri)]
    invalid = [iri for iri in iris if not is_writable(iri)]
    parts = [
        f"VALUES {variable} {{ {' '.join(valid[start : start + MAX_ROWS])} }}"
        for start in range(0, len(valid), MAX_ROWS)
    ]
    parts += [f"BIND({escaped(iri)} AS {variable})" for iri in invalid]
    if invalid and search:
        wanted = f"{among(variable, invalid)}\nFILTER(!isLiteral({variable}))"
        parts += [f"{variable} ?p ?o .\n{wanted}", f"?s ?p {variable} .\n{wanted}"]
    return parts


def among(variable: str, iris: Sequence[str]) -> str:
    return _filter(f"STR({variable}) IN ({', '.join(map(quoted, iris))})")


def union(patterns: Sequence[str]) -> str:
    if len(patterns) <= 1:
        return patterns[0] if patterns else "?entity ?p ?o . FILTER(1 = 0)"
    if len(patterns) > _WIDEST_UNION:
        starts = range(0, len(patterns), _WIDEST_UNION)
        return union([union(patterns[start : start + _WIDEST_UNION]) for start in starts])
    return " UNION ".join(map(braced, patterns))


def braced(pattern: str) -> str:
    # Only at \n, since other line separators may stand inside a string.
    return "{\n  " + pattern.replace("\n", "\n  ") + "\n}"


def select(variables: str, where: str, then: str = "") -> str:
    return f"SELECT {variables} WHERE {braced(where)}{then and ' '}{then}"


def _one_form_each(condition: Atom) -> Iterator[Atom]:
    if isinstance(condition, AtLeast) and isinstance(test := condition.test, Words):
        yield from (replace(condition, test=replace(test, forms=(form,))) for form in test.forms)
    else:
        yield condition


def _block(rows: list[TableRow], spell: Serializer, only: str) -> str:
    condition, first = rows[0]
    columns = [slot for slot in first if any(row[slot] != first[slot] for _, row in rows)]
    if only and set(_concepts(first)) <= set(columns):
        columns += [slot for slot in _misleading(condition, first) if slot not in columns]
    pattern = Pattern(condition, spell, inline=first.keys() - columns)
    closing = [*map(_filter, pattern.comparisons)]
    closing += [] if "?tag" in columns else [f"BIND({first['?tag']} AS ?tag)"]

    table = _table(columns, rows) if columns else ""

    keys = _keys(pattern, columns)
    if not pattern.counted and not (keys and only) and not (columns and pattern.results):
        if keys:
            return _lines(_matching(pattern, table), *closing)
        return _lines(_matching(pattern, only), table, *closing)

    # The graph is read once, in a subquery, and not once for each row of the table.
    found = _subquery(pattern, "?count" * pattern.counted, rows, columns, only)
    if pattern.voters:
        # With no columns it has no LIMIT, which would have Virtuoso count all voters for each row.
        found = _lines(found, _subquery(pattern.voters, "?voters", rows, [], only))
        if columns:  # else Virtuoso multiplies counts by the shares of the wrong rows
            wanted = " ".join(["?entity", *keys, *pattern.results, "?count ?voters"])
            found = braced(select(wanted, found, UNLIMITED))
    return _lines(found, table, *closing)


def _subquery(
    pattern: Pattern, count: str, rows: list[TableRow], columns: list[str], only: str
) -> str:
    """Each entity with what a table is joined on and, if `count` names it, the number of nodes."""
    keys = _keys(pattern, columns)
    found = _matching(pattern, only or (_table(keys, rows) if keys else ""))
    for key in keys if only else ():  # given two tables, engines try every pair of their rows
        values = dict.fromkeys(row[key] for _, row in rows)
        if len(values) <= _LONGEST_IN or key.startswith("?step"):
            found = _lines(found, _filter(f"{key} IN ({', '.join(values)})"))
    wanted = " ".join(["?entity", *keys, *pattern.results])
    unseen = UNLIMITED if columns else ""
    if not count:
        return braced(select(f"DISTINCT {wanted}", found, unseen))
    counted = f"{wanted} (COUNT(DISTINCT ?node) AS {count})"
    return braced(select(counted, found, f"GROUP BY {wanted} {unseen}".rstrip()))


def _matching(pattern: Pattern, start: str) -> str:
    return _lines(start, *pattern.triples, *pattern.binds, *map(_filter, pattern.filters))


def _keys(pattern: Pattern, columns: list[str]) -> list[str]:
    """The columns that stand in the pattern's triples."""
    terms = {term for triple in pattern.triples for term in triple.split()}
    return [slot for slot in columns if slot in terms and slot in pattern.slots]


def _concepts(slots: Iterable[str]) -> list[str]:
    return [slot for slot in slots if slot.startswith("?concept")]


def _kept_in_place(condition: Atom) -> tuple[Path, ...]:
    """The paths whose predicates never go into a table.

    Splitting a text is costly, so it is done once for a path and not once for a row. And given
    facts without their predicates, rdflib pairs every match of one with every match of the other.
    Virtuoso takes a vote without its predicates to be so costly that it refuses it.
    """
    kept = isinstance(condition, Vote) or isinstance(counted_tests(condition)[0], Words | Having)
    return tuple(read.path for read in reads_of(condition)) if kept else ()


def _reads_words(condition: Atom) -> bool:
    return isinstance(counted_tests(condition)[0], Words)


def _misleading(condition: Atom, slots: Iterable[str]) -> list[str]:
    """Slots that must not be constants in a walk from given entities. rdflib starts at the triple
    with the fewest variables, and would do so again for each entity."""
    starts = ["?end", "?node"] if len(condition.path) > 1 else ["?end"]
    if any(isinstance(step, AnyStep) for step in condition.path) and not _reads_words(condition):
        starts += ["?step2", "?step3", "?via"]
    return [slot for slot in slots if slot.startswith(tuple(starts))]


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _table(columns: list[str], rows: list[TableRow]) -> str:
    cells = dict.fromkeys(" ".join(row[slot] for slot in columns) for _, row in rows)
    return f"VALUES ({' '.join(columns)}) " + braced("\n".join(f"({row})" for row in cells))


def _filter(test: str) -> str:
    return f"FILTER({test})"
