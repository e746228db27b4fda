"""The estimators under scikit-learn, and the feature table as files."""

import pickle
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import rdflib
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import kgml
from kgml.export import feature_table
from kgml.export.feature_table import write_features
from kgml.messages import KgmlError
from kgml.rdf.names import Names
from kgml.rdf.terms import local_name, text_of
from kgml.sources.tables.data_tables import read_table
from tests.graphs import EX, HEADER, source_of
from tests.needs import need

WEKA = Path("/usr/share/java/weka.jar")
BANDS = [f"{EX}band{i:02}" for i in range(40)]
GENRES = ["jazz" if i % 2 else "rock" for i in range(40)]
TURTLE = ":us a :Country . :uk a :Country .\n" + "".join(
    f""":band{i:02} a :Band ; :genre "{GENRES[i]}" ; :from :{"us" if i % 2 else "uk"} ;
        :sales {100 + 3 * (i % 7) + 10 * (i % 3 + 1)} ; :albums {i % 7} ;
        :formed "{1960 + i % 9}-07-01"^^xsd:date ;
        :motto "=it's \\"{i % 5}\\",\\n%"@{"en" if i < 20 else "de"} ;
        :member {", ".join(f":p{i}x{j}" for j in range(i % 3 + 1))} .
        {"".join(f":p{i}x{j} :age {20 + j + i % 4} . " for j in range(i % 3 + 1) if i)}\n"""
    for i in range(40)
)


@pytest.fixture(scope="module")
def source():
    return source_of(TURTLE)


@pytest.fixture(scope="module")
def fitted(source):
    return kgml.GraphClassifier(source, target="ex:genre").fit(BANDS[:30], GENRES[:30])


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        pd.Series,
        pd.DataFrame,
        iter,
        lambda iris: [[iri] for iri in iris],
        lambda iris: list(map(rdflib.URIRef, iris)),
        lambda iris: [iri.replace(EX, "ex:") for iri in iris],
    ],
)
def test_entities_in_any_form(source, form):
    model = kgml.GraphClassifier(source, target="ex:genre").fit(form(BANDS[:30]), GENRES[:30])
    assert model.predict(form(BANDS[30:])).tolist() == GENRES[30:]


@pytest.mark.parametrize("pair", [(10, 2), (True, False), (1.0, -1.0), ("ex:b", "fa")])
def test_labels_come_back_as_given(source, pair):
    labels = [pair[i % 2] for i in range(40)]
    model = kgml.GraphClassifier(source, target="ex:genre").fit(BANDS, pd.Series(labels))
    predicted = model.predict(BANDS).tolist()
    assert predicted == labels and type(predicted[0]) is type(pair[0])
    assert model.classes_.tolist() == sorted(pair)
    assert model.classes_[model.predict_proba(BANDS).argmax(axis=1)].tolist() == labels


def test_a_copy_of_the_label_is_guarded_without_a_target():
    frame = pd.DataFrame({"x": [i % 3 for i in range(40)], "y": [i % 2 * 1.0 for i in range(40)]})
    rows = kgml.open_source(frame).rows
    assert kgml.GraphClassifier(frame).fit(rows, frame["y"]).score(rows, frame["y"]) < 0.7
    assert all(
        "y" not in name
        for name in kgml.GraphFeatures(frame).fit(rows, frame["y"]).get_feature_names_out()
    )


@pytest.mark.parametrize("kind", ["GraphClassifier", "GraphFeatures"])
def test_a_clone_shares_any_source(source, kind):
    for given in (source, rdflib.Graph().parse(data=HEADER + TURTLE, format="turtle")):
        twin = clone(getattr(kgml, kind)(given, exclude=["ex:from"], depth=1))
        assert twin.source is given and (twin.exclude, twin.depth) == (["ex:from"], 1)


@pytest.mark.parametrize("by_name", [True, False])
def test_grid_search_reaches_the_learner(source, by_name):
    learner = "tree" if by_name else kgml.DecisionTree()
    model = kgml.GraphClassifier(source, learner, target="ex:genre")
    search = GridSearchCV(model, {"learner__max_depth": [0, 1]}, cv=2).fit(BANDS, GENRES)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert model.learner == ("tree" if by_name else kgml.DecisionTree())


