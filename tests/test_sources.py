"""`open_source`, queries by name, and the embedded engine."""

import pandas as pd
import pytest
import rdflib
from hypothesis import given
from hypothesis import strategies as st

import kgml
from kgml import KgmlError
from kgml.rdf.serializer import quoted
from kgml.sources.queries import query_text
from kgml.sparql.query_parts import split_query
from tests.graphs import EX, source_of
from tests.proxy import proxy


@pytest.fixture
def turtle(tmp_path):
    path = tmp_path / "a.ttl"
    path.write_text(f"@prefix my: <{EX}> . my:a my:p my:b .")
    return path


def test_places_of_every_kind_are_one_graph(turtle):
    graph = rdflib.Graph().parse(data=f"<{EX}b> <{EX}p> <{EX}c> .", format="nt")
    frame = pd.DataFrame({"entity": ["my:d"], "Size": [3]})
    source = kgml.open_source(frame, turtle, graph, source_of(":c :p :d . :a :p :b ."))
    assert len(source.graph) == 4
    assert source.rows == (EX + "d",)
    assert source.names.expand("size").endswith("Size")
    assert source.query("ASK { my:a my:p/my:p/my:p [ column:Size 3 ] }").askAnswer


def test_an_open_source_is_shared_and_never_changed(turtle):
    source = kgml.open_source(str(turtle))
    assert kgml.open_source(source) is source
    german = kgml.open_source(source, language="DE", prefixes={"my": "urn:other:"})
    assert german.graph is source.graph
    assert (german.profile.language, german.names.expand("my:a")) == ("de", "urn:other:a")
    assert (source.profile.language, source.names.expand("my:a")) == (None, EX + "a")


def test_named_endpoints_open_without_a_request():
    assert kgml.open_source("DBpedia").profile.language == "en"
    assert kgml.open_source("dbpedia", language="").profile.language is None
    source = kgml.open_source("http://ann:pw@127.0.0.1:9/sparql?key=k")
    assert (source.name, source.address.profile.sample) == ("http://127.0.0.1:9/sparql", 20_000)


@pytest.mark.parametrize(
    ("places", "message"),
    [
        ((), "No source"),
        (("dbpeda",), "Did you mean dbpedia"),
        (("missing.ttl",), "no file missing.ttl"),
        ((42,), "type int"),
        (("http://127.0.0.1:port/",), "address is not valid"),
        (("dbpedia", "wikidata"), "one endpoint"),
    ],
)
def test_bad_places(places, message):
    with pytest.raises(KgmlError, match=message):
        kgml.open_source(*places)


def test_a_query_is_a_file_a_name_or_text(tmp_path):
    path = tmp_path / "q.rq"
    path.write_text("ASK {}", encoding="utf-8-sig")
    assert query_text(path) == query_text(str(path)) == "ASK {}"
    assert "?entity" in query_text("wordnet-demo")
    long = "ASK { " + "?s ?p ?o .".ljust(120) * 100 + "}"
    assert query_text(long) == long
    with pytest.raises(KgmlError, match="Did you mean wordnet-demo"):
        query_text("wordnet-dmeo")


def test_the_engine_stays_off_the_network():
    source = source_of(':a :service "SERVICE" .')
    with proxy(None) as server:
        with pytest.raises(KgmlError, match="SERVICE"):
            source.query(f"SELECT * {{ ?s ?p ?o.service<{server.url}>{{ ?s ?q ?r }} }}")
        assert not source.query(f"SELECT * FROM <{server.url}> {{ ?s ?p ?o }}").bindings
    assert not server.calls
    assert len(source.query('SELECT ?service { ?service ex:service "SERVICE" } # SERVICE')) == 1


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("SELECT * {\n?s ?p }", r"^The query has a mistake at or before line 2.{,140}$"),
        ("SELECT * { _:b rdsf:label ?o }", "Unknown prefix 'rdsf:'.*Did you mean"),
        ("DROP ALL", "only reads"),
    ],
)
def test_bad_queries(query, message):
    with pytest.raises(KgmlError, match=message):
        source_of(":a :b :c .").query(query)


@given(
    st.lists(st.sampled_from(["FROM", "WHERE", "{", "}", "(", "#", '"', "\\", "\n", "ex:", " "]))
)
def test_strings_and_comments_never_shape_a_query(pieces):
    text = quoted("".join(pieces))
    head, body = f" (EXISTS {{ ?from ?p {text} }} AS ?where) ", f" {{ ?s a:from {text} }} LIMIT 1"
    parts = split_query(f"# {text}\nselect{head}FROM <urn:g#> from a:g{body}", {"a": EX, "ex": EX})
    assert parts[1:] == ("SELECT", head, "FROM <urn:g#> from a:g", body)
    assert parts.prologue.endswith(f"\nPREFIX a: <{EX}> ")
