"""Values give the same model and suggestions on every source, and read no more than they need."""

import random
import re
from contextlib import ExitStack
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import joblib
import numpy as np
import pytest

import kgml
from kgml import FeatureSettings, KgmlError
from kgml._util import parallel
from kgml.cli import main
from kgml.features import budget
from kgml.files import bundled
from kgml.models.applied import Applied
from kgml.rdf.ntriples import to_ntriples
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import OWL, SUBCLASS_OF, TYPE
from kgml.sources.endpoint import client, links
from kgml.truth.network import Network
from kgml.truth.nodes import Nodes
from kgml.truth.reading import Reading
from kgml.values.effort import Effort
from kgml.values.learning import prepared
from kgml.values.lessons import Lessons
from tests.needs import need
from tests.proxy import Reply, proxy
from tests.servers import oxigraph
from tests.test_values import EX, GENRE, PATHS, graph_of, held_out, library, tangle, with_oddities

BOOK = EX + "Book"


def facts():
    """A library with classes, twins and blank nodes, and far from it a chain of strangers."""
    triples, draw = with_oddities(held_out(library(writers=15))[0]), random.Random(0)
    for writer in range(15):
        kind = ("Novel", "Poem", "Ode")[writer % 3]
        triples += [
            (f"w{writer}", TYPE, "Writer"),
            (f"w{writer}", "knows", f"w{writer ^ 1}"),
        ]
        triples += [(f"b{writer}-{i}", TYPE, kind if i else "Book") for i in range(8)]
        triples += [(f"b{writer}-1", OWL + "sameAs", f"twin{writer}")]
        triples += [(f"twin{writer}", "genre", f"g{draw.randrange(12)}")]
    triples += [
        ("Novel", SUBCLASS_OF, "Book"),
        ("Poem", SUBCLASS_OF, "Book"),
        ("Ode", SUBCLASS_OF, "Poem"),
    ]
    return triples + [(f"stranger{i}", "next", f"stranger{i + 1}") for i in range(50)]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("values") / "library.nt"
    path.write_bytes(to_ntriples(graph_of(facts()).graph))
    return str(path)


@pytest.fixture(scope="module")
def url(file):
    with oxigraph([file]) as address:
        yield address


def task_on(place, **choices):
    return kgml.make_task(place, kind="values", **{"target": GENRE} | choices)


def plain(model):
    """As Turtle, but for when and where it was learned."""
    parts = (replace(part, run=replace(part.run, source="", ended="")) for part in model.parts)
    return type(model)(tuple(parts)).to_turtle()


def outcome(place, choices, settings=None, learner="tree"):
    source = kgml.open_source(place)
    model = kgml.learn(source, task_on(source, **choices), learner, settings)
    found = kgml.complete(source, model=model, best=2)
    assert len(found)
    best = kgml.predict(model, source) if len(model.parts) == 1 else None
    return plain(model), found.suggestions, best and (best.labels, list(best.confidence))


@pytest.fixture(scope="module")
def model(file):
    return kgml.learn(file, task_on(file, of_class=BOOK))


TIGHT, SHALLOW = FeatureSettings(budget=700), FeatureSettings(depth=1)
TASKS = {
    "no class": ({},),
    "a class": ({"of_class": BOOK}, SHALLOW, "bayes"),
    "a tight budget": ({"of_class": BOOK}, TIGHT),
    "types": ({"target": TYPE}, SHALLOW),
    "a sample of subjects": ({"target": f"^{GENRE}", "sample": 8},),
    "every predicate": ({"target": "*", "of_class": EX + "Writer"}, SHALLOW),
}


@pytest.mark.parametrize("name", TASKS)
def test_an_endpoint_and_its_snapshot_give_what_the_file_does(name, file, url):
    choices, *how = TASKS[name]
    expected = outcome(file, choices, *how)
    assert outcome(url, choices, *how) == expected
    if "sample" not in choices:
        kgml.pull(url, task_on(url, **choices), how[0] if how else None, "snapshot.nt")
        assert outcome("snapshot.nt", choices, *how) == expected


def test_every_source_asks_the_same_few_entities(file, url, model, monkeypatch):
    monkeypatch.setattr("kgml.values.lessons._MAX_ENTITIES", model.parts[0].run.entities - 5)
    monkeypatch.setattr("kgml.values.fitting._MIN_HIDDEN", 1)
    monkeypatch.setattr("kgml.values.fitting._THOROUGH", 1)
    for module in ("fitting", "trials", "precision"):
        monkeypatch.setattr(f"kgml.values.{module}._EFFORT", Effort(2, 6000, 1500))
    local, served = (kgml.learn(each, task_on(each, of_class=BOOK)) for each in (file, url))
    assert plain(local) == plain(served)
    few, every = (each.parts[0] for each in (local, model))
    assert few.run.entities == every.run.entities - 5
    assert 2 <= few.predictor.nodes[0].counts[1] < every.predictor.nodes[0].counts[1] / 2


