from collections import Counter

import pandas as pd
import pytest

import kgml
from tests.graphs import EX, planted


@pytest.fixture(scope="module")
def bands():
    """Twelve common genres, a long tail, and ten bands with two common genres."""

    def band(i):
        genres = [
            f":g{i % 12:02}" if i < 240 else f":rare{i}",
            *[":g00"] * (i % 12 == 1 and i < 120),
            *[f":rarer{i}"] * (i >= 240),
        ]
        return "", f"a :{'Trio' if i % 2 else 'Band'} ; :genre {', '.join(genres)}"

    return planted(band, 300, ":Trio rdfs:subClassOf :Band . :solo a :Singer ; :genre :g00 .")[0]


def test_the_top_labels_are_kept_and_the_loss_is_told(bands):
    task = kgml.make_task(bands, of_class="ex:Band", target="ex:genre", top=10)
    assert sorted(set(task.labels)) == [f"{EX}g{i:02}" for i in range(10)]
    assert len(task.entities) == 190
    assert "Left out 100 that have none of them and 10 that have several" in task.notes[0]


def test_a_label_that_leaves_with_its_entities_is_not_told_as_kept(tmp_path):
    labels = ["a", "a", "b", "b", "c, :d"]
    lines = (f":e{i} :genre :{own} ; :size {i} ." for i, own in enumerate(labels))
    (path := tmp_path / "g.ttl").write_text("\n".join([f"@prefix : <{EX}> .", *lines]))
    task = kgml.make_task(path, target=":genre", kind="classes")
    assert "and so 2 of 4 labels. Left out 1 that have several." in task.notes[0]


def test_chosen_labels(bands):
    _, labels = kgml.instances(bands, target="ex:genre", only=["ex:g02", EX + "g03"])
    assert Counter(labels) == {EX + "g02": 20, EX + "g03": 20}


def test_one_label_against_the_rest(bands):
    _, labels = kgml.instances(bands, of_class="ex:Band", target="ex:genre", positive="ex:g00")
    assert Counter(labels) == {EX + "g00": 30, "other": 270}


def test_a_query_picks_instances(bands):
    query = "SELECT ?entity ?label { ?entity a ?label FILTER(?label != ex:Singer) }"
    assert Counter(kgml.instances(bands, query=query)[1]) == {EX + "Band": 150, EX + "Trio": 150}


def test_a_sample_is_told_and_lies_within_a_larger_one(bands):
    small, large = (
        kgml.make_task(bands, target="ex:genre", positive="ex:g00", sample=n) for n in (50, 100)
    )
    assert "sample of 50 of 301" in small.notes[0]
    assert set(small.entities) < set(large.entities)


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({}, "`target`, `labels` or `query`"),
        ({"target": "ex:gener"}, "Did you mean .*:genre"),
        ({"target": "genre"}, "Did you mean .*:genre"),
        ({"target": "ex:genre", "of_class": "ex:band"}, "Did you mean .*:Band"),
        ({"target": "rdfs:subClassOf", "of_class": "ex:Band"}, "No member of"),
        ({"target": "ex:genre", "positive": "ex:g0"}, "No entity has the label"),
        ({"query": "SELECT ?s { ?s ?p ?o }"}, r"\?entity and \?label"),
        ({"labels": {"https://example.org/e1": "a"}}, f"The graph has {EX}e1 where"),
    ],
)
def test_refusals_name_the_cause(bands, choices, message):
    with pytest.raises(kgml.KgmlError, match=message):
        kgml.make_task(bands, **choices)


def test_a_few_absent_entities_are_named(bands):
    task = kgml.make_task(bands, labels={"ex:e1": "a", "ex:e2": "b", "ex:nobody": "a"})
    assert "1 of 3 entities are not in the graph" in task.notes[0]
    assert EX + "nobody" in task.notes[0]


def test_a_single_label_is_refused(bands):
    with pytest.raises(kgml.KgmlError, match="Every entity has the label a"):
        kgml.learn(bands, kgml.make_task(bands, labels={"ex:e1": "a", "ex:e2": "a"}))


def test_blank_nodes_are_counted():
    source, _ = planted(lambda i: ("", f":y {i % 2}"), 6, "[] :y 1 . [] :y 0 .")
    for choices in ({"target": "ex:y"}, {"query": "SELECT * { ?entity ex:y ?label }"}):
        assert "Left out 2 blank nodes" in kgml.make_task(source, **choices).notes[0]


def test_equal_numbers_are_one_label():
    source, _ = planted(lambda i: ("", f":y {['1', '1.0', '1e0', '2.50'][i % 4]}"))
    assert set(kgml.instances(source, target="ex:y")[1]) == {"1", "2.5"}


def test_an_ontologys_own_classes_are_not_labels():
    source, _ = planted(
        lambda i: ("", f"a owl:NamedIndividual, :{['Cat', 'Oak'][i % 2]}"),
        extra=":Cat a owl:Class ; rdfs:subClassOf :X . :Oak a owl:Class ; rdfs:subClassOf :X .",
    )
    assert set(kgml.instances(source, target="rdf:type")[1]) == {EX + "Cat", EX + "Oak"}


def test_labels_as_python_users_hold_them(bands):
    labels = pd.Series({"ex:e1": 0, "ex:e2": 1, "ex:e3": 2})
    assert kgml.instances(bands, labels=labels, positive=1)[1] == ["other", "1", "other"]
    with pytest.raises(kgml.KgmlError, match="no label: ex:e2"):
        kgml.instances(bands, labels={"ex:e1": "a", "ex:e2": float("nan")})
    with pytest.raises(kgml.KgmlError, match="leave out `only`"):
        kgml.instances(bands, labels=labels, positive=1, only="2")
