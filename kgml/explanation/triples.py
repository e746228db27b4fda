"""The triples that make a condition true. Among several ways, the first in sorted order."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple, assert_never

import numpy as np

from kgml._util.arrays import (
    Ints,
    Matrix,
    distinct,
    expand_ranges,
    factorize,
    positions,
    rows_of,
    run_starts,
)
from kgml.conditions import (
    Anything,
    AtLeast,
    Atom,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Vote,
    Words,
    counted_tests,
    first_step,
    of_entity,
)
from kgml.rdf.graph import Graph, Triple
from kgml.rdf.paths import AnyStep, Step
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.truth.node_tests import passing
from kgml.truth.tracing import Tracer

MAX_NODES = 10  # of a count above this, only this many are shown


class _Ways(NamedTuple):
    """Ways from the nodes at one step of a path to passing nodes at its end, sorted by start."""

    start: Ints  # a position among the nodes at this step
    nodes: Ints  # a row for each way: the graph's nodes along it


def supporting_triples(
    condition: Atom, source: Source, entities: Sequence[str], language: str | None
) -> dict[str, tuple[Triple, ...]]:
    """For entities of which the condition is true. Links that only a server has seen, past a hub,
    are missing. For a vote, they are those of the voters in favour.
    """
    graph, path, tracer = source.graph, condition.path, Tracer(source, entities, language)
    match condition := of_entity(condition):
        case AtLeast(count):
            wanted = min(count, MAX_NODES)
        case Vote():
            wanted = MAX_NODES
        case _:
            assert_never(condition)
    test, trace = counted_tests(condition)[0], tracer.trace(path)
    ends = rows_of(passing(source, trace.nodes, [test]))
    ways = _Ways(ends, trace.nodes[ends, None])
    for depth in reversed(range(len(path))):
        before = tracer.trace(path[:depth]).nodes
        # One of the ends may turn out to be the entity itself, so keep one to spare.
        ways = _back(graph, ways, trace.links[depth], before, wanted + condition.others)
    if condition.others:
        others = ways.nodes[:, 0] != ways.nodes[:, -1]
        ways = _first(_Ways(ways.start[others], ways.nodes[others]), wanted)

    along = ways.nodes.T
    steps = [_links(graph, along[i], along[i + 1], step) for i, step in enumerate(path)]
    tails = _why_passing(source, distinct(ways.nodes[:, -1]), test)
    found = defaultdict[str, list[Triple]](list)
    for start, end, *links in zip(
        ways.start.tolist(), ways.nodes[:, -1].tolist(), *steps, strict=True
    ):
        found[entities[start]] += [*links, *tails.get(end, ())]
    return {entity: tuple(dict.fromkeys(triples)) for entity, triples in found.items()}


def _back(graph: Graph, ways: _Ways, links: Matrix, before: Ints, most: int) -> _Ways:
    """One step nearer the entities, with at most `most` distinct ends for each node there."""
    first = np.searchsorted(ways.start, np.arange(links.shape[1] + 1))
    link, way = expand_ranges(first[links.indices], np.diff(first)[links.indices])
    start = rows_of(links)[link]
    via, end = (_ranks(graph, ways.nodes[:, i])[way] for i in (0, -1))
    order = np.lexsort((via, end, start))
    order = order[run_starts(start[order]) | run_starts(end[order])]
    nodes = np.column_stack([before[start[order]], ways.nodes[way[order]]])
    return _first(_Ways(start[order], nodes), most)


def _first(ways: _Ways, most: int) -> _Ways:
    kept = np.arange(len(ways.start)) - np.searchsorted(ways.start, ways.start) < most
    return _Ways(ways.start[kept], ways.nodes[kept])


def _ranks(graph: Graph, nodes: Ints) -> Ints:
    """Numbers that sort as the nodes' terms do, which their ids don't."""
    each, position = factorize(nodes)
    terms = graph.terms_of(each)
    return np.argsort(sorted(range(len(terms)), key=terms.__getitem__))[position]


def _links(graph: Graph, starts: Ints, ends: Ints, step: Step | AnyStep) -> list[Triple]:
    if isinstance(step, Step):
        steps = [step] * len(starts)
    else:
        excluded, inverse = set(step.excluded), step.inverse
        steps = _steps(
            graph, starts, ends, lambda s: s.inverse == inverse and s.predicate not in excluded
        )
    return _triples(graph, starts, steps, ends)


def _triples(graph: Graph, starts: Ints, steps: Sequence[Step], ends: Ints) -> list[Triple]:
    return [
        (end, step.predicate, start) if step.inverse else (start, step.predicate, end)
        for start, step, end in zip(
            graph.terms_of(starts), steps, graph.terms_of(ends), strict=True
        )
    ]


def _steps(graph: Graph, starts: Ints, ends: Ints, allowed: Callable[[Step], bool]) -> list[Step]:
    """For pairs of linked nodes, the first allowed step between them."""
    nodes = distinct(starts)
    owner, step_ids, _ = graph.degrees(nodes)
    seen = {graph.step(step_id): step_id for step_id in distinct(step_ids).tolist()}
    steps = sorted(filter(allowed, seen), key=lambda step: (step.inverse, step.predicate))
    rank = np.full(2 * len(graph.predicates), -1)
    rank[[seen[step] for step in steps]] = np.arange(len(steps))
    owner, step_ids = owner[rank[step_ids] >= 0], step_ids[rank[step_ids] >= 0]
    link, reached = graph.follow(nodes[owner], step_ids)
    pairs, pair = factorize(starts * len(graph.terms) + ends)
    met = positions(pairs, nodes[owner[link]] * len(graph.terms) + reached)
    best = np.full(len(pairs), len(steps))
    np.minimum.at(best, met[met >= 0], rank[step_ids[link]][met >= 0])
    return [steps[i] for i in best[pair].tolist()]


def _why_passing(source: Source, nodes: Ints, test: Test) -> dict[int, list[Triple]]:
    """For nodes that pass the test, the further triples that it takes."""
    match test:
        case Under(_, hierarchy):
            return _chains(source, nodes, test) if hierarchy and len(nodes) else {}
        case Member(via, of):
            return _onward(source, nodes, Step(via), of)
        case Anything() | Resource() | Is() | Range() | Words():
            return {}
        case Having():
            found = [_onward(source, nodes, *first_step(fact)) for fact in test.facts]
            return {node: [t for each in found for t in each[node]] for node in nodes.tolist()}
        case _:
            assert_never(test)


def _onward(source: Source, nodes: Ints, step: Step, test: Test) -> dict[int, list[Triple]]:
    """From each node, the shortest way by the step to a node that passes, and why it does."""
    graph = source.graph
    owner, reached = source.follow(nodes, step)
    values, value = factorize(reached)
    fitting = rows_of(passing(source, values, [test]))
    tails = _why_passing(source, values[fitting], test)
    length = np.array([len(tails.get(node, ())) for node in values.tolist()], np.int64)
    order = np.lexsort((_ranks(graph, reached), length[value], owner))
    order = order[positions(fitting, value[order]) >= 0]
    order = order[run_starts(owner[order])]
    starts, ends = nodes[owner[order]], reached[order]
    links = _links(graph, starts, ends, step)
    return {
        start: [link, *tails.get(end, ())]
        for start, end, link in zip(starts.tolist(), ends.tolist(), links, strict=True)
    }


def _chains(source: Source, nodes: Ints, test: Under) -> dict[int, list[Triple]]:
    """A shortest way up the hierarchy from each node."""
    import networkx as nx

    graph, closure = source.graph, ancestors(source, nodes, test.hierarchy)
    top = int(graph.find([test.concept])[0])
    order = np.argsort(_ranks(graph, closure.lower), stable=True)
    downwards = nx.DiGraph(
        zip(closure.upper[order].tolist(), closure.lower[order].tolist(), strict=True)
    )
    downwards.add_node(top)
    upper, lower = np.array(list(nx.bfs_edges(downwards, top)), np.int64).reshape(-1, 2).T
    steps = _steps(graph, lower, upper, test.hierarchy.__contains__)
    chains: dict[int, list[Triple]] = {top: []}
    links = _triples(graph, lower, steps, upper)
    for node, parent, link in zip(lower.tolist(), upper.tolist(), links, strict=True):
        chains[node] = [link, *chains[parent]]
    return chains
