import json
import subprocess
import sys
import warnings
from collections import Counter
from dataclasses import astuple, dataclass, replace
from typing import ClassVar
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.model_selection import StratifiedKFold

import kgml
from kgml.evaluation import development_curve
from kgml.evaluation.folds import Fold, stratified_folds
from kgml.evaluation.forecasts import Forecasts
from kgml.evaluation.results import Result
from kgml.features.table import Cut, Kind
from kgml.learners.base import UNLABELLED, Learner
from kgml.models.answers import Answers
from kgml.models.predictors import Opaque
from kgml.sources.base import Source
from kgml.tasks.task import Task
from tests.needs import need
from tests.toy_tasks import fruit, rows_source, table_of, twins


def part(task, rows):
    entities, labels = (tuple(each[i] for i in rows) for each in (task.entities, task.labels))
    return replace(task, entities=entities, labels=labels)


def scikit_folds(labels, folds, seed):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of rare labels
        return list(StratifiedKFold(folds, shuffle=True, random_state=seed).split(labels, labels))


@given(st.lists(st.integers(0, 4), min_size=2, max_size=60), st.integers(2, 6), st.integers(0, 99))
def test_folds_are_scikit_learns(labels, folds, seed):
    assume(np.bincount(labels).max() >= folds)
    fold = stratified_folds(np.array(labels), folds, seed)
    for number, (_, test) in enumerate(scikit_folds(labels, folds, seed)):
        assert np.flatnonzero(fold == number).tolist() == test.tolist()


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("bcd")), min_size=1))
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_scores_are_scikit_learns_and_the_interval_is_wilsons(pairs):
    true, predicted = zip(*pairs, strict=True)
    confusion = metrics.confusion_matrix(true, predicted, labels=list("abcde")).tolist()
    result = Result("any", tuple("abcde"), Counter(pairs), training_accuracy=1.0, beta=2.0)
    assert list(map(list, result.confusion)) == confusion
    precision, recall, f2, support = metrics.precision_recall_fscore_support(
        true, predicted, beta=2, zero_division=0
    )
    f1 = metrics.f1_score(true, predicted, average=None, zero_division=0)
    expected = np.column_stack([precision, recall, f1, f2, support])
    assert np.array(list(result.by_label.values())) == pytest.approx(expected)
    assert (result.macro_f1, result.macro_f_beta) == pytest.approx((f1.mean(), f2.mean()))
    right = sum(a == b for a, b in pairs)
    assert result.gap == pytest.approx(1 - right / len(pairs))
    wilson = binomtest(right, len(pairs)).proportion_ci(method="wilson")
    assert result.interval == pytest.approx(tuple(wilson), abs=1e-12)


@st.composite
def answered(draw):
    """True labels, of which none is missing, and probabilities with many ties and zeros."""
    labels = draw(st.integers(2, 5))
    true = [*range(labels), *draw(st.lists(st.integers(0, labels - 1), max_size=30))]
    row = st.lists(st.integers(0, 4), min_size=labels, max_size=labels).filter(any)
    weights = np.array([draw(row) for _ in true])
    return np.array(true), weights / weights.sum(axis=1, keepdims=True)


def scikit_auc(true, probabilities):
    scores = probabilities[:, 1] if probabilities.shape[1] == 2 else probabilities
    return metrics.roc_auc_score(true, scores, multi_class="ovr")


class Reader:
    """A classifier whose input is its probabilities."""

    classes_ = slice(None)

    def predict_proba(self, rows):
        return rows.toarray()


@given(answered(), st.sampled_from([1, 12, 1000]))
def test_log_loss_and_auc_are_scikit_learns_and_bins_hold_their_answers(case, batch):
    true, probabilities = case
    labels = probabilities.shape[1]
    with patch("kgml.models.answers.BATCH", batch):
        given = Answers(Opaque((), Reader(), labels), csr_array(probabilities), labels)
    answers = Forecasts.of(given, true, labels)
    assert answers.log_loss == pytest.approx(metrics.log_loss(true, probabilities))
    assert answers.auc == pytest.approx(scikit_auc(true, probabilities))
    claimed, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == true
    bins = answers.calibration(true)
    assert sum(each.count for each in bins) == len(true)
    for low, high, *found in map(astuple, bins):
        inside = (claimed >= low) & ((claimed < high) | (high == 1))
        assert found == pytest.approx([inside.sum(), claimed[inside].mean(), right[inside].mean()])
    sure = claimed >= 0.8
    expected = pytest.approx(claimed[sure].mean() - right[sure].mean()) if sure.any() else None
    assert Result("any", (), {}, 1.0, calibration=bins).overconfidence == expected


