"""Orange's headers, which declare each column's type and role: in three rows, or as `cD#kind`."""

import re
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from kgml.rdf.literals import NUMBER
from kgml.sources.tables.columns import TEXT

_KINDS = {
    **dict.fromkeys(("c", "continuous", "numeric", "n"), NUMBER),
    **dict.fromkeys(("d", "discrete", "categorical", "s", "string", "text"), TEXT),
    **dict.fromkeys(("t", "time", ""), None),
}
_ROLES = {name[0]: name for name in ("class", "meta", "ignore", "weight")}
_FLAGGED = re.compile(r"(?=\w)([cmi]?)([CDST]?)([cmi]?)#(.+)")


class Declared(NamedTuple):
    name: str
    kind: str | None = None  # None where the cells must tell
    role: str | None = None


def in_three_rows(rows: Sequence[Sequence[str]], is_tab: bool) -> list[Declared] | None:
    """A file that is not named .tab must give a role too: one row of c and d may be data."""
    found, typed = [], False
    for name, kind, flags in zip_longest(*rows, fillvalue=""):
        words = [word for word in re.split(r"(?<!\\) +", flags) if word and "=" not in word]
        lists_values = " " in kind
        if not (kind in _KINDS or lists_values) or not {*words} <= {*_ROLES, *_ROLES.values()}:
            return None
        typed |= bool(kind) and not lists_values
        role = _ROLES[words[0][0]] if words else None
        found.append(Declared(name, TEXT if lists_values else _KINDS[kind], role))
    spelled_out = bool({*rows[2]} & {*_ROLES.values()})
    return found if (typed and is_tab) or (spelled_out and (typed or is_tab)) else None


def in_one_row(header: str) -> Declared:
    if not (flags := _FLAGGED.fullmatch(header)):
        return Declared(header)
    return Declared(flags[4], _KINDS[flags[2].lower()], _ROLES.get(flags[1] or flags[3]))
