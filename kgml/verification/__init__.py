"""Running a model's exported rules in other engines, and comparing their answers with kgml's."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kgml.errors import KgmlError, did_you_mean
from kgml.export.scope import entities_in_scope
from kgml.model import Model, Tree
from kgml.progress import log, stage
from kgml.sources.base import Source
from kgml.sources.matching import conform
from kgml.training import Predictions, predict
from kgml.verification import owl, shacl, sparql

FORMATS = ("sparql", "shacl", "owl")

# An engine yields entities with the labels that it gives them, until the deadline.
Answers = Callable[[Predictions, Source, float], Iterator[tuple[str, list[str]]]]


class Difference(NamedTuple):
    entity: str
    expected: str  # kgml's label
    found: str  # the engine's, or words in brackets where it gives no one label


@dataclass(frozen=True)
class Check:
    format: str
    engine: str
    checked: int  # entities
    of: int
    differences: tuple[Difference, ...] = ()
    seconds: float = 0.0
    skipped: str = ""  # why it did not run


@dataclass(frozen=True)
class Verification:
    checks: tuple[Check, ...]

    @property
    def agrees(self) -> bool:
        """Whether some entity was checked, and none differed."""
        checked = any(check.checked for check in self.checks)
        return checked and not any(check.differences for check in self.checks)


def verify(
    model: Model,
    source: Source,
    entities: Sequence[str] | None = None,
    formats: Sequence[str] | None = None,
    seconds: float = 60,
) -> Verification:
    """Compare entity by entity, by default over the model's scope.

    SPARQL runs on the source itself, for every entity. SHACL and OWL each take as many entities as
    `seconds` allow. A format that can't run is skipped or, if it was asked for, refused.
    """
    if not seconds > 0:
        raise KgmlError(f"The time limit must be a positive number of seconds, not {seconds}.")
    engines: dict[str, tuple[str, Answers, str]] = {
        "sparql": (sparql.engine_of(source), sparql.answers, _mixed(source)),
        "shacl": ("pyshacl", shacl.answers, _only_trees(model) or shacl.missing()),
        "owl": ("HermiT", owl.answers, _only_trees(model) or owl.missing()),
    }
    for name in formats or ():
        if name not in engines:
            raise KgmlError(
                f"There is no format {name} to verify.{did_you_mean(name, FORMATS)}"
                f" The formats: {', '.join(FORMATS)}."
            )
        if obstacle := engines[name][2]:
            raise KgmlError(f"Can't verify {name}. {obstacle}")
    listed = entities_in_scope(model, source) if entities is None else list(dict.fromkeys(entities))
    if not listed:
        raise KgmlError("There are no entities to verify. Name some with --entities.")
    if conform(source, model.predictor.conditions) is not source:
        log.warning(
            "This table's cells or headers are not spelled as in training. kgml reads them as it"
            " did then, but exported rules see them as they are."
        )
    predictions = predict(model, source, listed)
    chosen = dict.fromkeys(formats or FORMATS)
    return Verification(tuple(_check(f, *engines[f], predictions, source, seconds) for f in chosen))


def _check(
    name: str,
    engine: str,
    answers: Answers,
    obstacle: str,
    predictions: Predictions,
    source: Source,
    seconds: float,
) -> Check:
    expected = dict(zip(predictions.entities, predictions.labels, strict=True))
    if obstacle:
        return Check(name, engine, 0, len(expected), skipped=obstacle)
    started, checked, differences = time.monotonic(), 0, []
    with stage(f"Running the {name.upper()} rules ({engine})", len(expected)) as advance:
        for entity, labels in answers(predictions, source, started + seconds):
            checked += 1
            if labels != [expected[entity]]:
                found = labels[0] if len(labels) == 1 else f"({' and '.join(labels) or 'no label'})"
                differences.append(Difference(entity, expected[entity], found))
            advance(1)
    spent = time.monotonic() - started
    skipped = "" if checked else f"No entity could be checked in {seconds:g} seconds."
    return Check(name, engine, checked, len(expected), tuple(differences), spent, skipped)


def _only_trees(model: Model) -> str:
    return "" if isinstance(model.predictor, Tree) else "Only a single tree has this format."


def _mixed(source: Source) -> str:
    both = getattr(source, "has_local_triples", False)
    return "No one engine holds both the endpoint's triples and the files'." if both else ""
