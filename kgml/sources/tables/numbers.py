"""Numbers in cells. A mark may stand before decimals or between thousands, and is never guessed."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import islice
from unicodedata import normalize

from kgml.rdf.terms import Term
from kgml.rdf.vocabulary import XSD
from kgml.sources.tables.columns import EMPTY, NO_VALUE, Cells, Conventions

MARKS = (".", ",")
_SIGNS = "$€£¥₹%"
NUMBER_FORMAT = re.compile(f"([.,])?([{_SIGNS}])?")
_AMOUNT = re.compile(rf"([-+−]?)\s*([{_SIGNS}]?)\s*([^{_SIGNS}()]{{1,40}}?)\s*([{_SIGNS}]?)(\)?)")
_USUAL: dict[str | None, str] = {",": ".", ";": ","}  # by delimiter
_ENOUGH = 10_000  # values, from which a column's custom is told
_MANY = 20  # among so many numbers, one with a leading zero is a slip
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


def unit_of(values: Iterable[str]) -> str:
    """The sign of a currency, or %, if most of the values have it and none has another."""
    first = list(islice(values, _ENOUGH))
    if not re.search(f"[{_SIGNS}]", "".join(first)):
        return ""
    filled = [value for value in first if not NO_VALUE.fullmatch(value)]
    signs = [sign for value in filled if (sign := _amount(value)[1])]
    return signs[0] if 2 * len(signs) > len(filled) and len(set(signs)) == 1 else ""


def without_unit(values: Iterable[str], unit: str) -> dict[str, str]:
    """By value, what is left when that sign is taken off."""
    if not unit:
        return {value: value for value in values}
    return {v: bare if sign == unit else v for v in values for bare, sign in [_amount(v)]}


def amounts_in(values: Collection[str], mark: str, unit: str) -> dict[str, float]:
    """The values that are numbers with or without that unit. 5% is 0.05, as in a workbook."""
    if not unit:
        return numbers_in(values, mark)
    bare = without_unit(values, unit)
    numbers = numbers_in(bare.values(), mark)
    amounts = {value: numbers[text] for value, text in bare.items() if text in numbers}
    if unit != "%":
        return amounts
    # Beside 5%, a bare 0.07 is a share, but a bare 7 is in doubt.
    return {
        value: float(Decimal(repr(number)) / 100) if unit in value else number
        for value, number in amounts.items()
        if unit in value or abs(number) <= 1
    }


def are_amounts(values: Collection[str]) -> bool:
    """Whether some are numbers, and the others have no value."""
    filled = {value for value in values if value not in EMPTY and not NO_VALUE.fullmatch(value)}
    unit = unit_of(filled)
    return any(len(amounts_in(filled, mark, unit)) == len(filled) > 0 for mark in MARKS)


def _amount(value: str) -> tuple[str, str]:
    """The number and the unit of $5, -5 € or 5%. Accountants write -5 as ($5), and 0 as $-."""
    if len(value) > 50 or not (found := _AMOUNT.fullmatch(value.replace("(", "", 1))):
        return value, ""
    sign, before, digits, after, closed = found.groups()
    if bool(closed) != ("(" in value) or (before and after):
        return value, ""
    return "0" if digits == "-" else ("-" if closed else sign) + digits, before or after


def unambiguous(number: str) -> str:
    """A number with a decimal point, spelled so that no one takes the point for thousands."""
    return number + "0" if _AMBIGUOUS(number) else number


def shown_mark(values: Iterable[str]) -> str | None:
    """The decimal mark under which more of the values are numbers."""
    marked = [value for value in values if "." in value or "," in value][:_ENOUGH]
    points, commas = (len(numbers_in(marked, mark)) for mark in MARKS)
    return None if points == commas else MARKS[commas > points]


def are_codes(values: Collection[str]) -> bool:
    """Whether leading zeros are meant, as in 007 or in postcodes, and are not a stray 05."""
    digits = [value for value in values if value.isdigit()]
    padded = sum(value[0] == "0" and len(value) > 1 for value in digits)
    if not padded or numbers_in({*values} - {*digits}, shown_mark(values) or "."):
        return False  # codes have no sign and no decimals
    if len(set(map(len, digits))) == 1 and max(padded, len(digits[0])) > 2:
        return padded > 1 or len(digits) < _MANY
    return 2 * padded > len(digits) and (padded > 1 or len(digits[0]) > 2)


@dataclass(frozen=True)
class Marks:
    """What a table and its user tell of its decimal mark."""

    said: Conventions = Conventions()  # noqa: RUF009 (immutable)
    delimiter: str | None = None
    columns: Collection[Cells] = ()

    def settle(
        self, values: Collection[str], expected: str | None, trained: bool
    ) -> tuple[str | None, str | None]:
        """A column's decimal mark, and the first value such as 1.200 that it leaves in doubt.

        The rest of the file can confirm the mark, or put it in doubt, but never change it.
        """
        own, ambiguous = shown_mark(values), next(filter(_AMBIGUOUS, values), None)
        if ambiguous is None or self.said.decimal:
            return self.said.decimal if ambiguous else own, None
        usual = _USUAL.get(self.delimiter)
        mark = expected or own or usual or "."
        if shown := {own} if own else self._shown:
            sure = shown == {mark}
        elif trained:
            sure = mark in ambiguous or usual in (mark, None)
        else:
            sure = mark in ambiguous and mark == (usual or ".")
        return mark, None if sure else ambiguous

    @cached_property
    def _shown(self) -> set[str]:
        return {mark for cells in self.columns if (mark := shown_mark(cells.unique().tolist()))}
