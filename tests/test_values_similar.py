"""The vote of similar entities: what it means, and that every source and engine gives it alike."""

import random
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pytest

import kgml
from kgml.conditions.candidates import WHOLE_WALK, Measure
from kgml.export.model_file import open_any_model
from kgml.export.values_sparql.measures import Measures
from kgml.export.values_sparql.similarity import votes
from kgml.models.ranking import Ranker
from kgml.models.trees import Tree
from kgml.rdf.ntriples import to_ntriples
from kgml.rdf.paths import Step
from kgml.rdf.serializer import Serializer
from kgml.rdf.vocabulary import OWL, XSD
from kgml.truth import similarity
from kgml.truth.candidates import candidates_of
from kgml.truth.network import Nodes
from tests.servers import oxigraph
from tests.test_values import EX, STEPS, graph_of, held_out, learned, tangle
from tests.test_values_on_sources import outcome, task_on


def schools(size=20):
    """Books of one school agree on most of five links, though any one link is shared by many."""
    draw, triples = random.Random(0), []
    for school in range(size):
        usual = [draw.randrange(4) for _ in range(5)]
        for book in (f"b{school}-{i}" for i in range(6)):
            triples.append((book, "genre", f"g{school}"))
            for p, own in enumerate(usual):
                node = own if draw.random() < 0.95 else draw.randrange(4)
                triples.append((book, f"p{p}", f"n{p}-{node}"))
    return triples


