"""What a word is, in terms that a regular expression in any engine can repeat."""

import re
from functools import cache

from kgml.rdf.terms import STRING, TAGGED, Term, split_literal

# Digits, and the letters of Latin and of the other scripts up to Hangul.
WORD_CHARACTERS = "0-9A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u1fff\u3041-\ud7a3"
EVERY_LANGUAGE = "mul"  # the tag of a name that all languages share, as on Wikidata
_ASCII_WORD = re.compile("[0-9a-z]+")
# Not "may" or "us", which in any letter case are also a month and a country.
FUNCTION_WORDS = frozenset([
    "about", "above", "across", "after", "again", "against", "all", "along", "also", "although",
    "am", "among", "an", "and", "another", "any", "are", "around", "as", "at", "be", "because",
    "been", "before", "being", "below", "between", "both", "but", "by", "can", "cannot", "could",
    "did", "do", "does", "during", "each", "either", "every", "for", "from", "had", "has", "have",
    "he", "her", "hers", "herself", "him", "himself", "his", "how", "however", "if", "in", "into",
    "is", "it", "its", "itself", "me", "might", "must", "my", "neither", "no", "nor", "not", "of",
    "off", "on", "onto", "or", "other", "our", "ours", "out", "over", "shall", "she", "should",
    "since", "so", "some", "such", "than", "that", "the", "their", "theirs", "them", "themselves",
    "then", "there", "therefore", "these", "they", "this", "those", "though", "through", "thus",
    "to", "too", "toward", "towards", "under", "unless", "until", "up", "upon", "very", "via",
    "was", "we", "were", "what", "when", "where", "whereas", "whether", "which", "while", "who",
    "whom", "whose", "why", "will", "with", "within", "without", "would", "yet", "you", "your",
    "yours",
])  # fmt: skip


def words_in(text: str) -> list[str]:
    """The longest runs of word characters, in lower case."""
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return _word().findall(text.translate(_lower_case()))


def spellings(character: str) -> str:
    """All the characters that `words_in` reads as this one."""
    return character + _capitals().get(character, "")


def in_language(tag: str | None, language: str | None) -> bool:
    """Untagged text is in every language, and so is text tagged `mul`."""
    if not tag or not language or tag == language:
        return True
    return f"{tag}-".startswith((f"{language}-", f"{EVERY_LANGUAGE}-"))


def string_of(term: Term, language: str | None) -> str | None:
    """The text of a literal that is a string in the language."""
    text, datatype, tag = split_literal(term)
    return text if datatype in (STRING, TAGGED) and in_language(tag, language) else None


@cache
def _word() -> re.Pattern[str]:
    return re.compile(f"[{WORD_CHARACTERS}]+")


@cache
def _lower_case() -> dict[int, str]:
    # One character for one, unlike str.lower, so that a pattern can spell out both cases.
    pairs = ((chr(code), chr(code).lower()) for code in range(0x2000))
    folded = {ord(big): small for big, small in pairs if big != small and len(small) == 1}
    return {code: small for code, small in folded.items() if ord(small) < 0x2000} | {ord("ς"): "σ"}


@cache
def _capitals() -> dict[str, str]:
    capitals: dict[str, str] = {}
    for code, small in _lower_case().items():
        capitals[small] = capitals.get(small, "") + chr(code)
    return capitals
