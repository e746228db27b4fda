"""What a reader sees of a forest or a linear model for a number."""

from collections import Counter
from functools import cache, partial
from typing import NamedTuple

from kgml._util.text import figure, visible
from kgml.conditions import Atom, members_of
from kgml.conditions.wording import describe, describe_median
from kgml.models.learned import Learned
from kgml.models.numbers import Linear, NumberForest, Slope
from kgml.rdf.literals import DATE
from kgml.rdf.names import Names

_MOST = 8  # of a forest's numbers, and of its conditions


class Term(NamedTuple):
    figure: str
    words: str
    condition: Atom | None


def number_terms(model: Learned) -> tuple[str, list[Term]]:
    """A heading, and the lines below it."""
    if isinstance(model.predictor, Linear):
        return _linear(model.predictor, model.names)
    assert isinstance(model.predictor, NumberForest)
    return _forest(model.predictor, model.names)


def _linear(linear: Linear, names: Names) -> tuple[str, list[Term]]:
    terms = [Term(_signed(linear.intercepts[0]), "to start with", None)]
    terms += (Term(_signed(s.weight), _slope(s, names), s.median.reached) for s in linear.slopes)
    weighted = zip(linear.conditions, linear.weights[:, 0].tolist(), strict=True)
    terms += (Term(_signed(w), f"if {visible(describe(c, names))}", c) for c, w in weighted if w)
    low, high = (_signed(each, 2) for each in linear.errors)
    what = "natural log of the value" if linear.floor else "value"
    heading = f"Add these up for the {what}; a missing number adds nothing."
    heading += f" For 80% of entities, the truth differs from the sum by {low} to {high}."
    return heading, terms


def _slope(slope: Slope, names: Names) -> str:
    number = visible(describe_median(slope.median, names))
    number += " in years" * (slope.median.scale == DATE)
    centre = f"{'+' if slope.centre < 0 else '-'} {figure(abs(slope.centre), 5)}"
    return f"* ({'log of ' * bool(slope.floor)}{number} {centre})"


def _forest(forest: NumberForest, names: Names) -> tuple[str, list[Term]]:
    taken, asked, same = Counter[Atom](), Counter[Atom](), dict[str, Atom]()
    say = cache(partial(describe, names=names))
    words, whole = dict[Atom, str](), sum(tree.nodes[0].counts[0] for tree in forest.trees)
    for tree in forest.trees:
        for leaf, premises in tree.rules():
            size = tree.nodes[leaf].counts[0]
            if formula := tree.estimates[leaf].formula:
                taken[formula.median.reached] += size
                words[formula.median.reached] = describe_median(formula.median, names)
            tested = (atom for each in premises for atom in members_of(each.condition))
            asked.update({same.setdefault(say(atom), atom): size for atom in tested})
    said = [(size, f"start from {words[each]}", each) for each, size in taken.most_common(_MOST)]
    said += [(n, f"ask whether {say(each)}", each) for each, n in asked.most_common(_MOST)]
    heading = "It gives the median of its trees' answers. Of those for the training entities:"
    return heading, [Term(f"{n / whole:.0%}", visible(text), each) for n, text, each in said]


def _signed(number: float, digits: int = 5) -> str:
    return ("-" if number < 0 else "+") + figure(abs(float(number)), digits)
