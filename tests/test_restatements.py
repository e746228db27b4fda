"""The leak guard past whole predicates: statements, twins, parts, classes and single values."""

import random
import re
from contextlib import ExitStack
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kgml
from kgml.conditions.reads import iris_of
from kgml.conditions.wording import describe
from kgml.features.extract import extract_features, features_of
from kgml.features.settings import FeatureSettings
from kgml.messages import Topic
from kgml.truth import truth_of
from kgml.verification import verify
from tests import servers
from tests.graphs import EX, HEADER, source_of
from tests.strategies import ENTITIES, graphs, source_with

SIZE = 120
DIETS = random.Random(0).choices(["Fish", "Seeds", "Fruit"], k=SIZE)
CODES = {"Fish": "Q152", "Seeds": "Q40763", "Fruit": "Q1364"}
WIKIBASE = "http://base.example/prop/"
PREFIXES = f"""@prefix o: <http://other.example/> . @prefix wdt: <{WIKIBASE}direct/> .
@prefix p: <{WIKIBASE}> . @prefix ps: <{WIKIBASE}statement/> .
@prefix wikibase: <http://wikiba.se/ontology#> .\n"""

# Of an entity {e} with the diet {d}, whose code is {c}. The target is :diet, or wdt:P7.
RESTATED = {
    "axiom": "[] a owl:Axiom ; owl:annotatedSource {e} ; owl:annotatedProperty :diet ;"
    " owl:annotatedTarget :{d} ; :source :guide{c} .",
    "statement": "{e}s rdf:subject {e} ; rdf:predicate :diet ; rdf:object :{d} ; :by :v{c} .",
    "claim": "{e} :claim [ rdf:predicate :diet ; rdf:object :{c} ] .",
    "inverse": ":feeds owl:inverseOf :diet . [] rdf:subject :{c} ; rdf:predicate :feeds ;"
    " rdf:object {e} .",
    "wikibase": "{e} wdt:P7 :{d} ; p:P7 {e}s . {e}s ps:P7 :{c} ; :reference :r{c} .",
    "declared": ":P wikibase:directClaim :diet ; wikibase:claim :c ;"
    " wikibase:statementProperty :s . {e} :c [ :s :{c} ] .",
    "singleton": "{e}diet rdf:singletonPropertyOf :diet . {e} {e}diet :{c} .",
    "twin": "{e} owl:sameAs {e}t . {e}t o:eats :{d} .",
    "twin's text": '{e}t skos:exactMatch {e} ; o:eats "{d}"@en .',
    "twin's code": "{e} owl:sameAs {e}t . {e}t o:eats o:{c} .",
    "twin's class": "{e} owl:sameAs {e}t . {e}t a o:{d}Eater , o:Animal .",
    "twin's namesake": "{e} owl:sameAs {e}t . {e}t o:diet o:{c}{place} .",
    "alias": ":{d} owl:sameAs o:{c} . {e} o:eats o:{c} .",
    "twin's statement": "{e} owl:sameAs {e}t . {e}t p:P9 [ ps:P9 o:{c} ] .",
    "near twin": "{e} skos:closeMatch {e}t . {e}t o:eats :{d} .",
    "page": "{e} rdfs:seeAlso {e}t . {e}t o:eats o:{c} .",
    "chain": ":menu owl:propertyChainAxiom (:diet :dish) . {e} :menu :{c}{place} .",
    "defined class": "{e} a :{c} , :Animal . :{c} owl:equivalentClass [ owl:intersectionOf"
    " (:Animal [ owl:onProperty :diet ; owl:hasValue :{d} ]) ] .",
    "entailing class": "{e} a :{c} . :{c} rdfs:subClassOf"
    " [ owl:onProperty :diet ; owl:hasValue :{d} ] .",
    "code": '{e} :dietId "{c}" .',
    "name": ':{d} rdfs:label "{c}"@de . {e} :futter "{c}"@de .',
    "flag": "{e} :eats{d} true .",
    "part": "{e} :record [ rdf:value :{d} ] .",
    "class": ":{c} rdfs:subClassOf :{d} . :{d} rdfs:subClassOf :Eats{c} . {e} a :{c} .",
    "spread": "{e} :tag :{place}_{d}_eaters , :{place}_animals .",
}


def zoo(template, **more):
    """Animals with random diets and one honest trait, so that any accuracy comes from a leak."""
    return PREFIXES + "\n".join(
        f":e{i} :diet :{diet} ; :livesIn :h{i % 4} . "
        + template.format(
            e=f":e{i}",
            d=diet,
            c=CODES[diet],
            place=f"Land{i % 7}",
            **{k: v[i] for k, v in more.items()},
        )
        for i, diet in enumerate(DIETS)
    )


