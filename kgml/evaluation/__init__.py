"""How well learners do on entities that they have not seen."""

from collections import Counter
from collections.abc import Iterator
from math import inf
from typing import cast, overload

import numpy as np

from kgml._util.checks import require_jobs, require_seed
from kgml._util.progress import stage
from kgml.evaluation.candidates import Candidate, Grid, Learners, candidates_of, named_learners
from kgml.evaluation.cross_validation import CrossValidation
from kgml.evaluation.evaluation import Evaluation
from kgml.evaluation.folds import Fold, overlap_notes, require_folds
from kgml.evaluation.numbers import evaluate_numbers
from kgml.evaluation.numbers.results import NumberEvaluation
from kgml.evaluation.runs import Runs, pooled, run_on_folds, run_on_test_set
from kgml.evaluation.values import evaluate_values
from kgml.evaluation.values.results import MOST_COMMON, ValuesEvaluation
from kgml.export.outline import label_name
from kgml.features.extract import Extraction
from kgml.features.leaks.guard import Patterns
from kgml.features.leaks.suspects import suspected_leaks
from kgml.features.settings import FeatureSettings, settings_or_default
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.learners.trees.curve import Curve, overfitting_curve
from kgml.learners.trees.tree import DecisionTree
from kgml.messages import KgmlError, Note, option, some_of, warn
from kgml.rdf.names import Names
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Needs
from kgml.sources.fit.held_out import fitted_test_set
from kgml.sources.runs import one_run
from kgml.sources.titles import titled
from kgml.tasks.held_out import held_out_task
from kgml.tasks.making import Labels
from kgml.tasks.mistakes import takes_task
from kgml.tasks.numbers import NumberTask, refuse_for_numbers
from kgml.tasks.task import Task, task_on
from kgml.tasks.values import ValuesTask, refuse_for_values
from kgml.training import with_known_labels


@overload
def evaluate(
    source: SourceLike,
    task: Task,
    learners: Learners = ...,
    settings: FeatureSettings | None = ...,
    test: "Task | NumberTask | Labels | SourceLike | None" = ...,
    folds: int = ...,
    seed: int = ...,
    grid: Grid | None = ...,
    beta: float = ...,
    jobs: int = ...,
    known: "SourceLike | None" = ...,
) -> Evaluation: ...
@overload
def evaluate(
    source: SourceLike,
    task: ValuesTask,
    learners: Learners = ...,
    settings: FeatureSettings | None = ...,
    test: "Task | NumberTask | Labels | SourceLike | None" = ...,
    folds: int = ...,
    seed: int = ...,
    grid: Grid | None = ...,
    beta: float = ...,
    jobs: int = ...,
    known: "SourceLike | None" = ...,
) -> ValuesEvaluation: ...
@overload
def evaluate(
    source: SourceLike,
    task: NumberTask,
    learners: Learners = ...,
    settings: FeatureSettings | None = ...,
    test: "Task | NumberTask | Labels | SourceLike | None" = ...,
    folds: int = ...,
    seed: int = ...,
    grid: Grid | None = ...,
    beta: float = ...,
    jobs: int = ...,
    known: "SourceLike | None" = ...,
) -> NumberEvaluation: ...
@takes_task
@one_run()
def evaluate(
    source: SourceLike,
    task: Task | NumberTask | ValuesTask,
    learners: Learners = "tree",
    settings: FeatureSettings | None = None,
    test: "Task | NumberTask | Labels | SourceLike | None" = None,
    folds: int = 10,
    seed: int = 0,
    grid: Grid | None = None,
    beta: float = 1.0,
    jobs: int = 1,
    known: "SourceLike | None" = None,
) -> Evaluation | NumberEvaluation | ValuesEvaluation:
    """Score learners, and the majority class, on `test` or else by stratified cross-validation.

    The labels of the entities under test are hidden from their neighbours. Values are ranked
    instead, beside the most common one, with all held-out triples hidden. A number is scored
    by its errors, beside the median.

    Args:
        source: What `open_source` takes or returns.
        task: The entities and their labels.
        learners: Names or learners, or a mapping that names them.
        settings: Which features to offer.
        test: A second task, labels as `make_task` takes them, or a second data table. For
            values, the held-out triples, as `open_source` takes them. A number takes any of those.
        folds: How many, if there is no `test`. For values, one such share of the triples is tested.
        seed: Shuffles the folds.
        grid: Values to try for the learners' options. Inner folds choose among them.
        beta: How much more recall counts than precision, in F-beta.
        jobs: How many processes to use; -1 is one a core.
        known: For values, more true triples, which are not to count as wrong answers.

    Raises:
        KgmlError: If an option is wrong, or the entities are too few for the folds.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> kgml.evaluate(zoo, task, ["tree", "bayes"], folds=4)["bayes"].accuracy
        1.0
    """
    compared = candidates_of(learners, grid or {})
    _check(seed, beta, jobs)
    if isinstance(task, ValuesTask):
        refuse_for_values(grid=grid or None, beta=None if beta == 1 else beta)
        named = dict(named_learners(learners))
        if named.pop("majority", None):
            warn(Note(f'For values, the majority is the row "{MOST_COMMON}".'))
        triples = cast("SourceLike | None", test)  # `open_source` refuses anything else
        settings = settings_or_default(settings)
        return evaluate_values(
            open_source(source), task, named, settings, triples, known, folds, seed, jobs
        )
    if known is not None:
        raise KgmlError(option("known"), " goes only with ", option("kind", "values"), ".")
    if isinstance(task, NumberTask):
        refuse_for_numbers(beta=None if beta == 1 else beta)
        source = open_source(source)
        return evaluate_numbers(source, task, compared, settings, test, folds, seed, jobs)
    test = cast("Task | Labels | None", test)
    task, given = task_on(source := open_source(source), task), test is not None
    source, tested = (source, task) if test is None else held_out_task(source, task, test)
    tested = tested.without(())
    held_out = tested.entities if given else ()
    source.require(Needs(held_out))
    training = task.without(set(held_out)) if given else tested
    if given:
        cautions = overlap_notes(task.entities, held_out)
        excluded = Patterns(settings_or_default(settings).exclude, source)
        source = fitted_test_set(source, training.entities, held_out, task.predicate, excluded)
    label_names, labels = training.target.labels, training.target.encode(training.labels)
    compared = [
        each._replace(
            learners=[with_known_labels(x, training.target, source) for x in each.learners]
        )
        for each in compared
    ]
    parts = [Fold.whole(len(labels))]
    if given:
        cautions += _test_notes(training, tested, titled(source, tested.target.iris))
    else:
        require_folds(len(labels), folds)
        cautions = list(_fold_notes(training, folds, titled(source, training.target.iris)))
        parts = parts[0].parted(labels, folds, seed)
    for each in compared:
        each.learners[0].require_room(len(labels))
    warn(*cautions)

    runs: dict[str, Runs] = {}
    notes = [*task.notes, *(tested.notes if given else ()), *cautions]
    for unlabelled, group in _by_unlabelled(compared, training).items():
        extraction = Extraction.of(source, training, settings, unlabelled)
        validation = CrossValidation(
            extraction, training.entities, labels, label_names, held_out, seed, jobs
        )
        suspects = suspected_leaks(
            validation.table(parts[0]).take(np.arange(len(labels))), labels, source
        )
        warn(*(note for note in suspects if note not in notes))
        runs |= (
            run_on_test_set(validation, group, tested.labels)
            if given
            else run_on_folds(validation, group, parts)
        )
        notes += [*extraction.notes, *suspects]

    order = np.arange(len(held_out)) if given else np.concatenate([s.test for s in parts])
    return Evaluation(
        results=tuple(
            pooled(each, runs[each.name], np.argsort(order), label_names, tested.labels, beta)
            for each in compared
        ),
        entities=tested.entities,
        true_labels=tested.labels,
        trained_on=len(labels),
        folds=None if given else folds,
        seed=seed,
        source=source.name,
        notes=tuple(dict.fromkeys(notes)),
        names=titled(source, [*training.target.iris, *tested.target.iris]),
        settings=settings,
        target=training.target,
    )


