"""Makes the demo's extract of WordNet: `python -m kgml.sources.wordnet_demo`."""

from collections.abc import Iterator
from operator import methodcaller
from pathlib import Path

from kgml.files import bundled, write_text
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


def write_demo(folder: Path) -> None:
    write_turtle(sorted(_statements()), folder / "wordnet-demo.ttl.gz", "An extract of WordNet 3.0")
    write_text(folder / "wordnet-LICENSE.txt", licence())


def _statements() -> Iterator[Statement]:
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
