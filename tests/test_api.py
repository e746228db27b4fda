"""One API: any source, either kind of model, and one form for labels, entities and notes."""

import doctest
import inspect
import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import rdflib
from sklearn.base import clone

import kgml
from kgml.cli import main
from kgml.export.model_file import read_model
from kgml.export.owl import to_owl
from kgml.export.text import to_text
from tests.graphs import HEADER

ZOO = str(kgml.example("zoo"))
VISITORS = ["zoo:heron", "zoo:stoat"]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def task():
    return kgml.make_task(ZOO, target="zoo:kind", of_class="zoo:Resident")


@pytest.fixture(params=["learned", "fitted", "loaded", "file"])
def model(request, task):
    learned = kgml.learn(ZOO, task)
    learned.save("m.ttl")
    fitted = kgml.GraphClassifier(ZOO, target="zoo:kind", of_class="zoo:Resident")
    kinds = {"learned": learned, "fitted": fitted.fit(task.entities, task.labels)}
    return (kinds | {"loaded": kgml.load_model("m.ttl"), "file": "m.ttl"})[request.param]


def test_every_function_takes_every_kind_of_model(model, task):
    assert kgml.predict(model, ZOO, VISITORS).labels == ["bird", "mammal"]
    assert (
        kgml.predict(model, ZOO).labels
        == kgml.predict(model, ZOO, task).labels
        == list(task.labels)
    )
    assert kgml.verify(model, ZOO, formats=["sparql"]).checks[0].checked == 24
    assert kgml.weightiest(model)["bird"]
    assert len(kgml.rules(model).to_frame()) >= 3
    assert "3 leaves" in kgml.model_report(model, ZOO, task)
    assert kgml.load_model(model, ZOO).predict(VISITORS).tolist() == ["bird", "mammal"]


@pytest.mark.parametrize("model", ["learned", "fitted", "loaded"], indirect=True)
def test_a_model_prints_saves_and_exports_itself(model):
    saved = read_model("m.ttl")
    model.save("again.ttl")
    assert read_model("again.ttl").predictor == saved.predictor
    assert str(model) == to_text(model) == str(saved)
    assert model.to_owl(VISITORS, source=ZOO) == to_owl(model, ZOO, VISITORS)
    for export in "to_sparql", "to_shacl":
        assert getattr(model, export)(VISITORS) == getattr(saved, export)(VISITORS)
    assert "<svg" in model._repr_html_()


@pytest.mark.parametrize("opened", [str, kgml.open_source, lambda p: [rdflib.Graph().parse(p)]])
def test_every_function_takes_every_kind_of_source(opened, task):
    source = opened(ZOO)
    assert kgml.make_task(source, target="zoo:kind").labels == task.labels
    assert kgml.evaluate(source, task, "id3", folds=2)["id3"].accuracy > 0.8
    assert kgml.development_curve(source, task).held_back == 6
    assert kgml.pull(source, task, "s.nt") == 124
    assert kgml.write_features(source, task, "f.csv") > 3
    assert len(kgml.cluster(source, of_class="zoo:Resident").labels) == 24
    assert kgml.describe(source).classes[0][1] == 24
    assert max(kgml.information_gains(source, task).values()) > 1
    assert kgml.explain(kgml.predict(kgml.learn(source, task), source), source)[0].reasons


def test_what_is_no_model_or_task_is_refused_in_words(task):
    with pytest.raises(kgml.KgmlError, match="after `fit`"):
        kgml.predict(kgml.GraphClassifier(ZOO), ZOO, VISITORS)
    with pytest.raises(kgml.KgmlError, match="make_task"):
        kgml.learn(ZOO, "zoo:kind")
    with pytest.raises(kgml.KgmlError, match="a list of one"):
        kgml.predict(kgml.learn(ZOO, task), ZOO, "zoo:heron")


def test_results_display_briefly_and_give_a_frame(task):
    predictions = kgml.predict(kgml.learn(ZOO, task), ZOO)
    for result in task, predictions, kgml.cluster(ZOO, task.entities):
        assert len(repr(result).splitlines()) == 8
        assert "and 19 more" in result._repr_html_()
        assert result.to_frame()["entity"].tolist() == list(task.entities)
    assert predictions.to_frame()["probability"].tolist() == predictions.confidence.tolist()
    assert kgml.make_task(ZOO, labels=predictions.to_frame()).labels == task.labels
    described = kgml.describe(ZOO, "zoo:Visitor").to_frame()
    assert described["entities"].tolist() == [2] * 4
    assert kgml.evaluate(ZOO, task, folds=2).to_frame()["learner"].tolist() == ["tree", "majority"]


