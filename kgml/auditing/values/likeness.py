"""Whether a node is of the kind that starts a predicate's links: a band is no birth place."""

from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints, rows_of, run_starts
from kgml.features.candidates.traits import Traits
from kgml.rdf.paths import Step


class Likeness(NamedTuple):
    """By node. A trait's lift is the log of how much likelier it makes a node to start a link."""

    least: Floats  # lift of its traits, or 0 if it has none
    mean: Floats
    oddest: Ints  # the trait with the least, or -1


class Peers(NamedTuple):
    """The nodes that tell which traits are usual."""

    nodes: Ints
    traits: Traits

    def likeness(self, step: Step, starts: Ints, nodes: Ints) -> Likeness:
        """Of the nodes, to the others among those that start a link by the step."""
        held, steps = self.traits.held, self.traits.steps
        is_peer, is_start = np.zeros((2, held.shape[0]), np.int64)
        is_peer[self.nodes], is_start[starts] = 1, 1
        is_start *= is_peer
        usual, own = (is_start.sum() + 1) / (len(self.nodes) + 1), held[nodes]
        row, trait = rows_of(own), own.indices
        if step in steps:  # which is the very link that is judged
            row, trait = (each[trait != steps.index(step)] for each in (row, trait))
        holders = (is_peer @ held)[trait] + 1 - is_peer[nodes[row]]  # with the node itself
        others = (is_start @ held)[trait] - is_start[nodes[row]]
        lift = np.log((others + usual) / holders / usual)
        lift *= is_start.any()  # with none to be like, nothing is odd
        order = np.lexsort((lift, row))
        first = order[run_starts(row[order])]
        least, oddest = np.zeros(len(nodes)), np.full(len(nodes), -1)
        least[row[first]], oddest[row[first]] = lift[first], trait[first]
        sizes = np.maximum(np.bincount(row, minlength=len(nodes)), 1)
        return Likeness(least, np.bincount(row, lift, len(nodes)) / sizes, oddest)
