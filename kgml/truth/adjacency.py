"""All of a network's links by the node that they start at, for work that spans many predicates."""

from typing import NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Ints, order_of
from kgml.truth.network import Network


class Adjacency(NamedTuple):
    """Each link stands once from each end. A node's links are in the order of their steps."""

    first: Ints  # by node, and one past the last
    step: Ints  # a position among the network's steps, so that `step ^ 1` is its reverse
    end: Ints
    out: Ints  # the degree of its start, by its step
    back: Ints  # the degree of its end, by the reverse


def adjacency_of(network: Network) -> Adjacency:
    return network.once(_adjacency)


def _adjacency(network: Network) -> Adjacency:
    steps = network.steps
    pairs = [network.pairs(step) for step in steps]
    start, end = (np.concatenate([NONE, *(pair[i] for pair in pairs)]) for i in (0, 1))
    step = np.arange(len(pairs), dtype=np.int32).repeat([len(pair[0]) for pair in pairs])
    degrees = [network.degrees_at(s, own) for s, (own, _) in zip(steps, pairs, strict=True)]
    out, back = (
        np.concatenate([NONE, *(degrees[i ^ turn] for i in range(len(steps)))], dtype=np.int32)
        for turn in (0, 1)
    )
    order = order_of(start)
    first = np.append(0, np.bincount(start, minlength=network.size).cumsum())
    return Adjacency(first, step[order], end.astype(np.int32)[order], out[order], back[order])
