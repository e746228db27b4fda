import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgml
from kgml.cli import main
from kgml.conditions import AnyOf
from kgml.conditions.wording import describe
from kgml.features.extract import extract_features
from kgml.features.histogram import Histogram
from kgml.features.statistics import Statistics
from kgml.learners import make_learner
from kgml.learners.trees.growing import grow
from kgml.learners.trees.splits import AnyOfSplitter
from kgml.rdf.names import Names
from tests.graphs import planted
from tests.strategies import ENTITIES, graphs, source_with

# Quinlan's fourteen days, a letter a day.
TENNIS = {
    "Outlook": ("ssorrrossrsoor", ["Sunny", "Overcast", "Rain"]),
    "Temperature": ("hhhmcccmcmmmhm", ["Hot", "Mild", "Cool"]),
    "Humidity": ("hhhhnnnhnnnhnh", ["High", "Normal"]),
    "Wind": ("wswwwsswwwssws", ["Weak", "Strong"]),
    "Play": ("nnyyynynyyyyyn", ["No", "Yes"]),
}


def table_task(columns, target="y"):
    source = kgml.open_source(pd.DataFrame(columns))
    return source, kgml.make_task(source, target=target)


@pytest.fixture(scope="module")
def tennis():
    def spelled(days, values):
        return [next(value for value in values if value[0].lower() == day) for day in days]

    return table_task({name: spelled(*column) for name, column in TENNIS.items()}, "Play")


@pytest.fixture(scope="module")
def noisy():
    """The label is x > 0.5, wrong one time in six, beside five columns of noise."""
    random = np.random.default_rng(0)
    columns = {name: random.random(600).round(3) for name in "xabcde"}
    flipped = random.random(600) < 1 / 6
    return table_task(columns | {"y": np.where((columns["x"] > 0.5) ^ flipped, "hi", "lo")})


def fitted(data, learner="tree", **options):
    return kgml.learn(*data, make_learner(learner, **options)).predictor


def test_id3_gives_the_textbooks_tree(tennis):
    tree = fitted(tennis, "id3")
    rules = {
        (
            tuple(describe(c, Names()) for c, holds in rule.premises if holds),
            tree.nodes[rule.leaf].counts,
        )
        for rule in tree.rules()
    }
    assert rules == {
        (('Outlook is "Overcast"',), (0, 4)),
        (('Outlook is "Sunny"', 'Humidity is "Normal"'), (0, 2)),
        (('Outlook is "Sunny"',), (3, 0)),
        (('Wind is "Strong"',), (2, 0)),
        ((), (0, 3)),
    }


def test_the_textbooks_gains(tennis):
    gains = {name: round(gain, 3) for name, gain in kgml.information_gains(*tennis).items()}
    assert gains == {"Outlook": 0.247, "Humidity": 0.152, "Wind": 0.048, "Temperature": 0.029}


def test_gains_list_one_level_of_a_hierarchy_but_each_predicate_that_tells(tmp_path):
    lines = ["@prefix : <urn:ex:> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> ."]
    for i in range(60):
        # Each class above the first takes in one more entity.
        kind = "A" if i < 30 else {30: "B", 31: "C"}.get(i, "Z")
        lines.append(f":e{i} :likes :x{i} ; :owns :x{i} . :x{i} a :{kind} .")
    lines.append(":A rdfs:subClassOf :B . :B rdfs:subClassOf :C .")
    (path := tmp_path / "g.ttl").write_text("\n".join(lines))
    task = kgml.make_task(path, labels={f"urn:ex:e{i}": str(i < 29) for i in range(60)})
    told = [name for name in kgml.information_gains(path, task) if re.search(r":[ABC]\b", name)]
    assert told and all(name.endswith(":A") for name in told)


def test_c45_keeps_the_same_five_leaves(tennis):
    assert fitted(tennis, "c45").leaves == 5


def test_depth_zero_is_the_majority_with_smoothed_probabilities(tennis):
    assert fitted(tennis, max_depth=0).node_probabilities.tolist() == [[7 / 18, 11 / 18]]


def test_a_missing_value_takes_the_largest_branch():
    colours = ["red"] * 3 + ["green"] * 9 + ["blue"] * 4 + [None]
    source, task = table_task({"c": colours, "y": [*"aaa", *"b" * 9, *"cccc", "b"]})
    model = kgml.learn(source, task, "id3")
    assert [node.counts for node in model.predictor.nodes[1:]] == [(0, 0, 4), (3, 0, 0), (0, 10, 0)]


@pytest.mark.parametrize(
    ("learner", "pruning"),
    [("tree", "error"), ("id3", "reduced_error"), ("id3", "depth"), ("c45", "error")],
)
def test_pruning_removes_the_noise(noisy, learner, pruning):
    tree = fitted(noisy, learner, pruning=pruning)
    assert tree.leaves < fitted(noisy, "id3").leaves / 4
    assert tree.conditions[0].test.threshold == pytest.approx(0.5, abs=0.03)


def test_limits(noisy):
    assert fitted(noisy, "id3", max_leaves=7).leaves == 7
    assert max(len(r.premises) for r in fitted(noisy, "id3", max_depth=3).rules()) == 3
    assert min(sum(node.counts) for node in fitted(noisy, "id3", min_leaf=20).nodes) >= 20


def test_class_weights_let_a_rare_label_win_a_leaf():
    data = table_task({"c": ["p"] * 50 + ["q"] * 250, "y": ["rare"] * 15 + ["usual"] * 285})
    assert fitted(data).leaves == 1
    for weights in ("balanced", {"rare": 10}):
        tree = fitted(data, class_weight=weights)
        assert {tree.label_at(rule.leaf) for rule in tree.rules()} == {0, 1}


