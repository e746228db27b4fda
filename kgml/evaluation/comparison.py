"""Several learners side by side, by cross-validation or on a test set."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from math import inf
from numbers import Integral

import numpy as np

from kgml.errors import KgmlError, some_of
from kgml.evaluation.contenders import Contender, Grid, Learners, contenders
from kgml.evaluation.folds import Split
from kgml.evaluation.results import Evaluation, Result
from kgml.evaluation.trials import Outcome, Trials, try_one
from kgml.export.outline import label_name
from kgml.features.giveaways import giveaways
from kgml.features.settings import FeatureSettings
from kgml.features.truth import truth_of
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.learners.curve import Curve, overfitting_curve
from kgml.learners.scikit import require_seed
from kgml.learners.tree import DecisionTree
from kgml.names import Names
from kgml.parallel import require_jobs
from kgml.progress import log, stage
from kgml.sources.base import Source
from kgml.task import Task
from kgml.terms import is_absolute_iri
from kgml.training import encode_labels

# For each fold, which of a contender's learners was chosen and how it did.
_Runs = list[tuple[int, Outcome]]


def evaluate(
    source: Source,
    task: Task,
    learners: Learners = "tree",
    settings: FeatureSettings | None = None,
    test: Task | None = None,
    folds: int = 10,
    seed: int = 0,
    grid: Grid | None = None,
    beta: float = 1.0,
    jobs: int = 1,
) -> Evaluation:
    """Score learners, and the majority class, on `test` or else by stratified cross-validation.

    `learners` are names or learners, or a mapping that names them. `grid` gives values to try for
    their options, among which inner folds of each fold's training entities choose. The labels of
    the entities under test are hidden from their neighbours.
    """
    field = contenders(learners, grid or {})
    _check(seed, beta, jobs)
    tested = _sorted(test or task)
    held_out = tested.entities if test else ()
    source.require_whole(held_out)
    training = _sorted(task, without=set(held_out)) if test else tested
    if test and not (training.entities and tested.entities):
        what = "holds every training entity" if tested.entities else "is empty"
        raise KgmlError(f"The test set {what}. Test on other entities, or by cross-validation.")
    label_names, labels = encode_labels(training.labels)
    splits = [Split.whole(len(labels))]
    if test:
        cautions = list(_test_notes(task, training, tested, source.names))
    else:
        cautions = list(_fold_notes(training, folds, source.names))
        splits = splits[0].parted(labels, folds, seed)
    for note in cautions:
        log.warning(note)

    runs: dict[str, _Runs] = {}
    notes = [*task.notes, *(test.notes if test else ()), *cautions]
    for unlabelled, group in _by_unlabelled(field, training).items():
        features = training.features(source, settings, unlabelled)
        trials = Trials(features, training.entities, labels, label_names, held_out, seed, jobs)
        suspects = giveaways(trials.whole.take(np.arange(len(labels))), labels, source.names)
        for note in suspects:
            if note not in notes:
                log.warning(note)
        notes += [*features.notes, *suspects]
        runs |= _on_test_set(trials, group) if test else _on_folds(trials, group, splits)

    order = np.arange(len(held_out)) if test else np.concatenate([s.test for s in splits])
    return Evaluation(
        results=tuple(
            _result(each, runs[each.name], np.argsort(order), label_names, tested.labels, beta)
            for each in field
        ),
        entities=tested.entities,
        true_labels=tested.labels,
        trained_on=len(labels),
        folds=None if test else folds,
        seed=seed,
        source=source.name,
        notes=tuple(dict.fromkeys(notes)),
        names=source.names.covering(filter(is_absolute_iri, {*label_names, *tested.labels})),
    )


def development_curve(
    source: Source,
    task: Task,
    learner: str | Learner = "tree",
    settings: FeatureSettings | None = None,
) -> Curve:
    """A tree's overfitting curve, with the development entities' labels hidden from neighbours."""
    tree, task = make_learner(learner), _sorted(task)
    if not isinstance(tree, DecisionTree):
        raise KgmlError(f"Only a tree has an overfitting curve, not {tree.name}.")
    label_names, labels = encode_labels(task.labels)
    features = task.features(source, settings)
    table = features.table([task.entities[row] for row in np.flatnonzero(tree.held_back(labels))])
    with stage("Drawing the overfitting curve"):
        return overfitting_curve(tree, table, labels, label_names)


def _on_folds(trials: Trials, group: list[Contender], splits: list[Split]) -> dict[str, _Runs]:
    chosen = [trials.choose(splits, each.learners) for each in group]
    by_fold = [
        [each.learners[i] for each, i in zip(group, fold, strict=True)]
        for fold in zip(*chosen, strict=True)
    ]
    outcomes = zip(*trials.run(splits, by_fold, "Cross-validating"), strict=True)
    return {
        each.name: list(zip(its_choices, its_outcomes, strict=True))
        for each, its_choices, its_outcomes in zip(group, chosen, outcomes, strict=True)
    }


def _on_test_set(trials: Trials, group: list[Contender]) -> dict[str, _Runs]:
    runs, split = {}, Split.whole(len(trials.labels))
    source, tested = trials.features.source, trials.held_out
    for each in group:
        (chosen,) = trials.choose([split], each.learners)
        learner = each.learners[chosen]
        if trials.jobs != 1 and "jobs" in learner.get_params():
            learner = make_learner(learner, jobs=trials.jobs)
        with stage(f"Learning ({each.name})"):
            predictor, outcome = try_one(
                trials.whole, trials.labels, trials.label_names, split, learner
            )
            truth = truth_of(predictor.conditions, source, tested, held_out=tested)
        predicted = predictor.probabilities(truth).argmax(axis=1)
        runs[each.name] = [(chosen, outcome._replace(predicted=predicted))]
    return runs


def _result(
    contender: Contender,
    runs: _Runs,
    order: np.ndarray,
    label_names: Sequence[str],
    true: Sequence[str],
    beta: float,
) -> Result:
    outcomes = [outcome for _, outcome in runs]
    answers = np.concatenate([outcome.predicted for outcome in outcomes])[order]
    predicted = tuple(map(label_names.__getitem__, answers.tolist()))
    labels, pairs = sorted({*label_names, *true}), Counter(zip(true, predicted, strict=True))
    sizes = [outcome.size for outcome in outcomes if outcome.size]
    leaves, conditions = np.mean(sizes, axis=0).tolist() if sizes else (None, None)
    return Result(
        learner=contender.name,
        labels=tuple(labels),
        confusion=tuple(tuple(pairs.get((row, given), 0) for given in labels) for row in labels),
        training_accuracy=float(np.mean([outcome.training_accuracy for outcome in outcomes])),
        beta=float(beta),
        leaves=leaves,
        conditions=conditions,
        chosen=tuple(contender.options[i] for i, _ in runs if contender.options[i]),
        predicted=predicted,
    )


def _sorted(task: Task, without: Collection[str] = ()) -> Task:
    """Each entity once, lest it stand on both sides of a fold."""
    pairs = sorted(zip(task.entities, task.labels, strict=True))
    found = {entity: label for entity, label in pairs if entity not in without}
    if twice := [entity for entity, label in pairs if found.get(entity, label) != label]:
        raise KgmlError(f"These entities have two labels: {some_of(twice)}. Give one for each.")
    return replace(task, entities=tuple(found), labels=tuple(found.values()))


def _by_unlabelled(field: list[Contender], task: Task) -> dict[tuple[str, ...], list[Contender]]:
    """As in `learn`, unlabelled entities shape the features only of learners that use them."""
    groups: dict[tuple[str, ...], list[Contender]] = {}
    for each in field:
        uses = each.learners[0].uses_unlabelled
        groups.setdefault(task.unlabelled if uses else (), []).append(each)
    return groups


def _check(seed: int, beta: float, jobs: int) -> None:
    require_jobs(jobs)
    require_seed(seed)
    if not 0 < beta * abs(beta) < inf:
        raise KgmlError(f"Beta must be a number above 0, not {beta}.")


def _fold_notes(task: Task, folds: int, names: Names) -> Iterator[str]:
    if not (isinstance(folds, Integral) and 2 <= folds <= len(task.entities)):
        raise KgmlError(
            f"{len(task.entities):,} entities can't be parted into {folds} folds."
            f" Give --folds a whole number from 2 to {len(task.entities):,}."
        )
    if rare := sorted(label for label, count in Counter(task.labels).items() if count < folds):
        yield (
            f"Labels with fewer entities than the {folds} folds are missing from some test folds,"
            f" and their scores are rough: {some_of(label_name(label, names) for label in rare)}."
        )


def _test_notes(task: Task, training: Task, test: Task, names: Names) -> Iterator[str]:
    if both := sorted(set(task.entities) & set(test.entities)):
        yield (
            f"{len(both):,} entities are in both the training and the test set, and were left out"
            f" of training: {some_of(both)}."
        )
    known = set(training.labels)
    if unseen := [label for label in test.labels if label not in known]:
        yield (
            f"{len(unseen):,} test entities have a label that no training entity has, and count as"
            f" errors: {some_of(label_name(label, names) for label in sorted(set(unseen)))}."
        )
