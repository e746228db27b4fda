"""Wikibases and other graphs whose identifiers say nothing."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import pyoxigraph as ox
import pytest

import kgml
from kgml import KgmlError
from kgml.conditions import AtLeast, Is
from kgml.conditions.wording import describe
from kgml.features.extract import features_of
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.wikibase import WIKIDATA
from kgml.sources.titles import titles_of
from tests.graphs import EX, HEADER, source_of
from tests.proxy import in_memory, proxy
from tests.servers import GRAPH, oxigraph, virtuoso
from tests.shown import MARKUP

OTHER = "https://bands.example"
BARE = re.compile(r"(?<!\()\b(wd|wdt):[PQ]\d+")  # an identifier with no label before it


def wikibase(base=WIKIDATA, typed="P31", above="P279", formed="formed in"):
    """Bands play shanties if they come from some kind of port. Two genres are unknown."""
    labels = {typed: "instance of", above: "subclass of", "P136": "genre", "P740": formed}
    lines = [
        HEADER,
        f"@prefix wd: <{base}/entity/> . @prefix wdt: <{base}/prop/direct/> .",
        f"@prefix p: <{base}/prop/> . @prefix ps: <{base}/prop/statement/> .",
        "@prefix wikibase: <http://wikiba.se/ontology#> .",
        *(
            f'wd:{p} wikibase:directClaim wdt:{p}; rdfs:label """{text}"""@en .'
            for p, text in labels.items()
        ),
        'wd:Q1 rdfs:label "band"@en, "Kapelle"@de . wd:Q2 rdfs:label "port"@en, "Port"@mul .',
        'wd:Q3 rdfs:label "resort"@en . wd:Q4 rdfs:label "Band"@en . wd:Q5 rdfs:label "band"@en .',
        'wd:Q11 rdfs:label "shanty"@mul, "Seemannslied"@de . wd:Q12 rdfs:label "yodel"@en .',
    ]
    for i in range(42):
        genre = f"wd:Q{11 + i % 2}" if i < 40 else f"<{base}/.well-known/genid/{i:032x}>"
        lines += [
            f'wd:Q{100 + i} a wikibase:Item; rdfs:label "N{i}"@en; wdt:{typed} wd:Q1;',
            f"  wdt:P136 {genre}; wdt:P740 wd:Q{200 + i}; p:P740 wd:s{i};",
            f"  wikibase:sitelinks {i % 2}; <http://schema.org/version> {i % 2} .",
            f"wd:s{i} a wikibase:Statement; ps:P740 wd:Q{200 + i}; wikibase:rank wd:r{i % 2} .",
            f'wd:Q{200 + i} wdt:{typed} wd:Q{300 + i}; rdfs:label "T{i}"@mul .',
            f'wd:Q{300 + i} wdt:{above} wd:Q{2 + i % 2}; rdfs:label "K{i}"@en .',
        ]
    return "\n".join(lines)


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("KGML_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)


def learned(source, **choices):
    task = kgml.make_task(source, of_class="band", target="genre", **choices)
    return task, kgml.learn(source, task)


@pytest.mark.parametrize("numbers", [(WIKIDATA,), (OTHER,), (OTHER, "P1", "P31")])
def test_a_dump_is_read_by_its_conventions(numbers):
    source = source_of(wikibase(*numbers))
    task, model = learned(source)
    assert len(task.entities) == 40
    assert set(task.labels) == {f"{numbers[0]}/entity/Q{n}" for n in (11, 12)}
    model.save("model.ttl")
    text = kgml.load_model("model.ttl").to_text()
    assert re.search(r"has some formed in \(wdt:P740\) of class (port|resort) \(wd:Q", text)
    assert "→ shanty (wd:Q11)" in text and not BARE.search(text)
    kgml.pull(source, task, "pulled.nt")
    assert learned("pulled.nt")[1].to_text() == text


def test_another_graph_keeps_its_classes_beside_some_wikidata():
    people = "".join(f":p{i} a :Person; <http://schema.org/about> :x ." for i in range(200))
    source = source_of(wikibase() + people)
    assert len(kgml.select_entities(source, of_class="ex:Person")) == 200
    assert "http://schema.org/about" not in source.profile.ignored


def test_everything_that_people_read_has_labels(caplog):
    source = source_of(wikibase())
    task, model = learned(source)
    predictions = kgml.predict(model, source, of_class="band")
    features = kgml.GraphFeatures(source, target="genre").fit(task.entities)
    values = kgml.learn(source, kgml.make_task(source, target="genre", kind="values"))
    shown = [
        model, values, kgml.rules(model), kgml.rules(values), predictions.summary,
        task.summary,
        *kgml.explain(predictions), *kgml.information_gains(source, task),
        *features.get_feature_names_out(), kgml.evaluate(source, task, folds=2),
        *(finding.reason for finding in kgml.audit(source, target="genre").findings),
        *(record.msg.fact for record in caplog.records),
    ]  # fmt: skip
    assert [text for text in map(str, shown) if BARE.search(text)] == []
    assert set(predictions.labels) == {f"{WIKIDATA}/entity/Q{n}" for n in (11, 12)}


@pytest.mark.parametrize(
    "name, label, code",
    [
        ("exclude", "Formed in", "wdt:P740"),
        ("exclude", "a: b", "wd:Q3"),
        ("keep", "style", "wdt:P9"),
        ("hierarchies", "near", "wdt:P47"),
    ],
)
def test_settings_take_labels(name, label, code, caplog):
    more = 'wd:P9 rdfs:label "style"@en . wd:P47 rdfs:label "near"@en . wd:Q3 rdfs:label "a: b" .'
    for i in range(40):
        more += f"wd:Q{100 + i} wdt:P9 wd:Q{11 + i % 2} . wd:Q{200 + i} wdt:P47 wd:Q{7 + i % 2} ."
    source, store = source_of(wikibase() + more), ox.Store()
    store.load(wikibase() + more, ox.RdfFormat.TURTLE)

    def columns(place, *given):
        task = kgml.make_task(place, of_class="band", target="genre")
        settings = kgml.FeatureSettings(**{name: given})
        table = features_of(kgml.open_source(place), task, settings).table()
        return task, settings, {table.columns.condition(cut) for cut in table.binned()}

    task, settings, expected = columns(source, label)
    assert columns(source, code)[2] == expected != columns(source)[2]
    with proxy(in_memory(store)) as server:
        kgml.pull(server.url, task, settings, "pulled.nt")
    assert columns(kgml.open_source("pulled.nt"), label)[2] == expected
    assert "matches no" not in caplog.text


def test_a_model_s_labels_are_named_by_label():
    source = source_of(wikibase())
    task = kgml.make_task(source, target="genre")
    model = kgml.learn(source, task, kgml.DecisionTree(class_weight={"Shanty": 2}))
    assert EX + "Sailor" in model.to_owl(names={"shanty": EX + "Sailor"})


def test_errors_have_labels():
    source = source_of(wikibase())
    model = learned(source)[1]
    unrelated = source_of(wikibase().split("wd:Q100 ")[0] + "wd:Q7 wdt:P31 wd:Q1; wdt:P279 wd:Q2 .")
    for said, call in {
        "yodel (wd:Q12)": lambda: kgml.make_task(source, target="genre", kind="number"),
        "port (wd:Q2) has genre": lambda: kgml.make_task(source, of_class="port", target="genre"),
        "Did you mean shanty (wd:Q11)?": lambda: kgml.make_task(
            source, target="genre", positive="shanti"
        ),
        "of (wdt:P31). `": lambda: kgml.make_task(source, of_class="wd:Q11", target="genre"),
        "formed in (wdt:P740)": lambda: kgml.predict(model, unrelated),
    }.items():
        with pytest.raises(KgmlError, match=re.escape(said)) as raised:
            call()
        assert not BARE.search(str(raised.value))


@pytest.mark.parametrize("remote", [False, True])
def test_hints_and_conflicts_have_labels(remote):
    store = ox.Store()
    store.load(wikibase(), ox.RdfFormat.TURTLE)
    Path("twice.csv").write_text("entity,label\nwd:Q100,wd:Q11\nwd:Q100,wd:Q12\n")
    both = "The labels are shanty (wd:Q11), yodel (wd:Q12)."
    with proxy(in_memory(store)) as server:
        source = kgml.open_source(server.url) if remote else source_of(wikibase())
        for said, choices in {
            f"label band (wd:Q1). {both}": {"positive": "wd:Q1"},
            f"label polka. {both}": {"only": ["yodel", "polka"]},
            "label Q12. Did you mean yodel (wd:Q12)?": {"positive": "Q12"},
            "Did you mean genre (wdt:P136)?": {"target": "P136"},
            "Did you mean band (wd:Q1)?": {"of_class": "Q1"},
            'label "bnad". Did you mean "band"?': {"of_class": "bnad"},
            'label "gnere". Did you mean "genre"?': {"target": "gnere"},
            "N0 (wd:Q100) has shanty (wd:Q11) and yodel (wd:Q12).": {"labels": "twice.csv"},
        }.items():
            with pytest.raises(KgmlError, match=re.escape(said)):
                kgml.make_task(source, **{"target": "genre", **choices})


def test_the_hint_for_an_unknown_label_counts_those_that_it_does_not_list():
    with pytest.raises(KgmlError, match=r"are T0 \(wd:Q200\), .* T4 \(wd:Q204\) and 37 more\.$"):
        kgml.make_task(source_of(wikibase()), target="formed in", positive="Atlantis")


def test_an_unknown_value_is_not_among_the_other_labels():
    task = kgml.make_task(source_of(wikibase()), target="genre", positive="shanty")
    assert task.labels.count("other") == 20 and "2 entities whose value is unknown" in task.notes[0]


def test_an_unknown_value_is_never_suggested():
    more = "".join(f"wd:Q{100 + i} wdt:P527 wd:Q{140 + i % 2} ." for i in range(40))
    source = source_of(wikibase() + more)
    task = kgml.make_task(source, target="genre", kind="values")
    assert sum(task.triples) == 40 and "2 triples with a literal, an unknown" in task.notes[0]
    model = kgml.learn(source, task)
    found = kgml.complete(source, model=model, best=9).suggestions
    assert found and not any("genid" in each.object for each in found)
    assert kgml.verify(model, source, formats=["sparql"], min_precision=0.01).agrees
    unknown = f"{WIKIDATA}/.well-known/genid/{40:032x}"
    assert not kgml.complete(
        source, model=model, entities=[*task.entities[:3], unknown]
    ).suggestions
    judged = kgml.audit(source, model=model).findings
    assert len(judged) == 40
    assert len(kgml.make_task(source, target="^genre").entities) == 2
    query = "SELECT ?entity ?label { ?entity wdt:P136 ?label }"
    assert len(kgml.make_task(source, query=query).target.labels) == 2


def test_a_label_names_only_what_it_alone_can_mean():
    source = source_of(wikibase() + 'wd:Q9 wdt:P31 wd:Q4 . wd:P9 rdfs:label "x: y"@en; wdt:P9 1 .')
    assert kgml.select_entities(source, of_class="Band") == [f"{WIKIDATA}/entity/Q9"]
    assert len(kgml.select_entities(source, of_class="PORT")) == 21
    assert f"{WIKIDATA}/entity/Q11" in learned(source, positive="shanty")[0].labels
    assert kgml.make_task(source, target="x: y", top=2).predicate.endswith("direct/P9")
    with pytest.raises(KgmlError, match=r"2 classes .*: band \(wd:Q1\), Band \(wd:Q4\)"):
        kgml.select_entities(source, of_class="BAND")
    with pytest.raises(KgmlError, match='Did you mean "formed in"'):
        kgml.make_task(source, target="formed at")


def test_which_label_is_shown():
    turtle = """
        :RO_0001025 rdfs:label "located in", "liegt in"@de . :Q1300 rdfs:label "300"@en .
        :c_12 skos:prefLabel "maize"@en . :birthPlace rdfs:label "birth place"@en .
        :x17 <http://wikiba.se/ontology#directClaim> :d17 ; rdfs:label "Colour"@en-gb, "colour"@en .
    """
    iris = [EX + name for name in ("RO_0001025", "Q1300", "c_12", "birthPlace", "d17")]
    for language, located in (None, "located in"), ("de", "liegt in"):
        found = titles_of(source_of(turtle, language=language), iris)
        assert list(map(found.get, iris)) == [located, "300", "maize", None, "colour"]


def test_two_predicates_with_one_label_stay_apart():
    names = Names({"ex": EX}, {EX + "RO_1": "part", EX + "RO_2": "part"})
    one, two = Step(EX + "RO_1"), Step(EX + "RO_2")
    said = [
        describe(AtLeast(1, path, Is(EX + "v")), names) for path in [(one, one), (one, two, one)]
    ]
    assert said == [
        "part (ex:RO_1) / part is ex:v",
        "part (ex:RO_1) / part (ex:RO_2) / part (ex:RO_1) is ex:v",
    ]


def test_a_label_stays_text():
    source = source_of(wikibase(formed="=cmd() }\n" + MARKUP.replace("\\", "") + " x"))
    task, model = learned(source)
    assert kgml.verify(model, source, task.entities[:4], ["sparql", "shacl"]).agrees
    for page in model._repr_html_(), model.to_svg(), kgml.model_report(model, source, task):
        assert "=cmd()" in page and "<script>alert" not in page
    kgml.write_features(source, task, "features.csv")
    with Path("features.csv").open(newline="") as file:
        headers = next(csv.reader(file))
    assert any("cmd()" in header for header in headers)
    assert not any(header.startswith("=") for header in headers)


def test_text_tagged_mul_is_in_every_language():
    lines = (f':e{i} :name "{("rock", "sand")[i % 2]} n{i}"@mul; :y {i % 2} .' for i in range(30))
    source = source_of("".join(lines), language="de")
    task = kgml.make_task(source, target="ex:y")
    model = kgml.learn(source, task)
    assert model.run.scores["training_accuracy"] == 1
    assert kgml.verify(model, source, task.entities[:4], ["sparql", "shacl"]).agrees


@pytest.mark.parametrize("serve", [oxigraph, virtuoso])
def test_a_server_is_recognised_and_asked_only_for_labels_that_are_shown(serve, tmp_path):
    dump = tmp_path / "dump.ttl"
    dump.write_text(wikibase(OTHER, "P1", "P2"))
    here = kgml.open_source(dump)
    with serve([dump]) as url, proxy(url) as watched:
        graph = GRAPH if serve is virtuoso else None
        source = kgml.open_source(watched.url, graph=graph, prefixes=here.names.prefixes)
        assert learned(source)[1].to_text() == learned(here)[1].to_text()

        source = kgml.open_source(watched.url, graph=graph, refresh=True)
        assert replace(source.profile, sample=here.profile.sample) == here.profile
        before, kinds = len(watched.calls), [f"{OTHER}/entity/Q{300 + i}" for i in range(40)]
        assert len(titles_of(source, [*kinds, f"{OTHER}/prop/direct/P740"])) == 41
        assert len(watched.calls) - before <= 5
        assert f"{OTHER}/entity/Q341" not in source.graph.terms


@pytest.mark.parametrize(
    ("dump", "surveyed"),
    [
        (wikibase() + "".join(f":s{i} a wikibase:Value . :x a :X ." for i in range(300)), 1000),
        (wikibase() + "".join(f":p{i} a :Person, owl:Thing ." for i in range(900)), 80),
        (wikibase().replace("@en", "@fr"), 1000),
    ],
    ids=["one type of its own", "another graph", "no English"],
)
def test_a_server_gets_the_conventions_that_its_file_gets(dump, surveyed, monkeypatch):
    monkeypatch.setattr("kgml.sources.wikibase._SURVEYED", surveyed)
    store = ox.Store()
    store.load(dump, ox.RdfFormat.TURTLE)
    with proxy(in_memory(store)) as server:
        there = kgml.open_source(server.url).profile
    here = source_of(dump).profile
    assert there == replace(here, sample=there.sample)


def test_the_wikidata_name_reads_as_the_dump_does(tmp_path, monkeypatch):
    dump = tmp_path / "dump.ttl"
    dump.write_text(wikibase())
    with oxigraph([dump]) as url:
        monkeypatch.setenv("KGML_WIKIDATA_URL", url)
        there = learned(kgml.open_source("wikidata"))[1]
    here = learned(kgml.open_source(dump))[1]
    assert (there.predictor, there.to_text()) == (here.predictor, here.to_text())
