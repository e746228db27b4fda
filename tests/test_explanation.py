from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgml
from kgml.conditions import (
    AnyOf,
    Anything,
    AtLeast,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Under,
    counted_tests,
)
from kgml.explanation import explain, least_certain, weightiest
from kgml.explanation.triples import supporting_triples
from kgml.models.trees import Branch, Forest, Node, Tree
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.literals import NUMBER
from kgml.rdf.names import Names
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.vocabulary import SUBCLASS_OF, TYPE
from kgml.truth import truth_of
from tests import strategies
from tests.graphs import EX, HEADER, model_of, source_of
from tests.servers import oxigraph
from tests.toy_tasks import fruit

BANDS = """
:abba :from :stockholm ; :member :agnetha, :benny, :bjorn ; :founded 1972 .
:blur :from :london ; :member :damon ; :founded 1988 .
:stockholm :in :sweden .
:agnetha a :Singer . :benny a :Pianist . :bjorn a :Writer .
:Singer rdfs:subClassOf :Musician . :Pianist rdfs:subClassOf :Player .
:Player rdfs:subClassOf :Musician .
"""
ENTITIES = [EX + "abba", EX + "blur"]
SWEDISH = AtLeast(1, (Step(EX + "from"), Step(EX + "in")), Is(EX + "sweden"))
RECENT = AtLeast(1, (Step(EX + "founded"),), Range(NUMBER, 1980.0))
PLACED = AtLeast(1, (Step(EX + "from"),), Anything())
MUSICIANS = AtLeast(
    2, (Step(EX + "member"),), Member(TYPE, Under(EX + "Musician", (Step(SUBCLASS_OF),)))
)


def stump(condition, yes, no):
    total = tuple(np.add(yes, no).tolist())
    branches = Branch(condition, 1), Branch(None, 2)
    return Tree((Node(total, branches), Node(yes), Node(no)), smoothing=0.0)


def explained(predictor, labels=("pop", "rock"), **options):
    source = source_of(BANDS)
    found = explain(kgml.predict(model_of(labels, predictor), source, ENTITIES), source, **options)
    return [
        [each.label, *each.lines(Names({"": EX, "rdf": TYPE[:-4], "s": SUBCLASS_OF[:-10]}))]
        for each in found
    ]


def test_a_tree_gives_its_path_and_the_triples_of_the_member_that_held():
    nodes = (
        Node((5, 5), (Branch(RECENT, 1), Branch(None, 2))),
        Node((0, 4)),
        Node((5, 1), (Branch(AnyOf((RECENT, MUSICIANS, SWEDISH)), 3), Branch(None, 4))),
        Node((5, 0)),
        Node((0, 1)),
    )
    abba, blur = explained(Tree(nodes))
    assert blur == ["rock", ":founded >= 1980", "  :blur :founded 1988"]
    assert abba == [
        "pop",
        "not (:founded >= 1980)",
        "has at least 2 :member of class :Musician",
        "  :abba :member :agnetha",
        "  :agnetha rdf:type :Singer",
        "  :Singer s:subClassOf :Musician",
        "  :abba :member :benny",
        "  :benny rdf:type :Pianist",
        "  :Pianist s:subClassOf :Player",
        "  :Player s:subClassOf :Musician",
    ]


def test_a_weighted_sum_gives_its_evidence_against_the_runner_up():
    weights = np.array([[0.0, 3, 2], [5, 0, 0], [-9, 2, -2], [0, 0, 1]])
    model = WeightedSum((PLACED, RECENT, SWEDISH, MUSICIANS), weights, np.zeros(3), temperature=2.0)
    abba, blur = explained(model, ("a", "b", "c"))
    assert abba == [
        "b",
        "+2 for b: :from/:in is :sweden",
        "  :abba :from :stockholm",
        "  :stockholm :in :sweden",
        "+0.5 for b: has some :from",
        "  :abba :from :stockholm",
    ]
    assert blur == ["a", "+2.5 for a: :founded >= 1980", "  :blur :founded 1988"]
    assert explained(model, ("a", "b", "c"), most=1)[0] == abba[:4]
    assert weightiest(model_of(("a", "b", "c"), model)) == {
        "a": [(RECENT, 2.5)],
        "b": [(SWEDISH, 2), (PLACED, 0.5)],
        "c": [(MUSICIANS, 0.5)],
    }


