"""Columns of two facts about one node, such as an observation's code and its value.

One fact, the *qualifier*, picks some of the nodes that a path reaches, and the path goes one step
further from only those. Such qualified paths make a frontier like any other, with the same columns.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from kgml._util.arrays import (
    NONE,
    Bools,
    Ints,
    Matrix,
    distinct,
    expand_ranges,
    factorize,
    incidence,
    ones_like,
    only_rows,
    positions,
    rows_of,
    run_starts,
)
from kgml.conditions import AtLeast, Is, Test, Under
from kgml.features.blocks import Numbers, count_block, number_blocks
from kgml.features.budget import fitting
from kgml.features.concepts import Concepts, concept_test
from kgml.features.frontier import Frontier, Paths
from kgml.features.table import Block, Kind
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.terms import is_literal
from kgml.sources.base import Source

_MIN_MEAN_NODES = 1.2  # with one node each, two facts are about the same node anyway
_MAX_MEAN_VALUES = 1.5  # of a step at a node that has it: more make a list, not a field


class Facts(NamedTuple):
    """What the walk has found out about the nodes of `before`."""

    selves: Ints  # the entities' own nodes
    before: Frontier
    frontier: Frontier  # one step further
    classes: Concepts | None  # of the path nodes of `before`; the rest are of `frontier`
    named: Bools  # the values that a condition may name
    concepts: list[Concepts]
    numbers: Numbers


class _Qualifiers(NamedTuple):
    holders: Matrix  # path nodes of `before` by qualifiers
    path: Ints  # the frontier's path whose last step each tests; -1 for a class
    step: list[Step | AnyStep]
    test: list[Test]


class _Narrowed(NamedTuple):
    frontier: Frontier  # of qualified paths
    qualifiers: list[AtLeast]  # by path
    end: Ints  # by path node: its place in the whole frontier


def pair_blocks(
    facts: Facts, source: Source, min_support: int, limit: int
) -> tuple[list[Block], Paths]:
    """The blocks, and the paths to nodes that have too many pairs of facts for all to be offered.

    `limit` bounds the pairs, each counted once for every entity that reaches its node.
    """
    links = _links_of_fields(facts)
    if not links.nnz:
        return [], facts.before.paths.only(NONE)
    qualifiers = _qualifiers(facts, links, source, min_support)
    holders, crowded = _affordable(facts.before, qualifiers, links, limit)
    narrowed = _narrowed(facts, qualifiers._replace(holders=holders), links, min_support)
    blocks = _blocks(facts, narrowed, source, min_support) if narrowed.qualifiers else ()
    qualified_blocks = [replace(block, qualifiers=narrowed.qualifiers) for block in blocks]
    return qualified_blocks, facts.before.paths.only(crowded)


def _narrowed(facts: Facts, qualifiers: _Qualifiers, links: Matrix, min_support: int) -> _Narrowed:
    before, frontier, holders = facts.before, facts.frontier, qualifiers.holders
    # Each link of a node, once for each qualifier that the node has.
    node = rows_of(holders)
    held, link = expand_ranges(links.indptr[node], np.diff(links.indptr)[node])
    node, qualifier, end = node[held], holders.indices[held], links.indices[link]
    # Two values make one pair, in which the step with fewer values qualifies the other.
    sizes = np.bincount(frontier.path, minlength=len(frontier.paths))
    rank = np.append(np.argsort(np.argsort(sizes, stable=True)), -1)
    first, second = rank[qualifiers.path[qualifier]], rank[frontier.path[end]]
    is_number = np.bincount(facts.numbers.path_node, minlength=len(frontier.node)) > 0
    kept = (first < second) | (is_number[end] & (first != second))
    node, qualifier, end = node[kept], qualifier[kept], end[kept]

    keys, pair = factorize(frontier.path[end] * len(qualifiers.test) + qualifier)
    path, qualifier = np.divmod(keys, max(len(qualifiers.test), 1))
    having_both = incidence(node, pair, (len(before.node), len(keys)))
    kept = _says_more(facts, having_both, path, min_support)[pair]
    offered, pair = factorize(pair[kept])
    keys, reached = factorize(pair * len(frontier.node) + end[kept])
    pair, end = np.divmod(keys, len(frontier.node))
    incoming = incidence(node[kept], reached, (len(before.node), len(keys)))
    narrowed = Frontier(
        frontier.paths.only(path[offered]),
        pair,
        frontier.node[end],
        incoming,
        ones_like(before.reach @ incoming),
    )
    asked = [
        AtLeast(1, (qualifiers.step[i],), qualifiers.test[i]) for i in qualifier[offered].tolist()
    ]
    return _Narrowed(narrowed, asked, end)


def _links_of_fields(facts: Facts) -> Matrix:
    """Of `frontier.incoming`, the links that may be half of a pair."""
    before, frontier, paths = facts.before, facts.frontier, facts.frontier.paths
    node, end = rows_of(frontier.incoming), frontier.incoming.indices
    several = (before.mean_reached >= _MIN_MEAN_NODES) & ~before.paths.by_any_predicate
    several &= ~_leads_back(before, facts.selves)
    offered = several[paths.parent] & ~paths.by_any_predicate & ~paths.turning_back
    kept = offered[frontier.path[end]]
    node, end = node[kept], end[kept]
    path = frontier.path[end]
    having = np.bincount(path, run_starts(node) | run_starts(path), len(paths))
    is_field = np.bincount(path, minlength=len(paths)) <= _MAX_MEAN_VALUES * having
    testable = facts.named.copy()
    testable[facts.numbers.path_node] = True
    for concepts in facts.concepts:
        testable[concepts.path_node] = True
    kept = is_field[path] & testable[end]
    return incidence(node[kept], end[kept], frontier.incoming.shape)


def _leads_back(frontier: Frontier, selves: Ints) -> Bools:
    """For each path, whether most entities that have it reach themselves, as by a sibling's
    sibling. Facts about such a node would mostly be the entity's own, said obscurely."""
    row, path = rows_of(frontier.reach), frontier.path[frontier.reach.indices]
    back = np.bincount(
        path, frontier.node[frontier.reach.indices] == selves[row], len(frontier.paths)
    )
    reached = np.bincount(path, minlength=len(frontier.paths))
    return np.asarray(2 * back * frontier.mean_reached > reached)


