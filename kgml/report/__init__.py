"""A whole report, as one HTML page."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from kgml.completion import completion_by
from kgml.completion.numbers import NumberCompletion
from kgml.completion.suggestions import Completion
from kgml.evaluation import development_curve, evaluate
from kgml.evaluation.candidates import Learners, named_learners
from kgml.evaluation.evaluation import Evaluation
from kgml.evaluation.numbers.results import NumberEvaluation
from kgml.evaluation.values.results import ValuesEvaluation
from kgml.export.model_file import ModelLike, open_model
from kgml.features.settings import FeatureSettings
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.learners.recorded import recorded_learner, recorded_settings
from kgml.learners.trees.curve import Curve
from kgml.learners.trees.tree import DecisionTree
from kgml.messages import KgmlError
from kgml.models.alignment import open_for
from kgml.models.values import values_of
from kgml.report.numbers import number_page
from kgml.report.page import page
from kgml.report.values import values_page
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sources.runs import one_run
from kgml.tasks.making import make_task
from kgml.tasks.mistakes import takes_task
from kgml.tasks.numbers import NumberTask
from kgml.tasks.target import Number
from kgml.tasks.task import Task, task_on
from kgml.tasks.values import ValuesTask
from kgml.training import learn


@takes_task
@one_run()
def model_report(
    model: ModelLike,
    source: SourceLike,
    task: Task | NumberTask | ValuesTask,
    learner: str | Learner | None = None,
    settings: FeatureSettings | None = None,
    jobs: int = 1,
    *,
    for_shell: bool = False,
) -> str:
    """The page for a model that was learned from the task. Its scores are cross-validated.

    For values, a tenth of the triples is held out, and the page shows what the model would suggest.

    Args:
        model: A `Model`, a fitted `GraphClassifier`, or the file of a saved model.
        source: What `open_source` takes or returns.
        task: The entities and their labels.
        learner: The learner to cross-validate; by default, the model's own.
        settings: Which features to offer; by default, as for the model.
        jobs: How many processes to use; -1 is one a core.
        for_shell: Whether notes name options as the command line spells them.

    Raises:
        KgmlError: If the entities are too few to cross-validate.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> kgml.model_report(model, zoo, task)[:15]
        '<!DOCTYPE html>'
    """
    if isinstance(task, ValuesTask):
        found = completion_by(model, source, task.of_class)
        part, source = found.model.parts[0], found.applied.source
        if tuple(values_of(each).step for each in found.model.parts) != task.steps:
            raise KgmlError("The model has another target. Give the task that it was learned from.")
        settings = settings or recorded_settings(part, source.names)
        ranks = evaluate(source, task, learner or recorded_learner(part), settings, jobs=jobs)
        assert isinstance(ranks, ValuesEvaluation)
        return values_page({part.run.learner: found}, ranks, for_shell)
    model = open_model(model)
    if isinstance(task, NumberTask):
        own = model.target
        if not isinstance(own, Number) or own.scale != task.target.scale:
            raise KgmlError("The model has another target. Give the task that it was learned from.")
        source, learner = open_for(model, source), learner or recorded_learner(model)
        settings = settings or recorded_settings(model, source.names)
        errors = evaluate(source, task, learner, settings, folds=min(10, len(task)), jobs=jobs)
        return number_page(source, task, {model.run.learner: model}, errors, for_shell)
    task = task_on(source := open_for(model, source), task)
    if unknown := sorted(set(task.labels) - set(model.labels)):
        raise KgmlError(
            f"The model lacks the label {unknown[0]}. Give the task that it was learned from."
        )
    learner = learner or recorded_learner(model)
    settings = settings or recorded_settings(model, source.names)
    folds = min(10, len(task.entities))
    evaluation = evaluate(source, task, learner, settings, folds=folds, jobs=jobs)
    assert isinstance(evaluation, Evaluation)
    curve = _curve(source, task, named_learners(learner), settings)
    return page(source, task, {model.run.learner: model}, evaluation, curve, for_shell)


@one_run()
def completion_report(completion: Completion | NumberCompletion, *, for_shell: bool = False) -> str:
    """The page for some suggestions: precision against coverage, the likeliest, and the model.

    For a number it is the page of its model.

    Args:
        completion: What `complete` returned.
        for_shell: Whether notes name options as the command line spells them.

    Raises:
        KgmlError: If it is anything else.

    Example:
        >>> import kgml
        >>> found = kgml.complete(kgml.example("books"), "books:genre")
        >>> "Precision and coverage" in kgml.completion_report(found)
        True
    """
    if isinstance(completion, NumberCompletion):
        model, source = completion.model, completion.predictions.source
        predicate, of_class = (
            iri and f"<{iri}>" for iri in (model.target.predicate, model.of_class)
        )
        task = make_task(source, target=predicate, of_class=of_class, kind="number")
        return model_report(model, source, task, for_shell=for_shell)
    if not isinstance(completion, Completion):
        raise KgmlError("Give what `kgml.complete` returns.")
    return values_page({completion.model.parts[0].run.learner: completion}, None, for_shell)


@takes_task
@one_run()
def evaluation_report(
    evaluation: Evaluation | NumberEvaluation | ValuesEvaluation,
    source: SourceLike,
    task: Task | NumberTask | ValuesTask,
    learners: Learners,
    settings: FeatureSettings | None = None,
    *,
    for_shell: bool = False,
) -> str:
    """The page for an evaluation of these learners.

    Each readable model is learned once more from all the training entities, with the options that
    the grid search chose most often.

    Args:
        evaluation: What `evaluate` returned.
        source, task, learners: What `evaluate` was given.
        settings: Which features to offer; for classes, by default as in the evaluation.
        for_shell: Whether notes name options as the command line spells them.

    Raises:
        KgmlError: If the task or a learner is not one that was evaluated.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> evaluation = kgml.evaluate(zoo, task, "bayes", folds=4)
        >>> "Confusion matrix" in kgml.evaluation_report(evaluation, zoo, task, "bayes")
        True
    """
    source = open_source(source)
    own = {name: each for name, each in named_learners(learners).items() if name != "majority"}
    if isinstance(evaluation, ValuesEvaluation) and isinstance(task, ValuesTask):
        if not own:
            raise KgmlError("A report of values shows a model. Give a learner beside the majority.")
        found = {}
        for name, learner in own.items():
            model = learn(source, task, learner, settings)
            found[evaluation[name].learner] = completion_by(model, source, task.of_class)
        return values_page(found, evaluation, for_shell)
    if isinstance(evaluation, NumberEvaluation) and isinstance(task, NumberTask):
        tested = set() if evaluation.folds else set(evaluation.entities)
        task, settings = task.without(tested), settings or evaluation.settings
        learned = {
            name: learn(source, task, _as_chosen(each, evaluation[name].chosen), settings, tested)
            for name, each in own.items()
        }
        return number_page(source, task, learned, evaluation, for_shell)
    if not isinstance(evaluation, Evaluation) or isinstance(task, NumberTask | ValuesTask):
        raise KgmlError("This task was not evaluated. Give the one that `evaluate` was given.")
    task = task_on(source, task)
    task, held_out, final = _as_evaluated(evaluation, task, learners)
    settings = settings or evaluation.settings
    models = {
        name: learn(source, task, learner, settings, held_out)
        for name, learner in final.items()
        if learner.can_be_saved and name != "majority"
    }
    curve = _curve(source, task, final, settings)
    return page(source, task, models, evaluation, curve, for_shell)


@one_run()
def evaluation_curve(
    evaluation: Evaluation,
    source: Source,
    task: Task,
    learners: Learners,
    settings: FeatureSettings | None,
) -> Curve | None:
    """The curve that the evaluation's report draws, if there is a tree and enough entities."""
    task, _, final = _as_evaluated(evaluation, task, learners)
    return _curve(source, task, final, settings)


