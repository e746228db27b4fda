import random
from dataclasses import replace

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import kgml
from kgml.conditions.reads import iris_of
from kgml.features.extract import extract_features
from kgml.features.settings import FeatureSettings
from kgml.messages import Topic
from kgml.rdf.vocabulary import TYPE
from kgml.truth import truth_of
from kgml.verification import verify
from tests.graphs import EX, planted, unchecked
from tests.strategies import CLASSES, ENTITIES, LINKS, graphs, source_with

GENRES = ["Jazz", "Rock", "Folk"]


def bands(said, extra=lambda i, genre: "", ontology=""):
    """Bands with random genres, so that any accuracy comes from a leak."""
    genres = random.Random(0).choices(GENRES, k=90)
    more = " ".join(extra(i, genre) for i, genre in enumerate(genres))
    source, task = planted(
        lambda i: (EX + genres[i], f":genre :{genres[i]} ; {said(i, genres[i])}"),
        len(genres),
        more + ontology,
    )
    return source, replace(task, predicate=EX + "genre")


def accuracy(source, task, **options):
    return (
        kgml.evaluate(source, task, "tree", FeatureSettings(**options), folds=3).results[0].accuracy
    )


def is_dropped(predicate, source, task):
    """Whether the guard alone keeps a tree from learning the labels by the predicate."""
    guarded, kept = (
        kgml.learn(source, task, settings=FeatureSettings(keep=keep)).predictor.conditions
        for keep in ((), (predicate,))
    )
    return not guarded and EX + predicate in iris_of(*kept)


@settings(max_examples=50)
@given(graphs(), st.sampled_from([LINKS[0], TYPE]), st.sampled_from(ENTITIES[:5]))
def test_an_entitys_own_label_never_changes_its_features(triples, target, entity):
    table = extract_features(
        source_with(triples), ENTITIES, None, target, FeatureSettings(3)
    ).table()
    conditions = [table.columns.condition(cut) for cut in table.binned(min_support=1)]
    assume(conditions)
    relabelled = [t for t in triples if t[:2] != (entity, target)] + [(entity, target, CLASSES[0])]
    before, after = (truth_of(conditions, source_with(t), [entity]) for t in (triples, relabelled))
    assert (before != after).nnz == 0


@pytest.mark.parametrize(
    ("said", "extra"),
    [
        (lambda i, genre: f":style :{genre}", lambda i, genre: ""),
        (lambda i, genre: f':style "{genre.lower()}"@en', lambda i, genre: ""),
        (lambda i, genre: "", lambda i, genre: f":{genre} :style :e{i} ." * (i % 2)),
    ],
)
@pytest.mark.parametrize("named", [True, False])
def test_a_predicate_that_repeats_the_label_is_dropped(said, extra, named, caplog):
    source, task = bands(said, extra)
    task = task if named else replace(task, predicate=None)
    assert accuracy(source, task) < 0.5
    assert "`FeatureSettings(keep=['ex:style'])` keeps it" in caplog.text
    assert accuracy(source, task, keep=("ex:sty*",)) > 0.6


@pytest.mark.parametrize(
    "axiom",
    [
        ":code owl:inverseOf :genre .",
        ":genre owl:equivalentProperty :code .",
        ":code rdfs:subPropertyOf :style . :style rdfs:subPropertyOf :genre .",
    ],
)
def test_declared_twins_are_dropped(axiom):
    def coded(i, genre):
        return f":code :c{GENRES.index(genre)}"

    assert accuracy(*bands(coded)) == 1
    assert accuracy(*bands(coded, ontology=axiom)) < 0.5


def test_self_loops_and_ways_back_show_no_label():
    assert accuracy(*bands(lambda i, genre: f":likes :e{i} ; :made :a{i}"), depth=3) < 0.5
    others = bands(lambda i, genre: f":likes :o{i}", lambda i, genre: f":o{i} :genre :{genre} .")
    assert accuracy(*others, depth=3) == 1  # someone else's label is a feature


