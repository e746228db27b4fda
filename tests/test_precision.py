"""What `complete` claims for its suggestions."""

import random
from itertools import chain

import numpy as np
import pytest
import rdflib

import kgml
from kgml.rdf.terms import local_name
from tests.graphs import source_of


@pytest.mark.parametrize("learner", ["tree", "bayes"])
@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_suggested_where_values_are_coin_flips(learner, seed):
    draw = np.random.default_rng(seed)
    links = [f":e{i} :{p} :{p}{draw.integers(20)} ." for i in range(160) for p in "pqrs"]
    values = [f":e{i} :g :g{draw.integers(2)} ." for i in range(60)]
    assert not len(kgml.complete(source_of(" ".join(links + values)), "ex:g", learner=learner))


def test_two_candidates_for_one_value_share_its_probability():
    text = [f":e{i} :in :g{i} . :g{i} :has :t{i} ." for i in range(140)]
    text += [f":e{i} :p :t{i} ." if i < 100 else f":g{i} :has :u{i} ." for i in range(140)]
    found = kgml.complete(source_of(" ".join(text)), "ex:p", min_precision=0.3)
    assert len(found) == 80
    assert max(each.probability for each in found) < 0.55


def test_a_task_is_refused_where_a_predicate_is_due():
    books = kgml.example("books")
    with pytest.raises(kgml.KgmlError, match="is the name of a predicate"):
        kgml.complete(books, kgml.make_task(books, target="books:genre", kind="values"))


def graph(triples):
    return source_of(" ".join(f":{s} :{p} :{o} ." for s, p, o in triples))


def right_share(found, true):
    names = [tuple(map(local_name, each[:3])) for each in found]
    return np.mean([name in true for name in names])