def _as_evaluated(
    evaluation: Evaluation, task: Task, learners: Learners
) -> tuple[Task, set[str], dict[str, Learner]]:
    """The training task, the test set, and the learners with the grid's most frequent choices."""
    if not isinstance(evaluation, Evaluation):
        raise KgmlError("Give what `kgml.evaluate` returns for a target of classes.")
    held_out = set() if evaluation.folds else set(evaluation.entities)
    final = {}
    for name, learner in named_learners(learners).items():
        final[name] = _as_chosen(learner, evaluation[name].chosen)
    if (task := task.without(held_out)).target != evaluation.target:
        raise KgmlError("This task was not evaluated. Give the one that `evaluate` was given.")
    return task, held_out, final


def _as_chosen(learner: Learner, chosen: Sequence[Mapping[str, Any]]) -> Learner:
    return make_learner(learner, **max(chosen, key=chosen.count, default={}))


def _curve(
    source: Source, task: Task, learners: Mapping[str, Learner], settings: FeatureSettings | None
) -> Curve | None:
    for name, learner in learners.items():
        if isinstance(learner, DecisionTree) and learner.name != "majority":
            if not learner.held_back(task.target.encode(task.labels)).any():
                return None
            return replace(development_curve(source, task, learner, settings), learner=name)
    return None
