"""An evaluation as tables of text, each with its header first."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from kgml._util.text import columns, counted, visible
from kgml.evaluation.results import CONFIDENT, Result
from kgml.export.outline import label_name
from kgml.rdf.names import Names

Rows = list[list[str]]

_MAX_CONFUSED_LABELS = 20  # a wider matrix can't be read in a terminal
_MAX_LISTED_LABELS = 30


def summary_rows(results: Sequence[Result]) -> Rows:
    def size(mean: float | None) -> str:
        return "" if mean is None else f"{mean:.1f}".removesuffix(".0")

    def score(value: float | None) -> str:
        return "" if value is None else f"{value:.3f}"

    header = ["learner", "accuracy", "95% interval", "macro F1", "log loss", "AUC", "training"]
    return [[*header, "gap", "leaves", "conditions"]] + [
        [
            result.learner,
            f"{result.accuracy:.3f}",
            "{:.3f}-{:.3f}".format(*result.interval),
            f"{result.macro_f1:.3f}",
            score(result.log_loss),
            score(result.auc),
            f"{result.training_accuracy:.3f}",
            f"{result.gap:+z.3f}",
            size(result.leaves),
            size(result.conditions),
        ]
        for result in results
    ]


def footnote(folds: int | None) -> str:
    """Lest the summary's figures be taken for those of the model that `learn` gives."""
    means = "Each fold learns its own model: training, leaves and conditions are means over them."
    return means if folds else ""


def in_detail(results: Sequence[Result]) -> Sequence[Result]:
    """The majority class gets only its row in the summary, unless it is alone."""
    return [result for result in results if result.learner != "majority"] or results


def label_rows(result: Result, names: Names) -> Rows:
    header = ["precision", "recall", "F1", f"F{result.beta:g}"][: 3 if result.beta == 1 else 4]
    return [["label", *header, "entities"]] + [
        [label_name(label, names), *(f"{s:.3f}" for s in scores[: len(header)]), f"{scores[-1]:,}"]
        for label, scores in result.by_label.items()
    ]


def choices(chosen: Sequence[Mapping[str, Any]]) -> str:
    """What the grid search chose, the most frequent choice first."""
    spelled = (", ".join(f"{k}={v}" for k, v in each.items()) for each in chosen)
    folds = len(chosen)
    return "; ".join(
        choice + (f" in {count} of {folds} folds" if folds > 1 else "")
        for choice, count in Counter(spelled).most_common()
    )


def calibration_line(result: Result) -> str:
    if (sure := result.confident) is None:
        return f"No answer claims {CONFIDENT:.0%} or more."
    return (
        f"Answers that claim {CONFIDENT:.0%} or more ({sure.count:,} of {result.tested:,}) claim"
        f" {sure.claimed:.1%} on average, and {sure.right:.1%} are right."
    )


def as_text(
    method: str, results: Sequence[Result], names: Names, folds: int | None, brief: bool
) -> str:
    parts = [
        f"Classes: {method[0].lower()}{method[1:]}",
        _aligned(summary_rows(results)),
        *filter(None, [footnote(folds)]),
    ]
    for result in () if brief else in_detail(results):
        chose = (
            f"\nThe grid search chose {visible(choices(result.chosen))}." if result.chosen else ""
        )
        parts.append(f"{result.learner}{chose}\n{calibration_line(result)}")
        parts.append(_by_label(result, names))
        if len(result.labels) <= _MAX_CONFUSED_LABELS:
            parts.append(_aligned(_confusion_rows(result, names)))
    return "\n\n".join(parts)


def _by_label(result: Result, names: Names) -> str:
    header, *rows = label_rows(result, names)
    if len(rows) <= _MAX_LISTED_LABELS:
        return _aligned([header, *rows])
    sizes = [scores.support for scores in result.by_label.values()]
    commonest = sorted(range(len(rows)), key=lambda i: -sizes[i])[:_MAX_LISTED_LABELS]
    rest = counted(len(rows) - _MAX_LISTED_LABELS, "rarer label")
    return f"{_aligned([header, *(rows[i] for i in commonest)])}\n... and {rest}"


def _confusion_rows(result: Result, names: Names) -> Rows:
    """Columns go by the rows' numbers, since labels are long."""
    numbers = [f"({i + 1})" for i in range(len(result.labels))]
    return [["true \\ predicted", *numbers]] + [
        [f"{number} {label_name(label, names)}", *map(str, row)]
        for number, label, row in zip(numbers, result.labels, result.confusion, strict=True)
    ]


def _aligned(rows: Rows) -> str:
    return "\n".join(columns(rows, "<".ljust(len(rows[0]), ">")))
