"""What `evaluate` returns for values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from kgml._util.arrays import Floats
from kgml._util.tabular import Tabular
from kgml._util.text import columns, counted, visible, wrap
from kgml.evaluation.candidates import result_of
from kgml.messages import Note, some_of
from kgml.models.predictors import Predictor, as_tree

MOST_COMMON = "most common"


class Ranking(NamedTuple):
    """One learner's filtered scores. Its size is summed over the predicates."""

    learner: str
    mrr: float
    hits_at_1: float
    hits_at_10: float
    leaves: int | None
    conditions: int

    def as_dict(self) -> dict[str, Any]:
        return self._asdict()


class Twins(NamedTuple):
    """The held-out values that the graph still states by a copy or an inverse of the target."""

    steps: tuple[str, ...]  # that state some, by name
    values: int
    mrr: Mapping[str, float]  # by learner, the part of its score that these values make up


@dataclass(frozen=True, repr=False)
class ValuesEvaluation(Tabular):
    """What `evaluate` returns for values. `evaluation["tree"]` is one learner's scores."""

    results: tuple[Ranking, ...]  # in the order asked for, then the most common value
    tested: int  # values that were ranked
    twins: Twins
    notes: tuple[Note, ...] = ()

    def __getitem__(self, learner: str) -> Ranking:
        return result_of(learner, {each.learner: each for each in self.results})

    @property
    def summary(self) -> str:
        return f"Values: the filtered ranks of {counted(self.tested, 'held-out value')}"

    def mrr_of_rest(self, learner: str) -> float | None:
        """On the values that no twin states, if there are any."""
        rest, own = self.tested - self.twins.values, self[learner].mrr - self.twins.mrr[learner]
        return max(own, 0) * self.tested / rest if rest else None

    def as_dicts(self) -> list[dict[str, Any]]:
        """One for each learner, as `kgml evaluate --json` prints them."""
        return [
            result.as_dict()
            | {
                "tested": self.tested,
                "twins": list(self.twins.steps),
                "twinned": self.twins.values,
                "mrr_from_twins": self.twins.mrr[result.learner],
                "mrr_of_rest": self.mrr_of_rest(result.learner),
            }
            for result in self.results
        ]

    def score_rows(self) -> list[tuple[str, ...]]:
        rows = [
            (
                name,
                *(f"{score:.3f}" for score in scores),
                f"{leaves:,}" if leaves else "",
                f"{size:,}",
            )
            for name, *scores, leaves, size in self.results
        ]
        return [("learner", "MRR", "hits@1", "hits@10", "leaves", "conditions"), *rows]

    def to_text(self) -> str:
        scores = columns(self.score_rows(), "<>>>>>")
        return "\n".join([self.summary, "", *scores, "", *self._twins()])

    def _twins(self) -> list[str]:
        steps, values, mrr = self.twins
        if not values:
            return ["No twin or inverse of the target states a held-out value."]
        said = (
            f"A twin or an inverse of the target still states {values:,} of them"
            f" ({values / self.tested:.0%}): {visible(some_of(steps, 5))}."
        )
        rests = (self.mrr_of_rest(name) for name in mrr)
        rows = [
            (
                name,
                f"{own * self.tested / values:.3f}",
                "" if rest is None else f"{rest:.3f}",
                f"{own / (self[name].mrr or 1):.0%}",
            )
            for (name, own), rest in zip(mrr.items(), rests, strict=True)
        ]
        header = ("learner", "MRR of those", "MRR of the rest", "their share of the score")
        return [*wrap(said, 100), "", *columns([header, *rows], "<>>>")]

    def __str__(self) -> str:
        return self.to_text()

    def _columns(self) -> dict[str, tuple[Any, ...]]:
        return dict(zip(Ranking._fields, zip(*self.results, strict=True), strict=True))


def ranking_of(name: str, ranks: Floats, predictors: list[Predictor]) -> Ranking:
    scores = (float(each.mean()) for each in (1 / ranks, ranks <= 1, ranks <= 10))
    trees = [tree for tree in map(as_tree, predictors) if tree]
    size = sum(
        tree.size if (tree := as_tree(each)) else len(each.conditions) for each in predictors
    )
    mrr, first, ten = scores
    leaves = sum(tree.leaves for tree in trees) if len(trees) == len(predictors) else 0
    return Ranking(name, mrr, first, ten, leaves or None, size)
