"""Real servers give what a file of the same triples gives."""

import pickle
from fractions import Fraction

import pytest
from rdflib import BNode, Literal, URIRef

import kgml
from kgml import FeatureSettings, KgmlError
from kgml.conditions import Anything, AtLeast, Having, Is, Resource, Vote
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.vocabulary import OWL, PREFIXES, RDF, SUBCLASS_OF, TYPE
from kgml.sources.endpoint import members
from kgml.sources.presence import check_present
from kgml.sources.queries import query_text, ready_queries
from kgml.truth import truth_of
from tests import awkward
from tests.awkward import EX, HUB, NAMES, TASK, columns, learned, triple, write
from tests.proxy import proxy
from tests.servers import GRAPH, oxigraph, virtuoso

DBO, DBR, WD, WDT = (PREFIXES[name] for name in ("dbo", "dbr", "wd", "wdt"))
PROP = EX + "prop/"
SHALLOW = FeatureSettings(depth=1)


def encyclopedia():
    """A few made-up entities in DBpedia's and Wikidata's vocabularies."""
    lines = [
        triple(DBR + "Old_name", DBO + "wikiPageRedirects", DBR + "Band_0"),
        triple(DBO + "Band", TYPE, OWL + "Class"),
        triple(DBO + "Band", SUBCLASS_OF, DBO + "Organisation"),
        triple(DBR + "A_film", TYPE, DBO + "Film"),
        triple(DBR + "A_film", DBO + "language", DBR + "French_language"),
        triple(WD + "Q2", WDT + "P279", WD + "Q1"),
    ]
    for i in range(30):
        band, item = f"{DBR}Band_{i}", f"{WD}Q{100 + i}"
        lines += [
            triple(band, TYPE, DBO + "Band"),
            triple(band, DBO + "genre", DBR + ("Jazz", "Reggae")[i % 2]),
            triple(band, DBO + "wikiPageWikiLink", f"{DBR}Page_{i % 2}"),
            triple(band, DBO + "hometown", f"{DBR}Town_{i % 4}"),
            triple(band, DBO + "abstract", '"a band"@en'),
            triple(band, DBO + "abstract", '"eine Kapelle"@de'),
            triple(item, WDT + "P31", WD + "Q2"),
            triple(item, WDT + "P136", f"{WD}Q{10 + i % 2}"),
        ]
    return lines


def restated():
    """Animals whose diets are said again by a statement, a twin and a Wikibase's statement node."""
    lines = []
    for i in range(20):
        animal, diet, code = f"animal{i}", f"Diet{i % 2}", f"Code{i % 2}"
        lines += [
            triple(animal, TYPE, "Animal"),
            triple(animal, "livesIn", f"Land{i % 3}"),
            triple(animal, PROP + "direct/P7", diet),
            triple(animal, PROP + "P7", f"claim{i}"),
            triple(f"claim{i}", PROP + "statement/P7", code),
            triple(f"_:said{i}", RDF + "subject", animal),
            triple(f"_:said{i}", RDF + "predicate", PROP + "direct/P7"),
            triple(f"_:said{i}", RDF + "object", code),
            triple(animal, OWL + "sameAs", f"twin{i}"),
            triple(f"twin{i}", "eats", diet),
        ]
    return lines


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KGML_CACHE", str(tmp_path / "cache"))


@pytest.fixture(scope="module", params=["oxigraph", "virtuoso"])
def program(request):
    return request.param


@pytest.fixture(scope="module")
def hub_links(program):
    return 41_000 if program == "virtuoso" else 10_100  # past Virtuoso's limit on sorted rows


@pytest.fixture(scope="module")
def files(tmp_path_factory, hub_links):
    folder = tmp_path_factory.mktemp("awkward")
    lines = awkward.facts(hub_links) + awkward.ontology() + encyclopedia() + restated()
    lines += [triple("index", "mentions", f"façade{i}") for i in range(400)]
    twice = [triple(f"act{i}", "knows", f"act{i + 2}") for i in range(20)]
    return write(folder / "all.nt", lines), write(folder / "again.nt", twice)


@pytest.fixture(scope="module")
def file(files):
    return kgml.open_source(*files)


