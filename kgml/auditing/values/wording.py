"""Why a triple is doubted or believed, in words."""

from functools import cache, partial
from math import log

import numpy as np

from kgml._util.arrays import Bools
from kgml._util.text import counted, percent
from kgml.auditing.values.likeness import Likeness
from kgml.auditing.values.odds import Verdicts
from kgml.conditions.candidates import Measure
from kgml.conditions.wording import describe_path
from kgml.features.candidates.traits import Traits
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.truth.nodes import Nodes
from kgml.values.reasons import Grounds

_EXPECTED = 0.01  # the least probability of a value that is named as expected
_ODD = log(1 / 4)  # the lift of a trait that is worth naming


def is_unlike(likeness: Likeness, rows: int | slice = slice(None)) -> Bools:
    """Whether the oddest trait is odd enough to be told."""
    return np.asarray((likeness.least[rows] <= _ODD) & (likeness.mean[rows] <= 0))


class Wording:
    """The word "it" is the value: the triple's object or, by an inverse step, its subject."""

    def __init__(self, names: Names, nodes: Nodes, traits: Traits) -> None:
        self._traits = traits
        self._words = cache(partial(Grounds.words, names=names, nodes=nodes))
        self._step = cache(lambda step: describe_path((step,), names))
        self._node = cache(lambda node: names.show(nodes.iris[node]))

    def reason(self, step: Step, verdicts: Verdicts, row: int, value: int) -> str:
        support = verdicts.support
        ends = ("subject", "object") if step.inverse else ("object", "subject")
        said = []
        if not support.others[row]:
            said += self._unlike(verdicts.of_entity, row, ends[1])
        if not support.holders[row]:
            said += self._unlike(verdicts.of_value, row, ends[0])
        if any(not each.measure.counts_links for each in support.grounds[row].conditions):
            said.append(self._grounds(support.grounds[row]))
        else:
            paths = "paths barely lead" if support.chance[row] else "no tested path leads"
            said.append(f"{paths} to it, and {self._holders(step, int(support.holders[row]))}")
        expected = int(support.expected[row])
        if expected != value and support.expected_probability[row] >= _EXPECTED:
            why = self._grounds(support.expected_grounds[row])
            chance = percent(support.expected_probability[row])
            said.append(f"expected {self._node(expected)} ({chance}){why and ', since '}{why}")
        return "the subject: " * step.inverse + "; ".join(said)

    def _holders(self, step: Step, holders: int) -> str:
        if step.inverse:
            return f"it has {f'{holders:,}' if holders else 'no'} other {self._step(step.reversed)}"
        others = counted(holders, "other") if holders else "nothing else"
        return f"it is the {self._step(step)} of {others}"

    def _grounds(self, grounds: Grounds) -> str:
        """Less what is true of all the entity's candidates alike."""
        own = (each for each in grounds.conditions if each.measure != Measure.ENTITY_LINKS)
        return self._words(grounds._replace(conditions=tuple(own)))

    def _unlike(self, likeness: Likeness, row: int, end: str) -> list[str]:
        if not is_unlike(likeness, row):
            return []
        steps, trait = self._traits.steps, int(likeness.oddest[row])
        if trait >= len(steps):
            fact = f"is a {self._node(trait - len(steps))}"
        elif steps[trait].inverse:
            fact = f"is the {self._step(steps[trait].reversed)} of something"
        else:
            fact = f"has some {self._step(steps[trait])}"
        return [f"the {end} {fact}, unlike other {end}s"]
