"""Triples, each with how believable the rest of the graph makes it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kgml._util.checks import require_integer
from kgml._util.text import counted
from kgml.export.triples import Origin, WeighedTriples
from kgml.models.explanations import Explanation
from kgml.sources.runs import one_run


class Finding(NamedTuple):
    subject: str
    predicate: str
    object: str
    probability: float
    reason: str
    expected: str  # the likeliest value with the triple hidden, which may be its own; or empty
    expected_probability: float  # as the model gives it
    rule: str  # the name of a tree's leaf in the model file


Explainer = Callable[[Sequence[Finding]], list[Explanation]]


@dataclass(frozen=True, eq=False, repr=False)
class Audit(WeighedTriples):
    """What `audit` returns: triples, the least believable first."""

    findings: tuple[Finding, ...]
    _came_from: Origin
    _explainer: Explainer
    _judged: tuple[Finding, ...]  # more than the findings, after `first`

    @classmethod
    def of(cls, findings: Iterable[Finding], origin: Origin, explainer: Explainer) -> "Audit":
        ordered = tuple(sorted(findings, key=lambda each: (each.probability, each[:3])))
        return cls(ordered, origin, explainer, ordered)

    def __len__(self) -> int:
        return len(self.findings)

    def __iter__(self) -> Iterator[Finding]:
        return iter(self.findings)

    @property
    def summary(self) -> str:
        doubted = sum(each.probability < 0.1 for each in self._judged)
        judged = counted(len(self._judged), "triple")
        return f"Judged {judged}: {doubted:,} with a probability below 0.1"

    def first(self, most: int) -> "Audit":
        """So many of the least believable."""
        require_integer("The number of triples", most, least=1)
        return Audit(self.findings[:most], self._came_from, self._explainer, self._judged)

    @one_run()
    def explain(self) -> list[Explanation]:
        """For each finding, why its `expected` value is expected, with the triples behind that."""
        return self._explainer(self.findings)

    def _origin(self) -> Origin:
        return self._came_from

    def _columns(self) -> dict[str, Sequence[Any]]:
        return super()._columns() | {"expected": [each.expected for each in self]}
