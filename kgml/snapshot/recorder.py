"""A source that notes what is read from it."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress
from typing import TYPE_CHECKING

import numpy as np

from kgml._util.arrays import Bools, Ints, distinct, factorize, run_starts
from kgml.rdf.graph import Degrees, Graph
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.terms import Term, from_rdflib
from kgml.sources.base import (
    BACKWARDS,
    FORWARDS,
    HUB_LINKS,
    Needs,
    Predicates,
    Pulled,
    Selection,
    Source,
    any_predicate,
    having_of,
)
from kgml.sources.hierarchy import ancestors
from kgml.sources.snapshots import Header
from kgml.truth.node_tests import readable

if TYPE_CHECKING:
    from rdflib.query import Result


class Recorder(Source):
    """Passes every call on to a source, and notes what was read."""

    def __init__(self, source: Source) -> None:
        super().__init__(source.name, source.graph, source.names, source.profile)
        self._source = source
        self._fetched: dict[str | None, list[tuple[Ints, Ints]]] = defaultdict(list)
        self._counted: set[tuple[str, Step]] = set()
        self._crowded: set[tuple[str, int]] = set()
        self._present: set[str] = set()
        self._predicates: set[str] = set()
        self._selections: list[tuple[str | None, str | None, int, Selection]] = []
        self._holders: dict[str, list[str] | None] = {}
        self._queries: dict[str, tuple[list[str], list[list[Term | None]]]] = {}

    def query(self, text: str) -> "Result":
        result = self._source.query(text)
        names = [name for name in result.vars or () if str(name) in ("entity", "label")]
        rows = [
            [from_rdflib(row[name]) if name in row else None for name in names]
            for row in result.bindings
        ]
        self._queries[text] = list(map(str, names)), sorted(rows, key=str)
        return result

    def select(self, of_class: str | None, having: str | None, sample: int) -> Selection:
        selection = self._source.select(of_class, having, sample)
        self._selections.append((of_class, having, sample, selection))
        # So that the entities are members of the class in the snapshot too.
        if of_class:
            typed = self.follow(self.locate(selection.entities), Step(self.profile.type_predicate))
            ancestors(self, typed[1], self.profile.class_hierarchy)
        return selection

    def few_holders(self, step: Step, most: int, most_triples: int) -> list[str] | None:
        self._holders[having_of(step)] = iris = self._source.few_holders(step, most, most_triples)
        return iris

    def has_predicate(self, predicate: str) -> bool:
        if found := self._source.has_predicate(predicate):
            self._predicates.add(predicate)
        return found

    def known_predicates(self) -> list[str]:
        return self._source.known_predicates()

    def known_classes(self) -> list[str]:
        return self._source.known_classes()

    def locate(self, terms: Sequence[Term]) -> Ints:
        return self._source.locate(terms)

    def step_id(self, step: Step) -> int:
        return self._source.step_id(step)

    def require(self, needs: Needs) -> None:
        self._source.require(needs)

    @property
    def pulled(self) -> Pulled | None:
        return self._source.pulled

    @property
    def origin(self) -> Source:
        return self._source

    @property
    def is_whole(self) -> bool:
        return False  # so that all reading is done by calls

    @property
    def is_vast(self) -> bool:
        return self._source.is_vast

    def count_members(self, classes: Ints, hierarchy: Hierarchy) -> Ints:
        return self._source.count_members(classes, hierarchy)

    def present(self, entities: Sequence[str]) -> Bools:
        found = self._source.present(entities)
        self._present.update(compress(entities, found))
        return found

    def count(self, nodes: Ints, steps: Sequence[int] = (FORWARDS, BACKWARDS)) -> Degrees:
        return self._source.count(nodes, steps)

    def crowded(self, nodes: Ints) -> Bools:
        crowded = self._source.crowded(nodes)
        owner, inverse = np.nonzero(crowded & ~self.graph.is_blank[nodes, None])
        self._crowded.update(zip(self.graph.terms_of(nodes[owner]), inverse.tolist(), strict=True))
        return crowded

    def count_listed(self, nodes: Ints, wanted: Predicates = any_predicate) -> Degrees:
        graph, degrees = self.graph, self._source.count_listed(nodes, wanted)
        # One node for each step, picked by its name. A blank one has no name to record.
        owner, step, size = degrees.only(~self.crowded(nodes)[degrees.owner, degrees.step % 2])
        names, blank = graph.terms_of(nodes), graph.is_blank[nodes[owner]]
        rank = np.argsort(sorted(range(len(names)), key=names.__getitem__))
        order = np.lexsort((rank[owner], np.minimum(size, HUB_LINKS + 1), blank, step))
        first = order[run_starts(step[order])]
        named, unnamed = first[~blank[first]], first[blank[first]]
        self.fetch(nodes[owner[unnamed]], step[unnamed])
        pairs = zip(owner[named].tolist(), step[named].tolist(), strict=True)
        self._counted.update((names[own], graph.step(by)) for own, by in pairs)
        return degrees

    def fetch(self, nodes: Ints, steps: Ints, language: str | None = None) -> None:
        self._source.fetch(nodes, steps, language)
        self._fetched[language].append((nodes, steps))

    def triples(self) -> Graph:
        """The triples that were read."""
        graph, found = self.graph, []
        for language, calls in self._fetched.items():
            nodes, steps = (np.concatenate(column) for column in zip(*calls, strict=True))
            span, known = 2 * len(graph.predicates) or 1, (nodes >= 0) & (steps >= 0)
            keys = nodes[known].astype(np.int64) * span + steps[known]
            nodes, steps = np.divmod(distinct(keys), span)
            owner, ends = graph.follow(nodes, steps)
            kept = readable(graph, ends, language)
            starts, ends, steps = nodes[owner[kept]], ends[kept], steps[owner[kept]]
            back, predicates = steps % 2 == 1, len(graph.terms) + steps // 2
            columns = np.where(back, ends, starts), predicates, np.where(back, starts, ends)
            found.append(np.column_stack(columns))
        used, coded = factorize(np.concatenate(found).ravel())
        terms, triples = [*graph.terms, *graph.predicates], Graph()
        triples.add_coded([terms[i] for i in used.tolist()], coded.reshape(-1, 3))
        return triples

    def header(self, triples: Graph, depth: int) -> Header:
        """With no entities and no paths."""

        def is_held(node: str, step: Step) -> bool:
            return len(triples.follow(triples.find([node]), triples.step_id(step))[0]) > 0

        present = sorted(self._present)
        linked = np.bincount(triples.degrees(triples.find(present)).owner, minlength=len(present))
        return Header(
            origin=self.name,
            profile=self.profile,
            prefixes=dict(sorted(self.names.prefixes.items())),
            depth=depth,
            entities=[],
            refused=frozenset(),
            offered=frozenset(),
            hierarchies=[],
            present=list(compress(present, linked == 0)),
            predicates=sorted(self._predicates.difference(triples.predicates)),
            unpulled=sorted((pair for pair in self._counted if not is_held(*pair)), key=str),
            selections=self._selections,
            queries=self._queries,
            crowded=sorted(self._crowded),
            triples=len(triples),
            holders=dict(sorted(self._holders.items())),
        )
