"""A task of values on a source, ready for learners: what `learn` and `evaluate` share."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from itertools import chain
from typing import Self

import numpy as np

from kgml._util.arrays import NONE, Ints, distinct
from kgml._util.checks import require_jobs
from kgml._util.parallel import run_each
from kgml._util.progress import stage, track
from kgml.conditions import AtLeast
from kgml.features.budget import LinkBudget, refusal_note
from kgml.features.candidates.paths import examples_in
from kgml.features.leaks.guard import Patterns, readable_predicates
from kgml.features.leaks.unwanted import require_predicates
from kgml.features.settings import FeatureSettings
from kgml.learners.base import Learner
from kgml.learners.trees.tree import DecisionTree
from kgml.messages import KgmlError, Note, Topic, learner_option, option, warn
from kgml.models.applicability import read_traits
from kgml.models.ranking import Ranker
from kgml.rdf.paths import Step
from kgml.sources.base import ANY_LINK, EVERY_STEP, Source, sampled
from kgml.tasks.gaps import Hiding, Rounds
from kgml.tasks.values import ValuesTask, refuse_for_values
from kgml.truth.candidates import Steps
from kgml.truth.network import Network
from kgml.truth.nodes import Nodes
from kgml.truth.reading import Reading
from kgml.truth.taxonomy import following, hierarchy_of
from kgml.values.fitting import Offer, fit_rankers, offer_of
from kgml.values.survey import Routes, Survey

Triples = Mapping[str, tuple[Sequence[str], Sequence[str]]]  # subjects and objects, by predicate
_MIN_PEERS, _MAX_PEERS = 2000, 100_000
_MAX_ENTITIES = 20_000  # that are learned from; no more are ever asked about


class Lessons:
    """`nodes`, `network` and `entities` are all of a file. Of any other source they are what has
    been read, so `peers` and `reach` number them anew."""

    def __init__(self, source: Source, task: ValuesTask, settings: FeatureSettings) -> None:
        refuse_for_values(
            hierarchies=settings.hierarchies or None, hypernyms=settings.hypernyms or None
        )
        if settings.depth > 2:
            raise KgmlError(
                "A path to a value has one step more than the depth, and at most three. Give ",
                option("depth"),
                " as 1 or 2.",
            )
        if len(task.steps) == 1:  # a sample for several would leave the rare ones with nothing
            task = replace(task, entities=tuple(sampled(task.entities, _MAX_ENTITIES)))
        self.source, self._task, self._longest = source, task, settings.depth + 1
        # One predicate's gaps are often whole entities. Across a graph, they are single links.
        self._hiding = Hiding.TRIPLES | Hiding.ENTITIES if len(task.steps) == 1 else Hiding.TRIPLES
        targets, step = {step.predicate for step in task.steps}, task.steps[0]
        self._readable = readable_predicates(source, settings, targets)
        self.hierarchy = hierarchy_of(source, step)  # types are never one of several targets
        self._budget = LinkBudget(settings, len(task.entities))
        self.reading: Reading | None = Reading(source, self.hierarchy, self._readable)
        self.offers: dict[Step, Offer] = {}
        self.notes: list[Note] = []
        # Of an endpoint or a snapshot, only reading shows what a name or a `*` matches.
        sure = [p for p in settings.exclude if source.is_whole or Patterns([p], source).exact]
        self._unchecked = [pattern for pattern in settings.exclude if pattern not in sure]
        warn(*require_predicates(source, sure))
        if source.is_whole:
            self.nodes = Nodes(source)
            network = self.nodes.network(self._readable)
            self.network = following(self.hierarchy, step.predicate, network, self.nodes)
            every = self.nodes.ids(np.arange(self.network.size))
            if _is_ample(self._budget, self.network) and not source.crowded(every).any():
                self.reading = None
        if self.reading:
            entities = source.locate(task.entities)
            self.reading.targets((entities, step) for step in task.steps)
        self.renumber()
        if not len(self.entities) or not targets <= self.network.triples.keys():
            raise KgmlError(
                f"{source.name} lacks the task's triples. Make the task on this source."
            )

    def peers(self) -> Ints:
        """A sample of the task's class, or else of all IRIs, whether or not they have a value.

        The network has their degrees by the targets. With no class, it has all, and their types.
        """
        source, task, reading = self.source, self._task, self.reading
        if task.of_class:
            iris = source.select(
                task.of_class, None, max(2 * len(task.entities), _MIN_PEERS)
            ).entities
        else:
            iris = source.select(None, ANY_LINK, min(self._budget.max_nodes, _MAX_PEERS)).entities
        if reading:
            ids = reading.meet(iris, present=True)
            if not task.of_class:
                reading.count(ids, np.full(len(ids), EVERY_STEP))
                reading.take([(ids, Step(source.profile.type_predicate))])
            if task.of_class or self.hierarchy:
                reading.measure(*reading.adjacencies((ids, step) for step in task.steps))
            self.renumber()
        return self.nodes.find(iris)

    def reach(self, asked: Mapping[Step, Sequence[str]], held_out: Triples | None = None) -> None:
        """Choose each step's paths, and read them for the task's entities and the `asked` ones.

        The `held_out` triples have no part in the choice. They are read, to be hidden.
        """
        if not (reading := self.reading):
            return
        source, steps, held_out = self.source, self._task.steps, held_out or {}
        reading.held_out = max(
            (max(Counter(own).values(), default=0) for pair in held_out.values() for own in pair),
            default=0,
        )
        others = {step: source.locate(asked.get(step, ())) for step in steps}
        own = source.locate(self._task.entities)
        held = [(source.locate(s), Step(p)) for p, (s, _) in held_out.items() if self._readable(p)]
        reading.targets([*((ids, step) for step, ids in others.items()), *held])
        reading.meet(sorted(set().union(*asked.values(), *chain(*held_out.values()))))
        # Whether the target is symmetric bears on its precision.
        reading.returns([(np.append(own, ids), s) for s, ids in others.items()], self._budget.hub)
        self._survey(reading, held_out, np.concatenate([own, *others.values()]))
        nodes, network, entities = self._read(reading, held_out)
        for done, step in enumerate(track(steps, "Following paths", len(steps))):
            self._budget.share(len(steps) - done)
            starts, values = (nodes.ids(each) for each in _own_values(network, step, entities))
            starts = distinct(np.append(starts, others[step]))
            values = np.append(values, reading.ends(others[step], step))
            routes = Routes(reading, self._budget, step, starts, distinct(values))
            rounds = Rounds(network, step, entities, self._hiding)
            paths, counted, compared = offer_of(rounds, self._longest, routes.fits)
            compared = routes.comparable(compared)
            self.offers[step] = Offer(paths, list(filter(routes.counts, counted)), compared)
        if refused := list(dict.fromkeys(self._budget.refused)):
            at_hubs = len(refused) * (self._budget.at_hubs == len(self._budget.refused))
            self.notes.append(refusal_note(source, len(refused), refused[:4], at_hubs))
        if not self._budget.surveyed_all:
            fact = "The paths were found from part of the links, so some may have been missed."
            self.notes.append(Note(fact, "Raise ", option("budget"), ".", topic=Topic.LEFT_OUT))
        warn(*require_predicates(source, self._unchecked), *self.notes)
        self.renumber()

    def follows(
        self, step: Step, path: Steps, iris: Sequence[str], traits: Sequence[AtLeast]
    ) -> bool:
        """Read one more path from some IRIs, and their traits, if the budget allows. `renumber`
        then puts them in the network."""
        if not self.reading:
            return True
        starts = self.reading.meet(iris, present=True)
        if fits := Routes(self.reading, self._budget, step, starts, NONE).reads(path):
            read_traits(self.reading, starts, traits)
        return fits

    def _survey(self, reading: Reading, held_out: Triples, asked: Ints) -> None:
        """Read around the triples that paths will be found from, and count all the links of
        the entities and their values."""
        nodes, network, entities = self._read(reading, held_out)
        starts, ends, values = [NONE], [NONE], [NONE]
        for step in self._task.steps:
            values.append(_own_values(network, step, entities)[1])
            for _, entity, value in examples_in(Rounds(network, step, entities, self._hiding)):
                starts.append(entity)
                ends.append(value)
        near, far = (distinct(nodes.ids(np.concatenate(each))) for each in (starts, ends))
        survey = Survey(reading, self._budget, self._readable)
        with stage("Looking for paths"):
            survey.between(near, far, self._task.steps, self._longest)
            survey.count_all(
                distinct(np.append(asked[asked >= 0], nodes.ids(np.concatenate(values))))
            )

    def _read(self, reading: Reading, held_out: Triples) -> tuple[Nodes, Network, Ints]:
        """What has been read, less the held-out triples, and the task's entities in it."""
        nodes, network = reading.network(self._readable)
        held = {p: (nodes.find(own), nodes.find(ends)) for p, (own, ends) in held_out.items()}
        return nodes, network.without_all(held), nodes.find(self._task.entities)

    def renumber(self) -> None:
        if self.reading and not self.source.is_whole:
            self.nodes, self.network = self.reading.network(self._readable)
        self.entities = self._all_entities = self.nodes.among(self._task.entities)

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
            require_fit_for_values(learner, self._task)
        assert self.offers or self.source.is_whole, "the paths are read by `reach`"
        lesson = network, self.entities, self._all_entities, learners, self._hiding, self._longest
        calls = ((*lesson, step, self.offers.get(step)) for step in steps)
        return track(run_each(_fitted, calls, jobs, len(steps)), "Learning values", len(steps))


