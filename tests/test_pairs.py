"""Columns of two facts about one node. In each graph, neither fact alone says anything."""

import random
import re

import numpy as np
import pytest
from scipy.sparse import csr_array

import kgml
from kgml.conditions import AtLeast, Having, Is, Range
from kgml.conditions.qualifiers import Qualifier, qualified
from kgml.conditions.wording import describe
from kgml.features.extract import extract_features
from kgml.features.settings import FeatureSettings
from kgml.models.rules import needed_premises
from kgml.models.trees import Premise
from kgml.rdf.literals import NUMBER
from kgml.rdf.paths import Step
from kgml.tasks.task import Task
from kgml.truth import truth_of
from tests.graphs import EX, HEADER, source_of
from tests.servers import oxigraph
from tests.strategies import source_with
from tests.toy_tasks import table_of

ONTOLOGY = """:Ward rdfs:subClassOf :Room . :Kitchen rdfs:subClassOf :Room .
    :oak skos:broader :wood . :elm skos:broader :wood . :tin skos:broader :metal ."""


def measurements(yes, pick):
    high, low = pick([140, 150, 160]), pick([110, 120, 130])
    values = {"systolic": high if yes else low, "glucose": low if yes else high}
    nodes = (f'[ :code :{code} ; :value {v} ; :status "final" ]' for code, v in values.items())
    return ":observation " + ", ".join(nodes)


def statements(yes, pick):
    years = [pick([1950, 1960]), pick([1980, 1990])][:: 1 if yes else -1]
    return ":held " + ", ".join(
        f'[ :office :{office} ; :start "{year}"^^xsd:gYear ]'
        for office, year in zip(["mayor", "judge"], years, strict=True)
    )


def roles(yes, pick):
    people = [":ada", pick([":bo", ":cy", ":di"])][:: 1 if yes else -1]
    return ':credit [ :role "director" ; :person {} ], [ :role "actor" ; :person {} ]'.format(
        *people
    )


def restrictions(yes, pick):
    kinds = ["Root", pick(["Shoot", "Leaf"])][:: 1 if yes else -1]
    return "rdfs:subClassOf :Part, " + ", ".join(
        f"[ a owl:Restriction ; owl:onProperty :{on} ; owl:someValuesFrom :{kind} ]"
        for on, kind in zip(["partOf", "from"], kinds, strict=True)
    )


def classes_and_concepts(yes, pick):
    stuff = [pick([":oak", ":elm"]), pick([":tin", ":glass"])][:: 1 if yes else -1]
    return ":has [ a {} ; :madeOf {} ], [ a :Shed ; :madeOf {} ]".format(
        pick([":Ward", ":Kitchen"]), *stuff
    )


def two_steps_away(yes, pick):
    return f":visit [ {measurements(yes, pick)} ]"


def long_codes(yes, pick):
    turtle = measurements(yes, pick).replace(":systolic", "271649006")
    return turtle.replace(":glucose", "434912009") + ", [ :code 27113001 ; :value 170 ]"


def short_codes(yes, pick):
    turtle = measurements(yes, pick).replace(":systolic", "2").replace(":glucose", "3")
    return turtle + ", [ :code 1 ; :value 170 ]"


def nested_code(yes, pick):
    return re.sub(r":code (:\w+)", r":code [ :coding \1 ]", measurements(yes, pick))


def nested_value(yes, pick):
    return re.sub(r":value (\d+)", r":quantity [ :value \1 ]", long_codes(yes, pick))


def both_nested(yes, pick):
    return re.sub(r":value (\d+)", r":quantity [ :value \1 ]", nested_code(yes, pick))


def graph(kind, size=120, seed=0):
    """Turtle, and a task. A third of the entities are "yes"."""
    pick, labels = random.Random(seed).choice, [i % 3 == 0 for i in range(size)]
    lines = [f":e{i} {kind(yes, pick)} ." for i, yes in enumerate(labels)]
    entities = tuple(f"{EX}e{i}" for i in range(size))
    return "\n".join([*lines, ONTOLOGY]), Task(entities, tuple("ny"[yes] for yes in labels))


def pairs_offered(source, task, **options):
    table = extract_features(source, task.entities, settings=FeatureSettings(**options)).table()
    cuts = [cut for cut in table.binned(bins=100) if table.columns.is_pair[cut.column]]
    conditions = [table.columns.condition(cut) for cut in cuts]
    assert [table.columns.cut_of(condition) for condition in conditions] == cuts
    assert (table.passing(cuts) != truth_of(conditions, source, task.entities)).nnz == 0
    return [describe(condition, source.names).replace("ex:", "") for condition in conditions]