def test_every_source_refuses_to_exclude_a_class_or_a_value(file, url, caplog):
    choices = {"of_class": BOOK}
    kgml.pull(file, task_on(file, **choices), SHALLOW, "snapshot.nt")
    for source in map(kgml.open_source, (file, url, "snapshot.nt")):
        task = task_on(source, **choices)
        for pattern in (EX + "Novel", "w1*"):
            with pytest.raises(KgmlError, match="is a class or a value"):
                kgml.learn(source, task, settings=FeatureSettings(1, exclude=[pattern]))
        caplog.clear()
        settings = FeatureSettings(1, exclude=[TYPE, "auth*", EX + "absent", "missing"])
        prepared(source, task, settings)
        assert re.findall(r"(\w+) matches no predicate", caplog.text) == ["absent", "missing"]


@pytest.mark.parametrize("seed", range(3))
def test_degrees_are_the_sources_along_every_way_and_fall_when_links_are_hidden(seed):
    source, path = tangle(seed), PATHS[-7 * seed - 1]
    every, reading = Nodes(source), Reading(source)
    whole = every.network(lambda predicate: True)
    entity = every.iris_of(whole.values(path[0])[0][:1])
    reading.ways(reading.meet(entity), path[0], [path], [], np.zeros(0, int))
    nodes, part = reading.network(lambda predicate: True)
    start = nodes.find(entity)
    same = every.numbers(nodes.ids(np.arange(part.size)))
    hidden = start, part.links(path[0])[start].indices[:1]
    less = part.without(path[0], *hidden), whole.without(path[0], *(same[each] for each in hidden))
    assert less[0].degrees(path[0].reversed)[hidden[1]] < part.degrees(path[0].reversed)[hidden[1]]
    for own, full in (part, whole), less:
        reached = start
        for step in path:
            assert (own.degrees(step)[reached] == full.degrees(step)[same[reached]]).all()
            reached = np.unique(own.links(step)[reached].indices)
            back = step.reversed
            assert (own.degrees(back)[reached] == full.degrees(back)[same[reached]]).all()


def test_the_budget_leaves_paths_out_and_bounds_what_is_read(url, caplog):
    source = kgml.open_source(url)
    task = task_on(source, of_class=BOOK, sample=30)
    lessons, before = Lessons(source, task, FeatureSettings(budget=600)), len(source.graph)
    lessons.reach({})
    assert 0 < len(source.graph) - before <= 600
    assert "past the budget" in caplog.text
    assert lessons.offers[Step(GENRE)].paths


def test_no_path_is_learned_through_a_hub(file, url, monkeypatch):
    monkeypatch.setattr(budget, "HUB_LINKS", 0)  # so a hub has more links than there are entities
    task, offers = task_on(file, of_class=BOOK, sample=12), []
    for place in file, url:
        lessons = Lessons(kgml.open_source(place), task, FeatureSettings())
        lessons.reach({})
        offers.append(lessons.offers[Step(GENRE)].paths)
        assert "through a hub, which is" in str(lessons.notes[0])
    assert offers[0] == offers[1] != []
    assert not any(Step(EX + "publisher", inverse=True) in path[1:] for path in offers[0])


def test_a_few_entities_cost_only_their_ways(file, url, model):
    source, asked = kgml.open_source(url), [EX + "b5-0", EX + "b6-3", EX + "absent"]
    found, expected = (kgml.predict(model, place, asked) for place in (source, file))
    assert (found.labels, list(found.confidence)) == (expected.labels, list(expected.confidence))
    assert len(source.graph) < len(facts()) / 2
    assert not any("stranger" in term for term in source.graph.terms)
    assert list(map(str, kgml.explain(found))) == list(map(str, kgml.explain(expected)))


def test_evaluation_hides_and_ranks_as_in_a_file(file, url):
    test = graph_of(
        [*held_out(library(writers=15))[1], ("b1-1", "genre", "g3"), ("new", "genre", "g1")]
    )
    for options in {"folds": 4}, {"test": test, "settings": FeatureSettings(budget=1200)}:
        task = task_on(file, of_class=BOOK)
        found, expected = (kgml.evaluate(place, task, **options) for place in (url, file))
        assert (found.results, found.tested) == (expected.results, expected.tested)
        assert found["tree"].mrr > found["most common"].mrr


def test_the_server_runs_the_exported_query(url, model):
    assert len(kgml.complete(url, model=model, min_precision=0.3))
    assert kgml.verify(model, url, formats=["sparql"], min_precision=0.3).agrees


