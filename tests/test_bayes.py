import re
import tracemalloc
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import BernoulliNB, CategoricalNB, MultinomialNB

import kgml
from kgml.conditions import Anything, AtLeast, Under
from kgml.export.sparql import to_sparql
from kgml.features.extract import features_of
from kgml.learners import make_learner
from kgml.learners.bayes.bins import Bins
from kgml.models.trees import Branch, Node, Tree
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import XSD
from kgml.tasks.task import Task
from tests import servers
from tests.engines import by_kgml
from tests.graphs import EX, model_of, planted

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


def tagged(size, labels, seed=0, signal=0.5, tags=40):
    """Each entity has four tags, each with the chance `signal` of being one of its label's."""
    random = np.random.default_rng(seed)

    def describe(i):
        own = np.where(random.random(4) < signal, i % labels, random.integers(labels, size=4))
        held = own * tags + random.integers(tags, size=4)
        return f"l{i % labels}", ":tag " + ", ".join(f":t{tag}" for tag in held)

    return planted(describe, size)


def accuracy_on(model, source, task):
    return np.mean(np.array(kgml.predict(model, source, task.entities).labels) == task.labels)


@pytest.mark.parametrize("most", [15, 50, 250])
@pytest.mark.parametrize(
    "learner", [kgml.NaiveBayes(), TEXTBOOK, kgml.Logistic()], ids=["bayes", "textbook", "logistic"]
)
def test_a_limit_on_conditions_is_kept_and_used(learner, most):
    source, task = tagged(900, 3, signal=0.8, tags=100)
    model = kgml.learn(source, task, replace(learner, max_conditions=most))
    assert most / 2 <= len(model.predictor.conditions) <= most
    assert accuracy_on(model, source, task) > {15: 0.4, 50: 0.55, 250: 0.85}[most]


@pytest.mark.parametrize("learner", ["bayes", "logistic"])
@pytest.mark.parametrize("most", [0, -1, 2.5, "few"])
def test_a_bad_limit_is_refused(learner, most):
    with pytest.raises(kgml.KgmlError, match="max_conditions must be a whole number"):
        make_learner(learner, max_conditions=most)


def test_a_small_model_takes_one_of_near_copies_and_leaves_noise_out():
    random = np.random.default_rng(0)
    y = random.integers(2, size=800)
    strong, weak = (y ^ (random.random(800) < flipped) for flipped in (0.15, 0.3))
    columns = {f"copy{i}": strong ^ (random.random(800) < 0.01) for i in range(10)}
    columns |= {"weak": weak} | {f"noise{i}": random.integers(2, size=800) for i in range(10)}
    frame = pd.DataFrame(columns).map("pq".__getitem__).assign(y=y)
    model = kgml.learn(*from_frame(frame), kgml.NaiveBayes(max_conditions=2))
    assert sorted(re.findall(r"(copy|weak|noise)\d* is", str(model))) == ["copy", "weak"]
    model = kgml.learn(*from_frame(frame), kgml.NaiveBayes(max_conditions=50))
    assert str(model).count("copy") == 1


def test_a_small_model_of_noise_is_empty():
    learner = kgml.NaiveBayes(max_conditions=50)
    models = [kgml.learn(*tagged(120, 2, seed, signal=0, tags=16), learner) for seed in range(10)]
    assert sum(not model.predictor.conditions for model in models) >= 9


def test_a_small_model_prefers_a_class_to_an_individual_that_says_the_same():
    def describe(i):
        return "ab"[i % 2], f":near :place{i % 2} ; a :{'Town' if i % 2 else 'Place'}"

    model = kgml.learn(*planted(describe), kgml.NaiveBayes(max_conditions=5))
    assert [type(condition.test) for condition in model.predictor.conditions] == [Under]


@pytest.mark.parametrize("most", [None, 50, 300])
def test_probabilities_hold_on_new_entities(most):
    source, whole = tagged(5000, 2, signal=0.6, tags=200)
    task, test = (Task(whole.entities[p], whole.labels[p]) for p in np.s_[:1000, 1000:])
    found = kgml.evaluate(source, task, kgml.NaiveBayes(max_conditions=most), test=test).results[0]
    claimed = sum(each.count * each.claimed for each in found.calibration) / 4000
    assert claimed == pytest.approx(found.accuracy, abs=0.03)
    assert found.accuracy > 0.58


def test_a_label_with_one_entity_does_not_flatten_a_small_models_probabilities():
    source, task = planted(lambda i: (f"k{i % 2}" if i else "odd", f":p :v{i % 2}"), 60)
    found = probabilities(source, task, kgml.NaiveBayes(max_conditions=5))
    assert found.max(axis=1).mean() > 0.9


def test_powers_that_fit_chance_give_no_certainty():
    """With the temperature from the powers' own folds, the loss here is 9."""
    random = np.random.default_rng(1)

    def weak_signs(i):
        values = (
            i % 2 if random.random() < 0.15 and j < 10 else random.integers(2) for j in range(60)
        )
        return f"k{i % 2}", " ; ".join(f":p{j} :v{value}" for j, value in enumerate(values))

    source, whole = planted(weak_signs, 200)
    task, test = (Task(whole.entities[p], whole.labels[p]) for p in np.s_[:40, 40:])
    found = kgml.evaluate(source, task, "bayes", kgml.FeatureSettings(depth=1), test)
    assert found["bayes"].log_loss < 1.2


