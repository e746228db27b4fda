from fractions import Fraction

import pytest

from kgml.conditions import AtLeast, Having, Is, Range, Under, Vote
from kgml.conditions.wording import describe
from kgml.rdf.literals import NUMBER
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import SUBCLASS_OF, TYPE
from kgml.truth import tracing, truth_of
from tests import reference
from tests import strategies as made
from tests.graphs import EX

HALF = Fraction(1, 2)


def path(*names):
    return tuple(Step(EX + name.lstrip("^"), name.startswith("^")) for name in names)


def fact(name, test):
    return AtLeast(1, path(name), test)


@pytest.mark.parametrize("kind", ["conditions", "having_conditions", "votes"])
@pytest.mark.parametrize(("held_out", "at_once"), [(0, 1000), (2, 3)])
def test_truth_is_that_of_the_definitions(monkeypatch, kind, held_out, at_once):
    monkeypatch.setattr(tracing, "_MAX_PAIRS_AT_ONCE", at_once)
    conditions, hidden = made.examples_of(getattr(made, kind), 120), made.ENTITIES[:held_out]
    true = 0
    for triples in made.examples_of(made.graphs(), 10):
        expected = [
            [reference.holds(condition, triples, entity, hidden) for condition in conditions]
            for entity in made.ENTITIES
        ]
        truth = truth_of(conditions, made.source_with(triples), made.ENTITIES, hidden)
        assert truth.toarray().tolist() == expected
        true += truth.nnz
    assert true > 30


def test_a_vote_among_very_many_who_share_a_value_pairs_none_of_them():
    entities = [f"{EX}e{i}" for i in range(60_000)]
    triples = [(entity, EX + "label", EX + "big") for entity in entities]
    triples += [(entity, EX + "genre", f"{EX}g{i % 2}") for i, entity in enumerate(entities)]
    vote = Vote(path("label", "^label"), EX + "genre", Is(EX + "g0"), HALF, others=True)
    truth = truth_of([vote], made.source_with(triples), entities)
    assert truth.toarray().ravel().tolist() == [0, 1] * 30_000  # its own vote is missing


CODE, HIGH = fact("code", Is(EX + "bp")), fact("value", Range(NUMBER, 140.0))
TYPED = AtLeast(1, (Step(TYPE),), Under(EX + "A", (Step(SUBCLASS_OF),)))
TOPIC = fact("topic", Under(EX + "art", path("broader")))
JAZZ = EX + "genre", Is(EX + "jazz")


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        (
            AtLeast(1, path("p"), Having((CODE, HIGH))),
            "has some ex:p whose ex:code is ex:bp and whose ex:value >= 140",
        ),
        (
            AtLeast(2, path("p"), Having((TOPIC, TYPED))),
            "has at least 2 ex:p of class ex:A whose ex:topic is under ex:art",
        ),
        (
            Vote(path("band"), *JAZZ, HALF),
            "ex:genre is ex:jazz for at least half of its ex:band that have one",
        ),
        (
            Vote(path("label", "^label"), *JAZZ, Fraction(3, 10), others=True),
            "ex:genre is ex:jazz for at least 30% of the others that share its ex:label"
            " and have one",
        ),
        (
            Vote(path("p"), TYPE, TYPED.test, Fraction(2, 3), others=True),
            "the class is ex:A for at least 2/3 of its other ex:p that have one",
        ),
    ],
)
def test_words(condition, words):
    assert describe(condition, Names({"ex": EX})) == words
