"""Many conditions in one pattern: a UNION of blocks, each with a table of similar conditions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kgml.conditions import AtLeast, Atom, Member, Vote, Words
from kgml.messages import KgmlError
from kgml.rdf.paths import AnyStep
from kgml.rdf.serializer import Serializer, escaped, is_writable, quoted
from kgml.sparql.patterns import Pattern

MAX_ROWS = 4000  # Virtuoso takes no longer VALUES
_MAX_BLOCKS = 40  # past this, predicates go into the tables too, for fewer and larger blocks
_LONGEST_IN = 100  # some engines try each member in turn
_UNLIMITED = "LIMIT 2000000000"  # keeps Virtuoso from moving a table into a subquery
_WIDEST_UNION = 20  # rdflib recurses once for each member

TableRow = tuple[AtLeast, dict[str, str]]


def blocks_for(tagged: Iterable[tuple[Atom, str]], spell: Serializer, only: str = "") -> list[str]:
    """Patterns that bind ?entity and ?tag wherever a condition with that tag is true.

    Pairs may repeat. `only` is a pattern that narrows ?entity in each block.
    """
    by_path: dict[object, list[TableRow]] = defaultdict(list)
    by_shape: dict[object, list[TableRow]] = defaultdict(list)
    for whole, tag in tagged:
        if isinstance(whole, Vote):
            raise KgmlError("A vote can't be written in SPARQL yet.")
        for condition in _one_form_each(whole):
            pattern = Pattern(condition, spell)
            shape = (
                *pattern.slots,
                *pattern.triples,
                *pattern.binds,
                *pattern.filters,
                *pattern.comparisons,
            )
            row = condition, pattern.slots | {"?tag": tag}
            by_path[shape, condition.path, pattern.slots.get("?concept")].append(row)
            # Splitting a text is costly, so it is done once for a path and not once for a row.
            by_shape[shape, isinstance(condition.test, Words) and condition.path].append(row)
    groups = by_path if len(by_path) <= _MAX_BLOCKS else by_shape
    return [
        _block(rows[start : start + MAX_ROWS], spell, only)
        for rows in groups.values()
        for start in range(0, len(rows), MAX_ROWS)
    ]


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


def _one_form_each(condition: AtLeast) -> Iterator[AtLeast]:
    if isinstance(test := condition.test, Words):
        yield from (replace(condition, test=replace(test, forms=(form,))) for form in test.forms)
    else:
        yield condition


def _block(rows: list[TableRow], spell: Serializer, only: str) -> str:
    condition, first = rows[0]
    columns = [slot for slot in first if any(row[slot] != first[slot] for _, row in rows)]
    if only and ("?concept" in columns or "?concept" not in first):
        columns += [slot for slot in _misleading(condition) if slot in first.keys() - columns]
    pattern = Pattern(condition, spell, inline=first.keys() - columns)
    keys = [slot for slot in columns if any(slot in triple.split() for triple in pattern.triples)]
    closing = [*map(_filter, pattern.comparisons)]
    closing += [] if "?tag" in columns else [f"BIND({first['?tag']} AS ?tag)"]

    table = _table(columns, rows) if columns else ""

    def matching(start: str) -> str:
        filters = map(_filter, pattern.filters)
        return _lines(start, *pattern.triples, *pattern.binds, *filters)

    if condition.count == 1 and not (keys and only) and not (columns and pattern.results):
        return (
            _lines(matching(table), *closing) if keys else _lines(matching(only), table, *closing)
        )

    # The graph is read once, in a subquery, and not once for each row of the table.
    found = matching(only or (_table(keys, rows) if keys else ""))
    for key in keys if only else ():  # given two tables, engines try every pair of their rows
        values = dict.fromkeys(row[key] for _, row in rows)
        if len(values) <= _LONGEST_IN or key.startswith("?step"):
            found = _lines(found, _filter(f"{key} IN ({', '.join(values)})"))
    wanted = " ".join(["?entity", *keys, *pattern.results])
    unseen = _UNLIMITED if columns else ""
    if condition.count > 1:
        counted = f"{wanted} (COUNT(DISTINCT ?node) AS ?count)"
        inner = select(counted, found, f"GROUP BY {wanted} {unseen}".rstrip())
    else:
        inner = select(f"DISTINCT {wanted}", found, unseen)
    return _lines(braced(inner), table, *closing)


def _misleading(condition: AtLeast) -> list[str]:
    """Slots that must not be constants in a walk from given entities. rdflib starts at the triple
    with the fewest variables, and would do so again for each entity."""
    if len(condition.path) == 1 and not isinstance(condition.test, Member):
        return []
    through_any = any(isinstance(step, AnyStep) for step in condition.path)
    ends = ["?kind" if isinstance(condition.test, Member) else "?node"]
    return ends + ["?step2", "?step3", "?via"] * (
        through_any and not isinstance(condition.test, Words)
    )


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))


def _table(columns: list[str], rows: list[TableRow]) -> str:
    cells = dict.fromkeys(" ".join(row[slot] for slot in columns) for _, row in rows)
    return f"VALUES ({' '.join(columns)}) " + braced("\n".join(f"({row})" for row in cells))


def _filter(test: str) -> str:
    return f"FILTER({test})"
