"""An entity's twins are itself under other names, so their labels are its own."""

from collections.abc import Collection

import numpy as np
from scipy.sparse import csr_array

from kgml._util.arrays import NONE, Bools, Ints, incidence, rows_of
from kgml.features.frontier import Frontier, Paths
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import EQUIVALENT_CLASS, RDFS, SAME_THING, SKOS

# Weaker than sameness, but a label at their far end is still the entity's own.
_TO_TWINS = {
    *SAME_THING,
    EQUIVALENT_CLASS,
    SKOS + "closeMatch",
    "http://www.w3.org/ns/prov#alternateOf",
    "http://www.w3.org/ns/prov#specializationOf",
}
# It leads to a twin in some graphs, and to a true neighbour in others.
_SEE_ALSO = RDFS + "seeAlso"


class Twins:
    """The twins that the walk has met so far."""

    def __init__(self, entities: Ints) -> None:
        self._entities, self._row, self._node = entities, NONE, NONE

    def meet(self, frontier: Frontier) -> None:
        paths = to_itself(frontier.paths, _TO_TWINS)
        usual = 2 * np.bincount(frontier.path, frontier.support, len(paths)) > len(self._entities)
        paths |= to_itself(frontier.paths) & usual
        if len(ends := np.flatnonzero(paths[frontier.path])):
            reach = frontier.reach[:, ends]
            row, node = rows_of(reach), frontier.node[ends[reach.indices]]
            other = node != self._entities[row]
            self._row = np.append(self._row, row[other])
            self._node = np.append(self._node, node[other])

    def avoided_by(self, first: Frontier, frontier: Frontier, voters: Ints) -> Bools:
        """For each path, whether no entity meets a twin among these path nodes.

        `frontier` is `first` or its siblings, whose rows are the path nodes of `first`.
        """
        if not len(self._node):
            return ~to_itself(frontier.paths)
        width = int(max(self._node.max(), frontier.node.max(initial=0))) + 1
        twins = incidence(self._row, self._node, (len(self._entities), width))
        met = twins @ incidence(frontier.node[voters], voters, (width, len(frontier.node)))
        if frontier is not first:
            met = met @ frontier.reach.T
        unsafe = first.path[csr_array(first.reach.multiply(met)).indices]
        own = np.arange(len(first.paths)) if frontier is first else frontier.paths.parent
        return ~np.isin(own, unsafe) & ~to_itself(frontier.paths)


def to_itself(paths: Paths, links: Collection[str] = (*_TO_TWINS, _SEE_ALSO)) -> Bools:
    """For each path, whether every step may say that two nodes are the same thing."""
    if paths.before is None:
        return np.ones(1, bool)
    same = paths.ending(lambda step: isinstance(step, Step) and step.predicate in links)
    return np.asarray(same & to_itself(paths.before, links)[paths.parent])
