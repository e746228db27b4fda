"""Makes the demo's extracts of WordNet: `python -m kgml.sources.wordnet_demo`."""

import re
from collections import Counter
from collections.abc import Iterator
from operator import methodcaller
from pathlib import Path
from typing import Any

from kgml.files import bundled, write_text
from kgml.rdf.vocabulary import PREFIXES
from kgml.sources.base import sampled
from kgml.sources.wordnet import (
    Statement,
    about_relations,
    about_synset,
    licence,
    load_corpus,
    write_turtle,
)

_KINDS = ("noun.animal", "noun.body", "noun.food", "noun.plant")
_OF_EACH_KIND = 200
_LINKS = {
    "member_holonyms": "wn:holo_member",
    "part_holonyms": "wn:holo_part",
    "part_meronyms": "wn:mero_part",
    "substance_holonyms": "wn:holo_substance",
    "substance_meronyms": "wn:mero_substance",
}
# A noun's own hypernyms would name its kind outright, so only those of its neighbours are kept.
_OF_A_NOUN = {"rdfs:label", "skos:definition", "wn:lexfile", *_LINKS.values()}
_OF_A_NEIGHBOUR = {"rdfs:label", "wn:hypernym"}
_PLACES = (
    "country.n.02", "american_state.n.01", "continent.n.01",
    "national_capital.n.01", "state_capital.n.01",
)  # fmt: skip
_PLACE_PREFIXES = {
    **{name: PREFIXES[name] for name in ("dct", "rdfs")},
    **{name: f"urn:kgml:{name}#" for name in ("kind", "place")},
}


def write_demo(folder: Path) -> None:
    title = "An extract of WordNet 3.0"
    write_turtle(sorted(_nouns()), folder / "wordnet-demo.ttl.gz", title)
    write_turtle(sorted(_places()), folder / "wordnet-places.ttl.gz", title, _PLACE_PREFIXES)
    write_text(folder / "wordnet-LICENSE.txt", licence())


def _places() -> Iterator[Statement]:
    """Countries, states, capitals and continents, and the places that they are part of, with every
    class and every such link that WordNet gives them."""
    kinds = set(map(load_corpus().synset, _PLACES))
    kinds |= _reached(kinds, "hyponyms")
    places = {place for kind in kinds for place in kind.instance_hyponyms()}
    places |= {whole for whole in _reached(places, "part_holonyms") if whole.instance_hypernyms()}
    kinds = {kind for place in places for kind in place.instance_hypernyms()}
    kinds |= _reached(kinds, "hypernyms")
    place_name, kind_name = _named(places, "place"), _named(kinds, "kind")
    for place, name in place_name.items():
        yield from ((name, "a", kind_name[kind]) for kind in place.instance_hypernyms())
        wholes = places.intersection(place.part_holonyms())
        yield from ((name, "dct:isPartOf", place_name[whole]) for whole in wholes)
    for kind, name in kind_name.items():
        yield from ((name, "rdfs:subClassOf", kind_name[above]) for above in kind.hypernyms())


def _reached(synsets: set[Any], link: str) -> set[Any]:
    return {other for synset in synsets for other in synset.closure(methodcaller(link))}


def _named(synsets: set[Any], prefix: str) -> dict[Any, str]:
    """Each by its first word, with its sense number where several share that."""
    words = {each: re.sub(r"[^\w-]", "", each.lemma_names()[0]) for each in synsets}
    uses = Counter(words.values())
    return {
        each: f"{prefix}:{word}" + f"_{int(each.name()[-2:])}" * (uses[word] > 1)
        for each, word in words.items()
    }


def _nouns() -> Iterator[Statement]:
    """Nouns of four kinds that have a part, member or substance link, and where those lead."""
    corpus = load_corpus()
    by_kind: dict[str, list[str]] = {kind: [] for kind in _KINDS}
    for synset in corpus.all_synsets("n"):
        if synset.lexname() in by_kind and any(getattr(synset, link)() for link in _LINKS):
            is_group_or_name = synset.member_meronyms() or synset.instance_hypernyms()
            if not is_group_or_name and not synset.hyponyms():
                by_kind[synset.lexname()].append(synset.name())
    nouns = {corpus.synset(n) for names in by_kind.values() for n in sampled(names, _OF_EACH_KIND)}
    near = {other for noun in nouns for link in _LINKS for other in getattr(noun, link)()} - nouns
    near |= {above for synset in near for above in synset.closure(methodcaller("hypernyms"))}
    for synsets, kept in ((nouns, _OF_A_NOUN), (near, _OF_A_NEIGHBOUR)):
        yield from (each for synset in synsets for each in about_synset(synset) if each[1] in kept)
    yield from (each for each in about_relations() if each[1] == "rdfs:label")


if __name__ == "__main__":
    write_demo(bundled("ontologies"))
