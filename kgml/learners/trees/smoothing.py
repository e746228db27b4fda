"""How many entities to imagine in each leaf, so that its probability holds for new ones."""

from collections.abc import Sequence

import numpy as np
from scipy.special import gammaln

from kgml.models.trees import Node

SMOOTHING = 4.0  # offsets that a leaf was chosen for its purity
_MIN_LABELS = 10  # that leaves give; a few pure leaves may only have been lucky
_CHOICES = SMOOTHING / 2 ** (np.arange(13) / 2)
_PRIOR_DEVIATION = 0.5  # of its logarithm


def smoothing_for(nodes: Sequence[Node]) -> float:
    """The most probable concentration of a Dirichlet prior on each leaf's labels, up to SMOOTHING.

    With hundreds of labels a leaf holds a handful of entities, which four more would outweigh. But
    so many leaves also show how pure a leaf usually is.
    """
    counts = np.array([node.counts for node in nodes if not node.branches])
    if len(set(counts.argmax(axis=1).tolist())) < _MIN_LABELS:
        return SMOOTHING
    whole, each = _CHOICES[:, None], _CHOICES[:, None] / counts.shape[1]
    by_label = gammaln(counts[counts > 0] + each) - gammaln(each)
    by_leaf = gammaln(whole) - gammaln(counts.sum(axis=1) + whole)
    prior = (np.log(_CHOICES / SMOOTHING) / _PRIOR_DEVIATION) ** 2 / 2
    return round(float(_CHOICES[(by_label.sum(axis=1) + by_leaf.sum(axis=1) - prior).argmax()]), 2)
