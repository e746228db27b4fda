"""What `evaluate` returns for a number."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kgml._util.arrays import Floats
from kgml._util.tabular import Tabular
from kgml._util.text import columns, figure, visible
from kgml.evaluation.candidates import result_of
from kgml.evaluation.tables import Rows, choices, footnote
from kgml.features.settings import FeatureSettings
from kgml.messages import Note
from kgml.tasks.target import Number

MEDIAN = "median"
_SCORES = ("mae", "rmse", "r2", "median_error", "coverage", "training_mae", "leaves", "conditions")


@dataclass(frozen=True, eq=False)
class NumberResult:
    """One learner's answers, pooled over the folds. A date's errors are in years."""

    learner: str
    true: Floats = field(repr=False)  # for `NumberEvaluation.entities`
    answers: Floats = field(repr=False)  # for each, its value and its interval's low and high
    training_mae: float
    leaves: float | None = None  # of a tree, as a mean over the folds
    conditions: float | None = None
    chosen: tuple[Mapping[str, Any], ...] = ()  # the grid's choice in each fold

    @property
    def predicted(self) -> Floats:
        return self.answers[:, 0]

    @property
    def mae(self) -> float:
        return float(np.abs(self.predicted - self.true).mean())

    @property
    def rmse(self) -> float:
        return float(np.sqrt(np.square(self.predicted - self.true).mean()))

    @property
    def r2(self) -> float | None:
        """None if the tested values are all the same."""
        return 1 - self.rmse**2 / float(self.true.var()) if np.ptp(self.true) else None

    @property
    def median_error(self) -> float:
        """Unlike the others, a few wild true values can't move it."""
        return float(np.median(np.abs(self.predicted - self.true)))

    @property
    def coverage(self) -> float:
        """The share of the true values that lie in their 80% interval."""
        slack = 1e-9 * np.abs(self.true)
        _, low, high = self.answers.T
        return float(((low - slack <= self.true) & (self.true <= high + slack)).mean())

    def as_dict(self) -> dict[str, Any]:
        """The result for `json.dumps`."""
        found = {name: getattr(self, name) for name in ("learner", *_SCORES)}
        found |= {"tested": len(self.true), "chosen": list(map(dict, self.chosen)) or None}
        return {name: value for name, value in found.items() if value is not None or name == "r2"}


@dataclass(frozen=True, eq=False, repr=False)
class NumberEvaluation(Tabular):
    """What `evaluate` returns for a number. `evaluation["tree"]` is one learner's scores."""

    results: tuple[NumberResult, ...]  # in the order asked for, then the median
    entities: tuple[str, ...]  # those that were tested, sorted
    target: Number
    trained_on: int
    folds: int | None  # None for a test set
    seed: int
    settings: FeatureSettings | None = None
    notes: tuple[Note, ...] = ()

    def __iter__(self) -> Iterator[str]:
        """The learners' names."""
        return (result.learner for result in self.results)

    def __getitem__(self, learner: str) -> NumberResult:
        return result_of(learner, {each.learner: each for each in self.results})

    @property
    def summary(self) -> str:
        tested = f"{len(self.entities):,} entities"
        how = f"{self.folds}-fold cross-validation on {tested}, seed {self.seed}"
        if self.folds is None:
            how = f"trained on {self.trained_on:,} entities and tested on {tested}"
        return f"Number: {how}" + "; errors are in years" * (self.target.noun == "date")

    def as_dicts(self) -> list[dict[str, Any]]:
        """One for each learner, as `kgml evaluate --json` prints them."""
        return [result.as_dict() for result in self.results]

    def rows(self) -> Rows:
        """The table as text, with its header first."""

        def size(mean: float | None) -> str:
            return "" if mean is None else f"{mean:.1f}".removesuffix(".0")

        header = ["learner", "MAE", "RMSE", "R²", "median error", "in interval", "training MAE"]
        return [[*header, "leaves", "conditions"]] + [
            [
                each.learner,
                *(figure(error, 4) for error in (each.mae, each.rmse)),
                "" if each.r2 is None else f"{each.r2:z.3f}",
                figure(each.median_error, 4),
                f"{each.coverage:.1%}",
                figure(each.training_mae, 4),
                *map(size, (each.leaves, each.conditions)),
            ]
            for each in self.results
        ]

    def remarks(self) -> list[str]:
        grids = (
            visible(f"For {each.learner}, the grid search chose {choices(each.chosen)}.")
            for each in self.results
            if each.chosen
        )
        return [*filter(None, [footnote(self.folds)]), *grids]

    def to_text(self) -> str:
        table = "\n".join(columns(self.rows(), "<>>>>>>>>"))
        return "\n\n".join([self.summary, table, *self.remarks()])

    def __repr__(self) -> str:
        return self.to_text()

    def _head(self, most: int = 0) -> tuple[Rows, str]:
        return self.rows(), " ".join(self.remarks())

    def _columns(self) -> dict[str, list[Any]]:
        return {name: [getattr(e, name) for e in self.results] for name in ("learner", *_SCORES)}