@pytest.mark.parametrize("learner", ["c45", "bayes"])
def test_a_test_set_has_the_probabilities_of_learn_then_predict(learner):
    source, task = fruit(noise=0.3)
    training, test = part(task, range(60)), part(task, range(60, 90))
    expected = kgml.predict(kgml.learn(source, training, learner), source, test.entities)
    found = kgml.evaluate(source, training, learner, test=test)[learner]
    assert found.confidence == pytest.approx(expected.confidence)
    assert found.log_loss == pytest.approx(metrics.log_loss(test.labels, expected.probabilities))
    assert found.auc == pytest.approx(scikit_auc(test.labels, expected.probabilities))


def test_pooled_folds_give_each_entity_its_own_probability():
    source, task = fruit(size=150, noise=0.3)
    table, labels, names = table_of(source, task)
    expected, aucs = np.zeros((150, 3)), []
    for training, test in scikit_folds(labels, 3, 0):
        tree = kgml.DecisionTree().fit(table.take(training), labels[training], names)
        expected[test] = tree.probabilities(table.truth(tree.conditions))[test]
        aucs.append(scikit_auc(labels[test], expected[test]))
    found = kgml.evaluate(source, task, folds=3)["tree"]
    assert found.confidence == pytest.approx(expected.max(axis=1))
    assert found.log_loss == pytest.approx(metrics.log_loss(labels, expected))
    assert found.auc == pytest.approx(
        np.mean(aucs), abs=0.005
    )  # the folds' weights differ a little


def test_the_majority_class_ranks_as_chance_does_and_single_entities_have_no_auc():
    source, task = fruit(size=23)
    assert kgml.evaluate(source, task, "majority", folds=5)["majority"].auc == 0.5
    one_by_one = kgml.evaluate(source, task, "majority", folds=23)
    assert one_by_one["majority"].as_dict()["auc"] is None
    assert one_by_one.to_frame()["auc"].isna().all()
    assert "No answer claims 80% or more." in str(one_by_one)


def test_a_fold_of_c45_is_learn_then_predict():
    source, task = fruit()
    expected, leaves, fits = {}, [], []
    for training, test in scikit_folds(task.labels, 4, 7):
        model, held = kgml.learn(source, part(task, training), "c45"), part(task, test).entities
        expected |= zip(held, kgml.predict(model, source, held).labels, strict=True)
        leaves.append(model.predictor.leaves)
        fits.append(model.run.scores["training_accuracy"])
    found = kgml.evaluate(source, task, "c45", folds=4, seed=7)
    assert dict(zip(found.entities, found["c45"].predicted, strict=True)) == expected
    right = [expected[e] == label for e, label in zip(task.entities, task.labels, strict=True)]
    assert found["c45"].accuracy == pytest.approx(np.mean(right))
    assert found["c45"].leaves == np.mean(leaves)
    assert found["c45"].training_accuracy == pytest.approx(np.mean(fits))


def test_the_order_of_entities_and_repeats_change_nothing():
    source, task = fruit()
    shuffled = part(task, [*np.random.default_rng(0).permutation(len(task.entities)), 3, 4])
    assert kgml.evaluate(source, shuffled, folds=3) == kgml.evaluate(source, task, folds=3)


def test_results_keep_the_names_asked_for_and_end_with_the_majority():
    source, task = fruit()

    def names(learners):
        return [each.learner for each in kgml.evaluate(source, task, learners, folds=2).results]

    assert names(["id3", "bayes", "id3"]) == ["id3", "bayes", "majority"]
    assert names(["majority", "tree"]) == ["majority", "tree"]
    assert names(["tree", kgml.DecisionTree(max_depth=1)]) == ["tree", "tree 2", "majority"]
    assert names({"stump": kgml.DecisionTree(max_depth=1)}) == ["stump", "majority"]


