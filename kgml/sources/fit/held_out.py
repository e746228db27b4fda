"""Whether the entities of a test set are described as those of the training set are."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from kgml._util.arrays import Ints, distinct
from kgml.messages import warn
from kgml.rdf.graph import Graph
from kgml.rdf.literals import is_nameable, is_plain, measure
from kgml.rdf.spelling import twins
from kgml.rdf.terms import is_blank, is_literal
from kgml.sources.base import Source
from kgml.sources.fit import lacking_notes, respelled
from kgml.sources.fit.requirements import Requirements, Seen, Use
from kgml.sources.fit.survey import record_of, survey
from kgml.sources.memory import MemorySource

_COMMON = 0.05  # of the training entities, from which a model is likely to test a value


def fitted_test_set(
    source: Source,
    training: Sequence[str],
    tested: Sequence[str],
    target: str | None,
    excluded: Callable[[str], bool],
) -> Source:
    """No model exists yet, so what is common around the training entities is what is required."""
    if not source.is_whole:
        return source
    graph, triples = source.graph, source.graph.coded()
    own = triples[np.isin(triples[:, 0], graph.find(training))]
    theirs = triples[np.isin(triples[:, 0], graph.find(tested))]
    near = np.setdiff1d(np.append(own[:, 0], own[:, 2]), theirs[:, 0])
    far = np.setdiff1d(np.append(theirs[:, 0], theirs[:, 2]), near)
    known, new = (triples[np.isin(triples[:, 0], nodes)] for nodes in (near, far))

    least = max(2, _COMMON * len(training))
    uses = {
        graph.predicates[i]: _use(graph, known[known[:, 1] == i, 2], least)
        for i in np.flatnonzero(np.bincount(known[:, 1]) >= least).tolist()
        if not excluded(graph.predicates[i])
    }
    uses |= {target: Use()} if target else {}
    holders = np.bincount(np.unique(own[:, :2], axis=0)[:, 1])
    usual = {graph.predicates[i] for i in np.flatnonzero(2 * holders > len(training)).tolist()}
    usual = usual.intersection(uses).difference([target])
    nodes = frozenset(t for use in uses.values() for t in use.terms if not is_literal(t))
    needed = Requirements(tuple(sorted(uses.items())), frozenset(usual), frozenset(), nodes)

    apart = record_of(_part(source, "", known), needed).apart
    test_set = _part(source, "The test set", new)
    found = survey(test_set, needed._replace(seen=Seen(apart)))
    found.respelling.implied.clear()  # the rest of the graph may state those links
    source = respelled(source, found)
    warn(*found.notes, *lacking_notes(test_set, found, test_set.names))
    return source


def own_spellings(source: Source, iris: Iterable[str]) -> dict[str, str]:
    """For the IRIs that a file's graph has only in another spelling, that one."""
    has = source.graph.has_iri
    absent = (iri for iri in set(iris) if source.is_whole and not has(iri))
    return {iri: own for iri in absent if (own := next(filter(has, twins(iri)), None))}


def _use(graph: Graph, values: Ints, least: float) -> Use:
    nodes, sizes = np.unique(values, return_counts=True)
    common = (term for term in graph.terms_of(nodes[sizes >= least]) if not is_blank(term))
    terms = graph.terms_of(nodes[graph.is_literal[nodes]])
    scales = [found[0] for term in terms if not is_plain(term) and (found := measure(term))]
    return Use(
        frozenset(term for term in common if not is_literal(term) or is_nameable(term)),
        frozenset(scales if 2 * len(scales) > len(nodes) else ()),
    )


def _part(source: Source, name: str, triples: Ints) -> Source:
    graph, part = source.graph, Graph()
    coded = triples + np.array([0, len(graph.terms), 0])
    used, terms = distinct(coded.ravel()), [*graph.terms, *graph.predicates]
    part.add_coded([terms[i] for i in used.tolist()], used.searchsorted(coded))
    return MemorySource(name, part, source.names, source.profile)
