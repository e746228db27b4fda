"""Types as values, where classes have a hierarchy."""

import random

import numpy as np
import pytest
import rdflib

import kgml
from kgml.features.settings import FeatureSettings
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import EQUIVALENT_CLASS, OWL, SUBCLASS_OF, TYPE
from kgml.tasks.gaps import Hiding, gaps_in
from kgml.values.lessons import Lessons
from tests.test_values import EX, graph_of

ABOVE = {
    "Singer": ["Artist", "Person", "ZHuman"],
    "Painter": ["Artist", "Person", "ZHuman"],
    "Runner": ["Person", "ZHuman"],
    "Town": ["Place"],
    "Lake": ["Place"],
    "Winner": [],
}
ONTOLOGY = [
    *((kind, SUBCLASS_OF, above[0]) for kind, above in ABOVE.items() if above),
    ("Artist", SUBCLASS_OF, "Person"),
    ("Artist", SUBCLASS_OF, "_:restriction"),
    ("Person", SUBCLASS_OF, OWL + "Thing"),
    ("ZHuman", EQUIVALENT_CLASS, "Person"),
    *((kind, TYPE, OWL + "Class") for kind in ABOVE),
]
# Links tell a singer, a painter and a runner, but not a town from a lake.
LINKS = {"Singer": "sings", "Painter": "paints", "Runner": "runs", "Town": "in", "Lake": "in"}
NEW = [("singer", "sings", "sings0"), ("place", "in", "in0")]


def world(materialised=False, size=150):
    draw, triples = random.Random(0), [*ONTOLOGY, *NEW]
    for i in range(size):
        kinds = [list(LINKS)[i % 5], *["Winner"] * (i % 5 == 2)]
        triples.append((f"e{i}", LINKS[kinds[0]], f"{LINKS[kinds[0]]}{draw.randrange(2)}"))
        if materialised:
            kinds += [*ABOVE[kinds[0]], OWL + "Thing"]
        triples += [(f"e{i}", TYPE, kind) for kind in kinds]
    return triples


def task_of(source, target="rdf:type"):
    return kgml.make_task(source, target=target, kind="values")


def suggestions(found):
    return {(each.subject.removeprefix(EX), each.object.removeprefix(EX)) for each in found}


@pytest.fixture(scope="module")
def model():
    source = graph_of(world())
    return kgml.learn(source, task_of(source))


def test_the_narrowest_class_that_is_sure_enough_is_suggested(model):
    source = graph_of([*world(), ("runner", "runs", "runs0"), ("singer", TYPE, OWL + "Thing")])
    assert suggestions(kgml.complete(source, model=model)) == {
        ("singer", "Singer"),
        ("place", "Place"),
        ("runner", "Runner"),
        ("runner", "Winner"),
    }
    assert kgml.predict(model, source, ["ex:singer"]).labels == [EX + "Singer"]


def test_the_triples_behind_a_type_are_the_graphs_own(model):
    source = graph_of(world())
    (why,) = kgml.explain(kgml.complete(source, model=model, entities=["ex:place"]))
    triples = {triple for reason in why.reasons for triple in reason.triples}
    assert triples <= set(source.graph)
    assert {TYPE, SUBCLASS_OF} <= {predicate for _, predicate, _ in triples}


def test_no_best_value_is_implied_by_a_type_or_by_another(model):
    entities = ["ex:e0", "ex:singer", "ex:place"]
    found = suggestions(kgml.complete(graph_of(world()), model=model, entities=entities, best=3))
    assert len(found) == 9
    held = found | {("e0", "Singer")}
    assert not found & {(entity, up) for entity, kind in held for up in ABOVE.get(kind, ())}
    assert not any(kind.startswith(OWL) for _, kind in found)


def test_stated_superclasses_change_nothing(model):
    plain, stated = graph_of(world()), graph_of(world(materialised=True))
    assert kgml.learn(stated, task_of(stated)).parts[0].predictor == model.parts[0].predictor
    first, second = (kgml.evaluate(each, task_of(each), folds=4) for each in (plain, stated))
    assert first.results == second.results