@takes_task
@one_run()
def development_curve(
    source: SourceLike,
    task: Task,
    learner: str | Learner = "tree",
    settings: FeatureSettings | None = None,
) -> Curve:
    """A tree's overfitting curve, with the development entities' labels hidden from neighbours.

    Args:
        source: What `open_source` takes or returns.
        task: The entities and their labels.
        learner: A tree learner, whose `development` is the share that is held back.
        settings: Which features to offer.

    Raises:
        KgmlError: If the learner is no tree, or the entities are too few.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> kgml.development_curve(zoo, task, "id3").chosen.training
        1.0
    """
    task = task_on(source := open_source(source), task).without(())
    tree = with_known_labels(make_learner(learner), task.target, source)
    if not isinstance(tree, DecisionTree):
        raise KgmlError(f"Only a tree has an overfitting curve, not {tree.name}.")
    label_names, labels = task.target.labels, task.target.encode(task.labels)
    held = np.flatnonzero(tree.held_back(labels))
    features = Extraction.of(source, task, settings, ()).features(held)
    table = features.table([task.entities[row] for row in held])
    with stage("Drawing the overfitting curve"):
        return overfitting_curve(tree, table, labels, label_names)


def _check(seed: int, beta: float, jobs: int) -> None:
    require_jobs(jobs)
    require_seed(seed)
    if not 0 < beta * abs(beta) < inf:
        raise KgmlError(f"Beta must be a number above 0, not {beta}.")


def _fold_notes(task: Task, folds: int, names: Names) -> Iterator[Note]:
    if rare := sorted(label for label, count in Counter(task.labels).items() if count < folds):
        yield Note(
            f"Labels with fewer entities than the {folds} folds are missing from some test folds,"
            f" and their scores are rough: {some_of(label_name(label, names) for label in rare)}."
        )


def _test_notes(training: Task, test: Task, names: Names) -> Iterator[Note]:
    known = set(training.labels)
    if unseen := [label for label in test.labels if label not in known]:
        yield Note(
            f"{len(unseen):,} test entities have a label that no training entity has, and count as"
            f" errors: {some_of(label_name(label, names) for label in sorted(set(unseen)))}."
        )


def _by_unlabelled(compared: list[Candidate], task: Task) -> dict[tuple[str, ...], list[Candidate]]:
    """As in `learn`, unlabelled entities shape the features only of learners that use them."""
    groups: dict[tuple[str, ...], list[Candidate]] = {}
    for each in compared:
        uses = each.learners[0].uses_unlabelled
        groups.setdefault(task.unlabelled if uses else (), []).append(each)
    return groups
