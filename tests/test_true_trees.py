"""The default tree says only what the data demands."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.special import comb

import kgml
from kgml.conditions.wording import describe
from kgml.evaluation.folds import stratified_folds
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics
from kgml.learners.costs import column_costs, threshold_costs
from kgml.learners.trees.evidence import LabelScorer
from tests.graphs import EX, HEADER, planted, source_of
from tests.toy_tasks import fruit, rows_source, table_of

TREE = kgml.DecisionTree()


def frame_task(columns):
    source = kgml.open_source(pd.DataFrame(columns))
    return source, kgml.make_task(source, target="y")


def said(model):
    return [describe(condition, model.names) for condition in model.predictor.conditions]


@pytest.fixture(scope="module")
def nouns():
    source = kgml.open_source(kgml.example("wordnet"))
    return source, kgml.make_task(source, query="wordnet-demo", sample=400)


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(0)
    columns = {f"c{n}": random.integers(n, size=300).astype(str) + "c" for n in (2, 3, 10, 60)}
    return frame_task(columns | {"x": random.random(300), "y": random.integers(2, size=300)})


@pytest.mark.parametrize("data", ["nouns", "mixed"])
def test_shuffled_labels_seldom_give_a_split(data, request):
    table, labels, names = table_of(*request.getfixturevalue(data))
    shuffles = [np.random.default_rng(seed).permutation(labels) for seed in range(100)]
    assert sum(TREE.fit(table, each, names).leaves > 1 for each in shuffles) <= 5
    cheap = kgml.DecisionTree(penalty=0.3)
    assert sum(cheap.fit(table, each, names).leaves > 1 for each in shuffles[:20]) > 5


@pytest.mark.parametrize(("data", "flipped"), list(product(["nouns", "mixed"], [0.05, 0.2])))
def test_a_planted_condition_is_found_alone(data, flipped, request):
    table, random = table_of(*request.getfixturevalue(data))[0], np.random.default_rng(0)
    flags = [cut for cut in table.binned() if not table.columns.is_number[cut.column]]
    truth = table.passing(flags).toarray().T
    even, found = truth[abs(truth.mean(axis=1) - 0.5) < 0.3], 0
    for true in random.choice(even, 40):
        tree = TREE.fit(table, true ^ (random.random(len(true)) < flipped), "ab")
        answers = tree.probabilities(table.truth(tree.conditions)).argmax(axis=1)
        found += tree.size == 1 and (answers == true).mean() > 0.97
    assert found >= 36


@pytest.mark.parametrize("counts", [(3, 4), (1, 6), (2, 2, 3)])
def test_by_chance_the_odds_for_a_split_are_at_most_even(counts):
    """The mean of 2 ** bits, over all ways to deal the labels, is what bounds false splits."""
    total = np.array(counts)
    dealt = np.array(list(product(*(range(count + 1) for count in counts)))).T
    ways = comb(total[:, None], dealt).prod(axis=0)
    odds, size = 2 ** LabelScorer(total).bits(dealt), dealt.sum(axis=0)
    means = (np.bincount(size, ways * odds) / np.bincount(size, ways))[1:-1]
    assert means.min() > 0.3 and means.max() <= 1


def test_the_chances_of_all_cuts_sum_to_one(nouns):
    table, labels, names = table_of(*nouns)
    root = Histogram.of(table, Statistics.of_labels(labels, len(names)))
    assert (
        2.0
        ** -(column_costs(root)[root.column] + threshold_costs(root).repeat(root.widths))[
            root.usable
        ]
    ).sum() == pytest.approx(1)


def test_sure_answers_are_borne_out():
    source = kgml.open_source(kgml.example("wordnet"))
    found = kgml.evaluate(source, kgml.make_task(source, query="wordnet-demo"), folds=5)
    assert found["tree"].overconfidence < 0.03


def test_300_labels_that_one_column_gives():
    random = np.random.default_rng(0)
    code = random.permutation(np.arange(1500) % 300).astype(str)
    source, task = frame_task({"code": "c" + code, "noise": random.random(1500), "y": "y" + code})
    model = kgml.learn(source, task)
    assert (len(task.entities), model.predictor.size) == (1500, 299)
    assert kgml.predict(model, source).labels == list("y" + code)


def test_rare_labels_are_found_behind_common_ones_that_nothing_tells():
    random = np.random.default_rng(0)
    y = np.append(np.arange(1000) % 40, 40 + np.arange(100) % 10).astype(str)
    code = np.where(y.astype(int) < 40, "none", "c" + y)
    source, task = frame_task({"code": code, "noise": random.random(1100), "y": "y" + y})
    assert kgml.predict(kgml.learn(source, task), source).labels[1000:] == list("y" + y[1000:])


@pytest.mark.parametrize("orders", [16_999, 17_000, 40_000])
def test_the_markers_of_a_rare_label_are_found_among_many(orders, tmp_path):
    cards = "".join(f":k{i} :bank :{'bad' if i < 96 else 'b'}{i % 6} .\n" for i in range(orders))
    (tmp_path / "g.ttl").write_text(
        HEADER + cards + "".join(f":e{i} :card :k{i} .\n" for i in range(orders))
    )
    source = kgml.open_source(tmp_path / "g.ttl")
    task = kgml.Task(
        tuple(f"{EX}e{i}" for i in range(orders)), ("fraud",) * 96 + ("fine",) * (orders - 96)
    )
    assert (
        kgml.predict(kgml.learn(source, task), source, task.entities[:97]).labels.count("fraud")
        == 96
    )


def test_a_definition_without_exceptions_beats_a_close_proxy():
    def person(i):
        male, has_sibling = i % 2, i % 4 < 2
        proxy = (male and has_sibling) or i in (0, 3)
        facts = (
            f"a :{['Female', 'Male'][male]}"
            + " ; :sibling []" * has_sibling
            + " ; :club true" * proxy
        )
        return ["no", "yes"][male and has_sibling], facts

    assert set(said(kgml.learn(*planted(person)))) == {"has some ex:sibling", "is a ex:Female"}


def test_a_branch_lists_conditions_for_one_label():
    tree = kgml.learn(*planted(lambda i: (f"y{i % 8 // 2}", f":in :c{i % 8}"), 160)).predictor
    assert (tree.leaves, tree.size) == (4, 6)


def test_a_class_is_preferred_to_an_individual_that_is_barely_better():
    def case(i):
        place = "a" if i < 40 else "b" if i == 40 else f"c{i % 2}"
        return "yes" if i < 40 else "no", f":in :{place}"

    flipped = planted(
        lambda i: (case(i if i % 8 else 119 - i)[0], case(i)[1]), 120, ":a a :Port . :b a :Port ."
    )
    assert said(kgml.learn(*flipped)) == ["has some ex:in of class ex:Port"]


def test_any_predicate_is_used_only_where_no_named_one_serves():
    def case(predicates):
        return planted(
            lambda i: ("ab"[i % 2], f":p{i // 2 % predicates} :v{i % 2}" if i else ":q :v0"), 200
        )

    assert "(any)" not in said(kgml.learn(*case(1)))[0]
    assert "(any)" in said(kgml.learn(*case(20)))[0]


def test_each_fold_is_learn_then_predict_on_a_graph(nouns):
    source, task = nouns
    found, fold = kgml.evaluate(source, task, folds=3), stratified_folds(table_of(*nouns)[1], 3, 0)
    expected = {}
    for number in range(3):
        held = list(np.array(task.entities)[fold == number])
        model = kgml.learn(source, task.without(held), held_out=held)
        expected |= zip(held, kgml.predict(model, source, held).labels, strict=True)
    assert dict(zip(found.entities, found["tree"].predicted, strict=True)) == expected


def test_a_held_out_row_shapes_neither_the_tree_nor_the_leak_guard():
    random = np.random.default_rng(0)
    y, x = random.choice(["yes", "no"], 60), random.random(60).round(2)
    others = stratified_folds(np.unique(y, return_inverse=True)[1], 3, 0)
    others = np.flatnonzero(others == others[0])[1:]

    def answers(first_copy, first_x):
        columns = {"entity": [f"urn:e:{i:02}" for i in range(60)], "y": y}
        columns |= {"copy": [first_copy, *y[1:]], "x": [first_x, *(x + (y == "yes") / 2)[1:]]}
        result = kgml.evaluate(*frame_task(columns), folds=3)["tree"]
        return [(result.predicted[row], result.confidence[row]) for row in others]

    # With one exception in its own fold, `copy` is still a copy in the fold's training rows.
    assert answers(y[0], 0.5) == answers({"yes": "no", "no": "yes"}[y[0]], 1e9)


def test_weights_choose_a_leafs_label_but_do_not_inflate_its_confidence():
    rows = [{"flag": f'"{i < 100}"', "kind": '"fraud"' if i < 20 else '"fine"'} for i in range(500)]
    source, _ = rows_source(rows)
    task = kgml.make_task(source, target="ex:kind")
    model = kgml.learn(source, task, kgml.DecisionTree(class_weight="balanced"))
    assert "fraud 21% (20 of 100)" in str(model)
    for text in model.to_shacl(), model.to_owl(), model.to_turtle():
        assert "0.2115" in text  # (20 + 2) / (100 + 4)


def test_the_rules_of_a_lenient_tree_promise_nothing_of_new_entities():
    source, task = fruit()
    for learner, promised in (
        ("tree", True),
        ("id3", False),
        (kgml.DecisionTree(penalty=0.5), False),
    ):
        summary = kgml.rules(kgml.learn(source, task, learner)).summary
        assert ("on new entities" in summary) == promised


def test_a_column_that_gives_every_label_is_found_with_three_entities_a_label():
    source, _ = rows_source([{"zip": f'"z{i % 50}"', "kind": f'"L{i % 50}"'} for i in range(150)])
    model = kgml.learn(source, kgml.make_task(source, target="ex:kind"))
    assert model.run.scores["training_accuracy"] == 1


def test_the_stated_classes_of_an_entity_are_not_counted():
    lines = (
        f':e{i} a :C{i % 7}{", :D" + str(i % 5) if i % 2 else ""} ; :y "{i % 2}" .'
        for i in range(99)
    )
    source = source_of(" ".join(lines))
    model = kgml.learn(source, kgml.make_task(source, target="ex:y"))
    assert model.run.scores["training_accuracy"] == 1
    assert {condition.count for condition in model.predictor.conditions} == {1}
