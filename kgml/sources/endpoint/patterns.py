"""Graph patterns for the links of many nodes, including those that SPARQL can't name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import compress
from typing import NamedTuple

from kgml.rdf.serializer import escaped, is_writable, quoted
from kgml.rdf.text import EVERY_LANGUAGE
from kgml.sources.base import ANY_LINK, step_of

NO_LITERALS = "FILTER(!BOUND(?o) || !isLiteral(?o))"


class Route(NamedTuple):
    """How a query reaches a node: by its IRI or, for a blank node, by steps from an IRI."""

    iris: tuple[str, ...]  # the start, then each step's predicate
    inverse: tuple[bool, ...] = ()

    def then(self, predicate: str, inverse: bool) -> "Route":
        return Route((*self.iris, predicate), (*self.inverse, inverse))


class EdgeRequest(NamedTuple):
    """The links of a node: by one step or, with no predicate, all of them in both directions."""

    route: Route
    predicate: str = ""
    inverse: bool = False


def links(requests: Sequence[EdgeRequest], makes_invalid_iris: Callable[[], bool]) -> str:
    """Binds ?s to each node, ?p to a predicate, and ?o or, backwards, ?i to the other end.

    A route may lead to more blank nodes than the one that is meant.
    """
    groups = defaultdict(list)
    for route, predicate, inverse in requests:
        iris = (*route.iris, predicate) if predicate else route.iris
        writable = tuple(map(is_writable, iris))
        # A server that can look an invalid IRI up gets a block for each. Others scan once for all.
        apart = not all(writable) and makes_invalid_iris()
        invalid = tuple(iri for iri in iris if not is_writable(iri)) if apart else ()
        for way in (inverse,) if predicate else (False, True):
            groups[route.inverse, way, writable, invalid].append(iris)

    blocks = []
    for (turns, inverse, writable, _), rows in groups.items():
        nodes = [*(f"?n{i}" for i in range(len(turns))), "?s"]
        names = [nodes[0], *(f"?p{i}" for i in range(len(turns))), "?p"][: len(writable)]
        block = ""
        if any(writable):
            values = dict.fromkeys(f"(<{'> <'.join(compress(row, writable))}>)" for row in rows)
            block = f"VALUES ({' '.join(compress(names, writable))}) {{ {' '.join(values)} }} "
        for i, back in enumerate(turns):
            start, end = (nodes[i + 1], nodes[i]) if back else (nodes[i], nodes[i + 1])
            block += f"{start} ?p{i} {end} . "
        block += "?i ?p ?s ." if inverse else "?s ?p ?o ."
        block += "".join(f" FILTER(isBlank({node}))" for node in nodes[1:])
        for column, name in enumerate(names):
            if not writable[column]:
                iris = tuple(dict.fromkeys(row[column] for row in rows))
                block += _among(name, iris, makes_invalid_iris())
        blocks.append(block)
    return union(blocks)


def having(given: str, makes_invalid_iris: Callable[[], bool]) -> str:
    """Binds ?i to each node that has what `Source.select` takes as `having`."""
    if given == ANY_LINK:
        return "{ ?i ?has ?value } UNION { ?value ?has ?i } FILTER(!isLiteral(?value))"
    step = step_of(given)
    link = "?value {} ?i ." if step.inverse else "?i {} ?value ."
    if is_writable(step.predicate):
        return link.format(escaped(step.predicate))
    return link.format("?has") + _among("?has", [step.predicate], makes_invalid_iris())


def in_language(language: str | None) -> str:
    """Keeps every ?o but the literals that are tagged with another language."""
    if not language:
        return ""
    tags = (f"!LANGMATCHES(LANG(?o), {quoted(tag)})" for tag in (language, EVERY_LANGUAGE))
    other = f'isLiteral(?o) && LANG(?o) != "" && {" && ".join(tags)}'
    return f"FILTER(!BOUND(?o) || !({other}))"


def union(blocks: Sequence[str]) -> str:
    return "\nUNION ".join(f"{{ {block} }}" for block in blocks)


def _among(variable: str, invalid: Sequence[str], can_be_made: bool) -> str:
    if can_be_made:
        return f" FILTER({' || '.join(f'{variable} = {escaped(iri)}' for iri in invalid)})"
    return f" FILTER(isIRI({variable}) && STR({variable}) IN ({', '.join(map(quoted, invalid))}))"
