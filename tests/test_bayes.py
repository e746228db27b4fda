from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB

import kgml
from kgml.tasks.task import Task
from tests.graphs import EX, planted

TEXTBOOK = kgml.NaiveBayes(weighted=False, calibrated=False)


def probabilities(source, task, learner, entities=None):
    model = kgml.learn(source, task, learner, kgml.FeatureSettings(depth=1))
    return kgml.predict(model, source, entities or task.entities).probabilities


def from_frame(frame):
    source = kgml.open_source(frame)
    return source, kgml.make_task(source, target="y")


def test_single_values_are_categorical():
    random = np.random.default_rng(0)
    y = random.integers(3, size=200)
    codes = (y[:, None] + random.integers(3, size=(200, 4)) * random.integers(2, size=(200, 4))) % 4
    frame = pd.DataFrame(np.array(list("pqrs"))[codes], columns=list("abcd")).assign(y=y)
    expected = CategoricalNB().fit(codes, y).predict_proba(codes)
    assert probabilities(*from_frame(frame), TEXTBOOK) == pytest.approx(expected, abs=1e-4)


def test_sets_of_values_are_multinomial():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    held = np.argsort(random.random((200, 8)) + np.outer(y, np.arange(8)) / 12) < 3

    def tagged(i):
        return str(y[i]), ":tag " + ", ".join(f":t{tag}" for tag in np.flatnonzero(held[i]))

    source, task = planted(tagged, 200)
    expected = MultinomialNB().fit(held, y).predict_proba(held)
    assert probabilities(source, task, TEXTBOOK) == pytest.approx(expected, abs=1e-4)


def test_classes_are_bernoulli():
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    held = random.random((200, 5)) < 0.3 + 0.3 * y[:, None]

    def typed(i):
        return str(y[i]), "a " + ", ".join([":Thing", *(f":C{c}" for c in np.flatnonzero(held[i]))])

    source, task = planted(typed, 200)
    model = kgml.learn(source, task, TEXTBOOK)
    classes = [i for i, c in enumerate(model.predictor.conditions) if hasattr(c.test, "concept")]
    reference = BernoulliNB().fit(held, y).feature_log_prob_
    odds = reference - np.log1p(-np.exp(reference))
    assert np.diff(model.predictor.weights[classes]).ravel() == pytest.approx(
        odds[1] - odds[0], abs=1e-4
    )


@pytest.mark.parametrize("value", [lambda i: f":v{i % 2}", lambda i: i % 2 * 50 + i % 7])
def test_a_missing_value_is_skipped(value):
    def both(i):
        return "ab"[i % 2], f":colour :c{(i + (i % 5 == 0)) % 2} ; :size {value(i)}"

    source, task = planted(both, extra=":new :colour :c1 .")
    without = kgml.learn(source, task, TEXTBOOK, kgml.FeatureSettings(1, exclude=("ex:size",)))
    expected = kgml.predict(without, source, [EX + "new"]).probabilities
    assert probabilities(source, task, TEXTBOOK, [EX + "new"]) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("weighted", [True, False])
def test_thirty_copies_of_one_clue_are_not_thirty_clues(weighted):
    random = np.random.default_rng(0)
    y = random.integers(2, size=600)
    clue = np.array(["p", "q"])[y ^ (random.random(600) < 0.25)]
    data = from_frame(pd.DataFrame({f"c{i}": clue for i in range(30)}).assign(y=y))
    raw, calibrated = (
        probabilities(*data, each) for each in (TEXTBOOK, kgml.NaiveBayes(weighted=weighted))
    )
    assert raw.max(axis=1).min() > 0.999
    assert calibrated.max(axis=1) == pytest.approx(0.75, abs=0.05)
    assert (raw.argmax(axis=1) == calibrated.argmax(axis=1)).all()


def test_unlabelled_entities_teach_values_that_no_labelled_one_has():
    random = np.random.default_rng(0)

    def page(i):
        tags = random.choice(30, 4, replace=False) + 30 * (i % 2)
        return "ab"[i % 2], ":tag " + ", ".join(f":t{tag}" for tag in tags)

    source, whole = planted(page, 400)
    few = Task(whole.entities[:10], whole.labels[:10])

    def accuracy(task):
        found = kgml.predict(kgml.learn(source, task, "bayes"), source, whole.entities).labels
        return np.mean(np.array(found) == whole.labels)

    assert accuracy(few) < 0.85
    assert accuracy(replace(few, unlabelled=whole.entities[10:])) > 0.97