@pytest.mark.parametrize("headers", [{"X-SQL-State": "S1TAT"}, {}])
def test_a_cut_answer_is_not_taken_for_a_difference(url, model, headers, monkeypatch):
    """Virtuoso says when its time is up, and not when it has sent its most rows."""

    def cut(call):
        if "AS ?predicate" not in call.query or "(COUNT(*)" in call.query:
            return None
        return Reply(200, call.edited(lambda rows: []).body, headers)

    monkeypatch.setattr(client, "PAUSES", ())
    with proxy(url, cut) as server, pytest.raises(KgmlError, match=server.url):
        kgml.verify(model, server.url, formats=["sparql"], min_precision=0.3)


def test_an_ontology_in_a_file_joins_the_endpoint(file, url):
    more = graph_of(
        [("Book", SUBCLASS_OF, "Work"), ("b0-0", "author", "w1"), ("b0-1", "author", "w0")]
    )
    Path("more.nt").write_bytes(to_ntriples(more.graph))
    found, expected = (
        outcome([p, "more.nt"], {"of_class": EX + "Work"}, SHALLOW) for p in (url, file)
    )
    assert found == expected


def test_a_cut_answer_is_never_taken_for_a_count(url, model):
    def cut(call):
        return call.edited(lambda rows: rows[:-1]) if "?resources" in call.query else None

    with proxy(url, cut) as server, pytest.raises(KgmlError, match="Can't read the links"):
        Applied(model, server.url).read([EX + "b5-0"])


def test_a_vast_endpoint_needs_a_class(url, monkeypatch):
    monkeypatch.setattr(links, "MAX_STORE", 100)
    with pytest.raises(KgmlError, match="too many triples to sample"):
        kgml.learn(url, task_on(url))
    assert kgml.learn(url, task_on(url, of_class=BOOK, sample=30), settings=SHALLOW).parts


def test_a_snapshot_serves_its_task_and_refuses_what_it_lacks(file, model, capsys):
    def run(*arguments):
        code = main([*arguments])
        return code, "".join(capsys.readouterr())

    task = "--class", BOOK, "--target", GENRE, "--as", "values", "--sample", "20", "--budget", "300"
    assert run("pull", file, *task, "-o", "s.nt.gz")[0] == 0
    assert run("learn", "s.nt.gz", *task, "-o", "m.ttl")[0] == 0
    assert run("evaluate", "s.nt.gz", *task, "--folds", "3")[0] == 0
    asked = "--class", BOOK, "--sample", "20"
    assert run("predict", "m.ttl", "s.nt.gz", *asked) == run("predict", "m.ttl", file, *asked)
    model.save("wide.ttl")
    for arguments, message in [
        (("learn", "s.nt.gz", *task[:6]), "another target, class or sample"),
        (("learn", "s.nt.gz", *task[:4], "--as", "classes", "--sample", "20"), "pulled for values"),
        (("predict", "wide.ttl", "s.nt.gz", *asked), "lacks some links"),
        (("verify", "m.ttl", "s.nt.gz", *asked), "only counts"),
    ]:
        code, told = run(*arguments)
        assert code and message in told and "original source" in told
    with pytest.raises(KgmlError, match=r"lacks http://example\.org/stranger1"):
        kgml.predict("m.ttl", "s.nt.gz", [EX + "stranger1"])


def test_hypernyms_are_learned_from_the_wordnet_extract():
    source = kgml.open_source(bundled("ontologies") / "wordnet-demo.ttl.gz")
    task = kgml.make_task(source, target="wn:hypernym", sample=300)
    found = kgml.evaluate(source, task, folds=5)
    assert found["tree"].mrr >= found["most common"].mrr > 0


@pytest.mark.parametrize("backend", ["loky", "dask"])
def test_workers_learn_the_same_and_share_few_networks(backend, monkeypatch):
    triples = [(f"a{i}", f"p{p}", f"b{(i + p // 2) % 3}") for i in range(4) for p in range(8)]
    source, sent, state = graph_of(triples), [], Network.__getstate__
    task = kgml.make_task(source, target="*")
    expected = plain(kgml.learn(source, task, settings=SHALLOW))
    monkeypatch.setattr(parallel, "_BATCHES_A_WORKER", 1)
    monkeypatch.setattr(Network, "__getstate__", lambda self: sent.append(state(self)) or sent[-1])
    with ExitStack() as stack:
        if backend == "dask":
            need(find_spec("distributed"), "dask[distributed] is not installed")
            from distributed import Client, LocalCluster

            here = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
            quiet = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
            cluster = stack.enter_context(LocalCluster(n_workers=2, **here, **quiet))
            stack.enter_context(Client(cluster))
        stack.enter_context(joblib.parallel_config(backend))
        assert plain(kgml.learn(source, task, settings=SHALLOW, jobs=2)) == expected
    assert 0 < len(sent) <= len(task.steps)  # over several passes, each through all the steps
    assert not any(each["_links"] for each in sent)
