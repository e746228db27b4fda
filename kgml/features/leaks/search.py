"""The search for leaks along a walk, and what to hide for the labels of any of its entities."""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple, Protocol

import numpy as np

from kgml._util.arrays import Bools, Ints
from kgml._util.text import counted
from kgml.conditions.wording import describe_path
from kgml.features.frontier import Frontier, Level
from kgml.features.leaks.copies import MAX_MENTIONED, CopyFinder
from kgml.features.leaks.guard import Guard
from kgml.features.leaks.hidden import Hidden
from kgml.features.leaks.naming import is_generic
from kgml.features.leaks.number_copies import NumberCopyFinder, are_numbers
from kgml.features.leaks.own_links import Finding, NamesakeFinder, OwnLinks, further_links
from kgml.messages import Note, Topic, option, some_of
from kgml.rdf.paths import Step
from kgml.rdf.terms import is_absolute_iri, is_literal, text_of
from kgml.rdf.vocabulary import RDFS, SAME_THING, SKOS
from kgml.sources.base import HUB_LINKS
from kgml.sources.titles import codes_titled
from kgml.truth.node_tests import readable

_MAX_STRONG = 5  # notes
_NAMES = (RDFS + "label", SKOS + "prefLabel", SKOS + "notation")


class _Finder(Protocol):
    def among(self, rows: Bools) -> Iterator[Finding]: ...


class Verdict(NamedTuple):
    """For the labels of some entities."""

    guard: Guard
    copies: tuple[Finding, ...]  # whose triples are hidden, though their predicates stay

    @property
    def key(self) -> object:
        ends = ((copy.steps, copy.path_nodes.tobytes()) for copy in self.copies)
        return frozenset(self.guard.dropped), frozenset(ends)


