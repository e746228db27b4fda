"""Parting entities into folds, or into a training and a test set."""

from collections.abc import Sequence
from numbers import Integral
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Ints, run_starts
from kgml.messages import KgmlError, Note, option, some_of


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


def require_folds(entities: int, folds: int) -> None:
    if not (isinstance(folds, Integral) and 2 <= folds <= entities):
        raise KgmlError(
            f"{entities:,} entities can't be parted into {folds} folds. Give ",
            option("folds"),
            f" a whole number from 2 to {entities:,}.",
        )


def overlap_notes(entities: Sequence[str], tested: Sequence[str]) -> list[Note]:
    """Refuses a test set that is empty, or that leaves none of the entities to train on."""
    both = sorted(set(entities) & set(tested))
    if not tested or len(both) == len(set(entities)):
        what = "holds every training entity" if tested else "is empty"
        raise KgmlError(f"The test set {what}. Test on other entities, or by cross-validation.")
    fact = f"{len(both):,} entities are in both the training and the test set"
    return [Note(f"{fact}, and were left out of training: {some_of(both)}.")] if both else []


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
