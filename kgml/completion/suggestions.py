"""The triples that a graph is found to lack."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml._util.progress import track
from kgml._util.text import counted
from kgml.completion.coverage import MIN_COVERED, Coverage, coverage_of
from kgml.export.identity import namespace, part_prefix, values_checksum
from kgml.export.triples import Origin, WeighedTriples
from kgml.export.values import ValuesModel
from kgml.models.applied import Applied
from kgml.models.values import values_of
from kgml.values.explaining import Answer, Explainable
from kgml.values.suggesting import Suggestion, suggested


@dataclass(frozen=True, eq=False, repr=False)
class Completion(WeighedTriples, Explainable):
    """What `complete` returns: suggested triples, the likeliest first."""

    model: ValuesModel
    suggestions: tuple[Suggestion, ...]
    gaps: int  # how often a predicate applies to an entity that has no value of it
    filled: int  # those of them that get one
    applied: Applied
    asked: Ints  # the entities, as its nodes
    min_precision: float | None  # None where the best were asked for

    def __len__(self) -> int:
        return len(self.suggestions)

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.suggestions)

    @property
    def summary(self) -> str:
        text = f"Suggested {counted(len(self), 'triple')}"
        if self.min_precision:
            text += f" at a precision of {self.min_precision:g}"
        if len(self):
            right = np.mean([each.probability for each in self])
            text += f", of which about {right:.0%} should be right"
        if not self.gaps:
            return f"{text}. No entity to which the predicate applies is without a value."
        return f"{text}. Of {counted(self.gaps, 'gap')} with no value, that fills {self.filled:,}."

    def coverage(self) -> Coverage:
        """What the same entities would get at each `min_precision`, down to 0.1."""
        found, gaps = found_for(self.applied, self.asked, MIN_COVERED, None)
        return coverage_of([each.probability for each in found], gaps)

    def answers(self) -> list[Answer]:
        return [
            Answer(each.part, each.object, each.subject, each.probability)
            if values_of(self.model.parts[each.part]).step.inverse
            else Answer(each.part, each.subject, each.object, each.probability)
            for each in self
        ]

    def _origin(self) -> Origin:
        own = namespace(values_checksum(self.model))
        return Origin(
            own, own + "suggestions", self.model.parts[0].names.prefixes, self.applied.source.files
        )


class Found(NamedTuple):
    suggestions: tuple[Suggestion, ...]  # the likeliest first
    gaps: Floats  # for each gap, the probability of its best suggestion, or -1


def found_for(applied: Applied, entities: Ints, least: float, best: int | None) -> Found:
    """By all parts of the model. Both directions of a predicate may find one triple."""
    parts, found, gaps = applied.model.parts, dict[tuple[str, ...], Suggestion](), list[float]()
    for index, part in enumerate(track(parts, "Completing", len(parts))):
        own = dict.fromkeys(applied.nodes.iris_of(applied.gaps(part, entities)), -1.0)
        for each in suggested(applied, part, entities, least, best):
            entity = each.object if values_of(part).step.inverse else each.subject
            if entity in own:
                own[entity] = max(own[entity], each.probability)
            if each[:3] not in found or found[each[:3]].probability < each.probability:
                rule = each.rule and part_prefix(index) + each.rule
                found[each[:3]] = each._replace(rule=rule, part=index)
        gaps += own.values()
    ordered = sorted(found.values(), key=lambda each: -each.probability)
    return Found(tuple(ordered), np.array(gaps))
