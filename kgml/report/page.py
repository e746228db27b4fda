"""What templates/report.html shows: one page that needs no other file and no script."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kgml import __version__
from kgml._util.html import render
from kgml.conditions.wording import Span
from kgml.evaluation.evaluation import Evaluation
from kgml.evaluation.html import scores_view
from kgml.evaluation.tables import in_detail
from kgml.export.html import (
    Example,
    LabelView,
    ModelView,
    RuleView,
    label_view,
    model_view,
    rule_views,
)
from kgml.export.model import Model
from kgml.export.outline import prefixes_used
from kgml.learners.trees.curve import Curve
from kgml.messages import Topic
from kgml.models.predictors import as_tree
from kgml.models.trees import Tree
from kgml.rdf.terms import local_name
from kgml.report.charts import overfitting_chart, reliability_chart
from kgml.sources.base import Source
from kgml.sources.titles import titles_of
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
    notes: dict[str, list[str]] = {topic.name: [] for topic in Topic}
    for note in evaluation.notes:
        notes[note.topic.name].append(note.for_shell if for_shell else str(note))
    held_out = () if evaluation.folds else evaluation.entities
    shown: list[tuple[str, ModelView, list[RuleView]]] = []
    prefixes: dict[str, str] = {}
    for name, model in models.items():
        rules = []
        if tree := as_tree(model.predictor):
            rules = rule_views(model, tree, _examples(model, tree, source, task, held_out))
        shown.append((name, model_view(model), rules))
        prefixes |= prefixes_used(model, model.predictor.conditions)
    return render(
        "report.html",
        data=_data(source, task),
        notes=notes,
        scores=scores_view(
            evaluation.method, evaluation.results, evaluation.names, evaluation.folds
        ),
        cross_validated=bool(evaluation.folds),
        reliability=reliability_chart(in_detail(evaluation.results)),
        curve=curve,
        overfitting=curve and overfitting_chart(curve),
        models=shown,
        prefixes=[(f"{prefix}:", iri) for prefix, iri in sorted(prefixes.items())],
        version=__version__,
    )


def _data(source: Source, task: Task) -> DataView:
    names = source.names.covering([*task.target.iris, *filter(None, [task.of_class])])
    of_class, predicate = (
        Span(names.show(iri), iri) if iri else None for iri in (task.of_class, task.predicate)
    )
    counts, labels = Counter(task.labels), task.target.labels
    rows = [(label_view(labels, i, names), counts[label]) for i, label in enumerate(labels)]
    rows.sort(key=lambda row: -row[1])
    return DataView(source.name, len(task.labels), of_class, predicate, rows)


def _examples(
    model: Model, tree: Tree, source: Source, task: Task, held_out: Sequence[str]
) -> dict[int, list[Example]]:
    """For each leaf, a few training entities that it gets right, then a few that it gets wrong."""
    leaves = tree.leaf_of(truth_of(tree.conditions, source, task.entities, held_out)).tolist()
    picked: dict[tuple[bool, int], list[int]] = defaultdict(list)
    for row, leaf in enumerate(leaves):
        wrong = model.labels[tree.label_at(leaf)] != task.labels[row]
        if len(picked[wrong, leaf]) < (_WRONG if wrong else _RIGHT):
            picked[wrong, leaf].append(row)
    titles = titles_of(source, [task.entities[r] for rows in picked.values() for r in rows])
    examples = defaultdict(list)
    for (wrong, leaf), rows in sorted(picked.items()):
        for row in rows:
            entity, label = task.entities[row], model.labels.index(task.labels[row])
            name = Span(titles.get(entity) or local_name(entity) or entity, entity)
            truly = label_view(model.labels, label, model.names) if wrong else None
            examples[leaf].append(Example(name, truly))
    return examples
