"""The exported SHACL rules, run by pyshacl on the triples that kgml has read."""

import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from kgml.conditions import Atom
from kgml.conditions.reads import steps_of
from kgml.export.shacl import to_shacl
from kgml.prediction import Predictions
from kgml.rdf.terms import to_rdflib
from kgml.rdf.vocabulary import KGML
from kgml.sources.base import Source
from kgml.truth import language_of
from kgml.truth.tracing import Tracer
from kgml.verification.sparql import labels_by_entity

if TYPE_CHECKING:
    import rdflib

_FIRST_BATCH = 10


class _OutOfTimeError(Exception):
    pass


def missing() -> str:
    return "" if find_spec("pyshacl") else "Install kgml[shacl] for pyshacl."


def answers(
    predictions: Predictions, source: Source, deadline: float
) -> Iterator[tuple[str, list[str]]]:
    with suppress(_OutOfTimeError):
        data = _tested_triples(predictions.model.predictor.conditions, source, deadline)
        entities, size = clear_of_hubs(predictions, source), _FIRST_BATCH
        while entities and (started := time.monotonic()) < deadline:
            batch, entities = entities[:size], entities[size:]
            yield from labels_by_entity(batch, run_rules(to_shacl(predictions.model, batch), data))
            # A batch that runs out of time is lost, so none is planned to take all that is left.
            now = time.monotonic()
            size = max(1, min(4 * size, int(size * (deadline - now) / (now - started + 1e-6) / 2)))


def run_rules(shapes: str, data: "rdflib.Graph") -> list[tuple[object, object]]:
    """Pairs of entity and label. The graph is left as it was."""
    import pyshacl
    import rdflib

    inferred = [rdflib.URIRef(KGML + name) for name in ("prediction", "reaches")]
    with _quiet_rdflib():
        rules = rdflib.Graph().parse(data=shapes, format="turtle")
        pyshacl.shacl_rules(data, shacl_graph=rules, inplace=True)
    pairs: list[tuple[object, object]] = list(data.subject_objects(inferred[0]))
    for predicate in inferred:
        data.remove((None, predicate, None))
    return pairs


def clear_of_hubs(predictions: Predictions, source: Source) -> list[str]:
    """The entities whose tested triples are all here. An endpoint keeps a hub's to itself."""
    conditions, entities = predictions.model.predictor.conditions, predictions.entities
    tracer = Tracer(source, entities, language_of(conditions, source))
    at_hub = np.zeros(len(entities), bool)
    for condition in conditions:
        at_hub |= tracer.trace(condition.path).at_hub
    return [entity for entity, held in zip(entities, at_hub, strict=True) if not held]


def _tested_triples(conditions: Sequence[Atom], source: Source, deadline: float) -> "rdflib.Graph":
    """In a graph that can't be used past the deadline, since pyshacl has no time limit."""
    import rdflib
    from rdflib.plugins.stores.memory import Memory

    def require_time() -> None:
        if time.monotonic() > deadline:
            raise _OutOfTimeError

    class Timed(Memory):
        def triples(self, *pattern: Any, **options: Any) -> Any:
            require_time()
            return super().triples(*pattern, **options)

    steps = steps_of(*conditions)
    tested = {p for p in source.graph.predicates if any(step.may_take(p) for step in steps)}
    data, node = rdflib.Graph(Timed()), cache(to_rdflib)
    with _quiet_rdflib():
        for subject, predicate, value in source.graph:
            if predicate in tested and not predicate.startswith(KGML):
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
