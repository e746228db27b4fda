"""What an audit reads of an endpoint: the audited predicates whole, and of the rest only some."""

from collections.abc import Sequence

import numpy as np

from kgml._util.arrays import NONE, Ints, distinct
from kgml.messages import KgmlError, command
from kgml.models.applied import Applied
from kgml.models.values import values_of
from kgml.rdf.paths import Step
from kgml.sources.base import ANY_LINK, EVERY_STEP, Source, sampled
from kgml.tasks.values import MAX_TRIPLES

_MAX_PEERS, _MAX_ENDS = 50_000, 10_000


def refuse_snapshot(source: Source) -> None:
    if source.pulled:
        raise KgmlError(
            "An audit of values reads all the triples of a predicate, and a snapshot has only some."
            " Give the original source."
        )


def read_targets(applied: Applied) -> None:
    """A triple is weighed against all the others of its predicate."""
    source, reading, left, wanted = applied.source, applied.reading, MAX_TRIPLES, []
    if not reading or not source.server:
        return
    for predicate in sorted({values_of(part).predicate for part in applied.model.parts}):
        if (left := left - source.server.count_triples(predicate, left + 1)) < 0:
            raise KgmlError(
                f"An audit of values reads all the triples of a predicate, and {source.name} has"
                f" over {MAX_TRIPLES:,}. Save the part that matters with ",
                command("query"),
                " and a CONSTRUCT.",
            )
        subjects = source.select(None, predicate, MAX_TRIPLES).entities
        wanted.append((source.locate(subjects), Step(predicate)))
    reading.targets(wanted)
    applied.renumber()


def peers_of(applied: Applied) -> list[str]:
    """The IRIs that a triple's ends are compared with: a sample of all, and of the predicates' own.

    A small graph gives all that have a link.
    """
    source, steps = applied.source, [values_of(part).step for part in applied.model.parts]
    ends = distinct(np.concatenate([NONE, *(np.ravel(applied.network.values(s)) for s in steps)]))
    any_kind = [] if source.is_vast else source.select(None, ANY_LINK, _MAX_PEERS).entities
    peers = sorted({*any_kind, *sampled(applied.nodes.iris_of(ends), _MAX_ENDS)})
    if applied.reading:
        _count(applied, applied.reading.meet(peers, present=True))
    return peers


def read_judged(applied: Applied, entities: Sequence[str], values: Sequence[str]) -> None:
    if applied.reading:
        applied.read(entities, values)
        _count(applied, applied.reading.meet(sorted({*entities, *values})))


def _count(applied: Applied, nodes: Ints) -> None:
    """Have the nodes' traits: their links by every step, and their classes."""
    assert applied.reading
    applied.reading.count(nodes, np.full(len(nodes), EVERY_STEP))
    applied.reading.take([(nodes, Step(applied.source.profile.type_predicate))])
    applied.renumber()