def _fitted(
    network: Network,
    entities: Ints,
    all_entities: Ints,
    learners: Sequence[Learner],
    hiding: Hiding,
    longest: int,
    step: Step,
    offer: Offer | None,
) -> list[Ranker]:
    """Half of the entities are offered what all are, since only that has been read."""
    of_all = Rounds(network, step, all_entities, hiding)
    own = of_all if len(entities) == len(all_entities) else Rounds(network, step, entities, hiding)
    return fit_rankers(own, learners, offer or offer_of(of_all, longest), Hiding.ENTITIES in hiding)


def _own_values(network: Network, step: Step, entities: Ints) -> tuple[Ints, Ints]:
    starts, ends = network.implied(step, *network.values(step))
    own = np.isin(starts, entities)
    return starts[own], ends[own]


def _is_ample(budget: LinkBudget, network: Network) -> bool:
    sizes = {step: len(network.pairs(step)[0]) for step in network.steps}
    most = (int(network.degrees(step).max()) for step in sizes if sizes[step] > budget.hub)
    return budget.is_ample(network.size, sum(sizes.values()), max(most, default=0))


def require_fit_for_values(learner: Learner, task: ValuesTask) -> None:
    if learner.name not in ("tree", "id3", "c45", "bayes", "boosted", "majority"):
        raise KgmlError(
            f"{learner.name} needs one label an entity, and the task is of values, which tree,"
            " boosted and bayes learn. ",
            *task.way_out,
        )
    if not isinstance(learner, DecisionTree):
        return
    if learner.class_weight or learner.pruning not in ("error", "none"):
        name = "class_weight" if learner.class_weight else "pruning"
        raise KgmlError(learner_option(name), " does not go with a target of values. Leave it out.")
