"""What kgml tells its user: errors and notes.

A message is made of parts. Those that the reader would type, such as an option, are spelled for
Python in `str(message)` and for the command line in `message.for_shell`.
"""

import shlex
from collections.abc import Iterable
from enum import Enum
from itertools import islice
from typing import NamedTuple, Self

LOGGER = "kgml"

# Options whose flag is not their Python name with hyphens.
_FLAGS = {
    "formats": "format",
    "hierarchies": "hierarchy",
    "k": "clusters",
    "names": "name",
    "kind": "as",
    "of_class": "class",
    "only": "label",
    "query": "instances",
}
# In Python, these are not given to the function that speaks of them.
_OWNERS = {
    "FeatureSettings": ("budget", "depth", "exclude", "hierarchies", "keep"),
    "open_source": ("date_order", "decimal", "entity_column", "graph", "refresh"),
}
LEARNER_FLAGS = (
    "max_depth",
    "max_leaves",
    "max_conditions",
    "min_leaf",
    "pruning",
    "class_weight",
    "kernel",
    "gamma",
)
_LISTS = ("exclude", "formats", "hierarchies", "keep", "only")


class Typed(NamedTuple):
    """Something that the reader would type."""

    python: str
    shell: str


Part = str | Typed


def option(name: str, value: str | int | None = None) -> Typed:
    """An option, by its Python name: `sample=9` in Python, and `--sample 9` in the shell."""
    flag = "--" + _FLAGS.get(name, name).replace("_", "-")
    python = name if value is None else f"{name}={[value] if name in _LISTS else value!r}"
    if owner := next((owner for owner, own in _OWNERS.items() if name in own), None):
        python = f"{owner}({python}{'=...' * (value is None)})"
    bare = value is None or value is True
    return Typed(f"`{python}`", flag if bare else f"{flag} {shlex.quote(str(value))}")


def learner_option(name: str) -> Typed:
    """An option of a learner. In the shell, only the commonest have a flag of their own."""
    own = name in (*LEARNER_FLAGS, "jobs", "seed")
    return Typed(name, option(name).shell if own else f"--set {name}")


def command(name: str) -> Typed:
    """A command, which is also a function of `kgml`."""
    return Typed(f"`kgml.{name}`", f"`kgml {name}`")


def _joined(parts: Iterable[Part], shell: bool) -> str:
    return "".join(
        (part.shell if shell else part.python) if isinstance(part, Typed) else str(part)
        for part in parts
    )


class KgmlError(ValueError):
    """Bad input or a refused request. The message names the cause and the next step."""

    def __init__(self, *parts: Part) -> None:
        super().__init__(*parts)

    def __str__(self) -> str:
        return _joined(self.args, shell=False)

    @property
    def for_shell(self) -> str:
        return _joined(self.args, shell=True)


class Topic(Enum):
    """What a note is about."""

    LEFT_OUT = "left out"  # entities, labels, paths or cells that were not used
    LEAK = "leak"  # what the leak guard dropped or suspects
    CAUTION = "caution"  # anything else that bears on the result


class Note(str):
    """Something that did not stop the work, and that the user should know.

    It is a fact, and perhaps advice on how to have it otherwise. As a string, it is both.
    """

    fact: str
    topic: Topic
    for_shell: str

    def __new__(cls, fact: str, *advice: Part, topic: Topic = Topic.CAUTION) -> Self:
        fact = fact.replace(", ....", ", ...")  # a sentence that ends in `some_of`
        parts = (fact, " ", *advice) if advice else (fact,)
        note = super().__new__(cls, _joined(parts, shell=False))
        note.fact, note.topic, note.for_shell = fact, topic, _joined(parts, shell=True)
        return note


def warn(*notes: Note) -> None:
    """Send notes to the `kgml` logger, where the command line listens too."""
    import logging  # slow for `kgml --help`

    for note in notes:
        logging.getLogger(LOGGER).warning(note)


def some_of(names: Iterable[str], most: int = 3) -> str:
    """The first few names, as a list in a message."""
    first = list(islice(names, most + 1))
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or nothing."""
    return offering(nearest_names(name, known))


def nearest_names(name: str, known: Iterable[str]) -> list[str]:
    """Up to three that are spelled much as it is, the nearest first."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    near = get_close_matches(name.casefold(), by_folded, n=3, cutoff=0.6)
    return [by_folded[each] for each in near]


def offering(names: Iterable[str]) -> str:
    """A sentence that asks whether one of the names was meant, or nothing."""
    listed = " or ".join(names)
    return listed and f" Did you mean {listed}?"
