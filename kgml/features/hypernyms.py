"""Tests for any word under a WordNet synset, with the word list frozen into the test."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from typing import Any

from kgml.conditions import Words
from kgml.rdf.text import words_in

_MAX_SYNSETS = 1500  # a wider synset, such as "object", makes a rule that no one can read


class Hypernyms:
    """The synsets above some words. A word counts in its most frequent sense as a noun."""

    def __init__(self, words: Iterable[str], language: str | None) -> None:
        self._language = language
        found = defaultdict(list)
        for word in sorted(words):
            for name in _above(word):
                found[name].append(word)
        self._synsets = {_title(name): name for name in found}
        self.groups = {
            _title(name): members
            for name, members in sorted(found.items(), key=lambda item: (_width(item[0]), item[0]))
            if len(members) > 1 and _width(name) <= _MAX_SYNSETS
        }

    def test(self, title: str) -> Words:
        name = self._synsets[title]
        lemmas = {
            lemma.lower()
            for synset in _below(name)
            for lemma in _corpus().synset(synset).lemma_names()
        }
        plurals = (form for word in lemmas for form in (word + "s", word + "es", word[:-1] + "ies"))
        guesses = (word for word in lemmas.union(plurals) if words_in(word) == [word])
        forms = {word for word in guesses if name in _above(word) and _is_spelled(word, lemmas)}
        return Words(title, tuple(sorted(forms.union(self.groups[title]))), self._language)


def _title(name: str) -> str:
    return f"a kind of {name.rsplit('.', 2)[0].replace('_', ' ')} ({name})"


def _is_spelled(word: str, lemmas: set[str]) -> bool:
    return _corpus().morphy(word, "n") in lemmas


@cache
def _corpus() -> Any:
    from kgml.sources.wordnet import load_corpus

    return load_corpus()


@cache
def _above(word: str) -> frozenset[str]:
    senses = _corpus().synsets(word, "n")[:1] if len(word) > 2 else []
    return frozenset(s.name() for sense in senses for path in sense.hypernym_paths() for s in path)


@cache
def _below(name: str) -> frozenset[str]:
    """The synset and those under it. The search stops once there are too many to use."""
    found, pending = {name}, [_corpus().synset(name)]
    while pending and len(found) <= _MAX_SYNSETS:
        synset = pending.pop()
        for child in (*synset.hyponyms(), *synset.instance_hyponyms()):
            if child.name() not in found:
                found.add(child.name())
                pending.append(child)
    return frozenset(found)


def _width(name: str) -> int:
    return min(len(_below(name)), _MAX_SYNSETS + 1)
