"""The rows that are left empty: why, and what they might have meant."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.spreadsheet import table_text
from kgml._util.tabular import Tabular
from kgml.files import FilePath, write_text
from kgml.linking.candidates import Candidates
from kgml.linking.choice import Choice
from kgml.linking.table import text_suffix
from kgml.sources.base import Source

MAX_LISTED = 10  # candidates of a row
UNKNOWN, AMBIGUOUS, PARTIAL = "unknown", "ambiguous", "only part of a name"
OUTSIDE, UNLIKE = "not in the class", "unlike the other rows"


class Candidate(NamedTuple):
    entity: str
    name: str  # as the graph spells it


class Doubt(NamedTuple):
    row: int  # from 1, under the header
    name: str
    reason: str
    candidates: tuple[Candidate, ...]  # the likeliest first


@dataclass(frozen=True, repr=False)
class Doubts(Tabular):
    """The rows that `link` left empty. As a table, it has a line for each candidate."""

    rows: tuple[Doubt, ...]

    def __iter__(self) -> Iterator[Doubt]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def summary(self) -> str:
        reasons = Counter(doubt.reason for doubt in self).most_common()
        listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
        return f"Left {len(self):,} empty: {listed}." if reasons else "Left none empty."

    def save(self, path: FilePath) -> None:
        """Write them as CSV, or else as TSV, by the file's name."""
        columns = self._columns()
        rows = [columns, *(map(str, row) for row in zip(*columns.values(), strict=True))]
        write_text(path, table_text(rows, "," if text_suffix(path) == ".csv" else "\t"))

    def _columns(self) -> Mapping[str, Sequence[Any]]:
        lines = [(*doubt[:3], *each) for doubt in self for each in doubt.candidates or [("", "")]]
        header = "row", "name", "reason", "candidate", "label"
        return {name: [line[i] for line in lines] for i, name in enumerate(header)}


Verdict = tuple[str, tuple[Candidate, ...]]  # a reason, and the candidates


def verdicts_of(
    source: Source, choice: Choice, found: Candidates, outside: Candidates, names: Ints
) -> dict[int, Verdict]:
    """For each distinct row that has no entity."""
    empty, terms = np.flatnonzero(choice.chosen < 0), source.graph.terms

    def listed(among: Candidates, chosen: list[int], odds: list[float]) -> tuple[Candidate, ...]:
        each = (Candidate(terms[among.node[i]], among.text[i]) for i in chosen)
        ranked = sorted(zip(odds, each, strict=True), key=lambda pair: (-pair[0], pair[1]))
        return tuple(candidate for _, candidate in ranked[:MAX_LISTED])

    verdicts: dict[int, Verdict] = {}
    own = _ranges(choice.pairs.row, empty)
    for row, pairs, others in zip(
        empty.tolist(), own, _ranges(outside.name, names[empty]), strict=True
    ):
        if pairs:
            odds = choice.odds[pairs].tolist()
            column = choice.objections.get(best := pairs[odds.index(max(odds))])
            other = PARTIAL if found.partial[choice.pairs.candidate[best]] else UNLIKE
            reason = f"at odds with {column}" if column else other
            reason = AMBIGUOUS if choice.is_possible[pairs].any() else reason
            verdicts[row] = reason, listed(found, choice.pairs.candidate[pairs].tolist(), odds)
        elif others:
            verdicts[row] = OUTSIDE, listed(outside, list(others), outside.odds[others].tolist())
        else:
            verdicts[row] = UNKNOWN, ()
    return verdicts


def _ranges(ordered: Ints, values: Ints) -> list[range]:
    first, end = (ordered.searchsorted(values, side).tolist() for side in ("left", "right"))
    return list(map(range, first, end))
