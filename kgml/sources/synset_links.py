"""Joining the identifiers under which synsets are published to the synsets of `wordnet`.

Those of WordNet 3.0 name one synset each. DBpedia links to WordNet 2.0, whose identifiers hold a
word and the number of its sense, and many senses were renumbered for 3.0. So that number is never
trusted: a word with one sense is that synset, and one with several is under what all of them are
under. A published mapping among the sources settles the rest.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from kgml._util.text import counted
from kgml.messages import Note, Topic, some_of
from kgml.rdf.graph import Graph, Triple
from kgml.rdf.paths import Step
from kgml.rdf.terms import local_name, text_of
from kgml.rdf.vocabulary import EXACT_MATCH, HYPERNYM, LABEL, PREFIXES, SKOS, WN, WORDNET_NODES

SYNSET = WORDNET_NODES["synset"]
PUBLISHED_PREFIXES = {
    "wn20": "http://www.w3.org/2006/03/wn/wn20/instances/",
    "wn30": "http://purl.org/vocabularies/princeton/wn30/",
}
_WN20, _WN30 = (f"{namespace}synset-" for namespace in PUBLISHED_PREFIXES.values())
_PRINCETON = "http://wordnet-rdf.princeton.edu/"
_YAGO = (PREFIXES["yago"], "http://yago-knowledge.org/resource/wordnet_")
_REPLACES = PREFIXES["dct"] + "replaces"  # in a mapping, from 3.0 to 2.0

_PARTS_OF_SPEECH = {
    "noun": "n", "verb": "v", "adjective": "a", "adjectivesatellite": "a", "adverb": "r",
}  # fmt: skip
_BY_WORD = re.compile(rf".*?/synset-(.+)-({'|'.join(_PARTS_OF_SPEECH)})-([1-9][0-9]{{0,2}})")
_BY_OFFSET = re.compile(rf"{re.escape(_PRINCETON)}(p?wn3[01]|id)/([0-9]{{8,9}})-([nvasr])")
_YAGO_NOUN = re.compile(r"(.+?)_?1([0-9]{8})")


class Meaning(NamedTuple):
    """What is certain of an identifier. With neither, nothing is."""

    synset: str | None = None
    above: tuple[str, ...] = ()


def join_synsets(graph: Graph, unseen: bool) -> list[Note]:
    """Tie the identifiers in the graph to its synsets, and say how many links that joins.

    If links may come that are `unseen` as yet, as from a server, DBpedia's are all tied too.
    """
    links = _links_to_identifiers(graph)
    if not links and not unseen:
        return []
    synsets = _Synsets(graph)
    meanings = {iri: synsets.meaning(iri) for iri in chain(links, synsets.in_dbpedia() * unseen)}
    graph.add(_triples(meanings))
    return [_note(links, meanings, synsets.is_mapped)] if links.total() else []


def is_identifier(iri: str) -> bool:
    if iri.startswith(_YAGO):
        return _YAGO_NOUN.fullmatch(local_name(iri)) is not None
    return iri.startswith((_WN20, _WN30)) or _BY_OFFSET.fullmatch(iri) is not None


def _links_to_identifiers(graph: Graph) -> Counter[str]:
    """How many lead to each identifier that is in more than a mapping."""
    starts = (_WN20, _WN30, _PRINCETON, *_YAGO)
    iris = sorted(iri for iri in graph.terms if iri.startswith(starts) and is_identifier(iri))
    owner, step, size = graph.degrees(graph.find(iris))
    used = step // 2 != graph.step_id(Step(_REPLACES)) // 2
    sizes = np.bincount(owner[used], (size * (step % 2))[used], len(iris))
    return Counter({iris[i]: int(sizes[i]) for i in np.unique(owner[used]).tolist()})


def _triples(meanings: dict[str, Meaning]) -> Iterator[Triple]:
    for iri, (synset, above) in meanings.items():
        yield from [(iri, EXACT_MATCH, synset)] if synset else []
        yield from ((iri, HYPERNYM, each) for each in above)


def _note(links: Counter[str], meanings: dict[str, Meaning], is_mapped: bool) -> Note:
    ranked = [iri for iri, size in links.most_common() if size]
    vague = [iri for iri in ranked if meanings[iri].above]
    lost = [iri for iri in ranked if meanings[iri] == Meaning()]

    def size(iris: Iterable[str]) -> int:
        return sum(map(links.__getitem__, iris))

    exact = links.total() - size(vague + lost)
    fact = f"Joined {exact:,} of {counted(links.total(), 'link')} to a synset of WordNet 3.0."
    if vague:
        fact += (
            f" {size(vague):,} name a word with several senses, whose numbers may have changed,"
            f" and are only under what all its senses are under: {some_of(map(local_name, vague))}."
        )
    if lost:
        fact += f" {size(lost):,} are not joined: {some_of(map(local_name, lost))}."
    advice = "A mapping by dct:replaces from WordNet 3.0 to 2.0, as another source, joins more."
    helps = not is_mapped and any(iri.startswith(_WN20) for iri in vague + lost)
    return Note(fact, *[advice] * helps, topic=Topic.LEFT_OUT if vague or lost else Topic.CAUTION)


class _Synsets:
    """Those of WordNet 3.0, as the graph has them."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._by_offset = {
            text_of(code).replace("s", "a"): synset
            for synset, code in self._pairs(PREFIXES["dct"] + "identifier")
        }
        self._words: dict[str, list[str]] = defaultdict(list)  # as identifiers spell them
        self._senses: dict[tuple[str, str], set[str]] = defaultdict(set)
        for synset, label in chain(self._pairs(LABEL), self._pairs(SKOS + "altLabel")):
            word = re.sub("[^A-Za-z0-9-]", "_", text_of(label))
            self._words[synset].append(word)
            self._senses[word.lower(), _part_of_speech(synset)].add(synset)
        self._parents: dict[str, list[str]] = defaultdict(list)
        for synset, parent in chain(self._pairs(HYPERNYM), self._pairs(WN + "instance_hypernym")):
            self._parents[synset] += [parent] * parent.startswith(SYNSET)
        self._replaced_by: dict[str, list[str]] = defaultdict(list)
        for new, old in self._pairs(_REPLACES, _WN30):
            self._replaced_by[old].append(new)
        self.is_mapped = bool(self._replaced_by)
        self._ancestors: dict[str, set[str]] = {}

    def meaning(self, iri: str) -> Meaning:
        if iri.startswith(_WN20):
            return self._of_version_2(iri)
        return Meaning(self._of_version_3(iri))

    def in_dbpedia(self) -> list[str]:
        """The identifiers that DBpedia may use: those of nouns in WordNet 2.0 and in YAGO."""
        found = {*self._replaced_by}
        for code, synset in self._by_offset.items():
            if code.endswith("n"):
                words = self._words[synset]
                name = "".join(part.capitalize() for part in re.split("[_-]", words[0]))
                found.add(f"{PREFIXES['yago']}{name}1{code[:8]}")
                for word in words:
                    numbers = range(1, len(self._senses[word.lower(), "n"]) + 1)
                    found.update(f"{_WN20}{word}-noun-{number}" for number in numbers)
        return sorted(found)

    def _of_version_2(self, iri: str) -> Meaning:
        if mapped := set(map(self._of_version_3, self._replaced_by.get(iri, ()))):
            senses, number = set(filter(None, mapped)) if all(mapped) else set(), 1
        else:
            senses, _, number = self._senses_in(iri)
        if number > len(senses):  # so the word has lost a sense, which may be this one
            return Meaning()
        if len(senses) == 1:
            return Meaning(min(senses))
        shared = set.intersection(*map(self._above, senses))
        lowest = shared.difference(*map(self._above, shared))
        # That a noun is an entity is no news.
        return Meaning(above=tuple(sorted(each for each in lowest if self._parents[each])))

    def _of_version_3(self, iri: str) -> str | None:
        if iri.startswith(_WN30):
            senses, word, number = self._senses_in(iri)
            found = [synset for synset in senses if self._words[synset][0] == word]
            if len(set(map(_is_satellite, senses))) > 1:  # NLTK may number the two kinds apart
                satellite = "-adjectivesatellite-" in iri
                found = [synset for synset in found if _is_satellite(synset) == satellite]
            else:
                found = [synset for synset in found if int(synset.rpartition("-")[2]) == number]
            return found[0] if len(found) == 1 else None
        if parts := _BY_OFFSET.fullmatch(iri):  # WordNet 3.1 has other offsets
            code = f"{parts[2]}-{parts[3].replace('s', 'a')}"
            return self._by_offset.get(code) if parts[1].endswith("30") else None
        if parts := _YAGO_NOUN.fullmatch(local_name(iri).removeprefix("wordnet_")):
            synset = self._by_offset.get(f"{parts[2]}-n")
            if synset and _letters(parts[1]) in map(_letters, self._words[synset]):
                return synset
        return None

    def _senses_in(self, iri: str) -> tuple[set[str], str, int]:
        """All the senses of an identifier's word, the word, and the number that it gives."""
        if not (parts := _BY_WORD.fullmatch(iri)):
            return set(), "", 1
        word, kind, number = parts.groups()
        return self._senses.get((word.lower(), _PARTS_OF_SPEECH[kind]), set()), word, int(number)

    def _above(self, synset: str) -> set[str]:
        if synset not in self._ancestors:
            found = self._ancestors[synset] = set(self._parents[synset])  # two verbs form a cycle
            found.update(*map(self._above, self._parents[synset]))
        return self._ancestors[synset]

    def _pairs(self, predicate: str, start: str = SYNSET) -> list[tuple[str, str]]:
        subjects, values = map(self._graph.terms_of, self._graph.pairs(predicate))
        return [pair for pair in zip(subjects, values, strict=True) if pair[0].startswith(start)]


def _part_of_speech(synset: str) -> str:
    return synset.rsplit("-", 2)[1].replace("s", "a")


def _is_satellite(synset: str) -> bool:
    return synset.rsplit("-", 2)[1] == "s"


def _letters(word: str) -> str:
    return "".join(filter(str.isalnum, word)).lower()
