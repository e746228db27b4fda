"""How many triples are suggested, and how many gaps filled, at each precision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kgml._util.arrays import Floats
from kgml._util.tabular import Tabular
from kgml._util.text import counted

MIN_COVERED = 0.1


class Covered(NamedTuple):
    min_precision: float
    triples: int
    precision: float  # the share of them that should be right
    filled: int  # gaps


@dataclass(frozen=True, repr=False)
class Coverage(Tabular):
    """A row for each hundredth of precision at which more is suggested, the highest first."""

    rows: tuple[Covered, ...]
    gaps: int

    @property
    def summary(self) -> str:
        return f"What each precision gives, for {counted(self.gaps, 'gap')} with no value"

    def at(self, min_precision: float) -> Covered | None:
        """None if nothing is suggested there."""
        return next((row for row in self.rows[::-1] if row.min_precision >= min_precision), None)

    def _columns(self) -> dict[str, Sequence[Any]]:
        return {name: [getattr(row, name) for row in self.rows] for name in Covered._fields}


def coverage_of(probabilities: Sequence[float], gaps: Floats) -> Coverage:
    """From the probabilities of the suggestions, and of each gap's best one."""
    rows, claimed = list[Covered](), np.array(probabilities)
    for least in (hundredths / 100 for hundredths in range(100, 0, -1)):
        if len(kept := claimed[claimed >= least]) > (rows[-1].triples if rows else 0):
            rows.append(Covered(least, len(kept), float(kept.mean()), int((gaps >= least).sum())))
    return Coverage(tuple(rows), len(gaps))
