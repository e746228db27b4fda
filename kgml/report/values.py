"""What templates/report.html shows of values: precision against coverage, and each model."""

from collections.abc import Mapping
from typing import NamedTuple

from kgml._util.text import percent
from kgml.completion.coverage import Coverage
from kgml.completion.suggestions import Completion
from kgml.conditions.wording import describe_path
from kgml.evaluation.values.results import ValuesEvaluation
from kgml.export.html import ModelView, model_view
from kgml.export.outline import prefixes_used
from kgml.export.rules import VARIABLES
from kgml.models.values import value_rules, values_of
from kgml.report.charts import coverage_chart
from kgml.report.page import rendered
from kgml.report.triples import TripleView, rule_views, triple_views
from kgml.tasks.precision import MIN_PRECISION

_MAX_PARTS, _MAX_SUGGESTIONS, _MAX_RULES = 30, 20, 20  # that are shown
_PRECISIONS = (0.95, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1)


class LearnerView(NamedTuple):
    name: str
    summary: str
    coverage: list[tuple[str, ...]]  # a table
    suggestions: list[TripleView]
    rules: list[TripleView]
    parts: list[tuple[str, ModelView]]
    parts_left_out: int


def values_page(
    completions: Mapping[str, Completion], evaluation: ValuesEvaluation | None, for_shell: bool
) -> str:
    """For what some learners' models find in one source."""
    coverages = {name: found.coverage() for name, found in completions.items()}
    first, prefixes = next(iter(completions.values())), dict[str, str]()
    parts, source = first.model.parts, first.applied.source
    for part in (part for found in completions.values() for part in found.model.parts):
        prefixes |= prefixes_used(part, part.predictor.conditions)
    target = describe_path((values_of(parts[0]).step,), parts[0].names)
    return rendered(
        target if len(parts) == 1 else "every predicate",
        source.name,
        evaluation.notes if evaluation else parts[0].run.notes,
        for_shell,
        prefixes,
        variables=VARIABLES,
        ranks=evaluation and (evaluation.summary, evaluation.score_rows()),
        coverage=coverage_chart(coverages, first.min_precision or MIN_PRECISION),
        learners=[_view(name, found, coverages[name]) for name, found in completions.items()],
    )


def _view(name: str, found: Completion, coverage: Coverage) -> LearnerView:
    table = [("least precision", "triples", "should be right", "gaps filled")]
    above = None
    for least in _PRECISIONS:
        if (row := coverage.at(least)) and row != above:
            above = row
            share = f" ({row.filled / coverage.gaps:.0%})" if coverage.gaps else ""
            table.append(
                (f"{least:g}", f"{row.triples:,}", percent(row.precision), f"{row.filled:,}{share}")
            )
    names = found.model.parts[0].names
    suggestions = triple_views(found, _MAX_SUGGESTIONS, found.applied.source, names)
    surest = sorted(value_rules(found.model), key=lambda rule: -rule.precision)
    rules = rule_views(surest[:_MAX_RULES], names)
    parts = sorted(found.model.parts, key=lambda part: -part.run.entities)
    views = [
        (describe_path((values_of(part).step,), part.names), model_view(part))
        for part in parts[:_MAX_PARTS]
    ]
    return LearnerView(
        name, found.summary, [*table], suggestions, rules, views, len(parts) - len(views)
    )