def test_a_type_is_hidden_with_all_that_would_give_it_away():
    source = graph_of(world(materialised=True))
    lessons, step = Lessons(source, task_of(source), FeatureSettings()), Step(TYPE)
    network, nodes = lessons.network, lessons.nodes
    runner, person, winner = (nodes.find([EX + name]) for name in ("e2", "Person", "Winner"))
    assert network.without(step, runner, person).links(step)[runner].indices == winner
    for gaps in gaps_in(network, step, lessons.entities, Hiding.TRIPLES, 1000, seed=0):
        lost = (network.links(step) - gaps.network.links(step)).tocoo()
        assert gaps.are_hidden(*np.array(lost.coords, np.int64)).all()
        assert lost.nnz == len(gaps.entity) > len(gaps.asked)


def test_a_superclass_of_a_held_out_type_is_no_wrong_answer():
    source = graph_of(world())
    for kinds in ["Singer"], ["Singer", *ABOVE["Singer"], OWL + "Thing"]:
        test = graph_of(("singer", TYPE, kind) for kind in kinds)
        found = kgml.evaluate(source, task_of(source), test=test)
        assert (found.tested, found["tree"].mrr) == (1, 1)


def test_the_file_names_the_hierarchy_and_the_source_must_have_it(model, tmp_path):
    model.save(tmp_path / "types.ttl")
    found = kgml.complete(graph_of(world()), model=tmp_path / "types.ttl")
    assert suggestions(found) == {("singer", "Singer"), ("place", "Place")}
    with pytest.raises(kgml.KgmlError, match="Add the ontology"):
        kgml.complete(graph_of(world()[len(ONTOLOGY) :]), model=model)


@pytest.mark.parametrize(
    ("target", "learner", "least"),
    [("rdf:type", "tree", 0.8), ("rdf:type", "bayes", 0.1), ("^rdf:type", "bayes", 0.01)],
)
def test_sparql_gives_the_types_of_complete(target, learner, least):
    more = [("singer", TYPE, OWL + "Thing"), ("some", TYPE, "Person"), ("some", "sings", "sings1")]
    more.append(("runner", "runs", "runs0"))
    source = graph_of([*world(size=90), *more, ("both", "sings", "sings0"), ("both", "in", "in0")])
    model = kgml.learn(source, task_of(source, target), learner)
    found = set(kgml.complete(source, model=model, min_precision=least).to_graph())
    assert found
    assert set(source.query(model.to_sparql(min_precision=least)).graph) == found


def test_sparql_runs_in_rdflib(model):
    singers = [(f"e{i}", *rest) for i in range(15) for rest in (NEW[0][1:], (TYPE, "Singer"))]
    graph = graph_of([*ONTOLOGY, *NEW, *singers]).query("CONSTRUCT WHERE { ?s ?p ?o }").graph
    found = graph.query(model.to_sparql([EX + "singer"])).graph
    assert set(found) == {
        (rdflib.URIRef(EX + "singer"), rdflib.RDF.type, rdflib.URIRef(EX + "Singer"))
    }


def test_a_common_type_counts_as_many_members_in_learning_as_in_use():
    source = graph_of(world())
    lessons, step = Lessons(source, task_of(source), FeatureSettings()), Step(TYPE)
    person, singer = lessons.nodes.find([EX + "Person", EX + "Singer"])
    rounds = gaps_in(lessons.network, step, lessons.entities, Hiding.ENTITIES, 1000, seed=0)
    members = np.array([gaps.network.degrees(step.reversed) for gaps in rounds])
    assert set(members[:, person]) == {90}
    assert members[:, singer].sum() == 30 * (len(members) - 1)  # each is hidden once


def test_an_audit_judges_an_entity_whose_types_clash():
    source = graph_of([*world(), ("e0", TYPE, "Lake"), ("e0", TYPE, "Singer")])
    judged = {(each.subject, each.object) for each in kgml.audit(source, "rdf:type")}
    assert {(EX + "e0", EX + "Lake"), (EX + "e0", EX + "Singer")} <= judged
