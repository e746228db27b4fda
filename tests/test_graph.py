import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgml._util.arrays import factorize
from kgml.features.thresholds import date_between, number_between
from kgml.files import writing
from kgml.messages import KgmlError
from kgml.rdf.graph import Graph
from kgml.rdf.literals import DATE, NUMBER, measure
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.terms import from_rdflib, is_literal, literal, to_rdflib
from kgml.rdf.vocabulary import XSD
from tests.graphs import EX
from tests.strategies import graphs


@settings(max_examples=30)
@given(graphs(), st.integers(0, 60))
def test_a_graph_that_grows_holds_each_triple_once_and_follows_it_both_ways(triples, cut):
    graph = Graph(triples[:cut])
    len(graph)
    graph.add(triples[cut // 2 :])
    assert sorted(graph) == sorted(set(triples))
    nodes = np.arange(len(graph.terms))
    for predicate in graph.predicates:
        pairs = {(s, o) for s, p, o in triples if p == predicate}
        backwards = {(o, s) for s, o in pairs if not is_literal(o)}
        for inverse, expected in ((False, pairs), (True, backwards)):
            start, end = graph.follow(nodes, graph.step_id(Step(predicate, inverse)))
            assert set(zip(graph.terms_of(start), graph.terms_of(end), strict=True)) == expected


@given(st.text(), st.sampled_from([(None, None), (None, "en-gb"), (EX + "unit", None)]))
def test_any_text_survives_as_a_literal(text, kind):
    term = literal(text, *kind)
    assert from_rdflib(to_rdflib(term)) == term


@pytest.mark.parametrize(
    ("text", "datatype", "expected"),
    [
        ("007", XSD + "unsignedByte", (NUMBER, 7)),
        ("-1.5E3", XSD + "double", (NUMBER, -1500)),
        ("1.5", XSD + "integer", None),
        ("abc", XSD + "decimal", None),
        ("INF", XSD + "double", None),
        ("12", XSD + "string", (NUMBER, 12)),
        ("12 kg", XSD + "string", None),
        ("2001-02-03 10:30", XSD + "string", (DATE, 20010203)),
        ("555-12", XSD + "string", None),
        ("1950-01-01T00:00:00+02:00", XSD + "gYear", (DATE, 19500101)),
        ("12", EX + "metre", (EX + "metre", 12)),
        ("1999", XSD + "gYear", (DATE, 19990101)),
        ("-0044-03-15", XSD + "date", (DATE, -440000 + 315)),
        ("2001-02-03T23:00:00-05:00", XSD + "dateTime", (DATE, 20010203)),
        ("1961-13-2", XSD + "date", None),
        ("2001-02-30", XSD + "date", None),
    ],
)
def test_values_of_literals(text, datatype, expected):
    assert measure(literal(text, datatype)) == expected


@given(st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=2, unique=True))
def test_a_threshold_parts_the_two_values(values):
    low, high = sorted(values[:2])
    assert low < number_between(low, high) <= high


def test_thresholds_read_well():
    assert number_between(1.9, 3.0) == 2.45
    assert number_between(10, 20) == 15
    assert number_between(3, 4) == 4
    assert date_between(19870612, 19920304) == 19900101


def test_an_unknown_prefix_gets_a_suggestion():
    with pytest.raises(KgmlError, match="Did you mean dbo"):
        Names().expand("dboo:genre")


def test_coined_prefixes_lead_back_to_their_iris():
    iris = ["http://one.example/zoo#cat", "http://two.example/zoo/dog"]
    names = Names().covering(iris)
    assert [names.shorten(iri) for iri in iris] == ["zoo:cat", "zoo2:dog"]
    assert [names.expand(names.shorten(iri)) for iri in iris] == iris


def test_an_interrupted_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.ttl"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), writing(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("model.ttl", "old")]


@pytest.mark.parametrize("keys", [[1, 0], [5, 2**30]])
def test_factorized_keys_can_be_multiplied_without_overflow(keys):
    values, position = factorize(np.array(keys, np.int32))
    assert (values * 8)[position].tolist() == [8 * key for key in keys]
