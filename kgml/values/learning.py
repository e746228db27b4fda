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
from kgml.models.applicability import Lacking, OnNetwork
from kgml.models.learned import Learned, Run
from kgml.models.ranking import Ranker
from kgml.models.trees import Node, Tree
from kgml.models.values import values_of
from kgml.sources.base import Source
from kgml.tasks.entities import class_scope
from kgml.tasks.target import Domain, Values
from kgml.tasks.values import ValuesTask
from kgml.values.chains import with_chains
from kgml.values.lessons import Lessons, require_fit_for_values
from kgml.values.precision import MAX_ASKED, measured, measured_apart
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
    require_fit_for_values(learner, task)
    lessons, parts, lacking = prepared(source, task, settings)
    nodes, network = lessons.nodes, lessons.network
    rankers, run = _fitted(lessons, learner, jobs), replace(run, notes=(*run.notes, *lessons.notes))
    for i, (step, predictor, common, _) in enumerate(rankers):
        target = replace(values_of(parts[i]), common=tuple(nodes.iris_of(common)))
        entities = int(np.isin(distinct(network.values(step)[0]), lessons.entities).sum())
        own = replace(run, entities=entities)
        parts[i] = replace(parts[i], target=target, predictor=predictor, run=own)
    parts = with_rules(parts, rankers, network, lessons.entities, jobs)
    return with_chains(_measured(parts, rankers, learner, lessons, lacking, jobs), lessons, jobs)


def prepared(
    source: Source, task: ValuesTask, settings: FeatureSettings
) -> tuple[Lessons, list[Learned], list[Lacking]]:
    """Read all that any learner needs. For each step: a part of a model that knows only whom it
    applies to, and some of those that have no value."""
    lessons, parts = Lessons(source, task, settings), []
    peers = lessons.peers()
    on = OnNetwork(source, lessons.nodes, lessons.network)
    scope = class_scope(source, task.of_class) if task.of_class else None
    domains = (
        None if scope else Domains(on.network, source.profile.type_predicate, on.nodes.iris, peers)
    )
    for step in task.steps:
        domain = domains.of(step) if domains else Domain()
        target = Values(step, (), domain, hierarchy=lessons.hierarchy)
        parts.append(Learned(target, Tree((Node((0, 0)),)), scope=scope))
    lacking = [on.lacking(part, peers, MAX_ASKED) for part in parts]
    iris = [on.nodes.iris_of(each.entities) for each in lacking]
    lessons.reach(dict(zip(task.steps, iris, strict=True)))
    renumbered = zip(map(lessons.nodes.find, iris), lacking, strict=True)
    return lessons, parts, [Lacking(entities, own.weight) for entities, own in renumbered]


def _fitted(lessons: Lessons, learner: Learner, jobs: int) -> list[Ranker]:
    return [ranker for (ranker,) in lessons.fitted(lessons.network, [learner], jobs)]


def _measured(
    parts: Sequence[Learned],
    rankers: Sequence[Ranker],
    learner: Learner,
    lessons: Lessons,
    lacking: Sequence[Lacking],
    jobs: int,
) -> list[Learned]:
    network = lessons.network
    if learner.name == "tree":  # only the default tree pays for its conditions
        calls = (
            (r, network, lessons.entities, own) for r, own in zip(rankers, lacking, strict=True)
        )
        found = run_each(measured, calls, jobs, len(parts))
    else:
        taught, tested = lessons.halves()
        each = zip(_fitted(taught, learner, jobs), lacking, rankers, strict=True)
        apart = ((stand_in, network, tested.entities, own, r) for stand_in, own, r in each)
        found = run_each(measured_apart, apart, jobs, len(parts))
    return [
        replace(part, target=replace(values_of(part), **own._asdict()))
        for own, part in zip(track(found, "Measuring precision", len(parts)), parts, strict=True)
    ]
