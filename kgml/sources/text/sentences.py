"""Cutting text into sentences and tokens, with no model to download."""

import re
from collections.abc import Iterator
from functools import cache
from typing import Any
from unicodedata import normalize

MAX_SENTENCE = 2000  # characters; a longer one is cut at a space
# Markdown's emphasis, quoting and links' addresses, and the marks of footnotes, are no tokens.
_TOKEN = re.compile(
    r"\]\([^\s()]*(?:\([^\s()]*\)[^\s()]*)?\)|\[\^?\d{1,3}\]|[][*_`>]"
    r"|([^\W_]+|['\u2019]s\b|[^\s\u200b-\u200f\ufeff])"
)
# A blank line, a Markdown heading's own line, or the start of an item in a list.
_BREAK = re.compile(r"\n\s*\n|^(#+ .*)|\n(?=[ \t]*[-*\u2022] )", re.MULTILINE)
_CONTROL = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff]")  # which XML can't hold
_PIECE = re.compile(rf".{{1,{MAX_SENTENCE}}}(?: |$)|.{{{MAX_SENTENCE}}}")
_ABBREVIATIONS = (
    "mr mrs ms dr prof st mt ft jr sr gen col lt capt sgt rev hon gov sen no vol co corp inc ltd"
    " bros vs ca approx e.g i.e u.s u.k jan feb mar apr jun jul aug sep sept oct nov dec"
)


def sentences_in(text: str) -> Iterator[str]:
    """Each on one line."""
    lines = "\n".join(normalize("NFC", text).splitlines())
    for block in filter(None, _BREAK.split(_CONTROL.sub(" ", lines))):
        for sentence in _punkt().tokenize(" ".join(block.split())):
            yield from map(str.strip, _PIECE.findall(sentence))


def tokens_in(sentence: str) -> list[re.Match[str]]:
    return [each for each in _TOKEN.finditer(sentence) if each[1]]


@cache
def _punkt() -> Any:
    """It is not trained on the documents, so that none of them changes how another is read."""
    from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

    parameters = PunktParameters()
    parameters.abbrev_types = set(_ABBREVIATIONS.split())
    return PunktSentenceTokenizer(parameters)
