"""Filling in the numbers and dates that a graph lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any, NamedTuple

from kgml._util.text import counted
from kgml.completion.likeness import SURVEYED, like_holders
from kgml.export.identity import checksum, leaf_names, namespace
from kgml.export.model import Model
from kgml.export.scope import entities_for
from kgml.export.triples import Origin, WeighedTriples
from kgml.messages import KgmlError, command, option
from kgml.models.alignment import open_for
from kgml.models.numbers import COVERAGE, medians_in
from kgml.models.predictors import as_tree
from kgml.models.reasons import Ground, grounds_of, in_brief
from kgml.prediction import NumberPredictions, predict
from kgml.rdf.labels import Label
from kgml.rdf.literals import measure
from kgml.rdf.terms import is_literal
from kgml.sources import SourceLike
from kgml.sources.base import Source
from kgml.sources.lookup import class_iri, predicate_iri
from kgml.sources.titles import in_message
from kgml.tasks.entities import Entities, at_most
from kgml.tasks.numbers import stated_values
from kgml.tasks.values import implies_values


class Filled(NamedTuple):
    subject: str
    predicate: str
    object: Label
    probability: float  # that the true value is in the interval
    reason: str
    rule: str  # the name of a tree's leaf in the model file


@dataclass(frozen=True, eq=False, repr=False)
class NumberCompletion(WeighedTriples):
    """What `complete` returns for a number: a triple for each entity that has none."""

    predictions: NumberPredictions
    suggestions: tuple[Filled, ...]

    @property
    def model(self) -> Model:
        return self.predictions.model

    def __len__(self) -> int:
        return len(self.suggestions)

    def __iter__(self) -> Iterator[Filled]:
        return iter(self.suggestions)

    @property
    def summary(self) -> str:
        noun = self.predictions.target.noun
        if not self.suggestions:
            return f"Suggested no {noun}: each entity that it applies to has one."
        return (
            f"Suggested {counted(len(self), noun)}. Four in five should be within their interval."
        )

    def _origin(self) -> Origin:
        own, files = namespace(checksum(self.model)), self.predictions.source.files
        return Origin(own, own + "suggestions", self.model.names.prefixes, files)

    def _columns(self) -> dict[str, Sequence[Any]]:
        found = self.predictions
        ends = {"low": found.target.shown(found.low), "high": found.target.shown(found.high)}
        return super()._columns() | ends


def has_numbers(source: Source, target: str, of_class: str | None, sample: int | None) -> bool:
    """Whether most of the target's values are numbers or dates, however few they are."""
    if implies_values(target):
        return False
    predicate, scope = predicate_iri(source, target), of_class and class_iri(source, of_class)
    holders = source.select(scope, predicate, sample or source.profile.sample).entities
    stated = stated_values(source, at_most(holders, SURVEYED), predicate)
    return 2 * sum(bool(is_literal(term) and measure(term)) for _, term in stated) > len(stated)


def complete_numbers(
    model: Model,
    source: SourceLike,
    of_class: str | None,
    entities: Entities | None,
    sample: int | None,
) -> NumberCompletion:
    if not (predicate := model.target.predicate):
        raise KgmlError(
            "The model's numbers came from no predicate, so it has no triples to suggest. Use ",
            command("predict"),
            ".",
        )
    source = open_for(model, source)
    if entities is None and not (of_class or model.of_class or source.rows):
        listed = like_holders(source, predicate, medians_in(model.predictor))
    else:
        listed = sorted(set(entities_for(model, source, entities, of_class, None)))
    lacking = at_most(list(compress(listed, ~source.has(source.locate(listed), predicate))), sample)
    if source.pulled and not lacking:
        raise KgmlError(
            f"A snapshot has only the entities that have {in_message(source, predicate)}, so it"
            " has no gap to fill. Give the original source, and the model with ",
            option("model"),
            ".",
        )
    found = predict(model, source, lacking)
    assert isinstance(found, NumberPredictions)
    tree, rules = as_tree(model.predictor), leaf_names(model.predictor, found.truth)
    grounds = zip(grounds_of(model, found.truth, found.numbers, 3), found.intervals, strict=True)
    reasons = (f"{_reason(own, bool(tree))} ({interval})" for own, interval in grounds)
    rows = zip(lacking, found.labels, reasons, rules, strict=True)
    filled = (Filled(e, predicate, value, COVERAGE, why, rule) for e, value, why, rule in rows)
    return NumberCompletion(found, tuple(filled))


def _reason(grounds: list[Ground], of_tree: bool) -> str:
    """First what the answer is: a formula, or else a leaf's constant."""
    why = in_brief(grounds)
    if why and (not of_tree or grounds[0].is_number):
        return why
    return "the usual value" + (why and f", since {why}")