@pytest.mark.parametrize("learner", ["tree", "bayes", "logistic", kgml.RandomForest(trees=5)])
def test_the_telling_feature_is_the_most_important(learner):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.choice(["p", "q"], (200, 3)), columns=list("abc"))
    y = np.where((table["a"] == "p") | ((table["b"] == "p") & (table["c"] == "p")), "yes", "no")
    source = kgml.open_source(table)
    fitted = kgml.GraphClassifier(source, learner).fit(source.rows, y)
    assert fitted.feature_importances_.sum() == pytest.approx(1)
    assert fitted.feature_names_[fitted.feature_importances_.argmax()].startswith("a is")


@pytest.mark.parametrize("learner", ["svm", "mlp"])
def test_a_model_that_gives_no_reasons_still_prints(learner, task):
    fitted = kgml.GraphClassifier(ZOO, learner).fit(task.entities, task.labels)
    assert f"A model of {learner}" in str(fitted)
    assert "no reasons" in fitted._repr_html_()
    assert not hasattr(fitted, "feature_importances_")


def scores():
    random = np.random.default_rng(0)
    score = random.integers(100, size=80)
    columns = {"final score": score, "score": random.integers(9, size=80), "final": 0 * score}
    return pd.DataFrame(columns | {"y": np.where(score > 50, "pass", "fail")})


def test_a_loaded_model_is_learned_again_as_it_was():
    source, tree = (
        kgml.open_source(scores()),
        kgml.DecisionTree(max_depth=3, class_weight={"fail": 2.5}),
    )
    given = kgml.GraphClassifier(source, tree, target="y", exclude=["final score"], depth=1)
    given.fit(source.rows, scores()["y"]).save("m.ttl")
    loaded = kgml.load_model("m.ttl", source)
    assert (loaded.learner, loaded.exclude, loaded.depth) == (tree, ("final score",), 1)
    assert clone(loaded).fit(source.rows, scores()["y"]).model_.predictor == given.model_.predictor


def test_a_loaded_model_keeps_its_class(task):
    kgml.learn(ZOO, task, "c45").save("m.ttl")
    loaded = kgml.load_model("m.ttl")
    assert (loaded.of_class, loaded.learner) == ("http://example.org/zoo#Resident", "c45")


def test_lists_that_format_1_joined_with_spaces_are_parted_by_the_table(here):
    source = kgml.open_source(scores())
    settings = kgml.FeatureSettings(exclude=["final score", "final"])
    tree = kgml.DecisionTree(class_weight={"fail": 2.0})
    model = kgml.learn(source, kgml.make_task(source, target="y"), tree, settings)
    joined = {"exclude": "final score final", "class_weight": "{'fail': 2.0}"}
    replace(model, run=replace(model.run, settings=joined)).save("m.ttl")
    loaded = kgml.load_model("m.ttl", source)
    assert (loaded.exclude, loaded.learner) == (("final score", "final"), tree)
    assert "final score" in kgml.load_model("m.ttl").exclude


def write_graph(here, entity, label):
    lines = (f"{entity(i)} :size {i} ; :y {label(i >= 20)} ." for i in range(40))
    (here / "g.ttl").write_text(HEADER + "\n".join(lines))


@pytest.mark.parametrize(
    ("in_graph", "in_table"),
    [
        (("0.0", "1.0"), ("0.0", "1.0")),
        (("0", "1"), ("0.00", "1e0")),
        (('"0.0"', '"1.0"'), ("0.0", "1.0")),
        (('"1.1"', '"1.10"'), ("1.1", "1.10")),
        (('"ex:a"', '"ex:b"'), ("ex:a", "ex:b")),
        (("false", "true"), ("FALSE", "TRUE")),
    ],
)
def test_a_test_table_means_the_graphs_labels(here, in_graph, in_table):
    write_graph(here, ":e{}".format, in_graph.__getitem__)
    (here / "t.csv").write_text(f"entity,label\nex:e1,{in_table[0]}\nex:e30,{in_table[1]}\n")
    task = kgml.make_task("g.ttl", target="ex:y")
    assert kgml.evaluate("g.ttl", task, test="t.csv")["tree"].accuracy == 1
    one = kgml.make_task("g.ttl", target="ex:y", positive=in_table[1])
    assert kgml.evaluate("g.ttl", one, test="t.csv")["tree"].accuracy == 1


