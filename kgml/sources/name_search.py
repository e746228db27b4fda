"""Asking a server what has certain names. Its indexes find only whole terms, so spellings are
guessed, and what they find is fetched."""

import re
from collections.abc import Iterable, Sequence
from itertools import compress

import numpy as np

from kgml._util.arrays import Ints, distinct
from kgml._util.progress import track
from kgml.rdf.paths import Step
from kgml.rdf.serializer import is_writable
from kgml.rdf.spelling import bare_name
from kgml.rdf.terms import split_literal
from kgml.rdf.vocabulary import PREFIXES, SKOS
from kgml.sources.base import Source
from kgml.sources.lookup import label_search, usual_tags
from kgml.sources.titles import TITLE_PREDICATES

ALIAS_PREDICATES = (
    SKOS + "altLabel",
    SKOS + "hiddenLabel",
    PREFIXES["foaf"] + "name",
    PREFIXES["dct"] + "title",
    PREFIXES["dc"] + "title",
    PREFIXES["schema"] + "alternateName",
    "https://schema.org/name",
    "https://schema.org/alternateName",
    "http://www.geneontology.org/formats/oboInOwl#hasExactSynonym",
)
DISAMBIGUATES = PREFIXES["dbo"] + "wikiPageDisambiguates"

_NAMING_WORDS = ("name", "title", "label")
_TEXTS_AT_ONCE = 250  # each has up to five tags, and Virtuoso takes 4,094 terms in a VALUES
_ENOUGH = 50  # labels, to tell which tags are in use
_LONGEST = 300  # characters of a name that is worth asking for
_WORD = re.compile(r"[^\W_]+(?:['\u2019][^\W_]+)*")
_SMALL_WORDS = re.compile(r"(?<=\w )(An?|And|As|At|By|For|From|In|Of|On|Or|The|To|With)(?= )")


def name_predicates(source: Source) -> list[str]:
    """Those of labels and aliases. A file's own, such as ex:title, count too."""
    known = (*TITLE_PREDICATES, *ALIAS_PREDICATES)
    if source.server:
        return list(filter(source.has_predicate, known))
    return sorted(p for p in source.graph.predicates if p in known or bare_name(p) in _NAMING_WORDS)


def fetch_named(source: Source, names: Iterable[str], guesses: Iterable[str]) -> Ints:
    """The nodes that a server has for the names or the guesses, with all their names fetched."""
    given = {name for name in names if 0 < len(name) <= _LONGEST}
    cases = {text for name in given for text in _cases(name)} - given
    pages = {f"{name} (disambiguation)" for name in given if name[-1] != ")"}
    lists = source.has_predicate(DISAMBIGUATES)
    found, seen, tags = set[str](), list[str](), usual_tags(source.profile.language)
    # Each literal costs a server time, so tags that none of many names has are not tried again.
    for texts in given, cases, _with_headlines(pages if lists else ()), _with_headlines(guesses):
        rows = _labelled(source, sorted(texts), tags, watched=texts is given)
        seen += [split_literal(label).language or "" for _, label in rows]
        tags = sorted(set(seen)) if len(seen) >= _ENOUGH else tags
        found.update((iri for iri, _ in rows), _spelled(source, texts))
    nodes = source.locate(sorted(found))
    if lists:  # the only way to the names that have a qualifier
        nodes = distinct(np.append(nodes, source.follow(nodes, Step(DISAMBIGUATES))[1]))
    fetch_names(source, nodes)
    return nodes


def fetch_names(source: Source, nodes: Ints) -> None:
    if source.server:
        steps = np.array([source.step_id(Step(each)) for each in name_predicates(source)], int)
        starts = np.repeat(nodes, len(steps))
        source.fetch(starts, np.tile(steps, len(nodes)), source.profile.language)


def _cases(name: str) -> list[str]:
    """The usual letter cases, and last a headline's. A qualifier keeps its own."""
    bare, bracket, rest = " ".join(name.replace("\u2019", "'").split()).partition(" (")
    title = _WORD.sub(lambda word: word[0].capitalize(), bare)
    headline = _SMALL_WORDS.sub(lambda word: word[0].lower(), title)
    cases = (bare, bare.lower(), bare.capitalize(), title, headline)
    return [each + bracket + rest for each in cases]


def _with_headlines(names: Iterable[str]) -> set[str]:
    return {text for name in names if len(name) <= _LONGEST for text in (name, _cases(name)[-1])}


def _labelled(
    source: Source, texts: Sequence[str], tags: Sequence[str], watched: bool
) -> list[tuple[str, str]]:
    """Each IRI with its label. If `watched`, the first batch is asked again when the run ends."""
    assert source.server
    predicates, found = name_predicates(source), []
    starts = range(0, len(texts) if predicates else 0, _TEXTS_AT_ONCE)
    for start in track(starts, "Asking for names", len(starts)):
        select = label_search(texts[start : start + _TEXTS_AT_ONCE], tags, predicates)
        rows = source.server.answer(select, watched and start == 0)
        found += [(iri or "", label or "") for iri, label in rows]
    return found


def _spelled(source: Source, texts: Iterable[str]) -> list[str]:
    """The IRIs that end in a text, in DBpedia's namespace or one that was declared."""
    if source.profile.unknown:  # a Wikibase numbers its entities
        return []
    spaces = {*source.names.prefixes.values()} - {*PREFIXES.values()} | {PREFIXES["dbr"]}
    endings = {text.replace(" ", "_").replace("?", "%3F").replace('"', "%22") for text in texts}
    iris = sorted(filter(is_writable, (space + each for space in spaces for each in endings)))
    return list(compress(iris, source.present(iris)))