def _qualifiers(facts: Facts, links: Matrix, source: Source, min_support: int) -> _Qualifiers:
    """The classes, values and concepts that enough nodes have, in an order that their ids don't
    decide. Of those that the same nodes have, only the first."""
    before, frontier, graph = facts.before, facts.frontier, source.graph
    holders: list[Matrix] = []
    paths: list[Ints] = []
    tests: list[Test] = []

    def common(having: Matrix) -> Ints:
        return np.flatnonzero(before.support @ having >= min_support)

    def add_concepts(concepts: Concepts, of_ends: bool) -> None:
        at, names = concepts.frontier, concepts.names
        keys, column = factorize(at.path[concepts.path_node] * len(names) + concepts.concept)
        having = incidence(concepts.path_node, column, (len(at.node), len(keys)))
        having = ones_like(links @ having) if of_ends else only_rows(having, has_links)
        kept = common(having)
        path, concept = np.divmod(keys[kept], max(len(names), 1))
        holders.append(having[:, kept])
        paths.append(path if of_ends else np.full(len(kept), -1))
        tests.extend(concept_test(concepts.hierarchy, False, names[i]) for i in concept.tolist())

    has_links = np.diff(links.indptr) > 0
    if facts.classes:
        add_concepts(facts.classes, of_ends=False)
    ends = common(links)
    ends = ends[facts.named[ends]]
    values = sorted(zip(graph.terms_of(frontier.node[ends]), ends.tolist(), strict=True))
    values.sort(key=lambda value: is_literal(value[0]))  # a code before its label
    ends = np.array([end for _, end in values], np.int64)
    holders.append(links[:, ends])
    paths.append(frontier.path[ends])
    tests.extend(Is(term) for term, _ in values)
    for concepts in facts.concepts:
        add_concepts(concepts, of_ends=True)

    having = csr_array(hstack(holders, format="csr"))
    noise = np.random.default_rng(0).integers(2**63, size=len(before.node))
    kept = np.sort(np.unique(noise @ having, return_index=True)[1])
    path, typed = np.concatenate(paths)[kept], Step(source.profile.type_predicate)
    steps = [typed if i < 0 else frontier.paths[i][-1] for i in path.tolist()]
    return _Qualifiers(having[:, kept], path, steps, [tests[i] for i in kept.tolist()])