@pytest.fixture(scope="module")
def server(program, files):
    """A URL and the graph to read."""
    if program == "oxigraph":
        with oxigraph(files) as url:
            yield url, ""
    else:
        with virtuoso(files, [GRAPH, "urn:again"]) as url:
            yield url, GRAPH


@pytest.fixture
def watched(server):
    with proxy(server[0]) as watcher:
        yield watcher


@pytest.fixture
def remote(server, watched):
    return kgml.open_source(watched.url, graph=server[1])


def cells(watched):
    return sum(call.rows for call in watched.calls)


def test_features_and_models_equal_a_files(remote, file, watched):
    settings = FeatureSettings(depth=3, exclude=("*wikiPage*",))
    expected = columns(file, settings)
    assert columns(remote, settings) == expected
    first_steps = {getattr(c.path[0], "predicate", "").removeprefix(EX) for c, _ in expected}
    assert first_steps >= {"sales", "weight", "active", "since", "by", "address", "reviews"}
    assert any(Step(EX + "height") in condition.path for condition, _ in expected)
    assert EX + "né7" not in remote.graph.terms  # the hub was never downloaded

    for learner in ("tree", "bayes"):
        assert learned(remote, learner, settings) == learned(file, learner, settings)
    sent = len(watched.calls)
    columns(remote, settings)
    assert len(watched.calls) == sent


def test_the_leak_guard_hides_what_it_does_in_a_file(remote, file):
    choices = {"of_class": EX + "Animal", "target": PROP + "direct/P7"}
    found = columns(remote, **choices)
    assert found == columns(file, **choices)
    assert "Land0" in str(found) and "Diet" not in str(found) and "Code" not in str(found)


def test_one_language_is_pulled(server, files):
    remote = kgml.open_source(server[0], graph=server[1], language="en")
    assert columns(remote, SHALLOW) == columns(kgml.open_source(*files, language="en"), SHALLOW)
    assert not any(term.endswith("@de") for term in remote.graph.terms)


def test_a_triple_in_two_graphs_counts_once(server, file):
    remote = kgml.open_source(server[0])  # Virtuoso then reads both graphs

    def degrees(source):
        _, steps, sizes = source.count(source.locate([EX + "act4"]))
        return dict(zip(map(source.graph.step, steps.tolist()), sizes.tolist(), strict=True))

    assert degrees(remote) == degrees(file)
    assert degrees(remote)[Step(EX + "knows")] == 1


def test_kept_answers_serve_until_refreshed(server, watched, monkeypatch):
    monkeypatch.setenv("KGML_CACHE_HOURS", "1")
    first = learned(kgml.open_source(watched.url, graph=server[1]), settings=SHALLOW)
    sent = len(watched.calls)
    assert learned(kgml.open_source(watched.url, graph=server[1]), settings=SHALLOW) == first
    assert len(watched.calls) == sent
    kgml.make_task(kgml.open_source(watched.url, graph=server[1], refresh=True), **TASK)
    assert len(watched.calls) > sent


def test_a_long_answer_is_complete(remote, file, hub_links):
    def linked(source):
        nodes = source.follow(source.locate([HUB]), Step(EX + "country", inverse=True))[1]
        return sorted(source.graph.terms_of(nodes))

    assert len(linked(remote)) > hub_links
    assert linked(remote) == linked(file)


def test_prediction_pulls_only_the_tested_paths(remote, file):
    entities = [EX + name for name in (*NAMES, "act1", "act2")]
    conditions = [AtLeast(1, (Step(EX + "by", True), Step(EX + "format")), Is(EX + "Vinyl"))]
    found = truth_of(conditions, remote, entities).toarray()
    assert (found == truth_of(conditions, file, entities).toarray()).all() and found.any()
    assert {predicate for _, predicate, _ in remote.graph} == {EX + "by", EX + "format"}


