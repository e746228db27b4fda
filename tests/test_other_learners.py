"""The forest, and the learners that scikit-learn provides."""

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression

import kgml
from kgml._util.arrays import as_input
from kgml.features.table import Table
from kgml.learners import make_learner
from kgml.learners.kernels import KernelMachines
from kgml.models.trees import Forest
from kgml.models.weighted_sum import WeightedSum
from tests.toy_tasks import fruit, rows_source, table_of

LEARNERS = ["forest", "boosted", "logistic", "svm", "mlp"]


def answers(predictor, table):
    return predictor.probabilities(table.truth(predictor.conditions))


@pytest.mark.parametrize("name", LEARNERS)
def test_a_planted_rule_is_learned(name):
    model = kgml.learn(*fruit(size=200, noise=0.05), name)
    source, task = fruit(noise=0, seed=1)
    predictions = kgml.predict(model, source, task.entities)
    assert np.mean(np.array(predictions.labels) == np.array(task.labels)) > 0.9
    assert predictions.probabilities.sum(axis=1) == pytest.approx(1)
    assert make_learner(name).can_be_saved == isinstance(model.predictor, Forest | WeightedSum)
    assert kgml.predict(model, source, []).labels == []


@pytest.mark.parametrize("name", LEARNERS)
@pytest.mark.parametrize("present", [[1], [0, 2], [1, 2, 4]])
def test_a_label_without_rows_is_never_given(name, present):
    table, labels, _ = table_of(*fruit(noise=0))
    labels = np.array(present)[labels % len(present)]
    found = answers(make_learner(name).fit(table, labels, list("abcde")), table)
    assert set(found.argmax(axis=1)) == set(present)
    assert np.mean(found.argmax(axis=1) == labels) > 0.85


@pytest.mark.parametrize("name", LEARNERS)
def test_without_columns_the_majority_wins(name):
    table, labels = Table.of([], 20), np.repeat([0, 2], [5, 15])
    found = answers(make_learner(name).fit(table, labels, list("abc")), table)
    assert found[0] == pytest.approx([0.25, 0, 0.75], abs=0.05)


@pytest.mark.parametrize("kinds", [2, 3])
def test_unscaled_logistic_weights_give_scikit_learns_probabilities(kinds):
    table, labels, names = table_of(*fruit(noise=0.3))
    labels, features = labels % kinds, table.passing(table.binned()).toarray()
    expected = LogisticRegression(C=0.7).fit(features, labels).predict_proba(features)
    model = kgml.Logistic(cost=0.7, scaled=False).fit(table, labels, names[:kinds])
    assert answers(model, table) == pytest.approx(expected, abs=1e-3)


def test_the_kernel_decides_whether_exclusive_or_is_learned():
    rows = [{"a": i % 2, "b": i // 2 % 2, "y": f'"{i % 4 in (1, 2)}"'} for i in range(40)]
    source, _ = rows_source(rows)
    task = kgml.make_task(source, target="ex:y")

    def fit(**options):
        model = kgml.learn(source, task, kgml.SupportVectorMachine(**options))
        return model.run.scores["training_accuracy"]

    assert fit(kernel="linear") <= 0.75
    assert fit(kernel="rbf", gamma=1.0) == 1


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
def test_an_svm_scores_as_scikit_learn_does(kernel):
    from sklearn.svm import SVC

    random = np.random.default_rng(0)
    features = as_input(csr_array(random.random((60, 30)) < np.linspace(0.01, 0.5, 30)))
    labels = random.integers(3, size=60)
    expected = SVC(kernel=kernel, C=3).fit(features, labels).decision_function(features)
    found = KernelMachines(features, labels, kernel, "scale", 3).decision_function(features)
    assert found == pytest.approx(expected, abs=0.01)


def test_an_svm_in_parts_learns_a_label_too_rare_for_each_to_have_its_own(monkeypatch):
    monkeypatch.setattr("kgml.learners.kernels.MAX_PART", 10)
    labels = np.append(np.arange(38) % 2, [2, 2])
    features = as_input(csr_array(np.eye(3)[labels]))
    scores = KernelMachines(features, labels, "rbf", "scale", 3).decision_function(features)
    assert (scores.argmax(axis=1) == labels).all()


def test_a_forest_depends_on_its_seed_alone():
    arguments = table_of(*fruit(noise=0.3))
    first, again, other = (kgml.RandomForest(trees=5, seed=s).fit(*arguments) for s in (0, 0, 1))
    assert first == again != other
    assert len(set(first.trees)) == 5


def test_a_forest_keeps_to_its_limits():
    forest = kgml.RandomForest(trees=5, max_leaves=6, min_leaf=4).fit(*table_of(*fruit(noise=0.5)))
    assert max(tree.leaves for tree in forest.trees) == 6
    assert min(sum(node.counts) for tree in forest.trees for node in tree.nodes) >= 4


@pytest.mark.parametrize(
    ("name", "option", "value"),
    [
        ("forest", "trees", 0),
        ("forest", "trees", None),
        ("forest", "features", 0),
        ("forest", "features", 1.5),
        ("forest", "seed", -1),
        ("forest", "jobs", 0),
        ("boosted", "trees", 0),
        ("boosted", "max_leaves", 1),
        ("boosted", "rate", 1.5),
        ("logistic", "cost", -1),
        ("svm", "kernel", "gauss"),
        ("svm", "gamma", "wide"),
        ("mlp", "hidden", 0),
        ("mlp", "hidden", None),
        ("mlp", "seed", 2**32),
    ],
)
def test_bad_options_are_refused(name, option, value):
    with pytest.raises(kgml.KgmlError, match=option):
        kgml.learn(*fruit(), make_learner(name, **{option: value}))


def test_an_svm_refuses_too_many_entities():
    with pytest.raises(kgml.KgmlError, match="more than the 20,000"):
        make_learner("svm").fit(Table.of([], 20_001), np.arange(20_001) % 2, ["a", "b"])
