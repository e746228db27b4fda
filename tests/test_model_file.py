import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyoxigraph as ox
import pyshacl
import pytest
import rdflib
from hypothesis import given, settings
from hypothesis import strategies as st

import kgml
from kgml.conditions import AtLeast, Is, Vote
from kgml.export.identity import checksum
from kgml.export.model_file import read_model
from kgml.export.model_turtle import to_turtle
from kgml.export.predictions import to_triples
from kgml.files import bundled
from kgml.messages import KgmlError, Note, Topic
from kgml.models.learned import Run
from kgml.models.predictors import Opaque
from kgml.rdf.names import Names
from kgml.rdf.paths import AnyStep, Step
from kgml.rdf.terms import literal
from kgml.rdf.vocabulary import KGML, PREFIXES, RDF
from tests import strategies as made
from tests.graphs import EX, model_of, planted, unchecked

FIXTURES = Path(__file__).parent / "fixtures" / "models"
KINDS = ["tree", "forest", "bayes", "logistic"]
NUMBERS = FIXTURES.parent / "numbers"
VALUES = FIXTURES.parent / "values"
NUMBER_KINDS = ["tree", "date-tree", "forest", "linear"]
models = st.one_of(made.tree_models, made.forest_models, made.boosted_models, made.sum_models)


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "model.ttl"

    def load(text):
        path.write_text(text, "utf-8")
        return read_model(path)

    return load


@pytest.fixture(scope="module")
def harbour():
    return kgml.open_source(FIXTURES / "harbour.ttl")


def saved(kind):
    return (FIXTURES / f"{kind}.ttl").read_text("utf-8")


@settings(max_examples=60)
@given(made.graphs(), models)
def test_save_then_load_changes_nothing(loaded, triples, model):
    again, source = loaded(to_turtle(model)), made.source_with(triples)
    assert again.predictor.conditions == model.predictor.conditions
    assert (again.labels, again.names, again.run) == (model.labels, model.names, model.run)
    before, after = (unchecked(m, source, made.ENTITIES) for m in (model, again))
    assert np.array_equal(before.probabilities, after.probabilities)
    assert to_turtle(again) == to_turtle(model)


@settings(max_examples=50)
@given(st.text(), st.floats(allow_nan=False))
def test_any_text_and_number_comes_back(loaded, text, number):
    path = (Step(EX + text), AnyStep((EX + 'a "b"',), True))
    tests = [Is(literal(text)), Is(literal(text, language="en_x")), Is(f"{EX}{text} >")]
    tree = made.tree_with([(0, [AtLeast(1, path, test) for test in tests])], labels=2)
    model = model_of(
        (f"1{text}", f"{EX}<b>"),
        replace(tree, smoothing=0.1, label_weights=(1 / 3, 1e-30)),
        Names({"": EX, "kgml": EX + "k/", text: EX + text}, {EX + text: text}),
        AtLeast(1, path, tests[0]),
        Run(
            text,
            text,
            7,
            {text: text, "a1": 1, "b2": True, "c3": number, "d4": (text, "a b"), "e5": {text: 0.5}},
            {"x": 0.5},
            (Note(text), Note(text, topic=Topic.LEAK)),
            "2020-01-01T00:00:00+00:00",
        ),
        target=EX + text,
    )
    assert loaded(to_turtle(model)) == model


@pytest.mark.parametrize("kind", KINDS)
def test_models_of_format_1_still_give_their_probabilities(kind, harbour):
    expected = json.loads((FIXTURES / "expected.json").read_text())[kind]
    found = kgml.predict(read_model(FIXTURES / f"{kind}.ttl"), harbour, list(expected))
    np.testing.assert_allclose(found.probabilities, list(expected.values()), rtol=1e-12)


@pytest.mark.parametrize("kind", NUMBER_KINDS)
def test_saved_models_of_numbers_still_give_their_answers(kind):
    expected = json.loads((NUMBERS / "expected.json").read_text())[kind]
    found = kgml.predict(NUMBERS / f"{kind}.ttl", NUMBERS / "towns.ttl", list(expected))
    np.testing.assert_allclose(found.unrounded, list(expected.values()), rtol=1e-12)