def _affordable(
    before: Frontier, qualifiers: _Qualifiers, links: Matrix, limit: int
) -> tuple[Matrix, Ints]:
    """The holders of the qualifiers that fit the limit, and the paths that lose some.

    The qualifiers of one step on one path go together, and small nodes come first.
    """
    holders, linked = qualifiers.holders, np.diff(links.indptr)
    node, qualifier = rows_of(holders), holders.indices
    # What is true of every node on a path, such as a status of "final", picks none out.
    nodes = np.bincount(before.path, linked > 0)[before.path[node]]
    telling = np.bincount(qualifier)[qualifier] < nodes
    node, qualifier = node[telling], qualifier[telling]
    keys, group = factorize(
        (qualifiers.path[qualifier] + 1) * len(before.paths) + before.path[node]
    )
    path, support = keys % len(before.paths), before.support[node]
    cost = np.bincount(group, support * linked[node])
    size = np.bincount(path, cost) / np.maximum(np.bincount(path[group], support), 1)
    fits = fitting(np.lexsort((-cost, size[path])), cost, limit)
    kept = incidence(node[fits[group]], qualifier[fits[group]], holders.shape)
    return kept, distinct(path[~fits])


def _says_more(facts: Facts, having_both: Matrix, path: Ints, min_support: int) -> Bools:
    """For each qualifier with a path, whether enough entities take the path both through nodes
    with the qualifier and through others. For the rest, the two facts apart say as much."""
    before, frontier = facts.before, facts.frontier
    ends = np.flatnonzero(np.isin(frontier.path, path))
    to_path = incidence(ends, frontier.path[ends], (len(frontier.node), len(frontier.paths)))
    with_step = before.reach @ ones_like(frontier.incoming @ to_path)
    with_step.sort_indices()
    with_both = before.reach @ having_both
    pair = with_both.indices
    others = with_step[rows_of(with_both), path[pair]] > with_both.data if len(pair) else NONE
    return np.asarray(np.bincount(pair, others, len(path)) >= min_support)


def _blocks(facts: Facts, paired: _Narrowed, source: Source, min_support: int) -> Iterator[Block]:
    narrowed, _, end = paired
    named = np.flatnonzero(facts.named[end])
    values = named, narrowed.node[named]
    yield count_block(narrowed, Kind.VALUE, values, source.graph.terms, Is, min_support)
    for concepts in facts.concepts:
        shape = len(facts.frontier.node), len(concepts.names)
        above = incidence(concepts.path_node, concepts.concept, shape)[end]
        under, make_test = (
            (rows_of(above), above.indices),
            partial(Under, hierarchy=concepts.hierarchy),
        )
        yield count_block(narrowed, Kind.VALUE, under, concepts.names, make_test, min_support, int)
    numbers = facts.numbers
    found = positions(numbers.path_node, end)
    path_node, found = np.flatnonzero(found >= 0), found[found >= 0]
    measured = Numbers(path_node, numbers.scale[found], numbers.value[found], numbers.scales)
    yield from number_blocks(narrowed, measured, min_support)
