"""Which nodes stand for a label: by being it, by having its name, or by holding that as a word."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from kgml._util.arrays import Ints
from kgml.rdf.terms import is_absolute_iri, local_name, text_of

Pairs = tuple[Ints, Ints]

_ANSWERS = {"true", "false", "yes", "no", "y", "n", "t", "f", "pos", "neg", "positive", "negative"}
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?")
_WORD_BREAK = re.compile(r"[\W_]+|(?<=[a-z])(?=[A-Z0-9])")
_SHORTEST_WORD = 3


def is_generic(term: str) -> bool:
    """Whether it is an answer or a number, as the values of any attribute may be."""
    return (name := _plain(term)) in _ANSWERS or _NUMBER.fullmatch(name) is not None


def named_by(terms: Sequence[str], labels: Sequence[str]) -> Pairs:
    """Pairs of a term and the label that it is, or whose name it has."""
    by_name = {_plain(label): i for i, label in enumerate(labels)}
    exact = {label: i for i, label in enumerate(labels)}
    # A look at one end of a term spares most of them the work of `_plain`.
    spellings = [*by_name, *map(str.casefold, labels)]
    starts = {text[:2] for text in spellings}
    endings = {text[-2:].replace(" ", "_") for text in spellings}
    found = np.full(len(terms), -1)
    for i, term in enumerate(terms):
        if term.startswith('"'):
            possible = term[1:3].casefold() in starts or term[1].casefold() in starts
        else:
            possible = term[-2:].casefold() in endings or term[-1:].casefold() in endings
        if possible or "%" in term[-6:]:
            found[i] = exact.get(text_of(term), by_name.get(_plain(term), -1))
    return np.flatnonzero(found >= 0), found[found >= 0]


def mentioned_by(terms: Sequence[str], labels: Sequence[str]) -> Pairs:
    """Pairs of a term and a label whose words it holds, as American_horror_films does horror."""
    words = [_words(label) for label in labels]
    times = Counter(word for each in words for word in each)
    by_longest = defaultdict(list)
    for index, each in enumerate(words):
        own = {word for word in each if times[word] == 1} or each
        longest = max(sorted(own), key=len, default="")
        if len(longest) >= _SHORTEST_WORD and not is_generic(labels[index]):
            by_longest[longest].append((index, own))
    stems = (re.escape(word.removesuffix("y")) for word in by_longest)
    possible = re.compile("|".join(stems) or "(?!)").search
    found = [
        (position, index)
        for position, term in enumerate(terms)
        if (possible(term.casefold()) or "%" in term) and (held := _words(term))
        for word in held & by_longest.keys()
        for index, own in by_longest[word]
        if own <= held
    ]
    term, label = np.array(found, np.int64).reshape(-1, 2).T
    return term, label


def _name(term: str) -> str:
    return local_name(term) if is_absolute_iri(term) else text_of(term)


def _words(term: str) -> set[str]:
    """In lower case, and without the ending of an English plural."""
    words = filter(None, _WORD_BREAK.split(_name(term)))
    return {re.sub("ies$", "y", word.casefold()).removesuffix("s") for word in words}


def _plain(term: str) -> str:
    """A label or value without its namespace, language, case, underscores and idle zeros."""
    name = _name(term).replace("_", " ").strip().casefold()
    return name.rstrip("0").rstrip(".") if "." in name and _NUMBER.fullmatch(name) else name
