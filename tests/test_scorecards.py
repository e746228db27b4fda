"""Models that are to be read name the true condition, and claim no more than holds."""

import random
import re

import numpy as np
import pandas as pd
import pytest

import kgml
from kgml.conditions import AtLeast, Range
from kgml.conditions.wording import describe
from kgml.export.rules import rules_text
from kgml.export.text import to_text
from kgml.features.extract import extract_features
from kgml.learners import make_learner
from kgml.learners.bayes import selection
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.literals import NUMBER
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from tests.graphs import EX, model_of, planted, source_of
from tests.test_bayes import from_frame
from tests.test_features import offered, yes_or_no


def coded(labels, rows, right, seed):
    """One column gives the label with the chance `right`, and otherwise any label."""
    random, y = np.random.default_rng(seed), np.repeat(np.arange(labels), rows)
    code = np.where(random.random(len(y)) < right, y, random.integers(labels, size=len(y)))
    size = random.integers(100_000, size=len(y))
    return from_frame(
        pd.DataFrame({"code": [f"c{i}" for i in code], "size": size, "y": [f"L{i}" for i in y]})
    )


def said(model):
    return sorted(describe(condition, model.names) for condition in model.predictor.conditions)


@pytest.mark.parametrize(("labels", "most"), [(150, None), (30, None), (30, 50)])
def test_many_small_noisy_labels_give_no_false_certainty(labels, most, tmp_path):
    model = kgml.learn(*coded(labels, 10, 0.7, 0), kgml.NaiveBayes(max_conditions=most))
    model.save(tmp_path / "model.ttl")
    source, task = coded(labels, 3000 // labels, 0.7, 1)
    found = kgml.predict(kgml.load_model(tmp_path / "model.ttl"), source, task.entities)
    claimed = found.probabilities.max(axis=1)
    assert claimed.max() < 0.8
    assert claimed.mean() == pytest.approx(np.mean(np.equal(found.labels, task.labels)), abs=0.1)
    assert found.probabilities.sum(axis=1) == pytest.approx(1)


def test_exact_labels_stay_certain():
    source, task = coded(30, 10, 1, 0)
    found = kgml.predict(kgml.learn(source, task, "bayes"), source, task.entities)
    assert found.probabilities.max(axis=1).min() > 0.97


def pressures(label_of, flipped=0.0):
    random = np.random.default_rng(0)
    bp = random.integers(100, 180, size=1000)
    y = label_of(bp) ^ (random.random(1000) < flipped)
    return from_frame(pd.DataFrame({"bp": bp, "y": np.where(y, "high", "ok")}))


@pytest.mark.parametrize("learner", ["bayes", "logistic"])
@pytest.mark.parametrize("flipped", [0, 0.05])
def test_a_small_model_names_the_true_threshold(learner, flipped):
    learner = make_learner(learner, max_conditions=5)
    assert said(kgml.learn(*pressures(lambda bp: bp >= 163, flipped), learner)) == ["bp >= 163"]
    band = kgml.learn(*pressures(lambda bp: (bp >= 123) & (bp < 163), flipped), learner)
    assert sorted(text.split()[-1] for text in said(band)) == ["123", "163"]


def test_a_small_model_names_the_true_count():
    def molecule(i):
        return yes_or_no(i % 60 >= 36), ":atom " + ", ".join(
            f":a{i}x{j}" for j in range(i % 60 + 1)
        )

    model = kgml.learn(*planted(molecule, 240), kgml.NaiveBayes(max_conditions=1))
    assert said(model) == ["has at least 37 ex:atom"]


def test_held_back_rows_choose_no_threshold(monkeypatch):
    read, real = [], selection.boundaries

    def boundaries(table, binned, rows, labels):
        read.append(rows)
        return real(table, binned, rows, labels)

    monkeypatch.setattr(selection, "boundaries", boundaries)
    kgml.learn(*pressures(lambda bp: bp >= 163), kgml.NaiveBayes(max_conditions=5))
    assert set(np.bincount(np.concatenate(read[:-1])).tolist()) == {len(read) - 2}


def test_a_scorecard_shows_a_number_by_its_bins_and_nothing_worthless():
    tests = Range(NUMBER, 34, below=True), *(Range(NUMBER, t) for t in (60, 34, 45))
    conditions = tuple(AtLeast(1, (Step(EX + "age"),), test) for test in tests)
    weights = np.array([[1.0, 0], [0, 2], [0.5, 0], [0, 0.501]])
    model = model_of(
        ("no", "yes"), WeightedSum(conditions, weights, np.zeros(2)), Names({"ex": EX})
    )
    text = " ".join(to_text(model).split())
    assert "+1.00 ex:age < 34 +0.50 ex:age >= 34 unless ex:age >= 45 yes" in text
    assert "yes +0.00 to start with +2.00 ex:age >= 60 ex:" in text
    assert "Not shown: 1 condition worth 0.00." in text


def test_a_limit_that_leaves_most_labels_out_is_noted(caplog):
    source, task = coded(30, 10, 1, 0)
    kgml.learn(source, task, kgml.NaiveBayes(max_conditions=20))
    assert "labels to any" not in caplog.text
    kgml.learn(source, task, kgml.NaiveBayes(max_conditions=5))
    assert "only 6 of the 30 labels" in caplog.text


def test_no_rule_or_leaf_is_shown_as_certain():
    model = kgml.learn(*planted(lambda i: (yes_or_no(i % 2), f":p :v{i % 2}"), 1000))

    for text in str(model), "\n".join(rules_text(model, model.rules, False, 100)):
        assert re.findall(r"\S+%", text) == [">99%", ">99%"]


def test_superclasses_are_not_counted_by_their_class():
    extra = ":A rdfs:subClassOf :X, :Y . :B rdfs:subClassOf :X . :X a :Kind . :Y a :Kind ."
    source, task = planted(lambda i: ("", f":margin :{'ABC'[i % 3]}"), extra=extra)
    texts = offered(source, task.entities)
    assert "ex:margin/rdfs:subClassOf is ex:X" in texts
    assert not [text for text in texts if "at least 2" in text and "subClassOf" in text]


def test_placeholders_are_no_values():
    def person(i):
        phone = ["", "-", "unknown", f"+49 721 608 45{i:02}"][i % 4]
        name, result = f"N{i}" if i % 15 else "?", ["+", "-", " "][i % 3]
        return "", f':phone "{phone}" ; :name "{name}" ; :result "{result}"'

    source, task = planted(person)
    assert sorted(offered(source, task.entities)) == ['ex:result is "+"', 'ex:result is "-"']


def test_function_words_are_not_offered():
    texts = ["we do not know about your roses", "the tulips grow"]
    source, task = planted(lambda i: ("", f':abstract "{texts[i % 2]}"'))
    words = re.findall(r'mentions "(\w+)"', " ".join(offered(source, task.entities)))
    assert sorted(words) == ["grow", "know", "roses", "tulips"]


def test_a_held_out_value_does_not_decide_how_a_number_is_cut():
    draw = random.Random(0)
    values = [draw.randrange(1, 9) for _ in range(200)]
    labels = np.array([int(draw.random() < value / 9) for value in values])

    def conditions(held_out):
        numbers = [*values, held_out]
        source = source_of("\n".join(f":e{i} :n {n} ." for i, n in enumerate(numbers)))
        table = extract_features(source, [f"{EX}e{i}" for i in range(len(numbers))]).table()
        learner = kgml.NaiveBayes(max_conditions=8)
        return learner.fit(table.take(np.arange(len(values))), labels, "ny").conditions

    assert conditions(3) == conditions(20)
