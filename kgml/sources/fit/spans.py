"""Where most of a predicate's numbers lie. Numbers far from there are in another unit."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from kgml.rdf.literals import NUMBER, measure
from kgml.rdf.terms import Term, is_literal
from kgml.sources.fit.requirements import MANY

_TAIL = 0.05
_FAR = 10  # times


class Span(NamedTuple):
    low: float
    high: float

    def meets(self, other: "Span") -> bool:
        return self.low <= other.high and other.low <= self.high

    def is_far_from(self, other: "Span") -> bool:
        lower, higher = sorted([self, other])
        return lower.low > 0 and _FAR * lower.high <= higher.low

    def __str__(self) -> str:
        return f"{self.low:,.10g} to {self.high:,.10g}"


def span_of(values: Counter[Term]) -> Span | None:
    """Of the middle nine tenths, if there are enough numbers to tell."""
    read = ((measure(term), size) for term, size in values.items() if is_literal(term))
    numbers = [(found[1], size) for found, size in read if found and found[0] == NUMBER]
    if sum(size for _, size in numbers) < MANY:
        return None
    every = np.repeat([number for number, _ in numbers], [size for _, size in numbers])
    return Span(*np.quantile(every, [_TAIL, 1 - _TAIL], method="nearest").tolist())
