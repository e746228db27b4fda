"""Rules that stand alone: that they are short, counted right, and as precise as they claim."""

import json
import random
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgml
from benchmarks.rules import pooled, trials
from kgml.cli import main
from kgml.conditions import AnyOf, AtLeast, Is, Range, Resource
from kgml.features.extract import extract_features
from kgml.learners.rules import standalone_rules
from kgml.models.rules import needed_premises
from kgml.models.trees import Branch, Node, Premise, Tree
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import KGML
from kgml.tasks.task import Task
from kgml.truth import truth_of
from tests import strategies as made
from tests.graphs import EX, planted, source_of

FIXTURES = Path(__file__).parent / "fixtures" / "models"
A, B, C, D = (AtLeast(1, (Step(EX + name),), Resource()) for name in "abcd")


def rules_of(nodes, concept):
    """For a tree over A to D, given as each node's test, on ten entities of every kind."""
    rows = [dict(zip((A, B, C, D), row, strict=True)) for row in product((0, 1), repeat=4)] * 10
    labels = np.array([int(concept(*row.values())) for row in rows])
    tree = Tree(
        tuple(
            Node((1 - node, node))
            if isinstance(node, int)
            else Node((1, 1), (Branch(node[0], node[1]), Branch(None, node[2])))
            for node in nodes
        )
    )
    links = (
        f":e{i} <{c.path[0].predicate}> :x ." for i, row in enumerate(rows) for c in row if row[c]
    )
    table = extract_features(source_of(" ".join(links)), [f"{EX}e{i}" for i in range(160)]).table()
    found = standalone_rules(tree, table, labels, ("no", "yes"))
    return {frozenset(rule.premises): rule.support for rule in found if rule.label == "yes"}


def all_true(*conditions):
    return frozenset(Premise(condition, True) for condition in conditions)


def test_a_rule_drops_the_tests_that_only_the_tree_needed_and_is_listed_once():
    """The tree of (a and b) or (c and d) must ask for c and d twice."""
    nodes = [
        (A, 1, 2),
        (B, 3, 4),
        (C, 5, 6),
        1,
        (C, 7, 8),
        (D, 9, 10),
        0,
        (D, 11, 12),
        0,
        1,
        0,
        1,
        0,
    ]
    found = rules_of(nodes, lambda a, b, c, d: (a and b) or (c and d))
    assert found == {all_true(A, B): 40, all_true(C, D): 40}


def test_each_member_of_an_any_of_gets_a_rule():
    nodes = [(AnyOf((A, B)), 1, 2), (C, 3, 4), 0, 1, 0]
    found = rules_of(nodes, lambda a, b, c, d: (a or b) and c)
    assert found == {all_true(A, C): 40, all_true(B, C): 40}


def chain(mark, labels, each, noise=0.0, seed=0):
    """Entities whose label `mark` describes, but for a share that have another at random."""
    draw, kinds = random.Random(seed), [i % labels for i in range(labels * each)]
    turtle = " ".join(f":e{i} {mark(kind, i // labels)} ." for i, kind in enumerate(kinds))
    given = (f"k{draw.randrange(labels) if draw.random() < noise else kind}" for kind in kinds)
    return source_of(turtle), Task(tuple(f"{EX}e{i}" for i in range(len(kinds))), tuple(given))


MARKS = {
    "value": lambda kind, turn: f":code :c{kind}",
    "two values": lambda kind, turn: f":code :c{kind}x{turn % 2}",
    "class": lambda kind, turn: f"a :C{kind}",
    "predicate": lambda kind, turn: f":p{kind} :v{kind}x{turn}",
}


@pytest.mark.parametrize("mark", MARKS)
@pytest.mark.parametrize("labels", [4, 12])
def test_the_last_label_of_a_chain_has_a_rule(mark, labels, tmp_path):
    source, task = chain(MARKS[mark], labels, 16)
    kgml.learn(source, task).save(tmp_path / "model.ttl")
    found = kgml.rules(tmp_path / "model.ttl")
    assert {rule.label for rule in found} == set(task.labels)
    assert all(len(rule.premises) == 1 and rule.correct == rule.support for rule in found)
    assert sum(rule.correct for rule in found) == len(task.labels)


def test_the_legend_has_only_the_prefixes_that_are_shown():
    model = kgml.learn(*chain(MARKS["class"], 3, 12))
    for text in (str(model), str(kgml.rules(model))):
        assert "is a ex:C" in text and "rdf:" not in text


def test_a_label_that_is_only_what_is_left_is_named_in_a_note(caplog):
    source, task = chain(lambda kind, turn: f":code :c{kind}" if kind else f":code :d{turn}", 9, 12)
    assert "k0" not in {rule.label for rule in kgml.rules(kgml.learn(source, task))}
    assert "also predicts k0" in caplog.text


@pytest.mark.parametrize("noise", [0.0, 0.15])
def test_small_leaves_of_many_labels_claim_what_they_get(noise):
    source, task = chain(MARKS["value"], 60, 6, noise)
    model, new = kgml.learn(source, task), chain(MARKS["value"], 60, 6, noise, seed=1)[1]
    tree = model.predictor
    claimed = tree.node_confidence[tree.leaf_of(truth_of(tree.conditions, source, task.entities))]
    right = np.array(kgml.predict(model, source, task.entities).labels) == np.array(new.labels)
    assert -0.02 - noise * 2 / 3 < claimed.mean() - right.mean() < 0.03
    assert -0.06 < np.mean([rule.precision for rule in kgml.rules(model)]) - (1 - noise) < 0.03


