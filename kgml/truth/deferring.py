"""Having a server test a condition for the entities whose way runs through a hub."""

from collections.abc import Sequence

import numpy as np

from kgml._util.arrays import Ints, factorize
from kgml.conditions import OfEntity, counted_tests
from kgml.rdf.paths import Step
from kgml.sources.base import Source
from kgml.truth.node_tests import passing
from kgml.truth.tracing import Tracer


def true_on_server(
    condition: OfEntity, source: Source, tracer: Tracer, entities: Sequence[str]
) -> Ints:
    """The positions of those that are at a hub and of which the condition is true.

    The server goes through the hub once for each entity that it is asked about. So of those that
    must have the same answer, it is asked about one.
    """
    assert source.server
    deferred = np.flatnonzero(tracer.trace(condition.path).at_hub)
    chosen = dict[object, str]()
    keys = _likeness(condition, source, tracer, deferred)
    named = (entities[i] for i in deferred.tolist())
    asked = [chosen.setdefault(key, entity) for key, entity in zip(keys, named, strict=True)]
    true = source.server.decide(condition, list(dict.fromkeys(asked)))
    return deferred[[entity in true for entity in asked]]


def _likeness(condition: OfEntity, source: Source, tracer: Tracer, rows: Ints) -> list[object]:
    """Entities whose first step leads to the same nodes reach the same nodes.

    Where each leaves itself out, they must also be among those, and pass the same tests.
    """
    path, own = condition.path, [b""] * len(rows)
    if condition.others:
        if not isinstance(path[0], Step) or path[1:] != (path[0].reversed,):
            return list(rows)
        nodes, position = factorize(tracer.nodes[rows])
        passes = passing(source, nodes, list(dict.fromkeys(counted_tests(condition))))
        own = [each.tobytes() for each in passes.toarray()[position]]
    first = tracer.trace(path[:1])
    links = first.links[0][rows]
    ends = np.split(links.indices, links.indptr[1:-1])
    return [
        row if first.at_hub[row] else (np.sort(reached).tobytes(), tested)
        for row, reached, tested in zip(rows, ends, own, strict=True)
    ]
