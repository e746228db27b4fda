"""Sources that were given together, and have nothing to do with each other."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from kgml._util.arrays import Ints, distinct
from kgml.messages import Note, some_of
from kgml.rdf.graph import Graph
from kgml.rdf.terms import local_name
from kgml.rdf.vocabulary import OWL, RDF, RDFS, XSD

_COMPARED = 100_000  # IRIs on each side, in search of the cause


class Joins:
    """The IRIs that each source brings to a graph."""

    def __init__(self, graph: Graph, places: int) -> None:
        self._graph, self._is_needed = graph, places > 1
        self._parts: list[tuple[str, Ints, Ints]] = []  # a title, its nodes and its predicates

    @contextmanager
    def adding(self, title: str) -> Iterator[None]:
        graph = self._graph
        with graph.watched() as added:
            yield
        if self._is_needed:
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
            if all(graph.terms[i].startswith((RDF, RDFS, OWL, XSD)) for i in shared.tolist()):
                alone.append((title, nodes))
        if alone:
            titles = [title for title, _ in alone]
            who = f"{titles[0]} shares" if len(alone) == 1 else f"{some_of(titles, 10)} share"
            others = " with the other sources" * (len(alone) < len(parts))
            fact = f"{who} no node{others}, so no path leads from one source into another."
            yield Note(fact + self._cause(alone[0][1], np.flatnonzero(as_node)))

    def _cause(self, own: Ints, every: Ints) -> str:
        sides = (self._graph.terms_of(x[:_COMPARED]) for x in (own, np.setdiff1d(every, own)))
        ours, theirs = ({local_name(iri).casefold(): iri for iri in sorted(x)} for x in sides)
        if not (alike := ours.keys() & theirs.keys()):
            return ""
        return f" One has {ours[min(alike)]} where another has {theirs[min(alike)]}."