def test_json_and_text_hold_the_scores():
    source, task = fruit(noise=0)
    found = kgml.evaluate(source, task, ["c45", "bayes"], folds=3, beta=2)
    tree, bayes, majority = (json.loads(json.dumps(each.as_dict())) for each in found.results)
    assert (tree["learner"], tree["accuracy"], tree["macro_f1"]) == ("c45", 1, 1)
    assert tree["leaves"] >= 3
    assert "leaves" not in bayes
    assert (majority["leaves"], majority["conditions"]) == (1, 0)
    assert majority["accuracy"] == max(map(task.labels.count, task.labels)) / 90
    lines = [" ".join(line.split()) for line in str(found).splitlines()]
    assert lines[0] == "Classes: 3-fold cross-validation on 90 entities, seed 0"
    assert lines[3].startswith(
        f"c45 1.000 0.959-1.000 1.000 {tree['log_loss']:.3f} 1.000 1.000 +0.000"
    )
    assert max(map(len, str(found).splitlines())) <= 100
    sure = [claim for claim in found["c45"].confidence if claim >= 0.8]
    claimed = f"{np.mean(sure):.1%} on average, and 100.0% are right."
    assert f"Answers that claim 80% or more ({len(sure)} of 90) claim {claimed}" in lines
    assert sum(each["count"] for each in bayes["calibration"]) == 90
    assert tree["overconfidence"] < 0
    assert majority["overconfidence"] is None
    frame = found.to_frame().set_index("learner")
    for key in "log_loss", "auc", "overconfidence", "calibration":
        assert frame.loc["bayes", key] == bayes[key]
    assert "label precision recall F1 F2 entities" in lines
    assert f"(2) lime 0 {task.labels.count('lime')} 0" in lines
    assert "0.959" in found._repr_html_()


def test_a_neighbours_label_is_seen_only_if_it_is_not_under_test():
    source, task = twins(pairs=60)
    found = kgml.evaluate(source, task, "id3", folds=3)
    fold = stratified_folds(table_of(source, task)[1], 3, 0)
    together = fold == fold[np.arange(len(fold)) ^ 1]
    right = np.array(found["id3"].predicted) == np.array(task.labels)
    assert right[~together].all()
    assert right[together].mean() < 0.75


def test_twins_in_a_test_set_do_not_see_each_others_labels():
    source, task = twins()
    whole_pairs = kgml.evaluate(source, part(task, range(60)), test=part(task, range(60, 80)))
    assert whole_pairs["tree"].accuracy == 0.5
    halves = [*range(60), *range(60, 80, 2)], range(61, 80, 2)
    found = kgml.evaluate(source, part(task, halves[0]), test=part(task, halves[1]))
    assert found["tree"].accuracy == 1


def test_in_inner_and_outer_folds_a_learner_sees_only_the_labels_it_is_given():
    """Each pair of twins has a label of its own, which only a twin's link can show."""
    source, _ = rows_source([{"twin": f":e{i ^ 1:05}", "side": f":s{i // 2}"} for i in range(40)])
    sees, has_twin = [], []

    @dataclass
    class Spy(kgml.DecisionTree):
        def fit(self, table, labels, label_names):
            cuts = [Cut(i, 1.0) for i in np.flatnonzero(table.columns.kind == Kind.LABEL).tolist()]
            sees.extend(table.passing(cuts).sum(axis=1) > 0)
            has_twin.extend(np.bincount(labels)[labels] == 2)
            return super().fit(table, labels, label_names)

    task = kgml.make_task(source, target="ex:side", top=20)
    kgml.evaluate(source, task, Spy(), folds=4, grid={"max_depth": [1, 2]})
    assert sees == has_twin
    assert 0 < sum(sees) < len(sees)


def test_inner_folds_never_touch_the_outer_test_rows():
    labels = np.arange(30) % 3
    for outer in Fold.whole(30).parted(labels, 3, 0):
        for inner in outer.parted(labels, 5, 0):
            assert sorted([*inner.training, *inner.test]) == outer.training.tolist()


def test_a_grid_picks_the_first_best_and_leaves_other_learners_alone():
    source, task = fruit(size=150, noise=0)
    grid = {"max_depth": np.array([0, 1, 5, 6])}
    found = kgml.evaluate(source, task, ["id3", "bayes"], folds=3, grid=grid)
    assert json.dumps(found["id3"].as_dict()["chosen"]) == json.dumps([{"max_depth": 5}] * 3)
    assert found["id3"].accuracy == 1
    assert found["bayes"].chosen == found["majority"].chosen == ()
    assert found["majority"].leaves == 1
    assert "chose max_depth=5 in 3 of 3 folds" in str(found)


