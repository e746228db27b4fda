"""A predictor's probabilities for many entities, a batch at a time.

With many labels, those of all entities at once would take far more memory than the data.
"""

from collections.abc import Iterator
from functools import cached_property

import numpy as np

from kgml._util.arrays import BATCH, NONE, Floats, Ints, Matrix, factorize
from kgml.models.predictors import Predictor, as_tree


class Answers:
    """Entities are in groups with the same probabilities: a tree's leaves, or else one each."""

    def __init__(self, predictor: Predictor, truth: Matrix, labels: int) -> None:
        self._predictor, self._truth, self._tree = predictor, truth, as_tree(predictor)
        self._at_once = max(1, BATCH // labels)
        self._leaves: Ints = NONE
        self._group: Ints = np.arange(truth.shape[0])
        if self._tree:
            self._leaves, self._group = factorize(self._tree.leaf_of(truth))

    def batches(self) -> Iterator[tuple[Floats, Ints]]:
        """Some groups' probabilities by label, and how many entities each of those groups has."""
        sizes = np.bincount(self._group)
        for start in range(0, len(sizes), self._at_once):
            part = slice(start, start + self._at_once)
            yield self._of(part) if start else self._first, sizes[part]

    @property
    def labels(self) -> Ints:
        """Each entity's likeliest, and the first of a tie."""
        return self._best[0]

    @property
    def confidence(self) -> Floats:
        return self._best[1]

    def probability_of(self, labels: Ints, entities: Ints | slice = slice(None)) -> Floats:
        """For each of the entities, that of the label beside it. An unknown label's is 0."""
        group, found, start = self._group[entities], np.zeros(len(labels)), 0
        for probabilities, sizes in self.batches():
            here = (group >= start) & (group < start + len(sizes))
            here &= labels < probabilities.shape[1]
            found[here] = probabilities[group[here] - start, labels[here]]
            start += len(sizes)
        return found

    def _of(self, groups: slice) -> Floats:
        if self._tree:
            return self._tree.node_probabilities[self._leaves[groups]]
        return self._predictor.probabilities(self._truth[groups])

    @cached_property
    def _first(self) -> Floats:
        """Kept, since it is usually the only batch."""
        return self._of(slice(self._at_once))

    @cached_property
    def _best(self) -> tuple[Ints, Floats]:
        labels, confidence = [NONE], list[Floats]([np.zeros(0)])
        for probabilities, _ in self.batches():
            labels.append(probabilities.argmax(axis=1))
            confidence.append(probabilities[np.arange(len(probabilities)), labels[-1]])
        return np.concatenate(labels)[self._group], np.concatenate(confidence)[self._group]
