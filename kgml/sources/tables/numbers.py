"""Numbers in cells. A mark may stand before decimals or between thousands, and is never guessed."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from unicodedata import normalize

from kgml.rdf.terms import Term
from kgml.rdf.vocabulary import XSD
from kgml.sources.tables.columns import Cells

MARKS = (".", ",")
_SPELLING = r"[+-]?((\d+({0}\d*)?|{0}\d+)([eE][+-]?\d+)?|[1-9]\d?\d?([{1} ']\d\d\d)+({0}\d+)?)"
_FITS = {
    mark: re.compile(_SPELLING.format(re.escape(mark), other), re.ASCII).fullmatch
    for mark, other in (MARKS, MARKS[::-1])
}
_AMBIGUOUS = re.compile(r"[-+−]?[1-9]\d?\d?[.,]\d\d\d").fullmatch


def number_term(number: float) -> Term | None:
    """One spelling for each number, so that 12 and 12.0 are the same label."""
    if isinstance(number, int) or (number.is_integer() and abs(number) < 2**53):
        return f'"{int(number)}"^^{XSD}integer'
    return f'"{number!r}"^^{XSD}double' if math.isfinite(number) else None


def numbers_in(values: Iterable[str], mark: str) -> dict[str, float]:
    """The values that are numbers, if this mark stands before decimals."""
    numbers, fits, thousands = {}, _FITS[mark], ".,".replace(mark, "")
    for value in values:
        text = value if value.isascii() else normalize("NFKC", value).replace("−", "-")
        if fits(text):
            text = text.replace(thousands, "").replace(" ", "").replace("'", "").replace(mark, ".")
            whole = len(text) < 100 and text.lstrip("+-").isdigit()
            numbers[value] = int(text) if whole else float(text)
    return numbers


def shown_mark(values: Iterable[str]) -> str | None:
    """The decimal mark under which more of the values are numbers."""
    marked = [value for value in values if "." in value or "," in value][:10_000]
    points, commas = (len(numbers_in(marked, mark)) for mark in MARKS)
    return None if points == commas else MARKS[commas > points]


def are_codes(values: Iterable[str]) -> bool:
    """Whether leading zeros are meant, as in 007 or in postcodes, and are not a stray 05."""
    digits = [value for value in values if value.isdigit()]
    padded = sum(value[0] == "0" and len(value) > 1 for value in digits)
    fixed_width = padded > 0 and len(set(map(len, digits))) == 1
    return 2 * padded > len(digits) or (fixed_width and max(len(digits[0]), padded) > 2)


@dataclass(frozen=True)
class Marks:
    """What a table tells of its decimal mark."""

    chosen: str | None = None  # by the user
    usual: str = "."  # for its delimiter
    columns: Collection[Cells] = ()

    def settle(
        self, values: Collection[str], expected: str | None, trained: bool
    ) -> tuple[str | None, str | None]:
        """A column's decimal mark, and the first value such as 1.200 that it leaves in doubt.

        Other columns can confirm the mark, or make the table ambiguous, but never change it.
        """
        own, ambiguous = shown_mark(values), next(filter(_AMBIGUOUS, values), None)
        if ambiguous is None or self.chosen:
            return self.chosen if ambiguous else own, None
        mark = expected or own or self.usual
        if shown := {own} if own else self._shown:
            return mark, None if shown == {mark} else ambiguous
        return mark, None if trained or (mark == self.usual and mark in ambiguous) else ambiguous

    @cached_property
    def _shown(self) -> set[str]:
        return {mark for cells in self.columns if (mark := shown_mark(cells.unique()))}
