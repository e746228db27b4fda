"""Which entities exported rules apply to."""

from collections.abc import Sequence

from kgml.conditions import Anything, AtLeast
from kgml.errors import KgmlError
from kgml.model import Model


def scope_conditions(model: Model) -> Sequence[AtLeast]:
    """Where no entities are given, rules apply to the IRIs of which any of these is true:
    membership of the task's class, or else having the first step of a tested path."""
    if model.scope:
        return [model.scope]
    steps = dict.fromkeys(condition.path[0] for condition in model.predictor.conditions)
    if not steps:
        raise KgmlError(
            "The model tests nothing and its task has no class, so nothing tells which entities"
            " it is for. Name them with --entities."
        )
    return [AtLeast(1, (step,), Anything()) for step in steps]