def test_a_pipeline_cross_validates_and_pickles(source, fitted):
    features = kgml.GraphFeatures(source, target="ex:genre")
    pipeline = make_pipeline(features, DecisionTreeClassifier(random_state=0))
    assert cross_val_score(pipeline, BANDS, GENRES, cv=2).tolist() == [1, 1]
    for model in (pipeline.fit(BANDS[:30], GENRES[:30]), fitted):
        assert pickle.loads(pickle.dumps(model)).predict(BANDS[30:]).tolist() == GENRES[30:]


def test_save_and_load(source, fitted, tmp_path):
    fitted.save(tmp_path / "model.ttl")
    loaded = kgml.load_model(tmp_path / "model.ttl", source)
    assert np.array_equal(loaded.predict_proba(BANDS), fitted.predict_proba(BANDS))
    assert clone(loaded).fit(BANDS[:30], GENRES[:30]).to_text() == fitted.to_text()

    bare = kgml.load_model(tmp_path / "model.ttl")
    assert bare.to_sparql(["ex:band01"]) == fitted.to_sparql(BANDS[1:2])
    with pytest.raises(KgmlError, match="no source"):
        bare.predict(BANDS)
    bare.set_params(source=source_of(":new :from :us . :old :from :uk ."))
    assert bare.predict(["ex:new", "ex:old"]).tolist() == ["jazz", "rock"]


def test_a_fitted_model_shows_and_exports_itself(source, fitted):
    page = fitted._repr_mimebundle_()["text/html"]
    assert page == fitted._repr_html_()
    exports = (fitted.to_sparql(), fitted.to_shacl(), fitted.to_owl(BANDS[:1]))
    for text in (str(fitted), page, fitted.to_dot(), fitted.to_svg(), *exports):
        assert "from" in text and "jazz" in text
    assert [each.label for each in fitted.explain(BANDS[:2])] == GENRES[:2]
    answers = source.query(fitted.to_sparql(BANDS)).graph
    assert sorted((str(s), str(o)) for s, _, o in answers) == list(zip(BANDS, GENRES, strict=True))
    unfitted = kgml.GraphClassifier(source)
    assert str(unfitted).startswith("GraphClassifier(") and unfitted._repr_mimebundle_()
    with pytest.raises(NotFittedError):
        unfitted.predict(BANDS)


@pytest.mark.parametrize(
    ("entities", "labels", "told"),
    [
        (BANDS, GENRES[:5], "40 entities and 5 labels"),
        ([], [], "0 entities"),
        (BANDS[0], GENRES, "a list or one column"),
        (np.ones((40, 2)), GENRES, "a list or one column"),
        (BANDS, [*GENRES[1:], np.nan], "no value at position 39"),
        (BANDS, np.linspace(0, 1, 40), "GraphRegressor"),
        (BANDS, ["x"] * 40, "nothing to learn"),
        ([iri.replace("http", "https") for iri in BANDS], GENRES, "http against https"),
    ],
)
def test_bad_input_is_refused_by_cause(source, entities, labels, told):
    with pytest.raises(KgmlError, match=told):
        kgml.GraphClassifier(source).fit(entities, labels)


@pytest.mark.parametrize("numeric", [False, True])
def test_the_same_columns_for_any_entities(source, numeric):
    features = kgml.GraphFeatures(source, target="ex:genre", numeric=numeric)
    matrix = features.fit_transform(BANDS[:30], GENRES[:30]).toarray()
    names = features.get_feature_names_out().tolist()
    assert len(set(names)) == len(names) == matrix.shape[1] and "ex:from is ex:us" in names
    assert np.array_equal(features.transform(BANDS).toarray()[:30], matrix, equal_nan=True)
    assert np.array_equal(features.transform(BANDS[7:8]).toarray(), matrix[7:8], equal_nan=True)
    assert features.transform([]).shape == (0, len(names))


