"""Running candidates on folds or on a test set, and pooling their answers."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.progress import stage
from kgml.evaluation.candidates import Candidate
from kgml.evaluation.cross_validation import CrossValidation, try_one
from kgml.evaluation.folds import Fold
from kgml.evaluation.forecasts import Forecasts
from kgml.evaluation.results import Result
from kgml.learners import make_learner
from kgml.models.answers import Answers
from kgml.rdf.labels import Label
from kgml.truth import truth_of


class FoldRun(NamedTuple):
    """What is kept of a candidate's fold."""

    chosen: int  # which of its learners
    forecasts: Forecasts
    training_accuracy: float
    size: tuple[int, int] | None


Runs = list[FoldRun]


def run_on_folds(
    validation: CrossValidation, group: list[Candidate], folds: list[Fold]
) -> dict[str, Runs]:
    chosen = [validation.choose(folds, each.learners) for each in group]
    by_fold = [
        [each.learners[i] for each, i in zip(group, number, strict=True)]
        for number in zip(*chosen, strict=True)
    ]
    runs: dict[str, Runs] = {each.name: [] for each in group}
    for number, results in enumerate(validation.run(folds, by_fold, "Cross-validating")):
        for each, its_choices, result in zip(group, chosen, results, strict=True):
            runs[each.name].append(FoldRun(its_choices[number], *result))
    return runs


def run_on_test_set(
    validation: CrossValidation, group: list[Candidate], true: Sequence[Label]
) -> dict[str, Runs]:
    runs, fold = {}, Fold.whole(len(validation.labels))
    table = validation.table(fold)
    source, tested = validation.extraction.source, validation.held_out
    for each in group:
        (chosen,) = validation.choose([fold], each.learners)
        learner = each.learners[chosen]
        if validation.jobs != 1 and "jobs" in learner.get_params():
            learner = make_learner(learner, jobs=validation.jobs)
        with stage(f"Learning ({each.name})"):
            predictor, result = try_one(
                table, validation.labels, validation.label_names, fold, learner
            )
            truth = truth_of(predictor.conditions, source, tested, held_out=tested)
        answers = Answers(predictor, truth, len(validation.label_names))
        forecasts = Forecasts.of(answers, *_numbered(true, validation.label_names))
        runs[each.name] = [FoldRun(chosen, forecasts, result.training_accuracy, result.size)]
    return runs


def pooled(
    candidate: Candidate,
    runs: Runs,
    order: Ints,
    label_names: Sequence[Label],
    true: Sequence[Label],
    beta: float,
) -> Result:
    forecasts = Forecasts.pooled([run.forecasts for run in runs], order)
    predicted = tuple(map(label_names.__getitem__, forecasts.predicted.tolist()))
    labels, pairs = sorted({*label_names, *true}), Counter(zip(true, predicted, strict=True))
    sizes = [run.size for run in runs if run.size]
    leaves, conditions = np.mean(sizes, axis=0).tolist() if sizes else (None, None)
    return Result(
        learner=candidate.name,
        labels=tuple(labels),
        pairs=dict(pairs),
        training_accuracy=float(np.mean([run.training_accuracy for run in runs])),
        beta=float(beta),
        leaves=leaves,
        conditions=conditions,
        chosen=tuple(filter(None, (candidate.options[run.chosen] for run in runs))),
        log_loss=forecasts.log_loss,
        auc=forecasts.auc,
        calibration=forecasts.calibration(_numbered(true, label_names)[0]),
        predicted=predicted,
        confidence=tuple(forecasts.confidence.tolist()),
    )


def _numbered(true: Sequence[Label], known: Sequence[str]) -> tuple[Ints, int]:
    """Each label's position among the known labels and then the others, and how many there are."""
    position = {label: i for i, label in enumerate(dict.fromkeys([*known, *true]))}
    return np.array([position[label] for label in true], np.int64), len(position)
