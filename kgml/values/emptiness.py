"""How much of the precision for hidden entities holds for those that really have no value.

Hiding makes gaps at random. A real entity may instead have no value at all, or one unlike the
known ones. Those that went missing at random are the same multiple of the hidden entities among
entities of any sort. So where the real ones are more than that, the surplus is in doubt.
"""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
from scipy.special import xlogy

from kgml._util.arrays import NONE, Bools, Floats, Ints, incidence
from kgml.rdf.paths import Step
from kgml.tasks.precision import Precision, Stratum, steps
from kgml.values.tally import Tally, from_top, most_expected

# Entities whose values are all missing, for each that has some: so many are always believed, and
# more never are.
MIN_GAPS, MAX_GAPS = 0.25, 1.0
_OPTIONAL = 1.5  # entities with no value for each that has some, in every stratum
_MAX_STRATA = 12
_MIN_GAIN = 6.0  # nats, beside those that naming a step costs
_LIKELY = 0.5  # a precision
_NOISE = 2  # variances of a count, by which a surplus is shrunk
_PRIOR = 10  # candidates like those of all strata, which are added to each one's own


class Sample(NamedTuple):
    """Entities that are asked about with no value, be they hidden or real."""

    entities: Ints
    tally: Tally
    weight: float  # how many one of them stands for, for each entity that has a value

    def among(self, nodes: Bools) -> "Sample":
        return Sample(self.entities[nodes[self.entities]], self.tally.among(nodes), self.weight)


class _Counts(NamedTuple):
    """Of a stratum, in each band and above. The likely bands are counted as one, since a surplus
    in each of them might pass for chance."""

    tried: Ints  # candidates of the hidden entities
    right: Ints
    known: Ints  # hidden entities that have any
    found: Ints  # candidates of the real entities
    reaching: Ints  # real entities that have any
    scale: float  # makes a count of hidden entities comparable with one of real entities
    multiple: float  # real entities for each hidden one

    @classmethod
    def of(cls, hidden: Sample, real: Sample, bands: Ints, likely: int) -> Self:
        pooled = np.minimum(np.arange(len(bands)), bands.searchsorted(likely))
        return cls(
            from_top(hidden.tally.tried(bands))[pooled],
            from_top(hidden.tally.right(bands))[pooled],
            hidden.tally.entities(bands[pooled]),
            from_top(real.tally.tried(bands))[pooled],
            real.tally.entities(bands[pooled]),
            hidden.weight / real.weight,
            len(real.entities) / max(len(hidden.entities), 1),
        )


def strata_of(
    hidden: Sample, real: Sample, precision: Precision, links: Mapping[Step, Ints], size: int
) -> tuple[Stratum, ...]:
    """`precision` is that for the hidden entities, and `links` gives the nodes that have each."""
    from scipy.optimize import isotonic_regression

    if not precision.levels or not len(real.entities):
        return (Stratum(),)
    bands, shares = np.array(precision.levels), np.array(precision.shares)
    likely = int(bands[min(int(shares.searchsorted(_LIKELY)), len(bands) - 1)])
    strata = _parted(hidden, real, likely, links, size)
    samples = [(hidden.among(nodes), real.among(nodes)) for nodes in strata.values()]
    at_random = _gaps_at_random([(hidden, real), *samples], bands)
    of_all, discounts = _Counts.of(hidden, real, bands, likely), {}
    for stratum, own in zip(strata, samples, strict=True):
        counts = _Counts.of(*own, bands, likely)
        of_gaps = _share_of_gaps(counts, _gaps(*own, at_random, likely))
        product = of_gaps * _share_as_right(counts, of_all)
        discounts[stratum] = isotonic_regression(product, weights=own[1].tally.tried(bands) + 1).x
    return tuple(each._replace(discount=steps(bands, own)) for each, own in discounts.items())


