"""A snapshot for values, which holds counts in place of the links that no path followed."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, distinct, expand_ranges, positions
from kgml.messages import some_of
from kgml.rdf.graph import Degrees, adjacency_keys, split_keys
from kgml.rdf.paths import Hierarchy, Step
from kgml.rdf.terms import Term
from kgml.sources.base import (
    ANY_LINK,
    EVERY_STEP,
    Predicates,
    Selection,
    any_predicate,
    having_of,
    merged,
    step_of,
)
from kgml.sources.snapshots import Counts, SnapshotSource, pull_again


class CountedSnapshot(SnapshotSource):
    """Answers what the origin was asked as it did, and refuses anything else.

    A blank node has no lasting name, so it comes with all its links.
    """

    def locate(self, terms: Sequence[Term]) -> Ints:
        return self.graph.intern(terms)

    def step_id(self, step: Step) -> int:
        if step.predicate not in self._counts.absent:
            self.graph.intern_predicates([step.predicate])
        return self.graph.step_id(step)

    def has_predicate(self, predicate: str) -> bool:
        return super().has_predicate(predicate) or self.only_counts(predicate)

    def select(self, of_class: str | None, having: str | None, sample: int) -> Selection:
        if (of_class, having, sample) not in self._selections:
            raise pull_again("The snapshot was pulled for another target, class or sample.")
        return self._selections[of_class, having, sample]

    def few_holders(self, step: Step, most: int, most_triples: int) -> list[str] | None:
        if having_of(step) not in self._headers[0].holders:
            raise pull_again("The snapshot was pulled for another target, class or sample.")
        return self._headers[0].holders[having_of(step)]

    def present(self, entities: Sequence[str]) -> Bools:
        found = super().present(entities) | np.isin(self.locate(entities), self._unread.owner)
        if not found.all():
            raise pull_again(f"The snapshot lacks {some_of(list(compress(entities, ~found)))}.")
        return found

    def count_resources(
        self, nodes: Ints, steps: Ints, wanted: Predicates = any_predicate
    ) -> Degrees:
        self._require(nodes, self.has_counts(nodes, steps))
        held, unread = self._resources_here(nodes, steps), self._unread
        first, last = (unread.owner.searchsorted(nodes, side) for side in ("left", "right"))
        owner, row = expand_ranges(first, last - first)
        kept = (steps[owner] == EVERY_STEP) | (steps[owner] == unread.step[row])
        owner, step, more = owner[kept], unread.step[row[kept]], unread.size[row[kept]]
        here = positions(adjacency_keys(held.owner, held.step), adjacency_keys(owner, step))
        degrees = merged(held, Degrees(owner, step, more + np.append(held.size, 0)[here]))
        return self._listed_resources(degrees, nodes, steps, wanted)

    def count_members(self, classes: Ints, hierarchy: Hierarchy) -> Ints:
        members = np.array(
            [self._counts.members.get(c, -1) for c in self.graph.terms_of(classes)], int
        )
        self._require(classes, members >= 0)
        return members

    def has_counts(self, nodes: Ints, steps: Ints) -> Bools:
        whole, counted = self._counted
        found: Bools = positions(whole, nodes) >= 0
        if self._headers[0].crowded:
            found &= (steps < 0) | ~self.crowded(nodes)[np.arange(len(nodes)), steps % 2]
        found |= self.graph.is_blank[nodes]
        found |= (steps >= 0) & (positions(counted, adjacency_keys(nodes, steps)) >= 0)
        found |= steps == -1  # the origin has no such predicate
        return found

    def has_links(self, nodes: Ints, steps: Ints) -> Bools:
        unread = adjacency_keys(self._unread.owner, self._unread.step)
        return self.has_counts(nodes, steps) & (positions(unread, adjacency_keys(nodes, steps)) < 0)

    def require_links(self, nodes: Ints, steps: Ints) -> None:
        self._require(nodes, self.has_links(nodes, steps))

    def only_counts(self, predicate: str) -> bool:
        return any(step_of(name).predicate == predicate for name in self._counts.unread)

    def _require(self, nodes: Ints, known: Bools) -> None:
        if not known.all():
            lacking = sorted(self.graph.terms_of(distinct(nodes[~known])))
            raise pull_again(f"The snapshot lacks some links of {some_of(lacking)}.")

    @property
    def _counts(self) -> Counts:
        counts = self._headers[0].counts
        assert counts
        return counts

    @cached_property
    def _nodes(self) -> Ints:
        return self.locate(self._counts.nodes)

    @cached_property
    def _counted(self) -> tuple[Ints, Ints]:
        """The nodes that were counted by every step, and the other adjacencies as keys."""
        counted = {name: self._nodes[own] for name, own in self._counts.counted.items()}
        whole = counted.pop(ANY_LINK, NONE)
        keys = (adjacency_keys(own, self.step_id(step_of(name))) for name, own in counted.items())
        return np.sort(whole), np.sort(np.concatenate([NONE, *keys]))

    @cached_property
    def _unread(self) -> Degrees:
        """By node, in order, the links that the origin has beyond those here."""
        keys, sizes = [NONE], [NONE]
        for name, (own, more) in self._counts.unread.items():
            keys.append(adjacency_keys(self._nodes[own], self.step_id(step_of(name))))
            sizes.append(np.array(more, np.int64))
        ordered, first = np.unique(np.concatenate(keys), return_index=True)
        return Degrees(*split_keys(ordered), np.concatenate(sizes)[first])
