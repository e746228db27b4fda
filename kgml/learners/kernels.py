"""Support vector machines whose kernel is worked out by matrix products.

libsvm would compare sparse rows a pair at a time, which is many times slower.
"""

import numpy as np

from kgml._util.arrays import Floats, Ints, Matrix

MAX_PART = 4000  # rows of one machine, whose time and memory grow with their square
_COMMON = 0.05  # of the rows, from which a feature is quicker to multiply as a dense column
_BATCH = 1000  # rows that are scored at once


class KernelMachines:
    """scikit-learn's SVC on features of 0 and 1. With many rows, the mean of one for each part."""

    def __init__(
        self, features: Matrix, labels: Ints, kernel: str, gamma: float | str, cost: float
    ) -> None:
        from sklearn.svm import SVC

        rows, columns = features.shape
        if isinstance(gamma, str):  # as scikit-learn reads it
            share = features.nnz / (rows * columns)
            gamma = 1 / columns / (share * (1 - share) if gamma == "scale" else 1)
        self._kernel, self._gamma, self.classes_ = kernel, gamma, np.unique(labels)
        self._is_common = np.bincount(features.indices, minlength=columns) >= _COMMON * rows
        self._machines = []
        for part in _parts(labels):
            own, machine = features[part], SVC(kernel="precomputed", C=cost)
            machine.fit(self._likeness(own, own), labels[part])
            self._machines.append((machine, own[machine.support_]))

    def decision_function(self, features: Matrix) -> Floats:
        starts = range(0, features.shape[0], _BATCH)
        return np.concatenate([self._scores(features[at : at + _BATCH]) for at in starts])

    def _scores(self, features: Matrix) -> Floats:
        scores = []
        for machine, support in self._machines:
            likeness = np.zeros((features.shape[0], machine.shape_fit_[0]))
            likeness[:, machine.support_] = self._likeness(features, support)
            scores.append(machine.decision_function(likeness))
        return np.asarray(np.mean(scores, axis=0))

    def _likeness(self, rows: Matrix, others: Matrix) -> Floats:
        """The kernel. Counts of shared features are exact in single precision."""
        both = [each.astype(np.float32) for each in (rows, others)]
        dense, other_dense = (each[:, self._is_common].toarray() for each in both)
        rare, other_rare = (each[:, ~self._is_common] for each in both)
        shared: Floats = (dense @ other_dense.T + (rare @ other_rare.T).toarray()).astype(float)
        if self._kernel == "linear":
            return shared
        if self._kernel == "rbf":  # which makes it minus the squared distance
            shared *= 2
            shared -= np.diff(rows.indptr)[:, None]
            shared -= np.diff(others.indptr)
        shared *= self._gamma
        if self._kernel == "poly":
            return shared * shared * shared
        return np.asarray((np.exp if self._kernel == "rbf" else np.tanh)(shared, out=shared))


def _parts(labels: Ints) -> list[Ints]:
    """Each has its share of every label. A label with too few rows for that has them repeated."""
    count = -(-len(labels) // MAX_PART)
    by_label = (np.flatnonzero(labels == label) for label in np.unique(labels))
    dealt = np.concatenate([np.resize(rows, max(len(rows), count)) for rows in by_label])
    return [np.sort(dealt[part::count]) for part in range(count)]