def test_numeric_columns_hold_the_numbers(source):
    features = kgml.GraphFeatures(source, numeric=True).set_output(transform="pandas")
    frame = features.fit_transform(pd.Series(BANDS, index=BANDS))
    wanted = {
        "ex:albums": 5,
        "number of ex:member": 3,
        "least ex:member/ex:age": 21,
        "greatest ex:member/ex:age": 23,
        "ex:formed in years": 1965.5,
    }
    assert frame.loc[BANDS[5], list(wanted)].to_dict() == wanted
    assert np.isnan(frame.loc[BANDS[0], "least ex:member/ex:age"])


@pytest.mark.parametrize("kind", [pd.Series, pd.DataFrame])
def test_a_frame_of_features_keeps_the_index_of_its_entities(source, kind):
    entities = kind(BANDS, index=range(100, 100 + len(BANDS)))
    features = kgml.GraphFeatures(source).set_output(transform="pandas")
    for frame in features.fit_transform(entities), features.transform(entities):
        assert frame.index.equals(entities.index)
        assert list(frame.columns) == list(features.get_feature_names_out())


def test_linear_regression_recovers_planted_weights(source):
    entities, sales = kgml.instances(source, target="ex:sales")
    hidden = ["ex:formed", "ex:motto", "ex:genre", "ex:from"]
    features = kgml.GraphFeatures(source, target="ex:sales", numeric=True, depth=1, exclude=hidden)
    model = make_pipeline(features, LinearRegression()).fit(entities, np.array(sales, float))
    weights = dict(zip(features.get_feature_names_out(), model[-1].coef_, strict=True))
    assert weights == pytest.approx({"ex:albums": 3, "number of ex:member": 10}, abs=1e-3)


def written(source, path, numeric):
    labels = {band: "=it's, \\?" if i % 2 else "?x" for i, band in enumerate(BANDS)}
    task = kgml.make_task(source, labels=labels, target="ex:genre")
    return task, write_features(source, task, path, None, numeric)


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.arff", "sparse.arff"])
def test_a_written_table_reads_back(source, tmp_path, monkeypatch, name):
    monkeypatch.setattr(feature_table, "_DENSE_ARFF", 0 if "sparse" in name else 10**6)
    task, width = written(source, tmp_path / name, numeric=True)
    features = kgml.GraphFeatures(source, target="ex:genre", numeric=True)
    matrix = features.fit_transform(task.entities, task.labels).toarray()
    columns = read_table(tmp_path / name, Names()).columns
    *cells, labels = ([text_of(term or "nan") for term in column] for column in columns.values())
    assert list(map(local_name, columns)) == [*features.get_feature_names_out(), "label"]
    assert len(cells) == width and np.array_equal(np.array(cells, float).T, matrix, equal_nan=True)
    assert labels == list(task.labels)


@pytest.mark.parametrize("limit", [0, 10**6])
def test_weka_learns_from_the_arff(source, tmp_path, monkeypatch, limit):
    need(WEKA.exists() and shutil.which("java"), "Weka is not installed")
    monkeypatch.setattr(feature_table, "_DENSE_ARFF", limit)
    written(source, tmp_path / "a.arff", numeric=True)
    command = ["java", "-cp", WEKA, "weka.classifiers.trees.J48", "-t", tmp_path / "a.arff"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Correctly Classified Instances 40 100 %" in " ".join(shown.split())
    assert "ex:from is" in shown and "=it's, \\?" in shown


def test_an_unknown_format_writes_nothing(source, tmp_path):
    with pytest.raises(KgmlError, match=r"\.csv, \.tsv or \.arff"):
        written(source, tmp_path / "a.xlsx", numeric=False)
    assert not list(tmp_path.iterdir())


def test_entities_whose_iris_have_a_rare_scheme():
    source = source_of(" ".join(f"<doi:10.1/{i}> :y {i % 2} ; :x :v{i % 2} ." for i in range(20)))
    entities, labels = kgml.instances(source, target="ex:y")
    model = kgml.GraphClassifier(source, target="ex:y").fit(entities, labels)
    assert list(model.predict(entities)) == labels