@pytest.mark.parametrize("source", ["shelf.ttl", "snapshot-2.nt"])
@pytest.mark.parametrize("kind", ["tree", "bayes"])
def test_saved_models_of_values_still_give_their_answers(kind, source):
    expected = json.loads((VALUES / "expected.json").read_text())[kind]
    model = VALUES / f"{kind}.ttl"
    found = kgml.complete(VALUES / source, model=model, entities=list(expected), best=1)
    assert {each.subject: [each.object, round(each.probability, 6)] for each in found} == expected


@pytest.mark.parametrize("kind", KINDS)
def test_a_model_survives_another_rdf_tool(kind, loaded):
    rewritten = rdflib.Graph().parse(data=saved(kind)).serialize(format="turtle")
    assert checksum(loaded(rewritten)) == checksum(loaded(saved(kind)))


@pytest.mark.parametrize("kind", KINDS)
def test_a_file_cut_anywhere_is_refused_even_without_its_checksum(kind, loaded):
    text = re.sub(r".*kgml:checksum.*\n", "", saved(kind)).rstrip()
    ends = [found.end() for found in re.finditer(r" \.\n", text)]
    for end in [0, *ends[:: 1 + len(ends) // 25], *ends[-2:], len(text) // 2, len(text) - 3]:
        with pytest.raises(KgmlError, match=r"learn the model again"):
            loaded(text[:end])


def test_a_lost_line_never_gives_another_model(loaded):
    lines, right, refused = saved("tree").splitlines(True), checksum(loaded(saved("tree"))), 0
    for lost in range(len(lines)):
        try:
            assert checksum(loaded("".join(lines[:lost] + lines[lost + 1 :]))) == right
        except KgmlError:
            refused += 1
    assert refused > len(lines) // 3


def test_an_edit_must_be_meant(loaded):
    edited = re.sub(r"kgml:smoothing [0-9.]+", "kgml:smoothing 7.5", saved("tree"))
    with pytest.raises(KgmlError, match="delete its kgml:checksum"):
        loaded(edited)
    assert loaded(re.sub(r".*kgml:checksum.*\n", "", edited)).predictor.smoothing == 7.5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("formatVersion 1", "formatVersion 99", "format 99.*Upgrade kgml"),
        ("a kgml:Model,", "a", "holds no kgml models"),
        ("kgml:parent :node0", "kgml:parent :nowhere", "before its parent"),
        ("kgml:index 1 ;", "kgml:index -1 ;", "-1 is not a count"),
        ("kgml:smoothing ", 'kgml:smoothing "x", ', "more than one smoothing"),
        ("a kgml:Under", "a kgml:Over", "unknown kind"),
        (
            "kgml:notes (",
            f"kgml:notes _:n . _:n <{RDF}first> 1 ; <{RDF}rest> _:n ; :x (",
            "has no end",
        ),
        ("@prefix :", "\x80\x04 pickle", "not a whole model in Turtle"),
    ],
)
def test_broken_files_are_named(loaded, old, new, message):
    assert old in saved("tree")
    with pytest.raises(KgmlError, match=message):
        loaded(saved("tree").replace(old, new))


def test_every_test_of_a_literal_comes_back(loaded):
    model = made.model_with(made.tree_with([(0, made.literal_cases()[1])], labels=2))
    assert loaded(to_turtle(model)) == model


def votes_and_facts():
    tested = sorted(made.votes_and_facts()[1][::3], key=lambda each: not isinstance(each, Vote))
    return made.model_with(made.tree_with([(0, tested)]))


def test_votes_and_facts_come_back(loaded):
    model = votes_and_facts()
    assert loaded(to_turtle(model)) == model


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (r'share "\d+/\d+"', 'share "3/2"', "share is not a small fraction"),
        (r'share "\d+/\d+"', 'share "1/0"', "share is not a small fraction"),
        (r"kgml:via \S+ ; kgml:share", "kgml:share", "vote has no via"),
        (r"(?s)(:test\d+)( a kgml:Having.*?kgml:facts \()", r"\1\2 \1", "facts of its own"),
        (r"facts \( :fact0 [^)]*", "facts ( :fact0 ", "fewer than two facts"),
        (r"facts \( :fact0", "facts ( :test0", "a fact is a vote"),
    ],
)
def test_broken_votes_and_facts_are_named(loaded, old, new, message):
    with pytest.raises(KgmlError, match=message):
        loaded(re.sub(old, new, to_turtle(votes_and_facts())))