def _parted(
    hidden: Sample, real: Sample, likely: int, links: Mapping[Step, Ints], size: int
) -> dict[Stratum, Bools]:
    """Strata and their nodes. Each takes those of the rest that are most unevenly real or hidden,
    counted among all entities and again among those with a likely candidate."""
    groups = [hidden.entities, real.entities, *(s.tally.reaching(likely) for s in (hidden, real))]
    by_step, holders = list(links), np.concatenate([NONE, *links.values()])
    step = np.arange(len(links)).repeat(list(map(len, links.values())))
    has = incidence(holders, step, (size, len(links)))
    strata, left = dict[Stratum, Bools](), np.ones(size, bool)
    while len(strata) < _MAX_STRATA - 1:
        own = [group[left[group]] for group in groups]
        sizes = np.array([[len(group)] for group in own])
        having = np.array([has[group].sum(axis=0) for group in own])
        gains = _surprise(sizes) - _surprise(having) - _surprise(sizes - having)
        if gains[best := int(gains.argmax())] < _MIN_GAIN + np.log(len(links)):
            break
        fewer = bool(2 * having[:, best].sum() <= sizes.sum())  # so that the more are parted again
        holds = np.bincount(links[by_step[best]], minlength=size) > 0
        strata[Stratum(by_step[best], fewer)] = taken = left & (holds == fewer)
        left = left & ~taken
    return strata | {Stratum(): left}


def _surprise(counts: Ints) -> Floats:
    """The nats that tell the real from the hidden, whose counts are in alternate rows."""
    both = counts[::2] + counts[1::2]
    return np.asarray(xlogy(both, both).sum(axis=0) - xlogy(counts, counts).sum(axis=0))


def _gaps_at_random(samples: list[tuple[Sample, Sample]], bands: Ints) -> float:
    """For each entity that has a value: no more than the real ones are, in any stratum and band."""
    if all(len(r.entities) * r.weight > _OPTIONAL * len(h.entities) * h.weight for h, r in samples):
        return MIN_GAPS
    most = MAX_GAPS
    for hidden, real in samples:
        known = np.maximum(hidden.tally.entities(bands) * hidden.weight, 1e-9)
        most = min(most, (most_expected(real.tally.entities(bands)) * real.weight / known).min())
    return max(most, MIN_GAPS)


def _gaps(hidden: Sample, real: Sample, at_random: float, likely: int) -> float:
    """A stratum's gaps, for each of its entities that has a value.

    Where few real entities get a likely candidate, those may be strays, and where all do, hardly.
    So of the surplus, that share is believed.
    """
    known, reaching = (len(each.tally.reaching(likely)) for each in (hidden, real))
    multiple = reaching * real.weight / max(known * hidden.weight, 1e-9)
    surplus = max(min(multiple, MAX_GAPS) - at_random, 0)
    return at_random + surplus * reaching / max(len(real.entities), 1)


def _share_of_gaps(counts: _Counts, gaps: float) -> Floats:
    """The share of the real candidates that so many gaps account for.

    The real entities may be a sample, so a band in which it has none is judged as if it had one.
    """
    found, reaching = np.maximum([counts.found, counts.reaching], 1)
    entities = np.minimum(gaps * counts.known * counts.scale, reaching)
    expected = entities * counts.tried / np.maximum(counts.known, 1)
    surplus = np.maximum(found - expected, 1e-9)
    return np.asarray(1 - np.maximum(surplus - _NOISE * expected / surplus, 0) / found)


def _share_as_right(counts: _Counts, of_all: _Counts) -> Floats:
    """How often the stratum's candidates are right, beside those of all hidden entities.

    An entity gets false candidates whether or not its true ones are within reach. So where the real
    entities get fewer candidates than the hidden, it is the true ones that are fewer.
    """
    usual = of_all.right / of_all.tried
    right = (counts.right + _PRIOR * usual) / (counts.tried + _PRIOR)
    thinning = np.maximum(counts.multiple * counts.tried / most_expected(counts.found, 1), 1)
    return np.asarray(np.minimum(right / (right + (1 - right) * thinning) / usual, 1))
