"""From names to entities: the key that spellings of a name share, and a source's index of them."""

import re
from collections.abc import Iterable, KeysView, Sequence
from enum import IntEnum
from functools import cache
from itertools import repeat
from typing import NamedTuple
from unicodedata import category, normalize
from urllib.parse import unquote

import numpy as np

from kgml._util.arrays import NONE, Bools, Ints, expand_ranges
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term, namespace_of
from kgml.rdf.text import in_language
from kgml.rdf.vocabulary import PREFIXES, WORDNET_NODES
from kgml.sources.base import Source
from kgml.sources.name_search import DISAMBIGUATES, fetch_named, name_predicates
from kgml.sources.titles import TITLE_PREDICATES

_REDIRECT = PREFIXES["dbo"] + "wikiPageRedirects"
_MAX_REDIRECTS = 3  # in a chain

_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum() and code != 10)
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}
_WIKI_PAGE = re.compile(r"pedia\.org/(?:resource|wiki)/(.+)")
_CODES = tuple(WORDNET_NODES.values())  # word:brow-n is not brown


def name_key(name: str) -> str:
    """The name's letters and digits, with no case or accents.

    The key of a run of words is their keys joined by nothing, wherever the words were cut.

    >>> name_key("Amélie"), name_key("Spider-Man 2"), name_key("R&B")
    ('amelie', 'spiderman2', 'randb')
    """
    key = _without_ascii_marks(name.replace("\n", ""))
    return key if key.isascii() else _without_other_marks(key)


def name_keys(names: Sequence[str]) -> list[str]:
    """As `name_key`, and several times faster on many."""
    keys = _without_ascii_marks("\n".join(names)).split("\n")
    if len(keys) != len(names):  # one has a line end
        return list(map(name_key, names))
    return [key if key.isascii() else _without_other_marks(key) for key in keys]


def _without_ascii_marks(text: str) -> str:
    content = text.replace("&", "and").encode(errors="ignore")
    return content.lower().translate(None, _ASCII_MARKS).decode()


def _without_other_marks(text: str) -> str:
    return "".join(map(_letter, normalize("NFKD", normalize("NFKD", text).casefold())))


@cache
def _letter(character: str) -> str:
    if "\u02b0" <= character <= "\u036f":  # accents; the marks of other scripts are their vowels
        return ""
    return _PLAIN_LETTERS.get(character, character) if category(character)[0] in "LMN" else ""


def split_qualifier(name: str) -> tuple[str, str]:
    """The name without the brackets at its end, and what they hold.

    >>> split_qualifier("The Mummy (1999 film)")
    ('The Mummy', '1999 film')
    """
    bare, _, qualifier = name.rpartition(" (")
    return (bare, qualifier[:-1]) if bare and name[-1] == ")" else (name, "")


class Kind(IntEnum):
    """Where a name comes from, the surest first."""

    LABEL = 0
    LOCAL_NAME = 1
    ALIAS = 2
    REDIRECT = 3


class Match(NamedTuple):
    entity: str
    name: str  # as the source spells it, with any qualifier
    kind: Kind
    whole: bool  # or else it has the key only without its qualifier


class Found(NamedTuple):
    """Many matches, as columns."""

    owner: Ints  # the position of the key
    node: Ints
    name: list[str]
    kind: Ints
    whole: Bools


