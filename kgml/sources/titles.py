"""Titles: the rdfs:labels by which terms are shown."""

from collections.abc import Sequence

from kgml.rdf.paths import Step
from kgml.rdf.terms import is_literal, local_name, split_literal
from kgml.rdf.text import in_language
from kgml.rdf.vocabulary import LABEL
from kgml.sources.base import Source

MAX_TITLES = 5000  # that one job looks up


def titles_of(source: Source, iris: Sequence[str]) -> dict[str, str]:
    """For those IRIs whose rdfs:label says more than their local name."""
    language = source.profile.language or "en"
    owner, nodes = source.follow(source.locate(iris), Step(LABEL), source.profile.language)
    found: dict[str, list[tuple[bool, str]]] = {}
    for position, term in zip(owner.tolist(), source.graph.terms_of(nodes), strict=True):
        if is_literal(term):
            text, _, tag = split_literal(term)
            if in_language(tag, source.profile.language):
                found.setdefault(iris[position], []).append((not in_language(tag, language), text))

    def letters(text: str) -> str:
        return "".join(filter(str.isalnum, text)).casefold()

    best = {iri: min(texts)[1] for iri, texts in sorted(found.items())}
    return {
        iri: text for iri, text in best.items() if letters(text) not in letters(local_name(iri))
    }
