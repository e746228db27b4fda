"""Why one entity got its answer: conditions, and the triples that make them true."""

from dataclasses import dataclass, field
from typing import NamedTuple

from kgml._util.text import percent, visible
from kgml.conditions import Condition
from kgml.conditions.wording import describe_path, describe_premise
from kgml.rdf.graph import Triple
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.rdf.paths import Step

NO_REASON = "it is a candidate, though no condition speaks for it"
_LONGEST_TERM = 200  # characters; an abstract would bury the other reasons


class Reason(NamedTuple):
    condition: Condition
    holds: bool
    weight: float | None  # log odds against the runner-up; for a forest, probability gained
    triples: tuple[Triple, ...]  # that make the condition true
    words: str = ""  # what is said in place of the condition, for a number or a trait


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why an entity got its label or a value. It displays in words."""

    entity: str
    label: Label
    probability: float
    reasons: tuple[Reason, ...]  # a tree's path from the root, or else the weightiest first
    names: Names = field(default_factory=Names, compare=False, repr=False)
    step: Step | None = None  # from the entity to a value, which is then the label
    interval: str = ""  # of a number, in words

    def __repr__(self) -> str:
        link = describe_path((self.step,), self.names) if self.step else "is"
        given = self.label.shown(self.names) if self.label or not self.step else "(nothing)"
        answer = f"{self.names.show(self.entity)} {link} {given}"
        lines = [
            f"{answer} ({self.interval or percent(self.probability)})",
            *(f"  {line}" for line in self.lines()),
        ]
        return "\n".join(map(visible, lines))

    def lines(self, names: Names | None = None) -> list[str]:
        """The reasons in words, with their triples indented below them."""
        names = names or self.names

        def show(term: str) -> str:
            text = names.show(term)
            return text if len(text) <= _LONGEST_TERM else text[:_LONGEST_TERM] + "..."

        lines = []
        for condition, holds, weight, triples, words in self.reasons:
            weighed = "" if weight is None else f"{weight:+.3g} for {self.label.shown(names)}: "
            lines.append(words or weighed + describe_premise(condition, holds, names))
            lines += ["  " + " ".join(map(show, triple)) for triple in triples]
        if self.step and not lines:
            return [
                NO_REASON if self.label else "the predicate does not apply, or it has no candidate"
            ]
        if self.interval and not lines:
            return ["no condition moves it from the usual value"]
        return lines or ["no condition speaks for this label; it is the model's default"]