class LeakSearch:
    """It looks at the first step at once, and further once it is shown a whole walk."""

    def __init__(
        self, guard: Guard, first: Frontier, entities: Ints, labels: Sequence[str | None]
    ) -> None:
        self._declared, self._source, self._entities = guard, guard.source, entities
        self._typed = self._source.profile.type_predicate
        rows = np.flatnonzero([label is not None for label in labels])
        texts = map(cache(str), (label for label in labels if label is not None))  # each held once
        self._labelled: list[tuple[Ints, list[str]]] = [(rows, list(texts))]
        if guard.target:
            self._labelled += self._values_of(guard.target)
        self._finders = list(self._finders_on(OwnLinks.of_entities(first, entities)))
        self._guards: dict[frozenset[str], Guard] = {}
        self._everyone = np.ones(len(entities), bool)
        self._has_walk = False
        self._overall = self._findings(self._everyone)

    def look_further(self, levels: Sequence[Level], hidden: Hidden) -> None:
        """At the links of the entities' twins and parts, but for those that are hidden already."""
        if self._has_walk:
            return
        self._has_walk = True
        hidden = hidden.with_copies(self.verdict(self._everyone).copies)
        shown = hidden.taken_from(levels, self._entities, self._typed)
        for links in further_links(shown, self._entities, Step(self._typed)):
            for finder in self._finders_on(links):
                self._finders.append(finder)
                self._overall += self._unkept(finder.among(self._everyone))

    def verdict(self, rows: Bools) -> Verdict:
        found = self._overall if rows.all() else self._findings(rows)
        copies = [each for each in found if each.is_copy]
        # Types are more than the entity's own: those of its neighbours go by the same predicate.
        counts = {each.steps: each.agreeing for each in self._overall[::-1]}  # for all folds' notes
        whole = [
            (each.predicate, counts.get(each.steps, each.agreeing))
            for each in copies
            if each.ends is None and len(each.steps) == 1 and each.predicate != self._typed
        ]
        key = frozenset(predicate for predicate, _ in whole)
        if key not in self._guards:
            self._guards[key] = self._declared.without(whole)
        guard = self._guards[key]
        return Verdict(guard, tuple(each for each in copies if _may_take(each, guard)))

    def notes(self, verdict: Verdict) -> list[Note]:
        hiding = {
            each.steps: each for each in (*verdict.copies, *self._overall[::-1]) if each.is_copy
        }
        hidden = sorted({each.steps for each in verdict.copies}, key=str)
        strong = {
            each.steps: each
            for each in self._overall[::-1]
            if each.steps not in hiding and _may_take(each, verdict.guard)
        }
        strongest = sorted(strong.values(), key=lambda each: (-each.agreeing, str(each.steps)))
        return [
            *(self._hid(hiding[steps]) for steps in hidden),
            *map(self._kept, strongest[:_MAX_STRONG]),
        ]

    def _hid(self, copy: Finding) -> Note:
        source, frontier = self._source, copy.links.frontier
        names, ends = codes_titled(source, _predicates(copy)), copy.path_nodes
        what = describe_path(copy.steps, names)
        if copy.ends is not None or copy.predicate == self._typed:
            ranked = sorted(
                zip(
                    -frontier.support[ends], source.graph.terms_of(frontier.node[ends]), strict=True
                )
            )
            values = codes_titled(source, (term for _, term in ranked[:3]))
            shown = (text_of(term) if is_literal(term) else values.show(term) for _, term in ranked)
            what = f"{counted(len(ends), 'value')} of {what} ({some_of(shown)})"
        return Note(
            f"Leak guard: hid {what}, which would repeat the label of {copy.agreeing:,} entities.",
            option("keep", names.shorten(copy.predicate)),
            " keeps it.",
            topic=Topic.LEAK,
        )

    def _kept(self, strong: Finding) -> Note:
        names = codes_titled(self._source, _predicates(strong))
        return Note(
            f"{describe_path(strong.steps, names)} agrees closely with the label"
            f" ({strong.share:.0%}), but is no copy of it, and is kept.",
            "If it is a leak, ",
            option("exclude", names.shorten(strong.predicate)),
            " leaves it out.",
            topic=Topic.LEAK,
        )

    def _findings(self, rows: Bools) -> list[Finding]:
        return [each for finder in self._finders for each in self._unkept(finder.among(rows))]

    def _unkept(self, findings: Iterator[Finding]) -> list[Finding]:
        return [each for each in findings if not self._declared.kept(each.predicate)]

    def _values_of(self, target: str) -> list[tuple[Ints, list[str]]]:
        """The target's values in the graph, of which the labels may be only codes or a few."""
        graph, language = self._source.graph, self._source.profile.language
        rows, values = self._source.follow(self._entities, Step(target), language)
        named = ~self._source.is_unnamed(values) & readable(graph, values, language)
        rows, texts = rows[named], list(map(cache(text_of), graph.terms_of(values[named])))
        given_rows, given = self._labelled[0]
        return [] if texts == given and np.array_equal(rows, given_rows) else [(rows, texts)]

    def _finders_on(self, links: OwnLinks) -> Iterator[_Finder]:
        source, target = self._source, self._declared.target
        yield NamesakeFinder(links, target)
        for (rows, labels), aliases in zip(self._labelled, self._aliases, strict=True):
            if are_numbers(labels):
                yield NumberCopyFinder(source.graph, links, rows, labels, target)
            elif len(set(labels)) > 1:
                yield CopyFinder(source, links, rows, labels, aliases, target)

    @cached_property
    def _aliases(self) -> list[dict[str, str]]:
        return [self._aliases_of(labels) for _, labels in self._labelled]

    def _aliases_of(self, labels: Sequence[str]) -> dict[str, str]:
        """The labels by their names and codes, and by the IRIs that are said to be the same."""
        source, known = self._source, set(labels)
        if len(known) > MAX_MENTIONED or not (iris := sorted(filter(is_absolute_iri, known))):
            return {}
        links = [link for link in SAME_THING if not self._declared(link)]
        both_ways = [Step(link, back) for link in links for back in (False, True)]
        steps = [source.step_id(step) for step in (*both_ways, *map(Step, _NAMES))]
        degrees = source.count(nodes := source.locate(iris), steps)
        label, ways, _ = degrees.only(degrees.size <= HUB_LINKS)
        source.fetch(nodes[label], ways)
        owner, other = source.graph.follow(nodes[label], ways)
        pairs = sorted(zip(source.graph.terms_of(other), label[owner].tolist(), strict=True))
        return {
            text_of(term): iris[i]
            for term, i in pairs
            if (is_absolute_iri(term) or (is_literal(term) and not is_generic(term)))
            and text_of(term) not in known
        }


def _may_take(finding: Finding, guard: Guard) -> bool:
    return not any(guard(step.predicate) for step in finding.steps if isinstance(step, Step))


def _predicates(finding: Finding) -> list[str]:
    return [step.predicate for step in finding.steps if isinstance(step, Step)]
