"""Two facts about one node, seen as a plain condition and a fact that narrows it.

"Has some observation whose code is systolic and whose value >= 140" is `observation/value >= 140`
on only those observations of which the *qualifier*, `code is systolic`, is true. So what is done
with a threshold or a column of the plain condition serves the pair too.
"""

from dataclasses import replace

from kgml.conditions import AtLeast, Having


def qualified(plain: AtLeast, qualifier: AtLeast | None) -> AtLeast:
    """The condition, where the node before its last step must also have the qualifier."""
    if qualifier is None:
        return plain
    last = replace(plain, path=plain.path[-1:])
    return AtLeast(1, plain.path[:-1], Having((qualifier, last)))


def unqualified(condition: AtLeast) -> tuple[AtLeast, AtLeast | None]:
    """The reverse of `qualified`. Any other condition comes back as it is, with no qualifier."""
    match condition:
        case AtLeast(1, path, Having((qualifier, last)), False):
            return replace(last, path=path + last.path), qualifier
        case _:
            return condition, None