def test_one_branch_for_several_values():
    tree = fitted(planted(lambda i: ("yes" if i % 12 < 3 else "no", f":in :c{i % 12}"), 240))
    assert tree.leaves == 2
    assert isinstance(tree.nodes[0].branches[0].condition, AnyOf)
    assert tree.size == 3


@pytest.mark.parametrize(
    "option", [{"max_depth": -1}, {"pruning": "hard"}, {"class_weight": {"z": 1}}]
)
def test_bad_options_are_named(tennis, option):
    with pytest.raises(kgml.KgmlError, match=next(iter(option))):
        fitted(tennis, **option)


labellings = st.lists(st.integers(0, 2), min_size=len(ENTITIES), max_size=len(ENTITIES)).map(
    np.array
)


@settings(max_examples=40)
@given(graphs(), labellings)
def test_the_histogram_counts_what_each_cut_passes(triples, labels):
    table = extract_features(source_with(triples), ENTITIES).table()
    rows = np.arange(1, len(ENTITIES))
    node = Histogram.of(table, Statistics.of_labels(labels, 3)).take(rows)
    cells = np.flatnonzero(node.usable)
    passes = table.take(rows).passing([node.cut(cell) for cell in cells]).toarray()
    assert (node.truth(cells) == passes.T).all()
    assert (node.passing()[:, cells] == np.eye(3)[labels[rows]].T @ passes).all()
    # With those sums at hand, a child that has most of the rows is counted by subtraction.
    child = node.take(np.arange(1, len(rows)))
    cells, rows = np.flatnonzero(child.usable), rows[1:]
    passes = table.take(rows).passing([child.cut(cell) for cell in cells]).toarray()
    assert (child.truth(cells) == passes.T).all()
    assert [child.passes(cell).tolist() for cell in cells] == (passes.T > 0).tolist()
    assert (child.sizes[cells] == passes.sum(axis=0)).all()
    assert (child.passing()[:, cells] == np.eye(3)[labels[rows]].T @ passes).all()


def test_c45_chooses_its_shortlist_again_when_that_is_used_up(monkeypatch):
    monkeypatch.setattr("kgml.learners.trees.classic.MAX_ATTRIBUTES", 2)
    labels = np.arange(48) // 4
    source = kgml.open_source(pd.DataFrame(np.eye(12, dtype=int)[labels]).add_prefix("mark"))
    table = extract_features(source, source.rows).table()
    tree = make_learner("c45").fit(table, labels, "abcdefghijkl")
    assert tree.leaves == 12
    assert (tree.probabilities(table.truth(tree.conditions)).argmax(axis=1) == labels).all()


@settings(max_examples=40)
@given(graphs(), labellings, st.sampled_from(["tree", "id3", "c45"]))
def test_training_entities_reach_the_leaves_that_count_them(triples, labels, learner):
    table = extract_features(source_with(triples), ENTITIES).table()
    tree = make_learner(learner, pruning="none").fit(table, labels, "abc")
    reached = tree.leaf_of(table.truth(tree.conditions))
    for rule in tree.rules():
        counts = np.bincount(labels[reached == rule.leaf], minlength=3)
        assert tuple(counts) == tree.nodes[rule.leaf].counts


def test_the_command_line_lists_gains(tmp_path, capsys):
    (tmp_path / "t.csv").write_text(
        "sky,wind,play\n" + "sun,low,y\nsun,high,y\nrain,low,n\nrain,high,n\n"
    )
    assert main(["features", str(tmp_path / "t.csv"), "--target", "play", "--gains"]) == 0
    assert capsys.readouterr().out.split() == ["bits", "feature", "1.000", "sky", "0.000", "wind"]


def test_an_exclusive_or():
    a, b, noise = np.random.default_rng(0).integers(2, size=(3, 400))
    letters = np.array(["p", "q"])
    tree = fitted(table_task({"n": letters[noise], "a": letters[a], "b": letters[b], "y": a ^ b}))
    assert [min(tree.nodes[rule.leaf].counts) for rule in tree.rules()] == [0] * 4


class SquaredError:
    """A criterion for a number, whose statistics are 1 and y, with a variance of 1."""

    joins = mixes = True

    def __init__(self, total=None):
        self.total = total

    def views(self, statistics):
        return [statistics]

    def at(self, total):
        return SquaredError(total)

    def sizes(self, sums):
        return sums[0].round().astype(int)

    def bits(self, sums):
        rows, y = self.total
        excess = sums[1] - sums[0] * y / rows
        return excess**2 * rows / np.maximum(sums[0] * (rows - sums[0]), 1) / 2 / np.log(2) - 5

    def agree(self, branch, sums):
        return np.zeros(sums.shape[1], bool)

    def exact_share(self, sums):
        return np.zeros(sums.shape[1])


def test_the_same_learner_grows_a_tree_on_other_statistics():
    random = np.random.default_rng(0)
    x, other = random.integers(10, size=(2, 400))
    y = 10.0 * (x >= 3) + 5.0 * (x >= 7) + random.normal(size=400)
    source = kgml.open_source(pd.DataFrame({"x": x, "other": other}))
    statistics = Statistics.of_values(np.vstack([np.ones(400), y]))
    rows = Histogram.of(extract_features(source, source.rows).table(), statistics)
    splitter = AnyOfSplitter(rows, SquaredError(), min_leaf=2, penalty=1)
    leaves = [node.counts for node in grow(splitter.root, splitter, 2) if not node.branches]
    assert sorted(total / size for size, total in leaves) == pytest.approx([0, 10, 15], abs=0.3)
