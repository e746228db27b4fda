"""Judging entities' labels by models of classes."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import TypeVar

import numpy as np

from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml._util.text import percent
from kgml.auditing.findings import Audit, Finding
from kgml.conditions.wording import describe_premise
from kgml.evaluation.cross_validation import CrossValidation, try_one
from kgml.evaluation.folds import Fold
from kgml.explanation import explain
from kgml.export.identity import can_be_saved, checksum, leaf_names, namespace
from kgml.export.model import Model
from kgml.export.triples import Origin
from kgml.features.extract import Extraction
from kgml.features.leaks.suspects import suspected_leaks
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.messages import warn
from kgml.models.evidence import deciding
from kgml.models.explanations import Explanation
from kgml.models.learned import Run
from kgml.models.predictors import Opaque
from kgml.prediction import Predictions, predict
from kgml.rdf.labels import Label
from kgml.rdf.vocabulary import KGML
from kgml.sources.base import Source
from kgml.tasks.task import Task
from kgml.training import finished_model, with_known_labels

P = TypeVar("P", bound=Predictions)
T = TypeVar("T")
Labelled = Sequence[tuple[str, Label]]  # entities, each with a label to judge

GIVEN_LABEL = KGML + "givenLabel"  # the predicate of labels that no graph holds
_FOLDS = 10
_MOST = 4  # conditions in a reason
_TINY = 1e-6


def audit_by_model(model: Model, source: Source, labelled: Labelled) -> Audit:
    own = namespace(checksum(model)) if can_be_saved(model.predictor) else ""
    answers = predict(model, source, sorted({entity for entity, _ in labelled}))
    return audit_of(source, [answers], labelled, own, _findings)


def audit_by_folds(
    source: Source,
    task: Task,
    learner: Learner,
    settings: FeatureSettings,
    labelled: Labelled,
    jobs: int,
) -> Audit:
    """Each entity is judged by a model that was learned without a tenth that holds it."""
    learner = with_known_labels(learner, task.target, source)
    names, labels = task.target.labels, task.target.encode(task.labels)
    extraction = Extraction.of(source, task, settings, ())
    validation = CrossValidation(extraction, task.entities, labels, names, (), 0, jobs)
    warn(*suspected_leaks(validation.table(Fold.whole(len(labels))), labels, source))
    # Not stratified, or an entity's label would choose the others that its model learns from.
    numbers = np.random.default_rng(0).permutation(len(labels)) % _FOLDS
    number, asked = dict(zip(task.entities, numbers.tolist(), strict=True)), dict[int, list[str]]()
    for entity in sorted({entity for entity, _ in labelled}):
        asked.setdefault(number.get(entity, -1), []).append(entity)
    held = [np.flatnonzero(numbers == each) for each in asked]
    folds = (Fold(np.setdiff1d(np.arange(len(labels)), rows), rows, rows) for rows in held)
    calls = ((validation.table(fold), labels, names, fold, learner) for fold in folds)
    fitted = track(run_each(try_one, calls, jobs), "Cross-validating", len(held))
    answers = [
        predict(finished_model(source, task, predictor, Run(learner.name)), source, entities)
        for (predictor, _), entities in zip(fitted, asked.values(), strict=True)
    ]
    return audit_of(source, answers, labelled, "", _findings)


def audit_of(
    source: Source,
    answers: Sequence[P],
    given: Iterable[tuple[str, T]],
    own: str,
    judge: Callable[[P, dict[str, list[T]], list[str]], Iterable[Finding]],
) -> Audit:
    """`own` is the namespace of the one model that gave the answers, if one did.

    `judge` takes some answers, what each entity is given, and each one's rule in that model.
    """
    by_entity, findings = dict[str, list[T]](), list[Finding]()
    for entity, value in dict.fromkeys(given):
        by_entity.setdefault(entity, []).append(value)
    for each in answers:
        rules = leaf_names(each.model.predictor, each.truth) if own else [""] * len(each.entities)
        findings += judge(each, by_entity, rules)
    graph = (own or namespace("unsaved")) + "audited"
    origin = Origin(own, graph, source.names.prefixes, source.files)
    return Audit.of(findings, origin, partial(_explanations, answers))


def _findings(
    answers: Predictions, labels: dict[str, list[Label]], rules: list[str]
) -> Iterator[Finding]:
    model = answers.model
    column, others = {label: i for i, label in enumerate(model.labels)}, len(model.labels) - 1
    pairs = [
        (row, column.get(label, len(column)))
        for row, entity in enumerate(answers.entities)
        for label in labels[entity]
    ]
    rows, asked = np.array(pairs, np.int64).reshape(-1, 2).T
    chances = iter(answers.batched.probability_of(asked, rows).tolist())
    for row, (entity, why) in enumerate(zip(answers.entities, _reasons(answers), strict=True)):
        expected, sureness = answers.labels[row], float(answers.confidence[row])
        for label in labels[entity]:
            given = min(max(next(chances), _TINY), 1 - _TINY)
            reason = why or "no condition speaks against it"
            if label != expected:
                reason = f"expected {expected.shown(model.names)} ({percent(sureness)})"
                reason += why and f", since {why}"
            yield Finding(
                entity,
                model.target.predicate or GIVEN_LABEL,
                label,
                given / (given + (1 - given) / others),  # a wrong label is any of the others
                reason,
                expected,
                sureness,
                rules[row],
            )


def _reasons(answers: Predictions) -> list[str]:
    """For each entity, what is true of it that decides its label, or else what is not."""
    model = answers.model
    if isinstance(model.predictor, Opaque):
        return [""] * len(answers.entities)
    words = cache(partial(describe_premise, names=model.names))
    return [
        " and ".join(
            words(condition, holds)
            for condition, holds, _ in ([each for each in steps if each[1]] or steps)[:_MOST]
        )
        for steps in deciding(model.predictor, answers.truth, _MOST, brief=True)
    ]


def _explanations(answers: Sequence[Predictions], findings: Sequence[Finding]) -> list[Explanation]:
    asked, found = {each.subject for each in findings}, dict[str, Explanation]()
    for each in answers:
        if entities := [entity for entity in each.entities if entity in asked]:
            found.update(
                zip(entities, explain(predict(each.model, each.source, entities)), strict=True)
            )
    return [found[each.subject] for each in findings]
