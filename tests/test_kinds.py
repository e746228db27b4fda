"""Which kind of target is chosen where the user does not say."""

import pandas as pd
import pytest

import kgml
from kgml.cli import main
from kgml.rdf.ntriples import to_ntriples
from kgml.sources.endpoint.address import Address
from kgml.tasks import kinds
from tests.graphs import EX, planted
from tests.servers import oxigraph
from tests.test_values import graph_of

BOOKS = str(kgml.example("books"))
CLASSES = ":A rdfs:subClassOf :Top . :B rdfs:subClassOf :Top . :A a owl:Class . :B a owl:Class ."


def graph(says, size=200, extra=""):
    return planted(lambda i: ("", says(i)), size, extra)[0]


def labels_kept(task):
    return len(task.target.labels) if isinstance(task, kgml.Task) else "values"


@pytest.mark.parametrize(
    ("says", "kept"),
    [
        (lambda i: f":y :v{i % 50}", 50),
        (lambda i: f":y :v{i % 51}", "values"),
        (lambda i: f":y :v{i}", "values"),
        (lambda i: f":y :v{i % 3}" + ", :w" * (i < 20), 3),
        (lambda i: f":y :v{i % 3}" + ", :w" * (i < 21), "values"),
        (lambda i: f":y :v{i % 3}, :w" + ", 'text'" * (i < 9), "values"),
        (lambda i: f":y 'v{min(i, 80)}'", 81),
        (lambda i: f":y {i % 12}", 12),
    ],
)
def test_the_kind_follows_the_targets_values(says, kept):
    assert labels_kept(kgml.make_task(graph(says), target="ex:y")) == kept


@pytest.mark.parametrize(
    ("says", "kept"),
    [
        (lambda i: f"a owl:NamedIndividual, :{'AB'[i % 2]}", 2),
        (lambda i: f"a :{'AB'[i % 2]}, :{'CDE'[i % 3]}", "values"),
        (lambda i: f"a :{['A', 'B', 'Top'][i % 3]}", "values"),  # as classes, a third have none
    ],
)
def test_types_are_classes_if_nearly_every_entity_has_one(says, kept):
    assert labels_kept(kgml.make_task(graph(says, extra=CLASSES), target="rdf:type")) == kept


@pytest.mark.parametrize(
    ("choices", "kept"),
    [
        ({"top": 4}, 4),
        ({"only": ["ex:v1", "ex:v2"]}, 2),
        ({"positive": "ex:v1"}, 2),
        ({"kind": "classes"}, 200),
        ({"query": "SELECT * { ?entity ex:y ?label }"}, 200),
    ],
)
def test_a_choice_of_labels_means_classes_and_no_rare_one_is_dropped(choices, kept):
    task = kgml.make_task(graph(lambda i: f":y :v{i}"), target="ex:y", **choices)
    assert labels_kept(task) == kept


def test_a_column_holds_classes():
    table = pd.DataFrame({"x": range(120), "y": [f"http://a.example/{i % 60}" for i in range(120)]})
    assert labels_kept(kgml.make_task(table, target="y")) == 60


@pytest.mark.parametrize(
    ("says", "size"),
    [
        (lambda i: f":y {i % 60}.5", 200),
        (lambda i: f":y {i}", 20),
        (lambda i: f":y '{1900 + i}-01-01'^^xsd:date", 200),
    ],
)
def test_measurements_are_labels_only_on_request(says, size):
    source = graph(says, size)
    assert isinstance(kgml.make_task(source, target="ex:y"), kgml.NumberTask)
    with pytest.raises(kgml.KgmlError, match=r"numbers or dates.*classes.*`top`"):
        kgml.instances(source, target="ex:y")
    assert len(kgml.make_task(source, target="ex:y", kind="classes").entities) == size


