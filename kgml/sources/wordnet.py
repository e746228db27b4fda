"""NLTK's WordNet as RDF, in the OntoLex and Global WordNet vocabularies."""

import gzip
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from kgml._util.progress import track
from kgml.files import FilePath, writing
from kgml.messages import KgmlError, Note, warn
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names
from kgml.rdf.vocabulary import PREFIXES, WORDNET_NODES
from kgml.sources.base import Profile
from kgml.sources.cache import cache_folder
from kgml.sources.memory import MemorySource
from kgml.sources.rdf_files.loading import load_rdf
from kgml.sparql.engine import Engine

_FILE, _INDEX = "wordnet-1.ttl.gz", "index-1"  # the number goes up when the triples change
_SYNSETS = 117_659  # in WordNet 3.0; only for showing progress
_PREFIXES = {
    **{name: PREFIXES[name] for name in ("dct", "ontolex", "owl", "rdfs", "skos", "wn")},
    **WORDNET_NODES,
}
_PARTS_OF_SPEECH = {
    "n": "noun", "v": "verb", "a": "adjective", "s": "adjective_satellite", "r": "adverb",
}  # fmt: skip
# NLTK's methods, and the Global WordNet relations that they give.
_RELATIONS = {
    "hypernyms": "hypernym",
    "hyponyms": "hyponym",
    "instance_hypernyms": "instance_hypernym",
    "instance_hyponyms": "instance_hyponym",
    "member_holonyms": "holo_member",
    "member_meronyms": "mero_member",
    "part_holonyms": "holo_part",
    "part_meronyms": "mero_part",
    "substance_holonyms": "holo_substance",
    "substance_meronyms": "mero_substance",
    "topic_domains": "domain_topic",
    "in_topic_domains": "has_domain_topic",
    "region_domains": "domain_region",
    "in_region_domains": "has_domain_region",
    "usage_domains": "exemplifies",
    "in_usage_domains": "is_exemplified_by",
    "attributes": "attribute",
    "entailments": "entails",
    "causes": "causes",
    "also_sees": "also",
    "verb_groups": "similar",
    "similar_tos": "similar",
}
_INVERSES = list(_RELATIONS.values())[:16]  # in pairs
_SENSE_RELATIONS = _RELATIONS | {
    "antonyms": "antonym",
    "derivationally_related_forms": "derivation",
    "pertainyms": "pertainym",
}
# What each relation leads to, as a tree shows it: "has some whole (wn:holo_part)".
_PLAIN_WORDS = {
    "holo_member": "group",
    "holo_part": "whole",
    "mero_part": "component",
    "holo_substance": "product",
    "mero_substance": "ingredient",
}

Statement = tuple[str, str, str]  # three terms in Turtle


class WordNetSource(MemorySource):
    """All of WordNet. A query reads an index on disk, and so needs no triples in memory."""

    def __init__(self, refresh: bool = False) -> None:
        super().__init__("wordnet", Graph(), Names().with_prefixes(_PREFIXES), Profile())
        del self.graph
        self._file = wordnet_file(refresh)

    @cached_property
    def graph(self) -> Graph:  # type: ignore[override]
        graph = Graph()
        load_rdf(self._file, graph)
        return graph

    def _make_engine(self) -> Engine:
        return Engine.kept(self._file, self._file.with_name(_INDEX))


def load_corpus() -> Any:
    """NLTK's reader of WordNet. A missing corpus is downloaded, unless KGML_OFFLINE is set."""
    import nltk
    from nltk.corpus import wordnet

    try:
        wordnet.ensure_loaded()
    except LookupError as error:
        if not os.environ.get("KGML_OFFLINE"):
            warn(Note("Downloading NLTK's WordNet corpus (11 MB)."))
            if nltk.download("wordnet", quiet=True):
                return wordnet
        raise KgmlError(
            "NLTK's WordNet corpus is missing, and could not be downloaded. Run `python -m"
            " nltk.downloader wordnet` with a network, or set NLTK_DATA to a folder that has it."
        ) from error
    return wordnet


