"""Running a model's exported rules in other engines, and comparing their answers with kgml's."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from kgml._util.progress import stage
from kgml._util.text import columns
from kgml.export.model import Model
from kgml.export.model_file import ModelLike, open_any_model
from kgml.export.scope import entities_in_scope
from kgml.export.values import ValuesModel
from kgml.messages import KgmlError, Note, did_you_mean, option, warn
from kgml.models.alignment import open_for, with_prefixes_of
from kgml.models.applied import Applied
from kgml.models.predictors import as_tree
from kgml.prediction import NumberPredictions, predict
from kgml.sources import SourceLike
from kgml.sources.base import Source
from kgml.sources.runs import one_run
from kgml.tasks.entities import Entities, require_one_choice, select_entities
from kgml.tasks.precision import MIN_PRECISION, require_precision
from kgml.verification import owl, shacl, sparql, values
from kgml.verification.numbers import Rounding

FORMATS = ("sparql", "shacl", "owl")
_SHOWN = 20  # differences for each format

# For a format, it yields entities with kgml's answer and the engine's, until the deadline.
Runner = Callable[[str, float], values.Answers]


class _Engine(NamedTuple):
    name: str
    obstacle: str  # why it can't run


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


@dataclass(frozen=True, repr=False)
class Verification:
    """What `verify` returns. `print` gives a row for each format, and the entities that differ."""

    checks: tuple[Check, ...]

    @property
    def agrees(self) -> bool:
        """Whether some entity was checked, and none differed."""
        checked = any(check.checked for check in self.checks)
        return checked and not any(check.differences for check in self.checks)

    def __repr__(self) -> str:
        rows = [("format", "engine", "entities", "seconds", "result")]
        for check in (check for check in self.checks if not check.skipped):
            checked = f"{check.checked:,}" + (
                f" of {check.of:,}" if check.checked < check.of else ""
            )
            result = f"{len(check.differences):,} differ" if check.differences else "all agree"
            rows.append((check.format, check.engine, checked, f"{check.seconds:.1f}", result))
        lines = columns(rows, "<<>><")
        for check in (check for check in self.checks if check.differences):
            header = ("entity", "model", check.format)
            lines += ["", *columns([header, *check.differences[:_SHOWN]], "<<<")]
        return "\n".join(lines)


@one_run()
def verify(
    model: ModelLike,
    source: SourceLike,
    entities: Entities | None = None,
    formats: Sequence[str] | None = None,
    seconds: float = 60,
    *,
    of_class: str | None = None,
    sample: int | None = None,
    min_precision: float | None = None,
) -> Verification:
    """Run the exported rules in other engines, and compare their answers with the model's.

    Numbers must agree to within rounding. For a number, OWL must place an entity in its leaf.

    Args:
        model: A `Model`, a fitted `GraphClassifier`, or the file of a saved model.
        source: What `open_source` takes or returns.
        entities: IRIs or prefixed names, or a file that lists them. By default they are the
            members of `of_class`, or a table's rows, or else all to which the rules apply.
        formats: Some of "sparql", "shacl" and "owl"; by default, all that can run here.
        seconds: The time for SHACL and for OWL, each. SPARQL checks every entity.
        of_class: A class whose members to check.
        sample: The most entities to take.
        min_precision: For a model of values, that of the triples to compare; 0.8 by default. SPARQL
            then has `seconds` too, and OWL is compared with what its chains' paths give.

    Raises:
        KgmlError: If a format that was asked for can't run. A difference is no error: see `agrees`.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> kgml.verify(model, zoo, formats=["sparql"]).agrees
        True
    """
    require_one_choice(entities, of_class)
    model = open_any_model(model)
    formats = [formats] if isinstance(formats, str) else formats
    if not seconds > 0:
        raise KgmlError(f"The time limit must be a positive number of seconds, not {seconds}.")
    if isinstance(model, ValuesModel):
        least = MIN_PRECISION if min_precision is None else min_precision
        require_precision(least)
        applied = Applied(model, source)
        if applied.model is not model:
            raise KgmlError(
                f"The exported rules don't apply to {applied.source.name}, which spells their IRIs"
                " in another way. Learn the model from it."
            )
        listed = list(dict.fromkeys(applied.chosen(entities, of_class, sample)))
        return _verify_values(applied, listed, least, formats, seconds)
    if min_precision is not None:
        raise KgmlError(option("min_precision"), " goes only with a model of values.")
    source = with_prefixes_of(model, source)
    engines = _engines(source, formats, {"shacl": _only_trees(model), "owl": _only_trees(model)})
    read = open_for(model, source)
    if entities is None and not of_class and not source.rows:
        entities = entities_in_scope(model, read)
    listed = list(dict.fromkeys(select_entities(read, entities, of_class=of_class, sample=sample)))
    if not listed:
        raise KgmlError("There are no entities to verify. Name some with ", option("entities"), ".")
    predictions = predict(model, read, listed)
    if predictions.source.graph is not source.graph:
        warn(
            Note(
                f"{source.name} is not spelled as in training, so the exported rules may differ"
                " from the model: they see it as it is."
            )
        )
    runners = {"sparql": sparql.answers, "shacl": shacl.answers, "owl": owl.answers}
    expected = dict(zip(predictions.entities, predictions.labels, strict=True))
    rounding = Rounding(predictions) if isinstance(predictions, NumberPredictions) else None

    def answers(name: str, deadline: float) -> values.Answers:
        for entity, labels in runners[name](predictions, source, deadline):
            found = labels[0] if len(labels) == 1 else f"({' and '.join(labels) or 'no label'})"
            near = rounding is not None and rounding.agrees(entity, found)
            yield entity, expected[entity], expected[entity] if near else found

    return _checked(engines, answers, len(expected), seconds)


def _verify_values(
    applied: Applied,
    entities: list[str],
    least: float,
    formats: Sequence[str] | None,
    seconds: float,
) -> Verification:
    source, comparison = applied.source, values.Comparison(applied, entities, least)
    applied.require_triples()
    obstacles = {
        "shacl": "pyshacl can't count the links on an endpoint." if source.server else "",
        "owl": "" if comparison.chains.held else "The model has no rule that OWL can hold.",
    }
    engines = _engines(source, formats, obstacles)
    if not entities:
        raise KgmlError("There are no entities to verify. Name some with ", option("entities"), ".")
    if engines.keys() - {"owl"} and not comparison.expected:
        fact = "The model suggests no triple for these entities."
        warn(Note(fact, "A lower ", option("min_precision"), " checks more."))
    runners = {
        "sparql": comparison.by_sparql,
        "shacl": comparison.by_shacl,
        "owl": comparison.by_owl,
    }
    return _checked(engines, lambda name, deadline: runners[name](deadline), len(entities), seconds)


def _engines(
    source: Source, formats: Sequence[str] | None, obstacles: Mapping[str, str]
) -> dict[str, _Engine]:
    """For the formats that were asked for, all of which must be able to run, or else for all."""
    engines = {
        name: _Engine(engine, obstacles.get(name) or obstacle)
        for name, engine, obstacle in (
            ("sparql", sparql.engine_of(source), _mixed(source)),
            ("shacl", "pyshacl", shacl.missing()),
            ("owl", "HermiT", owl.missing()),
        )
    }
    for name in formats or ():
        if name not in engines:
            raise KgmlError(
                f"There is no format {name} to verify.{did_you_mean(name, FORMATS)}"
                f" The formats: {', '.join(FORMATS)}."
            )
        if obstacle := engines[name].obstacle:
            raise KgmlError(f"Can't verify {name}. {obstacle}")
    return {name: engines[name] for name in formats or FORMATS}


def _checked(
    engines: Mapping[str, _Engine], answers: Runner, entities: int, seconds: float
) -> Verification:
    checks = tuple(_check(name, engines[name], answers, entities, seconds) for name in engines)
    warn(*(Note(f"Skipped {each.format}: {each.skipped}") for each in checks if each.skipped))
    return Verification(checks)


def _check(name: str, engine: _Engine, answers: Runner, entities: int, seconds: float) -> Check:
    if engine.obstacle:
        return Check(name, engine.name, 0, entities, skipped=engine.obstacle)
    started, checked, differences = time.monotonic(), 0, []
    with stage(f"Running the {name.upper()} rules ({engine.name})", entities) as advance:
        for entity, expected, found in answers(name, started + seconds):
            checked += 1
            if found != expected:
                differences.append(Difference(entity, expected, found))
            advance(1)
    spent = time.monotonic() - started
    skipped = "" if checked else f"No entity could be checked in {seconds:g} seconds."
    return Check(name, engine.name, checked, entities, tuple(differences), spent, skipped)


def _only_trees(model: Model) -> str:
    return "" if as_tree(model.predictor) else "Only a single tree has this format."


def _mixed(source: Source) -> str:
    both = source.server and source.server.has_local_triples
    return "No one engine holds both the endpoint's triples and the files'." if both else ""
