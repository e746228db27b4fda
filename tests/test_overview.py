"""What `kgml describe` tells."""

import pandas as pd
import pytest

import kgml
from kgml import overview
from kgml.messages import KgmlError
from kgml.overview import describe_source
from kgml.overview.description import Usage
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import TYPE
from tests.graphs import EX, HEADER, source_of
from tests.servers import oxigraph, virtuoso

PLAIN = """
:a :genre :jazz, :rock ; :name "A"@en, "Ah"@de . :b :genre :jazz . :c :genre [] .
:fan :likes :a, :b .
"""
TYPED = PLAIN + ":a a :Band . :b a :Band . :c a :Trio . [] a :Band . :Trio rdfs:subClassOf :Band ."


def test_classes_by_size():
    assert describe_source(source_of(TYPED)).classes == [(EX + "Band", 2), (EX + "Trio", 1)]


def test_the_predicates_of_a_class_and_its_subclasses():
    found = describe_source(source_of(TYPED, language="en"), "ex:Band")
    assert (found.entities, found.sampled) == (3, 3)
    assert found.predicates == [
        Usage(Step(EX + "genre"), 3, 4, 3, [(EX + "jazz", 2), (EX + "rock", 1)]),
        Usage(Step(TYPE), 3, 3, 2, [(EX + "Band", 2), (EX + "Trio", 1)]),
        Usage(Step(EX + "name"), 1, 2, 1, [('"A"@en', 1)]),
        Usage(Step(EX + "likes", inverse=True), 2, 2, 0, []),
    ]


def test_without_classes_the_subjects_or_rows_are_described():
    found = describe_source(source_of(PLAIN))
    assert (found.classes, found.entities, found.predicates[0].entities) == ([], 4, 3)
    table = describe_source(kgml.open_source(pd.DataFrame({"play": ["yes", "no", "yes", None]})))
    assert (table.entities, table.predicates[0].top) == (4, [('"yes"', 2), ('"no"', 1)])


def test_a_large_class_is_sampled(monkeypatch):
    monkeypatch.setattr(overview, "_SAMPLE_HERE", 2)
    found = describe_source(source_of(TYPED), "ex:Band")
    assert (found.entities, found.sampled, found.predicates[0].entities) == (3, 2, 2)


def test_a_misspelled_class_gets_a_suggestion():
    with pytest.raises(KgmlError, match=r"Did you mean .*Band"):
        describe_source(source_of(TYPED), "ex:band")


@pytest.mark.parametrize(
    ("server", "turtle"),
    [(oxigraph, TYPED), (oxigraph, PLAIN), (virtuoso, TYPED)],
    ids=["oxigraph", "no classes", "virtuoso"],
)
def test_an_endpoint_is_described_like_a_file(server, turtle, tmp_path, monkeypatch):
    (tmp_path / "g.ttl").write_text(HEADER + turtle)
    with server([tmp_path / "g.ttl"]) as url:
        remote, local = kgml.open_source(url), kgml.open_source(tmp_path / "g.ttl")
        for of_class in (None, EX + "Band")[: 1 + (turtle == TYPED)]:
            there, here = describe_source(remote, of_class), describe_source(local, of_class)
            assert [each for each in there.classes if each[0].startswith(EX)] == here.classes
            assert (there.predicates, there.entities) == (here.predicates, here.entities)
            assert not there.partial
        monkeypatch.setattr(overview, "_TYPES_REMOTE", 2)
        assert describe_source(remote).partial == (turtle == TYPED)
