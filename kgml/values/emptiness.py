"""Whether the entities with no value lack one, or truly have none.

Those that lack one are like the entities whose values were hidden. So where the real ones are
unlike those, they have none. `hidden` and `real` count the candidates of each.
"""

from collections.abc import Iterable, Mapping

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints
from kgml.rdf.paths import Step
from kgml.tasks.precision import Usual
from kgml.values.tally import Tally, from_top, least_share, most_expected

# Entities whose values are all missing, for each that has some: so many are always believed, and
# more never are. A predicate that most entities like its holders are without gets the fewest.
MIN_GAPS, MAX_GAPS = 0.25, 1.0
_MOST, _NEARLY_ALL = 0.5, 0.8  # of the hidden entities
_MIN_BREADTH = 0.25  # of them must reach a band, for it to speak for the bands below
_STRAYS = 0.04  # for each hidden entity in a band, at most so many real ones truly have no value
_MAX_LIKENESS = 0.7  # a link tells if real entities have it at most so often, beside hidden ones


def usual_link(
    hidden: Tally, real: Tally, start: Ints, links: Mapping[Step, Bools]
) -> Usual | None:
    """Of those with a candidate from the level `start` up, the link that sets the real most apart.

    Few people who share a home are spouses, but for those whom the other names as one.
    """
    likeness = {}
    for step, has in links.items():
        (rate,), (most,) = _rates(hidden, real, start, has)
        if rate >= _MOST and most <= _MAX_LIKENESS * rate:
            likeness[step] = most / rate, (1 - rate) / (1 - most)
    if not likeness:
        return None
    step = min(likeness, key=likeness.__getitem__)
    return Usual(step, round(float(np.prod(likeness[step])), 4))


def gap_shares(
    hidden: Tally,
    real: Tally,
    starts: Ints,
    scale: float,
    links: Iterable[Bools],
    optional: bool,
    has_twin: bool,
) -> Floats:
    """For each band, the share of the real candidates whose entities have values to find.

    `scale` makes counts of the real entities comparable with those of the hidden.
    """
    entities, own = hidden.entities(starts), real.entities(starts)
    # They are the same multiple of the hidden ones in every band, and no more than in the surest.
    multiples = most_expected(own) * scale / entities
    multiples[entities < _MIN_BREADTH * entities[0]] = MAX_GAPS
    multiples = np.minimum.accumulate(multiples[::-1])[::-1]
    multiples = np.clip(multiples, MIN_GAPS, MIN_GAPS if optional else MAX_GAPS)
    shares = np.minimum(multiples * entities / np.maximum(own * scale, 1e-9), 1)
    if not has_twin:  # where many have none, a few of those stray even into the surest bands
        surplus = np.clip(own[0] * scale / entities[0] - multiples[0], 0, 1)
        shares = np.minimum(
            shares, 1 - _STRAYS * surplus * entities / np.maximum(own * scale, 1e-9)
        )
        shares = np.where(own > 0, np.maximum(shares, 0), 1)
    for has in links:  # they have what nearly all hidden ones have
        rate, most = _rates(hidden, real, starts, has)
        shares = np.minimum(shares, np.where(rate >= _NEARLY_ALL, most / np.maximum(rate, 1e-9), 1))
    # With twice the candidates each, only half as many can be right.
    further = from_top(hidden.tried(starts)) / entities - 1
    expected = own + most_expected(own * further)
    return np.asarray(
        shares * np.minimum(expected / np.maximum(from_top(real.tried(starts)), 1), 1)
    )


def _rates(hidden: Tally, real: Tally, starts: Ints, has: Bools) -> tuple[Floats, Floats]:
    """By band, the share of the hidden entities that have a link, and at most that of the real."""
    own = real.entities(starts)
    without = 1 - real.entities(starts, has) / np.maximum(own, 1)
    return hidden.entities(starts, has) / hidden.entities(starts), 1 - least_share(without, own)
