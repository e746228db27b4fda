"""Numbering a source's resources, and making their `Network`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import (
    NONE,
    Ints,
    distinct,
    incidence,
    run_starts,
)
from kgml.messages import KgmlError
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import SAME_THING
from kgml.sources.base import HUB_LINKS, Source
from kgml.truth.network import Network

MAX_HOLDERS = 1000  # of a trait by which entities are compared
MAX_RARE_TRIPLES = 100_000  # of a predicate, for having some link by it to be a trait


class Part(NamedTuple):
    """Some of a source, as ids in its graph: some nodes, and triples that may repeat."""

    nodes: Ints
    subjects: Ints
    predicates: Ints
    objects: Ints
    rare: frozenset[Step]
    not_twins: Ints  # the hubs of links such as owl:sameAs


class Nodes:
    """The numbers that a source's resources have in its `Network`."""

    def __init__(self, source: Source, part: Part | None = None) -> None:
        """Of the whole source, or of the `part` that a `Reading` has read."""
        if part is None and not source.is_whole:
            raise KgmlError(f"All of {source.name} would have to be read for this. Give a file.")
        self._source, self._part, graph = source, part, source.graph
        if part is None:
            own: Ints = np.flatnonzero(~graph.is_literal)
        else:
            own = distinct(np.concatenate([part.nodes, part.subjects, part.objects]))
        unnamed = source.is_unnamed(own)
        self.iris = sorted(graph.terms_of(own[~unnamed]))
        self._ids = np.append(source.locate(self.iris), own[unnamed])
        self._number = np.full(len(graph.terms) + 1, -1)  # the last is for an unknown term
        self._number[self._ids] = np.arange(len(self._ids))

    def find(self, iris: Sequence[str]) -> Ints:
        """-1 for those that the source lacks, that were not read, or that are unknown values."""
        found = self.numbers(self._source.graph.find(iris))
        if start := self._source.profile.unknown:
            found[[iri.startswith(start) for iri in iris]] = -1
        return found

    def among(self, iris: Sequence[str]) -> Ints:
        """As `find`, without those that have no node."""
        found = self.find(iris)
        return found[found >= 0]

    def numbers(self, ids: Ints) -> Ints:
        """For ids in the source's graph."""
        return self._number[np.minimum(ids, len(self._number) - 1)]

    def ids(self, nodes: Ints) -> Ints:
        """In the source's graph."""
        return self._ids[nodes]

    def iris_of(self, nodes: Ints) -> list[str]:
        return list(map(self.iris.__getitem__, nodes.tolist()))

    def terms_of(self, nodes: Ints) -> list[str]:
        """As `iris_of`, but for blank nodes too."""
        return self._source.graph.terms_of(self._ids[nodes])

    def network(self, wanted: Callable[[str], bool]) -> Network:
        """With the links of the wanted predicates."""
        from scipy.sparse.csgraph import connected_components

        size, triples = len(self._ids), self._triples
        same = [triples[p] for p in SAME_THING if p in triples]
        # So many names for one thing are a fault in the data, and too many to read from a server.
        hubs = [np.flatnonzero(np.bincount(ends) > HUB_LINKS) for pair in same for ends in pair]
        unread = self.numbers(self._part.not_twins) if self._part else NONE
        twins = np.hstack([np.zeros((2, 0), int), *same])
        twins = twins[:, ~np.isin(twins, np.concatenate([unread, *hubs])).any(axis=0)]
        thing = connected_components(incidence(twins[0], twins[1], (size, size)), directed=False)[1]
        kept = {predicate: triples[predicate] for predicate in sorted(triples) if wanted(predicate)}
        return Network(size, len(self.iris), kept, thing.astype(np.int64), self._rare)

    @cached_property
    def _rare(self) -> frozenset[Step]:
        if self._part:
            return self._part.rare
        graph, rare = self._source.graph, set[Step]()
        subjects, predicates, objects = graph.coded().T
        named, count = ~graph.is_literal & ~graph.is_blank, len(graph.predicates)
        small = np.bincount(predicates, minlength=count) <= MAX_RARE_TRIPLES
        for inverse, nodes in enumerate((subjects, objects)):
            had = distinct((nodes.astype(np.int64) * count + predicates)[named[nodes]]) % count
            few = np.flatnonzero(small & (np.bincount(had, minlength=count) <= MAX_HOLDERS))
            rare |= {Step(graph.predicates[each], bool(inverse)) for each in few.tolist()}
        return frozenset(rare)

    @cached_property
    def _triples(self) -> dict[str, tuple[Ints, Ints]]:
        graph = self._source.graph
        if self._part is None:
            subjects, predicates, objects = graph.coded().T
        else:
            subjects, predicates, objects = self._part[1:4]
        subjects, objects = self._number[subjects], self._number[objects]
        kept, size = objects >= 0, len(self._ids)
        links = distinct((predicates[kept] * size + subjects[kept]) * size + objects[kept])
        predicates, links = np.divmod(links, size * size)
        first = np.flatnonzero(run_starts(predicates))
        own = zip(predicates[first].tolist(), np.split(links, first[1:]), strict=False)
        return {graph.predicates[each]: np.divmod(pairs, size) for each, pairs in own}
