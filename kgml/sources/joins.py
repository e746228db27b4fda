"""Sources that were given together, and have nothing to do with each other."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np

from kgml._util.arrays import Ints, distinct, positions
from kgml.messages import KgmlError, Note, some_of
from kgml.rdf.graph import Graph
from kgml.rdf.serializer import escaped, is_writable
from kgml.rdf.spelling import twins
from kgml.rdf.terms import local_name
from kgml.rdf.vocabulary import OWL, RDF, RDFS, XSD
from kgml.sources.base import Source, sampled
from kgml.sources.queries import filled

_W3C = (RDF, RDFS, OWL, XSD)  # whose terms join nothing
_SAMPLE = 200  # IRIs of a source
_COMPARED = 100_000  # IRIs on each side, in search of the cause


class Joins:
    """The IRIs that each source brings to a graph."""

    def __init__(self, graph: Graph, places: int) -> None:
        self._graph, self._is_needed = graph, places > 1
        self._parts: list[tuple[str, Ints, Ints]] = []  # a title, its nodes and its predicates

    @contextmanager
    def adding(self, title: str) -> Iterator[None]:
        if not self._is_needed:
            yield
            return
        graph = self._graph
        with graph.watched() as added:
            yield
        nodes = distinct(np.concatenate([each[:, ::2].ravel() for each in added]))
        used = distinct(np.concatenate([each[:, 1] for each in added]))
        predicates = graph.find([graph.predicates[i] for i in used.tolist()])
        named = nodes[~graph.is_literal[nodes] & ~graph.is_blank[nodes]]
        self._parts += [(title, named, predicates[predicates >= 0])] if len(named) else []

    def notes(self) -> Iterator[Note]:
        """An ontology may meet its data in a predicate, which it has as a node."""
        graph, parts = self._graph, self._parts
        if len(parts) < 2:
            return
        as_node, as_predicate = (
            np.bincount(np.concatenate([part[i] for part in parts]), minlength=len(graph.terms))
            for i in (1, 2)
        )
        alone = []
        for title, nodes, predicates in parts:
            shared = nodes[as_node[nodes] + as_predicate[nodes] > 1 + np.isin(nodes, predicates)]
            shared = np.append(shared, predicates[as_node[predicates] > np.isin(predicates, nodes)])
            if all(graph.terms[i].startswith(_W3C) for i in shared.tolist()):
                alone.append((title, nodes))
            else:
                yield from self._misspelled(title, nodes, as_node)
        if alone:
            titles = [title for title, _ in alone]
            who = f"{titles[0]} shares" if len(alone) == 1 else f"{some_of(titles, 10)} share"
            others = " with the other sources" * (len(alone) < len(parts))
            fact = f"{who} no node{others}, so no path leads from one source into another."
            yield Note(fact + self._cause(alone[0][1], np.flatnonzero(as_node)))

    def _misspelled(self, title: str, own: Ints, as_node: Ints) -> Iterator[Note]:
        """Sources may share their classes, and still spell each entity in two ways."""
        graph, pairs = self._graph, []
        sample = graph.terms_of(own[as_node[own] == 1][:: len(own) // _SAMPLE + 1])
        for iri in sample:
            found = graph.find(twins(iri))
            others = found[(found >= 0) & (positions(own, found) < 0)]
            pairs += [(iri, graph.terms[i]) for i in others[as_node[others] > 0][:1].tolist()]
        if 2 * len(pairs) > len(sample):
            ours, theirs = min(pairs)
            yield Note(
                f"{title} has {ours} where another source has {theirs}, and so for most of its"
                " nodes. No path leads from one to the other."
            )

    def _cause(self, own: Ints, every: Ints) -> str:
        sides = (self._graph.terms_of(x[:_COMPARED]) for x in (own, np.setdiff1d(every, own)))
        ours, theirs = ({local_name(iri).casefold(): iri for iri in sorted(x)} for x in sides)
        if not (alike := ours.keys() & theirs.keys()):
            return ""
        return f" One has {ours[min(alike)]} where another has {theirs[min(alike)]}."


def server_notes(local: Graph, server: Source) -> list[Note]:
    """Of the files beside an endpoint, judged by a sample of their IRIs."""
    nodes = distinct(local.coded()[:, ::2].ravel())
    iris = local.terms_of(nodes[~local.is_literal[nodes] & ~local.is_blank[nodes]])
    iris = [iri for iri in iris if is_writable(iri) and not iri.startswith(_W3C)]
    if not (sample := sampled(iris, _SAMPLE)):
        return []
    listed = " ".join(map(escaped, sample))
    with suppress(KgmlError):  # the work itself will say what is wrong with the server
        for triple in "?node ?p ?o", "?s ?p ?node", "?s ?node ?o":
            if server.query(filled("shared", nodes=listed, triple=triple)).askAnswer:
                return []
        fact = f"{server.name} shares no node with the files, of {len(sample):,} that were tried"
        return [Note(f"{fact}: {some_of(sample)}. IRIs must match exactly, http or https too.")]
    return []