class NameIndex:
    """A source's entities by the keys of their names, with and without qualifiers.

    Given `names`, it answers only for their keys, and costs less. An endpoint needs them,
    and is asked for their usual spellings, and for the `guesses` at them with a qualifier.
    With `commas`, what follows one is a qualifier too, as in "Portland, Oregon".
    """

    def __init__(
        self,
        source: Source,
        names: Iterable[str] | None = None,
        guesses: Iterable[str] = (),
        commas: bool = False,
    ) -> None:
        self._source, names = source, None if names is None else list(names)
        asked = fetch_named(source, names or (), guesses) if source.server else NONE
        nodes, self._names, self._kinds = names_of(source, _entities_here(source, asked))
        qualified = [row for row, name in enumerate(self._names) if name[-1:] == ")"]
        bare = [self._names[row].rpartition(" (")[0] for row in qualified]
        if commas:
            parted = [row for row, name in enumerate(self._names) if ", " in name]
            bare += [self._names[row].partition(", ")[0] for row in parted]
            qualified += parted
        keys = name_keys(self._names + bare)
        known = dict.fromkeys(keys if names is None else name_keys(names))
        known.pop("", None)
        self._numbers = dict(zip(known, range(len(known)), strict=True))
        number = np.fromiter(map(self._numbers.get, keys, repeat(-1)), np.int64, len(keys))
        order = np.flatnonzero(number >= 0)
        order = order[np.argsort(number[order], stable=True)]
        self._first = number[order].searchsorted(np.arange(len(known) + 1))
        self._rows = np.append(np.arange(len(nodes)), np.array(qualified, np.int64))[order]
        self._whole = order < len(nodes)
        self._nodes, redirected = _redirected(source, nodes[self._rows])
        self._kinds = self._kinds[self._rows]
        self._kinds[redirected] = Kind.REDIRECT
        if names is not None:
            found = (np.diff(self._first) > 0).tolist()
            self._numbers = {key: n for key, n in self._numbers.items() if found[n]}

    def keys(self) -> KeysView[str]:
        """Those that some entity has."""
        return self._numbers.keys()

    def find(self, keys: Sequence[str]) -> Found:
        """The names that have the keys, as columns. An entity may have several."""
        number = np.fromiter(map(self._numbers.get, keys, repeat(-1)), np.int64, len(keys))
        sizes = np.append(np.diff(self._first), 0)
        owner, place = expand_ranges(self._first[number], sizes[number])
        names = list(map(self._names.__getitem__, self._rows[place].tolist()))
        return Found(owner, self._nodes[place], names, self._kinds[place], self._whole[place])

    def matches(self, key: str) -> list[Match]:
        """As `find`, for one key."""
        _, nodes, names, kinds, whole = self.find([key])
        entities = self._source.graph.terms_of(nodes)
        return list(map(Match, entities, names, map(Kind, kinds.tolist()), whole.tolist()))


def names_of(source: Source, nodes: Ints) -> tuple[Ints, list[str], Ints]:
    """Each name of these IRIs that `source.graph` holds: its node, its text and its kind."""
    graph, language = source.graph, source.profile.language
    owners, names, kinds = [], list[str](), []
    labelled = np.zeros(len(nodes), bool)
    for predicate in name_predicates(source):
        owner, values = graph.follow(nodes, graph.step_id(Step(predicate)))
        usable = graph.is_literal[values]
        owners.append(nodes[owner[usable]])
        labelled[owner[usable]] = True
        names += _texts(graph.terms_of(values[usable]), language)
        kinds.append(Kind.LABEL if predicate in TITLE_PREDICATES else Kind.ALIAS)
    # It is chance that the 300th thing in a catalogue has the name of the film 300.
    names += [
        "" if has_label and name.isdigit() else name
        for name, has_label in zip(_local(graph.terms_of(nodes)), labelled.tolist(), strict=True)
    ]
    owners.append(nodes)
    each = np.repeat(np.array([*kinds, Kind.LOCAL_NAME], np.int8), list(map(len, owners)))
    return np.concatenate(owners), names, each


def _entities_here(source: Source, asked: Ints) -> Ints:
    """The IRIs that have links, but for pages that only list the meanings of a name."""
    graph = source.graph
    is_entity = graph.links_at(np.arange(len(graph.terms))) > 0
    is_entity[asked] = True
    is_entity[graph.pairs(DISAMBIGUATES)[0]] = False
    return np.flatnonzero(is_entity & ~graph.is_literal & ~graph.is_blank)


def _texts(literals: list[Term], language: str | None) -> list[str]:
    """Empty for those in other languages."""
    if not language:
        return [term[1 : term.rindex('"')] for term in literals]
    is_read = cache(lambda tail: tail[:1] != "@" or in_language(tail[1:], language))
    parts = (term.rpartition('"') for term in literals)
    return [text[1:] if is_read(tail) else "" for text, _, tail in parts]


def _local(iris: list[str]) -> list[str]:
    names = [
        iri.rpartition("/")[2] if iri.count("/") in (3, 4) and "#" not in iri else _odd_name(iri)
        for iri in iris
    ]
    return [(unquote(name) if "%" in name else name).replace("_", " ") for name in names]


def _odd_name(iri: str) -> str:
    if page := _WIKI_PAGE.search(iri):  # AC/DC is not DC
        return page[1]
    return "" if iri.startswith(_CODES) else iri.removeprefix(namespace_of(iri))


def _redirected(source: Source, nodes: Ints) -> tuple[Ints, Ints]:
    """Where each node leads in the end, and the positions of those that lead elsewhere."""
    step, ends = Step(source.profile.redirect or _REDIRECT), nodes.copy()
    graph, moving = source.graph, np.arange(len(nodes))
    for _ in range(_MAX_REDIRECTS):
        owner, goals = source.follow(ends[moving], step)
        usable = ~(graph.is_literal[goals] | graph.is_blank[goals])
        usable &= np.bincount(owner, minlength=len(moving))[owner] == 1
        moving = moving[owner[usable]]
        ends[moving] = goals[usable]
    return ends, np.flatnonzero(ends != nodes)