def less_a_tenth(triples, predicate, seed):
    own = sorted(triple for triple in triples if triple[1] == predicate)
    hidden = set(random.Random(seed).sample(own, len(own) // 10))
    return graph(set(triples) - hidden), hidden


def groups(draw, size=240):
    """Each entity's group, and the two to four things that the group has."""
    things = [draw.sample(range(60), draw.randint(2, 4)) for _ in range(size // 6)]
    triples = [(f"g{g}", "has", f"t{t}") for g, own in enumerate(things) for t in own]
    triples += [(f"e{i}", "in", f"g{i // 6}") for i in range(size)]
    return triples, [(f"e{i}", "p", f"t{t}") for i in range(size) for t in things[i // 6]]


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("rule", ["symmetric", "inverse", "twin"])
def test_a_rule_that_restates_the_predicate_finds_single_triples(rule, seed):
    draw = random.Random(seed)
    pairs = [(f"e{a}", f"e{b}") for a, b in (draw.sample(range(150), 2) for _ in range(400))]
    triples = [(a, "p", b) for a, b in pairs] + {
        "symmetric": [(b, "p", a) for a, b in pairs],
        "inverse": [(b, "q", a) for a, b in pairs],
        "twin": [(a, "q", b) for a, b in pairs],
    }[rule]
    source, hidden = less_a_tenth(triples, "p", seed)
    found = kgml.complete(source, "ex:p")
    assert len(found) > 0.8 * len(hidden)
    assert right_share(found, hidden) > 0.95


def test_a_longer_rule_that_never_errs_gets_even_odds():
    source, hidden = less_a_tenth([*chain(*groups(random.Random(0)))], "p", 0)
    found = kgml.complete(source, "ex:p", min_precision=0.5)
    assert len(found) > 0.8 * len(hidden)
    assert right_share(found, hidden) == 1


@pytest.mark.parametrize("exception", ["no value", "another value", "twin"])
def test_the_exceptions_to_a_rule_in_a_complete_graph_are_not_suggested(exception):
    draw = random.Random(0)
    triples, implied = groups(draw, 480)
    for entity, _, thing in implied:
        if draw.random() < 0.95:
            triples.append((entity, "p", thing))
        elif exception != "no value":
            triples.append((entity, "p", f"t{draw.randrange(60)}"))
        triples += [(entity, "q", thing)] * (exception == "twin")
    assert not len(kgml.complete(graph(triples), "ex:p", min_precision=0.55))


def test_entities_that_have_no_value_are_told_from_those_that_lack_one(tmp_path):
    """Spouses share a home, but so do some single people."""
    pairs = [(f"a{i}", f"b{i}") for i in range(300)]
    triples = [(each, "home", f"h{a}") for a, b in pairs for each in (a, b)]
    triples += [(s, "p", o) for a, b in pairs[:200] for s, o in ((a, b), (b, a))]
    source, hidden = less_a_tenth(triples, "p", 0)
    found = kgml.complete(source, "ex:p")
    assert len(found) > 0.8 * len(hidden)
    assert right_share(found, hidden) == 1
    found.model.save(tmp_path / "m.ttl")
    for least in 0.8, 0.01:
        found = kgml.complete(source, model=tmp_path / "m.ttl", min_precision=least)
        query = found.model.to_sparql(min_precision=least)
        assert set(source.query(query).graph) == set(found.to_graph())
    assert len(found) > 200


def test_entities_that_lack_what_all_the_known_ones_have_are_no_gaps():
    triples, implied = groups(random.Random(0))
    living = {f"e{i}" for i in range(240) if i % 8}
    triples += [triple for triple in implied if triple[0] in living]
    alike = triples + [(f"e{i}", "seat", f"c{i}") for i in range(240)]
    assert kgml.complete(graph(alike), "ex:p").filled == 30
    unlike = triples + [(entity, "seat", f"c{entity}") for entity in living]
    assert not len(kgml.complete(graph(unlike), "ex:p", min_precision=0.3))


@pytest.mark.parametrize("twin", [False, True])
def test_a_predicate_that_most_are_without_is_optional_unless_it_has_a_twin(twin):
    triples, implied = groups(random.Random(0), 480)
    triples += [(f"other{i}", "in", f"club{i // 6}") for i in range(480)]
    triples += [triple for triple in implied if int(triple[0][1:]) % 2]
    triples += [(entity, "q", thing) for entity, _, thing in implied if twin]
    found = kgml.complete(graph(triples), "ex:p", min_precision=0.5)
    assert found.filled == 240 * twin


def seasons_and_races():
    """A season is held in its club's country. A race is known only where that is its winner's."""
    draw = random.Random(0)
    triples, true = [], set()
    for sort, by, size, known in ("season", "club", 200, 170), ("race", "winner", 150, 50):
        for i in range(size):
            entity, country = f"{sort}{i}", f"c{draw.randrange(12)}"
            triples.append((entity, by, f"{by}{i}"))
            if i < 2 * known:
                triples.append((f"{by}{i}", "from", country))
            if i < known:
                triples.append((entity, "p", country))
            elif sort == "season":
                true.add((entity, "p", country))
    return graph(triples), true


@pytest.mark.parametrize("learner", ["tree", "bayes"])
def test_a_sort_of_entity_that_seldom_has_a_value_is_doubted_alone(learner, tmp_path):
    source, true = seasons_and_races()
    found = kgml.complete(source, "ex:p", learner=learner)
    assert (len(found), right_share(found, true)) == (30, 1)
    found.model.save(tmp_path / "m.ttl")
    for least, size in (0.8, 30), (0.2, 80):
        found = kgml.complete(source, model=tmp_path / "m.ttl", min_precision=least)
        query = found.model.to_sparql(min_precision=least)
        assert set(source.query(query).graph) == set(found.to_graph())
        assert len(found) == size


def test_an_entity_whose_value_is_a_literal_is_no_gap():
    text = " ".join(f":e{i} :in :g{i // 6} . :g{i // 6} :has :t{i // 6} ." for i in range(120))
    text += " ".join(f":e{i} :p :t{i // 6} ." for i in range(2, 120))
    found = kgml.complete(source := source_of(text + ' :e0 :p "a thing" .'), "ex:p")
    assert (found.gaps, [local_name(each.subject) for each in found]) == (1, ["e1"])
    assert set(source.query(found.model.to_sparql()).graph) == set(found.to_graph())


def test_the_best_values_take_their_probabilities_from_the_model():
    books = kgml.example("books")
    model = kgml.complete(books, "books:genre").model
    small = rdflib.Graph().parse(books)
    for book in list(small.subjects(rdflib.URIRef("http://example.org/books#author"))):
        if "bell" not in book:
            small.remove((book, None, None))
    whole, part = (
        kgml.complete(each, model=model, entities=["books:bell6"], best=1)
        for each in (books, small)
    )
    assert whole.suggestions == part.suggestions != ()


def test_a_best_value_below_all_that_were_measured_is_not_impossible():
    text = [f":e{i} :in :g{i % 10} ; :has :t{i % 10} ." for i in range(60)]
    source = source_of(" ".join([*text, ":stray :in :elsewhere ."]))
    found = kgml.complete(source, "ex:has", learner="bayes", entities=["ex:stray"], best=1)
    (best,) = found.suggestions
    assert 0 < best.probability < 0.2
