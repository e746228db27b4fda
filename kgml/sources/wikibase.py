"""Recognising a Wikibase, such as a Wikidata dump, and reading it by its conventions."""

from collections import Counter
from dataclasses import replace

from kgml._util.arrays import distinct
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term, literal, text_of
from kgml.rdf.text import string_of
from kgml.rdf.vocabulary import LABEL, OWL, PREFIXES, TYPE
from kgml.rdf.wikibase import (
    DIRECT_CLAIM,
    INSTANCE_OF,
    WIKIBASE,
    WIKIDATA,
    base_of,
    property_of,
    unknown_values,
)
from kgml.sources.base import MAX_COUNTED, Profile, Source
from kgml.sources.lookup import labelled, predicates_of
from kgml.sources.queries import filled
from kgml.sources.titles import ENGLISH

WIKIDATA_PREFIXES = {
    "p": f"{WIKIDATA}/prop/",
    "pq": f"{WIKIDATA}/prop/qualifier/",
    "ps": f"{WIKIDATA}/prop/statement/",
    "wikibase": WIKIBASE,
}
SIGNS = (DIRECT_CLAIM, PREFIXES["wdt"] + "P31")  # a server that has neither is no Wikibase

_SAME_AS, _SCHEMA = OWL + "sameAs", PREFIXES["schema"]
# Statement nodes say again, at length, what the direct predicates say.
_OF_STATEMENTS = ("P*", "direct-normalized/*", "qualifier/*", "reference/*", "statement/*")
_OF_PAGES = (_SCHEMA + "about", _SCHEMA + "dateModified", _SCHEMA + "version")
_BOOKKEEPING_CLASSES = (
    WIKIBASE, OWL, PREFIXES["ontolex"], _SCHEMA + "Article", _SCHEMA + "Dataset",
)  # fmt: skip
_SURVEYED = 10_000  # triples of a predicate, on a server


def wikidata_profile(plain: Profile) -> Profile:
    typed, above = (PREFIXES["wdt"] + number for number in ("P31", "P279"))
    profile = _without_statements(plain, WIKIDATA)
    return replace(
        profile,
        type_predicate=typed,
        class_hierarchy=(Step(above),),
        language=ENGLISH,
        redirect=_SAME_AS,
        ignored=(*profile.ignored, *_OF_PAGES, _SAME_AS, TYPE),
    )


def profile_of(source: Source, plain: Profile) -> Profile:
    """The `plain` profile, with as much of a Wikibase's conventions as fits the source."""
    if not (base := _base(source)):
        return plain
    profile = _without_statements(plain, base)
    typed = _predicate(source, base, INSTANCE_OF, "P31")
    classes = _objects(source, TYPE)
    others = (*_BOOKKEEPING_CLASSES, f"{base}/prop/novalue/")
    own = sum(size for each, size in classes.items() if not each.startswith(others))
    if own and _size(source, TYPE) * own >= _size(source, typed) * classes.total():
        return profile  # another graph, with some of a Wikibase's facts in it
    # In a Wikibase, owl:sameAs leads from a merged item. To another graph, it is a real link.
    merges = all(each.startswith(f"{base}/entity/") for each in _objects(source, _SAME_AS))
    above = _predicate(source, base, "subclass of", "P279")
    return replace(
        profile,
        type_predicate=typed or plain.type_predicate,
        class_hierarchy=(Step(above),) if typed and above else plain.class_hierarchy,
        language=ENGLISH if _is_in_english(source) else None,
        redirect=_SAME_AS if merges else None,
        ignored=(*profile.ignored, *_OF_PAGES, *[_SAME_AS] * merges, *[TYPE] * (not own)),
    )


def _without_statements(plain: Profile, base: str) -> Profile:
    ignored = (*(f"{base}/prop/{each}" for each in _OF_STATEMENTS), WIKIBASE + "*")
    return replace(plain, ignored=ignored, unknown=unknown_values(base))


def _base(source: Source) -> str | None:
    """Of the Wikibase that has the most direct predicates here."""
    predicates = list(source.graph.predicates)
    if source.server:
        predicates = list(filter(source.has_predicate, [*SIGNS, *filter(base_of, predicates)]))
        predicates += _objects(source, DIRECT_CLAIM) if DIRECT_CLAIM in predicates else []
    bases = Counter(filter(None, map(base_of, set(predicates))))
    return min(bases, key=lambda base: (-bases[base], base), default=None)


def _predicate(source: Source, base: str, label: str, number: str) -> str | None:
    """Each Wikibase numbers its own properties, so Wikidata's number serves only if unlabelled."""
    usual = f"{base}/prop/direct/{number}"
    if base == WIKIDATA:
        return usual
    found = predicates_of(source, labelled(source, label, ENGLISH)[1])
    if own := [each for each in found if base_of(each) == base]:
        return own[0] if len(own) == 1 else None
    named = source.locate([usual, property_of(usual) or usual])
    texts = source.graph.terms_of(source.follow(named, Step(LABEL), ENGLISH)[1])
    other = {(string_of(text, ENGLISH) or label).casefold() for text in texts} - {label}
    return None if other else usual


def _objects(source: Source, predicate: str) -> Counter[Term]:
    """How many triples have each: of those that are here, and of a server's first."""
    here = Counter(source.graph.terms_of(source.graph.pairs(predicate)[1]))
    return here + _surveyed(source, predicate, "?object")


def _surveyed(source: Source, predicate: str, expression: str) -> Counter[Term]:
    """How many of a server's first triples give each value of an expression in ?object."""
    parts = {"predicate": f"<{predicate}>", "expression": expression, "most": _SURVEYED}
    rows = source.server.answer(filled("some-objects", **parts)) if source.server else ()
    return Counter({term: int(text_of(size)) for term, size in rows if term and size})


def _size(source: Source, predicate: str | None) -> int:
    if not predicate:
        return 0
    there = source.server.count_triples(predicate, MAX_COUNTED) if source.server else 0
    return there + len(source.graph.pairs(predicate)[0])


def _is_in_english(source: Source) -> bool:
    """Whether to read only English. A dump has each label in many languages."""
    graph = source.graph
    labels = graph.terms_of(distinct(graph.pairs(LABEL)[1]))
    if any(label.endswith(f'"@{ENGLISH}') for label in labels):
        return True
    if source.server and source.server.count_triples(LABEL, _SURVEYED) == _SURVEYED:
        return True  # too many to go through, and English may come last
    return literal(ENGLISH) in _surveyed(source, LABEL, "LANG(?object)")
