"""Which nodes pass the tests at the end of a path."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import partial, reduce
from typing import assert_never

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, Matrix, factorize, incidence, positions, rows_of
from kgml.conditions import (
    Anything,
    AtLeast,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Words,
    first_step,
)
from kgml.conditions.reads import reads_of_test
from kgml.rdf.graph import Graph
from kgml.rdf.literals import measure
from kgml.rdf.paths import Step
from kgml.rdf.terms import split_literal
from kgml.rdf.text import in_language, string_of, words_in
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors

Pairs = tuple[Ints, Ints]


def passing(
    source: Source, nodes: Ints, tests: Sequence[Test], visible: Bools | None = None
) -> Matrix:
    """Sorted distinct nodes by tests, with 1 where a visible node passes."""
    alike = defaultdict(list)
    for index, test in enumerate(tests):
        ways = tuple((read.path, read.hierarchy) for read in reads_of_test((), test))
        alike[type(test), () if isinstance(test, Having) else ways].append(index)
    rows, columns = [NONE], [NONE]
    for indices in alike.values():
        row, column = _pass_alike(source, nodes, [tests[index] for index in indices])
        shown = slice(None) if visible is None else visible[row]
        rows.append(row[shown])
        columns.append(np.array(indices)[column[shown]])
    return incidence(np.concatenate(rows), np.concatenate(columns), (len(nodes), len(tests)))


def readable(graph: Graph, nodes: Ints, language: str | None) -> Bools:
    """False for literals that are tagged with another language."""
    kept = np.ones(len(nodes), bool)
    if language:
        literals = np.flatnonzero(graph.is_literal[nodes])
        asked, position = factorize(nodes[literals])
        tags = (split_literal(term).language for term in graph.terms_of(asked))
        kept[literals] = np.array([in_language(tag, language) for tag in tags], bool)[position]
    return kept


def _pass_alike(source: Source, nodes: Ints, tests: Sequence[Test]) -> Pairs:
    """Pairs of node and test, for tests of one kind."""
    graph = source.graph
    literals = np.flatnonzero(graph.is_literal[nodes])
    match first := tests[0]:
        case Anything():
            languages = (test.language for test in tests if isinstance(test, Anything))
            return _by_test(np.flatnonzero(readable(graph, nodes, each)) for each in languages)
        case Resource():
            return _by_test(np.flatnonzero(~graph.is_literal[nodes]) for _ in tests)
        case Is():
            found = positions(nodes, graph.find([t.value for t in tests if isinstance(t, Is)]))
            return found[found >= 0], np.flatnonzero(found >= 0)
        case Under(_, hierarchy):
            resources = np.flatnonzero(~graph.is_literal[nodes])
            closure = ancestors(source, nodes[resources], hierarchy)
            concepts = graph.find([test.concept for test in tests if isinstance(test, Under)])
            asked, position = np.unique(concepts, return_inverse=True)
            below = closure.under(nodes[resources], asked)[:, position]
            return resources[rows_of(below)], below.indices
        case Member(via):
            inner = [test.of for test in tests if isinstance(test, Member)]
            members = _linked(source, nodes, Step(via), inner)
            return rows_of(members), members.indices
        case Range():
            measures = [measure(term) or ("", 0.0) for term in graph.terms_of(nodes[literals])]
            scales = np.array([scale for scale, _ in measures], object)
            values_on = np.array([value for _, value in measures])
            return _by_test(
                literals[(scales == test.scale) & ((values_on < test.threshold) == test.below)]
                for test in tests
                if isinstance(test, Range)
            )
        case Words():
            row, column = _mentions(graph.terms_of(nodes[literals]), tests)
            return literals[row], column
        case Having():
            return _have_all(source, nodes, [test for test in tests if isinstance(test, Having)])
        case _:
            assert_never(first)


def _by_test(passed: Iterable[Ints]) -> Pairs:
    rows = list(passed)
    return np.concatenate(rows), np.repeat(np.arange(len(rows)), [len(row) for row in rows])


def _mentions(literals: list[str], tests: Sequence[Test]) -> Pairs:
    wanted: dict[str | None, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, test in enumerate(tests):
        if isinstance(test, Words):
            for form in test.forms:
                wanted[test.language][form].append(index)
    found = [
        (row, index)
        for language, by_form in wanted.items()
        for row, term in enumerate(literals)
        for word in by_form.keys() & words_in(string_of(term, language) or "")
        for index in by_form[word]
    ]
    rows, columns = np.array(found, np.int64).reshape(-1, 2).T
    return rows, columns


def _have_all(source: Source, nodes: Ints, tests: Sequence[Having]) -> Pairs:
    by_step: dict[Step, dict[AtLeast, Test]] = defaultdict(dict)
    for fact in (fact for test in tests for fact in test.facts):
        step, onward = first_step(fact)
        by_step[step][fact] = onward
    holders: dict[AtLeast, Ints] = {}
    for step, facts in by_step.items():
        true = _linked(source, nodes, step, list(facts.values())).tocsc()
        holders.update(zip(facts, np.split(true.indices, true.indptr[1:-1]), strict=True))
    both = partial(np.intersect1d, assume_unique=True)
    return _by_test(reduce(both, (holders[fact] for fact in test.facts)) for test in tests)


def _linked(source: Source, nodes: Ints, step: Step, tests: Sequence[Test]) -> Matrix:
    """Nodes by tests, with an entry where the step leads to a node that passes."""
    resources = np.flatnonzero(~source.graph.is_literal[nodes])
    owner, reached = source.follow(nodes[resources], step)
    values, column = factorize(reached)
    links = incidence(resources[owner], column, (len(nodes), len(values)))
    linked: Matrix = links @ passing(source, values, tests)
    return linked
