"""Learning one predicate from pairs whose labels are partly wrong."""

from dataclasses import replace

import numpy as np

from kgml._util.arrays import NONE, Bools, Floats, Ints, distinct, incidence, run_starts
from kgml.extraction.corpus import Candidates, Facts
from kgml.extraction.marks import Marked
from kgml.extraction.precision import HeldOut, precisions_of
from kgml.features.cues import cue_table
from kgml.learners.base import Learner
from kgml.learners.rules import standalone_rules
from kgml.learners.scikit import Logistic
from kgml.models.learned import Learned, Run
from kgml.models.predictors import Predictor, as_tree
from kgml.models.rules import StandaloneRule
from kgml.models.trees import Node, Tree
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.paths import Step
from kgml.sources.text.graph import PairGraph
from kgml.tasks.target import TRUTH_LABELS, Stated

MAX_CUES = 50  # in a predicate's model, unless the user says
_COMMON = 0.03  # of the pairs; a rarer cue can't speak against a triple
_MIN_CUES, _MIN_WEIGHT = 10, 2.0  # past so many, a cue must pay its way by Akaike's criterion
_FOLDS = 3
_PASSAGE = 20  # sentences, which stay in one fold
_MARK_WEIGHT = 3  # a pair that is marked wrong is surely so, and an unknown one only probably
_SCOUT = Logistic(cost=0.3, scaled=False)


