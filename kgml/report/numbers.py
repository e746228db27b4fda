"""What templates/report.html shows of a number: its scores, and predicted against true."""

from collections.abc import Mapping

import numpy as np

from kgml._util.arrays import Floats
from kgml._util.text import figure
from kgml.evaluation.numbers.results import MEDIAN, NumberEvaluation, NumberResult
from kgml.export.html import model_view
from kgml.export.model import Model
from kgml.export.outline import colour_of, prefixes_used
from kgml.learners.numbers.axis import floor_for
from kgml.models.numbers import on_axis
from kgml.report.charts import Axis, Chart, Dot, Series
from kgml.report.page import rendered
from kgml.sources.base import Source
from kgml.sources.titles import titled
from kgml.tasks.numbers import NumberTask

_MAX_DOTS = 1500
_LEFT, _RIGHT, _TOP, _BOTTOM = 96, 608, 16, 400


def number_page(
    source: Source,
    task: NumberTask,
    models: Mapping[str, Model],
    evaluation: NumberEvaluation,
    for_shell: bool,
) -> str:
    prefixes: dict[str, str] = {}
    for model in models.values():
        prefixes |= prefixes_used(model, model.predictor.conditions)
    results = [each for each in evaluation.results if each.learner != MEDIAN] or evaluation.results
    floor, names = floor_for(task.amounts, task.target.scale), titled(source, task.target.iris)
    return rendered(
        names.show(task.predicate) if task.predicate else "numbers",
        source.name,
        evaluation.notes,
        for_shell,
        prefixes,
        number=task.summary,
        evaluation=evaluation,
        scatters=[_scatter(evaluation, each, floor, i) for i, each in enumerate(results)],
        models=[(name, model_view(model)) for name, model in models.items()],
    )


def _scatter(evaluation: NumberEvaluation, result: NumberResult, floor: float, index: int) -> Chart:
    rows = slice(None, None, len(result.true) // _MAX_DOTS + 1)
    true, predicted, text = result.true[rows], result.predicted[rows], evaluation.target.text
    across, up = on_axis(true, floor), on_axis(predicted, floor)
    # The farthest few stand at the edge, or one wild value would squeeze all the others together.
    low, high = np.quantile(np.append(across, up), [0.005, 0.995]).tolist()
    margin = (high - low) / 20 or 1.0
    span, scale = (low - margin, high + margin), " (log scale)" * bool(floor)
    ticks = _ticks(np.array(span), floor)
    dots = [
        Dot(x, y, f"{entity}: {text(own)}, predicted {text(given)}", 2)
        for entity, x, y, own, given in zip(
            evaluation.entities[rows],
            *(each.tolist() for each in (across.clip(*span), up.clip(*span), true, predicted)),
            strict=True,
        )
    ]
    return Chart(
        Axis(f"true{scale}", ticks, span, (_LEFT, _RIGHT)),
        Axis(f"predicted{scale}", ticks, span, (_BOTTOM, _TOP)),
        ((span[0], span[0]), (span[1], span[1])),
        [Series(result.learner, colour_of(index), [], dots)],
    )


def _ticks(span: Floats, floor: float) -> dict[float, str]:
    if floor:
        powers = 10.0 ** np.arange(np.floor(span[0] / np.log(10)), span[1] / np.log(10))
        marks = np.outer(powers, [1, 2, 5] if len(powers) < 4 else [1]).ravel()
        marks = marks[:: len(marks) // 9 + 1]
    else:
        steps = np.array([1, 2, 5, 10]) * 10 ** np.floor(np.log10(np.ptp(span) / 7))
        step = steps[steps.searchsorted(np.ptp(span) / 7)]
        marks = np.arange(np.ceil(span[0] / step), span[1] / step) * step
    placed = zip((np.log(marks) if floor else marks).tolist(), marks.tolist(), strict=True)
    return {
        at: f"{mark:.3g}" if floor and mark >= 1e6 else figure(mark)
        for at, mark in placed
        if span[0] <= at <= span[1]
    }