def test_a_missing_file_and_a_model_that_cannot_be_saved(tmp_path):
    with pytest.raises(KgmlError, match="No such file"):
        read_model(tmp_path / "absent.ttl")
    with pytest.raises(KgmlError, match="learner svm can't be written"):
        model_of(("a", "b"), Opaque((), None, 2), run=Run("svm")).save(tmp_path / "svm.ttl")
    assert not list(tmp_path.iterdir())


def test_a_very_deep_tree_comes_back(loaded):
    tests = (AtLeast(1, (Step(EX + "p"),), Is(f"{EX}{i}")) for i in range(2000))
    model = made.model_with(made.tree_with([(-1, [test]) for test in tests], labels=3))
    assert loaded(to_turtle(model)) == model


def test_files_fit_the_shapes_and_the_vocabulary():
    shapes = rdflib.Graph().parse(bundled("ontologies") / "kgml-shapes.ttl")
    vocabulary = rdflib.Graph().parse(bundled("ontologies") / "kgml.ttl")
    defined = {KGML, *map(str, vocabulary.subjects())}
    drawn = [votes_and_facts(), *made.examples_of(models, 12)]
    numbers = [(NUMBERS / f"{kind}.ttl").read_text("utf-8") for kind in NUMBER_KINDS]
    for text in [*map(saved, KINDS), *numbers, *map(to_turtle, drawn)]:
        graph = rdflib.Graph().parse(data=text)
        conforms, _, report = pyshacl.validate(graph, shacl_graph=shapes)
        assert conforms, report
        assert {
            str(term) for triple in graph for term in triple if term.startswith(KGML)
        } <= defined
    broken = rdflib.Graph().parse(data=saved("tree").replace("kgml:path :path0", "kgml:path 1"))
    assert not pyshacl.validate(broken, shacl_graph=shapes)[0]
    no_factor = rdflib.Graph().parse(data=numbers[0].replace("kgml:factor", "rdfs:seeAlso"))
    assert not pyshacl.validate(no_factor, shacl_graph=shapes)[0]


@pytest.mark.parametrize("kind", ["tree", "bayes"])
def test_predictions_as_triples_point_into_the_model_file(kind, harbour):
    model, entities = read_model(FIXTURES / f"{kind}.ttl"), [f"{EX}boat{i}" for i in range(9)]
    predictions, store = kgml.predict(model, harbour, entities), ox.Store()
    for text in (to_triples(predictions), saved(kind)):
        store.load(text, ox.RdfFormat.TURTLE)
    query = """SELECT ?entity ?label ?confidence ?predicted {
        ?entity kgml:prediction ?label ; kgml:predictionDetail ?detail .
        ?detail kgml:confidence ?confidence ; prov:wasDerivedFrom [ a kgml:Model ] .
        OPTIONAL { ?detail kgml:rule/kgml:predicts/kgml:value ?predicted }
    } ORDER BY ?entity"""
    rows = list(store.query(query, prefixes=PREFIXES))
    assert [row["label"].value for row in rows] == predictions.labels
    assert [float(row["confidence"].value) for row in rows] == pytest.approx(
        predictions.confidence, abs=1e-6
    )
    assert all(row["predicted"] == (row["label"] if kind == "tree" else None) for row in rows)


def test_the_file_of_a_chain_of_many_labels_grows_with_the_labels(tmp_path):
    path = tmp_path / "chain.ttl"

    def saved(labels):
        data = planted(lambda i: (f"l{i % labels}", f":code :c{i % labels}"), 6 * labels)
        model = kgml.learn(*data, settings=kgml.FeatureSettings(keep=("ex:code",)))
        model.save(path)
        assert model.predictor.leaves == labels
        assert kgml.load_model(path).model_.predictor == model.predictor
        return path.stat().st_size

    assert saved(180) < 3 * saved(60)
