"""Which literals are numbers or dates, and their values.

The patterns are plain enough for any SPARQL or SHACL engine, so that exported rules use the same.
A literal that doesn't fit its datatype's pattern has no value. A plain string has patterns too,
since much data is published without datatypes.
"""

import math
import re
from collections.abc import Collection

import numpy as np

from kgml.rdf.terms import BOOLEAN, STRING, TAGGED, Term, split_literal
from kgml.rdf.vocabulary import RDF, XSD

# The scales that values lie on. A unit datatype is a scale too.
NUMBER = "number"
DATE = "date"

_INTEGER = "[+-]?[0-9]+"
_DECIMAL = "[+-]?([0-9]+([.][0-9]*)?|[.][0-9]+)"
REAL = _DECIMAL + "([eE][+-]?[0-9]+)?"
_INTEGER_TYPES = (
    "integer", "long", "int", "short", "byte",
    "nonNegativeInteger", "positiveInteger", "nonPositiveInteger", "negativeInteger",
    "unsignedLong", "unsignedInt", "unsignedShort", "unsignedByte",
)  # fmt: skip
NUMBER_PATTERNS = {
    **{XSD + name: _INTEGER for name in _INTEGER_TYPES},
    XSD + "decimal": _DECIMAL,
    XSD + "float": REAL,
    XSD + "double": REAL,
    STRING: REAL,
}

_YEAR = "-?[0-9]{1,9}"  # not four digits at least: Virtuoso reads 99 as 0099, and -0044 as -044
_MONTH = "(0[1-9]|1[0-2])"
_MONTH_DAY = f"({_MONTH}-(0[1-9]|[12][0-9])|(0[13-9]|1[0-2])-30|(0[13578]|1[02])-31)"
_TIME = "[T ][0-9]{2}:[0-9]{2}(:[0-9]{2}([.][0-9]+)?)?"
_ZONE = "(Z|[+-][0-9]{2}:[0-9]{2})?"
_AFTER_YEAR = f"-({_MONTH}|{_MONTH_DAY}({_TIME})?)"
# Each takes the spellings of the others: DBpedia's years are timestamps that are typed as gYear.
_DATE_TYPES = ("gYear", "gYearMonth", "date", "dateTime", "dateTimeStamp")
_OTHER_DATES = ["http://purl.org/dc/terms/W3CDTF"]
_OTHER_DATES += [f"{h}://schema.org/{n}" for h in ("http", "https") for n in ("Date", "DateTime")]
# Where the datatype is a date's, a month or day may lack its zero, as in DBpedia's 1961-9-2.
_TYPED_DATE = f"{_YEAR}({_AFTER_YEAR.replace('(0[', '(0?[')})?{_ZONE}"
DATE_PATTERNS = {
    **dict.fromkeys([*(XSD + name for name in _DATE_TYPES), *_OTHER_DATES], _TYPED_DATE),
    STRING: f"-?[0-9]{{4}}{_AFTER_YEAR}{_ZONE}",
}

_CODE_TYPES = {
    XSD + name for name in ("token", "normalizedString", "anyURI", "language", "Name", "NCName")
}

_NUMBERS = {datatype: re.compile(pattern) for datatype, pattern in NUMBER_PATTERNS.items()}
_DATES = {datatype: re.compile(pattern) for datatype, pattern in DATE_PATTERNS.items()}
_DATE_PARTS = re.compile("(-?[0-9]+)(?:-([0-9]+)(?![0-9:])(?:-([0-9]+)(?![0-9:]))?)?")
_REAL = re.compile(REAL)
_SINGLE_OVERFLOW = 2.0**128 - 2.0**103  # halfway past the greatest number of single precision
_PADDED = re.compile("0[0-9]+")
_NO_VALUE = re.compile(r"(?i)\W*(n/?a|nan|none|null|nil|unknown|missing)?")


def measure(term: Term) -> tuple[str, float] | None:
    """A literal's scale and its value on it, if it has one.

    Every XSD number is on the scale NUMBER, as is a plain string that spells a number. A date
    counts as the day that is written, whatever its time and zone, and a year or month as its first
    day. Any datatype outside XSD and RDF is a unit, and a scale of its own.
    """
    text, datatype, _ = split_literal(term)
    if datatype in _DATES and _DATES[datatype].fullmatch(text):
        parts = _DATE_PARTS.match(text)
        assert parts
        year, month, day = map(int, parts.groups("1"))
        return DATE, float(year * 10000 + month * 100 + day)
    if datatype in _NUMBERS:
        scale, pattern = NUMBER, _NUMBERS[datatype]
    elif datatype.startswith((XSD, RDF)):
        return None
    else:
        scale, pattern = datatype, _REAL
    if not pattern.fullmatch(text):
        return None
    value = float(text)
    if datatype == XSD + "float":  # stores keep only single precision
        value = _single(value, digits=len(text))
    return (scale, value) if math.isfinite(value) else None


def _single(value: float, digits: int) -> float:
    if digits <= 6 and 1e-30 < abs(value) < 1e30:  # so few digits survive the round trip
        return value
    return float(str(np.float32(value))) if abs(value) < _SINGLE_OVERFLOW else math.inf


def is_plain(term: Term) -> bool:
    """Whether it is a string with no language."""
    return term.endswith('"') and term.startswith('"')


def is_placeholder(term: Term) -> bool:
    """Whether a literal that has no value, such as "n/a", says that there is none."""
    return _NO_VALUE.fullmatch(split_literal(term).text.strip()) is not None


def spell_measures(strings: Collection[Term]) -> bool:
    """Whether a predicate's distinct plain strings are numbers or dates, and not names or codes.

    Leading zeros make them codes if most have them, or if all have one width, as postcodes do.
    """
    read = [term[1:-1] for term in strings if measure(term)]
    padded = sum(_PADDED.fullmatch(text) is not None for text in read)
    if 2 * padded > len(read) or (padded and len(set(map(len, read))) == 1):
        return False
    return bool(read) and 2 * len(read) > sum(not is_placeholder(term) for term in strings)


def is_nameable(term: Term) -> bool:
    """Whether every engine leaves the literal as it is, so that a condition can name it."""
    text, datatype, _ = split_literal(term)
    if datatype in (STRING, TAGGED):
        return True
    if datatype == BOOLEAN:
        return text in ("true", "false")
    if datatype in _CODE_TYPES or not datatype.startswith((XSD, RDF)):
        return text == " ".join(text.split()) and not _REAL.fullmatch(text)
    return False
