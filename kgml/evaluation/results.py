"""One learner's scores, as plain values."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import sqrt
from typing import Any, NamedTuple

from kgml.rdf.labels import Label

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations


class LabelScores(NamedTuple):
    """A score is 0 where its denominator is."""

    precision: float
    recall: float
    f1: float
    f_beta: float
    support: int  # how many of the tested entities have the label


@dataclass(frozen=True)
class Result:
    """One learner's answers, pooled over the folds."""

    learner: str
    labels: tuple[Label, ...]
    confusion: tuple[tuple[int, ...], ...]  # true label by predicted label
    training_accuracy: float
    beta: float = 1.0
    leaves: float | None = None  # of a tree, as a mean over the folds
    conditions: float | None = None  # likewise; an any-of counts as its members
    chosen: tuple[Mapping[str, Any], ...] = ()  # the grid's choice in each fold
    predicted: tuple[Label, ...] = field(default=(), repr=False)  # for `Evaluation.entities`

    @property
    def tested(self) -> int:
        return sum(map(sum, self.confusion))

    @property
    def accuracy(self) -> float:
        return sum(row[i] for i, row in enumerate(self.confusion)) / self.tested

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's 95% interval for the accuracy."""
        share, spread = self.accuracy, _Z**2 / self.tested
        middle = (share + spread / 2) / (1 + spread)
        reach = sqrt(spread * share * (1 - share) + spread**2 / 4) / (1 + spread)
        return max(0.0, min(share, middle - reach)), min(1.0, max(share, middle + reach))

    @property
    def gap(self) -> float:
        """How much better the learner does on its own training entities."""
        return self.training_accuracy - self.accuracy

    @property
    def by_label(self) -> dict[Label, LabelScores]:
        """For each label that a tested entity has or was given."""
        scores, weight = {}, self.beta**2
        for i, column in enumerate(zip(*self.confusion, strict=True)):
            right, given, true = column[i], sum(column), sum(self.confusion[i])
            if given or true:
                scores[self.labels[i]] = LabelScores(
                    precision=right / max(given, 1),
                    recall=right / max(true, 1),
                    f1=2 * right / (true + given),
                    f_beta=(1 + weight) * right / (weight * true + given) if right else 0.0,
                    support=true,
                )
        return scores

    @property
    def macro_f1(self) -> float:
        scores = self.by_label.values()
        return sum(each.f1 for each in scores) / len(scores)

    @property
    def macro_f_beta(self) -> float:
        scores = self.by_label.values()
        return sum(each.f_beta for each in scores) / len(scores)

    def as_dict(self) -> dict[str, Any]:
        """The result for `json.dumps`."""
        found = {
            "learner": self.learner,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "macro_f1": self.macro_f1,
            "beta": self.beta,
            "macro_f_beta": self.macro_f_beta,
            "training_accuracy": self.training_accuracy,
            "gap": self.gap,
            "leaves": self.leaves,
            "conditions": self.conditions,
            "tested": self.tested,
            "by_label": {label: scores._asdict() for label, scores in self.by_label.items()},
            "labels": list(self.labels),
            "confusion": list(map(list, self.confusion)),
            "chosen": list(map(dict, self.chosen)) or None,
        }
        return {name: value for name, value in found.items() if value is not None}
