"""The sections of a report, put together as one page that needs no other file and no script."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from importlib.resources import files

from kgml import __version__
from kgml.evaluation import Evaluation
from kgml.learners.curve import Curve
from kgml.model import Model, Tree
from kgml.names import Names
from kgml.report.curve import curve_view
from kgml.report.markup import Html, joined, link, listed, table, tag
from kgml.report.models import label_mark, model_view, prefixes_view, rules_view
from kgml.report.scores import scores_view
from kgml.sources.base import Source
from kgml.task import Task
from kgml.terms import is_absolute_iri, local_name
from kgml.training import display_labels, predict

_RIGHT, _WRONG = 3, 2  # examples for each rule
_HEAD = Html(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    '<meta http-equiv="Content-Security-Policy"'
    " content=\"default-src 'none'; style-src 'unsafe-inline'\">"
)


def style() -> Html:
    return tag("style", Html((files("kgml.report") / "style.css").read_text(encoding="utf-8")))


def page(
    source: Source,
    task: Task,
    models: Mapping[str, Model],
    evaluation: Evaluation,
    curve: Curve | None,
) -> str:
    named = [*task.labels, task.target or "", task.of_class or ""]
    names = source.names.covering(filter(is_absolute_iri, set(named)))
    notes = dict.fromkeys([*evaluation.notes, *(n for m in models.values() for n in m.run.notes)])
    # A note of the leak guard names the flag that overrules it.
    leaks = [note for note in notes if "--keep" in note or "--exclude" in note]
    others = [note for note in notes if note not in leaks]
    sections = {
        "Data": _data(source, task, names),
        "Left out": listed(others) if others else tag("p", "Nothing was left out."),
        "Leaks": listed(leaks) if leaks else tag("p", "The leak guard found nothing."),
        "Scores": scores_view(evaluation),
        "Overfitting": curve_view(curve) if curve else Html(),
    }
    for name, model in models.items():
        which = f" ({name})" if len(models) > 1 and name != "tree" else ""
        if isinstance(tree := model.predictor, Tree):
            held_out = () if evaluation.folds else evaluation.entities
            examples = _examples(model, tree, source, task, held_out)
            sections[f"Tree{which}"] = model_view(model)
            sections[f"Rules{which}"] = rules_view(model, tree, examples)
        else:
            sections[f"Evidence{which}"] = model_view(model)
    sections["Prefixes"] = prefixes_view(list(models.values()))

    shown = [(heading, content) for heading, content in sections.items() if content]
    what = names.show(task.target) if task.target else "labels"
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
    for words, iri in (", members of ", task.of_class), (", labelled by ", task.target):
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
    predictions = predict(model, source, task.entities, held_out, check=False)
    leaves = tree.leaf_of(predictions.truth).tolist()
    picked: dict[tuple[bool, int], list[int]] = defaultdict(list)
    for row, (leaf, given) in enumerate(zip(leaves, predictions.labels, strict=True)):
        wrong = given != task.labels[row]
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
