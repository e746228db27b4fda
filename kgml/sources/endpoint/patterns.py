"""Graph patterns for the links of many nodes, including those that SPARQL can't name."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from kgml.rdf.serializer import escaped, is_writable, quoted
from kgml.rdf.text import EVERY_LANGUAGE
from kgml.sources.base import ANY_LINK, step_of


class Route(NamedTuple):
    """How a query reaches a node: by its IRI or, for a blank node, by steps from an IRI."""

    iris: tuple[str, ...]  # the start, then each step's predicate
    inverse: tuple[bool, ...] = ()

    def then(self, predicate: str, inverse: bool) -> "Route":
        return Route((*self.iris, predicate), (*self.inverse, inverse))


class EdgeRequest(NamedTuple):
    """The links of a node in one direction: by one predicate or, with none, by all."""

    route: Route
    predicate: str = ""
    inverse: bool = False

    @property
    def way(self) -> tuple[tuple[str, ...], tuple[bool, ...]]:
        """All predicates and directions from the start. Requests that share them share a block."""
        return (*self.route.iris[1:], self.predicate), (*self.route.inverse, self.inverse)

    def order(self) -> tuple[tuple[str, ...], tuple[bool, ...], str]:
        return *self.way, self.route.iris[0]

    def __str__(self) -> str:
        node = "a blank node near " * bool(self.route.inverse) + self.route.iris[0]
        by = f" by {self.predicate}" if self.predicate else ""
        return f"the links {'to' if self.inverse else 'from'} {node}{by}"


def links(
    requests: Sequence[EdgeRequest],
    makes_invalid_iris: Callable[[], bool],
    backwards_to: str = "?i",
) -> str:
    """Binds ?s to each node, ?p to a predicate, and ?o or, backwards, ?i to the other end.

    Predicates are constants: given in VALUES, they make QLever scan its whole store.
    A route may lead to more blank nodes than the one that is meant.
    """
    groups = defaultdict(list)
    for request in requests:
        start = request.route.iris[0]
        # A server that can look an invalid IRI up gets a block for each. Others scan once for all.
        is_valid = is_writable(start)
        apart = start if not is_valid and makes_invalid_iris() else ""
        groups[request.way, is_valid, apart].append(start)

    blocks = []
    for ((predicates, turns), is_valid, _), starts in groups.items():
        nodes = [*(f"?n{i}" for i in range(len(turns) - 1)), "?s"]
        nodes.append(backwards_to if turns[-1] else "?o")
        names = [*(f"?p{i}" for i in range(len(turns) - 1)), "?p"]
        block = f"VALUES {nodes[0]} {{ <{'> <'.join(starts)}> }} " if is_valid else ""
        after = "".join(f" FILTER(isBlank({node}))" for node in nodes[1:-1])
        after += "" if is_valid else _among(nodes[0], starts, makes_invalid_iris())
        for i, (name, predicate, back) in enumerate(zip(names, predicates, turns, strict=True)):
            subject, value = (nodes[i + 1], nodes[i]) if back else (nodes[i], nodes[i + 1])
            is_constant = bool(predicate) and is_writable(predicate)
            block += f"{subject} {f'<{predicate}>' if is_constant else name} {value} . "
            if predicate and not is_constant:
                after += _among(name, [predicate], makes_invalid_iris())
        # Virtuoso can't compile a UNION whose groups have both a FILTER and a BIND.
        block = f"{{ {block}{after} }} " if after else block
        blocks.append(f"{block}BIND(<{predicate}> AS ?p)" if is_constant else block)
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
