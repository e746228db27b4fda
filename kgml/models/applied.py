"""A model of values on a source, which reads what the model tests."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from kgml._util.progress import stage
from kgml.conditions.candidates import Measure
from kgml.conditions.reads import steps_of
from kgml.messages import KgmlError, Note, some_of, warn
from kgml.models.alignment import in_words_of, with_prefixes_of
from kgml.models.applicability import OnNetwork, likely_entities, read_traits, signs_of
from kgml.models.learned import Learned, LearnedValues
from kgml.models.ranking import Ranker
from kgml.models.values import stratum_links, traits_of, values_of, values_requirements
from kgml.rdf.names import is_code
from kgml.rdf.paths import Step
from kgml.sources import SourceLike
from kgml.sources.presence import check_present
from kgml.sources.titles import in_message
from kgml.tasks.entities import Entities, at_most, select_entities
from kgml.truth import require_hierarchy
from kgml.truth.network import Network
from kgml.truth.nodes import Nodes
from kgml.truth.reading import Reading
from kgml.truth.taxonomy import following


class Applied(OnNetwork):
    """A model of values on a source.

    Of an endpoint or a snapshot, `nodes` and `network` hold only the ways of the entities that were
    given to `chosen` or to `read`, each of which numbers the nodes anew.
    """

    def __init__(self, model: LearnedValues, source: SourceLike) -> None:
        source = with_prefixes_of(model.parts[0], source)
        self.source, self.model = source, model = in_words_of(source, model, values_requirements)
        target = values_of(model.parts[0])
        tested = steps_of(*(each for part in model.parts for each in part.predictor.conditions))
        read = {step.predicate for step in tested if isinstance(step, Step)}
        self._needed = read | {values_of(part).predicate for part in model.parts}
        require_hierarchy(target.hierarchy, source)
        self.reading = None if source.is_whole else Reading(source, target.hierarchy)
        if self.reading:
            self.renumber()
            there = set(filter(source.has_predicate, sorted(read)))
        else:
            self.nodes = Nodes(source)
            self.network = self.network_of(self._needed.__contains__)
            there = set(self.network.triples)
        own = {i: t for part in model.parts for i, t in part.names.titles.items() if is_code(i)}
        if lacking := sorted(map(replace(source.names, titles=own).show, read - there)):
            fact = f"The model follows {some_of(lacking)}, by which {source.name} links nothing."
            if len(lacking) == len(read):
                raise KgmlError(f"{fact} Give a graph like the one that it was learned from.")
            warn(Note(fact))

    def read(self, entities: Sequence[str], values: Sequence[str] = ()) -> None:
        """Read all that the model tests of the entities, with these `values` as candidates too.

        No limit cuts that, since a prediction must not depend on one. A server's may refuse it.
        """
        if not (reading := self.reading):
            return
        with stage("Following paths"):
            ids, given = reading.meet(entities), reading.meet(values)
            read_traits(reading, ids, [c for part in self.model.parts for c in traits_of(part)])
            reading.targets((ids, values_of(part).step) for part in self.model.parts)
            for part in self.model.parts:
                target, ranker = values_of(part), self.ranker(part)
                common = reading.meet(target.common, by=target.step.reversed)
                counted = [c.path[0] for c in ranker.conditions if c.measure == Measure.VALUE_LINKS]
                own = reading.ends(ids, target.step)  # candidates too, once they are hidden
                offered = np.concatenate(
                    [common, given, own, reading.similar(ids, target.step, ranker.compared)]
                )
                reading.ways(ids, target.step, ranker.paths, counted, offered)
            self.renumber()

    def renumber(self) -> None:
        """Put all that has been read in the network."""
        if self.reading:
            self.nodes, self.network = self.reading.network(self._needed.__contains__)

    def network_of(self, wanted: Callable[[str], bool]) -> Network:
        """With the same numbers, and other predicates."""
        if self.reading:
            return self.reading.network(wanted)[1]
        target = values_of(self.model.parts[0])
        return following(target.hierarchy, target.predicate, self.nodes.network(wanted), self.nodes)

    def require_triples(self) -> None:
        """Refuse a snapshot from which an outside engine would count too few links."""
        asked = ((*traits_of(part), *stratum_links(part)) for part in self.model.parts)
        traits = steps_of(*chain(*asked))
        named = self._needed | {step.predicate for step in traits if isinstance(step, Step)}
        if (pulled := self.source.pulled) and (
            lacking := sorted(filter(pulled.only_counts, named))
        ):
            raise KgmlError(
                f"The snapshot has only counts for some links by"
                f" {in_message(self.source, lacking[0])},"
                " which another engine can't read. Use the original source."
            )

    def ranker(self, part: Learned) -> Ranker:
        target = values_of(part)
        return Ranker(target.step, part.predictor, self.nodes.among(target.common))

    def chosen(
        self, entities: Entities | None, of_class: str | None, sample: int | None
    ) -> list[str]:
        """As `listed`, and with their ways read."""
        self.read(listed := self.listed(entities, of_class, sample))
        return listed

    def listed(
        self, entities: Entities | None, of_class: str | None, sample: int | None
    ) -> list[str]:
        """Those that are given or in the class, or else all to which a predicate applies."""
        if entities is None and not of_class:
            return at_most(self._all_that_apply(), sample)
        listed = select_entities(self.source, entities, of_class=of_class, sample=sample)
        warn(*check_present(self.source, listed))
        return listed

    def _all_that_apply(self) -> list[str]:
        if reading := self.reading:
            parts = self.model.parts
            listed = likely_entities(self.source, [c for part in parts for c in signs_of(part)])
            ids = reading.meet(listed, present=True)
            read_traits(reading, ids, [each for part in parts for each in traits_of(part)])
            reading.measure(*reading.adjacencies((ids, values_of(part).step) for part in parts))
            self.renumber()
            every = self.nodes.find(listed)
        else:
            every = np.arange(self.network.named)
        applies = np.any([self.applies(part, every) for part in self.model.parts], axis=0)
        return self.nodes.iris_of(every[applies])
