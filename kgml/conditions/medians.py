"""The number that a path reaches, from which a leaf may work out its answer."""

from dataclasses import dataclass

from kgml.conditions import ANY_NUMBER, AtLeast, Member, Range
from kgml.rdf.paths import Path, Step


@dataclass(frozen=True, slots=True)
class Median:
    """The median of the amounts on the scale at the end of a path, if there are any.

    A *holder* is a node from which the last step starts. Each counts once for each different amount
    that it has. Of an even number, the median lies midway between the middle two. With `others`,
    the entity itself is no holder: the last step is then the target.
    """

    path: Path
    scale: str
    others: bool = False

    @property
    def last(self) -> Step:
        step = self.path[-1]
        assert isinstance(step, Step)
        return step

    @property
    def reached(self) -> AtLeast:
        """The condition that is true of the entities that have this number."""
        number = Range(self.scale, ANY_NUMBER)
        if self.others:
            return AtLeast(1, self.path[:-1], Member(self.last.predicate, number), others=True)
        return AtLeast(1, self.path, number)


def median_reached_by(condition: object) -> Median | None:
    """The reverse of `Median.reached`."""
    match condition:
        case AtLeast(1, path, Member(via, Range(scale) as number), True) if number.is_any:
            return Median((*path, Step(via)), scale, others=True)
        case AtLeast(1, (*_, Step()) as path, Range(scale) as number, False) if number.is_any:
            return Median(path, scale)
        case _:
            return None
