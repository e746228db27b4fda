"""Columns of two facts about one node, such as an observation's code and its value.

One fact, the *qualifier*, picks some of the nodes that a path reaches, and the path goes on from
only those. Such qualified paths make a frontier like any other, with the same columns.

A fact has one step, or two if it goes through a *part* of the node, as to a quantity's value.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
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
from kgml.conditions.qualifiers import Qualifier
from kgml.features.blocks import Numbers, count_block, number_blocks
from kgml.features.budget import fitting
from kgml.features.concepts import Concepts, concept_test
from kgml.features.frontier import Frontier
from kgml.features.settings import MAX_DEPTH, MAX_PATHS
from kgml.features.table import Block, Kind
from kgml.rdf.paths import Path, Step
from kgml.rdf.terms import is_literal
from kgml.sources.base import Source

_MIN_MEAN_NODES = 1.2  # with one node each, two facts are about the same node anyway
_MAX_MEAN_VALUES = 1.5  # of a step at a node that has it: more make a list, not a field
_MAX_MEAN_OWNERS = 1.05  # of the nodes that a step leads to, if they are parts


class Facts(NamedTuple):
    """What the walk has found out about the nodes of `before`."""

    selves: Ints  # the entities' own nodes
    before: Frontier
    frontier: Frontier  # further on; its incoming links start at `before`
    classes: Concepts | None  # of the path nodes of `before`; the rest are of `frontier`
    named: Bools  # the values that a condition may name
    codes: Bools  # the numbers that a qualifier may name too
    concepts: list[Concepts]
    numbers: Numbers


class _Fields(NamedTuple):
    """The facts of one length that may be half of a pair."""

    facts: Facts
    links: Matrix  # some of `facts.frontier.incoming`
    first_step: Ints  # by path: a number for the step by which it leaves the node

    @property
    def rank(self) -> Ints:
        """By path, a number that rises with its values, and that no other path has."""
        paths, path = self.facts.frontier.paths, self.facts.frontier.path
        sizes = np.bincount(path, minlength=len(paths))
        return np.asarray(
            (sizes * (MAX_DEPTH + 1) + paths.depth) * MAX_PATHS + np.arange(len(paths))
        )


class _Qualifiers(NamedTuple):
    holders: Matrix  # path nodes of `before` by qualifiers
    path: Ints  # the frontier's path whose end each tests; -1 for a class
    rank: Ints  # of that path; -1 for a class
    first_step: Ints  # likewise
    is_number: Bools  # whether it names a number that may be a measurement, and no code
    made: Callable[[int], Qualifier]  # on demand, since few are offered


class _Narrowed(NamedTuple):
    frontier: Frontier  # of qualified paths
    qualifiers: list[Qualifier]  # by path
    end: Ints  # by path node: its place in the whole frontier


def pair_blocks(
    facts: Facts, earlier: Facts | None, source: Source, min_support: int, limit: int
) -> tuple[list[Block], list[Path]]:
    """The blocks, and the paths to nodes that have too many pairs of facts for all to be offered.

    `earlier` are the facts of the depth before, whose nodes may have parts. `limit` bounds the
    pairs of one shape, each counted once for every entity that reaches its node.
    """
    own = _fields(facts)
    shapes = [(own, [own])] if own.links.nnz else []
    if earlier and (far := _fields_of_parts(earlier, facts)).links.nnz:
        near = _fields(earlier)
        shapes += [(near, [far]), (far, [near, far])]
    blocks, crowded = list[Block](), list[Path]()
    for first, seconds in shapes:
        before = first.facts.before
        qualifiers = _qualifiers(first, seconds, source, min_support)
        for second in seconds:
            holders, losing = _affordable(before, qualifiers, second.links, limit)
            narrowed = _narrowed(second, qualifiers._replace(holders=holders), min_support)
            found = _blocks(second.facts, narrowed, source, min_support)
            if narrowed.qualifiers:
                blocks += [replace(block, qualifiers=narrowed.qualifiers) for block in found]
            crowded += [before.paths[i] for i in losing]
    return blocks, crowded


def _narrowed(fields: _Fields, qualifiers: _Qualifiers, min_support: int) -> _Narrowed:
    facts, links, _ = fields
    before, frontier, holders = facts.before, facts.frontier, qualifiers.holders
    # Each link of a node, once for each qualifier that the node has.
    node = rows_of(holders)
    held, link = expand_ranges(links.indptr[node], np.diff(links.indptr)[node])
    node, qualifier, end = node[held], holders.indices[held], links.indices[link]
    # Two values make one pair, in which the step with fewer values qualifies the other.
    kept = qualifiers.rank[qualifier] < fields.rank[frontier.path[end]]
    is_number = np.bincount(facts.numbers.path_node, minlength=len(frontier.node)) > 0
    kept |= is_number[end] & ~qualifiers.is_number[qualifier]
    kept &= qualifiers.first_step[qualifier] != fields.first_step[frontier.path[end]]
    node, qualifier, end = node[kept], qualifier[kept], end[kept]

    keys, pair = factorize(frontier.path[end] * len(qualifiers.path) + qualifier)
    path, qualifier = np.divmod(keys, max(len(qualifiers.path), 1))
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
    return _Narrowed(narrowed, list(map(qualifiers.made, qualifier[offered].tolist())), end)


def _fields(facts: Facts) -> _Fields:
    links = _links_by(facts.frontier, _leaves_one_of_several(facts), _testable(facts))
    return _Fields(facts, links, np.arange(len(facts.frontier.paths)))


def _fields_of_parts(earlier: Facts, facts: Facts) -> _Fields:
    """The facts about the parts of the `earlier` nodes, as facts of two steps about those."""
    parts, frontier = earlier.frontier, facts.frontier
    owners = np.bincount(parts.path, parts.links, len(parts.paths))
    is_own = owners <= _MAX_MEAN_OWNERS * np.bincount(parts.path, minlength=len(parts.paths))
    is_own &= _leaves_one_of_several(earlier) & ~_leads_back(parts, facts.selves)
    to_parts = _links_by(parts, is_own, np.ones(len(parts.node), bool))
    onward = _links_by(frontier, is_own[frontier.paths.parent], _testable(facts))
    whole = replace(frontier, incoming=ones_like(to_parts @ frontier.incoming))
    nested = facts._replace(before=earlier.before, frontier=whole, classes=None)
    return _Fields(nested, ones_like(to_parts @ onward), frontier.paths.parent)


def _leaves_one_of_several(facts: Facts) -> Bools:
    """By path of the frontier, whether its last step starts at one of an entity's several nodes."""
    before = facts.before
    several = (before.mean_reached >= _MIN_MEAN_NODES) & ~before.paths.by_any_predicate
    if several.any():
        several &= ~_leads_back(before, facts.selves)
    return np.asarray(several[facts.frontier.paths.parent])


