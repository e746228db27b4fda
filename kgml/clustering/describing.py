"""A small tree that tells clusters apart.

The default tree splits only on evidence that would hold for new entities, and its branches can be
long. A description needs neither: it splits wherever that helps, on one condition at a time.
"""

from functools import partial

import numpy as np

from kgml._util.arrays import Ints
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics
from kgml.features.table import Table
from kgml.learners.trees import pruning
from kgml.learners.trees.entropy import Bits
from kgml.learners.trees.growing import grow
from kgml.learners.trees.splits import Split
from kgml.models.trees import Tree

_LEAVES_A_CLUSTER = 4  # at most, on average
_WORTH_A_SPLIT = 0.05  # of a cluster of mean size, placed rightly


def describing_tree(table: Table, clusters: Ints) -> Tree:
    sizes = np.bincount(clusters)
    # Small clusters weigh more while it grows, and are worth a split, so that each gets a rule.
    best = partial(_best_cut, bits=Bits(len(clusters), np.sqrt(sizes.max() / sizes)))
    penalty = min(_WORTH_A_SPLIT * sizes.mean(), sizes.min() / 3)
    root = Histogram.of(table, Statistics.of_labels(clusters, len(sizes)))
    tree = Tree(grow(root, best, 1, max_leaves=_LEAVES_A_CLUSTER * len(sizes)), smoothing=0.0)
    return pruning.cheapest(tree, pruning.mistakes(tree)[0], penalty)


def _best_cut(node: Histogram, asked: int, bits: Bits) -> Split | None:
    gain = bits.gained(node.total, node.passing()) * node.usable
    if not gain.max(initial=0) > 0:
        return None
    cell = int(gain.argmax())
    branch = np.ones(len(node), np.int64)
    branch[node.rows_passing(cell)] = 0
    return Split([[node.cut(cell)]], branch, float(gain[cell]))
