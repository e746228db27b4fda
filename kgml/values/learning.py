"""From a task of values to a model: for each predicate a predictor, a domain and its precision."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kgml._util.arrays import distinct
from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.features.candidates.domain import Domains
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.models.learned import Learned, Run
from kgml.models.ranking import Ranker
from kgml.models.values import OnNetwork, values_of
from kgml.sources.base import Source
from kgml.tasks.entities import class_scope
from kgml.tasks.target import Domain, Values
from kgml.tasks.values import ValuesTask
from kgml.values.lessons import Lessons
from kgml.values.precision import MAX_ASKED, measured
from kgml.values.rules import with_rules


def learn_values(
    source: Source,
    task: ValuesTask,
    learner: Learner,
    settings: FeatureSettings,
    run: Run,
    jobs: int,
) -> list[Learned]:
    """A part of the model for each step of the task."""
    lessons, parts = Lessons(source, task, settings), []
    nodes, network = lessons.nodes, lessons.network
    scope = class_scope(source, task.of_class) if task.of_class else None
    domains = Domains(network, source.profile.type_predicate, nodes.iris)
    rankers = _fitted(lessons, learner, jobs)
    for step, predictor, common in rankers:
        target = Values(step, tuple(nodes.iris_of(common)), Domain() if scope else domains.of(step))
        target = replace(target, hierarchy=lessons.hierarchy)
        entities = int(np.isin(distinct(network.values(step)[0]), lessons.entities).sum())
        parts.append(Learned(target, predictor, scope=scope, run=replace(run, entities=entities)))
    on = OnNetwork(source, nodes, network)
    parts = with_rules(parts, rankers, on, lessons.entities, jobs)
    # Only the default tree pays for its conditions. Others are measured on unseen entities.
    if learner.name != "tree":
        taught, lessons = lessons.halves()
        rankers = _fitted(taught, learner, jobs)
    return _measured(parts, rankers, lessons, on, jobs)


def _fitted(lessons: Lessons, learner: Learner, jobs: int) -> list[Ranker]:
    return [ranker for (ranker,) in lessons.fitted(lessons.network, [learner], jobs)]


def _measured(
    parts: Sequence[Learned], rankers: Sequence[Ranker], lessons: Lessons, on: OnNetwork, jobs: int
) -> list[Learned]:
    calls = (
        (ranker, on.network, lessons.entities, on.lacking(part, MAX_ASKED))
        for ranker, part in zip(rankers, parts, strict=True)
    )
    found = run_each(measured, calls, jobs if len(parts) > 1 else 1)
    return [
        replace(part, target=replace(values_of(part), precisions=own[:2], by_place=own[2:]))
        for own, part in zip(track(found, "Measuring precision", len(parts)), parts, strict=True)
    ]
