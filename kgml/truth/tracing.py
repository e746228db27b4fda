"""Following given paths from given entities, fetching only what they need."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from kgml._util.arrays import (
    NONE,
    Bools,
    Ints,
    Matrix,
    expand_ranges,
    factorize,
    incidence,
    ones_like,
    only_rows,
    positions,
    rows_of,
)
from kgml.rdf.paths import AnyStep, Path, Step
from kgml.sources.base import FORWARDS, Source

_MAX_PAIRS_AT_ONCE = 20_000_000


class Trace(NamedTuple):
    """A path from some entities, as the distinct links of each step."""

    links: tuple[Matrix, ...]  # the first has a row an entity, the last a column for each of:
    nodes: Ints  # sorted
    at_hub: Bools  # entities whose way runs through a hub that was not fetched
    starts: Ints  # the entities' own nodes

    def along(self, links: tuple[Matrix, ...]) -> "Trace":
        """The same path by only some of its links, and so with only the nodes that those reach."""
        ends, column = factorize(links[-1].indices)
        last = incidence(rows_of(links[-1]), column, (links[-1].shape[0], len(ends)))
        return self._replace(links=(*links[:-1], last), nodes=self.nodes[ends])

    def reach(self, others: bool = False) -> Matrix:
        """Entities by the nodes that they reach. It can be vast, which `counts` avoids."""
        reach = _joined(self.links)
        return without_selves(reach, self.nodes, self.starts) if others else reach

    def reaches(self, passes: Matrix) -> Matrix:
        """From nodes by tests, entities by tests: 1 where some node that is reached passes."""
        # From the far end backwards, so that a hub costs its links once, not once an entity.
        for links in reversed(self.links):
            passes = ones_like(links @ passes)
        return passes

    def counts(self, passes: Matrix, others: bool = False) -> Matrix:
        """From nodes by tests, entities by tests: how many distinct nodes that are reached pass.

        The ways through the last step are added up, and those that end at the same node are then
        taken off. So only the entities and nodes that have several links are ever paired.
        """
        *earlier, last = self.links
        if not earlier:
            counts: Matrix = self.reach(others) @ passes
            return counts
        into = csr_array(last.T)
        shared = np.flatnonzero((np.diff(into.indptr) > 1) & (np.diff(passes.indptr) > 0))
        to_shared, tallies = last[:, shared], last.astype(np.int64) @ passes
        own = positions(self.nodes, self.starts)
        work = np.diff(to_shared.indptr) + 1.0
        for links in reversed(earlier):
            work = links @ work
        batches = np.flatnonzero(np.diff(np.cumsum(work) // _MAX_PAIRS_AT_ONCE)) + 1
        parts = []
        for rows in np.split(np.arange(len(work)), batches):
            before = _joined([earlier[0][rows], *earlier[1:]])
            again = only_rows(before, np.diff(before.indptr) > 1) @ to_shared
            again.data -= 1
            again.eliminate_zeros()
            part = before @ tallies - again @ passes[shared]
            if others:
                met = np.flatnonzero(own[rows] >= 0)
                selves = incidence(met, own[rows][met], (len(rows), len(self.nodes)))
                returns = before.multiply(selves @ into).sum(axis=1) > 0
                part = part - only_rows(selves, returns) @ passes
            parts.append(part)
        return csr_array(vstack(parts, format="csr"))


class Tracer:
    """Follows paths from the same entities, and shares the steps that they begin with."""

    def __init__(
        self, source: Source, entities: Sequence[str], language: str | None, defer_hubs: bool = True
    ) -> None:
        self.nodes = source.locate(entities)
        self._source = source
        self._language = language
        self._defer_hubs = defer_hubs
        start = Trace((), self.nodes, np.zeros(len(entities), bool), self.nodes)
        self._traces: dict[Path, Trace] = {(): start}

    def trace(self, path: Path) -> Trace:
        if path not in self._traces:
            self.trace_all([path])
        return self._traces[path]

    def trace_all(self, paths: Iterable[Path]) -> None:
        """Follow many paths a step at a time, so that a server is asked once for each depth."""
        starts = dict.fromkeys(path[:end] for path in paths for end in range(1, len(path) + 1))
        for depth in sorted(set(map(len, starts))):
            self._extend(
                [path for path in starts if len(path) == depth and path not in self._traces]
            )

    def _extend(self, paths: list[Path]) -> None:
        source = self._source
        onward = defaultdict(list)
        for path in paths:
            onward[path[:-1]].append(path[-1])
        paths = [(*start, step) for start, steps in onward.items() for step in steps]
        befores = [self._traces[path[:-1]] for path in paths]
        ways = [
            way
            for start, steps in onward.items()
            for way in self._ways(self._traces[start].nodes, steps)
        ]
        starts, nodes, steps = (np.concatenate([NONE, *(way[i] for way in ways)]) for i in range(3))
        first = np.cumsum([0, *(len(way[0]) for way in ways)])
        server = source.server if self._defer_hubs else None
        wide = server.are_hubs(nodes, steps) if server else np.zeros(len(nodes), bool)
        source.fetch(nodes[~wide], steps[~wide], self._language)
        owner, reached = source.graph.follow(np.where(wide, -1, nodes), steps)
        first_link = owner.searchsorted(first)
        for i, (path, before) in enumerate(zip(paths, befores, strict=True)):
            own, its = slice(*first[i : i + 2]), slice(*first_link[i : i + 2])
            ends, column = factorize(reached[its])
            links = incidence(starts[owner[its]], column, (len(before.nodes), len(ends)))
            at_hub = before.at_hub
            if wide[own].any():
                hubs = np.bincount(starts[own][wide[own]], minlength=len(before.nodes))
                for earlier in reversed(before.links):
                    hubs = earlier @ hubs
                at_hub = at_hub | (hubs > 0)
            self._traces[path] = Trace((*before.links, links), ends, at_hub, self.nodes)

    def _ways(self, nodes: Ints, steps: list[Step | AnyStep]) -> Iterator[tuple[Ints, Ints, Ints]]:
        """For each step, the ways on: a position among the nodes, its node, a step of the graph."""
        source, graph = self._source, self._source.graph
        starts = np.flatnonzero(nodes >= 0)
        starts = starts[~graph.is_literal[nodes[starts]]]
        named = [source.step_id(step) for step in steps if isinstance(step, Step)]
        asked, position = factorize(nodes[starts])
        crowded = {
            way: self._crowded(asked, way)
            for way in sorted({FORWARDS + s.inverse for s in steps if isinstance(s, AnyStep)})
        }
        counts = [source.count(np.where(own, -1, asked), [way]) for way, own in crowded.items()]
        counts.append(source.count(asked, named))
        owner, found, _ = map(np.concatenate, zip(*counts, strict=True))
        shape = (len(asked), 2 * len(graph.predicates))
        by_step = incidence(owner, found, shape)[position].tocsc()
        for step in steps:
            if isinstance(step, Step):
                ids = np.array([source.step_id(step)])
            else:
                excluded = [graph.step_id(Step(iri, step.inverse)) for iri in step.excluded]
                ids = np.setdiff1d(np.arange(step.inverse, shape[1], 2), excluded)
            ids = ids[ids >= 0]
            which, entry = expand_ranges(
                by_step.indptr[ids], by_step.indptr[ids + 1] - by_step.indptr[ids]
            )
            rows, ids = starts[by_step.indices[entry]], ids[which]
            if isinstance(step, AnyStep):
                hubs = starts[crowded[way := FORWARDS + step.inverse][position]]
                rows, ids = np.append(rows, hubs), np.append(ids, np.full(len(hubs), way))
            yield rows, nodes[rows], ids

    def _crowded(self, nodes: Ints, way: int) -> Bools:
        """Where the server is to test a condition, since even the steps are too many to list."""
        server = self._source.server
        if not server or not self._defer_hubs or server.has_local_triples:
            return np.zeros(len(nodes), bool)
        return server.are_hubs(nodes, np.full(len(nodes), way))


def without_selves(reach: Matrix, nodes: Ints, selves: Ints) -> Matrix:
    """Entities by the nodes that they reach, less each entity's own node."""
    others = (nodes[reach.indices] != selves[rows_of(reach)]).astype(np.int32)
    kept: Matrix = csr_array((others, reach.indices, reach.indptr), reach.shape, copy=True)
    kept.eliminate_zeros()
    return kept


def _joined(links: Sequence[Matrix]) -> Matrix:
    return reduce(lambda before, step: ones_like(before @ step), links)
