"""The links that speak of the entities themselves, which is where a copy of a label can be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Bools, Ints, distinct, factorize, incidence, ones_like, rows_of
from kgml.features.frontier import Frontier, Level
from kgml.features.leaks.twins import to_itself
from kgml.rdf.paths import Path, Step
from kgml.rdf.terms import local_name

_MAX_MEAN_OWNERS = 1.05  # of the nodes that a path reaches, if they are the entities' parts


@dataclass(frozen=True, eq=False)
class OwnLinks:
    """Paths whose last step starts at an entity, at a twin of it, or at a node that only it has."""

    frontier: Frontier
    starts: Ints  # the nodes of the rows of `frontier.incoming`
    of_twins: Bools  # by path
    past_twins: Bools  # those, and the paths through a twin's parts

    @classmethod
    def of_entities(cls, first: Frontier, entities: Ints) -> "OwnLinks":
        none = np.zeros(len(first.paths), bool)
        return cls(first, distinct(entities[entities >= 0]), none, none)

    @property
    def ends(self) -> Ints:
        """The path nodes, but for those of paths by any predicate, which repeat them."""
        return np.flatnonzero(~self.frontier.paths.by_any_predicate[self.frontier.path])

    def holders(self, path: int) -> Bools:
        """For each entity, whether it has the path."""
        frontier = self.frontier
        return np.asarray(frontier.reach @ (frontier.path == path).astype(np.int32) > 0)

    def step(self, path: int) -> Step:
        step = self.frontier.paths[path][-1]
        assert isinstance(step, Step)
        return step

    def has_name_of(self, path: int, target: str | None) -> bool:
        """Whether the last step is the target's namesake, as dbp:genre is of dbo:genre."""
        return bool(target) and local_name(self.step(path).predicate) == local_name(target or "")


class Finding(NamedTuple):
    """A path that agrees with the label."""

    links: OwnLinks
    path: int
    agreeing: int  # entities
    share: float  # of those that it says anything about
    is_copy: bool  # or merely strong
    ends: Ints | None = None  # the path nodes that agree, unless the whole path does

    @property
    def steps(self) -> Path:
        return self.links.frontier.paths[self.path]

    @property
    def predicate(self) -> str:
        return self.links.step(self.path).predicate

    @property
    def path_nodes(self) -> Ints:
        whole = self.links.frontier.path == self.path
        return np.flatnonzero(whole) if self.ends is None else self.ends

    def triples(self) -> tuple[Ints, Ints]:
        """Their subjects and objects."""
        frontier, ends = self.links.frontier, self.path_nodes
        last = frontier.incoming[:, ends]
        start, end = self.links.starts[rows_of(last)], frontier.node[ends[last.indices]]
        return (end, start) if self.links.step(self.path).inverse else (start, end)


@dataclass(frozen=True, eq=False)
class NamesakeFinder:
    """A twin's predicate of the target's name is the target, however it spells its values."""

    links: OwnLinks
    target: str | None

    def among(self, rows: Bools) -> Iterator[Finding]:
        links = self.links
        paths = distinct(links.frontier.path)
        for path in paths[links.of_twins[paths]].tolist():
            if links.has_name_of(path, self.target):
                yield Finding(links, path, int(links.holders(path).sum()), 1.0, is_copy=True)


def further_links(levels: Sequence[Level], entities: Ints, typed: Step) -> Iterator[OwnLinks]:
    """Those past the first step."""
    is_own, past_twins = np.ones(1, bool), np.zeros(1, bool)
    for level, after in pairwise([*levels, None]):
        assert level is not None
        before, twins = level.frontier, to_itself(level.frontier.paths)
        is_own = is_own[before.paths.parent] & (twins | _to_parts(before, entities))
        past_twins = past_twins[before.paths.parent] | twins
        for frontier in [_to_classes(level, is_own, typed), *([after.frontier] if after else [])]:
            paths = frontier.paths
            kept = (is_own[paths.parent] & ~paths.by_any_predicate)[frontier.path]
            if kept.any():
                flags = twins[paths.parent], past_twins[paths.parent]
                yield OwnLinks(frontier.keeping(kept), before.node, *flags)


def _to_parts(frontier: Frontier, entities: Ints) -> Bools:
    """For each path, whether its nodes have one owner each, and are not entities in their turn."""
    paths = len(frontier.paths)
    nodes = np.bincount(frontier.path, minlength=paths)
    owners = np.bincount(frontier.path, frontier.support, paths)
    peers = np.bincount(frontier.path, np.isin(frontier.node, entities), paths)
    parts = (owners <= _MAX_MEAN_OWNERS * nodes) & (10 * peers <= nodes)
    return np.asarray(parts & ~frontier.paths.by_any_predicate)


def _to_classes(level: Level, paths: Bools, typed: Step) -> Frontier:
    before, (member, kind) = level
    member, kind = (each[paths[before.path[member]]] for each in (member, kind))
    span = int(kind.max(initial=0)) + 1
    keys, end = factorize(before.path[member] * span + kind)
    links = incidence(member, end, (len(before.node), len(keys)))
    path, node = np.divmod(keys, span)
    return Frontier(before.paths.then(typed), path, node, links, ones_like(before.reach @ links))
