"""The triples that one predicate's model suggests for entities."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints
from kgml.models.applied import Applied
from kgml.models.learned import Learned
from kgml.models.values import values_of
from kgml.values.reasons import reasons


class Suggestion(NamedTuple):
    subject: str
    predicate: str
    object: str
    probability: float
    reason: str
    rule: str  # the name of a tree's leaf in the model file
    part: int = 0  # the position of the part of the model that found it


def suggested(
    applied: Applied, part: Learned, entities: Ints, least: float, best: int | None
) -> Iterator[Suggestion]:
    """Those of at `least` this probability, or else so many of the `best`, the best first."""
    network, ranker, target = applied.network, applied.ranker(part), values_of(part)
    step, entities = target.step, entities[applied.applies(part, entities)]
    for stratum, asked in applied.by_stratum(part, entities):
        precision = target.precision(stratum)
        if not best and max(precision.shares, default=0) < least:
            continue
        for found in ranker.candidates(network, asked):
            claimed = ranker.probabilities(found)
            probabilities = precision.sloped(claimed) if best else precision(claimed)
            if not best and not (probabilities >= least).any():
                continue
            standing = ranker.standing(found, claimed)
            among_best = partial(ranker.best, network, found, claimed, standing)
            kept = among_best(best) if best else probabilities >= least
            rows = np.flatnonzero(kept & network.narrowest(step, found.entity, found.value, kept))
            if best and stratum:  # of equally probable ones, the first is likelier
                places = (each.times(stratum.discount) for each in target.by_place)
                first, later = (each.sloped(claimed) for each in places)
                is_first = kept if best == 1 else among_best(1)
                probabilities = np.where(is_first, first, np.minimum(later, first))
            rows = rows[np.lexsort((-standing[rows], found.owner[rows]))]
            ends = [applied.nodes.iris_of(nodes[rows]) for nodes in (found.entity, found.value)]
            subjects, objects = ends[::-1] if step.inverse else ends
            said = zip(
                subjects,
                objects,
                probabilities[rows].tolist(),
                reasons(part, ranker, found, rows, applied),
                strict=True,
            )
            for subject, value, probability, (reason, rule) in said:
                yield Suggestion(subject, step.predicate, value, probability, reason, rule)
