"""The exported SHACL rules, run by pyshacl on the triples that kgml has read."""

import logging
import time
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from kgml.conditions import Atom
from kgml.conditions.reads import steps_of
from kgml.export.shacl import to_shacl
from kgml.prediction import Predictions
from kgml.rdf.graph import Triple
from kgml.rdf.terms import to_rdflib
from kgml.rdf.vocabulary import KGML
from kgml.sources.base import Source
from kgml.truth import language_of
from kgml.truth.tracing import Tracer
from kgml.verification.pacing import batches
from kgml.verification.sparql import labels_by_entity

if TYPE_CHECKING:
    import rdflib


class OutOfTimeError(Exception):
    pass


def missing() -> str:
    return "" if find_spec("pyshacl") else "Install kgml[shacl] for pyshacl."


def answers(
    predictions: Predictions, source: Source, deadline: float
) -> Iterator[tuple[str, list[str]]]:
    with suppress(OutOfTimeError):
        data = _tested_triples(predictions.model.predictor.conditions, source, deadline)
        for batch in batches(clear_of_hubs(predictions, source), deadline):
            yield from labels_by_entity(batch, run_rules(to_shacl(predictions.model, batch), data))


def run_rules(shapes: str, data: "rdflib.Graph") -> list[tuple[object, object]]:
    """Pairs of entity and label."""
    prediction, reaches = (to_rdflib(KGML + name) for name in ("prediction", "reaches"))
    return [(s, o) for s, p, o in added(shapes, data, [prediction, reaches]) if p == prediction]


def added(shapes: str, data: "rdflib.Graph", predicates: Collection[Any]) -> set[Any]:
    """The triples that rules infer with these predicates. The graph is left as it was."""
    import pyshacl
    import rdflib

    def triples() -> set[Any]:
        return {triple for each in predicates for triple in data.triples((None, each, None))}

    before = triples()
    with _quiet_rdflib():
        rules = rdflib.Graph().parse(data=shapes, format="turtle")
        pyshacl.shacl_rules(data, shacl_graph=rules, inplace=True)
    for triple in (found := triples() - before):
        data.remove(triple)
    return found


def clear_of_hubs(predictions: Predictions, source: Source) -> list[str]:
    """The entities whose tested triples are all here. An endpoint keeps a hub's to itself."""
    conditions, entities = predictions.model.predictor.conditions, predictions.entities
    tracer = Tracer(source, entities, language_of(conditions, source))
    at_hub = np.zeros(len(entities), bool)
    for condition in conditions:
        at_hub |= tracer.trace(condition.path).at_hub
    return [entity for entity, held in zip(entities, at_hub, strict=True) if not held]


def _tested_triples(conditions: Sequence[Atom], source: Source, deadline: float) -> "rdflib.Graph":
    steps = steps_of(*conditions)
    tested = {p for p in source.graph.predicates if any(step.may_take(p) for step in steps)}
    tested = {predicate for predicate in tested if not predicate.startswith(KGML)}
    return timed_graph((triple for triple in source.graph if triple[1] in tested), deadline)


def timed_graph(triples: Iterable[Triple], deadline: float) -> "rdflib.Graph":
    """A graph that can't be used past the deadline, since pyshacl has no time limit."""
    import rdflib
    from rdflib.plugins.sparql import prepareQuery
    from rdflib.plugins.stores.memory import Memory

    def require_time() -> None:
        if time.monotonic() > deadline:
            raise OutOfTimeError

    class Timed(Memory):
        def triples(self, *pattern: Any, **options: Any) -> Any:
            require_time()
            return super().triples(*pattern, **options)

        # pyshacl sends each query again for each entity, and parsing is most of its cost.
        def query(self, text: Any, prefixes: Any, bindings: Any, *_: Any, **__: Any) -> Any:  # type: ignore[override]
            return data.query(parsed(text), initBindings=bindings, use_store_provided=False)

    data, node, parsed = rdflib.Graph(Timed()), cache(to_rdflib), cache(prepareQuery)
    with _quiet_rdflib():
        for subject, predicate, value in triples:
            require_time()
            data.add((node(subject), node(predicate), node(value)))
    return data


@contextmanager
def _quiet_rdflib() -> Iterator[None]:
    """It logs a traceback for each literal that Python has no value for, such as a date BC."""
    logger = logging.getLogger("rdflib.term")
    before, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = before
