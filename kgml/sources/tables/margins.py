"""Rows under a header that are no data: units, headers, totals and footnotes."""

import math
import re
from collections.abc import Callable, Collection, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from kgml.sources.tables.columns import NO_VALUE
from kgml.sources.tables.layout import SAMPLE
from kgml.sources.tables.numbers import amounts_in, are_amounts, shown_mark, unit_of, without_unit
from kgml.sources.tables.triples import LIKE_AN_IRI

if TYPE_CHECKING:
    import pandas as pd

TOTAL = re.compile(r"(?i)(totals?|sum|grand total):?")
MOST_FOOTNOTES = 20
_MOST_TRIED = 20  # rows that may be a second header

_UNIT = re.compile(r"[^\d?.+-][^,]{0,11}")
_RULE = re.compile("(:?-{3,}:?)?")  # under the header, in Markdown and from SQL shells
_FOOTNOTE = re.compile(r"(?i)\(\d+ rows?\b|[#*]+ |(data )?(sources?|notes?)\s*:")
_OWN_WORD = re.compile(r"(?is)(?!.*\b(all|both|totals?|overall|n/?a)\b)[^\W\d].*")


def footnotes_in(rows: Sequence[tuple[int, Sequence[str]]]) -> int:
    """How many of these last rows, each with its line, are remarks in the first column."""
    count, width = 0, max(len(cells) for _, cells in rows)
    for found, ((line, cells), (above, _)) in enumerate(pairwise(reversed(rows)), 1):
        if width < 2 or any(cells[1:]):
            break
        is_apart = line > above + 1 and cells[0].count(" ") > 2
        count = found if is_apart or _FOOTNOTE.match(cells[0]) else count
    return count


def without_margins(
    frame: "pd.DataFrame", headers: Sequence[str], tell: Callable[[str, bool], None]
) -> "pd.DataFrame":
    """The rows of data. `tell` takes what was found, and whether it is skipped."""
    if len(again := _headers_again(frame, headers)):
        tell(f"the header comes again on line {again[0]}, and is skipped wherever it does", True)
        frame = frame.drop(again)
    if len(frame) > 1 and len(headers) > 1 and (frame[1].iloc[-1] == ""):
        end = frame.iloc[-MOST_FOOTNOTES - 1 :]
        if count := footnotes_in(list(zip(end.index, end.to_numpy().tolist(), strict=True))):
            tell(f"the footnotes from line {frame.index[-count]} on are skipped", True)
            frame = frame.iloc[:-count]
    if len(frame) and TOTAL.fullmatch(frame[0].iloc[-1]):
        if _ends_in_totals(frame):
            tell(f"line {frame.index[-1]} holds totals, and is skipped", True)
            frame = frame.iloc[:-1]
        else:
            tell(f"line {frame.index[-1]} holds no sums, so it is a row", False)
    if len(frame) > 1 and all(_RULE.fullmatch(cells.iloc[0]) for _, cells in frame.items()):
        frame = frame.iloc[1:]
    if len(frame) > 2 and _begins_with_units(frame):
        tell(f"line {frame.index[0]} holds units, and is skipped", True)
        frame = frame.iloc[1:]
    return frame


