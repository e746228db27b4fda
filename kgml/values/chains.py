"""What a path infers as an OWL property chain, and how much of that is true.

A chain infers more than a rule gives. It starts from every node, whether or not the predicate
applies to it, and it may come back through that node, or end there.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, distinct, ones_like, rows_of
from kgml.models.learned import Learned
from kgml.models.values import OnNetwork, values_of
from kgml.rdf.paths import Step
from kgml.truth.candidates import Steps, batches_of
from kgml.truth.network import Network
from kgml.values.trials import expected_precision, sample_of, trials

_MAX_EMPTY = 5000


class Empty(NamedTuple):
    """A sample of the nodes that have no value."""

    nodes: Ints
    applies: Bools  # whether the predicate applies to each
    weight: float  # how many nodes each stands for


def empty_nodes(on: OnNetwork, part: Learned) -> Empty:
    every = np.flatnonzero(on.network.degrees(values_of(part).step) == 0)
    nodes = np.sort(np.random.default_rng(0).permutation(every)[:_MAX_EMPTY])
    applies, named = np.zeros(len(nodes), bool), nodes < on.network.named
    applies[named] = on.applies(part, nodes[named])
    return Empty(nodes, applies, len(every) / max(len(nodes), 1))


def inferred(network: Network, path: Steps, starts: Ints) -> Iterator[tuple[Ints, Ints]]:
    """The pairs of nodes that the path joins, in batches."""
    for batch in batches_of(network, starts, [path]):
        reached = network.links(path[0])[batch]
        for step in path[1:]:
            reached = ones_like(reached @ network.links(step))
        yield batch[rows_of(reached)], reached.indices.astype(np.int64)


def chain_precisions(
    network: Network, step: Step, paths: Sequence[Steps], empty: Empty
) -> list[float]:
    """It is measured on the entities that have values, and taken to hold for those to which the
    predicate applies. All that a chain infers of any other node is wrong."""
    if not paths:
        return []
    sample = sample_of(network, step, np.arange(network.named))
    weight = len(distinct(network.values(step)[0])) / len(sample)
    rounds, found = list(trials(network, step, sample)), []
    for path in paths:
        owners, mistakes = [NONE], 0
        for trial in rounds:
            for entity, value in inferred(trial.gaps.network, path, trial.asked):
                new = ~trial.gaps.network.has(step, entity, value)
                right, wrong = trial.verdicts(entity[new], value[new])
                owners.append(entity[new][right])
                mistakes += int(wrong.sum())
        owner = np.concatenate(owners)
        support = len(owner) + mistakes
        precision = expected_precision(len(owner), support, len(distinct(owner)), premises=1)
        fitting, stray = (
            empty.weight * sum(len(pairs[0]) for pairs in inferred(network, path, empty.nodes[own]))
            for own in (empty.applies, ~empty.applies)
        )
        fitting += weight * support
        found.append(round(precision * fitting / max(fitting + stray, 1), 4))
    return found
