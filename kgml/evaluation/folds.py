"""Parting entities into folds."""

from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Ints, run_starts


class Fold(NamedTuple):
    """Rows of a table."""

    training: Ints
    test: Ints
    hidden: Ints  # whose labels no neighbour may see: the test rows, and those of an outer fold

    @classmethod
    def whole(cls, rows: int) -> "Fold":
        return cls(np.arange(rows), NONE, NONE)

    def parted(self, labels: Ints, folds: int, seed: int) -> "list[Fold]":
        """Cross-validation within the training rows."""
        rows = self.training
        fold = stratified_folds(labels[rows], folds, seed)
        return [
            Fold(rows[fold != i], rows[fold == i], np.append(self.hidden, rows[fold == i]))
            for i in range(folds)
        ]


def stratified_folds(labels: Ints, folds: int, seed: int) -> Ints:
    """Each row's fold in scikit-learn's StratifiedKFold(folds, shuffle=True, random_state=seed).

    Importing that takes longer than most evaluations, and it refuses tasks of only rare labels.
    """
    random = np.random.RandomState(seed)
    fold, dealt = np.zeros(len(labels), np.int64), 0
    order = np.argsort(labels, stable=True)
    by_label = np.split(order, np.flatnonzero(run_starts(labels[order])))[1:]
    for rows in sorted(by_label, key=lambda rows: int(rows[0])):
        fold[rows] = random.permutation(np.sort((dealt + np.arange(len(rows))) % folds))
        dealt += len(rows)
    return fold
