"""A rule in words."""

from dataclasses import replace

from kgml.conditions import AtLeast, Range, members_of
from kgml.conditions.wording import describe, describe_test
from kgml.models.trees import Premise, Rule
from kgml.rdf.names import Names

_MAX_PREMISES = 12  # that are put into words; the end of a long chain would repeat the whole tree


def shown_premises(rule: Rule) -> tuple[list[Premise], int]:
    """The premises that a reader needs, those that hold first, and how many more there are."""

    def question(premise: Premise) -> Premise:
        condition = premise.condition
        if isinstance(condition, AtLeast) and isinstance(condition.test, Range):
            condition = replace(condition, test=replace(condition.test, threshold=0))
        return Premise(condition, premise.holds)

    # Of the thresholds on one number along a way down the tree, the last says it all.
    needed = {question(premise): premise for premise in rule.premises}.values()
    ordered = sorted(needed, key=lambda premise: not premise.holds)
    return ordered[:_MAX_PREMISES], len(ordered[_MAX_PREMISES:])


def describe_rule(rule: Rule, names: Names) -> str:
    premises, more = shown_premises(rule)
    parts = [
        f"({describe(condition, names)})"
        if holds and len(members_of(condition)) > 1 and len(premises) > 1
        else describe_test(condition, holds, names)
        for condition, holds in premises
    ]
    return " and ".join([*parts, f"{more} more"] if more else parts) or "always"