def noisy(seed, size=300):
    """The label is f0, or f1 with f2, but for a tenth. Nine more features say nothing."""
    draw = random.Random(seed)

    def describe(_):
        has = [draw.random() < 0.35 for _ in range(12)]
        label = (has[0] or (has[1] and has[2])) != (draw.random() < 0.1)
        said = [f":f{i} :on" for i, present in enumerate(has) if present]
        return "yes" if label else "no", " ; ".join(["a :Thing", *said])

    return planted(describe, size)


@pytest.fixture(scope="module")
def model():
    return kgml.learn(*noisy(0))


def test_new_entities_bear_out_the_precision():
    tried = [trial for seed in range(4) for trial in trials(*noisy(seed))]
    sure = [trial for trial in tried if trial.rule.precision >= 0.8]
    claimed, held_out = pooled(sure)
    assert sum(trial.applied for trial in sure) > 800
    assert -0.05 < claimed - held_out <= 0.03


def test_counts_are_those_of_all_training_entities(model):
    source, task = noisy(0)
    found = kgml.rules(model)
    assert len(found) >= 3
    for rule in found:
        truth = truth_of([c for c, _ in rule.premises], source, task.entities).toarray()
        meets = (truth == [holds for _, holds in rule.premises]).all(axis=1)
        labels = [label for label, met in zip(task.labels, meets, strict=True) if met]
        assert (rule.support, rule.correct) == (len(labels), labels.count(rule.label))
        assert rule.precision < rule.correct / rule.support


def test_rules_are_saved_and_shown_in_every_form(model, tmp_path, capsys):
    model.save(path := tmp_path / "model.ttl")
    found = kgml.rules(model)
    assert kgml.rules(path).rules == found.rules
    frame, graph = found.to_frame(), found.to_graph()
    assert all(words in found._repr_html_() for words in frame["rule"])
    query = """SELECT ?words ?precision (COUNT(DISTINCT ?path) AS ?paths) {
        ?rule a kgml:Rule ; rdfs:label ?words ; kgml:precision ?precision ;
        kgml:premises/rdf:rest*/rdf:first/kgml:when/kgml:path ?path . ?path kgml:step []
    } GROUP BY ?words ?precision"""
    rows = graph.query(query, initNs={"kgml": KGML})
    assert {(str(words), float(precision), int(paths)) for words, precision, paths in rows} == set(
        zip(frame["rule"], frame["precision"], (len(r.premises) for r in found), strict=True)
    )
    assert not graph.query("ASK { [] a kgml:Leaf }", initNs={"kgml": KGML}).askAnswer

    least = float(frame["precision"].median())
    assert not main(["rules", str(path), "--json", "--min-precision", str(least)])
    printed = list(map(json.loads, capsys.readouterr().out.splitlines()))
    assert [row["rule"] for row in printed] == list(frame["rule"][frame["precision"] >= least])
    assert 0 < len(printed) < len(found)
    assert not main(["rules", str(path)])
    assert capsys.readouterr().out == f"{found}\n"


def test_where_there_is_no_rule_a_note_says_why(model, tmp_path, caplog):
    assert not kgml.rules(model, min_precision=1).to_frame().size
    assert "The most precise rule has" in caplog.text
    kgml.learn(*noisy(0), "majority").save(tmp_path / "model.ttl")
    assert str(kgml.rules(tmp_path / "model.ttl")) == "0 rules"
    assert "No short rule" in caplog.text


def test_a_model_of_format_1_gives_its_leaves(caplog):
    found = kgml.rules(FIXTURES / "tree.ttl")
    assert len(found) == found.model.predictor.leaves
    assert sum(rule.support for rule in found) == found.model.run.entities
    assert "these are its leaves" in caplog.text
    assert len(found.to_graph())


@given(made.graphs(), st.lists(made.conditions, min_size=1, max_size=4), st.data())
def test_logic_drops_only_premises_that_others_imply(triples, conditions, data):
    for condition in [c for c in conditions if isinstance(c, AtLeast)]:
        conditions.append(AtLeast(1, condition.path[:1], Resource()))
        if isinstance(condition.test, Resource):
            conditions.append(replace(condition, count=data.draw(st.integers(1, 3))))
        elif isinstance(condition.test, Range):
            threshold = data.draw(st.sampled_from(made.THRESHOLDS[condition.test.scale]))
            conditions.append(replace(condition, test=replace(condition.test, threshold=threshold)))
    truth = truth_of(conditions, made.source_with(triples), made.ENTITIES).toarray() > 0
    known = [set(map(Premise, conditions, row.tolist())) for row in truth]
    for row in truth:
        premises = list(map(Premise, conditions, row.tolist()))
        needed = needed_premises(premises)
        assert [each >= set(needed) for each in known] == [each >= set(premises) for each in known]


def test_logic_keeps_the_tightest_count_and_the_longest_path():
    two, three, four = (replace(A, count=count) for count in (2, 3, 4))
    further = AtLeast(1, (*B.path, *C.path), Is(EX + "x"))
    premises = [(B, True), (four, False), (A, True), (three, False), (two, True), (further, True)]
    needed = needed_premises(Premise(*premise) for premise in premises)
    assert needed == [(two, True), (further, True), (three, False)]


@pytest.mark.parametrize(
    ("name", "least", "message"),
    [
        ("forest", 0, "single tree, and this model is forest"),
        ("bayes", 0, "single tree, and this model is bayes"),
        *(("tree", least, "from 0 to 1") for least in (80, -1, float("nan"), "0.8")),
    ],
)
def test_refusals(name, least, message):
    with pytest.raises(kgml.KgmlError, match=message):
        kgml.rules(FIXTURES / f"{name}.ttl", least)
