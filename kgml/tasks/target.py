"""What is to be predicted. A task has a target, and so has the model that is learned from it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

import numpy as np

from kgml._util.arrays import Floats, Ints
from kgml.conditions import AtLeast
from kgml.conditions.reads import iris_of
from kgml.messages import KgmlError
from kgml.rdf.amounts import Amount, amount_term, amount_text, scale_of, written_as
from kgml.rdf.labels import Label
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.paths import Hierarchy, Step
from kgml.sources.text.quantities import Form
from kgml.tasks.precision import Precision, Stratum


@dataclass(frozen=True)
class Classes:
    """One label for each entity."""

    labels: tuple[Label, ...]  # distinct and sorted
    predicate: str | None = None  # that holds them in the graph, and that no feature may read

    @property
    def iris(self) -> list[str]:
        """Those that a reader of the model sees."""
        labels = (str(label) for label in self.labels if label.is_iri)
        return [*labels, *filter(None, [self.predicate])]

    def encode(self, labels: Sequence[Label]) -> Ints:
        """Each label's position, which is all that a learner sees of it."""
        if len(self.labels) < 2:
            found = f"Every entity has the label {labels[0]}" if labels else "There are no entities"
            raise KgmlError(
                f"{found}, so there is nothing to learn. Choose a task with two labels."
            )
        position = {label: i for i, label in enumerate(self.labels)}
        return np.fromiter(map(position.__getitem__, labels), np.int64, len(labels))


@dataclass(frozen=True)
class Number:
    """One number or date for each entity. It is held as an amount, so a date is in years."""

    datatype: str  # in which answers are given; it tells their scale too
    predicate: str | None = None  # that holds them in the graph

    @property
    def labels(self) -> tuple[Label, ...]:
        return ()

    @property
    def scale(self) -> str:
        return scale_of(self.datatype)

    @property
    def noun(self) -> str:
        return "date" if self.scale == DATE else "number"

    @property
    def unit(self) -> str | None:
        return None if self.scale in (NUMBER, DATE) else self.scale

    @property
    def iris(self) -> list[str]:
        """Those that a reader of the model sees."""
        return list(filter(None, [self.predicate, self.unit]))

    def text(self, amount: float) -> str:
        return amount_text(amount, self.datatype)

    def answer(self, amount: float) -> Amount:
        """In the target's own datatype, unless that is such as xsd:byte and may not hold it."""
        datatype = self.datatype
        fits = datatype.endswith("#nonNegativeInteger") and amount >= 0
        term = amount_term(amount, datatype if fits else written_as(datatype))
        return Amount.stated(self.text(amount), term)

    def shown(self, amounts: Floats) -> list[float] | list[str]:
        """For a column of a table: numbers as they are, and dates as text."""
        listed: list[float] = amounts.tolist()
        return list(map(self.text, listed)) if self.scale == DATE else listed


TRUTH_LABELS = (Label("false"), Label("true"))


class Domain(NamedTuple):
    """The entities that a predicate applies to: those that have it, and those like them.

    An entity is like them if any of the signs is true of it, and none of the bars.
    """

    signs: tuple[AtLeast, ...] = ()
    bars: tuple[AtLeast, ...] = ()


@dataclass(frozen=True)
class Values:
    """Any number of IRIs for each entity, by one step. A row is an entity and a candidate value."""

    step: Step
    common: tuple[str, ...] = ()  # candidates for every entity, beside those that paths lead to
    domain: Domain = field(default_factory=Domain)
    # For entities whose values are all missing, and for those that have some.
    precisions: tuple[Precision, Precision] = (Precision(), Precision())
    hierarchy: Hierarchy = ()  # for types: an entity has the classes that this leads up to, too
    # For the best candidate of an entity that has no value, and for its others.
    by_place: tuple[Precision, Precision] = (Precision(), Precision())
    strata: tuple[Stratum, ...] = (Stratum(),)

    def precision(self, stratum: Stratum | None) -> Precision:
        """For the entities of a stratum, or else for those that have values."""
        return self.precisions[0].times(stratum.discount) if stratum else self.precisions[1]

    @property
    def labels(self) -> tuple[Label, ...]:
        return TRUTH_LABELS

    @property
    def predicate(self) -> str:
        return self.step.predicate

    @property
    def iris(self) -> list[str]:
        """Those that a reader of the model sees."""
        links = (each.step.predicate for each in self.strata if each.step)
        return [self.predicate, *iris_of(*self.domain.signs, *self.domain.bars), *links]


@dataclass(frozen=True)
class Stated:
    """Whether a text states a predicate. A row is a pair of mentions."""

    predicate: str
    subjects: tuple[str, ...]  # a subject has one of these classes; rdfs:Resource stands for none
    objects: tuple[str, ...] = ()  # likewise, if the values are entities
    forms: tuple[Form, ...] = ()  # or else how its dates or numbers are written
    # For a new triple whose subject has no value, and for one whose subject has another.
    precisions: tuple[Precision, Precision] = (Precision(), Precision())

    @property
    def labels(self) -> tuple[Label, ...]:
        return TRUTH_LABELS

    @property
    def iris(self) -> list[str]:
        """Those that a reader of the model sees."""
        return [self.predicate, *self.subjects, *self.objects]


Target: TypeAlias = Classes | Number | Values | Stated
