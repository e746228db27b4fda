"""Titles: the labels, such as rdfs:label, by which terms are shown."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from kgml.messages import offering
from kgml.rdf.names import Names, is_code, is_serial
from kgml.rdf.paths import Step
from kgml.rdf.terms import is_blank, is_literal, local_name, split_literal
from kgml.rdf.text import EVERY_LANGUAGE, in_language
from kgml.rdf.vocabulary import COLUMN, LABEL, PREFIXES, SKOS
from kgml.rdf.wikibase import DIRECT_CLAIM, property_of
from kgml.sources.base import Source

TITLE_PREDICATES = (LABEL, SKOS + "prefLabel", PREFIXES["schema"] + "name")  # the best first
ENGLISH = "en"


def titled(source: Source, iris: Iterable[str], own: Names | None = None) -> Names:
    """Names that show these IRIs: the source's, or else a model's `own` with what they lack."""
    shown = list(dict.fromkeys(iris))
    if own is None:
        return replace(source.names.covering(shown), titles=titles_of(source, shown))
    titles = titles_of(source, [iri for iri in shown if iri not in own.titles])
    names = own.with_prefixes({**source.names.prefixes, **own.prefixes})
    return replace(names, titles={**titles, **own.titles})


def codes_titled(source: Source, iris: Iterable[str]) -> Names:
    """Names for a message, which coin no prefix, and give a label only to a code."""
    return with_codes(source.names, source, iris)


def with_codes(names: Names, source: Source, iris: Iterable[str]) -> Names:
    """The names, and the source's titles for those of the IRIs that are codes."""
    lacking = (iri for iri in iris if is_code(iri) and iri not in names.titles)
    return replace(names, titles={**titles_of(source, lacking), **names.titles})


def in_message(source: Source, iri: str) -> str:
    """Its short name, after its label if it is a code."""
    return codes_titled(source, [iri]).show(iri)


def suggestion(source: Source, iri: str, known: Iterable[str]) -> str:
    """As `Names.suggestion`, with the label of each code that it offers."""
    near = source.names.nearest(iri, known)
    return offering(map(codes_titled(source, near).show, near))


def titles_of(source: Source, iris: Iterable[str]) -> dict[str, str]:
    """For those IRIs whose label says more than their local name. A server is asked in batches."""
    named = (iri for iri in iris if not (is_literal(iri) or is_blank(iri)))
    asked = sorted({iri for iri in named if iri and not iri.startswith(COLUMN)})
    language = source.profile.language
    found = _labels(source, asked, [LABEL], language)
    # A code says nothing by itself, so it is worth looking further.
    if codes := [iri for iri in asked if iri not in found and is_code(iri)]:
        owners = {iri: property_of(iri) or iri for iri in codes}
        for iri, owner in _links(source, codes, [Step(DIRECT_CLAIM, inverse=True)], None)[0]:
            owners[iri] = owner
        for wanted in dict.fromkeys([language, language and ENGLISH]):
            lacking = {iri: (iri, owner) for iri, owner in owners.items() if iri not in found}
            places = sorted({place for pair in lacking.values() for place in pair})
            labels = _labels(source, places, TITLE_PREDICATES, wanted)
            found |= {
                iri: labels[place]
                for iri, pair in lacking.items()
                for place in reversed(pair)
                if place in labels
            }
    return {iri: text for iri, text in sorted(found.items()) if _says_more(text, iri)}


def _labels(
    source: Source, iris: Sequence[str], predicates: Sequence[str], language: str | None
) -> dict[str, str]:
    """Each IRI's best label: in the language, or else in one that serves for all."""
    preferred = language or ENGLISH
    found: dict[str, list[tuple[bool, int, bool, bool, str]]] = {}
    for rank, links in enumerate(_links(source, iris, list(map(Step, predicates)), language)):
        for iri, term in links:
            text, _, tag = split_literal(term) if is_literal(term) else ("", "", None)
            if text.strip() and in_language(tag, language):
                foreign, general = not in_language(tag, preferred), tag in (None, EVERY_LANGUAGE)
                found.setdefault(iri, []).append((foreign, rank, general, tag != preferred, text))
    return {iri: " ".join(min(texts)[-1].split()) for iri, texts in found.items()}


def _links(
    source: Source, iris: Sequence[str], steps: Sequence[Step], language: str | None
) -> list[list[tuple[str, str]]]:
    """For each step, sorted pairs of IRI and the term that it leads to. One fetch serves all."""
    graph, nodes = source.graph, source.locate(iris)
    ids = np.array([source.step_id(step) for step in steps])
    source.fetch(np.repeat(nodes, len(ids)), np.tile(ids, len(nodes)), language)
    links = (graph.follow(nodes, step) for step in ids.tolist())
    return [
        sorted(zip(map(iris.__getitem__, owner.tolist()), graph.terms_of(ends), strict=True))
        for owner, ends in links
    ]


def _says_more(text: str, iri: str) -> bool:
    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text)).casefold()

    name = local_name(iri)
    if is_serial(iri):  # it is chance that the film 300 is in Q130011
        return letters(text) != letters(name)
    return letters(text) not in letters(name)
