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


def in_rows(
    headers: Sequence[str], under: Sequence[Sequence[str]], is_tab: bool
) -> tuple[list[Declared], int]:
    """What the first rows that hold anything declare, and how many of them do.

    A file that is not named .tab must give a role too, since one row of c and d may be data.
    """
    first, second = [*under, (), ()][:2]
    typed = any(kind in _KINDS for kind in first if kind)
    others = sum(kind not in _KINDS and " " not in kind for kind in first)  # these list no values
    typed &= not others or (is_tab and bool({*second} & {*_ROLES.values()}))
    kinds, flags = (first, second) if typed else ((), first)
    words = [[w for w in re.split(r"(?<!\\) +", cell) if w and "=" not in w] for cell in flags]
    used = {word for each in words for word in each}
    flagged = any(flags) and used <= {*_ROLES, *_ROLES.values()}
    spelled_out = flagged and bool(used & {*_ROLES.values()})
    if typed + is_tab + spelled_out < 2:
        return [], 0
    roles = [_ROLES[each[0][0]] if each else "" for each in words] if flagged else []
    columns = zip_longest(headers, kinds, roles, fillvalue="")
    found = [Declared(name, _KINDS.get(kind, TEXT), role or None) for name, kind, role in columns]
    return found, typed + flagged


def in_one_row(header: str) -> Declared:
    if not (flags := _FLAGGED.fullmatch(header)):
        return Declared(header)
    return Declared(flags[4], _KINDS[flags[2].lower()], _ROLES.get(flags[1] or flags[3]))
