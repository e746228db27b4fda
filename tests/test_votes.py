"""Votes among neighbours and siblings, as columns and in learned trees."""

from fractions import Fraction

import numpy as np
import pytest

import kgml
from kgml.conditions import Is, Under, Vote
from kgml.features.extract import features_of
from kgml.rdf.paths import Step
from kgml.truth import truth_of
from tests.graphs import EX, planted, source_of


def bands(said, size=300):
    """Artists with two to six bands. `said` is what a band has, given whether it plays jazz."""
    random = np.random.default_rng(0)
    own = [random.choice(200, random.integers(2, 7), replace=False) for _ in range(size)]

    def artist(i):
        label = "yes" if 2 * (own[i] % 2).sum() >= len(own[i]) else "no"
        return label, ":band " + ", ".join(f":b{band}" for band in own[i])

    return planted(artist, size, "\n".join(f":b{b} {said(b % 2)} ." for b in range(200)))


def labelled_groups(groups, size, label_of):
    lines = (
        f':e{g}_{i} :studio :s{g} ; :y "{label_of(g, i)}" .'
        for g in range(groups)
        for i in range(size)
    )
    source = source_of("\n".join(lines))
    return source, kgml.make_task(source, target="ex:y")


def test_a_majority_of_the_neighbours_values_is_one_condition():
    source, task = bands(lambda jazz: f":genre :{['Rock', 'Jazz'][jazz]}")
    vote = Vote((Step(EX + "band"),), EX + "genre", Is(EX + "Jazz"), Fraction(1, 2))
    assert kgml.learn(source, task).predictor.conditions == (vote,)


def test_a_majority_of_the_neighbours_classes_is_one_condition():
    source, task = bands(lambda jazz: f"a :{['Rock', 'Jazz'][jazz]}")
    [vote] = kgml.learn(source, task).predictor.conditions
    assert (vote.of, vote.share) == (Under(EX + "Jazz"), Fraction(1, 2))


def test_those_that_share_a_value_vote_on_the_label():
    flipped = np.random.default_rng(0).random((60, 8)) < 0.05
    source, task = labelled_groups(60, 8, lambda group, i: "ab"[(group + flipped[group, i]) % 2])
    vote = kgml.learn(source, task).predictor.conditions[0]
    assert vote.path == (Step(EX + "studio"), Step(EX + "studio", inverse=True))
    assert kgml.evaluate(source, task, folds=5)["tree"].accuracy > 0.85


@pytest.mark.parametrize("learner", ["tree", "c45", "bayes"])
@pytest.mark.parametrize("size", [8, 20, 24])
def test_an_entity_is_not_known_by_the_vote_that_it_leaves_out(learner, size):
    source, task = labelled_groups(6, size, lambda group, i: "ab"[i % 2])
    assert kgml.learn(source, task, learner).run.scores["training_accuracy"] < 0.6


@pytest.mark.parametrize(("groups", "size"), [(4, 16), (10, 10), (40, 5)])
def test_votes_on_random_labels_seldom_give_a_split(groups, size):
    def splits(seed):
        labels = np.random.default_rng(seed).choice(["a", "b"], (groups, size))
        source, task = labelled_groups(groups, size, lambda group, i: labels[group, i])
        return kgml.learn(source, task).predictor.leaves > 1

    assert sum(map(splits, range(20))) <= 1


@pytest.mark.parametrize(
    "links",
    [
        ":e# owl:sameAs :t# ; :page :p# . :t# :page :p# .",
        ":e# owl:sameAs :m# ; :page :p# . :m# owl:sameAs :t# . :t# :page :p# .",
        ":e# owl:sameAs :m# ; :page :p# . :t# owl:sameAs :m# ; :page :p# .",
        ":e# owl:sameAs :t# ; rdfs:seeAlso :t# .",
    ],
)
def test_a_twin_is_no_sibling_and_no_neighbour(links):
    labels = np.random.default_rng(0).choice(["a", "b"], 100)
    source = source_of(
        "\n".join(
            f':e{i} a :C ; :y "{y}" . :t{i} :y "{y}" . {links.replace("#", str(i))}'
            for i, y in enumerate(labels)
        )
    )
    task = kgml.make_task(source, target="ex:y", of_class="ex:C")
    assert kgml.learn(source, task).predictor.leaves == 1


@pytest.mark.parametrize("seed", range(4))
def test_every_vote_in_the_table_is_what_its_condition_means(seed, monkeypatch):
    monkeypatch.setattr("kgml.features.votes._MIN_BITS", -100.0)  # offer those that tell nothing
    random = np.random.default_rng(seed)

    def some(name, among):
        return ", ".join(f":{name}{i}" for i in random.integers(among, size=random.integers(1, 4)))

    source = source_of(
        "\n".join(
            f":e{i} a {some('C', 3)} ; :knows {some('e', 70)} ;"
            f" :club {some('c', 25)} ; :likes {some('v', 3)}"
            + (f" ; :y {some('y', 3)} ." if i < 60 else " .")
            for i in range(70)
        )
        + ":C1 rdfs:subClassOf :C0 ."
    )
    task = kgml.make_task(source, target="ex:y", kind="classes")
    hidden = task.entities[::4]
    table = features_of(source, task, None).table(hidden)
    cuts = [cut for cut in table.binned(min_support=1) if table.columns.is_vote[cut.column]]
    votes = list(map(table.columns.condition, cuts))
    assert {(len(vote.path), vote.others) for vote in votes} == {(1, False), (1, True), (2, True)}
    assert (table.truth(votes) != truth_of(votes, source, task.entities, hidden)).nnz == 0


def test_no_pair_of_facts_restates_the_label():
    labels = np.random.default_rng(0).choice(["a", "b"], 100)
    said = "[] rdf:subject :e{} ; rdf:predicate :{} ; rdf:object '{}' ."
    source = source_of(
        "\n".join(
            f':e{i} :y "{y}" . {said.format(i, "y", y)} {said.format(i, "z", "a")}'
            f" {said.format(i, 'z', 'b')}"
            for i, y in enumerate(labels)
        )
    )
    task = kgml.make_task(source, target="ex:y")
    assert EX + "y" not in str(kgml.learn(source, task).predictor.conditions)