def test_a_forest_gives_the_probability_that_each_test_added():
    trees = stump(SWEDISH, (4, 0), (0, 4)), stump(RECENT, (1, 3), (3, 1))
    forest = Forest((*trees, trees[0], Tree((Node((1, 1)),))))
    abba, blur = explained(forest)
    assert abba[:2] == ["pop", "+0.25 for pop: :from/:in is :sweden"]
    assert abba[-1] == "+0.0625 for pop: not (:founded >= 1980)"
    assert blur[:3] == [
        "rock",
        "+0.25 for rock: not (:from/:in is :sweden)",
        "+0.0625 for rock: :founded >= 1980",
    ]
    assert weightiest(model_of(("pop", "rock"), forest)) == {
        "pop": [(SWEDISH, 0.125)],
        "rock": [(RECENT, 0.03125)],
    }


@pytest.mark.parametrize(
    "predictor",
    [
        Tree((Node((2, 1)),)),
        Forest((Tree((Node((2, 1)),)),)),
        WeightedSum((), np.zeros((0, 2)), np.array([1.0, 0])),
    ],
)
def test_a_model_without_conditions_says_so(predictor):
    assert "the model's default" in explained(predictor)[0][1]
    assert weightiest(model_of(("a", "b"), predictor)) == {"a": [], "b": []}
    source = source_of(BANDS)
    nobody = kgml.predict(model_of(("a", "b"), predictor), source, [])
    assert explain(least_certain(nobody), source) == []


def test_an_endpoint_gives_the_same_reasons_as_a_file(tmp_path):
    anyhow = replace(SWEDISH, path=(AnyStep(), AnyStep()))
    weights = np.array([[1.0, 0]] * 4)
    model = model_of(
        ("a", "b"), WeightedSum((SWEDISH, RECENT, MUSICIANS, anyhow), weights, np.zeros(2))
    )
    (tmp_path / "bands.ttl").write_text(HEADER + BANDS)
    with oxigraph([tmp_path / "bands.ttl"]) as url:
        sources = kgml.open_source(url), source_of(BANDS)
        remote, local = (explain(kgml.predict(model, each, ENTITIES), each) for each in sources)
    assert remote == local
    assert [len(reason.triples) for reason in remote[0].reasons] == [2, 7, 2]


def test_a_table_with_other_letter_case_still_gives_its_triples():
    training = kgml.open_source(pd.DataFrame({"sky": ["sun", "rain"] * 5, "go": ["y", "n"] * 5}))
    model = kgml.learn(training, kgml.make_task(training, target="go"), "id3")
    new = kgml.open_source(pd.DataFrame({"SKY": ["sun", "rain"]}))
    reasons = [each.reasons[0] for each in explain(kgml.predict(model, new, new.rows), new)]
    assert sorted(len(reason.triples) for reason in reasons) == [0, 1]


def test_an_svm_is_not_explained():
    source, task = fruit()
    with pytest.raises(kgml.KgmlError, match="gives no reasons"):
        explain(kgml.predict(kgml.learn(source, task, "svm"), source, task.entities), source)


def test_the_least_certain_come_first_with_their_own_answers():
    source, task = fruit(noise=0.3)
    predictions = kgml.predict(kgml.learn(source, task, "id3"), source, task.entities[::-1])

    def rows(each):
        return list(zip(each.confidence.tolist(), each.entities, each.labels, strict=True))

    assert rows(least_certain(predictions)) == sorted(rows(predictions)) != rows(predictions)


@settings(max_examples=60)
@given(strategies.graphs(), st.lists(strategies.conditions, min_size=6, max_size=6))
def test_the_triples_are_in_the_graph_and_suffice_to_make_the_condition_true(triples, conditions):
    check_supporting_triples(triples, conditions)


def test_so_do_those_of_votes_and_facts():
    check_supporting_triples(*strategies.votes_and_facts())


def check_supporting_triples(triples, conditions):
    source, reordered = strategies.source_with(triples), strategies.source_with(triples[::-1])
    # A source without a hierarchy's predicate is refused.
    hierarchies = [triple for triple in triples if triple[0] == EX + "Low"]
    truth = truth_of(conditions, source, strategies.ENTITIES).toarray()
    for condition, column in zip(conditions, truth.T, strict=True):
        true = list(compress(strategies.ENTITIES, column))
        found = supporting_triples(condition, source, true, None)
        assert list(found) == true
        assert supporting_triples(condition, reordered, true, None) == found
        for entity, shown in found.items():
            assert set(shown) <= set(triples)
            assert truth_of(
                [condition], strategies.source_with([*shown, *hierarchies]), [entity]
            ).nnz
            if not isinstance(counted_tests(condition)[0], Under | Member | Having):
                assert len(shown) <= condition.count * len(condition.path)


def test_a_large_count_shows_ten():
    source = source_of(":a :p " + ", ".join(f":n{i}" for i in range(50)) + " .")
    condition = replace(MUSICIANS, count=40, path=(Step(EX + "p"),), test=Resource())
    assert len(supporting_triples(condition, source, [EX + "a"], None)[EX + "a"]) == 10
