"""Graph patterns for the links of many nodes, including those that SPARQL can't name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kgml.sparql.terms import escaped, is_writable, quoted


class Route(NamedTuple):
    """How a query reaches a node: by its IRI or, for a blank node, by steps from an IRI."""

    iris: tuple[str, ...]  # the start, then each step's predicate
    inverse: tuple[bool, ...] = ()

    def then(self, predicate: str, inverse: bool) -> "Route":
        return Route((*self.iris, predicate), (*self.inverse, inverse))


class Ask(NamedTuple):
    """The links of a node: by one step or, with no predicate, all of them in both directions."""

    route: Route
    predicate: str = ""
    inverse: bool = False


def links(asks: Sequence[Ask], makes_invalid_iris: Callable[[], bool]) -> str:
    """Binds ?s to each node, ?p to a predicate, and ?o or, backwards, ?i to the other end.

    A route may lead to more blank nodes than the one that is meant.
    """
    groups = defaultdict(list)
    for route, predicate, inverse in asks:
        iris = (*route.iris, predicate) if predicate else route.iris
        writable = all(map(is_writable, iris))
        for way in (inverse,) if predicate else (False, True):
            groups[route.inverse, bool(predicate), way, writable].append(iris)

    blocks = []
    for (turns, has_predicate, inverse, writable), rows in groups.items():
        nodes = [*(f"?n{i}" for i in range(len(turns))), "?s"]
        names = [nodes[0], *(f"?p{i}" for i in range(len(turns))), *["?p"] * has_predicate]
        pattern = ""
        for i, back in enumerate(turns):
            start, end = (nodes[i + 1], nodes[i]) if back else (nodes[i], nodes[i + 1])
            pattern += f"{start} ?p{i} {end} . "
        pattern += "?i ?p ?s ." if inverse else "?s ?p ?o ."
        pattern += "".join(f" FILTER(isBlank({node}))" for node in nodes[1:])
        distinct = dict.fromkeys(rows)
        if writable:
            values = " ".join(f"(<{'> <'.join(row)}>)" for row in distinct)
            blocks.append(f"VALUES ({' '.join(names)}) {{ {values} }} {pattern}")
        else:
            tests = (
                " && ".join(equals(n, iri, makes_invalid_iris) for n, iri in zip(names, row))  # noqa: B905
                for row in distinct
            )
            blocks += [f"{pattern} FILTER({test})" for test in tests]
    return union(blocks)


def having(predicate: str, makes_invalid_iris: Callable[[], bool]) -> str:
    """Binds ?i to each subject of the predicate."""
    if is_writable(predicate):
        return f"?i {escaped(predicate)} ?value ."
    return f"?i ?has ?value FILTER({equals('?has', predicate, makes_invalid_iris)})"


def equals(variable: str, iri: str, makes_invalid_iris: Callable[[], bool]) -> str:
    if is_writable(iri) or makes_invalid_iris():
        return f"{variable} = {escaped(iri)}"
    return f"isIRI({variable}) && STR({variable}) = {quoted(iri)}"  # which no index can serve


def in_language(language: str | None) -> str:
    """Keeps every ?o but the literals that are tagged with another language."""
    if not language:
        return ""
    other = f'isLiteral(?o) && LANG(?o) != "" && !LANGMATCHES(LANG(?o), {quoted(language)})'
    return f"FILTER(!BOUND(?o) || !({other}))"


def union(blocks: Sequence[str]) -> str:
    return "\nUNION ".join(f"{{ {block} }}" for block in blocks)
