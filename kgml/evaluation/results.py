"""One learner's scores, as plain values."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from math import sqrt
from typing import Any, NamedTuple

from kgml.rdf.labels import Label

_Z = 1.959963984540054  # 95% of a normal distribution lies within this many deviations
CONFIDENT = 0.8  # the least probability of the answers that `overconfidence` covers; a bin's end


class LabelScores(NamedTuple):
    """A score is 0 where its denominator is."""

    precision: float
    recall: float
    f1: float
    f_beta: float
    support: int  # how many of the tested entities have the label


@dataclass(frozen=True)
class CalibrationBin:
    """The answers whose probability is from `low` up to `high`."""

    low: float
    high: float
    count: int
    claimed: float  # their mean probability
    right: float  # the share that were right


@dataclass(frozen=True)
class Result:
    """One learner's answers, pooled over the folds."""

    learner: str
    labels: tuple[Label, ...]
    # How many entities there are for each true and predicted label that occur together.
    pairs: Mapping[tuple[Label, Label], int] = field(hash=False)
    training_accuracy: float
    beta: float = 1.0
    leaves: float | None = None  # of a tree, as a mean over the folds
    conditions: float | None = None  # likewise; an any-of counts as its members
    chosen: tuple[Mapping[str, Any], ...] = ()  # the grid's choice in each fold
    log_loss: float | None = None  # in nats
    auc: float | None = None  # None where no fold tests two labels
    calibration: tuple[CalibrationBin, ...] = field(default=(), repr=False)
    predicted: tuple[Label, ...] = field(default=(), repr=False)  # for `Evaluation.entities`
    confidence: tuple[float, ...] = field(default=(), repr=False)  # the probability of each

    @property
    def confusion(self) -> tuple[tuple[int, ...], ...]:
        """True label by predicted label."""
        place = {label: i for i, label in enumerate(self.labels)}
        rows = [[0] * len(place) for _ in place]
        for (true, given), count in self.pairs.items():
            rows[place[true]][place[given]] = count
        return tuple(map(tuple, rows))

    @property
    def tested(self) -> int:
        return sum(self.pairs.values())

    @property
    def accuracy(self) -> float:
        return sum(n for (true, given), n in self.pairs.items() if true == given) / self.tested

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
        having, getting = Counter[Label](), Counter[Label]()
        for (had, got), count in self.pairs.items():
            having[had] += count
            getting[got] += count
        for label in self.labels:
            right, given, true = self.pairs.get((label, label), 0), getting[label], having[label]
            if given or true:
                scores[label] = LabelScores(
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

    @property
    def confident(self) -> CalibrationBin | None:
        """The answers with a probability of .8 or more, as one bin, if there are any."""
        bins = [each for each in self.calibration if each.low >= CONFIDENT]
        if not (count := sum(each.count for each in bins)):
            return None
        claimed = sum(each.claimed * each.count for each in bins) / count
        right = sum(each.right * each.count for each in bins) / count
        return CalibrationBin(CONFIDENT, 1.0, count, claimed, right)

    @property
    def overconfidence(self) -> float | None:
        """The mean probability of the `confident` answers, less the share that were right."""
        return None if (sure := self.confident) is None else sure.claimed - sure.right

    def as_dict(self, confusion: bool = True) -> dict[str, Any]:
        """The result for `json.dumps`. The `confusion` matrix is large where labels are many."""
        found = {
            "learner": self.learner,
            "accuracy": self.accuracy,
            "interval": list(self.interval),
            "macro_f1": self.macro_f1,
            "beta": self.beta,
            "macro_f_beta": self.macro_f_beta,
            "log_loss": self.log_loss,
            "auc": self.auc,
            "overconfidence": self.overconfidence,
            "training_accuracy": self.training_accuracy,
            "gap": self.gap,
            "leaves": self.leaves,
            "conditions": self.conditions,
            "tested": self.tested,
            "by_label": {label: scores._asdict() for label, scores in self.by_label.items()},
            "labels": list(self.labels),
            "confusion": list(map(list, self.confusion)) if confusion else None,
            "calibration": [asdict(each) for each in self.calibration],
            "chosen": list(map(dict, self.chosen)) or None,
        }
        optional = (
            "leaves",
            "conditions",
            "chosen",
            "confusion",
        )  # other scores are None where undefined
        return {k: value for k, value in found.items() if value is not None or k not in optional}
