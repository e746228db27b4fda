"""Comparing entities by their traits: what it means, and that all sources and engines agree."""

import random
from collections import Counter, defaultdict
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import kgml
from kgml.conditions.candidates import WHOLE_WALK, Measure
from kgml.export.model_file import open_any_model
from kgml.export.values_sparql.measures import Measures
from kgml.models.ranking import Ranker
from kgml.models.trees import Tree
from kgml.rdf.ntriples import to_ntriples
from kgml.rdf.paths import Step
from kgml.rdf.serializer import Serializer
from kgml.rdf.vocabulary import OWL, XSD
from kgml.truth.best_traits import BestTraits
from kgml.truth.candidates import candidates_of
from kgml.truth.nodes import Nodes
from kgml.truth.reach import Room
from kgml.truth.traits import HOLDERS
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


def by_definition(source, step, holders, rare, most_triples):
    """The vote and the best share, by entity and value."""
    links, starts = defaultdict(set), defaultdict(set)
    for s, p, o in source.graph:
        starts[Step(p)].add(s)
        starts[Step(p, True)].add(o)
        if o[0] != '"':
            links[s].add((Step(p), o))
            links[o].add((Step(p, True), s))
    some = {by for by, own in starts.items() if sum(each.startswith(EX) for each in own) <= rare}
    triples = Counter(p for _, p, _ in source.graph)
    some = {by for by in some - {step, step.reversed} if triples[by.predicate] <= most_triples}
    traits = {
        node: own | {(by, None) for by, _ in own if by in some and node.startswith(EX)}
        for node, own in links.items()
    }
    values = {node: [end for by, end in own if by == step] for node, own in links.items()}
    having = Counter(trait for own in traits.values() for trait in own)
    both = Counter(
        (t, value) for node, own in traits.items() for t in own for value in values[node]
    )
    votes, shares = Counter(), Counter()
    for entity in filter(lambda node: node.startswith(EX), traits):
        weights = {}
        for other in (node for node in traits if node != entity):
            shared = sum(
                having[t] <= most for t in traits[entity] & traits[other] for most in holders
            )
            weights[other] = (16 * shared**2 // (len(links[other]) + 1)) ** 2
        for other, weight in weights.items():
            for value in values[other]:
                votes[entity, value] += weight and weight * WHOLE_WALK // sum(weights.values())
        for (t, value), n in both.items():
            if (
                t in traits[entity]
                and having[t] <= holders[0]
                and n >= max(2, (having[t] + 1) / 20)
            ):
                shares[entity, value] = max(
                    shares[entity, value], n * WHOLE_WALK // (having[t] + 1)
                )
    return +votes, shares


@pytest.mark.parametrize("seed", range(4))
def test_the_measures_are_as_defined_in_kgml_and_in_sparql(seed, monkeypatch):
    holders = (9, 3, 2) if seed % 2 else HOLDERS
    for module in ("truth.traits", "export.values_sparql.similarity"):
        monkeypatch.setattr(f"kgml.{module}.HOLDERS", holders)
    source, step, none = tangle(seed), STEPS[seed // 2], np.zeros(0, int)
    others = {each.predicate for each in STEPS} - {step.predicate}
    # With the last seed but one, the largest of the other predicates has too many triples.
    most_triples = max(len(source.graph.pairs(p)[0]) for p in others) - (seed == 2)
    for module in ("truth.nodes", "export.values_sparql.similarity"):
        monkeypatch.setattr(f"kgml.{module}.MAX_HOLDERS", holders[0])
        monkeypatch.setattr(f"kgml.{module}.MAX_RARE_TRIPLES", most_triples)
    nodes, spell = Nodes(source), Serializer({"xsd": XSD}, {})
    network = nodes.network(lambda predicate: True)
    (found,) = candidates_of(network, step, np.arange(network.named), [], none, None, tuple(STEPS))
    known = {(o, s) if step.inverse else (s, o) for s, p, o in source.graph if p == step.predicate}
    traits = Measures(Ranker(step, Tree(()), none), "", "", spell).comparison(tuple(STEPS))
    for measure, expected, where in zip(
        (Measure.SIMILAR, Measure.TRAIT),
        by_definition(source, step, holders, holders[0], most_triples),
        (traits.votes("", ""), traits.best_shares("", "")),
        strict=True,
    ):
        rows, numbers = found.measured(measure, tuple(STEPS))
        ends = nodes.iris_of(found.entity[rows]), nodes.iris_of(found.value[rows])
        new = {
            (e, v): n
            for (e, v), n in expected.items()
            if v.startswith(EX) and v != e and (e, v) not in known
        }
        assert dict(zip(zip(*ends, strict=True), numbers.tolist(), strict=True)) == new
        assert len(new) > 3
        query = f"SELECT ?entity ?value (SUM(?weight) AS ?n) {{ {where} }} GROUP BY ?entity ?value"
        rows = source.query(spell.declarations() + query)
        summed = {(str(e), str(v)): int(n) for e, v, n in rows}
        assert {pair: summed.get(pair) for pair in new} == new


@pytest.fixture(scope="module")
def gapped():
    rest, hidden = held_out(schools(), every=7)
    source = graph_of(rest)
    return source, set(graph_of(hidden).graph), learned(source)


def test_similar_entities_find_what_no_one_path_does(gapped):
    source, hidden, model = gapped
    assert model.parts[0].predictor.conditions[0].measure == Measure.SIMILAR
    assert "A trait is a link, or having some link, by ex:genre, ex:p0" in " ".join(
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


@pytest.mark.parametrize("seed", range(3))
def test_the_best_shares_are_the_same_however_few_counts_are_kept(seed, monkeypatch):
    network, found = Nodes(tangle(seed)).network(lambda predicate: True), []
    for kept in (10_000, 0):
        monkeypatch.setattr("kgml.truth.best_traits._MAX_KEPT", kept)
        best = BestTraits(network, STEPS[0], STEPS)
        found.append([x.tolist() for x in best.shares(np.arange(network.named), Room(network))])
    assert found[0] == found[1]
    assert found[0][1]


def test_the_values_of_similar_entities_count_towards_a_batch(monkeypatch):
    monkeypatch.setattr("kgml.truth.reach._MAX_PAIRS_AT_ONCE", 1000)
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


def test_having_some_link_tells_a_value_on_every_source(tmp_path):
    # No two entities share a node, so no path leads to a value.
    triples = [(f"e{i}", f"p{i % 6}", f"n{i}") for i in range(72)]
    source = graph_of(triples + [(f"e{i}", "genre", f"g{i % 6}") for i in range(66)])
    model = learned(source)
    found = kgml.complete(source, model=model, best=1, entities=["ex:e66", "ex:e71"])
    assert {each[:3:2] for each in found} == {(EX + "e66", EX + "g0"), (EX + "e71", EX + "g5")}
    assert min(found).reason == "all 11 others with some ex:p0 have it"
    (why,) = (each for each in kgml.explain(found) if each.entity == EX + "e66")
    shown = {(EX + "e66", EX + "p0", EX + "n66"), (EX + "e0", EX + "genre", EX + "g0")}
    assert shown < set(why.reasons[0].triples) <= set(source.graph)
    (file := tmp_path / "graph.nt").write_bytes(to_ntriples(source.graph))
    with oxigraph([file]) as url:
        there = kgml.complete(url, model=model, best=1, entities=["ex:e66", "ex:e71"])
    assert there.suggestions == found.suggestions


@pytest.mark.parametrize("seed", range(4))
def test_an_entity_is_blind_to_its_own_values_in_the_best_share(seed):
    network, step = Nodes(tangle(seed)).network(lambda predicate: True), STEPS[0]
    entity, value = network.pairs(step)
    others = [each for each in STEPS if each.predicate != step.predicate]
    each = np.unique(entity)

    def shares(network, entities):
        best = BestTraits(network, step, [step, *others])
        first, node, numbers = best.shares(entities, Room(network))
        return [dict(zip(node[a:b], numbers[a:b, 0], strict=True)) for a, b in pairwise(first)]

    blind = shares(replace(network, afresh=True), each)
    for own, found in zip(each, blind, strict=True):
        rest = network.without(step, entity[entity == own], value[entity == own])
        assert [found] == shares(rest, np.array([own]))
    assert any(blind)
