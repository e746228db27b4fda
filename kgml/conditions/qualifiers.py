"""Two facts about one node, seen as a plain condition and a fact that narrows it.

"Has some observation whose code is systolic and whose value >= 140" is `observation/value >= 140`
on only those observations of which the *qualifier*, `code is systolic`, is true. So what is done
with a threshold or a column of the plain condition serves the pair too.
"""

from dataclasses import replace
from typing import NamedTuple

from kgml.conditions import AtLeast, Having


class Qualifier(NamedTuple):
    fact: AtLeast
    at: int  # how many steps of the plain condition's path lead to the node that has the fact


def qualified(plain: AtLeast, qualifier: Qualifier | None) -> AtLeast:
    """The condition, where a node on its path must also have the qualifier."""
    if qualifier is None:
        return plain
    fact, at = qualifier
    return AtLeast(1, plain.path[:at], Having((fact, replace(plain, path=plain.path[at:]))))


def unqualified(condition: AtLeast) -> tuple[AtLeast, Qualifier | None]:
    """The reverse of `qualified`. Any other condition comes back as it is, with no qualifier."""
    match condition:
        case AtLeast(1, path, Having((fact, last)), False):
            return replace(last, path=path + last.path), Qualifier(fact, len(path))
        case _:
            return condition, None
