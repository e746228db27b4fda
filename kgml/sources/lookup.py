"""Finding a class, a predicate or a value by its label, for those who don't know its code."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from kgml._util.arrays import distinct
from kgml.messages import KgmlError, did_you_mean, some_of
from kgml.rdf.names import column_iri, is_code
from kgml.rdf.paths import Step
from kgml.rdf.serializer import escaped, is_writable
from kgml.rdf.terms import STRING, Term, literal, local_name
from kgml.rdf.text import EVERY_LANGUAGE, string_of
from kgml.rdf.wikibase import DIRECT_CLAIM, direct_predicate, is_item
from kgml.sources.base import Source
from kgml.sources.queries import filled
from kgml.sources.titles import ENGLISH, TITLE_PREDICATES, titled, titles_of

_MAX_OFFERED = 2000  # codes whose labels a server is asked for, to find one like a mistyped label


def class_iri(source: Source, name: str) -> str:
    """For what `Names.expand` takes, or the label of one class."""
    return _meant(source, name, "classes", _classes, source.known_classes)


def predicate_iri(source: Source, name: str) -> str:
    """For what `Names.expand` takes, or the label of one predicate."""
    return _meant(source, name, "predicates", predicates_of, source.known_predicates)


def iri_among(source: Source, label: str, iris: Iterable[str]) -> str | None:
    """The one that has the label, if any."""
    among = set(iris)
    if not among:
        return None
    return _only(source, label, "values", lambda _, found: [*among.intersection(found)])


class Bearers(NamedTuple):
    """What has a label: the predicates or, if there are none, anything else."""

    predicates: Sequence[str] = ()
    others: Sequence[str] = ()


_BEARERS: WeakKeyDictionary[Source, dict[str, Bearers]] = WeakKeyDictionary()


def bearers(source: Source, label: str) -> Bearers:
    """For options that take several terms by one name. A word may as well be a local name, and
    keeps that meaning, so as a label it finds only codes."""
    known = _BEARERS.setdefault(source, {})
    if label not in known:
        cases = [
            [iri for iri in found if " " in label or is_code(iri)]
            for found in labelled(source, label, source.profile.language)
        ]
        predicates = predicates_of(source, cases[0]) or predicates_of(source, cases[1])
        known[label] = Bearers(predicates, () if predicates else cases[0] or cases[1])
        titles_of(source, chain(*known[label]))  # so that a snapshot has them too
    return known[label]


Role = Callable[[Source, Sequence[str]], list[str]]  # from what has a label, to what may be meant


def _meant(
    source: Source, name: str, kinds: str, role: Role, known: Callable[[], list[str]]
) -> str:
    names, label = source.names, name.strip()
    try:
        iri = names.expand(name)
    except KgmlError:  # what looks like a prefix may be part of a label
        if found := _only(source, label, kinds, role):
            return found
        raise
    if iri != column_iri(label) or names.has_column(label) or source.has_predicate(iri):
        return iri
    if found := _only(source, label, kinds, role):
        return found
    codes = list(filter(is_code, known()))
    if any(local_name(code).casefold() == label.casefold() for code in codes):
        return iri  # only its prefix is missing, and the caller offers the whole name
    titles = titles_of(source, codes[: _MAX_OFFERED if source.origin.server else None])
    if hint := did_you_mean(f'"{label}"', (f'"{title}"' for title in titles.values())):
        raise KgmlError(f'None of the {kinds} has the label "{label}".{hint}')
    return iri  # the caller says that nothing has it


def _only(source: Source, label: str, kinds: str, role: Role) -> str | None:
    """Letter case counts only where it tells two apart."""
    for found in labelled(source, label, source.profile.language):
        if len(meant := sorted(role(source, found))) > 1:
            shown = some_of(map(titled(source, meant[:11], source.names).show, meant), 10)
            raise KgmlError(
                f'{len(meant):,} {kinds} have the label "{label}": {shown}.'
                " Give the identifier of one."
            )
        if meant:
            return meant[0]
    return None


def labelled(source: Source, label: str, language: str | None) -> tuple[list[str], list[str]]:
    """The IRIs that have this label, and those that have it in any letter case.

    A server can only look up whole literals, so it is asked for the usual cases and tags.
    """
    graph, folded = source.graph, label.casefold()
    found: list[tuple[str, str | None]] = []
    for predicate in TITLE_PREDICATES:
        owners, texts = graph.pairs(predicate)
        usable = np.flatnonzero(graph.is_literal[texts] & ~graph.is_blank[owners])
        for row, term in zip(usable.tolist(), graph.terms_of(texts[usable]), strict=True):
            if folded in term.casefold():
                text = string_of(term, language) or string_of(term, ENGLISH)
                found.append((graph.terms[owners[row]], text))
    if server := source.origin.server:
        cases = sorted({label, label.lower(), label.capitalize(), label.title()})
        rows = server.answer(label_search(cases, usual_tags(language), TITLE_PREDICATES))
        found += [(iri or "", string_of(term or "", None)) for iri, term in rows]
    exact = {iri for iri, text in found if text == label}
    return sorted(exact), sorted({iri for iri, text in found if (text or "").casefold() == folded})


def usual_tags(language: str | None) -> list[str]:
    return sorted({language or ENGLISH, ENGLISH, EVERY_LANGUAGE, ""})


def label_search(texts: Sequence[str], tags: Sequence[str], predicates: Iterable[str]) -> str:
    """A SELECT of what has one of the texts, whole and with one of the tags, and of that term."""
    terms = [literal(text, language=tag) for text in texts for tag in tags]
    spelled = [escaped(term) for term in terms if is_writable(term)]
    if "" in tags:  # to some servers, this is another term
        spelled += [f"{escaped(literal(text))}^^<{STRING}>" for text in texts]
    searches = (
        f"{{ VALUES ?label {{ {' '.join(spelled)} }} ?term <{predicate}> ?label }}"
        for predicate in predicates
    )
    return filled("labelled", searches=" UNION ".join(searches))


def _classes(source: Source, iris: Sequence[str]) -> list[str]:
    """Those that have a member or a subclass."""
    profile = source.profile
    downwards = (Step(profile.type_predicate), *profile.class_hierarchy[:1])
    steps = [source.step_id(step.reversed) for step in downwards]
    return [iris[i] for i in distinct(source.count(source.locate(iris), steps).owner).tolist()]


def predicates_of(source: Source, iris: Sequence[str]) -> list[str]:
    """Those that are predicates of the source, and the direct predicates of its properties."""
    iris = [iri for iri in iris if not is_item(iri)]
    claims: list[Term] = source.graph.terms_of(
        source.follow(source.locate(iris), Step(DIRECT_CLAIM))[1]
    )
    possible = {*claims, *(direct_predicate(iri) or iri for iri in iris)}
    return list(filter(source.has_predicate, sorted(possible)))
