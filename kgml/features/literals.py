"""Columns from the literals at the ends of paths: values, numbers and words."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import chain, compress, repeat
from typing import Protocol

import numpy as np

from kgml._util.arrays import Bools, Ints, distinct, factorize, incidence, rows_of
from kgml.conditions import Words
from kgml.features.blocks import Numbers, count_block
from kgml.features.frontier import Frontier
from kgml.features.hypernyms import Hypernyms
from kgml.features.settings import LONGEST_VALUE
from kgml.features.table import Block, Kind
from kgml.features.words import Lexicon, is_prose
from kgml.rdf.graph import Graph
from kgml.rdf.literals import (
    DATE_PATTERNS,
    NUMBER_PATTERNS,
    is_nameable,
    is_plain,
    measure,
    spell_measures,
)
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term, literal, local_name, text_of
from kgml.rdf.text import string_of, words_in
from kgml.rdf.vocabulary import COLUMN, XSD

_IDENTIFIER_NAME = re.compile(r"(^| )(id|identifier|(tele)?phone|fax|isbn|issn)( (number|no|nr))?$")
_PHONE_NAME = re.compile(r"(^| )((tele)?phone|fax)( (number|no|nr))?$")
_PHONE_NUMBER = re.compile(r"(\D*\d){7}")
_BLANK = re.compile(r"\s*\Z")
# Only among names: elsewhere "-" may be a result.
_PLACEHOLDER = re.compile(r"[\s?._*/\u2013\u2014-]*\Z")
_SHARED = 5  # links, from which a value is no one's identifier
_UNIQUE = 0.8  # distinct values for each link, from which a predicate tells its subjects apart
_ENOUGH_TO_TELL = 10  # links
# The one spelling that no engine changes, of a number that fits 64 bits.
_WHOLE = re.compile(rf'"(0|[1-9][0-9]{{0,17}})"\^\^{XSD}integer')
_LONG_CODE = 5  # digits, from which a measurement seldom repeats
_LONG_DIGITS = re.compile(f'"[0-9]{{{_LONG_CODE},}}"')
_MEASURED_TYPES = tuple(f'"^^{datatype}' for datatype in (*NUMBER_PATTERNS, *DATE_PATTERNS))


class WordGroups(Protocol):
    groups: dict[str, list[str]]  # by the name of their test

    def test(self, title: str) -> Words: ...


class FrontierLiterals:
    """The path nodes of a frontier that are literals. Each distinct literal is read once."""

    def __init__(
        self, graph: Graph, frontier: Frontier, language: str | None, kept: Callable[[str], bool]
    ) -> None:
        self._frontier = frontier
        self.identifiers: set[str] = set()  # predicates that `values` or `numbers` left out
        self.unread: set[tuple[str, Term]] = set()  # by predicate, what `numbers` could not read
        self._language = language
        self.path_nodes = np.flatnonzero(
            graph.is_literal[frontier.node] & ~frontier.paths.by_any_predicate[frontier.path]
        )
        nodes, self._literal = factorize(frontier.node[self.path_nodes])
        self._terms = graph.terms_of(nodes)
        self._strings = [string_of(term, language) for term in self._terms]
        self._path = frontier.path[self.path_nodes]
        self._kept = self._ending_in(kept)
        self._links = np.bincount(self._path, frontier.links[self.path_nodes], len(frontier.paths))
        self._distinct = np.bincount(self._path, minlength=len(frontier.paths))

    def values(self) -> Ints:
        """The path nodes that a condition may name: short texts and codes that identify no one."""
        shared = (~self._unique | self._kept)[self._path] | (
            self._frontier.links[self.path_nodes] >= _SHARED
        )
        asked = distinct(self._literal[shared])
        terms, short = (
            map(self._terms.__getitem__, asked.tolist()),
            np.zeros(len(self._terms), bool),
        )
        short[asked] = [is_nameable(term) and len(text_of(term)) <= LONGEST_VALUE for term in terms]
        named = short[self._literal] & shared
        if self._of_measures.any():
            measured = self._is_measure[self._literal]
            named &= ~(measured & (self._of_measures & ~self._may_be_codes)[self._path])
        if self._frontier.paths.depth > 1:  # an entity has one number, so thresholds can name it
            named |= (self._is_code & self._mostly(self._digits >= _LONG_CODE))[self._path]
        # An office shares a fax number, but that is still no rule about those who work there.
        to_phones = self._ending_in(partial(_is_named, _PHONE_NAME)) & ~self._kept
        phone = self._matching(to_phones[self._path], _PHONE_NUMBER)
        self._leave_out(phone & named)
        # Whatever else such a path has stands in for a number, as "-" or "unknown" does.
        identifying = np.bincount(self._path, phone, len(to_phones)) > 0
        identifying |= self._unique & self._ending_in(partial(_is_named, _IDENTIFIER_NAME))
        doubted = named & ~self._kept[self._path]
        empty = self._matching(doubted, _BLANK)
        empty |= self._matching(doubted & self._unique[self._path], _PLACEHOLDER)
        return np.asarray(self.path_nodes[named & ~empty & ~(doubted & identifying[self._path])])

    def codes(self) -> Ints:
        """The path nodes that are numbers, but may be codes."""
        return np.asarray(self.path_nodes[self._is_code[self._path]])

    def numbers(self) -> Numbers:
        measures = self._measures
        scales = sorted({each[0] for each in measures if each})
        number = {scale: i for i, scale in enumerate(scales)}
        scale = np.array([number[each[0]] if each else -1 for each in measures], int)
        value = np.array([each[1] if each else 0.0 for each in measures])
        paths, is_number = self._frontier.paths, scale[self._literal] >= 0
        fractions = np.bincount(self._path, value[self._literal] % 1 != 0, len(paths))
        serial = (
            self._unique
            & ~self._kept
            & (fractions == 0)
            & self._ending_in(partial(_is_named, _IDENTIFIER_NAME))
        )
        self._leave_out(is_number & serial[self._path])
        # A column takes every value on its scale, but strings alone don't always make one.
        column = self._path * len(scales) + scale[self._literal]
        offered = is_number & (~self._plain[self._literal] | self._of_measures[self._path])
        kept = is_number & ~serial[self._path] & np.isin(column, column[offered])
        self._count_unread(is_number, np.bincount(self._path, kept, len(paths)) > 0)
        which = self._literal[kept]
        return Numbers(self.path_nodes[kept], scale[which], value[which], scales)

    def words(self, min_support: int, hypernyms: bool, groupings: list[WordGroups]) -> list[Block]:
        """`groupings` is filled from these texts, if it is empty."""
        prose = np.array([bool(text and is_prose(text)) for text in self._strings], bool)
        phrase = np.array([bool(text and " " in text) for text in self._strings], bool)
        on_path = self._mostly(prose) & (self._mostly(phrase) | self._unique | hypernyms)
        kept = np.flatnonzero(on_path[self._path])
        if not len(kept):
            return []
        texts, text = factorize(self._literal[kept])
        found = [words_in(self._strings[i] or "") for i in texts.tolist()]
        if not groupings:
            vocabulary = set(chain.from_iterable(found))
            groupings.append(Lexicon(vocabulary, self._language))
            if hypernyms:
                groupings.append(Hypernyms(vocabulary, self._language))
        return [
            self._word_block(self.path_nodes[kept], text, found, each, min_support)
            for each in groupings
        ]

    def _word_block(
        self,
        path_nodes: Ints,
        text: Ints,
        found: Sequence[list[str]],
        words: WordGroups,
        min_support: int,
    ) -> Block:
        members = list(chain.from_iterable(words.groups.values()))
        ids = {word: i for i, word in enumerate(dict.fromkeys(members))}
        unused = len(ids)
        used = np.fromiter(map(ids.get, chain.from_iterable(found), repeat(unused)), np.int64)
        texts = np.repeat(np.arange(len(found)), list(map(len, found)))
        groups = np.repeat(np.arange(len(words.groups)), list(map(len, words.groups.values())))
        member = np.fromiter(map(ids.__getitem__, members), np.int64)
        grouping = incidence(member, groups, (unused + 1, len(words.groups)))
        mentions = (incidence(texts, used, (len(found), unused + 1)) @ grouping)[text]
        facts = path_nodes[rows_of(mentions)], mentions.indices
        return count_block(
            self._frontier, Kind.WORD, facts, list(words.groups), words.test, min_support, int
        )

    def _count_unread(self, is_number: Bools, has_column: Bools) -> None:
        """Numbers and dates that are ill-typed or have a language, and text among many of them."""
        among = has_column & self._mostly(self._is_measure)
        typed = ~self._is_measure & ~self._plain
        typed[typed] = [t.endswith(_MEASURED_TYPES) for t in compress(self._terms, typed.tolist())]
        tagged = ~self._plain & np.array([bool(t and t[0].isdigit()) for t in self._strings], bool)
        texts = (self._strings[i] or "" for i in np.flatnonzero(tagged).tolist())
        tagged[tagged] = [measure(literal(text)) is not None for text in texts]
        among |= self._mostly(tagged)
        unread = ~is_number & (among[self._path] | typed[self._literal])
        steps = self._frontier.paths.steps
        last = self._frontier.paths.step[self._path[unread]].tolist()
        for index, which in set(zip(last, self._literal[unread].tolist(), strict=True)):
            if isinstance(step := steps[index], Step):
                self.unread.add((step.predicate, self._terms[which]))

    @cached_property
    def _measures(self) -> list[tuple[str, float] | None]:
        return list(map(measure, self._terms))

    @cached_property
    def _is_measure(self) -> Bools:
        return np.fromiter(map(bool, self._measures), bool)

    @cached_property
    def _plain(self) -> Bools:
        return np.array(list(map(is_plain, self._terms)), bool)

    @cached_property
    def _of_measures(self) -> Bools:
        """For each path, whether its plain strings are numbers or dates."""
        plain, found = self._plain[self._literal], np.zeros(len(self._distinct), bool)
        measured = plain & self._is_measure[self._literal]
        # A table has said which of its columns are text.
        text = self._ending_in(lambda predicate: predicate.startswith(COLUMN))
        text |= self._ending_in(partial(_is_named, _IDENTIFIER_NAME)) & ~self._kept
        strings = defaultdict(list)
        asked = plain & (~text & (np.bincount(self._path, measured, len(found)) > 0))[self._path]
        for path, index in np.column_stack([self._path, self._literal])[asked].tolist():
            strings[path].append(self._terms[index])
        for path, own in strings.items():
            long_codes = self._may_be_codes[path] and all(map(_LONG_DIGITS.fullmatch, own))
            found[path] = not long_codes and spell_measures(own)
        return found

    @cached_property
    def _may_be_codes(self) -> Bools:
        """For each path, whether many nodes share each of its literals."""
        shared: Bools = self._links >= _SHARED * self._distinct
        return shared

    @cached_property
    def _unique(self) -> Bools:
        """For each path, whether its literals are nearly all different, as identifiers are."""
        unique: Bools = self._distinct >= np.maximum(_UNIQUE * self._links, _ENOUGH_TO_TELL)
        return unique

    @cached_property
    def _digits(self) -> Ints:
        """For each literal, how many it has as a whole number, and 0 if it is none."""
        digits = np.zeros(len(self._terms), int)
        asked = distinct(self._literal[self._may_be_codes[self._path]])
        found = (_WHOLE.fullmatch(self._terms[i]) for i in asked.tolist())
        digits[asked] = [len(match[1]) if match else 0 for match in found]
        return digits

    @cached_property
    def _is_code(self) -> Bools:
        """For each path, whether its literals are all whole numbers, which many nodes share."""
        others = np.bincount(self._path, self._digits[self._literal] == 0, len(self._distinct))
        is_code: Bools = (others == 0) & self._may_be_codes
        return is_code

    def _ending_in(self, test: Callable[[str], bool]) -> Bools:
        """For each path, whether it leads to literals by a predicate that passes the test."""
        paths = self._frontier.paths
        passes = np.zeros(len(paths.steps), bool)
        for index in distinct(paths.step[self._path]).tolist():
            passes[index] = isinstance(step := paths.steps[index], Step) and test(step.predicate)
        return passes[paths.step]

    def _matching(self, asked: Bools, pattern: re.Pattern[str]) -> Bools:
        """For each path node, whether it is asked about and its text matches."""
        matches, literals = np.zeros(len(self._terms), bool), distinct(self._literal[asked])
        texts = (text_of(self._terms[i]) for i in literals.tolist())
        matches[literals] = [bool(pattern.match(text)) for text in texts]
        return np.asarray(asked & matches[self._literal])

    def _leave_out(self, path_nodes: Bools) -> None:
        last = (self._frontier.paths[index][-1] for index in distinct(self._path[path_nodes]))
        self.identifiers.update(step.predicate for step in last if isinstance(step, Step))

    def _mostly(self, holds: Bools) -> Bools:
        passing = np.bincount(self._path, holds[self._literal], len(self._distinct))
        mostly: Bools = 2 * passing > self._distinct
        return mostly


def _is_named(ending: re.Pattern[str], predicate: str) -> bool:
    words = re.sub("(?<=[a-z])(?=[A-Z])|[ _.-]+", " ", local_name(predicate)).lower()
    return ending.search(words) is not None
