"""How many triples are missing from the entities that have values.

A graph can't tell. A rule whose pairs are nine tenths known is either right, with a tenth of the
triples missing, or wrong one time in ten. So the graph only sets limits, and a rule is believed
without reserve only where one step restates the predicate: a twin, an inverse, or itself reversed.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import Ints, Matrix, rows_of
from kgml.models.applicability import Lacking
from kgml.models.ranking import Ranker
from kgml.rdf.paths import Step
from kgml.truth.network import Network
from kgml.values.tally import most_expected

MAX_MISSING = 1 / 9  # for each known triple: a tenth of the true ones
_MIN_KNOWN, _MIN_PAIRS = 0.85, 10  # of a step's links must be known values, for it to restate them


class Missing(NamedTuple):
    odds: float  # at most so many triples are missing for each known one
    restated: bool


def missing_triples(ranker: Ranker, network: Network, known: Ints, lacking: Lacking) -> Missing:
    """From the entities that have values, and a sample of those that have none."""
    values, odds, weight = _ends(network, ranker.step, known), [], lacking.weight * len(known)
    for step in {ranker.step.reversed, *(path[0] for path in ranker.paths if len(path) == 1)}:
        ends = _ends(network, step, known)
        both = csr_array(ends * values)
        links = ends.nnz + weight * _ends(network, step, lacking.entities).nnz
        if both.nnz >= max(_MIN_PAIRS, _MIN_KNOWN * links):
            odds.append(_near_misses(*(np.diff(each.indptr) for each in (ends, both, values))))
    if odds:
        return Missing(min(MAX_MISSING, *odds), True)
    # Triples that go missing leave with no value some of the entities that had only one.
    emptied = float(most_expected(len(lacking.entities))) * weight
    single = int(np.count_nonzero(np.diff(values.indptr) == 1))
    return Missing(min(MAX_MISSING, emptied / single if single else 1), False)


def _near_misses(ends: Ints, both: Ints, values: Ints) -> float:
    """The odds of missing, from the entities that have all of a step's ends, or all but one.

    Those with any other value are left out, since that may stand in place of the step's end.
    """
    whole = ends[(values == both) & (both == ends) & (ends > 1)].sum()
    short = np.count_nonzero((values == both) & (both == ends - 1))
    most = float(most_expected(short) / whole) if whole else MAX_MISSING
    return most if short or most >= MAX_MISSING else 0  # many entities, and no sign of a loss


def _ends(network: Network, step: Step, entities: Ints) -> Matrix:
    """Entities by the other IRIs that the step leads to."""
    ends = network.links(step)[entities]
    ends.data[(ends.indices >= network.named) | (ends.indices == entities[rows_of(ends)])] = 0
    ends.eliminate_zeros()
    return ends
