"""From the learners' options to learners."""

from argparse import Namespace
from contextlib import suppress
from typing import Any

from kgml.learners import make_learner, share_options
from kgml.learners.base import Learner
from kgml.messages import LEARNER_FLAGS, KgmlError

_WORDS = {"true": True, "false": False, "none": None}


def learners_of(args: Namespace) -> dict[str, Learner]:
    """Each learner asked for, with those of the options that it has."""
    flags = [(name, getattr(args, name)) for name in LEARNER_FLAGS]
    options: dict[str, Any] = {}
    for name, text in [*flags, *((_option(name), text) for name, text in args.set or ())]:
        if name in options:
            raise KgmlError(f"The option {name} is given twice. Give it once.")
        if text is not None:
            options[name] = _value(name, str(text))
    named = {name: make_learner(name) for name in args.learner or ["tree"]}
    learners = {
        name: make_learner(name, **own) for name, own in share_options(named, options).items()
    }
    if args.unlabelled and not any(learner.uses_unlabelled for learner in learners.values()):
        raise KgmlError("Only naive Bayes learns from --unlabelled entities. Add --learner bayes.")
    return learners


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
        if len({label.strip() for label, _, _ in pairs}) < len(pairs):
            raise KgmlError("--class-weight names a label twice. Name it once.")
        with suppress(ValueError):
            return {label.strip(): float(weight) for label, _, weight in pairs}
        raise KgmlError(f"Can't read the weights {text}. Write them as yes=3,no=1.")
    for number in int, float:
        with suppress(ValueError):
            return number(text)
    return _WORDS.get(text.lower(), text)