def test_a_test_set_needs_no_positive(here, capsys):
    write_graph(here, ":e{}".format, ('"low"', '"high"').__getitem__)
    (here / "t.csv").write_text("entity,label\nex:e1,low\nex:e2,low\n")
    assert (
        main(
            [
                "evaluate",
                "g.ttl",
                "--target",
                "ex:y",
                "--positive",
                "high",
                "--test",
                "t.csv",
                "--json",
            ]
        )
        == 0
    )
    assert '"accuracy": 1.0' in capsys.readouterr().out.splitlines()[0]


@pytest.mark.parametrize("scheme", ["doi", "acme", "geo"])
def test_iris_that_look_like_prefixed_names_stay_iris(here, scheme):
    write_graph(here, f"<{scheme}:10/{{}}>".format, lambda high: f"<info:kind/{int(high)}>")
    task = kgml.make_task("g.ttl", target="ex:y")
    kgml.learn("g.ttl", task).save("m.ttl")
    model, entities = read_model("m.ttl"), list(task.entities)
    assert kgml.cluster("g.ttl", entities, k=2).entities == task.entities
    triples = kgml.query("g.ttl", model.to_sparql(entities)).graph
    assert {(str(s), o) for s, _, o in triples} == set(
        zip(entities, map(rdflib.URIRef, task.labels), strict=True)
    )
    (here / "e.txt").write_text("\n".join(entities))
    assert main(["predict", "m.ttl", "g.ttl", "--entities", "e.txt", "-o", "p.tsv"]) == 0
    again = kgml.make_task("g.ttl", labels="p.tsv")
    assert (again.entities, again.labels) == (task.entities, task.labels)
    assert all(label.is_iri for label in again.labels)


def test_a_string_that_looks_like_an_iri_stays_a_string(here):
    write_graph(here, ":e{}".format, lambda high: f'"http://example.org/{high}"')
    kgml.learn("g.ttl", kgml.make_task("g.ttl", target="ex:y")).save("m.ttl")
    triples = kgml.query("g.ttl", read_model("m.ttl").to_sparql()).graph
    assert {type(label) for label in triples.objects()} == {rdflib.Literal}


def test_an_option_is_named_as_its_reader_would_type_it(capsys, caplog):
    with pytest.raises(kgml.KgmlError, match="Give `folds` a whole") as raised:
        kgml.evaluate(ZOO, kgml.make_task(ZOO, target="zoo:kind", sample=20), folds=99)
    assert "`sample` sets its size" in caplog.text
    assert pickle.loads(pickle.dumps(raised.value)).for_shell == raised.value.for_shell
    assert (
        main(["evaluate", ZOO, *["--target", "zoo:kind", "--sample", "20", "--folds", "99"]]) == 1
    )
    told = capsys.readouterr().err
    assert "--sample sets its size" in told and "Give --folds a whole" in told


@pytest.mark.parametrize(
    "twice", ["--positive bird --positive fish", "--depth 1 --depth 2", "-o a -o b"]
)
def test_a_second_value_never_replaces_the_first(twice, capsys):
    with pytest.raises(SystemExit):
        main(["learn", ZOO, "--target", "zoo:kind", *twice.split()])
    assert "is given twice" in capsys.readouterr().err


@pytest.mark.parametrize("name", kgml.__all__)
def test_a_public_function_gives_its_parameters_and_an_example(name):
    public = getattr(kgml, name)
    assert public.__doc__
    if inspect.isfunction(public):
        assert doctest.DocTestParser().get_examples(public.__doc__)
        arguments = public.__doc__.partition("Args:")[2]
        assert [
            each for each in inspect.signature(public).parameters if each not in arguments
        ] == []


