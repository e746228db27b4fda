"""Whether the entities of a test set are described as those of the training set are."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from kgml._util.arrays import Ints, distinct, factorize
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
    near, far = np.zeros((2, len(graph.terms)), bool)
    near[own[:, ::2]] = far[theirs[:, ::2]] = True
    near[theirs[:, 0]] = False
    known, new = (triples[nodes[triples[:, 0]]] for nodes in (near, far & ~near))

    least = max(2, _COMMON * len(training))
    sizes = np.bincount(known[:, 1])
    values = np.split(known[known[:, 1].argsort(), 2], sizes.cumsum())
    uses = {
        graph.predicates[i]: _use(graph, values[i], least)
        for i in np.flatnonzero(sizes >= least).tolist()
        if not excluded(graph.predicates[i])
    }
    uses |= {target: Use()} if target else {}
    nodes_in_all = np.int64(len(graph.terms))
    holders = np.bincount(distinct(own[:, 1] * nodes_in_all + own[:, 0]) // nodes_in_all)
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
    (used, position), terms = factorize(coded.ravel()), [*graph.terms, *graph.predicates]
    part.add_coded([terms[i] for i in used.tolist()], position.reshape(coded.shape))
    return MemorySource(name, part, source.names, source.profile)
