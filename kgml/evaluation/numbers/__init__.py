"""How well learners tell the numbers of entities that they have not seen."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats
from kgml._util.parallel import run_each
from kgml._util.progress import stage, track
from kgml.evaluation.candidates import Candidate
from kgml.evaluation.cross_validation import INNER_FOLDS, CrossValidation
from kgml.evaluation.folds import Fold, overlap_notes, require_folds
from kgml.evaluation.numbers.held_out import held_out_numbers
from kgml.evaluation.numbers.results import MEDIAN, NumberEvaluation, NumberResult
from kgml.features.extract import Extraction
from kgml.features.leaks.guard import Patterns
from kgml.features.settings import FeatureSettings, settings_or_default
from kgml.features.table import Table
from kgml.learners.base import Learner
from kgml.messages import warn
from kgml.models.numbers import NumberTree, Regressor
from kgml.rdf.amounts import rounded
from kgml.sources.base import Needs, Source
from kgml.sources.fit.held_out import fitted_test_set
from kgml.tasks.numbers import NumberTask
from kgml.tasks.target import Number
from kgml.truth import truth_of
from kgml.truth.medians import medians_of


class Trial(NamedTuple):
    """Of one learner in one fold."""

    predictor: Regressor
    answers: Floats  # test rows by value, low and high
    training_mae: float


class Trials:
    """Fits learners to the folds of one task. `held_out` is a test set, which has no rows here."""

    def __init__(
        self,
        source: Source,
        task: NumberTask,
        settings: FeatureSettings | None,
        held_out: Sequence[str] = (),
        seed: int = 0,
        jobs: int = 1,
    ) -> None:
        self.extraction = Extraction.of(source, task, settings, ())
        self._values, self._target, self._seed, self._jobs = task.amounts, task.target, seed, jobs
        self._alike = np.zeros(len(task.entities), np.int64)  # so that folds are plain shuffles
        self._tables = CrossValidation(
            self.extraction, task.entities, self._alike, (), held_out, seed, jobs
        )

    def parted(self, fold: Fold, count: int) -> list[Fold]:
        return fold.parted(self._alike, count, self._seed)

    def run(
        self, folds: Sequence[Fold], learners: Sequence[Sequence[Learner]], description: str
    ) -> list[list[Trial]]:
        """For each fold, the trials of its own list of learners."""
        calls = (
            (self._tables.table(fold), self._values, self._target, fold, each)
            for fold, each in zip(folds, learners, strict=True)
        )
        return list(track(run_each(_try_each, calls, self._jobs), description, len(folds)))

    def choose(self, fold: Fold, candidates: Sequence[Learner]) -> int:
        """The first of the candidates with the least error within the fold's training rows."""
        if len(candidates) == 1 or len(fold.training) < 2:
            return 0
        inner = self.parted(fold, min(INNER_FOLDS, len(fold.training)))
        runs = self.run(inner, [candidates] * len(inner), f"Searching ({candidates[0].name})")
        errors = [
            [np.abs(trial.answers[:, 0] - self._values[part.test]).sum() for trial in trials]
            for part, trials in zip(inner, runs, strict=True)
        ]
        return int(np.sum(errors, axis=0).argmin())


def evaluate_numbers(
    source: Source,
    task: NumberTask,
    compared: Sequence[Candidate],
    settings: FeatureSettings | None,
    test: object,
    folds: int,
    seed: int,
    jobs: int,
) -> NumberEvaluation:
    for learner in (learner for each in compared for learner in each.learners):
        if not learner.learns_numbers:
            raise learner.not_for_numbers()
    tested, training, notes = task, task, list(task.notes)
    if given := test is not None:
        source, tested = held_out_numbers(source, task, test)
        source.require(Needs(tested.entities))
        warn(*(overlap := overlap_notes(task.entities, tested.entities)))
        training = task.without(set(tested.entities))
        excluded = Patterns(settings_or_default(settings).exclude, source)
        source = fitted_test_set(
            source, training.entities, tested.entities, task.predicate, excluded
        )
        notes += [*tested.notes, *overlap]
    else:
        require_folds(len(task.entities), folds)
    held_out = tested.entities if given else ()
    trials, whole = (
        Trials(source, training, settings, held_out, seed, jobs),
        Fold.whole(len(training)),
    )
    parts = [whole] if given else trials.parted(whole, folds)
    chosen = [[trials.choose(fold, each.learners) for each in compared] for fold in parts]
    learners = [[each.learners[i] for each, i in zip(compared, own, strict=True)] for own in chosen]
    runs = trials.run(parts, learners, "Learning" if given else "Cross-validating")
    order, results = np.argsort(np.concatenate([fold.test for fold in parts])), []
    for index, candidate in enumerate(compared):
        own = [run[index] for run in runs]
        answers = np.vstack([trial.answers for trial in own])[order]
        if given:
            answers = _on_test_set(own[0].predictor, source, held_out, task.target)
        trees = [each.predictor for each in own if isinstance(each.predictor, NumberTree)]
        sizes = [(tree.leaves, tree.size) for tree in trees]
        leaves, conditions = np.mean(sizes, axis=0).tolist() if sizes else (None, None)
        results.append(
            NumberResult(
                MEDIAN if candidate.name == "majority" else candidate.name,
                tested.amounts,
                answers,
                float(np.mean([trial.training_mae for trial in own])),
                leaves,
                conditions,
                chosen=tuple(filter(None, (candidate.options[each[index]] for each in chosen))),
            )
        )
    return NumberEvaluation(
        tuple(results),
        tested.entities,
        task.target,
        len(training),
        None if given else folds,
        seed,
        settings,
        tuple(dict.fromkeys([*notes, *trials.extraction.notes])),
    )


def _on_test_set(
    predictor: Regressor, source: Source, tested: Sequence[str], target: Number
) -> Floats:
    with stage("Predicting"):
        truth = truth_of(predictor.conditions, source, tested, held_out=tested)
        numbers = medians_of(predictor.medians, source, tested, held_out=tested)
    return rounded(predictor.answers(truth, numbers), target.datatype)


def _try_each(
    table: Table, values: Floats, target: Number, fold: Fold, learners: Sequence[Learner]
) -> list[Trial]:
    trials, training = [], table.take(fold.training)
    for learner in learners:
        predictor = learner.fit_numbers(training, values[fold.training], target.scale)
        read = table.truth(predictor.conditions), table.numbers(predictor.medians)
        answers = rounded(predictor.answers(*read), target.datatype)
        error = float(np.abs(answers[fold.training, 0] - values[fold.training]).mean())
        trials.append(Trial(predictor, answers[fold.test], error))
    return trials
