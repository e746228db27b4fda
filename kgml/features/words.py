"""Which text is prose, and which words in it are one word."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache

from kgml.conditions import Words
from kgml.rdf.text import FUNCTION_WORDS

_SHORTEST = 3
_LONGEST_NAME = 6  # words
_PLAIN_WORD = re.compile(r"(?:^|\s)([^\W\d_A-Z])[^\W\d_]+[.,;:!?]?(?:\s|$)")
# English inflections, as an ending and what takes its place.
_ENDINGS = (
    ("ies", "y"), ("ied", "y"), ("s", ""), ("es", ""),
    ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""),
)  # fmt: skip
_SUFFIXES = tuple(ending for ending, _ in _ENDINGS)


def is_prose(text: str) -> bool:
    """False for names, codes and addresses, which have no plain word in lower case."""
    if text.count(" ") >= _LONGEST_NAME:
        return True
    return any(not match[1].isupper() for match in _PLAIN_WORD.finditer(text))


class Lexicon:
    """The words of some texts, grouped under their uninflected forms, in quotes."""

    def __init__(self, words: Collection[str], language: str | None) -> None:
        self._language = language
        self._english = not language or language.startswith("en")
        self._seen = frozenset(words)
        self.groups: dict[str, list[str]] = {}
        telling = self._seen - FUNCTION_WORDS if self._english else self._seen
        for word in sorted(w for w in telling if len(w) > 1 and not w.isdecimal()):
            self.groups.setdefault(f'"{self._base(word)}"', []).append(word)

    def test(self, title: str) -> Words:
        """A test for a group's words, and for inflections that the texts did not happen to use."""
        forms, name = set(self.groups[title]), title[1:-1]
        if self._english and name.isascii() and name.isalpha() and len(name) >= _SHORTEST:
            bases = {name, *_uninflected(name)}
            guesses = bases.union(*map(_inflected, bases)) - self._seen
            forms.update(guess for guess in guesses if _stem(guess) == _stem(name))
        return Words(title, tuple(sorted(forms)), self._language)

    def _base(self, word: str) -> str:
        if self._english and word.endswith(_SUFFIXES):
            for base in _uninflected(word):
                if base in self._seen and base not in FUNCTION_WORDS and _stem(base) == _stem(word):
                    return self._base(base)
        return word


def _uninflected(word: str) -> Iterator[str]:
    for ending, replacement in _ENDINGS:
        base = word.removesuffix(ending) + replacement
        if word.endswith(ending) and len(base) >= _SHORTEST:
            yield base
            if ending in ("ed", "ing") and base[-1] == base[-2]:
                yield base[:-1]


def _inflected(base: str) -> Sequence[str]:
    if base.endswith(_SUFFIXES[2:]) and not base.endswith("ss"):
        return ()
    if re.search("[^aeiou]y$", base):
        return base[:-1] + "ies", base[:-1] + "ied", base + "ing"
    plural = base + ("es" if base.endswith(("s", "x", "z", "ch", "sh")) else "s")
    doubles = re.fullmatch("[^aeiou]+[aeiou][^aeiouwxy]", base)
    root = base + base[-1] if doubles else base.removesuffix("e")
    return plural, root + "ed", root + "ing"


@cache
def _stem(word: str) -> str:
    from Stemmer import Stemmer  # only where there is prose

    # A stemmer holds the word that it works on, so threads can't share one.
    return str(Stemmer("english").stemWord(word))