def test_a_task_made_by_hand_is_read_as_make_task_would(task):
    short = tuple(entity.replace("http://example.org/zoo#", "zoo:") for entity in task.entities)
    by_hand = kgml.Task(short, task.labels, "zoo:kind")
    assert kgml.learn(ZOO, by_hand).predictor == kgml.learn(ZOO, task).predictor
    with pytest.raises(kgml.KgmlError, match="not in the graph"):
        kgml.learn(ZOO, kgml.Task(("urn:a:1", "urn:a:2"), ("a", "b")))


def test_a_loaded_classifier_scores_on_the_labels_that_it_was_given(task):
    y = [int(label == "bird") for label in task.labels]
    kgml.GraphClassifier(ZOO, target="zoo:kind").fit(task.entities, y).save("m.ttl")
    assert kgml.load_model("m.ttl", ZOO).score(task.entities, y) == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model, task: model.to_sparql(["heron"]), "not heron"),
        (lambda model, task: kgml.explain(model, ZOO), "kgml.predict"),
        (lambda model, task: kgml.information_gains(ZOO, None), "make_task"),
        (lambda model, task: kgml.make_task(ZOO, target="zoo:kind", sample=2.5), "whole number"),
        (
            lambda model, task: kgml.make_task(ZOO, target="zoo:kind", only="bird", top=2),
            "not both",
        ),
        (
            lambda model, task: kgml.predict(model, ZOO, VISITORS, of_class="zoo:Resident"),
            "not both",
        ),
        (
            lambda model, task: kgml.model_report(
                model, ZOO, kgml.make_task(ZOO, target="zoo:coat")
            ),
            "lacks",
        ),
        (lambda model, task: kgml.learn(ZOO, task, kgml.FeatureSettings()), "A learner is"),
        (lambda model, task: kgml.evaluate(ZOO, task, model), "A learner is"),
        (lambda model, task: kgml.learn(ZOO, task, settings={"depth": 1}), "FeatureSettings"),
        (lambda model, task: kgml.make_task(ZOO, labels=["a", "b"]), "by entity"),
        (lambda model, task: kgml.FeatureSettings(depth=1.5), "from 1 to 3"),
    ],
)
def test_a_wrong_call_is_refused_in_words(call, message, task):
    with pytest.raises(kgml.KgmlError, match=message):
        call(kgml.learn(ZOO, task), task)


def test_a_label_that_was_left_out_is_not_taken_for_a_kept_one(here):
    versions = {f"ex:e{i}": ["1.1", "1.10", "2"][i // 14] for i in range(40)}
    write_graph(here, ":e{}".format, int)
    task = kgml.make_task("g.ttl", labels=versions | {"ex:e39": "nan"}, only=["1.1", "2"])
    found = kgml.evaluate(
        "g.ttl", task, test={e: versions[e] for e in ("ex:e1", "ex:e25", "ex:e35")}
    )
    assert (found.true_labels, list(found)) == (("1.1", "2"), ["tree", "majority"])


def test_a_report_uses_the_settings_and_the_task_that_were_evaluated():
    source = kgml.open_source(scores())
    task = kgml.make_task(source, target="y")
    found = kgml.evaluate(
        source, task, "tree", kgml.FeatureSettings(exclude=["final score"]), folds=2
    )
    assert "final score" not in kgml.evaluation_report(found, source, task, "tree")
    with pytest.raises(kgml.KgmlError, match="not evaluated"):
        kgml.evaluation_report(found, source, kgml.make_task(source, target="score"), "tree")


def test_the_model_of_clusters_keeps_its_settings():
    found = kgml.cluster(scores(), settings=kgml.FeatureSettings(depth=1, exclude=["final score"]))
    loaded = kgml.load_model(found.model)
    assert (loaded.depth, loaded.exclude) == (1, ("final score",))


@pytest.mark.parametrize(
    ("typed", "told"),
    [
        ("--max-depth -1", "--max-depth must be"),
        ("--set confidence=2", "--set confidence must be"),
        ("--class-weight cat=2", "--class-weight names cat, but the labels are bird, fish"),
        ("--class-weight bird=2,bird=3", "names a label twice"),
    ],
)
def test_a_learners_option_is_named_as_it_was_typed(typed, told, capsys):
    assert main(["learn", ZOO, "--target", "zoo:kind", *typed.split()]) == 1
    assert told in capsys.readouterr().err
