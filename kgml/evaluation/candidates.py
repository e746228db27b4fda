"""The learners to compare, each with its name and its part of the grid."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from math import prod
from typing import Any, NamedTuple, TypeVar

from kgml.learners import make_learner, share_options
from kgml.learners.base import Learner
from kgml.messages import KgmlError

Learners = str | Learner | Sequence[str | Learner] | Mapping[str, str | Learner]
Grid = Mapping[str, Iterable[Any]]
_Result = TypeVar("_Result")

MAX_GRID = 1000  # combinations for one learner


class Candidate(NamedTuple):
    name: str
    options: list[dict[str, Any]]  # each combination in the grid; without a grid, one empty one
    learners: list[Learner]  # one for each


def candidates_of(learners: Learners, grid: Grid) -> list[Candidate]:
    """Each learner is searched over those options of the grid that it has."""
    values = {option: _values(option, given) for option, given in grid.items()}
    named = named_learners(learners)
    named.setdefault("majority", make_learner("majority"))
    found = []
    for name, own in share_options(named, values).items():
        if (size := prod(map(len, own.values()))) > MAX_GRID:
            raise KgmlError(
                f"The grid has {size:,} combinations for {name}, and the limit is {MAX_GRID:,}."
                " Try fewer options or values."
            )
        options = [dict(zip(own, each, strict=True)) for each in product(*own.values())]
        found.append(Candidate(name, options, [make_learner(named[name], **o) for o in options]))
    return found


def named_learners(learners: Learners) -> dict[str, Learner]:
    if isinstance(learners, Mapping):
        return {name: make_learner(learner) for name, learner in learners.items()}
    named, seen = dict[str, Learner](), Counter[str]()
    several = isinstance(learners, Iterable) and not isinstance(learners, str)
    listed: Any = learners if several else [learners]
    for each in listed:
        learner = make_learner(each)
        name = each if isinstance(each, str) else learner.name
        if named.get(name) != learner:
            seen[name] += 1
            named[name if seen[name] == 1 else f"{name} {seen[name]}"] = learner
    return named


def _values(option: str, given: Iterable[Any]) -> list[Any]:
    values = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else []
    if not values:
        raise KgmlError(f"The grid needs a list of values for {option}, not {given!r}.")
    # numpy's numbers become Python's, which JSON can hold.
    return [value.item() if hasattr(value, "item") else value for value in values]


def result_of(learner: str, results: Mapping[str, _Result]) -> _Result:
    if learner not in results:
        raise KgmlError(f"{learner} was not evaluated. These were: {', '.join(results)}.")
    return results[learner]
