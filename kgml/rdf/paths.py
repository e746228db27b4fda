"""Steps along predicates, and the paths that they make."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Step:
    """Along a predicate, from subject to object or, if `inverse`, from object to subject."""

    predicate: str
    inverse: bool = False

    def may_take(self, predicate: str) -> bool:
        return predicate == self.predicate

    @property
    def reversed(self) -> "Step":
        return Step(self.predicate, not self.inverse)


@dataclass(frozen=True, slots=True)
class AnyStep:
    """Along any predicate but the excluded ones, which are sorted."""

    excluded: tuple[str, ...] = ()
    inverse: bool = False

    def may_take(self, predicate: str) -> bool:
        return predicate not in self.excluded


# One to three steps. A path ends at a literal: it never goes on from one, even backwards.
Path = tuple[Step | AnyStep, ...]

# The steps that lead upwards, taken in any order and any number of times, none included.
Hierarchy = tuple[Step, ...]
