import os
import random
import subprocess
import sys

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import kgml
from kgml.conditions.wording import describe
from kgml.features import budget
from kgml.features.extract import extract_features, features_of
from kgml.features.settings import FeatureSettings
from kgml.truth import truth_of
from tests.graphs import EX, planted, source_of
from tests.strategies import ENTITIES, LINKS, graphs, source_with


def offered(source, entities, **options):
    table = extract_features(source, entities, settings=FeatureSettings(**options)).table()
    return [
        describe(table.columns.condition(cut), source.names) for cut in table.binned(min_support=1)
    ]


def rule(source, task, **options):
    model = kgml.learn(source, task, settings=FeatureSettings(**options))
    assert model.run.scores["training_accuracy"] == 1
    return [describe(condition, source.names) for condition in model.predictor.conditions]


def yes_or_no(holds):
    return "yes" if holds else "no"


targets = st.sampled_from([None, LINKS[0], "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"])


@settings(max_examples=60)
@given(graphs(), st.integers(1, 3), targets, st.sampled_from([None, "en"]), st.integers(0, 2))
def test_the_table_holds_the_truth_of_its_conditions(triples, depth, target, language, hidden):
    source = kgml.open_source(source_with(triples), language=language)
    features = extract_features(source, ENTITIES, None, target, FeatureSettings(depth))
    table = features.table(ENTITIES[:hidden])
    cuts = table.binned(bins=100, min_support=1)
    assume(len(cuts))
    conditions = [table.columns.condition(cut) for cut in cuts]
    truth = truth_of(conditions, source, ENTITIES, ENTITIES[:hidden])
    assert (table.passing(cuts) != truth).nnz == 0


@settings(max_examples=30)
@given(graphs(), st.randoms())
def test_the_order_of_triples_changes_nothing(triples, shuffler):
    before = offered(source_with(triples), ENTITIES)
    assume(before)
    shuffler.shuffle(triples)
    assert offered(source_with(triples), ENTITIES) == before


def test_the_hash_seed_changes_nothing():
    script = """
import kgml
from kgml.export.sparql import to_sparql
from kgml.files import bundled
from kgml.sources.queries import query_text
source = kgml.open_source(bundled("ontologies") / "wordnet-demo.ttl.gz")
task = kgml.make_task(source, query=query_text("wordnet-demo"), sample=400)
for learner in ("tree", "bayes"):
    print(to_sparql(kgml.learn(source, task, learner)))
"""
    first, second = (
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"PYTHONHASHSEED": seed}
        )
        for seed in "12"
    )
    assert first == second


def test_the_tree_picks_the_class_that_generalises():
    kinds = ["Dog", "Cat", "Hound", "Trout", "Eagle", "Oak"]
    ontology = """:Dog rdfs:subClassOf :Mammal . :Cat rdfs:subClassOf :Furry .
        :Furry rdfs:subClassOf :Mammal . :Mammal rdfs:subClassOf :Furry, :Animal .
        :Dog owl:equivalentClass :Hound . :Trout rdfs:subClassOf :Animal .
        :Eagle rdfs:subClassOf :Animal . :Whale rdfs:subClassOf :Mammal .
        :new :keeps [ a :Whale ] ."""
    source, task = planted(
        lambda i: (yes_or_no(i % 6 < 3), f":keeps [ a :{kinds[i % 6]} ]"), 90, ontology
    )
    model = kgml.learn(source, task)
    assert model.predictor.leaves == 2
    assert kgml.predict(model, source, [EX + "new"]).labels == ["yes"]
    with pytest.raises(kgml.KgmlError, match=r"rdfs:subClassOf.*ontology"):
        kgml.predict(model, source_of(":new :keeps [ a :Whale ] ."), [EX + "new"])


@pytest.mark.parametrize(("up", "named"), [("skos:broader", ()), (":within", ("ex:within",))])
def test_other_hierarchies(up, named):
    links = [f":c{i} {up} :m{i % 10} . :m{i % 10} {up} :n{i % 4 % 2}x{i % 10} ." for i in range(80)]
    links += [f":n0x{i} {up} :even ." for i in range(0, 10, 2)]
    source, task = planted(lambda i: (yes_or_no(i % 2 == 0), f":topic :c{i}"), 80, " ".join(links))
    assert rule(source, task, hierarchies=named) == ["has some ex:topic under ex:even"]


