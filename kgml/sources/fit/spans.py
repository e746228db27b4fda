"""Where most of a predicate's numbers lie."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from kgml.rdf.literals import NUMBER, measure
from kgml.rdf.terms import Term, is_literal, text_of
from kgml.sources.fit.requirements import MANY

_TAIL = 0.05
_GROUPED = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")


class Span(NamedTuple):
    low: float
    high: float

    def meets(self, other: "Span") -> bool:
        return self.low <= other.high and other.low <= self.high

    def __str__(self) -> str:
        return f"{self.low:,.10g} to {self.high:,.10g}"


def has_thousands_marks(values: Counter[Term], here: Span, trained: Span) -> bool:
    """Whether most are spelled as 52.000 is, and would be like training's if that were 52000."""
    grouped = sum(size for term, size in values.items() if _GROUPED.fullmatch(text_of(term)))
    as_thousands = Span(here.low * 1000, here.high * 1000)
    return 2 * grouped > values.total() and as_thousands.meets(trained) and not here.meets(trained)


def span_of(values: Counter[Term]) -> Span | None:
    """Of the middle nine tenths, if there are enough numbers to tell."""
    read = ((measure(term), size) for term, size in values.items() if is_literal(term))
    numbers = [(found[1], size) for found, size in read if found and found[0] == NUMBER]
    if sum(size for _, size in numbers) < MANY:
        return None
    every = np.repeat([number for number, _ in numbers], [size for _, size in numbers])
    return Span(*np.quantile(every, [_TAIL, 1 - _TAIL], method="nearest").tolist())
