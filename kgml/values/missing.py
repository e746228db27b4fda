"""How much of what a graph does not say is missing, and how much is false.

A graph can't tell. A rule whose pairs are nine tenths known is either right, with a tenth of the
triples missing, or wrong one time in ten. So the graph only sets limits, and a rule is believed
without reserve only where some path restates the predicate.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import Bools, Floats, Ints, Matrix, ones_like, rows_of
from kgml.models.ranking import Ranker
from kgml.models.values import Lacking
from kgml.rdf.paths import Step
from kgml.truth.candidates import Steps
from kgml.truth.network import Network
from kgml.values.tally import Tally, from_top, least_share, most_expected

MAX_MISSING = 1 / 9  # for each known triple: a tenth of the true ones
MAX_GAPS = 1.0  # entities whose values are all missing, for each that has some
_USUAL = 0.8  # the share of entities that must have a trait, for its absence to tell
# A path restates a predicate if nearly all its ends are known values. A path of several steps may
# be a mere habit, so it must also lead to nearly every known value.
_MIN_KNOWN, _MIN_FOUND, _MIN_PAIRS = 0.85, 0.98, 10
_GLANCE = 32  # entities, on which a path must look promising before all are asked


def gap_shares(
    hidden: Tally, real: Tally, starts: Ints, scale: float, traits: Iterable[Bools]
) -> Floats:
    """For each band, the share of the real candidates whose entities have values to find.

    Such entities are like the ones whose values were hidden. So whatever real entities are unlike
    those truly have no value. `scale` makes counts of the real comparable with those of the hidden.
    """
    entities, own = hidden.entities(starts), real.entities(starts)
    # They are the same multiple of the hidden ones in every band, and no more than in the surest.
    multiples = np.minimum(most_expected(own) * scale / entities, MAX_GAPS)
    multiples = np.minimum.accumulate(multiples[::-1])[::-1]
    shares = np.minimum(multiples * entities / np.maximum(own * scale, 1e-9), 1)
    # They have the usual traits as often.
    for trait in traits:
        if (usual := (rate := hidden.entities(starts, trait) / entities) >= _USUAL).any():
            most = 1 - least_share(1 - real.entities(starts, trait) / np.maximum(own, 1), own)
            shares[usual] = np.minimum(shares[usual], most[usual] / rate[usual])
    # With twice the candidates each, only half as many can be right.
    each = from_top(hidden.tried(starts)) / entities
    each_real = np.maximum(from_top(real.tried(starts)), 1) / np.maximum(own, 1)
    return np.asarray(shares * np.minimum(each / each_real, 1))


class Missing(NamedTuple):
    odds: float  # at most so many triples are missing for each known one
    restated: bool


def missing_triples(ranker: Ranker, network: Network, known: Ints, lacking: Lacking) -> Missing:
    """From samples of the entities that have values and of those that have none."""
    step = ranker.step
    paths = (path for path in ranker.paths if _restates(network, step, path, known, lacking))
    if odds := [_near_misses(network, step, path, known) for path in paths]:
        return Missing(min(MAX_MISSING, *odds), True)
    # Triples that go missing leave with no value some of the entities that had only one.
    emptied = most_expected(len(lacking.entities)) * lacking.weight * len(known)
    single = np.count_nonzero(network.degrees(step)[known] == 1)
    return Missing(min(MAX_MISSING, float(emptied / single) if single else 1), False)


def _restates(network: Network, step: Step, path: Steps, known: Ints, lacking: Lacking) -> bool:
    if len(path) > 1 and any(each.predicate == step.predicate for each in path):
        return False  # it may reach a value by that very triple
    ends, both, _ = _compared(network, step, path, known[:: max(1, len(known) // _GLANCE)]).sum(1)
    if both < ends / 3:
        return False
    ends, both, values = _compared(network, step, path, known).sum(axis=1)
    if both < max(_MIN_PAIRS, _MIN_KNOWN * ends, _MIN_FOUND * values * (len(path) > 1)):
        return False
    ends += _ends(network, path, lacking.entities).nnz * lacking.weight * len(known)
    return bool(both >= _MIN_KNOWN * ends)


def _near_misses(network: Network, step: Step, path: Steps, known: Ints) -> float:
    """The odds of missing, from the entities that have all the path's ends, or all but one.

    Those with any other value are left out, since that may stand in place of the path's end.
    """
    ends, both, values = _compared(network, step, path, known)
    whole = ends[(values == both) & (both == ends) & (ends > 1)].sum()
    short = np.count_nonzero((values == both) & (both == ends - 1))
    return float(most_expected(short) / whole) if whole else MAX_MISSING


def _compared(network: Network, step: Step, path: Steps, entities: Ints) -> Ints:
    """Three rows: each entity's number of ends, of ends that are values, and of values."""
    ends, values = _ends(network, path, entities), _ends(network, (step,), entities)
    return np.array([np.diff(each.indptr) for each in (ends, csr_array(ends * values), values)])


def _ends(network: Network, path: Steps, entities: Ints) -> Matrix:
    """Entities by the other IRIs that the path leads to."""
    ends = network.links(path[0])[entities]
    for step in path[1:]:
        ends = ends @ network.links(step)
    ends.data[(ends.indices >= network.named) | (ends.indices == entities[rows_of(ends)])] = 0
    ends.eliminate_zeros()
    return ones_like(ends)