def wordnet_file(refresh: bool = False) -> Path:
    """All of WordNet as a Turtle file in the cache, which is made on first use."""
    path = cache_folder("wordnet") / _FILE
    if refresh or not path.exists():
        synsets = track(load_corpus().all_synsets(), "Turning WordNet into RDF, once", _SYNSETS)
        write_turtle(statements(synsets), path, "WordNet as RDF")
        shutil.rmtree(path.with_name(_INDEX), ignore_errors=True)
    return path


def statements(synsets: Iterable[Any]) -> Iterator[Statement]:
    """The synsets, with their senses and words."""
    yield from about_relations()
    words = set()
    for synset in synsets:
        yield from about_synset(synset)
        for lemma in synset.lemmas():
            sense, word = _sense(lemma), f"{lemma.name()}-{synset.pos().replace('s', 'a')}"
            yield sense, "a", "ontolex:LexicalSense"
            yield sense, "ontolex:isLexicalizedSenseOf", _synset(synset)
            for relation, other in _related(lemma, _SENSE_RELATIONS):
                yield sense, relation, _sense(other)
            entry, form = _iri("word", word), _iri("form", word)
            yield entry, "ontolex:sense", sense
            if word not in words:
                words.add(word)
                yield entry, "a", "ontolex:LexicalEntry"
                yield entry, "ontolex:canonicalForm", form
                yield form, "ontolex:writtenRep", _english(lemma.name().replace("_", " "))


def about_relations() -> Iterator[Statement]:
    for one, other in zip(_INVERSES[::2], _INVERSES[1::2], strict=True):
        yield f"wn:{one}", "owl:inverseOf", f"wn:{other}"
    for relation, words in _PLAIN_WORDS.items():
        yield f"wn:{relation}", "rdfs:label", _english(words)


def about_synset(synset: Any) -> Iterator[Statement]:
    node = _synset(synset)
    first, *others = (_english(name.replace("_", " ")) for name in synset.lemma_names())
    yield node, "a", "ontolex:LexicalConcept"
    yield node, "rdfs:label", first
    yield from ((node, "skos:altLabel", other) for other in others)
    yield node, "dct:identifier", f'"{synset.offset():08}-{synset.pos()}"'
    yield node, "wn:partOfSpeech", f"wn:{_PARTS_OF_SPEECH[synset.pos()]}"
    yield node, "wn:lexfile", f'"{synset.lexname()}"'
    yield node, "skos:definition", _english(synset.definition())
    yield from ((node, "skos:example", _english(example)) for example in synset.examples())
    for relation, other in _related(synset, _RELATIONS):
        yield node, relation, _synset(other)


def write_turtle(
    triples: Iterable[Statement],
    path: FilePath,
    title: str,
    prefixes: Mapping[str, str] = _PREFIXES,
) -> None:
    """Write gzipped Turtle that carries Princeton's notice, the same bytes every time."""
    notice = [f"{title}, made by kgml from NLTK's corpus.", "", *licence().splitlines()]
    lines = [f"# {line}".rstrip() for line in notice]
    lines += [f"@prefix {name}: <{iri}> ." for name, iri in prefixes.items()]
    lines += [f"{subject} {predicate} {value} ." for subject, predicate, value in triples]
    with writing(path) as file:
        file.write(gzip.compress("\n".join([*lines, ""]).encode(), 6, mtime=0))


def licence() -> str:
    return str(load_corpus().license())


def _related(item: Any, relations: dict[str, str]) -> list[tuple[str, Any]]:
    found = [
        (f"wn:{name}", o) for method, name in relations.items() for o in getattr(item, method)()
    ]
    return sorted(found, key=repr)  # NLTK keeps them in sets


def _name(synset: Any) -> str:
    """dog-n-01 for NLTK's dog.n.01, since Oxigraph can't read two dots in a prefixed name."""
    return "-".join(synset.name().rsplit(".", 2))


def _synset(synset: Any) -> str:
    return _iri("synset", _name(synset))


def _sense(lemma: Any) -> str:
    return _iri("sense", f"{_name(lemma.synset())}-{lemma.name()}")


def _iri(kind: str, name: str) -> str:
    return f"<{_PREFIXES[kind]}{quote(name, safe=chr(39))}>"


def _english(text: str) -> str:
    return '"{}"@en'.format(text.replace("\\", r"\\").replace('"', r"\""))
