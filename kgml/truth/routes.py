"""Following all that brings a step's candidates, for as many entities as there is room for."""

from collections.abc import Sequence

from kgml._util.arrays import Ints
from kgml.conditions.candidates import Measure
from kgml.rdf.paths import Step
from kgml.truth.best_traits import BestTraits
from kgml.truth.network import Network
from kgml.truth.reach import Reach, Room, onward, themselves
from kgml.truth.shortcuts import is_shorter, twice_onward
from kgml.truth.similarity import similar

Route = tuple[Step, ...] | Measure  # a path, or a measure that compares entities


class Walker:
    def __init__(
        self,
        network: Network,
        target: Step,
        paths: Sequence[tuple[Step, ...]],
        compared: tuple[Step, ...],
    ) -> None:
        self.network, self.target, self.room = network, target, Room(network)
        self._paths, self._compared = paths, compared
        self.hidden = target if network.afresh else None
        self.best = BestTraits(network, target, compared) if compared else None

    def follow(self, entities: Ints) -> tuple[Ints, dict[Route, Reach]]:
        """The first few of the entities, and what they reach by each route."""
        network, room = self.network, self.room
        assert 0 <= entities.min() <= entities.max() < network.size, "the loops check no index"
        walked: dict[tuple[Step, ...], Reach] = {(): themselves(entities)}

        def kept(reach: Reach) -> Reach:
            nonlocal entities
            entities = entities[: reach.entities]
            return reach

        def along(path: tuple[Step, ...]) -> Reach:
            if path not in walked:
                walked[path] = kept(by_shortcut(path) or by_last_step(path))
            return walked[path]

        def by_last_step(path: tuple[Step, ...]) -> Reach:
            before = along(path[:-1])
            return onward(network, path[-1], entities, before, room, path[-1] == self.hidden)

        def by_shortcut(path: tuple[Step, ...]) -> Reach | None:
            if len(path) < 3 or self.hidden in path[-2:]:
                return None
            before = along(path[:-2]).of_first(len(entities))
            if not is_shorter(network, before, *path[-2:]):
                return None
            return twice_onward(network, path[-2], path[-1], entities, before, room)

        reached: dict[Route, Reach] = {path: along(path) for path in self._paths}
        walked.clear()
        if self.best:
            others = kept(similar(network, self.target, self._compared, entities, room))
            reached[Measure.SIMILAR] = kept(onward(network, self.target, entities, others, room))
            reached[Measure.TRAIT] = kept(self.best.shares(entities, room))
        return entities, reached
