"""Rules: the premises that one needs, and how it reads."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import count
from typing import NamedTuple

from kgml.conditions import (
    Anything,
    AtLeast,
    Atom,
    Condition,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Under,
    Vote,
    members_of,
)
from kgml.conditions.candidates import OfCandidate
from kgml.conditions.qualifiers import qualified, unqualified
from kgml.conditions.wording import describe, describe_premise, with_variables
from kgml.models.trees import Premise, Rule
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.rdf.paths import Path, Step
from kgml.rdf.terms import is_literal

_MAX_PREMISES = 12  # that are put into words; the end of a long chain would repeat the whole tree


class StandaloneRule(NamedTuple):
    """Whoever meets the premises probably has the label, whatever other rules say."""

    label: Label
    premises: tuple[Premise, ...]
    support: int  # training entities that meet the premises
    correct: int  # those of them that have the label
    precision: float  # the share of new entities that can be expected to
    # A rule for values counts pairs of an entity and a candidate.
    step: Step | None = None  # by which it links them
    chain_precision: float | None = None  # of a plain path: the true share of all that OWL infers


def plain_path(rule: StandaloneRule) -> tuple[Step, ...]:
    """The path, if the rule asks only that it leads to the candidate."""
    match rule.premises:
        case [(OfCandidate() as condition, True)] if condition.is_plain:
            return condition.path
        case _:
            return ()


def as_chain(rule: StandaloneRule) -> tuple[str, tuple[Step, ...]] | None:
    """A plain path's predicate, and its steps from the subject to the object."""
    if rule.step is None or not (path := plain_path(rule)):
        return None
    backwards = tuple(step.reversed for step in reversed(path))
    return rule.step.predicate, backwards if rule.step.inverse else path


def rule_clauses(rule: StandaloneRule, names: Names) -> list[str]:
    """Its premises in words, to be joined by "and". Those for values have variables."""
    if rule.step is None or not any(
        isinstance(each, OfCandidate) for each in conditions_of([rule])
    ):
        return describe_premises(rule.premises, names)
    unused = (f"?{letter}{turn or ''}" for turn in count() for letter in "abcd")
    return [
        with_variables(condition, names, unused)
        if holds and isinstance(condition, OfCandidate)
        else describe_premise(condition, holds, names)
        for condition, holds in rule.premises
    ]


def conditions_of(rules: Iterable[StandaloneRule]) -> list[Atom]:
    """Those of their premises, which their tree may not all test."""
    premises = (premise for rule in rules for premise in rule.premises)
    return list(dict.fromkeys(atom for each in premises for atom in members_of(each.condition)))


def needed_premises(premises: Iterable[Premise]) -> list[Premise]:
    """Without those that others imply, and with those that hold first."""
    tightest: dict[Premise, tuple[float, Premise]] = {}
    for premise in premises:
        question, demand = _question(premise.condition)
        key, demand = Premise(question, premise.holds), demand if premise.holds else -demand
        if key not in tightest or demand > tightest[key][0]:
            tightest[key] = demand, premise
    kept = [premise for _, premise in tightest.values()]
    # A path that reaches something has passed through something at each step.
    passed = {
        condition.path[:end]
        for condition, holds in kept
        if holds and isinstance(condition, AtLeast)
        for end in range(1, len(condition.path) + _reaches_resource(condition))
    }
    kept = [p for p in kept if not (p.holds and _only_asks_for_some(p.condition, passed))]
    return sorted(kept, key=lambda premise: not premise.holds)


def shown_premises(rule: Rule) -> tuple[list[Premise], int]:
    """The premises that a reader needs, and how many more there are."""
    needed = needed_premises(rule.premises)
    return needed[:_MAX_PREMISES], len(needed[_MAX_PREMISES:])


def describe_rule(rule: Rule, names: Names) -> str:
    premises, more = shown_premises(rule)
    parts = describe_premises(premises, names)
    return " and ".join([*parts, f"{more} more"] if more else parts)


def describe_premises(premises: Sequence[Premise], names: Names) -> list[str]:
    """To be joined by "and"."""
    parts = [
        f"({describe(condition, names)})"
        if holds and len(members_of(condition)) > 1 and len(premises) > 1
        else describe_premise(condition, holds, names)
        for condition, holds in premises
    ]
    return parts or ["always"]


def _question(condition: Condition) -> tuple[Condition, float]:
    """The condition without its threshold, and a number that rises as fewer entities pass."""
    if isinstance(condition, OfCandidate):
        return replace(condition, least=Fraction(1)), float(condition.least)
    if isinstance(condition, Vote):
        return replace(condition, share=Fraction(1)), float(condition.share)
    if not isinstance(condition, AtLeast):
        return condition, 0
    plain, qualifier = unqualified(condition)
    if isinstance(test := plain.test, Range):
        demand = -test.threshold if test.below else test.threshold
        return qualified(replace(plain, test=replace(test, threshold=0)), qualifier), demand
    return replace(condition, count=1), condition.count


def _reaches_resource(condition: AtLeast) -> bool:
    """Whether it says more than "has some", and of a node that is no literal."""
    if isinstance(test := condition.test, Is):
        return not is_literal(test.value)
    return condition.count > 1 or isinstance(test, Under | Member | Having)


def _only_asks_for_some(condition: Condition, paths: Container[Path]) -> bool:
    return (
        isinstance(condition, AtLeast)
        and isinstance(condition.test, Anything | Resource)
        and (condition.count, condition.others) == (1, False)
        and condition.path in paths
    )
