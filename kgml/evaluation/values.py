"""How highly learners rank held-out values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kgml._util.arrays import NONE, Floats, Ints, Matrix, distinct, incidence, positions, rows_of
from kgml._util.checks import require_integer
from kgml._util.tabular import Tabular
from kgml._util.text import columns, counted
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.messages import KgmlError, Note, option, warn
from kgml.models.predictors import Predictor, as_tree
from kgml.models.ranking import Ranker
from kgml.rdf.paths import Step
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.tasks.entities import entities_having
from kgml.tasks.values import ValuesTask
from kgml.truth.network import Network, Nodes
from kgml.values.lessons import Lessons

MOST_COMMON = "most common"
Links = tuple[Ints, Ints]  # where each starts and ends


class Ranking(NamedTuple):
    """One learner's filtered scores. Its size is summed over the predicates."""

    learner: str
    mrr: float
    hits_at_1: float
    hits_at_10: float
    leaves: int | None
    conditions: int

    def as_dict(self) -> dict[str, Any]:
        return self._asdict()


@dataclass(frozen=True, repr=False)
class ValuesEvaluation(Tabular):
    """What `evaluate` returns for values. `evaluation["tree"]` is one learner's scores."""

    results: tuple[Ranking, ...]  # in the order asked for, then the most common value
    tested: int  # values that were ranked
    notes: tuple[Note, ...] = ()

    def __getitem__(self, learner: str) -> Ranking:
        results = {result.learner: result for result in self.results}
        if learner not in results:
            raise KgmlError(f"{learner} was not evaluated. These were: {', '.join(results)}.")
        return results[learner]

    @property
    def summary(self) -> str:
        return f"Values: the filtered ranks of {counted(self.tested, 'held-out value')}"

    def to_text(self) -> str:
        rows = [
            (
                name,
                *(f"{score:.3f}" for score in scores),
                f"{leaves:,}" if leaves else "",
                f"{size:,}",
            )
            for name, *scores, leaves, size in self.results
        ]
        header = ("learner", "MRR", "hits@1", "hits@10", "leaves", "conditions")
        return "\n".join([self.summary, "", *columns([header, *rows], "<>>>>>")])

    def __str__(self) -> str:
        return self.to_text()

    def _columns(self) -> dict[str, tuple[Any, ...]]:
        return dict(zip(Ranking._fields, zip(*self.results, strict=True), strict=True))


def evaluate_values(
    source: Source,
    task: ValuesTask,
    learners: Mapping[str, Learner],
    settings: FeatureSettings,
    test: "SourceLike | None",
    known: "SourceLike | None",
    folds: int,
    seed: int,
    jobs: int,
) -> ValuesEvaluation:
    lessons, notes = Lessons(source, task, settings), list(task.notes)
    nodes, whole = lessons.nodes, lessons.network
    if test is None:
        held = _share_of(whole, task, lessons.entities, folds, seed)
    else:
        held = _links_in(test, nodes)
    network = whole
    for predicate, (subjects, objects) in held.items():
        if predicate in whole.triples:
            there = np.minimum(subjects, objects) >= 0
            network = network.without(Step(predicate), subjects[there], objects[there])
    true = [whole.triples, held, {} if known is None else _links_in(known, nodes)]
    members = None
    if task.of_class:
        members = nodes.find(entities_having(source, task.of_class, None, whole.size)[0])
    asked = {step: _asked(_by(step, held), members) for step in task.steps}
    tested = sum(len(starts) for starts, _ in asked.values())
    if not tested:
        raise KgmlError(
            "No held-out triple links two IRIs by the target. Check ", option("test"), "."
        )
    if absent := sum(int((np.minimum(*links) < 0).sum()) for links in asked.values()):
        notes.append(
            Note(
                f"{absent:,} held-out values, or their entities, are not in the graph, and score 0."
            )
        )
        warn(notes[-1])

    ranks: dict[str, list[Floats]] = {name: [] for name in (*learners, MOST_COMMON)}
    predictors: dict[str, list[Predictor]] = {name: [] for name in ranks}
    fitted = lessons.fitted(network, list(learners.values()), jobs)
    for step, rankers in zip(task.steps, fitted, strict=True):
        starts, ends = (
            np.concatenate(each) for each in zip(*(_by(step, t) for t in true), strict=True)
        )
        there = np.minimum(starts, ends) >= 0
        answers = incidence(starts[there], ends[there], (whole.size, whole.size))
        for name, ranker in zip(learners, rankers, strict=True):
            ranks[name].append(_ranks(ranker, network, asked[step], answers))
            predictors[name].append(ranker.predictor)
        ranks[MOST_COMMON].append(_ranks_by_frequency(step, network, asked[step], answers))
    results = (
        _ranking(name, np.concatenate(ranks[name]), tested, predictors[name]) for name in ranks
    )
    return ValuesEvaluation(tuple(results), tested, tuple(notes))


