"""Judging numbers and dates by how far they lie from what a model expects."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.special import stdtr, stdtrit

from kgml._util.arrays import NONE, incidence
from kgml.auditing.asked import triples_by
from kgml.auditing.findings import Audit, Finding
from kgml.auditing.labels import GIVEN_LABEL, audit_of
from kgml.evaluation.folds import Fold
from kgml.evaluation.numbers import Trials
from kgml.export.identity import checksum, namespace
from kgml.export.model import Model
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.messages import KgmlError, option
from kgml.models.estimates import describe_interval, describe_value
from kgml.models.learned import Run
from kgml.models.numbers import COVERAGE, Interval, Regressor
from kgml.models.reasons import grounds_of, in_brief
from kgml.prediction import NumberPredictions, predict
from kgml.rdf.amounts import Amount, as_amounts, steps_in_one, values_on, within
from kgml.rdf.graph import Triple
from kgml.rdf.labels import Label
from kgml.rdf.literals import DATE, measure
from kgml.rdf.terms import Term, is_literal, split_literal
from kgml.sources.base import Source
from kgml.tasks.entities import entities_having
from kgml.tasks.making import Labels, given_numbers
from kgml.tasks.numbers import NumberTask, Stated, number_term, scale_name, stated_values
from kgml.tasks.target import Number
from kgml.training import finished_model

_FOLDS = 10
_FREEDOM = 3  # of the t distribution that is laid through an interval: real errors have long tails
_DOUBTED = 0.01
_OFF_SCALE = 0.001  # the chance of a value in another unit, or of no number
_UNITS = {10.0**power for power in (-6, -3, -2, -1, 1, 2, 3, 6)} | {60.0, 1 / 60}


def numbers_to_judge(
    source: Source,
    target: Number,
    of_class: str | None,
    triples: Sequence[Triple] | None,
    labels: "Labels | None",
) -> Stated:
    """Those that are given, or else all in the source, whatever their unit."""
    if triples is not None:
        own = triples_by(triples, [target.predicate or GIVEN_LABEL], source.names, literals=True)
        given = [(subject, value) for subject, _, value in own]
    elif labels is not None:
        given = list(given_numbers(labels, source, target.predicate))
    elif target.predicate:
        entities = entities_having(source, of_class, target.predicate, None)[0]
        return stated_values(source, entities, target.predicate)
    else:
        advice = "Give those to judge with ", option("labels"), "."
        raise KgmlError("The model's numbers came from no predicate. ", *advice)
    return [(e, number_term(t[1:-1], target) if t.endswith('"') else t) for e, t in given]


def audit_numbers_by_model(model: Model, source: Source, stated: Stated) -> Audit:
    answers = predict(model, source, sorted({entity for entity, _ in stated}))
    assert isinstance(answers, NumberPredictions)
    return audit_of(source, [answers], stated, namespace(checksum(model)), _findings)


def audit_numbers_by_folds(
    source: Source,
    task: NumberTask,
    learner: Learner,
    settings: FeatureSettings,
    stated: Stated,
    jobs: int,
) -> Audit:
    """Each entity is judged by a model that was learned without a tenth that holds it."""
    if len(task) < 2:
        raise KgmlError("One number can't be judged by others. Give more entities.")
    trials, whole = Trials(source, task, settings, jobs=jobs), Fold.whole(len(task))
    folds = [*trials.parted(whole, min(_FOLDS, len(task))), whole]
    number = {task.entities[row]: i for i, fold in enumerate(folds) for row in fold.test.tolist()}
    asked = dict[int, list[str]]()
    for entity in sorted({entity for entity, _ in stated}):
        asked.setdefault(number.get(entity, -1), []).append(entity)
    runs = trials.run([folds[i] for i in asked], [[learner]] * len(asked), "Cross-validating")
    answers = []
    for (trial,), entities in zip(runs, asked.values(), strict=True):
        model = finished_model(source, task, trial.predictor, Run(learner.name))
        found = predict(model, source, entities)
        assert isinstance(found, NumberPredictions)
        answers.append(found)
    return audit_of(source, answers, stated, "", _findings)


def _findings(
    found: NumberPredictions, terms: dict[str, list[Term]], rules: list[str]
) -> Iterator[Finding]:
    model, target = found.model, found.target
    grounds = map(in_brief, grounds_of(model, found.truth, found.numbers, 3))
    half_step, usual = 0.5 / (steps_in_one(target.datatype) or np.inf), _usual_width(model)
    for row, (entity, why) in enumerate(zip(found.entities, grounds, strict=True)):
        interval = Interval(*within(found.unrounded[row], target.datatype).tolist())
        # Values that are all the same give an interval of no width.
        least = max(half_step, 0.01 * (interval.high - interval.low or usual))
        expected = f"expected {describe_value(interval.value, target, model.names)}"
        expected += f" ({describe_interval(interval, target)})" + (why and f", since {why}")
        for term in terms[entity]:
            if (scale := _scale(term)) == target.scale:
                amount = float(as_amounts(values_on([term], scale), scale)[0])
                chance = _tail(amount, interval, least, ratios=scale != DATE)
                odd = _other_unit(amount, interval) if chance < _DOUBTED and scale != DATE else ""
            else:
                chance = _OFF_SCALE
                own = scale_name(scale, found.source.names) if scale else "no number or date"
                odd = f"it is {own}; "
            predicate, given = target.predicate or GIVEN_LABEL, _as_given(term)
            yield Finding(
                entity,
                predicate,
                given,
                chance,
                odd + expected,
                found.labels[row],
                COVERAGE,
                rules[row],
            )


def _usual_width(model: Model) -> float:
    """Of the interval of an entity of which nothing is known."""
    predictor = model.predictor
    assert isinstance(predictor, Regressor)
    truth = incidence(NONE, NONE, (1, len(predictor.conditions)))
    ((_, low, high),) = predictor.answers(truth, np.full((1, len(predictor.medians)), np.nan))
    return float(high - low)


def _tail(amount: float, interval: Interval, least: float, ratios: bool) -> float:
    """The chance of a value that lies at least so far out: 1 at the middle, and 0.2 at an end."""
    value, low, high = interval
    reach = max(high - value if amount > value else value - low, least, 1e-6 * abs(value), 1e-300)
    distance = abs(amount - value) / reach
    if ratios and min(amount, low) > 0 and reach < value * (np.inf if amount > value else 1):
        end = value + reach if amount > value else value - reach
        distance = np.log(amount / value) / np.log(end / value)
    return float(2 * stdtr(_FREEDOM, -distance * stdtrit(_FREEDOM, (1 + COVERAGE) / 2)))


def _other_unit(amount: float, interval: Interval) -> str:
    value, low, high = interval
    if min(amount, low) <= 0 or high > 3 * low:
        return ""
    unit = min(sorted(_UNITS), key=lambda factor: abs(np.log(amount / factor / value)))
    if not 2 * low - value <= amount / unit <= 2 * high - value:
        return ""
    size = f"{unit:,.0f} times too great" if unit > 1 else f"{1 / unit:,.0f} times too small"
    return f"about {size}, as if in another unit; "


def _scale(term: Term) -> str:
    return ((is_literal(term) and measure(term)) or ("",))[0]


def _as_given(term: Term) -> Label:
    if not is_literal(term):
        return Label(term, is_iri=True)
    return Amount.stated(split_literal(term).text, term)