RULES = {
    measurements: "has some observation whose code is systolic and whose value >= 135",
    statements: "has some held whose office is mayor and whose start is before 1970-01-01",
    roles: 'has some credit whose role is "director" and whose person is ada',
    restrictions: "has some rdfs:subClassOf whose owl:onProperty is partOf"
    " and whose owl:someValuesFrom is Root",
    classes_and_concepts: "has some has of class Room whose madeOf is under wood",
    two_steps_away: "has some visit/observation whose code is systolic and whose value >= 135",
    long_codes: "has some observation whose code is 271649006 and whose value >= 135",
    short_codes: "has some observation whose code is 2 and whose value >= 135",
    nested_code: "has some observation whose code/coding is systolic and whose value >= 135",
    nested_value: "has some observation whose code is 271649006 and whose quantity/value >= 135",
    both_nested: "has some observation whose code/coding is systolic"
    " and whose quantity/value >= 135",
}
DEEP = (two_steps_away, nested_code, nested_value, both_nested)


@pytest.mark.parametrize("kind", RULES)
def test_the_tree_is_one_pair_and_holds_on_new_entities(kind):
    (turtle, task), (unseen, new) = graph(kind), graph(kind, seed=1)
    source, depth = source_of(turtle), 3 if kind in DEEP else 2
    assert RULES[kind] in pairs_offered(source, task, depth=depth)
    assert RULES[kind] not in pairs_offered(source, task, depth=depth - 1)
    model = kgml.learn(source, task, settings=FeatureSettings(depth))
    assert [type(condition.test) for condition in model.predictor.conditions] == [Having]
    assert kgml.predict(model, source_of(unseen), new.entities).labels == list(new.labels)


def test_a_long_numeric_code_is_a_value_by_itself():
    def diagnoses(yes, pick):
        codes = [38341003, 44054006 if yes else pick([40930008, 49436004]), 195967001]
        return ":condition " + ", ".join(f"[ :code {code} ]" for code in codes)

    turtle, task = graph(diagnoses)
    model = kgml.learn(source_of(turtle), task)
    said = [describe(condition, model.names) for condition in model.predictor.conditions]
    assert said == ["ex:condition/ex:code is 44054006"]


def test_a_measurement_qualifies_no_code():
    turtle, task = graph(short_codes)
    assert not [text for text in pairs_offered(source_of(turtle), task) if "value is" in text]


def test_a_nested_pair_is_saved_and_exported(tmp_path):
    turtle, task = graph(lambda *drawn: both_nested(*drawn).replace(":systolic", "271649006"), 45)
    source = source_of(turtle.replace(":glucose", "434912009"))
    kgml.learn(source, task, settings=FeatureSettings(3)).save(file := tmp_path / "model.ttl")
    assert "ex:code/ex:coding is " in str(kgml.load_model(file))
    assert re.search(r"coding value \d{9}\b", kgml.load_model(file).to_manchester())
    assert kgml.verify(file, source, task.entities[:6], ["sparql", "shacl"]).agrees


@pytest.mark.parametrize("learner", ["bayes", "c45", "forest", "logistic"])
@pytest.mark.parametrize("kind", [measurements, roles])
def test_other_learners_use_pairs(learner, kind):
    (turtle, task), (unseen, new) = graph(kind), graph(kind, seed=1)
    model = kgml.learn(source_of(turtle), task, learner)
    assert kgml.predict(model, source_of(unseen), new.entities).labels == list(new.labels)


def test_an_endpoint_and_a_snapshot_give_the_files_pairs(tmp_path):
    def everything(yes, pick):
        return " ; ".join(kind(yes, pick) for kind in RULES if kind not in DEEP)

    turtle, task = graph(everything, 45)
    file, snapshot = tmp_path / "graph.ttl", tmp_path / "snapshot.nt"
    file.write_text(HEADER + turtle)
    source = kgml.open_source(file, prefixes={"ex": EX})
    expected, model = pairs_offered(source, task), kgml.learn(source, task, "bayes")
    assert len(expected) > 20
    with oxigraph([file]) as url:
        remote = kgml.open_source(url, prefixes=source.names.prefixes)
        assert pairs_offered(remote, task) == expected
        kgml.pull(remote, task, None, snapshot)
        for other in (kgml.open_source(url), kgml.open_source(snapshot)):
            assert kgml.predict(model, other, task.entities).labels == list(task.labels)
    assert pairs_offered(kgml.open_source(snapshot), task) == expected


