"""The traits by which entities are compared, and who has them."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Ints, Matrix, factorize, incidence
from kgml.rdf.paths import Step
from kgml.truth.network import Network
from kgml.truth.nodes import MAX_HOLDERS

# A trait is worth 1 for each of these that its holders don't exceed.
HOLDERS = (MAX_HOLDERS, 300, 100, 30, 10, 3)
SOME = -1  # in place of a node


class Trait(NamedTuple):
    """A link to a node, or having `SOME` link by a rare step."""

    step: Step
    node: int


class Shared(NamedTuple):
    """The traits that have more than one holder, and few enough."""

    worth: Matrix  # nodes by traits
    holders: Matrix  # traits by nodes
    links: Ints  # by node, how many it has by the steps
    steps: tuple[Step, ...]
    step: Ints  # by trait, a position among the steps
    node: Ints

    @property
    def arrays(self) -> tuple[Ints, ...]:
        """For a compiled loop."""
        worth, holders = self.worth, self.holders
        return worth.indptr, worth.indices, worth.data, holders.indptr, holders.indices

    def trait(self, number: int) -> Trait:
        return Trait(self.steps[self.step[number]], int(self.node[number]))


def shared_by(network: Network, target: Step, steps: Sequence[Step]) -> tuple[Shared, Shared]:
    """By the target's predicate, and by the others, which hiding its triples leaves as they are."""
    own = tuple(step for step in steps if step.predicate == target.predicate)
    others = tuple(step for step in steps if step.predicate != target.predicate)
    return network.once(_own_shared, *own), network.made(_traits_shared, others)


def seen_by(network: Network, target: Step, steps: Sequence[Step]) -> tuple[Shared, Shared]:
    """As `shared_by`, without the values to which an entity is blind."""
    return shared_by(
        network, target, [s for s in steps if s != target] if network.afresh else steps
    )


def holders_of(network: Network, trait: Trait) -> Ints:
    if trait.node == SOME:
        having = network.having(trait.step)
        return having[having < network.named]
    return network.links(trait.step.reversed)[[trait.node]].indices


def _own_shared(network: Network, *steps: Step) -> Shared:
    return _links_shared(network, steps)


def _traits_shared(network: Network, steps: tuple[Step, ...]) -> Shared:
    return _links_shared(network, steps, network.rare)


def _links_shared(network: Network, steps: tuple[Step, ...], rare: Container[Step] = ()) -> Shared:
    """With having some link by a step, if that is `rare`."""
    links, parts, span = np.zeros(network.size, np.int64), [(NONE, NONE, NONE)], network.size + 1
    for number, step in enumerate(steps):
        starts, ends = network.pairs(step)
        parts.append((starts, number * span + ends - SOME, network.degrees_at(step.reversed, ends)))
        if step in rare:
            count = len(having := holders_of(network, Trait(step, SOME)))
            parts.append((having, np.full(count, number * span), np.full(count, count)))
        having = network.having(step)
        links[having] += network.degrees_at(step, having)
    starts, keys, holders = map(np.concatenate, zip(*parts, strict=True))
    kept = (holders > 1) & (holders <= HOLDERS[0])
    keys, trait = factorize(keys[kept])
    has, count_of = incidence(starts[kept], trait, (network.size, len(keys))), np.zeros_like(keys)
    count_of[trait] = holders[kept]
    worth = np.count_nonzero(np.less_equal.outer(count_of, HOLDERS), axis=1)
    worths = csr_array((worth[has.indices], has.indices, has.indptr), has.shape)
    return Shared(worths, csr_array(has.T), links, steps, keys // span, keys % span + SOME)