def by_definition(source, step, holders):
    traits = defaultdict(set)
    for s, p, o in source.graph:
        if o[0] != '"':
            traits[s].add((Step(p), o))
            traits[o].add((Step(p, True), s))
    values = {node: [end for by, end in own if by == step] for node, own in traits.items()}
    having, expected = Counter(trait for own in traits.values() for trait in own), Counter()
    for entity in filter(lambda node: node.startswith(EX), traits):
        weights = {}
        for other in (node for node in traits if node != entity):
            shared = sum(
                having[t] <= most for t in traits[entity] & traits[other] for most in holders
            )
            weights[other] = (16 * shared**2 // (len(traits[other]) + 1)) ** 2
        for other, weight in weights.items():
            for value in values[other]:
                expected[entity, value] += weight and weight * WHOLE_WALK // sum(weights.values())
    return +expected


@pytest.mark.parametrize("seed", range(4))
def test_the_vote_is_as_defined_in_kgml_and_in_sparql(seed, monkeypatch):
    holders = (3, 2) if seed % 2 else similarity.HOLDERS
    for module in ("truth", "export.values_sparql"):
        monkeypatch.setattr(f"kgml.{module}.similarity.HOLDERS", holders)
    source, step, none = tangle(seed), STEPS[seed // 2], np.zeros(0, int)
    expected, nodes = by_definition(source, step, holders), Nodes(source)
    network = nodes.network(lambda predicate: True)
    (found,) = candidates_of(network, step, np.arange(network.named), [], none, None, tuple(STEPS))
    rows, numbers = found.measured(Measure.SIMILAR, tuple(STEPS))
    pairs = zip(nodes.iris_of(found.entity[rows]), nodes.iris_of(found.value[rows]), strict=True)
    known = {(o, s) if step.inverse else (s, o) for s, p, o in source.graph if p == step.predicate}
    new = {
        (e, v): n
        for (e, v), n in expected.items()
        if v.startswith(EX) and v != e and (e, v) not in known
    }
    assert dict(zip(pairs, numbers.tolist(), strict=True)) == new
    assert len(new) > 10

    spell = Serializer({"xsd": XSD}, {})
    link = Measures(Ranker(step, Tree(()), none), "", "", spell).link
    where = votes(step, tuple(STEPS), link, "", "")
    query = (
        f"SELECT ?entity ?value (SUM(?weight) AS ?n) WHERE {{ {where} }} GROUP BY ?entity ?value"
    )
    summed = {(str(e), str(v)): int(n) for e, v, n in source.query(spell.declarations() + query)}
    assert {pair: summed.get(pair) for pair in new} == new


@pytest.fixture(scope="module")
def gapped():
    rest, hidden = held_out(schools(), every=7)
    source = graph_of(rest)
    return source, set(graph_of(hidden).graph), learned(source)


def test_similar_entities_find_what_no_one_path_does(gapped):
    source, hidden, model = gapped
    assert model.parts[0].predictor.conditions[0].measure == Measure.SIMILAR
    assert "Entities are similar if they share links by ex:genre, ex:p0" in " ".join(
        str(model).split()
    )
    found = kgml.complete(source, model=model, min_precision=0.3)
    assert len({each[:3] for each in found} & hidden) > 0.7 * len(hidden)
    assert set(source.query(model.to_sparql(min_precision=0.3)).graph) == set(found.to_graph())


def test_a_tree_of_votes_still_has_rules(gapped):
    assert len(kgml.rules(gapped[2]))


def test_a_twin_does_not_give_away_the_value_that_predict_hides(gapped):
    twins = [
        ("x", OWL + "sameAs", "y"),
        *((e, p, o) for e in "xy" for p, o in [("p0", "rare"), ("genre", "secret")]),
    ]
    source = graph_of([*gapped[0].graph, *twins])
    assert kgml.predict(gapped[2], source, ["ex:x"]).labels != [EX + "secret"]


def test_hiding_an_entitys_values_from_itself_measures_as_removing_them_does():
    network, step = Nodes(graph_of(schools())).network(lambda predicate: True), Step(EX + "genre")
    link, none = Step(EX + "p0"), np.zeros(0, int)
    path, (entity, value) = (link, link.reversed, step), (each[:1] for each in network.values(step))
    numbers = []
    for each in replace(network, afresh=True), network.without(step, entity, value):
        (found,) = candidates_of(each, step, entity, [path], none)
        measured = (found.measured(measure, path) for measure in Measure if measure.joins)
        numbers.append([dict(zip(found.value[rows], own, strict=True)) for rows, own in measured])
    assert value[0] in numbers[0][0]
    assert numbers[0] == numbers[1]


def test_the_values_of_similar_entities_count_towards_a_batch(monkeypatch):
    monkeypatch.setattr("kgml.truth.candidates._MAX_PAIRS_AT_ONCE", 1000)
    triples = [(f"e{i}", "q", f"n{i}") for i in range(50)] + [
        ("hub", "q", f"n{i}") for i in range(50)
    ]
    source = graph_of(triples + [("hub", "p", f"v{i}") for i in range(200)])
    network = Nodes(source).network(lambda predicate: True)
    batches = candidates_of(
        network, STEPS[0], np.arange(50), [], np.zeros(0, int), None, (STEPS[2],)
    )
    assert 200 <= max(map(len, batches)) <= 1200


def test_an_explanation_names_similar_entities_that_have_the_value(gapped):
    source, _, model = gapped
    why = kgml.explain(kgml.complete(source, model=model, min_precision=0.3))[0]
    (reason,) = (r for r in why.reasons if r.condition.measure == Measure.SIMILAR)
    others = [s for s, p, o in reason.triples if (p, o) == (EX + "genre", why.label)]
    assert set(reason.triples) <= set(source.graph)
    assert len(others) == 3
    for other in others:
        assert any((why.entity, p, o) in reason.triples for s, p, o in reason.triples if s == other)


def test_a_model_file_an_endpoint_and_a_snapshot_keep_the_vote(gapped, tmp_path):
    source, _, model = gapped
    model.save(tmp_path / "model.ttl")
    assert open_any_model(tmp_path / "model.ttl").parts[0].predictor == model.parts[0].predictor
    (file := tmp_path / "graph.nt").write_bytes(to_ntriples(source.graph))
    expected = outcome(str(file), {})
    assert '"similar"' in expected[0]
    with oxigraph([file]) as url:
        assert outcome(url, {}) == expected
        kgml.pull(url, task_on(url), None, tmp_path / "snapshot.nt")
    assert outcome(str(tmp_path / "snapshot.nt"), {}) == expected
