"""What a model of values holds, as plain values."""

from collections.abc import Callable
from itertools import chain
from operator import attrgetter

from kgml.conditions import AtLeast, Resource
from kgml.models.learned import Learned, LearnedValues
from kgml.models.rules import StandaloneRule, as_chain
from kgml.sources.fit.requirements import Requirements, Seen, Use, requirements_of
from kgml.tasks.target import Values


def values_of(part: Learned) -> Values:
    assert isinstance(part.target, Values)
    return part.target


def value_rules(
    model: LearnedValues, precision: Callable[[StandaloneRule], float] = attrgetter("precision")
) -> tuple[StandaloneRule, ...]:
    """Those of all parts. Where both directions have one plain path, the less precise is kept."""
    found = [rule for part in model.parts for rule in part.rules or ()]
    kept = {as_chain(rule) or rule: rule for rule in sorted(found, key=precision)[::-1]}
    return tuple(rule for rule in found if kept[as_chain(rule) or rule] is rule)


def values_requirements(model: LearnedValues) -> Requirements:
    parts = model.parts
    needed = requirements_of(
        [each for part in parts for each in part.predictor.conditions],
        [each for part in parts for each in (*traits_of(part), *stratum_links(part))],
        [values_of(part).predicate for part in parts],
        [each for part in parts for each in values_of(part).common],
        parts[0].seen or Seen(),  # it records only look-alikes, and so most often nothing
    )
    # Literals count for nothing here, and which links are lacking is told by the network.
    uses = tuple((predicate, Use()) for predicate, _ in needed.uses)
    return needed._replace(uses=uses, reads=frozenset())


def traits_of(part: Learned) -> list[AtLeast]:
    """The conditions that say whom a part applies to."""
    return [part.scope] if part.scope else [*chain(*values_of(part).domain)]


def stratum_links(part: Learned) -> list[AtLeast]:
    """The conditions that tell the strata apart, in their order."""
    return [AtLeast(1, (each.step,), Resource()) for each in values_of(part).strata if each.step]