def task_of(source, name="", **choices):
    target = WIKIBASE + "direct/P7" if name == "wikibase" else EX + "diet"
    return kgml.make_task(source, target=target, **choices)


def offered(source, task, **options):
    table = features_of(source, task, FeatureSettings(**options)).table()
    return {describe(table.columns.condition(cut), source.names) for cut in table.binned()}


def leak_notes(model):
    return " ".join(note for note in model.run.notes if note.topic == Topic.LEAK)


def right(model):
    return model.run.scores["training_accuracy"]


@pytest.mark.parametrize("depth", [1, 2, 3])
@pytest.mark.parametrize("name", RESTATED)
def test_a_restated_target_is_hidden(name, depth):
    source = source_of(zoo(RESTATED[name]))
    task = task_of(source, name)
    model = kgml.learn(source, task, "id3", FeatureSettings(depth, exclude=["ex:livesIn"]))
    assert right(model) < 0.6
    assert depth < 2 + (name == "twin's statement") or "Leak guard" in leak_notes(model)


def test_a_class_that_the_target_defines_goes_and_one_that_only_has_it_stays(caplog):
    some = "[ owl:onProperty :diet ; owl:someValuesFrom :{} ]"
    ontology = f":Q152 owl:equivalentClass {some.format('Meat')} ."
    ontology += f":K1 rdfs:subClassOf {some.format('Food')} ."
    source = source_of(zoo("{e} a :{c} , :K{k} .", k=np.arange(SIZE) % 3) + ontology)
    found = offered(source, task_of(source))
    assert "is a ex:K1" in found and "is a ex:Q152" not in found
    caplog.clear()
    assert "is a ex:Q152" in offered(source, task_of(source), keep=["ex:Q152"])
    assert not caplog.text


def test_see_also_shows_no_label_and_a_few_such_links_spoil_no_other_path():
    def conditions(more):
        source = source_of(zoo("{e} :mate {e}t . {e}t :diet :{d} .") + more)
        labels = {f"{EX}e{i}": EX + diet for i, diet in enumerate(DIETS)}
        return " ".join(
            offered(source, replace(kgml.make_task(source, labels=labels), predicate=EX + "diet"))
        )

    links = [f":e{i} rdfs:seeAlso :e{i}t ." for i in range(SIZE)]
    assert "ex:diet" not in conditions("".join(links))
    few = conditions("".join(links[:30]))
    assert "ex:mate whose ex:diet" in few and "seeAlso whose" not in few


def test_numbers_and_dates_with_a_language_are_named(caplog):
    source = source_of(zoo('{e} :born "19{n}-01-02"@en .', n=10 + np.arange(SIZE) % 80))
    offered(source, task_of(source))
    assert '80 of ex:born ("1910-01-02"@en' in caplog.text


def test_one_hot_columns_of_the_label_go_and_a_telling_trait_stays():
    flags = {f"is{d}": [str(d == own).lower() for own in DIETS] for d in CODES}
    said = " ; ".join(f":{name} {{{name}}}" for name in flags)
    source = source_of(zoo(f"{{e}} {said} ; :beak :{{c}} .", **flags))
    found = " ".join(offered(source, task_of(source)))
    assert "ex:is" not in found
    assert "ex:beak" in found


@pytest.mark.parametrize("name", ["axiom", "statement", "twin", "twin's code", "part", "spread"])
def test_it_is_hidden_where_the_labels_come_from_a_file(name):
    source = source_of(re.sub(r"(?m)^(:e\d+) :diet :\w+ ;", r"\1", zoo(RESTATED[name])))
    labels = {f"{EX}e{i}": EX + diet for i, diet in enumerate(DIETS)}
    assert right(kgml.learn(source, kgml.make_task(source, labels=labels))) < 0.6


