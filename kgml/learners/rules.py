"""Short rules that stand alone, made from a tree's leaves as in C4.5rules.

A set of entities is a Python integer with a bit for each, so that a count is two operations.
To count many sets at once they are also kept as rows of 64-bit words, for NumPy.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import chain
from operator import and_

import numpy as np
from numpy.typing import NDArray

from kgml._util.arrays import Ints, Matrix
from kgml.conditions import Atom, members_of
from kgml.features.table import Table
from kgml.learners.markers import markers_of
from kgml.learners.trees.smoothing import smoothing_for
from kgml.models.rules import StandaloneRule
from kgml.models.trees import Premise, Tree
from kgml.rdf.labels import Label

MAX_PREMISES = 5
_IMAGINED = 2.0  # ordinary entities added to a rule's own, for each premise that was chosen
_MIN_ENTITIES = 3  # that can pay for a premise, however many others there are
_MAX_PRECISION = 0.9999  # so that rounding makes no rule certain
_MIN_RISE = 0.05  # as a share of the precision

# A premise is a number: twice its condition's position in the tree's, and one more if it holds.
Premises = tuple[int, ...]


def standalone_rules(
    tree: Tree, table: Table, labels: Ints, label_names: Sequence[Label]
) -> tuple[StandaloneRule, ...]:
    """By label, the most precise first. The table has the training entities."""
    markers = markers_of(tree, table, table.truth(tree.conditions))
    conditions = tuple(
        dict.fromkeys(chain(tree.conditions, *(m.members for m in markers.values())))
    )
    data = _Training(tree, conditions, table.truth(conditions), labels, len(label_names))
    found: dict[int, dict[Premises, None]] = {}
    for rule in tree.rules():
        marked = [Premise(markers[rule.leaf], True)] if rule.leaf in markers else []
        label = tree.label_at(rule.leaf)
        starts, pool = data.premises_of([*rule.premises, *marked])
        for start in starts:
            grown = data.grown(start, pool, label)
            for length in range(1, len(grown) + 1):  # a wider rule may be worth listing too
                premises = data.pruned(grown[:length], label)
                found.setdefault(label, {})[tuple(sorted(premises))] = None
    return tuple(
        StandaloneRule(
            label_names[label],
            tuple(sorted(map(data.premise, premises), key=lambda premise: not premise.holds)),
            *data.counts(data.cover(premises), label),
            min(round(data.precision(premises, label), 4), _MAX_PRECISION),
        )
        for label in sorted(found)
        for premises in data.useful(found[label], label)
    )


class _Training:
    def __init__(
        self, tree: Tree, conditions: Sequence[Atom], truth: Matrix, labels: Ints, label_count: int
    ) -> None:
        def as_set(rows: Ints) -> int:
            flags = np.zeros(len(labels), bool)
            flags[rows] = True
            return int.from_bytes(np.packbits(flags, bitorder="little").tobytes(), "little")

        self._conditions, self._everyone = conditions, (1 << len(labels)) - 1
        self._position = {condition: i for i, condition in enumerate(conditions)}
        self._members: dict[int, list[int]] = {}  # by id: a condition is slow to hash
        self._weights = tree.label_weights
        # Fewer where the tree's leaves need fewer, but never just because it was told so.
        in_leaf = max(tree.smoothing * label_count, smoothing_for(tree.nodes))
        self._imagined = min(_IMAGINED, in_leaf)
        self._with_label = [as_set(np.flatnonzero(labels == i)) for i in range(label_count)]
        self._shares = [members.bit_count() / len(labels) for members in self._with_label]
        by_condition = truth.tocsc()
        true = map(as_set, np.split(by_condition.indices, by_condition.indptr[1:-1]))
        self._meeting = [each for bits in true for each in (self._everyone ^ bits, bits)]
        self._meeting_words = np.array([self._words(each) for each in self._meeting], np.uint64)

    def _words(self, entities: int) -> NDArray[np.uint64]:
        size = 8 * math.ceil(self._everyone.bit_length() / 64)
        return np.frombuffer(entities.to_bytes(size, "little"), np.uint64)

    def premise(self, number: int) -> Premise:
        return Premise(self._conditions[number // 2], bool(number % 2))

    def premises_of(self, premises: Iterable[Premise]) -> tuple[list[Premises], list[int]]:
        """How rules for a leaf may start, and all that they may add. An any-of is taken apart."""
        starts: list[Premises] = [()]
        pool: list[int] = []
        for condition, holds in premises:
            if id(condition) not in self._members:
                self._members[id(condition)] = [self._position[m] for m in members_of(condition)]
            numbers = [2 * position + holds for position in self._members[id(condition)]]
            pool += numbers
            if holds and len(numbers) > 1:
                starts += [(number,) for number in numbers]
            elif holds:
                starts[0] = (numbers[0],)  # the test nearest to the leaf
        return starts, pool

    def cover(self, premises: Premises) -> int:
        return reduce(and_, map(self._meeting.__getitem__, premises), self._everyone)

    def counts(self, cover: int, label: int) -> tuple[int, int]:
        return cover.bit_count(), (cover & self._with_label[label]).bit_count()

    def _counts_within(self, cover: int, pool: list[int]) -> list[int]:
        """How many of the entities meet each premise."""
        words = self._words(cover)
        used = np.flatnonzero(words)  # few, for one member of a long any-of
        meeting = self._meeting_words[np.ix_(np.array(pool, np.intp), used)] & words[used]
        return list(np.bitwise_count(meeting).sum(axis=1).tolist())

    def precision(self, premises: Premises, label: int) -> float:
        """An m-estimate. Each premise was chosen on these entities, so each adds to the doubt."""
        support, correct = self.counts(self.cover(premises), label)
        imagined = self._imagined * len(premises)
        return (correct + imagined * self._shares[label]) / (support + imagined)

    def grown(self, premises: Premises, pool: list[int], label: int) -> Premises:
        """With the premises that shut out the most other labels for the fewest lost, as in FOIL."""
        cover = self.cover(premises)
        while len(premises) < MAX_PREMISES:
            support, correct = self.counts(cover, label)
            if not 0 < correct < support:
                break
            best, most = None, 1e-9
            lefts = self._counts_within(cover, pool)
            rights = self._counts_within(cover & self._with_label[label], pool)
            for number, left, right in zip(pool, lefts, rights, strict=True):
                if right and (gain := right * math.log(right * support / (left * correct))) > most:
                    best, most = number, gain
            if best is None:
                break
            premises, cover = (*premises, best), cover & self._meeting[best]
        return premises

    def pruned(self, premises: Premises, label: int) -> Premises:
        """With only the premises that clearly raise the precision, or that halve the mistakes."""
        while premises:
            shorter = (premises[:i] + premises[i + 1 :] for i in reversed(range(len(premises))))
            best = max(shorter, key=lambda each: self.precision(each, label))
            precision = self.precision(premises, label)
            if precision - self.precision(best, label) > min(_MIN_RISE * precision, 1 - precision):
                break
            premises = best
        return premises

    def useful(self, rules: Iterable[Premises], label: int) -> Iterator[Premises]:
        """The most precise first. Each must find enough entities that those before it miss to make
        up for all its mistakes, and for its premises at BIC's price of a parameter."""
        price = max(math.floor(math.log(self._everyone.bit_count()) / 2), 1)
        missed = self._with_label[label]
        enough = max(missed.bit_count(), _MIN_ENTITIES)  # one test that gives a rare label exactly
        for premises in sorted(rules, key=lambda each: (-self.precision(each, label), each)):
            cover = self.cover(premises)
            gain = (cover & missed).bit_count() - self._mistakes(cover, label)
            if premises and gain >= (price * len(premises) if premises[1:] else min(price, enough)):
                missed &= ~cover
                yield premises

    def _mistakes(self, cover: int, label: int) -> float:
        wrong = cover & ~self._with_label[label]
        if not (weights := self._weights):
            return wrong.bit_count()
        pairs = zip(self._with_label, weights, strict=True)
        return sum((wrong & each).bit_count() * weight for each, weight in pairs) / weights[label]
