"""From names to entities: the key that spellings of a name share, and a source's index of them."""

import re
from collections.abc import Iterable, KeysView, Sequence
from enum import IntEnum
from itertools import repeat
from typing import NamedTuple
from unicodedata import category, normalize
from urllib.parse import unquote

import numpy as np

from kgml._util.arrays import NONE, Ints, expand_ranges
from kgml.rdf.paths import Step
from kgml.rdf.text import string_of
from kgml.rdf.vocabulary import PREFIXES, SKOS, WORDNET_NODES
from kgml.sources.base import Source
from kgml.sources.titles import TITLE_PREDICATES

ALIAS_PREDICATES = (SKOS + "altLabel", PREFIXES["foaf"] + "name")
_REDIRECT = PREFIXES["dbo"] + "wikiPageRedirects"
_MAX_REDIRECTS = 3  # in a chain

_ASCII_MARKS = bytes(code for code in range(128) if not chr(code).isalnum())
_PLAIN_LETTERS = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "þ": "th", "æ": "ae", "œ": "oe", "ı": "i"}
_QUALIFIED = re.compile(r"(.*\S)\s+\(([^()]+)\)\s*", re.DOTALL)
_WIKI_PAGE = re.compile(r"(?:dbpedia\.org/resource|wikipedia\.org/wiki)/(.+)")


def name_key(name: str) -> str:
    """The name's letters and digits, with no case or accents.

    The key of a run of words is their keys joined by nothing, wherever the words were cut.

    >>> name_key("Amélie"), name_key("Spider-Man 2"), name_key("R&B")
    ('amelie', 'spiderman2', 'randb')
    """
    name = name.replace("&", "and")
    if name.isascii():
        return name.encode().lower().translate(None, _ASCII_MARKS).decode()
    return "".join(map(_letter, normalize("NFKD", normalize("NFKD", name).casefold())))


def _letter(character: str) -> str:
    if "\u02b0" <= character <= "\u036f":  # accents; the marks of other scripts are their vowels
        return ""
    return _PLAIN_LETTERS.get(character, character) if category(character)[0] in "LMN" else ""


def split_qualifier(name: str) -> tuple[str, str]:
    """The name without the brackets at its end, and what they hold.

    >>> split_qualifier("The Mummy (1999 film)")
    ('The Mummy', '1999 film')
    """
    parts = _QUALIFIED.fullmatch(name) if ")" in name else None
    return (parts[1], parts[2]) if parts else (name, "")


class Kind(IntEnum):
    """Where a name comes from, the surest first."""

    LABEL = 0
    LOCAL_NAME = 1
    ALIAS = 2
    REDIRECT = 3


class Match(NamedTuple):
    entity: str
    node: int  # in the source's graph
    name: str  # as the source spells it, with any qualifier
    kind: Kind
    whole: bool  # or else it has the key only without its qualifier
    popularity: int  # the entity's links


class NameIndex:
    """A source's entities by the keys of their names, with and without qualifiers.

    Given `names`, it answers only for their keys, and costs less. An endpoint needs them.
    """

    def __init__(self, source: Source, names: Iterable[str] | None = None) -> None:
        self._graph = source.graph
        nodes, self._names, self._kinds = _names_here(source)
        self._nodes, redirected = _redirected(source, nodes)
        self._kinds[redirected] = Kind.REDIRECT
        qualified = [row for row, name in enumerate(self._names) if name.endswith(")")]
        keys = list(map(name_key, self._names))
        keys += [name_key(split_qualifier(self._names[row])[0]) for row in qualified]
        known = dict.fromkeys(keys if names is None else map(name_key, names))
        known.pop("", None)
        self._numbers = dict(zip(known, range(len(known)), strict=True))
        number = np.fromiter(map(self._numbers.get, keys, repeat(-1)), np.int64, len(keys))
        order = np.flatnonzero(number >= 0)
        order = order[np.argsort(number[order], stable=True)]
        self._first = number[order].searchsorted(np.arange(len(known) + 1))
        self._rows = np.append(np.arange(len(nodes)), np.array(qualified, np.int64))[order]
        self._whole = order < len(nodes)
        if names is not None:
            found = (np.diff(self._first) > 0).tolist()
            self._numbers = {key: n for key, n in self._numbers.items() if found[n]}

    def keys(self) -> KeysView[str]:
        """Those that some entity has."""
        return self._numbers.keys()

    def matches(self, keys: Sequence[str]) -> list[list[Match]]:
        """For each key, the names that have it, sorted. An entity may have several."""
        number = np.fromiter(map(self._numbers.get, keys, repeat(-1)), np.int64, len(keys))
        sizes = np.append(np.diff(self._first), 0)
        owner, place = expand_ranges(self._first[number], sizes[number])
        rows = self._rows[place]
        nodes = self._nodes[rows]
        each = map(
            Match,
            self._graph.terms_of(nodes),
            nodes.tolist(),
            map(self._names.__getitem__, rows.tolist()),
            map(list(Kind).__getitem__, self._kinds[rows].tolist()),
            self._whole[place].tolist(),
            self._graph.links_at(nodes).tolist(),
        )
        found: list[list[Match]] = [[] for _ in keys]
        for position, match in zip(owner.tolist(), each, strict=True):
            found[position].append(match)
        return list(map(sorted, found))


def _names_here(source: Source) -> tuple[Ints, list[str], Ints]:
    """Each name in the graph: its node, its text and its kind."""
    graph, language = source.graph, source.profile.language
    is_iri = ~(graph.is_literal | graph.is_blank)
    owners, names, kinds = [NONE], list[str](), list[Kind]()
    for predicate in (*TITLE_PREDICATES, *ALIAS_PREDICATES):
        nodes, values = graph.pairs(predicate)
        usable = is_iri[nodes] & graph.is_literal[values]
        owners.append(nodes[usable])
        names += [string_of(term, language) or "" for term in graph.terms_of(values[usable])]
        kinds += [Kind.LABEL if predicate in TITLE_PREDICATES else Kind.ALIAS] * len(owners[-1])
    labelled = np.bincount(np.concatenate(owners), minlength=len(is_iri)) > 0
    nodes = np.flatnonzero(is_iri)
    nodes = nodes[graph.links_at(nodes) > 0]
    local = map(_local_name, graph.terms_of(nodes))
    # It is chance that the 300th thing in a catalogue has the name of the film 300.
    names += [
        "" if has_label and name.isdigit() else name
        for name, has_label in zip(local, labelled[nodes].tolist(), strict=True)
    ]
    kinds += [Kind.LOCAL_NAME] * len(nodes)
    return np.concatenate([*owners, nodes]), names, np.array(kinds, np.int8)


def _local_name(iri: str, codes: tuple[str, ...] = tuple(WORDNET_NODES.values())) -> str:
    if iri.startswith(codes):
        return ""
    if "pedia.org/" in iri and (page := _WIKI_PAGE.search(iri)):  # AC/DC is not DC
        name = page[1]
    else:
        name = iri[(max(iri.rfind("#"), iri.rfind("/")) + 1) or iri.rfind(":") + 1 :]
    return unquote(name).replace("_", " ")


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
