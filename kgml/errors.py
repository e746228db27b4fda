"""The one error that kgml raises for input it can't use."""

from collections.abc import Iterable
from itertools import islice


class KgmlError(ValueError):
    """Bad input or a refused request. The message names the cause and the next step."""


def some_of(names: Iterable[str], most: int = 3) -> str:
    """The first few names, as a list in a message."""
    first = list(islice(names, most + 1))
    return ", ".join(first[:most]) + (", ..." if len(first) > most else "")


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known names, or nothing."""
    from difflib import get_close_matches

    by_folded = {candidate.casefold(): candidate for candidate in sorted(known)}
    near = get_close_matches(name.casefold(), by_folded, n=3, cutoff=0.6)
    return f" Did you mean {' or '.join(by_folded[n] for n in near)}?" if near else ""
