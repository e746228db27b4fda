"""A task of values on a source, ready for learners: what `learn` and `evaluate` share."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Self

import numpy as np

from kgml._util.checks import require_jobs
from kgml._util.parallel import run_each
from kgml._util.progress import track
from kgml.features.leaks.restatements import readable_predicates
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.learners.trees.tree import DecisionTree
from kgml.messages import KgmlError, learner_option, option
from kgml.models.ranking import Ranker
from kgml.sources.base import Source
from kgml.tasks.gaps import Hiding
from kgml.tasks.values import ValuesTask, refuse_for_values
from kgml.truth.network import Network, Nodes
from kgml.truth.taxonomy import following, hierarchy_of
from kgml.values.fitting import fit_rankers


class Lessons:
    def __init__(self, source: Source, task: ValuesTask, settings: FeatureSettings) -> None:
        refuse_for_values(
            budget=settings.budget,
            hierarchies=settings.hierarchies or None,
            hypernyms=settings.hypernyms or None,
        )
        if settings.depth > 2:
            raise KgmlError(
                "A path to a value has one step more than the depth, and at most three. Give ",
                option("depth"),
                " as 1 or 2.",
            )
        self._task, self._longest, self.nodes = task, settings.depth + 1, Nodes(source)
        targets = {step.predicate for step in task.steps}
        self.network = self.nodes.network(
            readable_predicates(source, settings, targets).__contains__
        )
        step = task.steps[0]  # types are never one of several targets
        self.hierarchy = hierarchy_of(source, step)
        self.network = following(self.hierarchy, step.predicate, self.network, self.nodes)
        self.entities = self.nodes.find(list(task.entities))
        if (self.entities < 0).all() or not targets <= self.network.triples.keys():
            raise KgmlError(
                f"{source.name} lacks the task's triples. Make the task on this source."
            )

    def halves(self) -> tuple[Self, Self]:
        """The same task, for each of two random halves of its entities."""
        halves, order = (
            (copy(self), copy(self)),
            np.random.default_rng(0).permutation(self.entities),
        )
        halves[0].entities, halves[1].entities = np.sort(order[::2]), np.sort(order[1::2])
        return halves

    def fitted(
        self, network: Network, learners: Sequence[Learner], jobs: int
    ) -> Iterator[list[Ranker]]:
        """For each step of the task, a ranker of each learner."""
        require_jobs(jobs)
        steps = self._task.steps
        for learner in learners:
            _require_fit_for_values(learner, self._task)
        # One predicate's gaps are often whole entities. Across a graph, they are single links.
        hiding = Hiding.TRIPLES | Hiding.ENTITIES if len(steps) == 1 else Hiding.TRIPLES
        calls = ((network, step, self.entities, learners, hiding, self._longest) for step in steps)
        return track(
            run_each(fit_rankers, calls, jobs if len(steps) > 1 else 1),
            "Learning values",
            len(steps),
        )


def _require_fit_for_values(learner: Learner, task: ValuesTask) -> None:
    if learner.name not in ("tree", "id3", "c45", "bayes", "majority"):
        raise KgmlError(
            f"{learner.name} needs one label an entity, and the task is of values, which tree and"
            " bayes learn. ",
            *task.way_out,
        )
    if not isinstance(learner, DecisionTree):
        return
    if learner.class_weight or learner.pruning not in ("error", "none"):
        name = "class_weight" if learner.class_weight else "pruning"
        raise KgmlError(learner_option(name), " does not go with a target of values. Leave it out.")
