"""Walking a source's hierarchies, cycles included."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import chain
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, Matrix, distinct, factorize, incidence, positions
from kgml.messages import KgmlError
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.vocabulary import ALSO_UP, SKOS, UP_AND_DOWN
from kgml.sources.base import HUB_LINKS, Needs, Source


class Closure(NamedTuple):
    """All that lies above some nodes."""

    nodes: Ints  # sorted, the starting nodes included
    lower: Ints  # the links between them
    upper: Ints
    steps: Hierarchy  # those of the hierarchy's steps whose predicate has a link here
    cut: Ints = NONE  # the nodes whose links were too many to follow

    @property
    def turned(self) -> "Closure":
        """Of all that lies below some nodes, the same with its links upwards."""
        return self._replace(lower=self.upper, upper=self.lower)

    def under(self, nodes: Ints, concepts: Ints, limit: float = np.inf) -> Matrix:
        """Nodes by concepts: 1 where the node is the concept or lies below it.

        Raises OverflowError when the answer for the whole closure has more than `limit` entries.
        """
        above = {int(concept): frozenset([i]) for i, concept in enumerate(concepts)}
        if len(self.lower):
            self._inherit(above, limit)
        found = [above.get(node, ()) for node in nodes.tolist()]
        rows = np.repeat(np.arange(len(nodes)), np.fromiter(map(len, found), np.int64))
        columns = np.fromiter(chain.from_iterable(found), np.int64)
        return incidence(rows, columns, (len(nodes), len(concepts)))

    def _inherit(self, above: dict[int, frozenset[int]], limit: float) -> None:
        links: dict[int, set[int]] = defaultdict(set)
        for lower, upper in zip(self.lower.tolist(), self.upper.tolist(), strict=True):
            links[lower].add(upper)
        empty: frozenset[int] = frozenset()
        for cycle in _from_the_top(links):
            parents = cycle.union(*(links.get(node, ()) for node in cycle))
            inherited = empty.union(*(above.get(parent, empty) for parent in parents))
            above.update(dict.fromkeys(cycle, inherited))
            limit -= len(inherited) * len(cycle)
            if limit < 0:
                raise OverflowError


def _from_the_top(parents: dict[int, set[int]]) -> list[set[int]]:
    """Each concept after those above it. A cycle is one concept with several names."""
    try:
        return [{node} for node in TopologicalSorter(parents).static_order()]
    except CycleError:
        import networkx as nx  # which takes longer to import than most commands take to run

        return list(nx.strongly_connected_components(nx.DiGraph(parents)))


def ancestors(
    source: Source,
    nodes: Ints,
    hierarchy: Sequence[Step],
    check: Callable[[Source, Ints, Ints], None] | None = None,
    most: int | None = None,
) -> Closure:
    """Fetch the hierarchy above the nodes, a level at a time, unless `check` refuses one.

    With `most`, only so many links are followed, the nearest first, and none of a hub's.
    """
    graph = source.graph
    steps = np.array([source.step_id(step) for step in hierarchy], np.int64)
    frontier = distinct(nodes[nodes >= 0])
    seen = set(frontier.tolist())
    lower, upper, used, cut = [NONE], [NONE], [NONE], [NONE]
    while len(frontier) and (steps >= 0).any():
        starts, ways = np.repeat(frontier, len(steps)), np.tile(steps, len(frontier))
        if most is not None:
            owner, by, size = source.count(frontier, steps[steps >= 0].tolist())
            kept = _smallest(graph.terms_of(starts := frontier[owner]), size, most)
            cut.append(starts[~kept])
            starts, ways, most = (
                starts[kept],
                by[kept].astype(np.int64),
                most - int(size[kept].sum()),
            )
        if check:
            check(source, starts, ways)
        source.fetch(starts, ways)
        owner, reached = graph.follow(starts, ways)
        lower.append(starts[owner])
        upper.append(reached)
        used.append(ways[owner] // 2)
        frontier = np.fromiter(set(reached.tolist()) - seen, np.int64)
        seen.update(frontier.tolist())
    met = positions(distinct(np.concatenate(used)), steps // 2) >= 0
    return Closure(
        np.sort(np.fromiter(seen, np.int64)),
        np.concatenate(lower),
        np.concatenate(upper),
        tuple(step for step, has_link in zip(hierarchy, met, strict=True) if has_link),
        distinct(np.concatenate(cut)),
    )


def _smallest(names: list[str], size: Ints, most: int) -> Bools:
    """As many as fit. Ties go by name, so that the order of the triples has no say."""
    order, kept = np.lexsort((np.array(names, object), size)), size <= HUB_LINKS
    kept[order[np.cumsum(size[order]) > most]] = False
    return kept


def concept_hierarchies(source: Source) -> list[Hierarchy]:
    """Those of published vocabularies that the source has, stated in either direction."""

    def has(step: Step) -> bool:
        if not source.has_predicate(step.predicate):
            return False
        try:
            source.require(Needs(hierarchies=[step]))
        except KgmlError:  # a snapshot has only some of its links
            return False
        return True

    # A thesaurus may state each link either way. A wordnet that has both states each link twice.
    thesaurus, wordnets = list[Step](), list[Hierarchy]()
    for up, down in UP_AND_DOWN.items():
        steps = tuple(filter(has, [Step(up), Step(down, inverse=True)]))
        if up.startswith(SKOS):
            thesaurus += steps
        elif steps:
            wordnets.append((steps[0], *filter(has, map(Step, ALSO_UP[up]))))
    return list(filter(None, [tuple(thesaurus), *wordnets]))


def descendants(
    source: Source, nodes: Ints, hierarchy: Hierarchy, most: int | None = None
) -> Closure:
    """Fetch the hierarchy below the nodes."""
    return ancestors(source, nodes, [step.reversed for step in hierarchy], most=most)


def fetched_members(source: Source, classes: Ints, hierarchy: Hierarchy) -> Ints:
    """`Source.count_members`, by fetching them."""
    below = descendants(source, classes, hierarchy)
    kinds, under = below.nodes, below.turned.under(below.nodes, classes)
    kind, member = source.follow(kinds, Step(source.profile.type_predicate, inverse=True))
    members, row = factorize(member)
    implied = incidence(row, kind, (len(members), len(kinds))) @ under
    return np.bincount(implied.indices, minlength=len(classes))