def test_counts_of_the_members_of_a_class():
    def molecule(i):
        atoms = ["Chlorine"] * (i % 4) + ["Carbon"] * (i % 5 + 3 - i % 4)
        return yes_or_no(i % 4 >= 2), ":atom " + ", ".join(f"[ a :{atom} ]" for atom in atoms)

    assert rule(*planted(molecule)) == ["has at least 2 ex:atom of class ex:Chlorine"]


def test_three_steps_with_one_backwards():
    extra = " ".join(f":b{i} :wrote :a{i} ; :born :c{i % 2} ." for i in range(80))
    source, task = planted(lambda i: (yes_or_no(i % 2), f":cites :a{i}"), 80, extra)
    assert rule(source, task, depth=3) == ["ex:cites/^ex:wrote/ex:born is ex:c0"]


def test_a_link_by_any_predicate():
    source, task = planted(lambda i: (yes_or_no(i % 2), f":p{i // 2} :{'x' if i % 2 else f'y{i}'}"))
    assert rule(source, task) == ["(any) is ex:x"]


def test_units_are_never_compared():
    def runner(i):
        unit, value = ("metre", i) if i % 2 else ("foot", 1000 - i)
        return yes_or_no(i % 2 and i > 40), f':height "{value}"^^:{unit}, "tall"^^xsd:integer'

    assert rule(*planted(runner)) == ["ex:height >= 40 ex:metre"]


def test_dates_before_year_one_among_several_values():
    def event(i):
        return yes_or_no(i < 40), f':at "-{100 - i:04}"^^xsd:gYear, "2000-01-01"^^xsd:date'

    assert rule(*planted(event)) == ["ex:at is before -0060-01-01"]


def test_a_word_with_its_inflections():
    verbs = ["bark", "barks", "sleep", "sleeps"]
    new = ':new :says "It BARKED, twice." . :not :says "we embark" .'
    source, task = planted(
        lambda i: (yes_or_no(i % 4 < 2), f':says "they {verbs[i % 4]} {i}"'), 80, new
    )
    model = kgml.learn(source, task)
    assert len(model.predictor.conditions) == 1
    assert kgml.predict(model, source, [EX + "new", EX + "not"]).labels == ["yes", "no"]


def test_a_model_trained_on_poodle_knows_beagle(data, monkeypatch):
    import nltk

    monkeypatch.setattr(nltk.data, "path", [str(data / "nltk_data")])
    words = ["poodle", "terrier", "spaniel", "collie", "oak", "hammer", "river", "violin"]
    new = ':new :says "two beagles" . :not :says "a trout" .'
    source, task = planted(lambda i: (yes_or_no(i % 8 < 4), f':says "my {words[i % 8]}"'), 80, new)
    model = kgml.learn(source, task, settings=FeatureSettings(hypernyms=True))
    assert kgml.predict(model, source, [EX + "new", EX + "not"]).labels == ["yes", "no"]


def test_identifiers_are_not_features():
    def person(i):
        name = f"{'Ada' if i % 2 else 'Bo'} Name{i}"
        return "", f':name "{name}" ; :phone "+49 {i}" ; :pageID {i} ; :home [] ; :age {i % 7}'

    source, task = planted(person)
    assert {text.split()[0] for text in offered(source, task.entities)} == {"ex:age"}


def test_a_shared_fax_number_is_no_feature(caplog):
    def person(i):
        return "", f':fax "+49 721 608 454{i % 2}" ; :phone "{["yes", "none"][i % 3 > 0]}"'

    source, task = planted(person)
    assert {text.split()[0] for text in offered(source, task.entities)} == {"ex:phone"}
    assert "identifiers: ex:fax" in caplog.text
    assert any("ex:fax" in text for text in offered(source, task.entities, keep="ex:fax"))


