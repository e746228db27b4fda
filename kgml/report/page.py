"""The sections of a report, put together as one page that needs no other file and no script."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from kgml import __version__
from kgml.evaluation.evaluation import Evaluation
from kgml.evaluation.html import scores_view
from kgml.export.html.markup import Html, joined, link, listed, style, table, tag
from kgml.export.html.models import label_mark, model_view, prefixes_view, rules_view
from kgml.export.model import Model
from kgml.learners.trees.curve import Curve
from kgml.messages import Topic
from kgml.models.predictors import as_tree
from kgml.models.trees import Tree
from kgml.rdf.names import Names
from kgml.rdf.terms import local_name
from kgml.report.curve import curve_view
from kgml.sources.base import Source
from kgml.sources.display_labels import display_labels
from kgml.tasks.task import Task
from kgml.truth import truth_of

_RIGHT, _WRONG = 3, 2  # examples for each rule
_HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy"'
    " content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)


def page(
    source: Source,
    task: Task,
    models: Mapping[str, Model],
    evaluation: Evaluation,
    curve: Curve | None,
    for_shell: bool,
) -> str:
    names = source.names.covering([*task.target.iris, *filter(None, [task.of_class])])
    notes: dict[Topic, list[str]] = {topic: [] for topic in Topic}
    for note in evaluation.notes:
        notes[note.topic].append(note.for_shell if for_shell else str(note))
    others, leaks, cautions = notes[Topic.LEFT_OUT], notes[Topic.LEAK], notes[Topic.CAUTION]
    sections = {
        "Data": _data(source, task, names),
        "Left out": listed(others) if others else tag("p", "Nothing was left out."),
        "Leaks": listed(leaks) if leaks else tag("p", "The leak guard found nothing."),
        "Cautions": listed(cautions) if cautions else Html(),
        "Scores": scores_view(evaluation.method, evaluation.results, evaluation.names),
        "Overfitting": curve_view(curve) if curve else Html(),
    }
    for name, model in models.items():
        which = f" ({name})" if len(models) > 1 and name != "tree" else ""
        if tree := as_tree(model.predictor):
            held_out = () if evaluation.folds else evaluation.entities
            examples = _examples(model, tree, source, task, held_out)
            sections[f"Tree{which}"] = model_view(model)
            sections[f"Rules{which}"] = rules_view(model, tree, examples)
        else:
            sections[f"Evidence{which}"] = model_view(model)
    sections["Prefixes"] = prefixes_view(list(models.values()))

    shown = [(heading, content) for heading, content in sections.items() if content]
    what = names.show(task.predicate) if task.predicate else "labels"
    title = f"Learning {what} from {source.name}"
    body = [
        tag("h1", title),
        tag("nav", *(tag("a", each[0], href=f"#s{i}") for i, each in enumerate(shown))),
        *(tag("section", tag("h2", h), part, id=f"s{i}") for i, (h, part) in enumerate(shown)),
        tag("p", f"Written by kgml {__version__}.", kind="faint"),
    ]
    head = tag("head", _HEAD, tag("title", title), style())
    return f"<!DOCTYPE html>\n{tag('html', head, tag('body', *body, kind='kgml'), lang='en')}\n"


def _data(source: Source, task: Task, names: Names) -> Html:
    counts, total = Counter(task.labels), len(task.labels)
    labels = sorted(counts)
    told = [f"{total:,} entities of {source.name}"]
    for words, iri in (", members of ", task.of_class), (", labelled by ", task.predicate):
        told += [words, link(iri, names.show(iri))] if iri else []
    rows = [
        [label_mark(labels, i, names), f"{counts[label]:,}", f"{counts[label] / total:.1%}"]
        for i, label in sorted(enumerate(labels), key=lambda pair: -counts[pair[1]])
    ]
    return joined([tag("p", *told, "."), table([["label", "entities", "share"], *rows])])


def _examples(
    model: Model, tree: Tree, source: Source, task: Task, held_out: Sequence[str]
) -> dict[int, list[Html]]:
    """For each leaf, a few training entities that it gets right, then a few that it gets wrong."""
    leaves = tree.leaf_of(truth_of(tree.conditions, source, task.entities, held_out)).tolist()
    picked: dict[tuple[bool, int], list[int]] = defaultdict(list)
    for row, leaf in enumerate(leaves):
        wrong = model.labels[tree.label_at(leaf)] != task.labels[row]
        if len(picked[wrong, leaf]) < (_WRONG if wrong else _RIGHT):
            picked[wrong, leaf].append(row)
    titles = display_labels(source, [task.entities[r] for rows in picked.values() for r in rows])
    examples = defaultdict(list)
    for (wrong, leaf), rows in sorted(picked.items()):
        for row in rows:
            entity, label = task.entities[row], model.labels.index(task.labels[row])
            truly = tag("span", " is ", label_mark(model.labels, label, model.names), kind="faint")
            name = link(entity, titles.get(entity) or local_name(entity) or entity)
            examples[leaf].append(joined([name, truly] if wrong else [name]))
    return examples
