"""The triples that a graph is found to lack."""

from collections.abc import Iterator
from dataclasses import dataclass

from kgml._util.text import counted
from kgml.export.identity import namespace, values_checksum
from kgml.export.triples import Origin, WeighedTriples
from kgml.export.values import ValuesModel
from kgml.models.values import Applied, values_of
from kgml.values.explaining import Answer, Explainable
from kgml.values.suggesting import Suggestion


@dataclass(frozen=True, eq=False, repr=False)
class Completion(WeighedTriples, Explainable):
    """What `complete` returns: suggested triples, the likeliest first."""

    model: ValuesModel
    suggestions: tuple[Suggestion, ...]
    gaps: int  # how often a predicate applies to an entity that has no value of it
    filled: int  # those of them that get one
    applied: Applied

    def __len__(self) -> int:
        return len(self.suggestions)

    def __iter__(self) -> Iterator[Suggestion]:
        return iter(self.suggestions)

    @property
    def summary(self) -> str:
        text = f"Suggested {counted(len(self), 'triple')}"
        if len(self):
            right = sum(each.probability for each in self) / len(self)
            text += (
                f", of which about {right:.0%} should be right if their entities do lack a value"
            )
        if not self.gaps:
            return f"{text}. No entity to which the predicate applies is without a value."
        return f"{text}. Of {counted(self.gaps, 'gap')} with no value, that fills {self.filled:,}."

    def answers(self) -> list[Answer]:
        return [
            Answer(each.part, each.object, each.subject, each.probability)
            if values_of(self.model.parts[each.part]).step.inverse
            else Answer(each.part, each.subject, each.object, each.probability)
            for each in self
        ]

    def _origin(self) -> Origin:
        own = namespace(values_checksum(self.model))
        return Origin(own, own + "suggestions", self.model.parts[0].names.prefixes)