def test_tags_are_refused_with_ways_forward():
    tags = graph(lambda i: f":y 'tag {i % 3}', 'tag {3 + i % 70}'@en")
    with pytest.raises(kgml.KgmlError, match=r"several values, literals.*`top`.*CONSTRUCT"):
        kgml.make_task(tags, target="ex:y")
    as_iris = kgml.query(
        tags,
        "CONSTRUCT { ?entity <urn:tag> ?tag } WHERE { ?entity ex:y ?text"
        " BIND(IRI(CONCAT('urn:tag:', ENCODE_FOR_URI(STR(?text)))) AS ?tag) }",
    )
    assert kgml.make_task([tags, as_iris.graph], target="urn:tag").triples == (400,)


def test_a_job_that_needs_one_label_asks_for_a_choice():
    several = graph(lambda i: f":y :v{i % 3}, :w{i % 2}")
    task = kgml.make_task(several, target="ex:y")
    for job in (
        lambda: kgml.instances(several, target="ex:y"),
        lambda: kgml.information_gains(several, task),
        lambda: kgml.evaluate(several, task, "svm"),
    ):
        with pytest.raises(kgml.KgmlError, match=r"one label an entity.*`only` or `top`"):
            job()
    with pytest.raises(TypeError, match="tpo"):
        kgml.instances(several, target="ex:y", tpo=2)


def test_such_a_job_takes_many_labels_if_none_is_lost():
    entities, labels = kgml.instances(graph(lambda i: f":y :v{min(i, 80)}"), target="ex:y")
    assert (len(entities), len(set(labels))) == (200, 81)


def test_a_file_an_endpoint_and_its_snapshot_choose_alike(tmp_path):
    def says(i):
        beside = ", 'text'" * (i % 2)  # which alone makes :y many-valued
        return f":y :v{i % 3}{beside} ; :z :v{i % 4} ; a :{['A', 'B', 'Top'][i % 3]}"

    file, snapshot = tmp_path / "graph.nt", tmp_path / "snapshot.nt"
    file.write_bytes(to_ntriples(graph(says, 60, CLASSES).graph))
    with oxigraph([str(file)]) as url:
        for target, kept in (EX + "y", "values"), (EX + "z", 4), ("rdf:type", "values"):
            task = kgml.make_task(url, target=target)
            kgml.pull(url, task, kgml.FeatureSettings(depth=1), snapshot)
            assert labels_kept(task) == kept
            assert kgml.make_task(file, target=target) == task
            assert kgml.make_task(snapshot, target=target) == task


def test_the_choice_rests_on_the_sample_that_an_endpoint_gives():
    assert Address.profile.sample >= kinds._SURVEYED


def test_the_first_line_says_the_kind(capsys):
    for arguments, words in [
        (["learn", "--target", "books:genre"], "classes of books:genre"),
        (["learn", "--target", "^books:author"], "the values of"),
        (["evaluate", "--target", "books:genre", "--folds", "2"], "Classes: "),
    ]:
        assert main([arguments[0], BOOKS, *arguments[1:]]) == 0
        assert words in capsys.readouterr().out.splitlines()[0]


def test_advice_suits_values(capsys):
    assert main(["learn", BOOKS, "--as", "values"]) != 0
    assert "--labels" not in capsys.readouterr().err
    assert main(["evaluate", BOOKS, "--target", "^books:genre", "--learner", "majority"]) == 0
    assert 'the majority is the row "most common"' in capsys.readouterr().err


def test_predict_puts_gaps_first_and_hides_an_entitys_own_values():
    model = kgml.learn(BOOKS, kgml.make_task(BOOKS, target="books:genre", kind="values"))
    triples = list(kgml.open_source(BOOKS).graph)
    known = {book: genre for book, predicate, genre in triples if predicate.endswith("#genre")}
    found = kgml.predict(model, BOOKS)
    assert [book in known for book in found.entities] == [False] * 4 + [True] * 68
    for row in range(4, 72, 5):
        book = found.entities[row]
        rest = graph_of(t for t in triples if not (t[0] == book and t[2] == known[book]))
        alone = kgml.predict(model, rest, [book])
        assert (alone.labels[0], alone.confidence[0]) == (found.labels[row], found.confidence[row])
    assert kgml.explain(found)[4].reasons
