"""The vote of similar entities: what it means, and that every source and engine gives it alike."""

import random
from collections import Counter, defaultdict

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
from kgml.rdf.vocabulary import XSD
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


def by_definition(source, holders):
    traits, values = defaultdict(set), defaultdict(list)
    for s, p, o in source.graph:
        if o[0] != '"':
            traits[s].add((Step(p), o))
            traits[o].add((Step(p, True), s))
            values[s] += [o] * (p == STEPS[0].predicate)
    having, expected = Counter(trait for own in traits.values() for trait in own), Counter()
    for entity in filter(lambda node: node.startswith(EX), traits):
        weights = {}
        for other in (node for node in traits if node != entity and values[node]):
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
    source, step, none = tangle(seed), STEPS[0], np.zeros(0, int)
    expected, nodes = by_definition(source, holders), Nodes(source)
    network = nodes.network(lambda predicate: True)
    (found,) = candidates_of(network, step, np.arange(network.named), [], none, None, tuple(STEPS))
    rows, numbers = found.measured(Measure.SIMILAR, tuple(STEPS))
    pairs = zip(nodes.iris_of(found.entity[rows]), nodes.iris_of(found.value[rows]), strict=True)
    known = {(s, o) for s, p, o in source.graph if p == step.predicate}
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
