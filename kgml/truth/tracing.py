"""Following given paths from given entities, fetching only what they need."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, Matrix, expand_ranges, factorize, incidence
from kgml.rdf.paths import AnyStep, Path, Step
from kgml.sources.base import Source


class Trace(NamedTuple):
    """A path from some entities, as the distinct links of each step."""

    links: tuple[Matrix, ...]  # the first has a row an entity, the last a column for each of:
    nodes: Ints  # sorted
    at_hub: Bools  # entities whose way runs through a hub that was not fetched


class Tracer:
    """Follows paths from the same entities, and shares the steps that they begin with."""

    def __init__(
        self, source: Source, entities: Sequence[str], language: str | None, defer_hubs: bool = True
    ) -> None:
        self.nodes = source.locate(entities)
        self._source = source
        self._language = language
        self._defer_hubs = defer_hubs
        self._traces: dict[Path, Trace] = {(): Trace((), self.nodes, np.zeros(len(entities), bool))}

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
            self._traces[path] = Trace((*before.links, links), ends, at_hub)

    def _ways(self, nodes: Ints, steps: list[Step | AnyStep]) -> Iterator[tuple[Ints, Ints, Ints]]:
        """For each step, the ways on: a position among the nodes, its node, a step of the graph."""
        source, graph = self._source, self._source.graph
        starts = np.flatnonzero(nodes >= 0)
        starts = starts[~graph.is_literal[nodes[starts]]]
        named = [source.step_id(step) for step in steps if isinstance(step, Step)]
        asked, position = factorize(nodes[starts])
        owner, found, _ = source.count(asked, named if len(named) == len(steps) else None)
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
            rows = starts[by_step.indices[entry]]
            yield rows, nodes[rows], ids[which]