def test_neighbours_labels_are_features_unless_held_out():
    def pair(i):
        return EX + GENRES[i // 2 % 3], f":genre :{GENRES[i // 2 % 3]} ; :knows :e{i ^ 1}"

    source, task = planted(pair, 120)
    model = kgml.learn(source, replace(task, predicate=EX + "genre"))
    assert kgml.predict(model, source, task.entities).labels == list(task.labels)
    assert len(set(unchecked(model, source, task.entities, held_out=task.entities).labels)) == 1


def test_own_types_are_hidden_when_they_are_the_target():
    source, _ = planted(
        lambda i: ("", f"a :{['Dog', 'Cat', 'Oak', 'Elm'][i % 4]} ; :legs {4 * (i % 4 < 2)}"),
        extra=""":Dog rdfs:subClassOf :Animal . :Cat rdfs:subClassOf :Animal .
            :Oak rdfs:subClassOf :Tree . :Elm rdfs:subClassOf :Tree .""",
    )
    model = kgml.learn(source, kgml.make_task(source, target="rdf:type"))
    assert model.labels == (EX + "Animal", EX + "Tree")
    assert [set(iris_of(c)) for c in model.predictor.conditions] == [{EX + "legs"}]


def test_a_condition_that_gives_the_label_away_is_named_and_kept(caplog):
    source, task = planted(lambda i: ("active" if i > 30 else "inert", f":act {i - 30}"))
    model = kgml.learn(source, task)
    assert model.run.scores["training_accuracy"] == 1
    assert "`FeatureSettings(exclude=['ex:act'])` leaves it out" in caplog.text
    assert [note.topic for note in model.run.notes] == [Topic.LEAK]
    assert not kgml.learn(
        source, task, settings=FeatureSettings(exclude=("act",))
    ).predictor.conditions


def test_a_good_yes_or_no_attribute_is_not_taken_for_a_copy():
    def case(i):
        return ["no", "yes"][i % 2], f':test "{["no", "yes"][(i + (i < 6)) % 2]}"'

    assert accuracy(*planted(case)) > 0.9


def test_the_unstripped_aifb_gives_nothing_away(data, caplog):
    source = kgml.open_source(data / "aifb/aifb.n3.gz")
    model = kgml.learn(source, kgml.make_task(source, labels=data / "labels/aifb-train.tsv"))
    used = {iri.rpartition("#")[2] for c in model.predictor.conditions for iri in iris_of(c)}
    for predicate in ("affiliation", "employs", "member"):
        assert f"keep=['swrc:{predicate}']" in caplog.text
        assert predicate not in used


@pytest.mark.parametrize(("name", "leak"), [("mutagenesis", "act"), ("nctrer", "Activity")])
def test_leaks_in_sml_bench_are_named(data, name, leak):
    source = kgml.open_source(data / f"sml-bench/{name}/{name}.owl.gz")
    model = kgml.learn(source, kgml.make_task(source, labels=data / f"labels/{name}.tsv"))
    assert any(leak in note and note.topic == Topic.LEAK for note in model.run.notes)


def copied(i, genre):
    return f":style :{genre}"


@pytest.mark.parametrize("from_graph", [True, False])
def test_a_twin_is_dropped_when_one_label_stands_against_the_rest(from_graph):
    source, _ = planted(
        lambda i: ("", f":genre :g{i % 9 // 7 * i % 4} ; :style :g{i % 9 // 7 * i % 4}")
    )
    whole = kgml.make_task(source, target="ex:genre")
    labels = dict(zip(whole.entities, whole.labels, strict=True))
    choices = {"target": "ex:genre"} if from_graph else {"labels": labels}
    assert is_dropped("style", source, kgml.make_task(source, positive="ex:g0", **choices))


def test_a_twin_is_dropped_when_labels_are_codes():
    source, task = bands(copied)
    codes = tuple(str(GENRES.index(label.removeprefix(EX))) for label in task.labels)
    assert is_dropped("style", source, replace(task, labels=codes))


def test_a_twin_with_further_values_is_dropped():
    assert is_dropped("style", *bands(lambda i, genre: f":style :{genre}" + ", :Folk" * (i % 2)))


def test_a_twin_that_spells_numbers_otherwise_is_dropped():
    source, _ = planted(lambda i: ("", f":y {i % 3} ; :copy {i % 3}.0"))
    assert is_dropped("copy", source, kgml.make_task(source, target="ex:y"))


def test_the_same_thing_under_another_name_is_no_neighbour():
    def twin(i, genre):
        return f":t{i} :genre :{genre} ."

    assert accuracy(*bands(lambda i, genre: f"owl:sameAs :t{i}", twin)) < 0.5
    assert accuracy(*bands(lambda i, genre: f":knows :t{i}", twin)) == 1


def test_honest_answers_stay_when_one_label_stands_against_the_rest():
    def case(i):
        a, b = i % 2, i % 10 > 1
        return (
            "",
            f':a "{["no", "yes"][a]}" ; :b "{["no", "yes"][b]}" ; :y "{["no", "yes"][a and b]}"',
        )

    source, _ = planted(case, 200)
    model = kgml.learn(source, kgml.make_task(source, target="ex:y", positive="yes"))
    assert model.run.scores["training_accuracy"] == 1


def test_a_few_links_to_labels_do_not_condemn_a_predicate():
    def topics(i, genre):
        return f":topic :t{GENRES.index(genre)}" + f", :{genre}" * (i < 8)

    assert accuracy(*bands(topics)) == 1


def test_a_misspelt_target_beside_labels_is_reported():
    source, task = bands(copied)
    notes = kgml.learn(source, replace(task, predicate=EX + "gnere")).run.notes
    assert any("hides nothing. Did you mean ex:genre" in note for note in notes)


def test_neighbours_labels_may_be_integers():
    source, _ = planted(lambda i: ("", f":y {i // 2 % 3} ; :knows :e{i ^ 1}"), 120)
    model = kgml.learn(source, kgml.make_task(source, target="ex:y"))
    assert model.run.scores["training_accuracy"] == 1
    assert verify(model, source, formats=["sparql", "shacl"]).agrees
