"""HTML: a whole report as one page, and fragments for a notebook."""

from collections.abc import Mapping
from dataclasses import replace

from kgml.errors import KgmlError
from kgml.evaluation import Evaluation, development_curve, evaluate
from kgml.features.settings import FeatureSettings
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.learners.curve import Curve
from kgml.learners.tree import DecisionTree
from kgml.model import Model
from kgml.report.markup import tag
from kgml.report.models import model_view
from kgml.report.page import page, style
from kgml.report.scores import scores_view
from kgml.sources.base import Source
from kgml.task import Task
from kgml.training import encode_labels, learn


def model_html(model: Model) -> str:
    try:
        view = model_view(model)
    except KgmlError as error:  # svm and mlp; a notebook must still display them
        view = tag("p", str(error))
    return str(tag("div", style(), view, kind="kgml"))


def evaluation_html(evaluation: Evaluation) -> str:
    return str(tag("div", style(), scores_view(evaluation), kind="kgml"))


def model_report(
    model: Model,
    source: Source,
    task: Task,
    learner: str | Learner = "tree",
    settings: FeatureSettings | None = None,
    jobs: int = 1,
) -> str:
    """The page for a model that `learn` made of these arguments. Its scores are cross-validated."""
    folds = min(10, len(task.entities))
    evaluation = evaluate(source, task, learner, settings, folds=folds, jobs=jobs)
    curve = _curve(source, task, [make_learner(learner)], settings)
    return page(source, task, {model.run.learner: model}, evaluation, curve)


def evaluation_report(
    evaluation: Evaluation,
    source: Source,
    task: Task,
    learners: Mapping[str, str | Learner],
    settings: FeatureSettings | None = None,
) -> str:
    """The page for an evaluation of these learners, by name.

    Each readable model is learned once more from all the training entities, with the options that
    the grid search chose most often.
    """
    held_out = set() if evaluation.folds else set(evaluation.entities)
    kept = {
        e: label for e, label in zip(task.entities, task.labels, strict=True) if e not in held_out
    }
    task = replace(task, entities=tuple(kept), labels=tuple(kept.values()))
    final = {}
    for name, learner in learners.items():
        chosen = evaluation[name].chosen
        final[name] = make_learner(learner, **max(chosen, key=chosen.count, default={}))
    models = {
        name: learn(source, task, learner, settings, held_out)
        for name, learner in final.items()
        if learner.can_be_saved and name != "majority"
    }
    return page(source, task, models, evaluation, _curve(source, task, [*final.values()], settings))


def _curve(
    source: Source, task: Task, learners: list[Learner], settings: FeatureSettings | None
) -> Curve | None:
    for learner in learners:
        if isinstance(learner, DecisionTree) and learner.name != "majority":
            held = learner.held_back(encode_labels(task.labels)[1])
            return development_curve(source, task, learner, settings) if held.any() else None
    return None
