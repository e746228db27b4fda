"""Finding a source's entities, dates and numbers in running text."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from kgml.rdf.text import FUNCTION_WORDS
from kgml.rdf.vocabulary import PREFIXES
from kgml.sources.base import Source
from kgml.sources.naming import Kind, Match, NameIndex, name_key, split_qualifier
from kgml.sources.text.documents import Document
from kgml.sources.text.quantities import Quantity, quantities_in
from kgml.sources.text.sentences import sentences_in, tokens_in

# What stands for a mention among the words, which are in lower case.
NAME, DATE, NUMBER = "NAME", "DATE", "NUMBER"
MAX_NAME = 20  # tokens
_MAX_ASKED = 8  # tokens of a name that a server is asked for
_MAX_PERSON = 4  # words; a longer name has no surname
_ARTICLES = ("the", "a", "an")
_JOINERS = ("-", ".", "'", "\u2019")  # within a word
_AFTER_COMMAS = ("Jr", "Sr", "Inc", "Ltd")
# York is not New York.
_OF_PLACES = frozenset([
    "New", "Old", "North", "South", "East", "West", "Northern", "Southern", "Eastern", "Western",
    "Central", "Upper", "Lower", "Great", "Greater", "Lake", "Mount", "Port", "Fort",
])  # fmt: skip
# Capitalised words that may stand before a name, and are no part of it.
_BEFORE_NAMES = frozenset([
    "President", "Minister", "Chancellor", "Senator", "Governor", "Mayor", "Judge", "General",
    "Colonel", "Captain", "Admiral", "King", "Queen", "Emperor", "Empress", "Prince", "Princess",
    "Pope", "Bishop", "Sir", "Dame", "Lord", "Lady", "Professor", "Doctor", "Dr", "Mr", "Mrs", "Ms",
    "Miss", "Today", "Yesterday", "Later", "Soon", "Now", "Once", "Near", "Like", "Unlike", "Only",
    "Despite", "Meanwhile", "Outside", "Inside",
])  # fmt: skip
_PLAIN = str.maketrans("\u2018\u2019\u201c\u201d\u2013\u2014", "''\"\"--")  # quotes and dashes

Value = str | Quantity  # an entity's IRI, or a date or a number


class Unit(NamedTuple):
    """A word, a mark or a whole mention. A name that is no one entity's has no value."""

    word: str
    value: Value | None = None
    text: str = ""  # of a name, as it is written


class Sentence(NamedTuple):
    text: str
    units: list[Unit]


class Reader:
    """Reads documents against the names of a source."""

    def __init__(self, source: Source, documents: Sequence[Document]) -> None:
        index = NameIndex(source, sorted(set(_capitalised(documents))) if source.server else None)
        self._keys = sorted(index.keys())
        self._matches = cache(index.matches)
        self._key, self._word = (
            cache(name_key),
            cache(lambda word: Unit(word.lower().translate(_PLAIN))),
        )

    def sentences(self, document: Document) -> list[Sentence]:
        surnames: dict[str, Unit] = {}
        return [Sentence(text, self._units(text, surnames)) for text in sentences_in(document.text)]

    def _units(self, text: str, surnames: dict[str, Unit]) -> list[Unit]:
        """`surnames` has the last words of earlier names, and gains those of this sentence."""
        tokens = tokens_in(text)
        words, ends = [token[0] for token in tokens], [token.end() for token in tokens]
        keys = list(map(self._key, words))
        quantities = {start: (end, each) for start, end, each in quantities_in(text)}
        units, at = list[Unit](), 0
        opening = next((i for i, key in enumerate(keys) if key), 0)
        shouts = text.isupper()
        while at < len(words):
            word, start = words[at], tokens[at].start()
            stop, found = self._longest(words, keys, at)
            end, quantity = quantities.get(start, (0, None))
            follows_unknown = bool(units) and units[-1][:2] == (NAME, None)
            is_part = False  # of a longer name, which the graph lacks
            if (found or word in surnames) and _is_name(word) and not shouts:
                is_part = follows_unknown and stop == at + 1 and not _leads_up(words, at - 1)
                is_part |= self._is_unknown(words, keys, max(stop, at + 1))
            if quantity and stop <= (after := bisect_left(ends, end) + 1):
                units.append(Unit(DATE if quantity.date else NUMBER, quantity))
                stop = after
            elif word in surnames and stop <= at + 1 and not (follows_unknown or is_part):
                units.append(surnames[word])
            elif found and not is_part:
                name = text[start : ends[stop - 1]]
                units.append(Unit(NAME, _meant(found, name), name))
                if _may_be_a_person(own := list(filter(self._key, words[at:stop]))):
                    _remember(surnames, own[-1], units[-1])
            elif is_part or (
                _is_name(word) and (at > opening or any(map(_is_name, words[at + 1 : at + 2])))
            ):
                name = " ".join(words[at : max(stop, at + 1)])
                if follows_unknown:
                    units[-1] = Unit(NAME, None, f"{units[-1].text} {name}")
                    if words[at - 1] not in _OF_PLACES:
                        _remember(surnames, word, units[-1])
                else:
                    units.append(Unit(NAME, None, name))
            else:
                units.append(self._word(word))
            at = max(stop, at + 1)
        return units

    def _is_unknown(self, words: list[str], keys: list[str], at: int) -> bool:
        """Whether a name goes on here with a word that starts no other: "York Minster"."""
        word = "".join(words[at : at + 1])
        return len(word) > 1 and _is_name(word) and not self._longest(words, keys, at)[1]

    def _longest(self, words: list[str], keys: list[str], at: int) -> tuple[int, list[Match]]:
        """Where the longest name from a token ends, and what has that name."""
        key, best = "", (at, list[Match]())
        for stop in range(at + 1, min(at + MAX_NAME, len(words)) + 1) if keys[at] else ():
            if not keys[stop - 1]:
                continue
            key += keys[stop - 1]
            place = bisect_left(self._keys, key)
            if place == len(self._keys) or not self._keys[place].startswith(key):
                break
            if self._keys[place] == key and (found := _fitting(self._matches(key), words[at:stop])):
                best = stop, found
        # Where both are names, "the United States" is "United States".
        if best[1] and words[at] in _ARTICLES and self._longest(words, keys, at + 1)[0] >= best[0]:
            return at, []
        return best


