"""Information, in bits, of label counts. Arrays are labels by candidates."""

import numpy as np
from scipy.special import xlogy

from kgml._util.arrays import Floats, Ints


class Bits:
    """Measures weighted counts of at most `entities` entities, by looking up n log n."""

    def __init__(self, entities: int, weights: Floats) -> None:
        self.weights = weights
        self._even = bool((weights == 1).all())
        counts = np.arange(entities + 1.0)
        tables = {weight: self._n_log_n(counts * weight) for weight in set(weights.tolist())}
        self._by_label = [tables[weight] for weight in weights.tolist()]
        self._by_total = self._n_log_n(counts)

    def code_length(self, counts: Ints) -> Floats:
        """The bits that it takes to send the labels: their number times their entropy."""
        if self._even:
            bits: Floats = self._by_total.take(counts.sum(axis=0))
        else:
            bits = self._n_log_n(self.weights @ counts)
        for table, row in zip(self._by_label, counts, strict=True):
            bits -= table.take(row)
        return bits

    def gained(self, total: Ints, passing: Ints) -> Floats:
        """The bits saved by parting the entities in two, rounded so that equal gains tie."""
        whole = total[:, None]
        return np.round(
            self.code_length(whole) - self.code_length(passing) - self.code_length(whole - passing),
            9,
        )

    def _n_log_n(self, counts: Floats) -> Floats:
        return np.asarray(xlogy(counts, counts) / np.log(2))
