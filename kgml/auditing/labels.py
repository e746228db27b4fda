"""Judging entities' labels by models of classes."""

from collections.abc import Iterator, Sequence
from functools import cache, partial

import numpy as np

from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.auditing.findings import Audit, Finding, percent
from kgml.conditions.wording import describe_premise
from kgml.evaluation.cross_validation import CrossValidation, try_one
from kgml.evaluation.folds import Fold
from kgml.explanation import explain
from kgml.export.identity import can_be_saved, checksum, namespace, node_name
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
from kgml.models.predictors import Opaque, as_tree
from kgml.prediction import Predictions, predict
from kgml.rdf.labels import Label
from kgml.rdf.vocabulary import KGML
from kgml.sources.base import Source
from kgml.tasks.task import Task
from kgml.training import finished_model, with_known_labels

Labelled = Sequence[tuple[str, Label]]  # entities, each with a label to judge

GIVEN_LABEL = KGML + "givenLabel"  # the predicate of labels that no graph holds
_FOLDS = 10
_MOST = 4  # conditions in a reason
_TINY = 1e-6


def audit_by_model(model: Model, source: Source, labelled: Labelled) -> Audit:
    own = namespace(checksum(model)) if can_be_saved(model.predictor) else ""
    answers = predict(model, source, sorted({entity for entity, _ in labelled}))
    return _audit(source, [answers], labelled, own)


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
    return _audit(source, answers, labelled, "")


def _audit(source: Source, answers: list[Predictions], labelled: Labelled, own: str) -> Audit:
    """`own` is the namespace of the one model that gave the answers, if one did."""
    labels = dict[str, list[Label]]()
    for entity, label in labelled:
        labels.setdefault(entity, []).append(label)
    findings = (found for each in answers for found in _findings(each, labels, bool(own)))
    graph = (own or namespace("unsaved")) + "audited"
    origin = Origin(own, graph, source.names.prefixes, source.files)
    return Audit.of(findings, origin, partial(explanations_of, answers))


def _findings(
    answers: Predictions, labels: dict[str, list[Label]], named: bool
) -> Iterator[Finding]:
    model, tree = answers.model, as_tree(answers.model.predictor)
    column, others = {label: i for i, label in enumerate(model.labels)}, len(model.labels) - 1
    rules = [""] * len(answers.entities)
    if tree and named:
        rules = [node_name(tree, leaf) for leaf in tree.leaf_of(answers.truth).tolist()]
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
        for steps in deciding(model.predictor, answers.truth, _MOST)
    ]


def explanations_of(
    answers: Sequence[Predictions], findings: Sequence[Finding]
) -> list[Explanation]:
    asked, found = {each.subject for each in findings}, dict[str, Explanation]()
    for each in answers:
        if entities := [entity for entity in each.entities if entity in asked]:
            found.update(
                zip(entities, explain(predict(each.model, each.source, entities)), strict=True)
            )
    return [found[each.subject] for each in findings]