class Lesson:
    """One predicate's pairs and their labels."""

    def __init__(
        self,
        taught: Candidates,
        graph: PairGraph,
        places: Ints,
        target: Stated,
        facts: Facts,
        marked: Marked,
    ) -> None:
        self._taught, self._target = taught, target
        self._rows = np.flatnonzero(taught.suit(target)[taught.of_pair])
        self._graph, candidate = graph.take(self._rows), taught.of_pair[self._rows]
        self._known, self._filled = (each[candidate] for each in taught.among(facts))
        self._right, self._wrong = (taught.listed_in(each)[candidate] for each in marked)
        self._true = (self._known | self._right) & ~self._wrong
        # Pairs that are not independent: those of a passage or, in a short text, of a sentence.
        document, sentence = places[self._rows].T
        for size in (_PASSAGE, 1):
            self._group = np.cumsum(run_starts(document) | run_starts(sentence // size)) - 1
            if len(distinct(self._group[self._true])) >= 3 * _FOLDS:
                break

    def learned(self, learner: Learner, run: Run) -> Learned:
        most = learner.get_params().get("max_conditions") or MAX_CUES
        if isinstance(learner, Logistic):  # which would choose among the chosen again
            learner = replace(learner, max_conditions=None)
        everyone, scores = np.arange(len(self._rows)), np.zeros(len(self._rows))
        # Groups are dealt out by their examples, so that each fold gets some.
        order = np.argsort(np.bincount(self._group, self._true), stable=True)
        fold = np.argsort(order)[self._group] % _FOLDS
        for number in range(_FOLDS):
            held = np.flatnonzero(fold == number)
            stand_in = _fit(learner, *self._chosen(np.flatnonzero(fold != number), most))
            scores[held] = _probabilities(stand_in, self._graph.take(held))
        best = self._taught.best_pairs(self._rows, scores)
        flags = self._known, self._filled, self._right, self._wrong
        precisions = precisions_of(HeldOut(scores[best], *(each[best] for each in flags)))
        graph, true = self._chosen(everyone, most)
        predictor, target = _fit(learner, graph, true), replace(self._target, precisions=precisions)
        rules = _rules(tree, graph, true, target) if (tree := as_tree(predictor)) else None
        run = replace(run, entities=int(self._true[best].sum()))
        return Learned(target, predictor, run=run, rules=rules)

    def _chosen(self, rows: Ints, most: int) -> tuple[PairGraph, Bools]:
        """A first model over all the cues picks the pairs and the cues that the learner sees."""
        true, graph = self._true[rows], self._graph.take(rows)
        if true.all() or not true.any():
            return graph.keeping(NONE), true
        graph = graph.keeping(_general(graph, true, self._group[rows]))
        scout = _fit(_SCOUT, graph, true)
        kept = self._clear(rows, _probabilities(scout, graph))
        graph, true = graph.take(kept), true[kept]
        for size, least in ((3 * most, 0), (most, _MIN_WEIGHT)):
            if graph.links:
                graph = graph.keeping(_weightiest(_fit(_SCOUT, graph, true), graph, size, least))
        return graph, true

    def _clear(self, rows: Ints, scores: Floats) -> Ints:
        """The positions of the pairs whose labels can be trusted.

        A text states a fact once, and names both its ends again for other reasons. And the
        likeliest pairs of subjects with no value are as likely to be missing as false.
        """
        true, wrong = self._true[rows], self._wrong[rows]
        kept = ~true
        best = self._taught.best_pairs(self._rows[rows], scores)
        kept[examples := best[true[best]]] = True
        doubtful = np.flatnonzero(~(true | wrong | self._filled[rows]))
        doubtful = doubtful[scores[doubtful] > scores[examples].min() / 2]
        kept[doubtful[np.argsort(-scores[doubtful], stable=True)[: len(examples)]]] = False
        return np.repeat(np.arange(len(rows)), kept * np.where(wrong, _MARK_WEIGHT, 1))


def _probabilities(predictor: Predictor, graph: PairGraph) -> Floats:
    return predictor.probabilities(graph.truth(predictor.conditions))[:, 1]


def _fit(learner: Learner, graph: PairGraph, true: Bools) -> Predictor:
    if not graph.links:
        return Tree((Node((int((~true).sum()), int(true.sum()))),))
    return learner.fit(cue_table(graph), true.astype(np.int64), TRUTH_LABELS)


def _rules(tree: Tree, graph: PairGraph, true: Bools, target: Stated) -> tuple[StandaloneRule, ...]:
    """Those that find triples, with the probability that a new one gets by them."""
    if not tree.conditions:
        return ()
    rules = standalone_rules(tree, cue_table(graph), true.astype(np.int64), TRUTH_LABELS)
    finding = [rule for rule in rules if rule.label == TRUTH_LABELS[1]]
    precisions = target.precisions[0](np.array([rule.precision for rule in finding])).tolist()
    step = Step(target.predicate)
    return tuple(
        r._replace(precision=p, step=step) for r, p in zip(finding, precisions, strict=True)
    )


def _general(graph: PairGraph, true: Bools, group: Ints) -> Ints:
    """The links that several groups have. Of those that the same pairs have, the first."""

    def groups(rows: Ints) -> Ints:
        members = incidence(group[rows], rows, (group.max() + 1, len(group)))
        return np.bincount((members @ graph.matrix).indices, minlength=len(graph.links))

    pairs = graph.matrix.sum(axis=0)
    common = (pairs > _COMMON * len(group)) & (groups(np.arange(len(group))) > 2)
    links = np.flatnonzero(((groups(np.flatnonzero(true)) > 1) | common) & (pairs < len(group)))
    prints = graph.matrix.T @ np.random.default_rng(0).integers(2**40, size=len(group))
    return np.sort(links[np.unique(prints[links], return_index=True)[1]])


def _weightiest(scout: Predictor, graph: PairGraph, most: int, least: float) -> Ints:
    """The links without which it would fit the pairs worst, by Wald's statistic."""
    assert isinstance(scout, WeightedSum) and _SCOUT.cost
    truth = graph.truth(scout.conditions)
    variances = scout.probabilities(truth).prod(axis=1)
    own = truth.T @ variances
    loss = np.diff(scout.weights)[:, 0] ** 2 * (own * (1 - own / variances.sum()) + 1 / _SCOUT.cost)
    kept = np.argsort(-loss, stable=True)[: min(most, max((loss >= least).sum(), _MIN_CUES))]
    return np.sort(graph.positions(scout.conditions)[kept])
