"""Whether given conditions are true of given entities. This reads only the paths that they test."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import assert_never

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import (
    NONE,
    Bools,
    Ints,
    Matrix,
    distinct,
    factorize,
    incidence,
    ones_like,
    positions,
    rows_of,
)
from kgml.conditions import (
    Anything,
    AtLeast,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Words,
)
from kgml.conditions.reads import languages_of, reads_of, reads_of_test
from kgml.messages import KgmlError
from kgml.rdf.graph import Graph
from kgml.rdf.literals import measure
from kgml.rdf.paths import Step
from kgml.rdf.terms import split_literal
from kgml.rdf.text import in_language, string_of, words_in
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.truth.tracing import Trace, Tracer

Pairs = tuple[Ints, Ints]
_PAIRS_AT_ONCE = 20_000_000


def truth_of(
    conditions: Sequence[AtLeast],
    source: Source,
    entities: Sequence[str],
    held_out: Collection[str] = (),
) -> Matrix:
    """Entities by conditions, with 1 where the condition is true.

    The `held_out` entities' labels are hidden from conditions on neighbours' labels.
    """
    _require_hierarchies(conditions, source)
    groups = defaultdict(list)
    for index, condition in enumerate(conditions):
        groups[condition.path, condition.others].append(index)
    language = language_of(conditions, source)
    tracer = Tracer(source, entities, language)
    local = Tracer(source, entities, language, defer_hubs=False) if len(held_out) else tracer
    tracer.trace_all(path for path, others in groups if not (others and len(held_out)))
    hidden = source.locate(list(held_out))
    rows, columns = [NONE], [NONE]
    for (path, others), indices in groups.items():
        group = [conditions[index] for index in indices]
        # A server would see the held-out labels, so it is not asked about neighbours' labels.
        trace = (local if others and len(held_out) else tracer).trace(path)
        visible = ~np.isin(trace.nodes, hidden) if others else np.ones(len(trace.nodes), bool)
        passes = passing(source, trace.nodes, [condition.test for condition in group], visible)
        row, column = _enough(trace, passes, group, tracer.nodes if others else None)
        here = ~trace.at_hub[row]
        rows.append(row[here])
        columns.append(np.array(indices)[column[here]])
        if source.server and len(deferred := np.flatnonzero(trace.at_hub)):
            asked = [entities[i] for i in deferred.tolist()]
            for index, condition in zip(indices, group, strict=True):
                true = source.server.decide(condition, asked)
                rows.append(deferred[[entity in true for entity in asked]])
                columns.append(np.full(len(rows[-1]), index))
    shape = (len(entities), len(conditions))
    return incidence(np.concatenate(rows), np.concatenate(columns), shape)


def passing(
    source: Source, nodes: Ints, tests: Sequence[Test], visible: Bools | None = None
) -> Matrix:
    """Sorted distinct nodes by tests, with 1 where a visible node passes."""
    alike = defaultdict(list)
    for index, test in enumerate(tests):
        ways = tuple((read.path, read.hierarchy) for read in reads_of_test((), test))
        alike[type(test), ways].append(index)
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
            resources = np.flatnonzero(~graph.is_literal[nodes])
            owner, reached = source.follow(nodes[resources], Step(via))
            values, column = factorize(reached)
            links = incidence(resources[owner], column, (len(nodes), len(values)))
            inner = [test.of for test in tests if isinstance(test, Member)]
            members = links @ passing(source, values, inner)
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


def _enough(trace: Trace, passes: Matrix, group: list[AtLeast], selves: Ints | None) -> Pairs:
    """Pairs of entity and condition where enough distinct nodes pass."""
    needed = np.array([condition.count for condition in group])
    if selves is None and needed.max() == 1:
        # From the far end backwards, so that a hub costs its links once, not once an entity.
        for links in reversed(trace.links):
            passes = ones_like(links @ passes)
        return rows_of(passes), passes.indices

    work: np.ndarray = np.ones(len(trace.nodes))
    for links in reversed(trace.links):
        work = links @ work
    batch = np.cumsum(work) // _PAIRS_AT_ONCE
    rows, columns = [NONE], [NONE]
    for number in distinct(batch.astype(np.int64)):
        entities = np.flatnonzero(batch == number)
        reach = trace.links[0][entities]
        for links in trace.links[1:]:
            reach = ones_like(reach @ links)
        if selves is not None:
            reach = without_selves(reach, trace.nodes, selves[entities])
        counts = reach @ passes
        enough = counts.data >= needed[counts.indices]
        rows.append(entities[rows_of(counts)[enough]])
        columns.append(counts.indices[enough])
    return np.concatenate(rows), np.concatenate(columns)


def without_selves(reach: Matrix, nodes: Ints, selves: Ints) -> Matrix:
    """Entities by the nodes that they reach, less each entity's own node."""
    others = (nodes[reach.indices] != selves[rows_of(reach)]).astype(np.int32)
    kept: Matrix = csr_array((others, reach.indices, reach.indptr), reach.shape, copy=True)
    kept.eliminate_zeros()
    return kept


def _require_hierarchies(conditions: Sequence[AtLeast], source: Source) -> None:
    for hierarchy in {read.hierarchy for read in reads_of(*conditions)} - {()}:
        if not any(source.has_predicate(step.predicate) for step in hierarchy):
            raise KgmlError(
                f"The model follows {source.names.shorten(hierarchy[0].predicate)}, and"
                f" {source.name} has no such triple. Add the ontology as another source."
            )


def language_of(conditions: Sequence[AtLeast], source: Source) -> str | None:
    """A language such that literals in the others can't change any answer."""
    languages = languages_of(*conditions) or {source.profile.language}
    widest = min(languages, key=lambda language: len(language or ""))
    return widest if all(in_language(other, widest) for other in languages) else None