def test_files_endpoints_and_snapshots_offer_the_same_conditions(tmp_path):
    names = ["axiom", "claim", "twin's code", "twin's class", "part", "spread", "alias", "chain"]
    names.append("entailing class")
    honest = "[] rdf:subject {e} ; rdf:predicate :visits ; rdf:object :v{v} ."
    path = tmp_path / "zoo.ttl"
    path.write_text(
        HEADER + zoo(" ".join([honest, *map(RESTATED.get, names)]), v=np.arange(SIZE) % 5)
    )
    file, found = kgml.open_source(path), []
    chosen = FeatureSettings(exclude=[EX + "h3"])
    with ExitStack() as stack:
        server = kgml.open_source(stack.enter_context(servers.oxigraph([path])))
        kgml.pull(server, task_of(server), chosen, tmp_path / "snapshot.nt")
        for source in file, server, kgml.open_source(tmp_path / "snapshot.nt"):
            table = features_of(source, task_of(source), chosen).table()
            found.append([table.columns.condition(cut) for cut in table.binned()])
    assert found[0] == found[1] == found[2]
    named = set(iris_of(*found[0]))
    assert {EX + "v1", EX + "Land1_animals", EX + "h2"} <= named
    assert not [iri for iri in named if any(x in iri for x in (*CODES, *CODES.values(), "h3"))]


@pytest.mark.parametrize(
    "honest",
    [
        "[] rdf:subject {e} ; rdf:predicate :beak ; rdf:object :{beak} .",
        "{e} owl:sameAs {e}t . {e}t o:beak :{beak} .",
        "{e} :record [ rdf:value :{beak} ] .",
        "{e} a :{beak} ; :tag :{beak} .",
    ],
)
def test_honest_evidence_beside_a_leak_stays_and_the_exports_agree(honest):
    beaks = [
        "Hooked" if diet == "Fish" and i % 9 else f"Flat{i % 2}" for i, diet in enumerate(DIETS)
    ]
    leaks = map(RESTATED.get, ["statement", "twin", "part", "class", "spread"])
    source = source_of(zoo(" ".join([honest, *leaks]), beak=beaks))
    model = kgml.learn(source, task := task_of(source))
    assert EX + "Hooked" in iris_of(*model.predictor.conditions) and right(model) < 0.8
    predicted = kgml.predict(model, source, task.entities).labels
    assert np.mean(np.array(predicted) == task.labels) == right(model)
    assert verify(model, source, task.entities, formats=["sparql"]).agrees


@settings(max_examples=15, phases=["generate"])
@given(graphs(), st.data())
def test_no_offered_condition_rests_on_an_excluded_value(triples, data):
    values = sorted({o for _, _, o in triples if o.startswith(EX) and o not in ENTITIES})
    value = data.draw(st.sampled_from([*values, EX + "absent"]))
    chosen = FeatureSettings(exclude=[value])
    table = extract_features(source := source_with(triples), ENTITIES, None, None, chosen).table()
    conditions = [table.columns.condition(cut) for cut in table.binned(min_support=1)]
    assert value not in iris_of(*conditions)
    assert (truth_of(conditions, source, ENTITIES) != table.truth(conditions)).nnz == 0


@pytest.mark.parametrize(("agreeing", "is_kept"), [(0.75, True), (0.9, True), (0.98, False)])
@pytest.mark.parametrize(
    "said", ["{e} :lastYear :{old} .", "{e} owl:sameAs [ o:lastYear :{old} ] ."]
)
def test_what_is_merely_strong_is_named_and_kept(agreeing, is_kept, said, caplog):
    old = [
        d if i < agreeing * SIZE else {"Fish": "Seeds"}.get(d, "Fish") for i, d in enumerate(DIETS)
    ]
    source = source_of(zoo(said, old=old))
    model = kgml.learn(source, task_of(source))
    assert (right(model) >= agreeing) == is_kept
    assert f"{'exclude' if is_kept else 'keep'}=[" in caplog.text
    assert "lastYear" in leak_notes(model)


def family():
    people = [(i % 2, i % 3 > 0) for i in range(SIZE)]
    source = source_of(
        ":Grandfather rdfs:subClassOf :Father . :Father rdfs:subClassOf :Male , :Parent .\n"
        + "\n".join(
            f":e{i} a :Person , :{'Male' if male else 'Female'}"
            + (" , :Father" if i % 5 else " , :Grandfather") * (male and parent)
            + " ; :hasChild [] " * parent
            + " ."
            for i, (male, parent) in enumerate(people)
        )
    )
    return source, {f"{EX}e{i}": all(person) for i, person in enumerate(people)}


@pytest.mark.parametrize(
    ("names", "exclude"),
    [(("other", "Father"), ()), (("no", "yes"), ("ex:Father",)), (("no", "yes"), ("Fath*",))],
)
def test_a_class_that_repeats_the_label_goes_alone(names, exclude):
    source, fathers = family()
    task = kgml.make_task(source, labels={e: names[is_one] for e, is_one in fathers.items()})
    model = kgml.learn(source, task, settings=FeatureSettings(exclude=exclude))
    used = {iri.removeprefix(EX) for iri in iris_of(*model.predictor.conditions) if EX in iri}
    assert right(model) == 1 and used in ({"Male", "hasChild"}, {"Female", "hasChild"})
    conditions = " ".join(offered(source, task, exclude=exclude))
    assert "ex:Male" in conditions and "ather" not in conditions and "Parent" not in conditions


