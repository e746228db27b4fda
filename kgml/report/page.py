"""What templates/report.html shows: one page that needs no other file and no script."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from kgml import __version__
from kgml._util.html import render
from kgml.conditions import members_of
from kgml.conditions.wording import Span
from kgml.evaluation.evaluation import Evaluation
from kgml.evaluation.html import scores_view
from kgml.evaluation.tables import in_detail
from kgml.explanation.rules import Rules, rules_of
from kgml.export.html import (
    Example,
    LabelView,
    ModelView,
    RuleView,
    label_view,
    model_view,
    rule_view,
)
from kgml.export.model import Model
from kgml.export.model_file import open_model
from kgml.export.outline import prefixes_used
from kgml.learners.trees.curve import Curve
from kgml.messages import Note, Topic
from kgml.models.rules import conditions_of
from kgml.rdf.terms import local_name
from kgml.report.charts import overfitting_chart, reliability_chart
from kgml.sources.base import Source
from kgml.sources.titles import titled, titles_of
from kgml.tasks.task import Task
from kgml.truth import truth_of

_RIGHT, _WRONG = 3, 2  # examples for each rule


class DataView(NamedTuple):
    source: str
    entities: int
    of_class: Span | None
    predicate: Span | None
    labels: list[tuple[LabelView, int]]  # with their entities, the most common first


def page(
    source: Source,
    task: Task,
    models: Mapping[str, Model],
    evaluation: Evaluation,
    curve: Curve | None,
    for_shell: bool,
) -> str:
    held_out = () if evaluation.folds else evaluation.entities
    shown: list[tuple[str, ModelView, str, list[RuleView]]] = []
    prefixes: dict[str, str] = {}
    for name, model in models.items():
        rules = Rules(model, rules_of(model))
        examples = _examples(rules, source, task, held_out)
        views = [rule_view(model, *each) for each in zip(rules, examples, strict=True)]
        shown.append((name, model_view(model), rules.summary, views))
        prefixes |= prefixes_used(model, [*model.predictor.conditions, *conditions_of(rules)])
    data = _data(source, task)
    return rendered(
        data.predicate.text if data.predicate else "labels",
        source.name,
        evaluation.notes,
        for_shell,
        prefixes,
        data=data,
        scores=scores_view(
            evaluation.method, evaluation.results, evaluation.names, evaluation.folds
        ),
        cross_validated=bool(evaluation.folds),
        reliability=reliability_chart(in_detail(evaluation.results)),
        curve=curve,
        overfitting=curve and overfitting_chart(curve),
        models=shown,
    )


def rendered(
    target: str,
    source: str,
    notes: Sequence[Note],
    for_shell: bool,
    prefixes: Mapping[str, str],
    **sections: object,
) -> str:
    """The page for any kind of target."""
    by_topic: dict[str, list[str]] = {topic.name: [] for topic in Topic}
    for note in notes:
        by_topic[note.topic.name].append(note.for_shell if for_shell else str(note))
    return render(
        "report.html",
        title=f"Learning {target} from {source}",
        notes=by_topic,
        **sections,
        prefixes=[(f"{prefix}:", iri) for prefix, iri in sorted(prefixes.items())],
        version=__version__,
    )


def _data(source: Source, task: Task) -> DataView:
    names = titled(source, [*task.target.iris, *filter(None, [task.of_class])])
    of_class, predicate = (
        Span(names.show(iri), iri) if iri else None for iri in (task.of_class, task.predicate)
    )
    counts, labels = Counter(task.labels), task.target.labels
    rows = [(label_view(labels, i, names), counts[label]) for i, label in enumerate(labels)]
    rows.sort(key=lambda row: -row[1])
    return DataView(source.name, len(task.labels), of_class, predicate, rows)


def _examples(
    rules: Rules, source: Source, task: Task, held_out: Sequence[str]
) -> list[list[Example]]:
    """For each rule, a few training entities that it gets right, then a few that it gets wrong."""
    model, conditions, labels = open_model(rules.model), conditions_of(rules), np.array(task.labels)
    truth = truth_of(conditions, source, task.entities, held_out).tocsc()
    column, picked = {condition: i for i, condition in enumerate(conditions)}, []
    for rule in rules:
        meets = np.ones(len(labels), bool)
        for condition, holds in rule.premises:
            meets &= (truth[:, [column[m] for m in members_of(condition)]].sum(axis=1) > 0) == holds
        right, wrong = (
            np.flatnonzero(meets & ((labels == rule.label) == r)) for r in (True, False)
        )
        picked.append([*right[:_RIGHT].tolist(), *wrong[:_WRONG].tolist()])
    titles = titles_of(source, [task.entities[row] for rows in picked for row in rows])

    def example(row: int, given: str) -> Example:
        entity, label = task.entities[row], task.labels[row]
        truly = label_view(model.labels, model.labels.index(label), model.names)
        name = Span(titles.get(entity) or local_name(entity) or entity, entity)
        return Example(name, None if label == given else truly)

    return [
        [example(row, rule.label) for row in rows] for rule, rows in zip(rules, picked, strict=True)
    ]
