"""What a model says of a number, in words."""

from math import floor, log10

from kgml._util.text import counted, figure
from kgml.conditions.wording import describe_median
from kgml.models.numbers import Formula, Interval, NumberTree
from kgml.models.trees import Branch
from kgml.rdf.amounts import DAYS
from kgml.rdf.literals import DATE
from kgml.rdf.names import Names
from kgml.tasks.target import Number


def describe_estimate(
    tree: NumberTree, node: int, target: Number, names: Names, in_place: bool = False
) -> str:
    """Such as `its dbo:deathDate - 72 years`, with the constant if the number may be missing.

    `in_place` is for a leaf that is shown after its branch, whose path it need not repeat.
    """
    constant, formula = tree.estimates[node]
    value = describe_value(constant.value, target, names)
    if not formula:
        return value
    asked = Branch(formula.median.reached, node)
    if in_place and formula.median.path[1:] and any(asked in n.branches for n in tree.nodes):
        return _changed("the median of those", formula, target)
    return describe_formula(formula, target, names) + f", or else {value}" * tree.may_lack(node)


def describe_formula(formula: Formula, target: Number, names: Names) -> str:
    return _changed(describe_median(formula.median, names), formula, target)


def _changed(number: str, formula: Formula, target: Number) -> str:
    change = formula.change.value
    if formula.times:
        return number if change == 1 else f"{number} * {figure(change)}"
    return (
        f"{number} {'-' if change < 0 else '+'} {_span(abs(change), target)}" if change else number
    )


def describe_spread(tree: NumberTree, node: int, target: Number) -> str:
    """Where four values in five lie. For a formula, that is said from its answer."""
    constant, formula = tree.estimates[node]
    if not formula:
        return describe_interval(constant, target)
    value, low, high = formula.change
    if formula.times:
        return (
            f"80%: {_short(low / value)} to {_short(high / value)} times that"
            if value
            else "80%: near 0"
        )
    down, up, unit = value - low, high - value, " years" * (target.scale == DATE)
    if unit and max(down, up) < 1:
        down, up, unit = round(down * DAYS), round(up * DAYS), " days"
    if not (down or up):
        return "80%: exactly"
    return f"80%: -{_short(down)} to +{_short(up)}{unit}"


def describe_interval(interval: Interval, target: Number) -> str:
    return f"80%: {_value(interval.low, target)} to {_value(interval.high, target)}"


def describe_value(amount: float, target: Number, names: Names) -> str:
    return _value(amount, target) + (f" {names.show(target.unit)}" if target.unit else "")


def _value(amount: float, target: Number) -> str:
    text = target.text(amount)
    return text if target.scale == DATE else figure(float(text))


def _span(amount: float, target: Number) -> str:
    if target.scale != DATE:
        return figure(amount)
    if amount < 2 and amount != 1:
        return counted(round(amount * DAYS), "day")
    return f"{figure(round(amount, 3))} year{'s' * (amount != 1)}"


def _short(number: float) -> str:
    """To two digits."""
    return figure(round(number, 1 - floor(log10(abs(number)))) if abs(number) > 1e-9 else 0)