def test_the_order_of_triples_changes_no_pair():
    turtle, task = graph(lambda *drawn: f"{roles(*drawn)} ; {classes_and_concepts(*drawn)}")
    triples = list(source_of(turtle).graph)
    forwards, backwards = (
        pairs_offered(source_with(each), task) for each in (triples, triples[::-1])
    )
    assert forwards == backwards != []


def test_no_pair_says_only_what_its_facts_say_apart():
    turtle, task = graph(lambda yes, pick: f":exam [ :code :c{pick('01')} ; :value {pick('123')} ]")
    assert not pairs_offered(source_of(turtle), task)
    turtle, task = graph(measurements)
    assert not [text for text in pairs_offered(source_of(turtle), task) if "final" in text]


def test_no_pair_is_about_the_entity_itself():
    turtle, task = graph(lambda yes, pick: f":sex :s{pick('01')} ; :age {pick('123')}")
    twins = " ".join(f":e{i} :family :f{i // 2} ." for i in range(len(task.entities)))
    assert not pairs_offered(source_of(turtle + twins), task, depth=3)
    others = " ".join(f":e{i} :knows :e{(i + 1) % 120}, :e{(i + 2) % 120} ." for i in range(120))
    assert pairs_offered(source_of(turtle + others), task)


def test_pairs_do_not_split_shuffled_labels():
    turtle, task = graph(lambda *drawn: " ; ".join(kind(*drawn) for kind in RULES))
    table, labels, names = table_of(source_of(turtle), task)
    assert table.columns.is_pair.any()
    shuffles = (np.random.default_rng(seed).permutation(labels) for seed in range(40))
    split = sum(kgml.DecisionTree().fit(table, each, names).leaves > 1 for each in shuffles)
    assert split <= 2


def test_a_hidden_predicate_is_no_fact():
    turtle, task = graph(measurements)
    for hidden in ("ex:code", "ex:value"):
        assert not pairs_offered(source_of(turtle), task, exclude=hidden)
    features = extract_features(source_of(turtle), task.entities, target=EX + "code")
    assert not features.table().columns.is_pair.any()


def test_pairs_past_the_budget_are_reported(monkeypatch, caplog):
    def wide(yes, pick):
        nodes = (" ; ".join(f":p{i} :v{pick('012')}" for i in range(8)) for _ in "ab")
        return ":has [ {} ], [ {} ]".format(*nodes)

    turtle, task = graph(wide)
    every = pairs_offered(source_of(turtle), task)
    assert not caplog.text
    monkeypatch.setattr(FeatureSettings, "pair_budget", lambda *_: 6000)
    assert set() < set(pairs_offered(source_of(turtle), task)) < set(every)
    assert "pairs of facts, past the budget, about ex:has." in caplog.text


@pytest.mark.parametrize(
    ("kind", "code", "value"),
    [
        (measurements, "ex:code", "ex:value"),
        (both_nested, "ex:code/ex:coding", "ex:quantity/ex:value"),
    ],
)
def test_a_measurement_is_a_numeric_column(kind, code, value):
    turtle, task = graph(kind)
    source = source_of(turtle)
    features = kgml.GraphFeatures(source, numeric=True, depth=3).fit(task.entities)
    column = list(features.get_feature_names_out()).index(
        f"ex:observation/{value} (ex:observation whose {code} is ex:systolic)"
    )
    query = f"SELECT ?e ?v {{ ?e ex:observation [ {code} ex:systolic ; {value} ?v ] }}"
    expected = {str(entity): float(value) for entity, value in source.query(query)}
    found = csr_array(features.transform(task.entities)).toarray()[:, column]
    assert found.tolist() == [expected[entity] for entity in task.entities]


def test_a_rule_keeps_the_tightest_threshold_of_each_measurement():
    def measured(code, least):
        value = AtLeast(1, (Step(EX + "observation"), Step(EX + "value")), Range(NUMBER, least))
        fact = AtLeast(1, (Step(EX + "code"),), Is(EX + code))
        return Premise(qualified(value, Qualifier(fact, 1)), True)

    premises = [measured("a", 1.0), measured("a", 3.0), measured("b", 2.0)]
    assert needed_premises(premises) == premises[1:]