def _is_name(word: str) -> bool:
    return (
        word[0].isupper() and (word.isupper() or word.lower() not in FUNCTION_WORDS) and word != "A"
    )


def _leads_up(words: list[str], at: int) -> bool:
    """Whether a capitalised word only leads up to a name: "Leaving York", not "Michael York"."""
    is_opener = not at and len(words[at]) > 6 and words[at].endswith(("ing", "ed", "ly"))
    return is_opener or words[at] in _BEFORE_NAMES


def _may_be_a_person(words: list[str]) -> bool:
    return (
        1 < len(words) <= _MAX_PERSON and all(map(_is_name, words)) and words[0] not in _OF_PLACES
    )


def _remember(surnames: dict[str, Unit], word: str, name: Unit) -> None:
    """A surname means its latest bearer, unless the document's first person has it."""
    if word != next(iter(surnames), None):
        surnames[word] = name


def _fitting(matches: list[Match], words: list[str]) -> list[Match]:
    """Words in lower case name only what has such a label: "legs" is not the novel Legs."""
    text = "".join(words)
    if len(text) < 2 or (len(words) == 1 and text.istitle() and not _is_name(text)):
        return []
    if len(words) > 1:
        matches = [each for each in matches if not _is_by_chance(each.name, words)]
    if not text.islower():
        return matches
    if FUNCTION_WORDS.issuperset(words) or text in _ARTICLES:
        return []
    return [each for each in matches if each.name.islower() and each.kind != Kind.LOCAL_NAME]


def _is_by_chance(name: str, words: list[str]) -> bool:
    """Whether they only run together into it: "is Abel" is not Isabel, nor "Ann, Lee" Ann Lee."""
    is_list = "," in words or ";" in words
    is_list &= not (words[-1].isupper() or words[-1] in _AFTER_COMMAS)
    if is_list and set(name).isdisjoint(",;:("):
        return True
    breaks = set(accumulate(len(name_key(token[0])) for token in tokens_in(name)))
    ends = accumulate(len(name_key(word)) for word in words)
    return any(
        end not in breaks and not (left in _JOINERS or right in _JOINERS)
        for end, left, right in zip(ends, words, words[1:], strict=False)
        if left.islower() or right.islower() or left.lower() in FUNCTION_WORDS
    )


def _meant(matches: list[Match], name: str) -> str | None:
    """The one entity whose name fits best, if there is one."""

    def misfit(match: Match) -> tuple[bool, bool, Kind, bool]:
        is_category = match.entity.startswith(PREFIXES["dbc"])  # labelled as its subject is
        return is_category, not match.whole, match.kind, split_qualifier(match.name)[0] != name

    least = min(map(misfit, matches))
    best = {each.entity for each in matches if misfit(each) == least}
    return best.pop() if len(best) == 1 else None


def _capitalised(documents: Sequence[Document]) -> Iterator[str]:
    """What a server is asked for: runs between capitalised words, with no long plain word."""
    for text in (each for document in documents for each in sentences_in(document.text)):
        tokens = tokens_in(text)
        for at, first in enumerate(tokens):
            for last in tokens[at : at + _MAX_ASKED] if first[0][0].isupper() else ():
                if _is_name(word := last[0]):
                    yield text[first.start() : last.end()]
                elif word in ",;()" or (word.islower() and len(word) > 3):
                    break
