"""Conditions that can't be true of anything in a graph, though it may have their predicates."""

from collections.abc import Callable, Collection, Iterable
from functools import cache
from itertools import pairwise

from kgml._util.arrays import Ints, distinct
from kgml.conditions.reads import Read
from kgml.rdf.paths import Step
from kgml.sources.base import Source
from kgml.sources.fit.requirements import MANY
from kgml.sources.titles import in_message


class DeadEnds:
    """Of a source that is all here. `ends` gives the last node of each link by a step."""

    def __init__(self, source: Source, ends: Callable[[Step], Ints]) -> None:
        self._source, self._ends = source, cache(ends)
        self._onward = cache(self._steps_after)

    def cause(self, read: Read) -> str | None:
        """Why the graph's links never get as far as the read looks."""
        name = self._name
        for step, following in pairwise(read.path):
            if not isinstance(step, Step) or not isinstance(following, Step):
                continue
            if self.ends_after(step, [following]):
                return f"nothing that {name(step)} leads to has {name(following)}"
        last = read.path[-1]
        # Where the concept is there, nothing may be under it, and rightly so.
        is_climbed = read.hierarchy and not self._source.graph.has_iri(read.term or "")
        if isinstance(last, Step) and is_climbed and self.ends_after(last, read.hierarchy):
            return f"nothing that {name(last)} leads to has {name(read.hierarchy[0])}"
        return None

    def lacks_value(self, read: Read) -> bool:
        """Whether it looks for a value to which its last step never leads."""
        graph, last = self._source.graph, read.path[-1]
        if not read.term or not isinstance(last, Step):
            return False
        node = graph.find([read.term])[0]
        return bool(node < 0 or not (read.hierarchy or node in self._ends(last)))

    def ends_after(self, step: Step, onward: Iterable[Step]) -> bool:
        """Whether many links take the step, and none goes on by any of the others."""
        taken = (self._source.step_id(each) in self._onward(step) for each in onward)
        return len(self._ends(step)) >= MANY and not any(taken)

    def _steps_after(self, step: Step) -> Collection[int]:
        return set(distinct(self._source.graph.degrees(distinct(self._ends(step))).step).tolist())

    def _name(self, step: Step) -> str:
        return "^" * step.inverse + in_message(self._source, step.predicate)
