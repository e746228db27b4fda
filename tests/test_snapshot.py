"""A snapshot gives, offline, what its origin gave."""

import gzip
from pathlib import Path

import pyoxigraph as ox
import pytest

import kgml
from kgml import FeatureSettings, KgmlError
from kgml.rdf.paths import AnyStep, Step
from kgml.snapshot import pull
from tests import awkward
from tests.awkward import EX, TASK, columns, learned, write
from tests.graphs import source_of
from tests.servers import oxigraph

FIXTURE = Path(__file__).parent / "fixtures" / "snapshot-1.nt"
QUERY = f"""SELECT ?entity ?label {{
    ?album <{EX}by> ?entity ; <{EX}format> ?label FILTER(!CONTAINS(STR(?album), "7")) }}"""
CASES = {
    "class": (TASK, FeatureSettings(depth=3)),
    "sample": ({"target": EX + "genre", "sample": 30}, FeatureSettings()),
    "query": ({"query": QUERY, "of_class": EX + "Act"}, FeatureSettings(depth=1)),
    "few labels": ({"target": EX + "from", "top": 2}, FeatureSettings()),
    "hidden": (TASK, FeatureSettings(exclude=("*wikiPage*", "form*", "str*"))),
    "budget": (TASK, FeatureSettings(budget=900)),
    "table": ({"labels": {f"{EX}act{i}": "ab"[i % 2] for i in range(75)}}, FeatureSettings()),
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    lines = awkward.facts(10_100) + awkward.ontology()
    return write(tmp_path_factory.mktemp("snapshot") / "all.nt", lines)


@pytest.fixture(scope="module")
def origin(path):
    return kgml.open_source(path, language="en", prefixes={"my": EX})


def snapshot_of(source, place, settings=None, **choices):
    size = pull(source, kgml.make_task(source, **choices or TASK), settings, place)
    snapshot = kgml.open_source(place)
    assert size == len(snapshot.graph)
    return snapshot


@pytest.mark.parametrize("case", CASES)
def test_the_same_model_is_learned_offline(origin, tmp_path, case):
    choices, settings = CASES[case]
    snapshot = snapshot_of(origin, tmp_path / "s.nt.gz", settings, **choices)
    assert kgml.make_task(snapshot, **choices) == kgml.make_task(origin, **choices)
    assert columns(snapshot, settings, **choices) == columns(origin, settings, **choices)
    for learner in ("tree", "bayes"):
        expected = learned(origin, learner, settings, **choices)
        assert learned(snapshot, learner, settings, **choices) == expected
    assert len(snapshot.graph) < 2000


def test_a_snapshot_of_dbpedia_keeps_its_profile(path, tmp_path, monkeypatch):
    monkeypatch.setenv("KGML_CACHE", str(tmp_path))
    with oxigraph([path]) as url:
        monkeypatch.setenv("KGML_DBPEDIA_URL", url)
        source = kgml.open_source("dbpedia", graph="", prefixes={"my": EX})
        snapshot = snapshot_of(source, tmp_path / "s.nt")
        expected = learned(source, "bayes")
    assert learned(snapshot, "bayes") == expected
    assert (snapshot.profile, snapshot.names) == (source.profile, source.names)
    assert (Step(EX + "country"), Step(EX + "country", inverse=True)) in snapshot.pulled.refused
    assert any(isinstance(path[-1], AnyStep) for path in snapshot.pulled.refused)


def test_what_a_snapshot_lacks_is_refused(origin, tmp_path):
    snapshot = snapshot_of(origin, tmp_path / "s.nt", **TASK, sample=30)
    task = kgml.make_task(snapshot, **TASK, sample=30)
    model = kgml.learn(snapshot, task)
    expected = kgml.predict(model, origin, task.entities).labels
    assert kgml.predict(model, snapshot, task.entities).labels == expected
    assert kgml.select_entities(snapshot, of_class="my:Act") == list(task.entities)
    neighbour = min({t for t in snapshot.graph.terms if "/act" in t} - {*task.entities})
    with pytest.raises(KgmlError, match="only some links"):
        kgml.predict(model, snapshot, [neighbour])
    with pytest.raises(KgmlError, match="depth=3"):
        kgml.learn(snapshot, task, settings=FeatureSettings(depth=3))


def test_a_snapshot_is_plain_ntriples_and_the_same_every_time(tmp_path):
    lines = [
        f':e{i} :kind "k{i % 2}" ; :note "line\\n{i % 2}" ; :next :e{i + 1} .' for i in range(9)
    ]
    for name, order in (("a.nt.gz", lines), ("b.nt.gz", lines[::-1])):
        snapshot = snapshot_of(source_of("".join(order)), tmp_path / name, target="ex:kind")
    packed = (tmp_path / "a.nt.gz").read_bytes()
    assert packed == (tmp_path / "b.nt.gz").read_bytes()
    assert len(list(ox.parse(gzip.decompress(packed), ox.RdfFormat.N_TRIPLES))) == 27
    with pytest.raises(KgmlError, match=r"must end in \.nt"):
        snapshot_of(snapshot, tmp_path / "c.ttl", target="ex:kind")


def test_a_kept_snapshot_still_opens(tmp_path):
    source = kgml.open_source(FIXTURE)
    task = kgml.make_task(source, of_class="ex:Band", target="ex:genre")
    assert kgml.predict(kgml.learn(source, task), source, task.entities).labels == list(task.labels)
    assert (len(task.entities), source.profile.language) == (12, "en")
    for change, message in ((('"format": 1', '"format": 99'), "99"), (('"depth"', ""), "damaged")):
        (tmp_path / "s.nt").write_text(FIXTURE.read_text().replace(*change))
        with pytest.raises(KgmlError, match=message):
            kgml.open_source(tmp_path / "s.nt")


@pytest.mark.parametrize(
    ("language", "options", "lacking"),
    [
        ("en", {"depth": 1}, "the path"),
        ("en", {"exclude": "ex:name"}, "the path"),
        ("en", {"hierarchies": ()}, "the hierarchy"),
        ("de", {}, "any language but de"),
    ],
)
def test_a_model_that_needs_what_was_not_pulled_is_refused(tmp_path, language, options, lacking):
    facts = " ".join(
        f':e{i} :y {i % 2} ; :in :c{i} . :c{i} :up :t{i % 2} ; :name "n{i % 2 * (i > 3)}"@en . '
        f":t{i % 2} :up :top{i % 2} ."
        for i in range(20)
    )
    whole = source_of(facts, language="en")
    task = kgml.make_task(whole, target="ex:y")
    model = kgml.learn(whole, task, "bayes", FeatureSettings(hierarchies="ex:up"))
    settings = FeatureSettings(**{"hierarchies": "ex:up"} | options)
    partial = snapshot_of(
        source_of(facts, language=language), tmp_path / "s.nt", settings, target="ex:y"
    )
    with pytest.raises(KgmlError, match=lacking):
        kgml.predict(model, partial, task.entities)
    full = snapshot_of(
        whole, tmp_path / "f.nt", FeatureSettings(hierarchies="ex:up"), target="ex:y"
    )
    assert kgml.predict(model, full, task.entities).labels == list(task.labels)
