"""From the learners' options to learners."""

from argparse import Namespace
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kgml.errors import KgmlError, did_you_mean
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.names import Names

_WORDS = {"true": True, "false": False, "none": None}


def learners_of(args: Namespace) -> dict[str, Learner]:
    """Each learner asked for, with those of the options that it has. Majority takes none."""
    counts = {name: getattr(args, name) for name in ("max_depth", "max_leaves", "min_leaf")}
    options = {name: value for name, value in counts.items() if value is not None}
    typed = [(name, getattr(args, name)) for name in ("pruning", "class_weight", "kernel", "gamma")]
    for name, text in [*typed, *(args.set or ())]:
        if text is not None:
            options[_option(name)] = _value(_option(name), text)

    learners, known = {}, set[str]()
    for name in args.learner or ["tree"]:
        has = set() if name == "majority" else set(make_learner(name).get_params())
        learners[name] = make_learner(name, **{o: v for o, v in options.items() if o in has})
        known |= has
    if unknown := sorted(options.keys() - known):
        raise KgmlError(
            f"{unknown[0]} is not an option of {' or '.join(learners)}."
            f"{did_you_mean(unknown[0], known)} The options: {', '.join(sorted(known)) or 'none'}."
        )
    if args.unlabelled and not any(learner.uses_unlabelled for learner in learners.values()):
        raise KgmlError("Only naive Bayes learns from --unlabelled entities. Add --learner bayes.")
    return learners


def with_full_labels(learner: Learner, names: Names) -> Learner:
    """Class weights may name labels by prefixed names, which only the source can expand."""
    weights = learner.get_params().get("class_weight")
    if not isinstance(weights, Mapping):
        return learner
    full = {names.expand_label(label): weight for label, weight in weights.items()}
    return make_learner(learner, class_weight=full)


def grid_of(args: Namespace) -> dict[str, list[Any]]:
    grid: dict[str, list[Any]] = {}
    for name, listed in args.grid or ():
        values = (_value(_option(name), text.strip()) for text in listed.split(","))
        grid.setdefault(_option(name), []).extend(values)
    return grid


def _option(name: str) -> str:
    return name.replace("-", "_")


def _value(option: str, text: str) -> Any:
    if option == "pruning":  # here "none" is a name
        return _option(text.lower())
    if option == "class_weight" and "=" in text:
        pairs = [entry.rpartition("=") for entry in text.split(",")]
        with suppress(ValueError):
            return {label.strip(): float(weight) for label, _, weight in pairs}
        raise KgmlError(f"Can't read the weights {text}. Write them as yes=3,no=1.")
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)
