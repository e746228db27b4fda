"""Answers that are wrong or old, data that changes, and what a failure advises."""

import json
import re
from types import SimpleNamespace

import pandas as pd
import pyoxigraph as ox
import pytest

import kgml
from kgml import FeatureSettings, KgmlError
from kgml.cli import main
from kgml.export.model_file import open_any_model
from kgml.rdf.vocabulary import LABEL, TYPE
from kgml.sources.endpoint import client, witnesses
from kgml.sources.presence import check_present
from tests.awkward import EX, learned, triple, typed, write
from tests.proxy import Reply, in_memory, proxy

TASK = {"of_class": EX + "Act", "target": EX + "genre"}
SHALLOW = FeatureSettings(depth=1)
QUERY = f"SELECT * {{ ?s <{EX}genre> ?o }}"


def acts(genres=("Jazz", "Rock"), towns=("Oslo", "Bern")):
    described = {TYPE: ("Act", "Act"), "genre": genres, "from": towns}
    return [triple(f"a{i}", p, own[i % 2]) for i in range(20) for p, own in described.items()]


def numbered(lines):
    return [re.sub(f"<{EX}(Jazz|Rock)>", lambda m: typed(ord(m[1][0]), "int"), t) for t in lines]


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A server whose triples `fill` replaces."""
    monkeypatch.setenv("KGML_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(client, "PAUSES", (0.0, 0.0))
    store = ox.Store()

    def fill(lines):
        store.clear()
        store.load("".join(lines), ox.RdfFormat.N_TRIPLES)

    def from_file(lines):
        return learned(kgml.open_source(write(tmp_path / "a.nt", lines)), settings=SHALLOW)

    fill(acts())
    with proxy(in_memory(store)) as server:
        yield SimpleNamespace(server=server, url=server.url, fill=fill, from_file=from_file)


def model_of(served):
    return learned(kgml.open_source(served.url), settings=SHALLOW)


def is_feature_fetch(call):
    return "?digits" in call.query and EX + "from" in call.query


def spoil(name, **change):
    def edit(rows):
        return [row | {name: row[name] | change} if name in row else row for row in rows]

    return lambda call: call.edited(edit)


WRONG_ROWS = {
    "a node as a string": ("?size", spoil("s", type="literal")),
    "a predicate as a string": ("?size", spoil("p", type="literal")),
    "too low a count": ("?size", spoil("size", value="0")),
    "a count that is no number": ("?size", spoil("size", value="many")),
    "another node's links": ("?digits", spoil("s", value=EX + "other")),
    "another predicate's links": ("?digits", spoil("p", value=EX + "other")),
    "a member as a string": ("DISTINCT ?i\n", spoil("i", type="literal")),
}


@pytest.mark.parametrize("name", WRONG_ROWS)
def test_a_wrong_row_is_never_used_or_kept(served, monkeypatch, name):
    monkeypatch.setenv("KGML_CACHE_HOURS", "1")
    sign, spoiled = WRONG_ROWS[name]
    served.server.fault = lambda call: spoiled(call) if sign in call.query else None
    if sign == "?size":  # each node is then counted by simpler queries
        assert model_of(served) == served.from_file(acts())
    else:
        with pytest.raises(KgmlError, match="no answer to what was asked"):
            model_of(served)
    served.server.fault = None
    assert model_of(served) == served.from_file(acts())


def test_a_finished_run_leaves_nothing_for_the_next(served):
    before = model_of(served), len(kgml.query(served.url, QUERY))
    served.fill(changed := acts(towns=("Bern", "Oslo"))[3:])
    assert model_of(served) == served.from_file(changed) != before[0]
    assert len(kgml.query(served.url, QUERY)) == before[1] - 1


def test_nor_does_one_that_was_refused(served):
    served.fill(acts(genres=("Jazz", "Jazz")))
    with pytest.raises(KgmlError):
        learned(kgml.open_source(served.url), settings=SHALLOW, kind="classes", **TASK)
    served.fill(acts())
    assert model_of(served) == served.from_file(acts())


def interrupt(served):
    """When the features have come, and their labels are looked up."""
    served.server.fault = lambda call: Reply(429) if "schema#label" in call.query else None
    with pytest.raises(KgmlError, match="again later"):
        model_of(served)
    served.server.fault = None


def test_an_interrupted_run_resumes_and_its_model_says_from_when(served, caplog, tmp_path):
    interrupt(served)
    model = kgml.learn(source := kgml.open_source(served.url), kgml.make_task(source, **TASK))
    assert "Resuming a run" in caplog.text
    assert "" < model.run.oldest_answer <= model.run.ended
    model.save(tmp_path / "model.ttl")
    assert open_any_model(tmp_path / "model.ttl").run.oldest_answer == model.run.oldest_answer
    assert not list((tmp_path / "cache" / "answers").iterdir())


def test_a_run_does_not_resume_across_a_change(served):
    interrupt(served)
    served.fill(changed := acts(towns=("Bern", "Oslo")))
    with pytest.raises(KgmlError, match="changed while it was read"):
        model_of(served)
    assert model_of(served) == served.from_file(changed)


def test_a_public_name_keeps_its_day(served, monkeypatch, caplog):
    monkeypatch.setenv("KGML_DBPEDIA_URL", served.url)

    def model():
        source = kgml.open_source("dbpedia")
        return kgml.learn(source, kgml.make_task(source, **TASK), settings=SHALLOW)

    first, sent = model(), len(served.server.calls)
    assert model().run.oldest_answer == first.run.oldest_answer != ""
    assert len(served.server.calls) == sent and "in the last 24 hours" in caplog.text


CHANGES = {
    "emptied": [],
    "inverted": acts(("Rock", "Jazz"), ("Bern", "Oslo")),
    "one label": [*acts()[:1], triple("a0", "genre", "Rock"), *acts()[2:]],
    "a new member": [*acts(), triple("new", TYPE, "Act"), triple("new", "genre", "Jazz")],
}


@pytest.mark.parametrize("name", CHANGES)
@pytest.mark.parametrize("kind", ["classes", "number", "values"])
def test_a_change_during_a_pull_leaves_no_snapshot(served, tmp_path, name, kind):
    spelled = numbered if kind == "number" else list
    served.fill(spelled(acts()))
    source = kgml.open_source(served.url)
    task = kgml.make_task(source, kind=kind, **TASK)
    served.server.fault = lambda call: (
        served.fill(spelled(CHANGES[name])) if is_feature_fetch(call) else None
    )
    with pytest.raises(KgmlError, match="changed while it was read"):
        kgml.pull(source, task, SHALLOW, tmp_path / "snapshot.nt")
    assert not (tmp_path / "snapshot.nt").exists()


def fill_after(served, sign, lines=()):
    """Once a query that holds the sign has been answered."""

    def fault(call):
        reply = call.forward()
        if sign in call.query:
            served.fill(lines)
        return reply

    served.server.fault = fault


def model_in_file(kind="classes"):
    source = kgml.open_source("acts.nt")
    return kgml.learn(source, kgml.make_task(source, kind=kind, **TASK), settings=SHALLOW)


JOBS = {
    "describe": lambda url: kgml.describe(url, EX + "Act"),
    "select_entities": lambda url: kgml.select_entities(url, of_class=EX + "Act"),
    "owl": lambda url: model_in_file().to_owl(source=url),
    "owl of values": lambda url: model_in_file("values").to_owl(source=url),
    "cluster": lambda url: kgml.cluster(url, of_class=EX + "Act", k=2),
    "complete": lambda url: kgml.complete(url, EX + "genre", of_class=EX + "Act"),
    "audit": lambda url: kgml.audit(url, EX + "genre", of_class=EX + "Act"),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_store_that_is_emptied_is_not_taken_for_empty(served, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "acts.nt", acts())
    fill_after(served, EX + "Act")
    with pytest.raises(KgmlError, match="changed while it was read"):
        JOBS[name](served.url)


@pytest.mark.parametrize("command", ["features", "export"])
def test_nor_by_a_command(served, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "acts.nt", acts())
    model_in_file().save("model.ttl")
    fill_after(served, "DISTINCT ?i\n")
    start = ["features"] if command == "features" else ["export", "--to", "sparql", "model.ttl"]
    assert main([*start, served.url, "--class", EX + "Act", "-o", "out.csv"]) == 1
    assert "changed while it was read" in capsys.readouterr().err
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("job", [kgml.make_task, kgml.instances])
def test_labels_are_confirmed_where_no_job_can_follow_on_the_source(served, job):
    fill_after(served, "?digits")
    with pytest.raises(KgmlError, match="changed while it was read"):
        job(served.url, **TASK)


def test_names_that_change_while_they_are_linked(served):
    served.fill([*acts(), triple("a0", LABEL, '"Abba"')])
    fill_after(served, '"Abba"', [*acts(), triple("a0", LABEL, '"Queen"')])
    with pytest.raises(KgmlError, match="changed while it was read"):
        kgml.link(pd.DataFrame({"act": ["Abba", "Queen"]}), served.url, "act")


def test_a_refused_source_gives_no_model_at_a_second_try(served):
    source = kgml.open_source(served.url)
    task = kgml.make_task(source, **TASK)
    served.fill(CHANGES["inverted"])
    for _ in range(2):
        with pytest.raises(KgmlError, match="changed while it was read"):
            kgml.learn(source, task, settings=SHALLOW)


def test_a_query_that_is_no_witness_is_not_resumed(served):
    served.server.fault = lambda call: Reply(429) if "schema#label" in call.query else None
    with pytest.raises(KgmlError, match="again later"):
        kgml.describe(served.url)
    served.server.fault = None
    served.fill(acts()[3:])
    assert kgml.describe(served.url).classes == [(EX + "Act", 19)]


def test_later_batches_and_a_querys_labels_are_witnesses_too(served, monkeypatch):
    monkeypatch.setattr(witnesses, "FIRST_LINKS", 0)
    source = kgml.open_source(served.url)
    task = kgml.make_task(source, query=f"SELECT * {{ ?entity <{EX}genre> ?label }}")
    served.fill(CHANGES["inverted"])
    with pytest.raises(KgmlError, match="changed while it was read"):
        kgml.learn(source, task)

    def change(call):
        return served.fill(acts()) if "schema#label" in call.query else None

    served.fill(acts(towns=("Bern", "Oslo")))
    served.server.fault = change
    with pytest.raises(KgmlError, match="changed while it was read"):
        model_of(served)


@pytest.mark.parametrize("name", ["one label", "inverted"])
def test_whoever_keeps_answers_accepts_a_few_edits(served, monkeypatch, caplog, name):
    monkeypatch.setenv("KGML_CACHE_HOURS", "1")
    kgml.make_task(served.url, **TASK)
    served.fill(CHANGES[name])
    if name == "inverted":
        with pytest.raises(KgmlError, match="changed while it was read"):
            model_of(served)
        assert model_of(served) == served.from_file(CHANGES[name])
    else:
        assert model_of(served) == served.from_file(acts()) and "1 of " in caplog.text


TIME_OUTS = {
    "Fuseki": lambda query: Reply(503, b"Query timed out"),
    "RDF4J": lambda query: Reply(503, b"Query evaluation took too long"),
    "QLever": lambda query: Reply(
        429, json.dumps({"exception": "Operation timed out.", "query": query}).encode()
    ),
    "Blazegraph": lambda query: Reply(
        500, f"SPARQL-QUERY: queryStr={query}\njava.util.concurrent.TimeoutException".encode()
    ),
    "no cause given": lambda query: Reply(503),
}


@pytest.mark.parametrize("name", TIME_OUTS)
def test_a_time_out_shrinks_the_batch(served, name):
    def fault(call):
        return TIME_OUTS[name](call.query) if call.query.count(EX + "a") > 20 else None

    served.server.fault = fault
    assert model_of(served) == served.from_file(acts())
    assert any(map(fault, served.server.calls))


def test_a_busy_server_is_not_asked_for_smaller_batches(served):
    source = kgml.open_source(served.url)
    served.server.fault = lambda call: Reply(429, f"Too many requests: {call.query}".encode())
    with pytest.raises(KgmlError, match=r"again later.*KGML_USER_AGENT"):
        source.present([EX + "Time_out", EX + "Memory"])
    assert len({call.query for call in served.server.calls}) == 1


def test_predicates_are_constants(served):
    model_of(served)
    fetches = [call.query for call in served.server.calls if "?digits" in call.query]
    assert fetches and not any("?s ?p ?o ." in query or "?i ?p ?s" in query for query in fetches)


@pytest.mark.parametrize(
    ("place", "reply", "advice", "useless"),
    [
        ("wikidata", Reply(403), "ban.*KGML_USER_AGENT", "credentials"),
        ("", Reply(403, b"You have been banned"), "ban may last", "credentials"),
        ("", Reply(403), "KGML_ENDPOINT_USER", "ban"),
        ("", Reply(500, b"Virtuoso 22023 Error SR353: Sorted TOP"), "Leave out LIMIT", "later"),
        ("", Reply(500, b"Virtuoso 42000 Error TN...: Exceeded"), "can't run", "later"),
        ("", Reply(503, b"Query timed out"), "Ask for less", "later"),
    ],
)
def test_advice_can_help(served, monkeypatch, place, reply, advice, useless):
    monkeypatch.setenv("KGML_WIKIDATA_URL", served.url)
    served.server.fault = lambda call: reply
    with pytest.raises(KgmlError, match=advice) as refusal:
        kgml.query(place or served.url, QUERY)
    assert useless not in str(refusal.value)


def test_the_user_agent_gives_a_contact_or_says_how_to(served, monkeypatch, caplog):
    monkeypatch.setenv("KGML_WIKIDATA_URL", served.url)
    monkeypatch.delenv("KGML_USER_AGENT", raising=False)
    kgml.query("wikidata", QUERY)
    assert "set KGML_USER_AGENT" in served.server.calls[-1].headers["User-Agent"]
    monkeypatch.setenv("KGML_USER_AGENT", "zoë@example.org\n")
    kgml.query("wikidata", QUERY + " LIMIT 1")
    assert "(zo%C3%AB@example.org)" in served.server.calls[-1].headers["User-Agent"]
    assert sum("no contact" in record.getMessage() for record in caplog.records) == 1


def test_a_hint_names_only_what_the_graph_has(served):
    with pytest.raises(KgmlError, match="Check that this is the right source"):
        check_present(kgml.open_source(served.url), [EX + "Oka"])


def test_dbt_is_dbpedias_namespace_of_templates(served):
    served.fill([triple("a0", "uses", "http://dbpedia.org/resource/Template:Infobox")])
    assert len(kgml.query(served.url, "SELECT ?s { ?s ?p dbt:Infobox }")) == 1


def test_a_source_that_is_opened_again_with_more_files_keeps_no_triple_that_it_fetched(
    served, tmp_path
):
    one, two = (write(tmp_path / f"{n}.nt", [triple("a0", "plays", n)]) for n in ("oboe", "harp"))
    first = kgml.open_source(served.url, one)
    learned(first, settings=SHALLOW)
    assert len(first.graph) > 20
    again = kgml.open_source(first, two)
    assert {value for _, _, value in again.graph} == {EX + "oboe", EX + "harp"}
