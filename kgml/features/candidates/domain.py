"""Which entities a predicate applies to: those that are like the ones that have it."""

import numpy as np

from kgml._util.arrays import Bools, Ints
from kgml.conditions import AtLeast
from kgml.features.candidates.traits import Traits
from kgml.rdf.paths import Step
from kgml.tasks.target import Domain
from kgml.truth.network import Network

# A trait's rate is the share of its holders that have the predicate. These are shares of the rate
# that the predicate's usual holder has in its best trait.
_SIGN, _BAR = 1 / 4, 1 / 25
_MIN_EXPECTED = 5  # holders of a bar that would have the predicate, if it applied to them


class Domains:
    """As told by the traits of some IRIs, the peers."""

    def __init__(self, network: Network, type_predicate: str, iris: list[str], peers: Ints) -> None:
        self._network, self._peers, typed = network, peers, Step(type_predicate)
        every = Traits(network, typed)
        held = every.held[peers].tocsc()
        holders, links = np.diff(held.indptr), len(every.steps)
        tells = holders > 1  # of a class
        tells[:links] = (holders[:links] > 0) & [step != typed for step in every.steps]
        traits: list[tuple[AtLeast, Ints]] = [
            (every.condition(i, iris), held.indices[held.indptr[i] : held.indptr[i + 1]])
            for i in np.flatnonzero(tells).tolist()
        ]
        # The widest come first, so that few traits name all whom the others would.
        self._traits = sorted(traits, key=lambda trait: -len(trait[1]))

    def of(self, step: Step) -> Domain:
        has = self._network.degrees(step)[self._peers] > 0
        traits = [trait for trait in self._traits if trait[0].path != (step,)]
        rates = [has[holders].sum() / (len(holders) + 1) for _, holders in traits]
        best = np.zeros(len(has))
        for (_, holders), rate in zip(traits, rates, strict=True):
            best[holders] = np.maximum(best[holders], rate)
        if not best[has].any():
            return Domain()
        usual = np.median(best[has & (best > 0)])
        signs = [trait for trait, rate in zip(traits, rates, strict=True) if rate >= _SIGN * usual]
        bars = [
            trait
            for trait, rate in zip(traits, rates, strict=True)
            if rate < _BAR * usual and len(trait[1]) * usual >= _MIN_EXPECTED
        ]
        signed = best >= _SIGN * usual
        return Domain(_covering(signs, signed.copy()), _covering(bars, signed & ~has))


def _covering(traits: list[tuple[AtLeast, Ints]], left: Bools) -> tuple[AtLeast, ...]:
    """Those of the traits that are the first to hold for some of the nodes."""
    needed = []
    for trait, holders in traits:
        if left[holders].any():
            needed.append(trait)
            left[holders] = False
    return tuple(needed)
