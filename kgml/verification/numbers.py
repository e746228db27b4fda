"""Comparing an engine's numbers with the model's, to within rounding."""

import numpy as np

from kgml.prediction import NumberPredictions
from kgml.rdf.amounts import DOUBLE, as_amounts, rounded, values_on
from kgml.rdf.literals import NUMBER
from kgml.rdf.terms import literal

_TOLERANCE = 1e-6  # as a share: a store may hold single precision
_SERVER_TOLERANCE = 1e-5  # Virtuoso writes six digits


class Rounding:
    def __init__(self, predictions: NumberPredictions) -> None:
        self._target, amounts = predictions.target, predictions.unrounded[:, 0]
        # An offset may cancel most of a number, but none of that number's own rounding.
        read = np.nan_to_num(np.abs(predictions.numbers)).max(axis=1, initial=0)
        share = _SERVER_TOLERANCE if predictions.source.server else _TOLERANCE
        slack = share * (np.abs(amounts) + np.minimum(read, 1e3 * np.abs(amounts)) + 1e-6)
        if self._target.noun == "date":
            slack = np.full(len(amounts), _TOLERANCE)
        ends = (rounded(amounts + sign * slack, self._target.datatype) for sign in (-1, 1))
        self._ends = dict(zip(predictions.entities, zip(*ends, strict=True), strict=True))

    def agrees(self, entity: str, found: str) -> bool:
        """`found` is the text of the engine's literal."""
        scale, (low, high) = self._target.scale, self._ends[entity]
        term = literal(found, DOUBLE if scale == NUMBER else self._target.datatype)
        amount = as_amounts(values_on([term], scale), scale)[0]
        return bool(low - 1e-11 * abs(low) <= amount <= high + 1e-11 * abs(high))