@pytest.mark.parametrize("learner", ["tree", "bayes", "logistic"])
def test_a_test_set_scores_as_learn_then_predict(learner):
    source, task = fruit(noise=0.3)
    training, test = part(task, range(60)), part(task, range(60, 90))
    expected = kgml.predict(kgml.learn(source, training, learner), source, test.entities).labels
    assert list(kgml.evaluate(source, training, learner, test=test)[learner].predicted) == expected


def test_entities_in_both_sets_are_not_trained_on(caplog):
    source, task = fruit(noise=0.5)
    test = part(task, range(60, 90))
    found = kgml.evaluate(source, task, "id3", test=test)
    assert found.results == kgml.evaluate(source, part(task, range(60)), "id3", test=test).results
    assert found.trained_on == 60
    assert "30 entities are in both" in found.notes[0]
    assert found.notes[0] in caplog.messages


def test_a_label_unseen_in_training_is_an_error():
    source, task = fruit(noise=0)
    test = part(task, range(80, 90))
    test = replace(test, labels=("kiwi", *test.labels[1:]))
    found = kgml.evaluate(source, part(task, range(80)), "c45", test=test)
    assert found["c45"].accuracy == 0.9
    assert found["c45"].by_label["kiwi"] == (0, 0, 0, 0, 1)
    assert found["c45"].log_loss > -np.log(np.finfo(float).eps) / 10
    assert sum(each.count * each.right for each in found["c45"].calibration) == pytest.approx(9)
    assert "count as errors: kiwi" in found.notes[0]


@pytest.mark.parametrize(
    "learner", ["tree", "id3", "bayes", "forest", "boosted", "logistic", "svm", "mlp"]
)
def test_labels_rarer_than_the_folds_work_with_a_note(learner):
    source, task = fruit(size=6, noise=0)
    task = replace(task, labels=("a", "a", "a", "b", "b", "c"))
    found = kgml.evaluate(source, task, learner, folds=6)
    assert found[learner].tested == 6
    assert found[learner].by_label["c"].recall == 0
    assert "rough: a, b, c" in found.notes[0]


def test_a_giveaway_is_named_once(caplog):
    source, _ = rows_source([{"code": f":c{i % 2}", "kind": f'"k{i % 2}"'} for i in range(40)])
    found = kgml.evaluate(source, kgml.make_task(source, target="ex:kind"), ["tree", "bayes"])
    (note,) = [message for message in caplog.messages if "gives the label away" in message]
    assert note in found.notes


def test_unlabelled_entities_reach_only_the_learners_that_use_them():
    seen = []

    @dataclass
    class Spy(Learner):
        uses_unlabelled: ClassVar[bool] = True
        name: ClassVar[str] = "spy"

        def fit(self, table, labels, label_names):
            seen.append((len(table), int((labels == UNLABELLED).sum())))
            known = np.flatnonzero(labels != UNLABELLED)
            return kgml.DecisionTree().fit(table.take(known), labels[known], label_names)

    source, task = fruit()
    labelled = part(task, range(60))
    found = kgml.evaluate(
        source, replace(labelled, unlabelled=task.entities[60:]), [Spy(), "tree"], folds=3
    )
    assert set(seen) == {(70, 30)}
    assert found["tree"] == kgml.evaluate(source, labelled, folds=3)["tree"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"folds": 1}, "from 2 to 90"),
        ({"folds": 91}, "from 2 to 90"),
        ({"seed": -1}, "seed must be"),
        ({"beta": 0}, "Beta must be"),
        ({"beta": float("nan")}, "Beta must be"),
        ({"jobs": 0}, "number of jobs"),
        ({"learners": "treee"}, "Did you mean tree"),
        ({"grid": {"max_dept": [1]}}, "Did you mean max_depth"),
        ({"grid": {"max_depth": []}}, "list of values"),
        ({"grid": {"criterion": "gain"}}, "list of values"),
        ({"grid": {"max_depth": [1, -1]}}, "max_depth must be"),
        ({"grid": {"max_depth": range(40), "min_leaf": range(1, 41)}}, "1,600 combinations"),
        ({"test": Task((), ())}, "test set is empty"),
    ],
)
def test_bad_choices_are_refused(options, message):
    with pytest.raises(kgml.KgmlError, match=message):
        kgml.evaluate(*fruit(), **options)