def test_the_server_decides_at_a_hub(server, remote, file, watched):
    names = NAMES if server[1] else NAMES[:2]  # Oxigraph can't look up an invalid IRI
    entities = [EX + name for name in (*names, "act1", "act2", "missing")]
    through = (Step(EX + "country"), Step(EX + "country", inverse=True))
    jazz = AtLeast(1, (Step(EX + "genre"),), Is(EX + "Jazz"))
    conditions = [
        AtLeast(1000, through, Resource()),
        AtLeast(1, through, Is(EX + "né7")),
        AtLeast(1, (Step(EX + "country"), AnyStep((TYPE,), inverse=True)), Anything()),
        AtLeast(1, through, Having((AtLeast(1, through[:1], Is(HUB)), jazz))),
        Vote(through, EX + "genre", jazz.test, Fraction(1, 10), others=True),
        Vote(through, EX + "genre", jazz.test, Fraction(1), others=True),
    ]
    expected = truth_of(conditions, file, entities).toarray()
    assert (truth_of(conditions, remote, entities).toarray() == expected).all()
    assert 0 < expected[:, 0].sum() < len(entities)
    assert expected[:, 3].any() and (expected[:, 4] != expected[:, 5]).any()
    assert cells(watched) < 2000


@pytest.mark.parametrize("sample", [5, 80, 300])
def test_the_server_samples_as_a_file_does(remote, file, watched, sample):
    assert remote.select(None, EX + "country", sample) == file.select(None, EX + "country", sample)
    assert cells(watched) < 2000
    assert remote.select(EX + "Agent", None, sample) == file.select(EX + "Agent", None, sample)


def test_objects_are_sampled_as_in_a_file(remote, file):
    having = f"^{EX}mentions"
    assert remote.select(None, having, 20) == file.select(None, having, 20)


def test_members_of_more_classes_than_a_request_holds(remote, file, monkeypatch):
    monkeypatch.setattr(members, "CLASSES_AT_ONCE", 2)
    assert remote.select(EX + "Act", None, 10) == file.select(EX + "Act", None, 10)


def test_select_is_complete_and_keeps_its_order(server, hub_links):
    remote = kgml.open_source(server[0], graph=server[1], prefixes={"ex": EX})
    query = 'SELECT ?s { ?s ex:country ex:hub FILTER(REGEX(STR(?s), "/né\\\\d*[0-2]$")) } # end'
    expected = sorted(f"{EX}né{i}" for i in range(hub_links) if i % 10 < 3)
    assert sorted(str(row[0]) for row in remote.query(query)) == expected
    ordered = remote.query(query + "\nORDER BY DESC(STR(?s))")
    assert [str(row[0]) for row in ordered] == expected[::-1]


def test_a_stretch_past_the_servers_limit_on_sorted_rows(server, hub_links):
    remote, start = kgml.open_source(server[0], graph=server[1]), hub_links - 10
    query = f"SELECT ?s {{ ?s <{EX}country> <{HUB}> FILTER(CONTAINS(STR(?s), '/né')) }}"
    found = remote.query(f"{query} ORDER BY STR(?s) LIMIT 5 OFFSET {start}")
    expected = sorted(f"{EX}né{i}" for i in range(hub_links))[start : start + 5]
    assert [str(row[0]) for row in found] == expected


def test_construct_is_complete(remote, hub_links):
    result = remote.query(
        f"PREFIX : <{EX}> CONSTRUCT {{ ?s :in [ :name 'x}}' ] }}"
        " WHERE { ?s :country :hub FILTER(STRSTARTS(STR(?s), 'http://example.org/né1')) }"
    )
    subjects = list(result.graph.subject_objects(URIRef(EX + "in")))
    assert (
        len(subjects)
        == len({node for _, node in subjects})
        == sum(str(i)[0] == "1" for i in range(hub_links))
    )
    assert isinstance(subjects[0][1], BNode)
    assert set(result.graph.objects(None, URIRef(EX + "name"))) == {Literal("x}")}
    assert len(remote.query(f"CONSTRUCT WHERE {{ ?s <{EX}by> ?o }}").graph) == 80