def _share_of(
    network: Network, task: ValuesTask, entities: Ints, folds: int, seed: int
) -> dict[str, Links]:
    """One in `folds` of each predicate's triples."""
    require_integer("The number of folds", folds, least=2)
    random, held = np.random.default_rng(seed), dict[str, Links]()
    for step in task.steps:
        if step.predicate not in held:
            starts, ends = network.values(step)
            own = np.isin(starts, entities) | (step.reversed in task.steps) & np.isin(
                ends, entities
            )
            rows = random.permutation(np.flatnonzero(own))[folds - 1 :: folds]
            held[step.predicate] = (
                (ends[rows], starts[rows]) if step.inverse else (starts[rows], ends[rows])
            )
    if not any(len(subjects) for subjects, _ in held.values()):
        raise KgmlError(
            f"The triples are too few to hold one in {folds} out. Lower ", option("folds"), "."
        )
    return held


def _links_in(given: SourceLike, nodes: Nodes) -> dict[str, Links]:
    """The triples between IRIs in another source, with -1 for an IRI that this one lacks."""
    other = Nodes(open_source(given))
    network, number = other.network(lambda predicate: True), nodes.find(other.iris)
    found = {}
    for predicate, (subjects, objects) in network.triples.items():
        named = np.maximum(subjects, objects) < network.named
        found[predicate] = number[subjects[named]], number[objects[named]]
    return found


def _by(step: Step, triples: Mapping[str, Links]) -> Links:
    subjects, objects = triples.get(step.predicate, (NONE, NONE))
    return (objects, subjects) if step.inverse else (subjects, objects)


def _asked(links: Links, members: Ints | None) -> Links:
    kept = slice(None) if members is None else np.isin(links[0], members)
    return links[0][kept], links[1][kept]


def _ranks(ranker: Ranker, network: Network, asked: Links, answers: Matrix) -> Floats:
    """Of the held-out values that are candidates, each among its entity's false candidates."""
    starts, ends = (each[np.minimum(*asked) >= 0] for each in asked)
    held, ranks = np.sort(starts * network.size + ends), []
    true = rows_of(answers) * network.size + answers.indices
    for found in ranker.candidates(network, distinct(starts)):
        standing = ranker.standing(network, found, ranker.probabilities(found))
        keys = found.entity * network.size + found.value
        false = positions(true, keys) < 0
        owners, rivals = found.owner[false], standing[false]
        for row in np.flatnonzero(positions(held, keys) >= 0).tolist():
            first, last = owners.searchsorted(found.owner[row] + np.arange(2))
            ranks.append(_rank(standing[row], rivals[first:last]))
    return np.array(ranks)


def _ranks_by_frequency(step: Step, network: Network, asked: Links, answers: Matrix) -> Floats:
    holders, ranks = network.degrees(step.reversed)[: network.named], []
    ordered = np.sort(holders)
    for start, end in zip(*(each.tolist() for each in asked), strict=True):
        if min(start, end) >= 0 and holders[end]:
            below, up_to = (ordered.searchsorted(holders[end], side) for side in ("left", "right"))
            true = answers.indices[answers.indptr[start] : answers.indptr[start + 1]]
            among_all = 1 + len(ordered) - (below + up_to) / 2
            ranks.append(among_all - _rank(holders[end], holders[true[true < network.named]]) + 1)
    return np.array(ranks)


def _rank(own: int, rivals: Ints) -> float:
    """Ties take their mean rank."""
    return 1 + np.count_nonzero(rivals > own) + np.count_nonzero(rivals == own) / 2


def _ranking(name: str, ranks: Floats, tested: int, predictors: list[Predictor]) -> Ranking:
    """A value that was no candidate has no rank, and scores 0."""
    scores = (float(each.sum() / tested) for each in (1 / ranks, ranks <= 1, ranks <= 10))
    trees = [tree for tree in map(as_tree, predictors) if tree]
    size = sum(
        tree.size if (tree := as_tree(each)) else len(each.conditions) for each in predictors
    )
    mrr, first, ten = scores
    leaves = sum(tree.leaves for tree in trees) if len(trees) == len(predictors) else 0
    return Ranking(name, mrr, first, ten, leaves or None, size)
