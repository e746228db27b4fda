"""Learning one step's values, from known triples that are hidden in turn."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Ints, distinct
from kgml.features.candidates.paths import find_paths
from kgml.features.candidates.rows import candidate_table
from kgml.features.table import Table
from kgml.learners.base import Learner
from kgml.learners.calibration import most_telling, recounted, rescaled
from kgml.learners.trees.tree import DecisionTree
from kgml.models.predictors import Predictor, as_tree
from kgml.models.ranking import Ranker
from kgml.models.trees import Node, Tree
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.paths import Step
from kgml.tasks.gaps import ROUNDS, Gaps, Rounds
from kgml.tasks.target import TRUTH_LABELS
from kgml.truth.candidates import Steps
from kgml.truth.network import Network
from kgml.values.effort import Effort

MAX_LEAVES = 24  # unless a tree has a limit of its own
_OVERGROWTH = 4  # times as many are grown, and then pruned
_COMMON_VALUES = 50  # that are candidates for every entity
_DRAWN_VALUES = 10
_COUNTED_STEPS = 4  # whose links are counted at a candidate, beside the target's own
_COMPARED_STEPS = 500
_EFFORT = Effort(200, 6000, 1_500_000)  # to learn, and again to count
_MIN_HIDDEN = 700  # values that are looked for, whatever the effort
_THOROUGH = 6  # times that effort, for a predicate that is learned alone and for boosted trees


class Offer(NamedTuple):
    """What a learner may test."""

    paths: list[Steps]
    counted: list[Step]  # whose links are counted at a candidate
    compared: Steps  # by which entities are similar


def offer_of(
    rounds: Rounds, longest: int, fits: Callable[[Steps], bool] = lambda path: True
) -> Offer:
    """The best paths of at most `longest` steps, among those that the budget finds fit."""
    network, step, entities = rounds.network, rounds.step, rounds.entities
    paths = find_paths(rounds, longest, fits)
    values, starts = _values_of(network, step, entities), network.values(step)[0]
    counted = [each for each in _commonest_steps(network, values, 1) if each != step.reversed]
    compared = _commonest_steps(network, np.intersect1d(starts, entities), 2)[:_COMPARED_STEPS]
    if longest < 3:  # a similar entity's value lies three steps away
        compared = []
    return Offer(paths, [step.reversed, *counted[:_COUNTED_STEPS]], tuple(compared))


def fit_rankers(
    rounds: Rounds, learners: Sequence[Learner], offer: Offer, alone: bool
) -> list[Ranker]:
    """One for each learner.

    A learner sees few of the false candidates, since there may be millions.
    Each stands for those like it that were not drawn.
    """
    network, step, entities = rounds.network, rounds.step, rounds.entities
    paths, counted, compared = offer
    value = _values_of(network, step, entities)
    common = common_values(network, step, entities)
    for each in {*counted, *chain(*paths)}:  # made here, so that every round shares them
        network.links(each), network.weights(each), network.weights(each.reversed)
    # Without some values drawn at random, a path that never errs would have nothing to rule out.
    drawn = np.random.default_rng(0).permutation(distinct(value))[:_DRAWN_VALUES]
    offered = distinct(np.append(common, drawn))
    by_name = sorted(paths, key=lambda path: [(each.predicate, each.inverse) for each in path])

    @lru_cache(1)
    def table_of(most: int) -> tuple[Table, Ints]:
        return candidate_table(rounds.asking(most), step, by_name, offered, counted, compared)

    def ranker_of(learner: Learner) -> Ranker:
        most = _questions(rounds, offer, _THOROUGH if alone or learner.name == "boosted" else 1)
        ranker = Ranker(step, _fitted(learner, *table_of(most)), common, paths)
        return _counted(ranker, rounds.asking(most, after=most))

    return list(map(ranker_of, learners))


def _questions(rounds: Rounds, offer: Offer, times: int) -> int:
    """With so many `times` the usual effort."""
    gaps, hidden = next(iter(rounds), None), times * _MIN_HIDDEN
    if gaps is None or len(gaps.entity) * ROUNDS <= hidden:
        return _EFFORT.most
    least = max(hidden * len(gaps.asked) // len(gaps.entity), times * _EFFORT.least)
    effort = Effort(least, _EFFORT.most, times * _EFFORT.work)
    return effort.questions(gaps.network, rounds.step, gaps.asked, offer.paths, offer.compared)


def _fitted(learner: Learner, table: Table, labels: Ints) -> Predictor:
    if not 0 < labels.sum() < len(labels):
        return Tree((Node((0, 0)),))
    if not isinstance(learner, DecisionTree):
        predictor = learner.fit(table, labels, TRUTH_LABELS)
        return (
            rescaled(predictor, table, labels) if isinstance(predictor, WeightedSum) else predictor
        )
    # Pruning by errors would take every split whose sides are both mostly false.
    most = learner.max_leaves or MAX_LEAVES
    tree = replace(learner, max_leaves=_OVERGROWTH * most).grow(table, labels, TRUTH_LABELS)
    leaves = tree.leaf_by(table.holds, len(table))
    return most_telling(recounted(tree, [(leaves, labels, table.weights)]), most)


def common_values(network: Network, step: Step, entities: Ints) -> Ints:
    """Those that most of the entities have, which are candidates for all."""
    holders = np.bincount(_values_of(network, step, entities), minlength=network.size)
    return np.argsort(-holders, stable=True)[: min(_COMMON_VALUES, np.count_nonzero(holders > 1))]


def _values_of(network: Network, step: Step, entities: Ints) -> Ints:
    """Each as often as the entities have it."""
    entity, value = network.implied(step, *network.values(step))
    return value[np.isin(entity, entities) & network.may_be_value(step)[value]]


def _commonest_steps(network: Network, nodes: Ints, least: int) -> list[Step]:
    """Those that at `least` so many of the nodes have, the commonest first."""
    times = np.bincount(nodes, minlength=network.size)
    having = {each: times[network.once(Network.having, each)].sum() for each in network.steps}
    return sorted(
        (each for each in having if having[each] >= least), key=lambda each: -having[each]
    )


def _counted(ranker: Ranker, rounds: Iterable[Gaps]) -> Ranker:
    """A tree shows its counts, so they are those of all its own candidates, and no estimates."""
    if not (tree := as_tree(ranker.predictor)):
        return ranker
    batches = (
        (
            tree.leaf_by(found.holds(ranker.conditions), len(found)),
            found.among(gaps.entity, gaps.value),
            None,
        )
        for gaps in rounds
        for found in ranker.candidates(gaps.network, gaps.asked)
    )
    return ranker._replace(predictor=recounted(tree, batches))