def test_testing_on_the_training_set_and_conflicting_labels_are_refused():
    source, task = fruit()
    with pytest.raises(kgml.KgmlError, match="holds every training entity"):
        kgml.evaluate(source, task, test=task)
    one, other = task.entities[:2]
    with pytest.raises(kgml.KgmlError, match=r"These entities have two labels: .*e00000"):
        kgml.evaluate(source, Task((one, one, other), ("a", "b", "a")))


def test_a_default_run_imports_neither_joblib_nor_scikit_learn():
    script = """
import sys, kgml
from tests.toy_tasks import fruit
str(kgml.evaluate(*fruit(), ["tree", "bayes"]))
print({"joblib", "sklearn"} & set(sys.modules))
"""
    ran = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert ran.stdout == "set()\n"


def spread_work(jobs):
    learners = ["tree", "bayes", kgml.RandomForest(trees=3)]
    searched = kgml.evaluate(*twins(), learners, folds=3, grid={"max_depth": [1, 3]}, jobs=jobs)
    model = kgml.learn(*fruit(), kgml.RandomForest(trees=7, jobs=jobs))
    return searched, model.predictor, model.run.scores


@pytest.fixture
def sources_stay_here(monkeypatch):
    def refuse(source, protocol):
        raise AssertionError("the source was sent to a worker")

    monkeypatch.setattr(Source, "__reduce_ex__", refuse)


def test_two_processes_give_the_same_results(sources_stay_here):
    assert spread_work(jobs=2) == spread_work(jobs=1)


def test_a_dask_cluster_gives_the_same_results(sources_stay_here):
    from importlib.util import find_spec

    need(find_spec("distributed"), "dask[distributed] is not installed")
    import joblib
    from distributed import Client, LocalCluster, get_task_stream

    here = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    quiet = {"scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with (
        LocalCluster(n_workers=2, **here, **quiet) as cluster,
        Client(cluster),
        joblib.parallel_config(backend="dask"),
        get_task_stream() as stream,
    ):
        found = spread_work(jobs=-1)
    assert stream.data, "nothing ran on the cluster"
    assert found == spread_work(jobs=1)


def test_the_curve_shows_overfitting_and_marks_the_pruned_tree():
    source, task = fruit(size=300, noise=0.4)
    learner = kgml.DecisionTree(criterion="gain", pruning="reduced_error")
    curve = development_curve(source, task, learner)
    leaves, training, development = zip(*curve.points, strict=True)
    assert (curve.trained_on, curve.held_back, leaves[0]) == (225, 75, 1)
    assert list(leaves) == sorted(set(leaves))
    assert list(training) == sorted(training)
    assert training[-1] - development[-1] > 0.15
    assert curve.chosen.leaves == kgml.learn(source, task, learner).predictor.leaves < leaves[-1]
    assert curve.chosen.development >= max(development)


def test_each_point_of_the_curve_is_the_tree_of_that_size():
    source, task = fruit(size=120, noise=0.3)
    learner = kgml.DecisionTree(criterion="gain", pruning="none")
    table, labels, names = table_of(source, task)
    held = learner.held_back(labels)
    for point in development_curve(source, task, learner).points[:8]:
        small = replace(learner, max_leaves=point.leaves)
        tree = small.fit(table.take(np.flatnonzero(~held)), labels[~held], names)
        right = tree.probabilities(table.truth(tree.conditions)).argmax(axis=1) == labels
        assert point == pytest.approx((tree.leaves, right[~held].mean(), right[held].mean()))


def test_only_trees_with_enough_entities_have_a_curve():
    source, task = fruit()
    with pytest.raises(kgml.KgmlError, match="Only a tree"):
        development_curve(source, task, "bayes")
    with pytest.raises(kgml.KgmlError, match="too few"):
        development_curve(source, replace(task, entities=task.entities[:2], labels=("a", "b")))


def test_of_many_labels_the_text_lists_the_commonest(tmp_path):
    labels = [f"k{i:02}" for i in range(40) for _ in range(2 + 2 * (i == 39))]
    rows = (f"{label},{label < 'k20'}\n" for label in labels)
    (path := tmp_path / "t.csv").write_text("".join(["kind,early\n", *rows]))
    found = kgml.evaluate(path, kgml.make_task(path, target="kind"), folds=2)
    lines = str(found).splitlines()
    listed = [line.split()[0] for line in lines if line.startswith("k")]
    assert listed == ["k39", *(f"k{i:02}" for i in range(29))]
    assert "... and 10 rarer labels" in lines