def second_header(frame: "pd.DataFrame", headers: Sequence[str]) -> int | None:
    """The line of a header that differs from the first, where two tables are in one file."""
    if not 1 < len(headers) <= SAMPLE or len(frame) < 3:
        return None
    is_apart = np.diff(frame.index, prepend=frame.index[0]) > 1
    is_apart &= 2 * is_apart.sum() < len(frame)  # or else every line is followed by an empty one
    is_title = is_apart & (frame[1] == "").to_numpy()
    is_apart[1:] |= is_title[:-1]
    names = [name for name in headers if name]
    has_name = np.any([cells.isin(names) for _, cells in frame.items()], axis=0)
    for at in np.flatnonzero((is_apart | has_name)[1:-1])[:_MOST_TRIED] + 1:
        near = frame.iloc[max(at - SAMPLE, 0) : at + SAMPLE].to_numpy()
        above, [row], below = np.split(near, [min(at, SAMPLE), min(at, SAMPLE) + 1])
        above, words = above[: len(above) - is_title[at - 1]], list(filter(None, row))
        is_unique = ((near == row) & (near != "")).sum() == len(words) == len(set(words)) > 1
        if not is_unique or not all(map(_is_name, words)):
            continue
        # One sign is not enough: a word among a column's numbers may be a stray value.
        signs = sum(_signs_of_header(*each) for each in zip(above.T, row, below.T, strict=True))
        signs += bool(is_apart[at] and row[0] == headers[0])
        if (signs or is_apart[at]) and signs + len(set(words) & set(names)) > 1:
            return int(frame.index[at])
    return None


def _signs_of_header(above: Collection[str], cell: str, below: Collection[str]) -> int:
    """1 for a word beside a column of numbers, and 2 if its other side has no number."""
    for numbers, other in (above, below), (below, above):
        if cell and are_amounts(numbers):
            return 1 + (any(other) and not any(are_amounts([each]) for each in other))
    return 0


def _is_name(cell: str) -> bool:
    return cell[0].isalpha() and not (NO_VALUE.fullmatch(cell) or LIKE_AN_IRI.fullmatch(cell))


def _headers_again(frame: "pd.DataFrame", headers: Sequence[str]) -> "pd.Index[int]":
    """The lines at which files were joined. In a few columns of words, such a row may be data."""
    same = frame
    for number, header in enumerate(headers):
        same = same[same[number].isin([header, "\ufeff" + header])]
        if same.empty:
            return same.index
    others = (cells.tolist() for _, cells in frame.drop(same.index).iloc[:SAMPLE].items())
    is_plain = any(are_amounts(c) or all(map(LIKE_AN_IRI.fullmatch, c)) for c in others)
    is_plain &= not are_amounts(headers)
    is_rare = len(headers) > 3 and 10 * len(same) < len(frame)
    return same.index if is_plain or is_rare else same.index[:0]


def _begins_with_units(frame: "pd.DataFrame") -> bool:
    """Whether the first row has gaps, and else only such as kg or $, each above numbers."""
    gaps = False
    for _, cells in frame.items():
        first, *below = cells.iloc[:SAMPLE].tolist()
        is_unit = first == "-" or (_UNIT.fullmatch(first) and not NO_VALUE.fullmatch(first))
        if first and not (is_unit and are_amounts(below) and not are_amounts([first])):
            return False
        gaps |= not first
    return gaps


def _ends_in_totals(frame: "pd.DataFrame") -> bool:
    """Whether a last row called Total sums up the rows above, as a film of that name does not."""
    above, last = frame.iloc[:-1], frame.iloc[-1]
    if not any(last.iloc[1:]):
        return len(last) > 1
    if any(any(map(str.isalpha, cell)) and (above[i] == cell).any() for i, cell in enumerate(last)):
        return False  # it has a genre, like the others
    sums, ordinary = 0, False
    for _, cells in frame.items():
        written = cells.unique().tolist()
        mark = shown_mark(without_unit(written, unit := unit_of(written)).values()) or "."
        numbers = cells.astype(object).map(amounts_in(written, mark, unit))
        total, parts = numbers.astype(float).iloc[-1], numbers.astype(float).iloc[:-1].dropna()
        # A mean or a count could be chance, so it needs a gap beside it.
        found = [parts.sum(), *([] if all(last) else [parts.mean(), len(above)])]
        if total in set(parts):
            ordinary = True
        else:
            sums += any(math.isclose(each, total, rel_tol=1e-4) for each in found)
    if all(last) and (ordinary or any(map(_OWN_WORD.fullmatch, last.iloc[1:]))):
        return sums > 1 and not ordinary  # one sum could be chance
    return sums > 0
