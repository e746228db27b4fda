"""Published identifiers of synsets, on a made-up wordnet that stands in the cache."""

import gzip
import json
from pathlib import Path

import pytest

import kgml
from kgml.rdf.vocabulary import EXACT_MATCH, HYPERNYM, PREFIXES, WN
from kgml.sources import wordnet
from kgml.sources.cache import cache_folder
from kgml.sources.synset_links import PUBLISHED_PREFIXES, SYNSET
from tests.graphs import EX
from tests.servers import oxigraph

WN20, WN30 = (f"{namespace}synset-" for namespace in PUBLISHED_PREFIXES.values())
LINK = PREFIXES["dbp"] + "wordnet_type"
PARENTS = {
    "entity-n-01": None,
    "causal_agent-n-01": "entity-n-01",
    "artifact-n-01": "entity-n-01",
    **dict.fromkeys(["person-n-01", "virus-n-01", "catalyst-n-01"], "causal_agent-n-01"),
    **dict.fromkeys(["poet-n-01", "actor-n-01", "actor-n-02", "boxer-n-01"], "person-n-01"),
    **dict.fromkeys(["movie-n-01", "road-n-01", "tower-n-01", "boxer-n-02"], "artifact-n-01"),
    "homer-n-01": "poet-n-01",  # an instance
}
OFFSETS = {name: f"{number:08}" for number, name in enumerate(PARENTS)}
AGENTS, THINGS = ("poet", "virus", "actor", "homer"), ("movie", "road", "boxer")


@pytest.fixture(autouse=True)
def small_wordnet(tmp_path, monkeypatch):
    monkeypatch.setenv("KGML_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    lines = [f"@prefix {name}: <{iri}> ." for name, iri in wordnet._PREFIXES.items()]
    for name, parent in PARENTS.items():
        word, up = name[:-5].replace("_", " "), "instance_" * name.startswith("homer")
        lines.append(
            f'synset:{name} a ontolex:LexicalConcept; rdfs:label "{word}"@en;'
            f' dct:identifier "{OFFSETS[name]}-n"'
            + (f"; wn:{up}hypernym synset:{parent} ." if parent else " .")
        )
    path = cache_folder("wordnet") / wordnet._FILE
    path.write_bytes(gzip.compress("\n".join(lines).encode()))


def write(name, triples):
    with Path(name).open("w") as file:
        file.writelines("<{}> <{}> <{}> .\n".format(*triple) for triple in triples)
    return name


def typed_things():
    """Its entities come in two classes, and a newcomer has a synset that none of them has."""
    triples = [(EX + "new", LINK, f"{WN20}catalyst-noun-1")]
    for i in range(70):
        word = (AGENTS + THINGS)[i % 7]
        triples += [(f"{EX}e{i}", LINK, f"{WN20}{word}-noun-1")]
        triples += [
            (f"{EX}e{i}", PREFIXES["rdf"] + "type", EX + ("Thing", "Agent")[word in AGENTS])
        ]
    return write("things.nt", triples)


def joined(identifier, *more):
    source = kgml.open_source(write("link.nt", [(EX + "e", LINK, identifier), *more]), "wordnet")
    ties = (triple for triple in source.graph if triple[0] == identifier)
    return {(predicate, value.removeprefix(SYNSET)) for _, predicate, value in ties}


@pytest.mark.parametrize(
    ("identifier", "expected"),
    [
        (WN20 + "causal_agent-noun-1", {(EXACT_MATCH, "causal_agent-n-01")}),
        (WN20 + "Homer-noun-1", {(EXACT_MATCH, "homer-n-01")}),
        (WN20 + "actor-noun-1", {(HYPERNYM, "person-n-01")}),
        (WN20 + "boxer-noun-1", set()),
        (WN20 + "poet-noun-2", set()),
        (WN20 + "poet-verb-1", set()),
        (WN20 + "nonsense", set()),
        (WN30 + "boxer-noun-2", {(EXACT_MATCH, "boxer-n-02")}),
        (f"{PREFIXES['yago']}Boxer1{OFFSETS['boxer-n-01']}", {(EXACT_MATCH, "boxer-n-01")}),
        (f"{PREFIXES['yago']}Route1{OFFSETS['boxer-n-01']}", set()),
        (
            f"http://yago-knowledge.org/resource/wordnet_causal_agent_1{OFFSETS['causal_agent-n-01']}",
            {(EXACT_MATCH, "causal_agent-n-01")},
        ),
        (
            f"http://wordnet-rdf.princeton.edu/pwn30/{OFFSETS['road-n-01']}-n",
            {(EXACT_MATCH, "road-n-01")},
        ),
        (f"http://wordnet-rdf.princeton.edu/id/{OFFSETS['road-n-01']}-n", set()),
    ],
)
def test_only_what_is_certain_is_joined(identifier, expected):
    assert joined(identifier) == expected


def test_a_mapping_settles_a_sense_whose_number_changed():
    old = WN20 + "boxer-noun-1"
    mapping = WN30 + "boxer-noun-2", PREFIXES["dct"] + "replaces", old
    assert joined(old, mapping) == {(EXACT_MATCH, "boxer-n-02")}


def test_links_are_counted(caplog):
    words = ["poet"] * 4 + ["actor"] * 2 + ["boxer"]
    links = [(f"{EX}e{i}", LINK, f"{WN20}{word}-noun-1") for i, word in enumerate(words)]
    kgml.open_source(write("links.nt", links), kgml.open_source("wordnet"))
    [note] = caplog.messages
    assert "Joined 4 of 7 links" in note and "2 name a word with several senses" in note
    assert "1 are not joined: synset-boxer-noun-1." in note


def test_a_graph_with_no_identifier_gets_no_triple():
    alone = len(kgml.open_source("wordnet").graph)
    other = write("other.nt", [(EX + "a", EX + "p", EX + "b")])
    assert len(kgml.open_source(other, "wordnet").graph) == alone + 1


def learned(*places):
    source = kgml.open_source(*places)
    task = kgml.make_task(source, target="rdf:type", only=[EX + "Agent", EX + "Thing"])
    return source, task, kgml.learn(source, task)


def test_a_rule_climbs_from_the_links_to_causal_agent(caplog):
    source, task, model = learned(typed_things(), "wordnet")
    assert "no node" not in caplog.text
    assert not task.notes  # so no synset was taken for an entity
    assert model.run.scores["training_accuracy"] == 1 and model.predictor.leaves == 2
    assert "dbp:wordnet_type under synset:causal_agent-n-01" in model.to_text()
    assert kgml.predict(model, source, [EX + "new"]).labels == [EX + "Agent"]
    assert kgml.verify(model, source, [*task.entities[:8], EX + "new"], ["sparql", "shacl"]).agrees
    with oxigraph(["things.nt"]) as url:
        assert learned(url, "wordnet")[2].predictor == model.predictor


def test_a_snapshot_climbs_only_what_it_pulled():
    source, task, model = learned(typed_things(), "wordnet")
    kgml.pull(source, task, "pulled.nt")
    assert learned("pulled.nt")[2].predictor == model.predictor

    with Path("pulled.nt").open() as file:
        first, *triples = file
    header = json.loads(first[first.index("{") :])
    header["hierarchies"] = header["hierarchies"][:1]
    with Path("older.nt").open("w") as file:
        file.writelines([first[: first.index("{")], json.dumps(header), "\n", *triples])
    assert WN + "instance_hypernym" not in learned("older.nt")[2].to_sparql()
