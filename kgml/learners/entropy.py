"""Information, in bits, of label counts. Arrays are labels by candidates."""

import numpy as np
from scipy.special import xlogy

from kgml.arrays import Floats, Ints


class Bits:
    """Measures weighted counts of at most `entities` entities, by looking up n log n."""

    def __init__(self, entities: int, weights: Floats) -> None:
        self.weights = weights
        self._even = bool((weights == 1).all())
        self._by_label = [_n_log_n(np.arange(entities + 1) * weight) for weight in weights]

    def left(self, counts: Ints) -> Floats:
        """The bits that it takes to send the labels: their number times their entropy."""
        if self._even:
            bits: Floats = self._by_label[0][counts.sum(axis=0)]
        else:
            bits = _n_log_n(self.weights @ counts)
        for table, row in zip(self._by_label, counts, strict=True):
            bits = bits - table[row]
        return bits

    def gained(self, total: Ints, passing: Ints) -> Floats:
        """The bits saved by parting the entities in two, rounded so that equal gains tie."""
        whole = total[:, None]
        return np.round(self.left(whole) - self.left(passing) - self.left(whole - passing), 9)


def _n_log_n(counts: Floats) -> Floats:
    bits: Floats = xlogy(counts, counts) / np.log(2)
    return bits
