"""Fitting learners to the folds of one feature table. Workers get tables, never the source."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.evaluation.folds import Fold
from kgml.evaluation.forecasts import Forecasts
from kgml.features.extract import Extraction
from kgml.features.table import Table
from kgml.learners.base import UNLABELLED, Learner
from kgml.models.answers import Answers
from kgml.models.predictors import Predictor, as_tree

INNER_FOLDS = 5


class FoldResult(NamedTuple):
    """Of one learner in one fold."""

    forecasts: Forecasts  # of the test rows
    training_accuracy: float
    size: tuple[int, int] | None  # a tree's leaves and conditions


@dataclass(frozen=True, eq=False)
class CrossValidation:
    extraction: Extraction  # of the labelled entities, then of any unlabelled ones
    entities: Sequence[str]  # the labelled
    labels: Ints
    label_names: Sequence[str]
    held_out: Sequence[str]  # a test set, which has no rows here
    seed: int
    jobs: int
    _tables: dict[int, Table] = field(default_factory=dict)  # that no label shapes, by their walk

    def table(self, fold: Fold) -> Table:
        """Of all rows, but as if the fold's hidden rows had no labels."""
        features = self.extraction.features(fold.hidden)
        if features.sees_targets:
            hidden = [self.entities[row] for row in fold.hidden.tolist()]
            return features.table([*self.held_out, *hidden])
        if id(features.blocks) not in self._tables:
            self._tables[id(features.blocks)] = features.table()
        return self._tables[id(features.blocks)]

    def run(
        self, folds: Sequence[Fold], learners: Sequence[Sequence[Learner]], description: str
    ) -> Iterator[list[FoldResult]]:
        """For each fold, the results of its own list of learners."""
        calls = (
            (self.table(fold), self.labels, self.label_names, fold, each)
            for fold, each in zip(folds, learners, strict=True)
        )
        return track(run_each(_try_each, calls, self.jobs), description, len(folds))

    def choose(self, folds: Sequence[Fold], candidates: Sequence[Learner]) -> list[int]:
        """For each fold, the first of the candidates that do best within its training rows."""
        if len(candidates) == 1 or min(len(fold.training) for fold in folds) < 2:
            return [0] * len(folds)
        count = min(INNER_FOLDS, *(len(fold.training) for fold in folds))
        inner = [part for fold in folds for part in fold.parted(self.labels, count, self.seed)]
        runs = self.run(inner, [candidates] * len(inner), f"Searching ({candidates[0].name})")
        right = [
            [(result.forecasts.predicted == self.labels[fold.test]).sum() for result in results]
            for fold, results in zip(inner, runs, strict=True)
        ]
        best: list[int] = np.reshape(right, (len(folds), count, -1)).sum(1).argmax(1).tolist()
        return best


def try_one(
    table: Table, labels: Ints, label_names: Sequence[str], fold: Fold, learner: Learner
) -> tuple[Predictor, FoldResult]:
    """The table's rows past those that `labels` covers are unlabelled."""
    rows = np.append(fold.training, np.arange(len(labels), len(table)))
    known = np.append(labels[fold.training], np.full(len(table) - len(labels), UNLABELLED))
    predictor = learner.fit(table.take(rows), known, label_names)
    truth, count = table.truth(predictor.conditions), len(label_names)
    predicted = Answers(predictor, truth[fold.training], count).labels
    fit = float((predicted == labels[fold.training]).mean())
    forecasts = Forecasts.of(Answers(predictor, truth[fold.test], count), labels[fold.test], count)
    size = (tree.leaves, tree.size) if (tree := as_tree(predictor)) else None
    return predictor, FoldResult(forecasts, fit, size)


def _try_each(
    table: Table, labels: Ints, names: Sequence[str], fold: Fold, learners: Sequence[Learner]
) -> list[FoldResult]:
    return [try_one(table, labels, names, fold, learner)[1] for learner in learners]