def test_a_small_model_learns_from_unlabelled_entities_too():
    source, whole = tagged(400, 2, signal=1, tags=20)
    few, learner = Task(whole.entities[:10], whole.labels[:10]), kgml.NaiveBayes(max_conditions=40)
    more = replace(few, unlabelled=whole.entities[10:])
    assert accuracy_on(kgml.learn(source, few, learner), source, whole) < 0.9
    assert accuracy_on(kgml.learn(source, more, learner), source, whole) > 0.97


@pytest.fixture(scope="module")
def thousand_labels(tmp_path_factory):
    """A graph's file, source and task. One attribute tells the label, and the others are noise."""
    random, lines = np.random.default_rng(0), []
    for i in range(6000):
        facts = [("code", i % 1000), ("colour", random.integers(5))]
        facts += [("tag", tag) for tag in random.integers(3000, size=4)]
        lines += [f"<{EX}e{i}> <{EX}{name}> <{EX}{name}{value}> .\n" for name, value in facts]
        lines.append(f'<{EX}e{i}> <{EX}size> "{random.integers(99)}"^^<{XSD}integer> .\n')
    path = tmp_path_factory.mktemp("labels") / "graph.nt"
    path.write_text("".join(lines))
    entities = tuple(f"{EX}e{i}" for i in range(6000))
    return path, kgml.open_source(path), Task(entities, tuple(f"l{i % 1000}" for i in range(6000)))


def test_bins_add_up_to_the_cuts_that_the_model_names():
    random = np.random.default_rng(0)

    def describe(i):
        sizes = ", ".join(map(str, random.integers(500, size=1 + i % 3)))
        return "ab"[i % 2], f":size {sizes}" + "".join(f" ; :p :v{j}" for j in range(i % 5))

    table = features_of(*planted(describe, 90), None).table()
    bins = Bins(table, 4)
    truth = table.passing(bins.cuts())
    assert (bins.truth() != truth).nnz == (bins.within != truth @ bins.to_cuts).nnz == 0
    assert (truth.toarray() == bins.passing(bins.within.toarray().T).T).all()


@pytest.mark.parametrize("kind", ["tree", "sum"])
def test_the_labels_of_many_entities_need_no_room_for_all_their_probabilities(kind):
    labels, entities = 4000, 4000
    condition = AtLeast(1, (Step(EX + "p"),), Anything())
    true, false = ((np.arange(labels) == label).astype(int) for label in (7, 3))
    nodes = [Node(tuple(each.tolist())) for each in (true + false, true, false)]
    nodes[0] = replace(nodes[0], branches=(Branch(condition, 1), Branch(None, 2)))
    summed = WeightedSum((condition,), 2 * true[None], false)
    names = tuple(f"l{i:04}" for i in range(labels))
    model = model_of(names, Tree(tuple(nodes)) if kind == "tree" else summed)
    source, _ = planted(lambda i: ("ab"[i % 2], f":{'qp'[i % 2]} :v"), entities)
    found = kgml.predict(model, source, [f"{EX}e{i}" for i in range(entities)])
    tracemalloc.start()
    try:
        given = dict(zip(found.entities, found.labels, strict=True))
        assert tracemalloc.get_traced_memory()[1] < labels * entities * 8 / 2
    finally:
        tracemalloc.stop()
    assert given == {f"{EX}e{i}": names[7 if i % 2 else 3] for i in range(entities)}


def test_a_thousand_labels_make_a_small_model(thousand_labels, tmp_path):
    path, source, task = thousand_labels
    tracemalloc.start()
    try:
        model = kgml.learn(source, task, "bayes")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 300e6
    model.save(tmp_path / "model.ttl")
    assert (tmp_path / "model.ttl").stat().st_size < path.stat().st_size / 2
    assert accuracy_on(kgml.load_model(tmp_path / "model.ttl"), source, task) > 0.99


@pytest.mark.slow
def test_virtuoso_runs_the_largest_default_models(thousand_labels, tmp_path):
    random = np.random.default_rng(0)
    words = ["".join(random.choice(list("bdgkmprt"), 3)) + "ol" + end for end in "mnp" * 400]

    def describe(i):
        """Thousands of conditions, of every kind, that each tell a little."""

        def pick(count, size=None):
            return (
                random.integers(count // 3, size=size) * 3 + (i + (random.random(size) < 0.3)) % 3
            )

        text = " ".join(words[word] for word in pick(1200, 8 if i else 2000))
        facts = [f':text "the {text} of it"', f"a :Class{pick(60)}", f":size {pick(90) % 7}"]
        facts += [f":p{p} :v{pick(45)}" for p in random.integers(60, size=8)]
        facts += [f":knows :e{other}" for other in pick(600, 3)]
        return f"l{i % 3}", " ; ".join(facts)

    wide, task = planted(describe, 600)
    (tmp_path / "wide.nt").write_text(
        wide.query("CONSTRUCT WHERE { ?s ?p ?o }").graph.serialize(format="nt")
    )
    assert (
        len(kgml.learn(wide, task, kgml.NaiveBayes(max_conditions=10**6)).predictor.conditions)
        > 3000
    )
    cases = {"wide": (tmp_path / "wide.nt", wide, task), "labels": thousand_labels}
    with servers.virtuoso([path for path, _, _ in cases.values()], [EX + n for n in cases]) as url:
        for name, (_, source, task) in cases.items():
            model, server = (
                kgml.learn(source, task, "bayes"),
                kgml.open_source(url, graph=EX + name),
            )
            assert len(model.predictor.conditions) > 500
            entities = task.entities[:12]
            found = server.query(to_sparql(model, entities)).graph
            expected = by_kgml(model, source, entities)
            assert sorted((str(entity), str(label)) for entity, _, label in found) == expected
