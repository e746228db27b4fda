"""Hubs and large classes, with the limits scaled down: bounded work, and a file's model."""

import random
import re
from dataclasses import replace

import pyoxigraph as ox
import pytest

import kgml
from kgml import FeatureSettings
from kgml.conditions import Anything, AtLeast, Is, Member
from kgml.features import budget, walk
from kgml.features.leaks import restatements, search
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.vocabulary import OWL, RDF, RDFS, SUBCLASS_OF, TYPE
from kgml.sources import base, hierarchy
from kgml.sources.endpoint import classes, client, counting, links, members
from kgml.sources.endpoint import source as endpoint_source
from kgml.truth import nodes, reading, truth_of
from tests.awkward import EX, TASK, columns, triple, typed, write
from tests.proxy import Reply, in_memory, proxy
from tests.test_values_on_sources import plain

HUB, LISTED, CROWD = 40, 100, 400
SETTINGS = FeatureSettings(exclude=("*wikiLink",))
BY_IGNORED = f"<{EX}wikiLink> ?"  # as a query's predicate


def lines():
    """Crowded by a step that paths take, by one that is excluded, and forwards. One act is too."""
    for i in range(30):
        described = {
            TYPE: "Act",
            "genre": ("Jazz", "Rock")[i % 2],
            "country": f"land{i % 3}",
            "town": f"town{i % 6}",
            "label": f"label{i % 4}",
            "style": f"style{i % 4}",
            "likes": f"act{i ^ 1}",
        }
        yield from (triple(f"act{i}", predicate, value) for predicate, value in described.items())
        yield triple(f"act{i}", "since", typed(1950 + 10 * (i % 4) + i % 3, "gYear"))
        yield triple(f"album{i // 2}", "by", f"act{i}")
        yield triple(f"club{i % 12 if i % 6 < 2 else i % 6}", "in", f"town{i % 6}")
        yield triple(f"label{i % 4}", "sells", f"album{i % 4}")
    yield from (triple("king", "rules", "land0"), triple("Elf", SUBCLASS_OF, "Person"))
    yield triple("king", "wikiLink", "town1")
    for i in range(CROWD):
        yield triple(f"p{i}", "country", "land0")
        yield triple(f"p{i}", "wikiLink", "town0")
        yield triple(f"p{i}", "wikiLink", "act0")
        yield triple("label0", "employs", f"p{i}")
        yield triple(f"p{i}", "likes", "act1")
        yield triple(f"p{i}", TYPE, "Person" if i > 9 else "Elf")
        yield from [triple(f"p{i}", "title", "sir")] * (i % 20 == 0)


