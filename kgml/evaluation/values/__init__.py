"""How highly learners rank held-out values."""

from collections import Counter
from collections.abc import Mapping

import numpy as np

from kgml._util.arrays import Floats, incidence
from kgml.conditions.wording import describe_path
from kgml.evaluation.values.held_out import (
    Links,
    asked_of,
    entities_asked,
    links_by,
    links_of,
    narrowed,
    share_of,
    triples_in,
)
from kgml.evaluation.values.ranks import ranks_by_frequency, ranks_of
from kgml.evaluation.values.results import MOST_COMMON, Twins, ValuesEvaluation, ranking_of
from kgml.evaluation.values.twins import twins_of
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.messages import KgmlError, Note, option, warn
from kgml.models.predictors import Predictor
from kgml.rdf.paths import Step
from kgml.sources import SourceLike
from kgml.sources.base import Source
from kgml.sources.titles import titled
from kgml.tasks.values import ValuesTask
from kgml.truth.network import Network
from kgml.values.lessons import Lessons, require_fit_for_values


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
    for learner in learners.values():
        require_fit_for_values(learner, task)
    lessons = Lessons(source, task, settings)
    if test is None:
        held_out = share_of(lessons.nodes, lessons.network, task, lessons.entities, folds, seed)
    else:
        held_out = triples_in(test, source)
    entities = entities_asked(source, task, held_out)
    lessons.reach(entities, held_out)
    nodes, whole, notes = lessons.nodes, lessons.network, [*task.notes, *lessons.notes]
    held = {p: narrowed(whole, Step(p), *own) for p, own in links_of(held_out, nodes).items()}
    network = whole.without_all(held)
    true = [
        whole.triples,
        held,
        {} if known is None else links_of(triples_in(known, source), nodes),
    ]
    asked = {
        step: asked_of(links_by(step, held), nodes.find(entities[step]) if task.of_class else None)
        for step in task.steps
    }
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
            np.concatenate(each) for each in zip(*(links_by(step, t) for t in true), strict=True)
        )
        there = np.minimum(starts, ends) >= 0
        answers = incidence(*whole.implied(step, starts[there], ends[there]), (whole.size,) * 2)
        for name, ranker in zip(learners, rankers, strict=True):
            ranks[name].append(ranks_of(ranker, network, asked[step], answers))
            predictors[name].append(ranker.predictor)
        ranks[MOST_COMMON].append(
            ranks_by_frequency(step, network, lessons.entities, asked[step], answers)
        )
    pooled = {name: np.concatenate(own) for name, own in ranks.items()}
    results = tuple(ranking_of(name, own, predictors[name]) for name, own in pooled.items())
    twins = _twins(network, asked, twins_of(source, whole, held, task.steps), pooled, source)
    return ValuesEvaluation(results, tested, twins, tuple(notes))


def _twins(
    network: Network,
    asked: Mapping[Step, Links],
    twins: Mapping[Step, list[Step]],
    ranks: Mapping[str, Floats],
    source: Source,
) -> Twins:
    """The `network` is the one that learners saw, in which a twin's link may be held out too."""
    stating, twinned = Counter[Step](), []
    for step, links in asked.items():
        twinned.append(np.zeros(len(links[0]), bool))
        for twin in twins[step]:
            stated = network.has(twin, *links) & (np.minimum(*links) >= 0)
            twinned[-1] |= stated
            # Where both ways are asked for, a twin is named as it is for the forward one.
            stating[twin.reversed if step.inverse and step.reversed in asked else twin] += (
                stated.sum()
            )
    own = np.concatenate(twinned)
    names = titled(source, (step.predicate for step in +stating), source.names)
    steps = tuple(describe_path((step,), names) for step, count in stating.most_common() if count)
    return Twins(
        steps, int(own.sum()), {n: float((own / each).mean()) for n, each in ranks.items()}
    )
