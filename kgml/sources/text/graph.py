"""The graph of some pairs: each is a node, with a link for each of its cues."""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints, Matrix, distinct, incidence, rows_of
from kgml.conditions import Atom
from kgml.conditions.cues import Cue, cue_of
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import RDFS
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.sources.text.pairs import Link, Pair, cues_of

UNTYPED = RDFS + "Resource"
_ORDER = {cue: place for place, cue in enumerate(Cue)}
_CLASS_CUES = Cue.SUBJECT_CLASS, Cue.OBJECT_CLASS

Classes = Mapping[str, frozenset[str]]  # by entity


class PairGraph(NamedTuple):
    """Every link is one step long, so the graph is one matrix."""

    links: Sequence[Link]  # by cue, and then by value
    matrix: Matrix  # pairs by links

    @classmethod
    def of(cls, pairs: Sequence[Pair], classes: Classes) -> "PairGraph":
        numbers = defaultdict[Link, int](count().__next__)
        found, sizes = array("q"), list[int]()
        for pair in pairs:
            typed = [
                (cue, each)
                for cue, entity in zip(_CLASS_CUES, pair.values, strict=True)
                if isinstance(entity, str)
                for each in classes[entity]
                if each != UNTYPED
            ]
            found.extend(map(numbers.__getitem__, own := set(chain(cues_of(pair), typed))))
            sizes.append(len(own))
        links = sorted(numbers, key=_place)
        place = np.argsort(np.array([numbers[link] for link in links], np.int64))
        rows = np.repeat(np.arange(len(pairs)), sizes)
        return cls(links, incidence(rows, place[np.array(found)], (len(pairs), len(links))))

    def take(self, rows: Ints) -> "PairGraph":
        return PairGraph(self.links, self.matrix[rows])

    def keeping(self, links: Ints) -> "PairGraph":
        return PairGraph([self.links[i] for i in links.tolist()], self.matrix[:, links])

    def positions(self, conditions: Sequence[Atom]) -> Ints:
        """Of the link that each asks for, or -1 if no pair has it."""
        asked = [link for link in map(cue_of, conditions) if link]
        places = [bisect_left(self.links, _place(link), key=_place) for link in asked]
        found = (
            p if self.links[p : p + 1] == [a] else -1 for p, a in zip(places, asked, strict=True)
        )
        return np.fromiter(found, np.int64)

    def truth(self, conditions: Sequence[Atom]) -> Matrix:
        """Pairs by conditions."""
        links = self.positions(conditions)
        met, shape = np.flatnonzero(links >= 0), (len(self.links), len(conditions))
        truth: Matrix = self.matrix @ incidence(links[met], met, shape)
        return truth


def _place(link: Link) -> tuple[int, str]:
    return _ORDER[link[0]], link[1]


def classes_of(source: Source, entities: Collection[str]) -> Classes:
    """With those above them. An entity that has none is UNTYPED."""
    graph, listed = source.graph, sorted(entities)
    owner, types = source.follow(source.locate(listed), Step(source.profile.type_predicate))
    closure = ancestors(source, types, source.profile.class_hierarchy)
    named = closure.nodes[~(graph.is_blank | graph.is_literal)[closure.nodes]]
    direct = distinct(types)
    typed = incidence(owner, direct.searchsorted(types), (len(listed), len(direct)))
    under, terms = typed @ closure.under(direct, named), graph.terms_of(named)
    found = defaultdict[str, list[str]](list)
    for row, column in zip(rows_of(under).tolist(), under.indices.tolist(), strict=True):
        found[listed[row]].append(terms[column])
    return {entity: frozenset(found[entity] or [UNTYPED]) for entity in listed}