def test_a_value_is_not_named_by_another_entity_that_has_it():
    def film(i):
        return "", f":director :p{i // 4}, :p{i // 2 + 50} ; :writer :p{i // 8} ; :in :c{i % 20}"

    regions = " ".join(f":r{i % 2} :contains :c{i} ." for i in range(20))
    source, task = planted(film, extra=regions)
    texts = offered(source, task.entities)
    assert "ex:in/^ex:contains is ex:r0" in texts
    assert not [text for text in texts if " is ex:e" in text and "(any)" not in text]


def test_other_languages_are_not_read():
    def thing(i):
        return "", f':colour "{["red", "blue"][i % 2]}"@en-GB, "{["rot", "blau"][i % 2]}"@de'

    source, task = planted(thing, language="en")
    assert offered(source, task.entities) == ['ex:colour is "blue"', 'ex:colour is "red"']


def test_a_path_through_a_hub_is_refused_whole(monkeypatch, caplog):
    monkeypatch.setattr(budget, "HUB_LINKS", 20)
    extra = " ".join(f":hub :has :x{i} . :small{i} :has :x0 ." for i in range(30))
    source, task = planted(lambda i: ("", f":in :{f'small{i % 30}' if i else 'hub'}"), 80, extra)
    assert not [text for text in offered(source, task.entities) if "ex:in/ex:has" in text]
    assert "over 20 links by one step: ex:in/ex:has" in caplog.text
    assert "budget" not in caplog.text  # which would not help
    monkeypatch.setattr(budget, "HUB_LINKS", 1000)
    assert [text for text in offered(source, task.entities) if "ex:in/ex:has" in text]


def test_the_budget_drops_the_dearest_paths():
    picker = random.Random(0)

    def wide(i):
        many = ", ".join(f":v{n}" for n in picker.sample(range(50), 10))
        return "", f":cheap :c{i % 2} ; :dear {many}"

    source, task = planted(wide)
    assert offered(source, task.entities, budget=100) == ["ex:cheap is ex:c0", "ex:cheap is ex:c1"]


def test_depth_has_a_limit():
    with pytest.raises(kgml.KgmlError, match="from 1 to 3"):
        FeatureSettings(depth=4)


@pytest.mark.parametrize(
    ("name", "keep"), [("phone_minutes", ()), ("headphones", ()), ("id", "ex:id")]
)
def test_measurements_are_not_taken_for_identifiers(name, keep):
    source, task = planted(lambda i: (yes_or_no(i >= 50), f":{name} {i}"))
    assert rule(source, task, keep=keep) == [f"ex:{name} >= 50"]


@pytest.mark.parametrize("datatype", ["xsd:token", "xsd:anyURI", ":code"])
def test_codes_are_values(datatype):
    source, task = planted(lambda i: (yes_or_no(i % 3), f':is "c{i % 3}"^^{datatype}'))
    assert rule(source, task) == ["ex:is is c0"]


def test_a_common_value_among_identifiers():
    source, task = planted(lambda i: (yes_or_no(i < 10), f':code "{"N/A" if i < 10 else f"X{i}"}"'))
    assert rule(source, task) == ['ex:code is "N/A"']


def test_no_path_is_reported_that_the_graph_does_not_have(caplog):
    def wide(i):
        return "", ":p [ :q " + ", ".join(f":far{i}x{n}" for n in range(12 + i % 2)) + " ]"

    source, task = planted(wide, 95)
    assert any("ex:p/ex:q" in text for text in offered(source, task.entities, budget=10_000))
    assert not caplog.text


def test_a_fresh_equal_table_knows_the_conditions_of_another():
    source = kgml.open_source(kgml.example("wordnet"))
    task = kgml.make_task(source, query="wordnet-demo", target="wn:lexfile", sample=200)
    one, other = (features_of(source, task, None).table() for _ in range(2))
    cuts = one.binned()
    assert len({one.columns.kind[cut.column] for cut in cuts}) > 3
    assert [other.columns.cut_of(one.columns.condition(cut)) for cut in cuts] == cuts
