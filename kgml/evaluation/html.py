"""What templates/scores.html shows of an evaluation."""

from collections.abc import Sequence
from typing import NamedTuple

from kgml.evaluation.results import Result
from kgml.evaluation.tables import (
    Rows,
    calibration_line,
    choices,
    footnote,
    in_detail,
    label_rows,
    summary_rows,
)
from kgml.export.outline import label_name
from kgml.rdf.names import Names

_MAX_CONFUSED_LABELS = 60


class LearnerView(NamedTuple):
    name: str
    choices: str  # of a grid search
    calibration: str
    by_label: Rows
    confusion: list[tuple[str, Sequence[int]]]  # a row for each true label; none if too many


class ScoresView(NamedTuple):
    method: str
    summary: Rows
    footnote: str
    learners: list[LearnerView]


def scores_view(
    method: str, results: Sequence[Result], names: Names, folds: int | None
) -> ScoresView:
    learners = [
        LearnerView(
            each.learner,
            choices(each.chosen),
            calibration_line(each),
            label_rows(each, names),
            _confusion(each, names),
        )
        for each in in_detail(results)
    ]
    return ScoresView(method, summary_rows(results), footnote(folds), learners)


def _confusion(result: Result, names: Names) -> list[tuple[str, Sequence[int]]]:
    if len(result.labels) > _MAX_CONFUSED_LABELS:
        return []
    shown = (label_name(label, names) for label in result.labels)
    return list(zip(shown, result.confusion, strict=True))
