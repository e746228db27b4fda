"""The triples behind a value."""

import csv
from fractions import Fraction

import numpy as np
import pytest

import kgml
from kgml.cli import main
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.models.applied import Applied
from kgml.rdf.paths import Step
from kgml.truth.nodes import Nodes
from kgml.values.explaining import MAX_WAYS, reasons_for, with_triples
from tests.test_values import BOOKS, EX, NAMES, PATHS, B, graph_of, learned, tangle, ways_from


@pytest.fixture(scope="module")
def model():
    return learned(BOOKS, target="books:genre")


def test_the_triples_alone_lead_to_the_value_in_a_few_ways():
    source = tangle(0)
    nodes = Nodes(source)
    network, whole = nodes.network(lambda predicate: True), set(source.graph)
    entity, *others = nodes.iris_of(np.arange(network.named))
    for path in PATHS:
        ends = [end for end, *_ in ways_from(source, entity, path)]
        for node, value in enumerate(others, 1):
            condition = OfCandidate(Measure.WAYS, path, Fraction(1))
            triples = with_triples([condition], network, nodes, NAMES, path[0], 0, node)[0].triples
            shown = [end for end, *_ in ways_from(graph_of(triples), entity, path)]
            assert whole.issuperset(triples) and len(triples) <= MAX_WAYS * len(path)
            assert shown.count(value) >= min(ends.count(value), MAX_WAYS)
            assert bool(triples) == (value in ends)


@pytest.mark.parametrize(
    ("learner", "target"), [("tree", "books:genre"), ("bayes", "books:genre"), ("tree", "*")]
)
def test_each_suggestion_is_explained_by_its_own_reason(learner, target):
    found = kgml.complete(BOOKS, target, learner=learner, best=1)
    whole, explanations = set(kgml.open_source(BOOKS).graph), kgml.explain(found)
    for each, why in zip(found, explanations, strict=True):
        ends = (why.label, why.entity) if why.step.inverse else (why.entity, why.label)
        assert ends == (each.subject, each.object)
        assert " and ".join(x for x in why.lines() if x[0] != " ") == each.reason
        assert all(reason.triples and whole.issuperset(reason.triples) for reason in why.reasons)
    assert any(why.reasons for why in explanations)


def test_a_trait_has_its_triples_among_nodes_whose_pairs_outgrow_32_bits():
    shared = [(f"x{i}", "near", "y") for i in range(4)] + [(f"x{i}", "genre", "z") for i in (1, 2)]
    nodes = Nodes(graph_of(shared + [(f"a{i}", "pad", f"b{i}") for i in range(24_000)]))
    network, pair = nodes.network(lambda predicate: True), nodes.find([EX + "x0", EX + "z"])
    trait = OfCandidate(Measure.TRAIT, (Step(EX + "near"),), Fraction(1, 10))
    (reason,) = with_triples([trait], network, nodes, NAMES, Step(EX + "genre"), *pair)
    assert (EX + "x1", EX + "genre", EX + "z") in reason.triples


def test_a_best_value_and_none(model):
    best = kgml.predict(model, BOOKS, ["books:bell6", "books:crime"])
    book, genre = kgml.explain(best, BOOKS)
    assert str(book).startswith("books:bell6 books:genre books:fantasy (")
    assert "    books:bell6 books:author books:bell\n" in str(book)
    assert "does not apply" in str(genre)
    with pytest.raises(kgml.KgmlError, match="classes or a number"):
        kgml.least_certain(best)


def test_a_known_triple_has_reasons_once_it_is_hidden(model):
    applied, (part,) = Applied(model, BOOKS), model.parts
    ranker, pair = applied.ranker(part), applied.nodes.find([B + "bell1", B + "fantasy"])[:, None]
    assert reasons_for(ranker, applied, NAMES, *pair) == [()]
    applied.network = applied.network.without(ranker.step, *pair)
    ((reason, *_),) = reasons_for(ranker, applied, NAMES, *pair)
    assert reason.triples and (B + "bell1", B + "genre", B + "fantasy") not in reason.triples


@pytest.mark.parametrize("job", ["complete G --model m.ttl", "predict m.ttl G"])
def test_on_the_command_line(job, model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    model.save("m.ttl")
    words = [*(BOOKS if word == "G" else word for word in job.split()), "--explain"]
    assert main(words) == 0
    assert "\n    books:bell6 books:author books:bell\n" in capsys.readouterr().out
    assert main([*words, "-o", "why.csv"]) == 0
    with (tmp_path / "why.csv").open(newline="") as file:
        assert any("books:bell6 books:author" in row["reasons"] for row in csv.DictReader(file))
    assert main([*words, "-o", "why.ttl"]) != 0
    assert "goes with a table" in capsys.readouterr().err
