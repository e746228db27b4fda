"""Conditions with a variable: they are true or false of an entity and a candidate value."""

from dataclasses import dataclass
from enum import Enum
from fractions import Fraction
from functools import cached_property

from kgml.rdf.paths import Step

WHOLE_WALK = 720_720  # which 1 to 16 all divide, and whose cube fits 64 bits


class Measure(Enum):
    """A whole number that an entity and a candidate have. Literals count for nothing.

    A *way* follows a path link by link from the entity to the candidate, and does not come back
    through the entity.
    """

    WAYS = "ways"  # how many ways there are
    # The sum over the ways of the product of their links' weights. Each of a node's n links by a
    # step weighs WHOLE_WALK / n, rounded up: the chance of a random walk, in whole numbers.
    CHANCE = "chance"
    CHANCE_BACK = "chanceBack"  # the same, for a walk from the candidate back to the entity
    # Of those that share one trait with the entity, the share that have the candidate, out of
    # WHOLE_WALK, for the trait where that is greatest. Its "path" is no path, but the steps by
    # which entities are compared: see `truth/traits.py`.
    TRAIT = "trait"
    SIMILAR = "similar"  # the same share, of all that share traits, weighted by how many
    VALUE_LINKS = "valueLinks"  # how many links the candidate has by the path's one step
    ENTITY_LINKS = "entityLinks"  # how many the entity has

    @cached_property
    def joins(self) -> bool:
        """Whether its path leads from the entity to the candidate."""
        return self == Measure.WAYS or self.is_chance

    @cached_property
    def counts_links(self) -> bool:
        """Whether it is of one node alone, and so brings no candidates."""
        return self in (Measure.VALUE_LINKS, Measure.ENTITY_LINKS)

    @property
    def is_share(self) -> bool:
        return self.is_chance or self.compares

    @cached_property
    def compares(self) -> bool:
        """Whether its path lists the steps by which entities are compared."""
        return self in (Measure.SIMILAR, Measure.TRAIT)

    @property
    def is_chance(self) -> bool:
        return self in (Measure.CHANCE, Measure.CHANCE_BACK)


@dataclass(frozen=True, slots=True)
class OfCandidate:
    """The measure along the path is at least `least`: a count, or a share of 1.

    One way at least is a plain path, which OWL calls a property chain.
    """

    measure: Measure
    path: tuple[Step, ...]
    least: Fraction

    @property
    def is_plain(self) -> bool:
        """Whether it asks only that the path leads to the candidate."""
        return self.measure == Measure.WAYS and self.least == 1

    @property
    def threshold(self) -> int:
        return whole_number(self.measure, len(self.path), self.least)


def whole_number(measure: Measure, length: int, least: Fraction) -> int:
    """A count or a share, in the measure's whole numbers along a path of this length."""
    whole: int = WHOLE_WALK ** (length if measure.is_chance else measure.is_share)
    return -(-least.numerator * whole // least.denominator)
