"""Running candidates on folds or on a test set, and pooling their answers."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from kgml._util.progress import stage
from kgml.evaluation.candidates import Candidate
from kgml.evaluation.cross_validation import CrossValidation, FoldResult, try_one
from kgml.evaluation.folds import Fold
from kgml.evaluation.results import Result
from kgml.learners import make_learner
from kgml.rdf.labels import Label
from kgml.truth import truth_of

# For each fold, which of a candidate's learners was chosen and how it did.
Runs = list[tuple[int, FoldResult]]


def run_on_folds(
    validation: CrossValidation, group: list[Candidate], splits: list[Fold]
) -> dict[str, Runs]:
    chosen = [validation.choose(splits, each.learners) for each in group]
    by_fold = [
        [each.learners[i] for each, i in zip(group, fold, strict=True)]
        for fold in zip(*chosen, strict=True)
    ]
    outcomes = zip(*validation.run(splits, by_fold, "Cross-validating"), strict=True)
    return {
        each.name: list(zip(its_choices, its_outcomes, strict=True))
        for each, its_choices, its_outcomes in zip(group, chosen, outcomes, strict=True)
    }


def run_on_test_set(validation: CrossValidation, group: list[Candidate]) -> dict[str, Runs]:
    runs, split = {}, Fold.whole(len(validation.labels))
    source, tested = validation.features.source, validation.held_out
    for each in group:
        (chosen,) = validation.choose([split], each.learners)
        learner = each.learners[chosen]
        if validation.jobs != 1 and "jobs" in learner.get_params():
            learner = make_learner(learner, jobs=validation.jobs)
        with stage(f"Learning ({each.name})"):
            predictor, outcome = try_one(
                validation.whole, validation.labels, validation.label_names, split, learner
            )
            truth = truth_of(predictor.conditions, source, tested, held_out=tested)
        runs[each.name] = [(chosen, outcome._replace(probabilities=predictor.probabilities(truth)))]
    return runs


def pooled(
    candidate: Candidate,
    runs: Runs,
    order: np.ndarray,
    label_names: Sequence[Label],
    true: Sequence[Label],
    beta: float,
) -> Result:
    outcomes = [outcome for _, outcome in runs]
    answers = np.concatenate([outcome.predicted for outcome in outcomes])[order]
    predicted = tuple(map(label_names.__getitem__, answers.tolist()))
    labels, pairs = sorted({*label_names, *true}), Counter(zip(true, predicted, strict=True))
    sizes = [outcome.size for outcome in outcomes if outcome.size]
    leaves, conditions = np.mean(sizes, axis=0).tolist() if sizes else (None, None)
    return Result(
        learner=candidate.name,
        labels=tuple(labels),
        confusion=tuple(tuple(pairs.get((row, given), 0) for given in labels) for row in labels),
        training_accuracy=float(np.mean([outcome.training_accuracy for outcome in outcomes])),
        beta=float(beta),
        leaves=leaves,
        conditions=conditions,
        chosen=tuple(candidate.options[i] for i, _ in runs if candidate.options[i]),
        predicted=predicted,
    )
