"""The exported query of a model of values, run by the source itself."""

import time
from collections import defaultdict
from collections.abc import Iterator, Sequence

from kgml._util.arrays import distinct
from kgml.conditions.wording import describe_path
from kgml.export.values import ValuesModel
from kgml.export.values_sparql import values_to_sparql
from kgml.models.learned import LearnedValues
from kgml.models.values import Applied, values_of
from kgml.sources.base import Source
from kgml.values.suggesting import suggested

_ENTITIES_AT_ONCE = 20  # in the first query; each later one takes twice as many


def answers(
    model: ValuesModel,
    source: Source,
    entities: Sequence[str],
    min_precision: float,
    deadline: float,
) -> Iterator[tuple[str, list[str], list[str]]]:
    """Each entity with kgml's new triples and the engine's, until the deadline."""
    start, size, applied = 0, _ENTITIES_AT_ONCE, Applied(model, source)
    applied.require_triples()
    while start < len(entities) and time.monotonic() < deadline:
        batch = entities[start : start + size]
        applied.read(batch)
        nodes = applied.nodes.find(list(batch))
        expected, found = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for part in model.parts:
            step = values_of(part).step
            name = describe_path((step,), source.names)
            for each in suggested(applied, part, distinct(nodes[nodes >= 0]), min_precision, None):
                entity, value = (
                    (each.object, each.subject) if step.inverse else (each.subject, each.object)
                )
                expected[entity].append(f"{name} {value}")
            query = values_to_sparql(LearnedValues((part,)), batch, min_precision)
            for triple in source.query(query).graph or ():
                entity, _, value = map(str, triple[::-1] if step.inverse else triple)
                found[entity].append(f"{name} {value}")
        yield from ((entity, sorted(expected[entity]), sorted(found[entity])) for entity in batch)
        start, size = start + size, 2 * size
