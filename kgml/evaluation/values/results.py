"""What `evaluate` returns for values."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from kgml._util.arrays import Floats
from kgml._util.tabular import Tabular
from kgml._util.text import columns, counted
from kgml.messages import KgmlError, Note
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


@dataclass(frozen=True, repr=False)
class ValuesEvaluation(Tabular):
    """What `evaluate` returns for values. `evaluation["tree"]` is one learner's scores."""

    results: tuple[Ranking, ...]  # in the order asked for, then the most common value
    tested: int  # values that were ranked
    notes: tuple[Note, ...] = ()

    def __getitem__(self, learner: str) -> Ranking:
        results = {result.learner: result for result in self.results}
        if learner not in results:
            raise KgmlError(f"{learner} was not evaluated. These were: {', '.join(results)}.")
        return results[learner]

    @property
    def summary(self) -> str:
        return f"Values: the filtered ranks of {counted(self.tested, 'held-out value')}"

    def to_text(self) -> str:
        rows = [
            (
                name,
                *(f"{score:.3f}" for score in scores),
                f"{leaves:,}" if leaves else "",
                f"{size:,}",
            )
            for name, *scores, leaves, size in self.results
        ]
        header = ("learner", "MRR", "hits@1", "hits@10", "leaves", "conditions")
        return "\n".join([self.summary, "", *columns([header, *rows], "<>>>>>")])

    def __str__(self) -> str:
        return self.to_text()

    def _columns(self) -> dict[str, tuple[Any, ...]]:
        return dict(zip(Ranking._fields, zip(*self.results, strict=True), strict=True))


def ranking_of(name: str, ranks: Floats, tested: int, predictors: list[Predictor]) -> Ranking:
    """A value that was no candidate has no rank, and scores 0."""
    scores = (float(each.sum() / tested) for each in (1 / ranks, ranks <= 1, ranks <= 10))
    trees = [tree for tree in map(as_tree, predictors) if tree]
    size = sum(
        tree.size if (tree := as_tree(each)) else len(each.conditions) for each in predictors
    )
    mrr, first, ten = scores
    leaves = sum(tree.leaves for tree in trees) if len(trees) == len(predictors) else 0
    return Ranking(name, mrr, first, ten, leaves or None, size)
