"""The definitions of `kgml.rdf.literals` and `kgml.rdf.text`, as SPARQL.

The tests of words are about ?node, and the others about the variable that they are given.
Engines differ on what compares with what, so each test goes by datatype and spelling first.
"""

import re
import sys
from collections.abc import Iterable, Mapping

import numpy as np

from kgml.rdf.literals import DATE, DATE_PATTERNS, NUMBER, NUMBER_PATTERNS, REAL
from kgml.rdf.serializer import Serializer, double, quoted
from kgml.rdf.terms import STRING
from kgml.rdf.text import EVERY_LANGUAGE, WORD_CHARACTERS, spellings

IS_STRING = 'isLiteral(?node) && (LANG(?node) != "" || DATATYPE(?node) = xsd:string)'
_OTHER_LETTERS = WORD_CHARACTERS.removeprefix("0-9A-Za-z")
HAS_OTHER_LETTERS = f'REGEX(?node, "[{_OTHER_LETTERS}]")'
# The words that are all ASCII, in lower case and between spaces. Engines agree on ASCII case only.
# Virtuoso would read STR(?node), or the result of another REPLACE, byte by byte.
ASCII_WORDS = (
    'CONCAT(" ", LCASE(REPLACE(?node,\n'
    f'  "[0-9A-Za-z]*[{_OTHER_LETTERS}][{WORD_CHARACTERS}]*|[^{WORD_CHARACTERS}]+", " ")), " ")'
)


def in_language(node: str, language: str) -> str:
    tag = f'LCASE(CONCAT(LANG({node}), "-"))'
    starts = (f"STRSTARTS({tag}, {quoted(each + '-')})" for each in (language, EVERY_LANGUAGE))
    return f'(LANG({node}) = "" || {" || ".join(starts)})'


def is_finite(value: str) -> str:
    return f"ABS({value}) <= {double(sys.float_info.max)}"


def word_pattern(forms: Iterable[str]) -> str:
    """A regular expression that finds any of the forms as a whole word."""
    words = ("".join(f"[{spellings(letter)}]" for letter in form) for form in forms)
    return f"(^|[^{WORD_CHARACTERS}])({'|'.join(words)})([^{WORD_CHARACTERS}]|$)"


def has_value(node: str, scale: str, spell: Serializer) -> str:
    """Whether the node is a literal on the scale."""
    patterns = {NUMBER: NUMBER_PATTERNS, DATE: DATE_PATTERNS}.get(scale, {scale: REAL})
    return "\n  || ".join(
        # The semicolon is there because $ also matches before a last newline in some engines.
        f"{_has_datatype(node, datatypes, spell)}\n"
        + f'    && LANG({node}) = ""\n' * (STRING in datatypes)
        + f'    && REGEX(CONCAT(STR({node}), ";"), "^{pattern};$")'
        for pattern, datatypes in _by_pattern(patterns).items()
    )


def value_on(node: str, scale: str) -> str:
    """The value of a node that `has_value`."""
    if scale == NUMBER:  # STR loses digits on Virtuoso, and the cast fails on huge integers
        return f"COALESCE(xsd:double({node}), xsd:double(STR({node})))"
    if scale != DATE:
        return f"xsd:double(STR({node}))"
    day = f'CONCAT(REPLACE(STR({node}), "([T ].*|Z|[+-][0-9]{{2}}:[0-9]{{2}})$", ""), "-01-01")'
    year = f'REPLACE(STR({node}), "^(-?[0-9]+).*$", "$1")'
    padded = f'REPLACE({day},\n    "^-?[0-9]+-([0-9]+)-([0-9]+).*$", "$1-0$2")'
    rest = f'REPLACE({padded}, "-0?([0-9]{{2}})$", "$1")'
    return f"xsd:integer({year}) * 10000\n  + xsd:integer({rest})"


def least_single(threshold: float) -> np.float32:
    """The least xsd:float whose value is at least the threshold."""
    with np.errstate(over="ignore"):
        near = np.float32(threshold)
        return near if float(str(near)) >= threshold else np.nextafter(near, np.float32(np.inf))


def single_threshold(threshold: float) -> float:
    """The threshold for xsd:float. It lies midway between two numbers of single precision, so it
    gives the same answer whether or not an engine rounds to them."""
    above = least_single(threshold)
    with np.errstate(over="ignore"):
        middle = (float(above) + float(np.nextafter(above, np.float32(-np.inf)))) / 2
    return middle if np.isfinite(middle) else threshold


def _by_pattern(patterns: Mapping[str, str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for datatype, pattern in patterns.items():
        grouped.setdefault(pattern, []).append(datatype)
    return grouped


def _has_datatype(node: str, datatypes: list[str], spell: Serializer) -> str:
    if len(datatypes) == 1:
        return f"STR(DATATYPE({node})) = {quoted(datatypes[0])}"
    listed = re.sub("((?:[^,]+,){4}) ", "\\1\n      ", ", ".join(map(spell, datatypes)))
    return f"DATATYPE({node}) IN ({listed})"