def test_ask_from_and_bad_queries(remote, server, watched):
    assert remote.query(f"ASK {{ <{HUB}> ^<{EX}country> ?s }}").askAnswer is True
    assert remote.query(f"ASK {{ <{HUB}> <{EX}country> ?s }}").askAnswer is False
    if server[1]:
        again = kgml.open_source(server[0]).query("SELECT * FROM <urn:again> WHERE { ?s ?p ?o }")
        assert len(again) == 20
    with pytest.raises(KgmlError, match=r"400.*Check the query"):
        remote.query("SELECT ?s WHERE { ?s ?p }")
    sent = len(watched.calls)
    for query in ("# select\nDELETE WHERE { ?s ?p ?o }", "PREFIX select: <urn:x> CLEAR ALL"):
        with pytest.raises(KgmlError, match="only reads"):
            remote.query(query)
    with pytest.raises(KgmlError, match="DESCRIBE"):
        remote.query(f"DESCRIBE <{HUB}>")
    assert len(watched.calls) == sent


def test_users_text_stays_a_term(remote):
    odd = EX + 'x> ?p ?o } UNION { ?s ?p ?o } #"\\u0022\n'
    assert remote.present([odd, EX + 'say"hi']).tolist() == [False, True]
    assert not remote.has_predicate(odd)
    assert remote.select(odd, odd, 5).total == remote.select(None, odd, 5).total == 0


def test_near_names_are_suggested(remote):
    with pytest.raises(KgmlError, match="Did you mean dbo:Film"):
        kgml.make_task(remote, of_class="dbo:Films", target="dbo:genre")
    with pytest.raises(KgmlError, match=f"The graph has {EX}act1 where"):
        check_present(remote, ["https://example.org/act1"])


def test_an_endpoint_and_files_are_one_graph(server, files, tmp_path):
    lines = [
        triple("Newcomer", TYPE, "Duo"),
        triple("Duo", SUBCLASS_OF, "Act"),
        triple("Newcomer", "genre", "Jazz"),
        triple("Newcomer", "knows", "act3"),
        triple("act1", "knows", "act3"),  # the server has it too
        triple("act1", "knows", "act9"),
        *(triple(f"act{i}", "local", f"_:own{i % 2}") for i in range(20)),
    ]
    more = write(tmp_path / "more.nt", lines)
    both = kgml.open_source(server[0], more, graph=server[1])
    file = kgml.open_source(*files, more)
    assert columns(both) == columns(file)
    assert EX + "Newcomer" in kgml.instances(both, **TASK)[0]
    for source in (both, file):
        knows = [source.step_id(Step(EX + "knows"))]
        assert source.count(source.locate([EX + "act1"]), knows).size.tolist() == [2]
    with pytest.raises(KgmlError, match="together"):
        both.query("ASK {}")


def test_a_source_pickles(remote, file):
    kgml.make_task(remote, **TASK)
    copy = pickle.loads(pickle.dumps(remote))
    assert learned(copy, settings=SHALLOW) == learned(file, settings=SHALLOW)


def test_the_dbpedia_name(server, watched, monkeypatch):
    monkeypatch.setenv("KGML_DBPEDIA_URL", watched.url)
    monkeypatch.setenv("KGML_ENDPOINT_TOKEN", "for-another-server")
    source = kgml.open_source("dbpedia", graph=None if server[1] else "")
    task = kgml.make_task(source, of_class="dbo:Organisation", target="dbo:genre")
    model = kgml.learn(source, task)
    assert kgml.predict(model, source, task.entities).labels == list(task.labels)
    assert (model.run.source, source.profile.sample) == ("dbpedia", 5000)
    assert DBO + "wikiPageWikiLink" not in {predicate for _, predicate, _ in source.graph}
    assert '"a band"@en' in source.graph.terms and '"eine Kapelle"@de' not in source.graph.terms
    assert f"Old_name to {DBR}Band_0" in check_present(source, [DBR + "Old_name"])[0]
    assert not any("Authorization" in call.headers for call in watched.calls)

    rows = {"band-genres": 30, "classes": 1, "film-languages": 1, "top-genres": 2}
    ready = [name for name in ready_queries() if name.startswith("dbpedia-")]
    assert {n.removeprefix("dbpedia-"): len(source.query(query_text(n))) for n in ready} == rows


def test_the_wikidata_name(server, monkeypatch):
    monkeypatch.setenv("KGML_WIKIDATA_URL", server[0])
    entities, labels = kgml.instances("wikidata", of_class="wd:Q1", target="wdt:P136")
    assert (len(entities), set(labels)) == (30, {WD + "Q10", WD + "Q11"})
