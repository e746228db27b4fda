"""An estimator sees no label that `fit` wasn't given."""

import random

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import kgml
from tests.graphs import EX, planted

SIZE = 160
LABELS = np.repeat(random.Random(0).choices(["red", "blue"], k=SIZE // 2), 2)
PAIRS = np.arange(SIZE) // 2


def linked(link):
    def describe(i):
        return LABELS[i], f':colour "{LABELS[i]}" ; {link(i)} ; :size {i % 3}'

    source, task = planted(describe, SIZE)
    return source, list(task.entities)


def knows(i):
    return f":knows :e{i ^ 1}"


def classifier(source, **options):
    return kgml.GraphClassifier(source, target="ex:colour", **options)


def pipeline(source):
    features = kgml.GraphFeatures(source, target="ex:colour")
    return make_pipeline(features, DecisionTreeClassifier(random_state=0, max_depth=2))


@pytest.mark.parametrize("make", [classifier, pipeline])
@pytest.mark.parametrize("link", [knows, lambda i: f":house :h{i // 2}"])
def test_pairs_with_random_labels_score_as_chance(make, link):
    source, entities = linked(link)
    scores = cross_val_score(make(source), entities, LABELS, groups=PAIRS, cv=GroupKFold(2))
    assert scores.mean() < 0.65


def test_a_search_scores_as_chance_and_its_best_model_is_what_it_saves(tmp_path):
    source, entities = linked(knows)
    search = GridSearchCV(classifier(source), {"depth": [1, 2]}, cv=GroupKFold(2))
    best = search.fit(entities, LABELS, groups=PAIRS).best_estimator_
    assert search.best_score_ < 0.65
    best.save(tmp_path / "model.ttl")
    saved = kgml.predict(tmp_path / "model.ttl", source, entities)
    assert np.array_equal(saved.probabilities, best.predict_proba(entities))


def test_keeping_the_target_shows_the_labels_in_the_graph():
    source, entities = linked(knows)
    model = classifier(source, keep=[EX + "colour"]).fit(entities[:80], LABELS[:80])
    assert model.score(entities[80:], LABELS[80:]) == 1


def test_pairs_with_random_numbers_score_as_chance():
    numbers = np.repeat(np.random.default_rng(0).normal(size=SIZE // 2).round(3), 2)
    source, task = planted(lambda i: ("", f":height {numbers[i]} ; {knows(i)}"), SIZE)
    regressor, folds = kgml.GraphRegressor(source, target="ex:height"), GroupKFold(2)
    assert cross_val_score(regressor, task.entities, numbers, groups=PAIRS, cv=folds).max() < 0.1
