"""Learning one step's values, from known triples that are hidden in turn."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints, distinct
from kgml.features.candidates.paths import find_paths
from kgml.features.candidates.rows import candidate_table
from kgml.learners.base import Learner
from kgml.learners.calibration import likeliest, recounted, rescaled
from kgml.learners.trees.tree import DecisionTree
from kgml.models.predictors import Predictor, as_tree
from kgml.models.ranking import Ranker
from kgml.models.trees import Node, Tree
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.paths import Step
from kgml.tasks.gaps import Gaps, Hiding, gaps_in
from kgml.tasks.target import TRUTH_LABELS
from kgml.truth.candidates import Steps
from kgml.truth.network import Network

MAX_LEAVES = 24  # unless a tree has a limit of its own
_OVERGROWTH = 4  # times as many are grown, and then pruned
_COMMON_VALUES = 50  # that are candidates for every entity
_DRAWN_VALUES = 10
_COUNTED_STEPS = 4  # whose links are counted at a candidate, beside the target's own
_ENTITIES = 6000  # that are asked about, to learn and then to count


class Offer(NamedTuple):
    """What a learner may test."""

    paths: list[Steps]
    counted: list[Step]  # whose links are counted at a candidate


def offer_of(
    network: Network,
    step: Step,
    entities: Ints,
    hiding: Hiding,
    longest: int,
    fits: Callable[[Steps], bool] = lambda path: True,
) -> Offer:
    """The best paths of at most `longest` steps, among those that the budget finds fit."""
    paths = find_paths(rounds_for_paths(network, step, entities, hiding), longest, fits)
    return Offer(paths, _telling_steps(network, step, _values_of(network, step, entities)))


def fit_rankers(
    network: Network,
    step: Step,
    entities: Ints,
    learners: Sequence[Learner],
    hiding: Hiding,
    offer: Offer,
) -> list[Ranker]:
    """One for each learner.

    A learner sees few of the false candidates, since there may be millions. So its probabilities
    are then set on all candidates, with the triples hidden in other groups.
    """
    rounds = partial(gaps_in, network, step, entities, hiding)
    paths, counted = offer
    value = _values_of(network, step, entities)
    common = common_values(network, step, entities)
    for each in {*counted, *chain(*paths)}:
        network.weights(each)  # made here, so that every round shares them
    # Without some values drawn at random, a path that never errs would have nothing to rule out.
    drawn = np.random.default_rng(0).permutation(distinct(value))[:_DRAWN_VALUES]
    offered = distinct(np.append(common, drawn))
    table, labels = candidate_table(rounds(_ENTITIES, seed=1), step, paths, offered, counted)
    rankers = []
    for learner in learners:
        max_leaves = learner.get_params().get("max_leaves") or MAX_LEAVES
        if isinstance(learner, DecisionTree):
            # Pruning by errors would take every split whose sides are both mostly false.
            learner = replace(learner, pruning="none", max_leaves=_OVERGROWTH * max_leaves)
        predictor: Predictor = Tree((Node((0, 0)),))
        if 0 < labels.sum() < len(labels):
            predictor = learner.fit(table, labels, TRUTH_LABELS)
        ranker = _calibrated(Ranker(step, predictor, common), rounds(_ENTITIES, seed=2))
        if tree := as_tree(ranker.predictor):
            # Counted again, since the paths that are pruned take their candidates with them.
            ranker = ranker._replace(predictor=likeliest(tree, max_leaves))
            ranker = _calibrated(ranker, rounds(_ENTITIES, seed=2))
        rankers.append(ranker)
    return rankers


def common_values(network: Network, step: Step, entities: Ints) -> Ints:
    """Those that most of the entities have, which are candidates for all."""
    holders = np.bincount(_values_of(network, step, entities), minlength=network.size)
    return np.argsort(-holders, stable=True)[: min(_COMMON_VALUES, np.count_nonzero(holders > 1))]


def _values_of(network: Network, step: Step, entities: Ints) -> Ints:
    """Each as often as the entities have it."""
    entity, value = network.implied(step, *network.values(step))
    return value[np.isin(entity, entities) & network.may_be_value(step)[value]]


def rounds_for_paths(
    network: Network, step: Step, entities: Ints, hiding: Hiding
) -> Iterator[Gaps]:
    return gaps_in(network, step, entities, hiding, _ENTITIES, seed=0)


def _telling_steps(network: Network, step: Step, values: Ints) -> list[Step]:
    """The way back from a value, and the other steps that most values have."""
    having = {each: np.count_nonzero(network.degrees(each)[values]) for each in network.steps}
    others = [each for each in having if having[each] and each != step.reversed]
    others.sort(key=lambda each: -having[each])
    return [step.reversed, *others[:_COUNTED_STEPS]]


def _calibrated(ranker: Ranker, rounds: Iterable[Gaps]) -> Ranker:
    trials = (
        (found, gaps.are_hidden(found.entity, found.value))
        for gaps in rounds
        for found in ranker.candidates(gaps.network, gaps.asked)
    )
    if tree := as_tree(ranker.predictor):
        truths = ((found.truth(ranker.conditions), true) for found, true in trials)
        return ranker._replace(predictor=recounted(tree, truths))
    summed = ranker.predictor
    assert isinstance(summed, WeightedSum)
    odds = ((ranker.log_odds(summed, found), true) for found, true in trials)
    return ranker._replace(predictor=rescaled(summed, odds))
