"""What `complete` claims for its suggestions."""

import numpy as np
import pytest

import kgml
from tests.graphs import source_of


@pytest.mark.parametrize("learner", ["tree", "bayes"])
@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_suggested_where_values_are_coin_flips(learner, seed):
    random = np.random.default_rng(seed)
    links = [f":e{i} :{p} :{p}{random.integers(20)} ." for i in range(160) for p in "pqrs"]
    values = [f":e{i} :g :g{random.integers(2)} ." for i in range(60)]
    assert not len(kgml.complete(source_of(" ".join(links + values)), "ex:g", learner=learner))


def test_two_candidates_for_one_value_share_its_probability():
    homes = [
        f":m{i} :spouse :f{i} ; :home :h{i} . :f{i} :spouse :m{i} ; :home :h{i} ."
        for i in range(100)
    ]
    homes += [f":m{i} :home :h{i} . :f{i} :home :h{i} ." for i in range(100, 102)]
    children = [f":c{i} :home :h{i} ." for i in range(40)]
    found = kgml.complete(source_of(" ".join(homes + children)), "ex:spouse", min_precision=0.3)
    of_children = [each.probability for each in found if "/c" in each.subject]
    assert len(of_children) == 80
    assert max(of_children) < 0.55


def test_a_task_is_refused_where_a_predicate_is_due():
    books = kgml.example("books")
    with pytest.raises(kgml.KgmlError, match="is the name of a predicate"):
        kgml.complete(books, kgml.make_task(books, target="books:genre", kind="values"))