@pytest.fixture(autouse=True)
def scaled_down(monkeypatch, tmp_path):
    monkeypatch.setenv("KGML_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(client, "PAUSES", (0.0, 0.0))
    for module in (budget, walk, search, counting, links, endpoint_source, nodes, reading):
        monkeypatch.setattr(module, "HUB_LINKS", HUB)
    for module in (hierarchy, restatements):
        monkeypatch.setattr(module, "HUB_LINKS", HUB)
    monkeypatch.setattr(classes, "MAX_SUBCLASSES", HUB)
    for module in (base, counting):
        monkeypatch.setattr(module, "MAX_LISTED", LISTED)
    for module in (nodes, reading):
        monkeypatch.setattr(module, "MAX_RARE_TRIPLES", LISTED)
    monkeypatch.setattr(counting, "MAX_SCANNED", 3 * LISTED)
    for name, value in {"MAX_HASHED": 200, "POOL": 100, "_MIN_SLICE": 10}.items():
        monkeypatch.setattr(members, name, value)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write(tmp_path_factory.mktemp("hubs") / "hubs.nt", lines())


@pytest.fixture
def server(path):
    store = ox.Store()
    store.load(path=path, format=ox.RdfFormat.N_TRIPLES)
    with proxy(in_memory(store)) as server:
        yield server


def turtle(source, choices):
    model = kgml.learn(source, kgml.make_task(source, **choices), settings=SETTINGS)
    if hasattr(model, "parts"):
        return plain(model)
    # Only a file is surveyed for what a model has seen.
    run = replace(model.run, source="", ended="")
    return replace(model, seen=None, run=run).to_turtle()


def test_crowded_nodes_give_the_same_features_everywhere(server, path, tmp_path):
    expected = columns(kgml.open_source(path), SETTINGS)
    remote = kgml.open_source(server.url)
    assert columns(remote, SETTINGS) == expected
    kgml.pull(remote, kgml.make_task(remote, **TASK), SETTINGS, tmp_path / "snapshot.nt")
    assert columns(kgml.open_source(tmp_path / "snapshot.nt"), SETTINGS) == expected
    paths = {condition.path for condition, _ in expected}
    assert (Step(EX + "town"), Step(EX + "in", inverse=True)) in paths  # past a crowded town
    assert EX + "p7" not in remote.graph.terms

    queries = [call.query for call in server.calls]
    assert not any(BY_IGNORED in query for query in queries)
    limits = [re.findall(r"LIMIT (\d+)", query) for query in queries if "?size" in query]
    assert all(own and max(map(int, own)) <= 3 * LISTED for own in limits)
    assert not any("DISTINCT ?s ?p\n" in query for query in queries)


def test_the_leak_guard_reads_no_hub(tmp_path):
    """A label has a hub's worth of statements and of other names."""
    said = {RDF + "predicate": "genre", RDF + "object": "Jazz", OWL + "sameAs": "Jazz"}
    stated = [triple(f"p{i}", *link) for i in range(2 * LISTED) for link in said.items()]
    for i in range(20):
        genre = ("Jazz", "Rock")[i % 2]
        own = {TYPE: "Act", "genre": genre, "town": f"town{i % 3}", OWL + "sameAs": f"twin{i}"}
        about = {"subject": f"act{i}", "predicate": "genre", "object": genre}
        stated += [triple(f"act{i}", *link) for link in own.items()]
        stated += [triple(f"s{i}", RDF + part, value) for part, value in about.items()]
        stated.append(triple(f"twin{i}", "plays", genre))
    store = ox.Store()
    store.load("".join(stated), ox.RdfFormat.N_TRIPLES)
    with proxy(in_memory(store)) as server:
        found = columns(remote := kgml.open_source(server.url))
    assert found == columns(kgml.open_source(write(tmp_path / "a.nt", stated)))
    assert "town0" in str(found) and "Jazz" not in str(found)
    assert EX + "p7" not in remote.graph.terms


@pytest.mark.parametrize(  # by `likes`, an entity is a hub
    ("target", "kind"), [("style", "values"), ("likes", "values"), ("since", "number")]
)
def test_and_the_same_model_of_values_or_numbers(server, path, tmp_path, target, kind):
    choices = {"of_class": EX + "Act", "target": EX + target, "kind": kind}
    expected = turtle(kgml.open_source(path), choices)
    remote = kgml.open_source(server.url)
    assert turtle(remote, choices) == expected
    assert EX + "p7" not in remote.graph.terms
    kgml.pull(remote, kgml.make_task(remote, **choices), SETTINGS, tmp_path / "snapshot.nt")
    assert turtle(kgml.open_source(tmp_path / "snapshot.nt"), choices) == expected
    assert not any(BY_IGNORED in call.query for call in server.calls)
    assert not any("DISTINCT ?s ?p\n" in call.query for call in server.calls)


def test_every_predicate_lists_no_crowded_entity(server, path, tmp_path):
    choices = {"of_class": EX + "Act", "target": "*"}
    expected, remote = kgml.make_task(path, **choices), kgml.open_source(server.url)
    task = kgml.make_task(remote, **choices)
    assert task == expected
    triples = dict(zip(task.steps, task.triples, strict=True))
    assert triples[Step(EX + "likes", inverse=True)] == 30 + CROWD
    assert not any(BY_IGNORED in c.query or "DISTINCT ?s ?p\n" in c.query for c in server.calls)


def served(stated):
    store = ox.Store()
    store.load("\n".join(stated), ox.RdfFormat.N_TRIPLES)
    return proxy(in_memory(store))


def test_a_hub_of_twins_is_not_read_and_real_twins_stay(tmp_path):
    stated = [triple(f"p{i}", OWL + "sameAs", "nothing") for i in range(2 * HUB)]
    for i in range(20):
        own = {TYPE: "Act", "style": f"style{i % 4}", "town": f"town{i % 4}"}
        stated += [triple(f"act{i}", *link) for link in own.items()]
        stated += [triple(f"act{i}", OWL + "sameAs", twin) for twin in ("nothing", f"twin{i}")]
        stated.append(triple(f"twin{i}", "style", f"style{i % 4}"))
    choices = {"of_class": EX + "Act", "target": EX + "style", "kind": "values"}
    file = kgml.open_source(write(tmp_path / "a.nt", stated))
    numbered = nodes.Nodes(file)
    asked = numbered.find([EX + "act0", EX + "twin0", EX + "act1"])
    act, twin, other = numbered.network(bool).thing[asked]
    assert act == twin != other
    with served(stated) as server:
        remote = kgml.open_source(server.url)
        assert turtle(remote, choices) == turtle(file, choices)
        kgml.pull(remote, kgml.make_task(remote, **choices), SETTINGS, tmp_path / "snapshot.nt")
    assert turtle(kgml.open_source(tmp_path / "snapshot.nt"), choices) == turtle(file, choices)
    assert EX + "p7" not in remote.graph.terms


@pytest.mark.parametrize("link", [RDF + "singletonPropertyOf", RDFS + "subPropertyOf"])
def test_a_target_with_a_hub_s_worth_of_forms_is_refused_unread(link):
    stated = [triple(f"p{i}", link, "genre") for i in range(2 * HUB)]
    stated += [triple(f"act{i}", "genre", f"genre{i % 2}") for i in range(10)]
    with served(stated) as server, pytest.raises(kgml.KgmlError, match="other forms"):
        turtle(remote := kgml.open_source(server.url), {"target": EX + "genre"})
    assert EX + "p7" not in remote.graph.terms


@pytest.mark.parametrize("beside", [False, True])
def test_a_step_is_rare_alike_everywhere_and_no_hub_is_gone_through(server, path, tmp_path, beside):
    more = [write(tmp_path / "more.nt", [triple("queen", "rules", "land1")])] * beside
    remote, file = (kgml.open_source(place, *more) for place in (server.url, path))
    expected = {
        Step(EX + "rules"): ["king", "queen"][: 1 + beside],
        Step(EX + "genre", inverse=True): ["Jazz", "Rock"],
        Step(EX + "genre"): None,
        Step(EX + "employs"): None,  # one holder, of many triples
        Step(EX + "country", inverse=True): None,
    }
    for step, names in expected.items():
        iris = names and [EX + name for name in names]
        assert remote.few_holders(step, 5, LISTED) == file.few_holders(step, 5, LISTED) == iris
    at_hubs = [c.query for c in server.calls if re.search("/(employs|country)>", c.query)]
    assert len(at_hubs) == 2 and all(f"LIMIT {LISTED + 1}" in query for query in at_hubs)


@pytest.mark.parametrize("beside", [False, True])
def test_a_prediction_misses_no_link_of_a_crowded_node(server, path, tmp_path, beside):
    more = [write(tmp_path / "more.nt", [triple("x", "y", "z")])] * beside
    remote, entities = kgml.open_source(server.url, *more), [f"{EX}act{i}" for i in range(6)]
    any_but = AnyStep((EX + "country", EX + "wikiLink", EX + "y"), inverse=True)
    conditions = [AtLeast(1, (Step(EX + "country"), any_but), Anything())]
    found = truth_of(conditions, remote, entities).toarray().ravel()
    assert found.tolist() == [1, 0, 0, 1, 0, 0]


def test_a_large_class_is_sampled_from_a_pool(server, caplog):
    def sample():
        return kgml.select_entities(server.url, of_class=EX + "Person", sample=20)

    first = sample()
    assert len(first) == 20 and "among the first 100 that the server lists" in caplog.text

    def slow(call):
        return Reply(503, b"Query timed out") if "LIMIT 100 " in call.query else None

    server.fault = slow
    assert sample() == first and any(map(slow, server.calls))


def test_but_exactly_where_few_have_the_predicate(server, path):
    asked = EX + "Person", EX + "title", 5
    found, expected = (kgml.open_source(place).select(*asked) for place in (server.url, path))
    assert found.entities == expected.entities and not found.pool


def wide_class():
    """Thing has a chain of subclasses with members, and a hub of others under the first."""
    stated = [triple(f"p{i}", SUBCLASS_OF, "Kind0") for i in range(2 * HUB)]
    stated += [triple(f"Kind{i}", SUBCLASS_OF, f"Kind{i - 1}" if i else "Thing") for i in range(3)]
    for i in range(90):
        own = {TYPE: ("Kind0", "Kind2", "Other")[i % 3], "genre": f"genre{i % 2}"}
        stated += [triple(f"act{i}", *link) for link in own.items()]
    return stated


@pytest.mark.parametrize("sample", [5, 100])
def test_a_class_of_too_many_subclasses_is_sampled_by_climbing(tmp_path, sample):
    asked = EX + "Thing", EX + "genre", sample
    expected = kgml.open_source(write(tmp_path / "a.nt", wide_class())).select(*asked)
    with served(wide_class()) as server:
        found = (remote := kgml.open_source(server.url)).select(*asked)
    assert found.entities == expected.entities and not found.classes
    assert found.total == 60 if sample > 60 else found.total > sample
    assert EX + "p7" not in remote.graph.terms


def test_or_else_from_the_nearest_and_a_note_says_so(caplog):
    with served(wide_class()) as server:
        found = kgml.select_entities(server.url, of_class=EX + "Thing")
        assert sorted(found) == sorted(f"{EX}act{i}" for i in range(0, 90, 3))
        assert "only the members of the nearest 2 classes" in caplog.text
    with served(wide_class()[: 2 * HUB]) as server, pytest.raises(kgml.KgmlError, match="narrower"):
        kgml.select_entities(server.url, of_class=EX + "Kind0")


@pytest.mark.parametrize("seed", range(2))
def test_members_are_counted_as_in_a_file_or_refused(tmp_path, monkeypatch, seed):
    """In random hierarchies, with cycles and shared members, that pass every bound."""
    for name, value in {"MAX_COUNTED": 25, "CLASSES_AT_ONCE": 3, "MAX_SUBCLASSES": 12}.items():
        monkeypatch.setattr(classes, name, value)
    draw, kinds = random.Random(seed), [f"K{i}" for i in range(24)]
    stated = [triple(kinds[i], SUBCLASS_OF, draw.choice(kinds[: i + 1])) for i in range(24)]
    stated += [triple(draw.choice(kinds), SUBCLASS_OF, draw.choice(kinds)) for _ in range(4)]
    stated += [triple(f"m{draw.randrange(40)}", TYPE, draw.choice(kinds)) for _ in range(70)]

    def counts(source, names):
        found = source.count_members(source.locate([EX + n for n in names]), (Step(SUBCLASS_OF),))
        return dict(zip(names, found.clip(max=25).tolist(), strict=True))

    file = kgml.open_source(write(tmp_path / "a.nt", stated))
    expected, found = counts(file, kinds), {}
    with served(stated) as server:
        remote = kgml.open_source(server.url)
        for kind in kinds[::-2]:
            try:
                found |= counts(remote, [kind])
            except kgml.KgmlError as error:
                below = hierarchy.descendants(file, file.locate([EX + kind]), (Step(SUBCLASS_OF),))
                assert "too many subclasses" in str(error) and len(below.lower) > 12
        assert found and found.items() <= expected.items()
        assert counts(remote, list(found)) == found


def test_no_class_is_descended_that_lies_above_a_full_one(monkeypatch):
    monkeypatch.setattr(classes, "MAX_COUNTED", 30)
    with served(wide_class()) as server:
        remote, above = kgml.open_source(server.url), (Step(SUBCLASS_OF),)
        assert remote.count_members(remote.locate([EX + "Thing", EX + "Kind2"]), above).min() == 30
        assert EX + "p7" not in remote.graph.terms
        monkeypatch.setattr(classes, "MAX_COUNTED", 31)
        remote = kgml.open_source(server.url)
        with pytest.raises(kgml.KgmlError, match="Thing has too many subclasses"):
            remote.count_members(remote.locate([EX + "Thing"]), above)


@pytest.mark.parametrize(("link", "hub"), [(OWL + "onProperty", "genre"), (SUBCLASS_OF, "Jazzy")])
def test_defined_classes_are_found_past_a_hub(tmp_path, link, hub):
    stated = [triple(f"p{i}", link, hub) for i in range(2 * HUB)]
    for kind, predicate in {"Jazzy": "genre", "Local": "town"}.items():
        stated += [
            triple(f"only{kind}", OWL + "onProperty", predicate),
            triple(f"only{kind}", OWL + "hasValue", "Jazz"),
            triple(kind, SUBCLASS_OF, f"only{kind}"),
        ]
    stated.append(triple("Bebop", SUBCLASS_OF, "Jazzy"))
    for i in range(30):
        stated += [triple(f"act{i}", TYPE, "Act"), triple(f"act{i}", "genre", f"genre{i % 2}")]
        stated += [triple(f"act{i}", TYPE, "Bebop")] * (i % 6 == 0)
        stated += [triple(f"act{i}", TYPE, "Local")] * (i % 5 == 0)
    with served(stated) as server:
        found = columns(remote := kgml.open_source(server.url))
    assert found == columns(kgml.open_source(write(tmp_path / "a.nt", stated)))
    assert "Local" in str(found) and "Bebop" not in str(found) and "Jazzy" not in str(found)
    assert EX + "p7" not in remote.graph.terms


def test_values_through_a_hub_are_the_file_s_up_to_a_limit(tmp_path, monkeypatch):
    stated = [triple(f"act{i}", "town", f"town{i}") for i in range(60)]
    stated += [triple(f"act{i}", "style", f"style{i}") for i in range(60)]
    stated += [triple(f"town{i}", "hears", f"style{i}") for i in range(60)]
    small = kgml.open_source(write(tmp_path / "small.nt", stated))
    model = kgml.learn(small, kgml.make_task(small, target=EX + "style", kind="values"))
    stated += [triple("town0", "hears", f"p{i}") for i in range(2 * HUB)]
    asked = [EX + "act0", EX + "act9"]
    expected = kgml.predict(model, write(tmp_path / "a.nt", stated), asked).to_frame()
    with served(stated) as server:
        assert kgml.predict(model, server.url, asked).to_frame().equals(expected)
        monkeypatch.setattr(links, "MAX_FETCHED", HUB)
        remote = kgml.open_source(server.url)
        with pytest.raises(kgml.KgmlError, match=r"from \S*act0 runs through a hub. \S*town0 has"):
            kgml.predict(model, remote, asked)
        uncounted = kgml.open_source(server.url)
        with pytest.raises(kgml.KgmlError, match="town0 has over"):
            uncounted.follow(uncounted.locate([EX + "town0", EX + "town1"]), Step(EX + "hears"))
    assert EX + "p7" not in remote.graph.terms
    assert f"LIMIT {HUB + 1} " in server.calls[-1].query


def test_a_vast_server_that_renames_blank_nodes_is_not_scanned(monkeypatch):
    monkeypatch.setattr(links, "MAX_STORE", 3)
    monkeypatch.setattr(links, "_FIRST_OF_AN_ANSWER", re.compile(".*"))
    with served([f"<{EX}act> <{EX}has> _:part{i} ." for i in range(5)]) as server:
        remote = kgml.open_source(server.url)
        with pytest.raises(kgml.KgmlError, match="names blank nodes anew"):
            remote.follow(remote.locate([EX + "act"]), Step(EX + "has"))
    assert not any("isBlank(?s)" in call.query for call in server.calls)


def test_of_entities_that_share_a_hub_the_server_tests_one_of_each_kind(server, path):
    """Five acts of each genre are from the hub, so a jazz act has only four others of its own."""
    there_and_back = Step(EX + "country"), Step(EX + "country", inverse=True)
    jazz = Member(EX + "genre", Is(EX + "Jazz"))
    conditions = [AtLeast(5, there_and_back, jazz, others) for others in (True, False)]
    entities = [f"{EX}act{i}" for i in range(30)]
    found = truth_of(conditions, kgml.open_source(server.url), entities).toarray()
    assert (found == truth_of(conditions, kgml.open_source(path), entities).toarray()).all()
    assert found[::3].tolist() == [[0, 1], [1, 1]] * 5
    tested = [call.query for call in server.calls if "?entity" in call.query]
    assert set(re.findall(r"/act\d+", "".join(tested))) == {"/act0", "/act3"}
