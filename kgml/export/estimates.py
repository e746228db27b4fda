"""What the leaves of a tree for a number say, in SPARQL and in Turtle."""

from kgml.export.turtle import blank, decimal
from kgml.models.numbers import Estimate, Interval
from kgml.rdf.serializer import double
from kgml.sparql.amounts import HAS_MEDIAN


def estimate_expression(estimate: Estimate) -> str:
    """Its amount, from ?median."""
    constant, formula = double(estimate.constant.value), estimate.formula
    if not formula:
        return constant
    changed = f"?median {'*' if formula.times else '+'} ({double(formula.change.value)})"
    return f"IF({HAS_MEDIAN}, {changed}, {constant})"


def interval_node(interval: Interval) -> str:
    return blank(*(f"kgml:{name} {decimal(end)}" for name, end in interval._asdict().items()))
