"""The exported query, run by the source itself."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from kgml.export.sparql import FEW_ENTITIES, to_sparql
from kgml.prediction import Predictions
from kgml.sources.base import Source


def engine_of(source: Source) -> str:
    return source.name if source.server else "Oxigraph"


def answers(
    predictions: Predictions, source: Source, deadline: float
) -> Iterator[tuple[str, list[str]]]:
    entities = predictions.entities
    # A server would cut a long answer short.
    size = FEW_ENTITIES if source.server else len(entities)
    for start in range(0, len(entities), size):
        batch = entities[start : start + size]
        triples = source.query(to_sparql(predictions.model, batch)).graph or ()
        yield from labels_by_entity(batch, ((entity, label) for entity, _, label in triples))


def labels_by_entity(
    entities: Sequence[str], pairs: Iterable[tuple[object, object]]
) -> list[tuple[str, list[str]]]:
    found = defaultdict(list)
    for entity, label in pairs:
        found[str(entity)].append(str(label))
    return [(entity, sorted(found[entity])) for entity in entities]
