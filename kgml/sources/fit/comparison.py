"""A graph beside what is required of it: what it holds, and what has been found so far."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from kgml._util.arrays import distinct
from kgml.messages import Note
from kgml.rdf.spelling import bare_name
from kgml.rdf.terms import Term, is_literal
from kgml.rdf.vocabulary import COLUMN
from kgml.sources.base import Source
from kgml.sources.fit.dead_ends import DeadEnds
from kgml.sources.fit.requirements import MANY, Requirements, shown_names
from kgml.sources.fit.respelling import Respelling

CORRECT = "If they mean the same, spell the data as in training. Or learn the model from it."
_MAX_ASKED = 20  # predicates that a server is asked about, one request each


@dataclass
class Findings:
    respelling: Respelling = field(default_factory=Respelling)
    refusals: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    lacking: list[str] = field(default_factory=list)  # tested predicates
    known: frozenset[str] = frozenset()  # the predicates that are required
    is_unrelated: bool = False  # it lacks them all, and not just by being small
    dead_ends: list[str] = field(default_factory=list)  # why some conditions can't be true
    is_dead: bool = False  # none can, and not just because the graph is small


class Comparison:
    """A look-alike is respelled unless training had it too. A model that does not record that
    respells only where the graph lacks its own spelling. Either way, its training graph stays."""

    def __init__(self, source: Source, needed: Requirements, is_training: bool = False) -> None:
        self.source, self.graph, self.names = source, source.graph, shown_names(source, needed)
        self.needed, self.uses = needed, dict(needed.uses)
        self.is_training, self.met = is_training, set[tuple[str, Term]]()
        self.found, self.doubts = Findings(known=frozenset(self.uses)), list[str]()
        self.respelling, self._asked = self.found.respelling, 0
        self.codes = defaultdict(set)
        for predicate, term in needed.seen.codes if needed.seen else ():
            self.codes[predicate].add(term)
        self.spans = defaultdict(list)
        for predicate, number in sorted(needed.seen.spans) if needed.seen else ():
            self.spans[predicate].append(number)
        self.dead_ends = DeadEnds(source, lambda s: self.graph.pairs(s.predicate)[not s.inverse])
        self.replaced: dict[tuple[str, Term], str] = {}  # absent values, and what is there instead

    def accepts(self, key: tuple[str, Term], has_own: bool, doubt: str = "") -> bool:
        """Whether to respell a look-alike. `has_own` tells if the graph has the original too."""
        self.met.add(key)
        if self.is_training:
            is_text = is_literal(key[1]) and not key[0].startswith(COLUMN)  # a table has told
            self.doubts += [f"{doubt} in {self.names.shorten(key[0])}"] * is_text
            return False
        if seen := self.needed.seen:
            return key not in seen.apart
        self.doubts += [doubt] if has_own and doubt else []
        return not has_own

    def has(self, predicate: str) -> bool:
        if len(self.graph.pairs(predicate)[0]) or self.source.is_whole:
            return len(self.graph.pairs(predicate)[0]) > 0
        self._asked += bool(self.source.server)
        return self._asked > _MAX_ASKED or self.source.has_predicate(predicate)

    def are_linked(self, iris: list[str]) -> set[str]:
        return {iris[i] for i in distinct(self.graph.degrees(self.graph.find(iris)).owner).tolist()}

    def values(self, predicate: str) -> Counter[Term]:
        """With their numbers of triples, after predicates and nodes are respelled."""
        respelling = self.respelling
        spellings = [predicate, *(p for p, to in respelling.predicates.items() if to == predicate)]
        ends = np.concatenate([self.graph.pairs(each)[1] for each in spellings])
        (nodes, sizes), found = np.unique(ends, return_counts=True), Counter[Term]()
        for term, size in zip(self.graph.terms_of(nodes), sizes.tolist(), strict=True):
            found[respelling.nodes.get(term, term)] += size
        return found

    @cached_property
    def is_small(self) -> bool:
        """Or else only partly here."""
        return not self.source.is_whole or len(distinct(self.graph.coded()[:, 0])) < MANY

    @cached_property
    def others(self) -> dict[str, list[str]]:
        """The graph's predicates that nothing requires, by their names."""
        others = defaultdict(list)
        for predicate in sorted(set(self.graph.predicates) - self.uses.keys()):
            others[bare_name(predicate)].append(predicate)
        return others
