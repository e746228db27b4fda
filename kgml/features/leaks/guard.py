"""The leak guard: an entity's own label never reaches its features."""

import re
from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import dataclass, field, replace

from kgml.features.leaks.restatements import (
    RESTATING,
    chained_through,
    other_forms,
    require_few_forms,
)
from kgml.features.settings import FeatureSettings
from kgml.messages import Note, Topic, option
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term, is_blank, is_literal, local_name, text_of
from kgml.rdf.vocabulary import COLUMN, OWL, RDFS, SAME_THING
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.sources.lookup import Bearers, bearers
from kgml.sources.titles import codes_titled, in_message, suggestion

_SAME_PROPERTY = (
    Step(OWL + "inverseOf"),
    Step(OWL + "inverseOf", inverse=True),
    Step(OWL + "equivalentProperty"),
    Step(OWL + "equivalentProperty", inverse=True),
    Step(RDFS + "subPropertyOf", inverse=True),
    Step(OWL + "sameAs"),
    Step(OWL + "sameAs", inverse=True),
)


class Patterns:
    """As users give terms: labels; or IRIs, prefixed names, headers or local names, with *."""

    def __init__(self, patterns: Iterable[str], source: Source) -> None:
        given, whole = [pattern.strip() for pattern in patterns], list[str]()
        self.exact, self._values = set[str](), set[str]()
        for pattern in given:
            iri, found = _read(pattern, source)
            whole += [iri, *found.predicates]
            self.exact.update(found.predicates, [iri] * (":" in pattern and "*" not in iri))
            self._values.update(found.others)
        self.exact.discard("")
        self._whole = _compile(filter(None, whole))
        self._local = _compile(pattern for pattern in given if ":" not in pattern)

    def __call__(self, predicate: str) -> bool:
        found = self._whole.fullmatch(predicate) or self._local.fullmatch(local_name(predicate))
        return found is not None

    def has_value(self, term: Term) -> bool:
        """Whether it names this IRI, or the text of this literal."""
        if is_literal(term):
            return self._local.fullmatch(text_of(term)) is not None
        return term in self._values or (not is_blank(term) and self(term))


def _read(pattern: str, source: Source) -> tuple[str, Bearers]:
    """The pattern in full, and what has it as a label."""
    names = source.names
    is_words = "*" not in pattern and (":" not in pattern or " " in pattern)
    found = bearers(source, pattern) if is_words and not names.has_column(pattern) else Bearers()
    if ":" in pattern and any(found):  # what looks like a prefix is part of a label
        return "", found
    return pattern if pattern.startswith("*") else names.expand(pattern), found


def _compile(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(re.escape(p).replace(r"\*", ".*") for p in patterns) or "(?!)")


@dataclass
class Guard:
    """Says which predicates no path may use."""

    source: Source
    settings: FeatureSettings
    target: str | None
    dropped: dict[str, str] = field(default_factory=dict)  # predicate, and why

    def __post_init__(self) -> None:
        self.excluded = Patterns(self.settings.exclude, self.source)
        self.kept = Patterns(self.settings.keep, self.source)
        self._ignored = Patterns(self.source.profile.ignored, self.source)
        if self.target:
            self._drop_declared(self.target)

    def __call__(self, predicate: str) -> bool:
        if predicate == self.target or predicate in self.dropped or self.excluded(predicate):
            return True
        return self._ignored(predicate) and not self.kept(predicate)

    @property
    def named(self) -> set[str]:
        """What an any-predicate step must leave out, whether or not these entities have it."""
        exact = {*self.excluded.exact, *self._ignored.exact, *self.dropped, self.target or ""}
        hidden = {predicate for predicate in exact if predicate and self(predicate)}
        return hidden.union(SAME_THING if self.target else ())

    @property
    def notes(self) -> list[Note]:
        there = [each for each in sorted(self.dropped) if self.source.has_predicate(each)]
        names = codes_titled(self.source, there)
        return [
            Note(
                f"Leak guard: dropped {names.show(predicate)}, which {self.dropped[predicate]}.",
                option("keep", names.shorten(predicate)),
                " keeps it.",
                topic=Topic.LEAK,
            )
            for predicate in there
        ] + self._absent_target()

    def without(self, copies: Iterable[tuple[str, int]]) -> "Guard":
        """A guard that also drops these predicates, each a copy of so many entities' labels."""
        guard = copy(self)
        guard.dropped = dict(self.dropped)
        for predicate, entities in copies:
            guard._drop(predicate, f"repeats the label of {entities:,} entities")
        for predicate in sorted(guard.dropped):
            guard._drop_declared(predicate)
        return guard

    def _absent_target(self) -> list[Note]:
        """A graph may be stripped of its target, so this is a note and not an error."""
        source = self.source
        if not self.target or source.has_predicate(self.target):
            return []
        hint = suggestion(source, self.target, source.known_predicates())
        if self.target.startswith(COLUMN) and not (hint or source.tables):
            return []  # it names a column of the label file
        name = in_message(source, self.target)
        return [
            Note(
                f"No triple has the target {name}, so naming it hides nothing.{hint}",
                topic=Topic.LEAK,
            )
        ]

    def _drop_declared(self, predicate: str) -> None:
        source, nodes = self.source, self.source.locate([predicate])
        alike = ancestors(source, nodes, _SAME_PROPERTY, require_few_forms).nodes
        name = in_message(source, predicate)
        for other in source.graph.terms_of(alike):
            if not is_literal(other) and not is_blank(other):
                self._drop(other, f"is declared an inverse, equivalent or sub-property of {name}")
        for other in chained_through(source, alike) if predicate == self.target else ():
            self._drop(other, f"is declared a property chain through {name}")
        for other in other_forms(source, predicate):
            if not self._ignored(other):
                self._drop(other, f"says {name} again through a statement")

    def _drop(self, predicate: str, reason: str) -> None:
        if predicate != self.target and not self.kept(predicate):
            self.dropped.setdefault(predicate, reason)


def hiding_all_labels(
    settings: FeatureSettings, target: str | None, source: Source
) -> FeatureSettings:
    """With the target excluded, so that no neighbour's value of it is read, unless it is kept.

    This is for work that others cross-validate: kgml can't know whose labels they hold out.
    """
    if not target or Patterns([*settings.keep, *settings.exclude], source)(target):
        return settings
    return replace(settings, exclude=(*settings.exclude, target))


def readable_predicates(
    source: Source, settings: FeatureSettings, targets: set[str]
) -> Callable[[str], bool]:
    """For paths to values: the targets, and all that are not excluded and restate no triple.

    An inverse or a copy of a target stays: that it has a value which the target lacks is evidence.
    Any triple may be hidden in its turn, so no statement and no twin is read.
    """
    guard = Guard(source, settings, None)
    restating = RESTATING | other_forms(source, *targets)
    return lambda predicate: (
        predicate in targets or not (predicate in restating or guard(predicate))
    )