def test_one_class_against_the_rest_keeps_the_other_types():
    source, _ = family()
    task = kgml.make_task(source, target="rdf:type", positive="ex:Father")
    model = kgml.learn(source, task)
    used = " ".join(iris_of(*model.predictor.conditions))
    assert right(model) == 1 and "hasChild" in used and "ather" not in used
    assert verify(model, source, task.entities, formats=["sparql", "shacl"]).agrees

    source = source_of(zoo("{e} a :Animal , :{d} . [] rdf:subject {e} ; rdf:object :{d} ."))
    task = kgml.make_task(source, target="rdf:type", positive="ex:Fish")
    settings = FeatureSettings(exclude=["ex:diet", "rdf:object"])
    assert not kgml.learn(source, task, settings=settings).predictor.conditions


def test_the_note_on_a_telling_class_names_that_class(caplog):
    source, fathers = family()
    kgml.learn(source, kgml.make_task(source, labels=fathers))
    assert "exclude=['ex:Father']" in caplog.text


def test_a_leak_spread_over_codes_is_named(caplog):
    source = source_of(zoo("{e} :shelf :{c}{place} ."))
    model = kgml.learn(source, task_of(source), settings=FeatureSettings(depth=1))
    assert "Many values together" in leak_notes(model) and "exclude=['ex:shelf']" in caplog.text
    source = source_of(zoo("{e} :shelf :{place} ."))
    assert not leak_notes(kgml.learn(source, task_of(source)))


def test_an_excluded_value_is_text_or_an_iri_and_a_misspelt_one_is_reported(caplog):
    source = source_of(zoo('{e} :word "{place}" .'))
    conditions = offered(source, task_of(source), exclude=["Land1", "ex:h0", "ex:h9"])
    assert 'ex:word is "Land2"' in offered(source, task_of(source), exclude=["*n*"])
    assert {'ex:word is "Land2"', "ex:livesIn is ex:h1"} <= conditions
    assert not [each for each in conditions if "Land1" in each or "h0" in each]
    assert "ex:h9 matches no predicate, class or value" in caplog.text and "h0" not in caplog.text


HEIGHTS = np.random.default_rng(0).uniform(1.2, 2.1, SIZE).round(3)
NOISE = np.random.default_rng(1).normal(size=SIZE)


@pytest.mark.parametrize(
    ("said", "other", "is_kept"),
    [
        ("{e} :other {x} .", HEIGHTS, False),
        ("{e} :other {x} .", (100 * HEIGHTS).round(), False),
        ("{e} :other {x} .", HEIGHTS / 0.0254, False),
        ("{e} :other {x} .", HEIGHTS + NOISE / 1000, False),
        ("{e} owl:sameAs [ :other {x} ] .", HEIGHTS, False),
        ("{e} :measured [ :other {x} ] .", HEIGHTS, False),
        ("[] rdf:subject {e} ; rdf:predicate :height ; :other {x} .", 7 * HEIGHTS, False),
        ("{e} :other {x} .", HEIGHTS + NOISE / 20, True),
        ("{e} :other {x} .", HEIGHTS + 72, True),
    ],
)
def test_a_number_said_again_is_hidden(said, other, is_kept):
    source = source_of(zoo("{e} :height {h} . " + said, h=HEIGHTS, x=other))
    task = kgml.make_task(source, target="ex:height")
    error = np.abs(kgml.predict(kgml.learn(source, task), source, task).values - task.amounts)
    assert (error.mean() < 0.1) == is_kept


def test_the_year_of_a_date_is_a_copy_of_it():
    years = [1900 + i * 37 % 90 for i in range(SIZE)]
    said = '{e} :born "{y}-1{m}-15"^^xsd:date ; :year "{y}"^^xsd:gYear ; :died {z} .'
    source = source_of(
        zoo(said, y=years, m=[i % 3 for i in range(SIZE)], z=[y + 72 for y in years])
    )
    features = kgml.GraphFeatures(source, target="ex:born", numeric=True)
    names = " ".join(features.fit([f"{EX}e{i}" for i in range(SIZE)]).get_feature_names_out())
    assert "ex:died" in names and "ex:year" not in names