def _testable(facts: Facts) -> Bools:
    testable = facts.named.copy()
    testable[facts.numbers.path_node] = True
    for concepts in facts.concepts:
        testable[concepts.path_node] = True
    return testable


def _links_by(frontier: Frontier, offered: Bools, ends: Bools) -> Matrix:
    """Of `frontier.incoming`, the links to these ends, on the offered paths that end in a field."""
    paths, node, end = frontier.paths, rows_of(frontier.incoming), frontier.incoming.indices
    kept = (offered & ~paths.by_any_predicate & ~paths.turning_back)[frontier.path[end]]
    node, end = node[kept], end[kept]
    path = frontier.path[end]
    having = np.bincount(path, run_starts(node) | run_starts(path), len(paths))
    is_field = np.bincount(path, minlength=len(paths)) <= _MAX_MEAN_VALUES * having
    kept = is_field[path] & ends[end]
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


def _qualifiers(
    fields: _Fields, seconds: list[_Fields], source: Source, min_support: int
) -> _Qualifiers:
    """The classes, values and concepts that enough nodes have, in an order that their ids don't
    decide. Of those that the same nodes have, only the first."""
    facts, links, first_step = fields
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

    has_links = np.any([np.diff(second.links.indptr) > 0 for second in seconds], axis=0)
    if facts.classes:
        add_concepts(facts.classes, of_ends=False)
    ends = common(links)
    ends = ends[(facts.named | facts.codes)[ends]]
    values = sorted(zip(graph.terms_of(frontier.node[ends]), ends.tolist(), strict=True))
    # An IRI before its label, and both before a number.
    values.sort(key=lambda value: (not facts.named[value[1]], is_literal(value[0])))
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

    @cache
    def made(index: int) -> Qualifier:
        steps = (typed,) if path[index] < 0 else frontier.paths[path[index]][before.paths.depth :]
        return Qualifier(AtLeast(1, steps, tests[kept[index]]), before.paths.depth)

    is_number = np.isin(path, frontier.path[facts.codes & ~facts.named])
    rank, step = (np.append(by_path, -1)[path] for by_path in (fields.rank, first_step))
    return _Qualifiers(having[:, kept], path, rank, step, is_number, made)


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
    telling = np.bincount(qualifier, linked[node] > 0)[qualifier] < nodes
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
