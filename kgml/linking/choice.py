"""Weighing all that speaks for a row's candidates, and choosing one only where it is clear."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, expand_ranges, factorize
from kgml.linking.candidates import Candidates
from kgml.linking.cells import Pairs, borne_out, evidence_of_cells
from kgml.linking.likeness import Comparison
from kgml.messages import KgmlError, option
from kgml.sources.base import HUB_LINKS, Source

MAX_PAIRS = 5_000_000  # of a row and a candidate
CLEAR = 8  # the odds of the chosen one against all its rivals
UNLIKELY = 0.08  # with lower odds by its cells and kind, a candidate is ruled out

# In a short table, a few wrong links vouch for each other. A kind that has less than both this
# share and this number of the examples may be a rival, but is not taken.
_STRAY_SHARE, _STRAYS = 0.2, 3
_PROMISING = 2  # the odds of the first examples
_EXAMPLES = 200
_ROUNDS = 3


class Choice(NamedTuple):
    chosen: Ints  # for each row, its candidate or -1
    pairs: Pairs
    odds: Floats  # for each pair, as are the following
    is_possible: Bools
    objections: Mapping[int, str]  # the header of a cell


def choose(
    source: Source,
    found: Candidates,
    names: Ints,
    rows: Sequence[tuple[str, ...]],
    headers: Sequence[str],
    any_kind: bool,
) -> Choice:
    """Each of the distinct `rows` is a name and the cells under `headers`.

    `names` has their names' positions. With `any_kind`, being unlike the others rules nothing out.
    """
    first, end = (found.name.searchsorted(names, side) for side in ("left", "right"))
    if (size := int((end - first).sum())) > MAX_PAIRS:
        raise KgmlError(
            f"The rows have {size:,} candidates in all, and the limit is {MAX_PAIRS:,}. Give ",
            option("of_class"),
            ", or link the table in parts.",
        )
    pairs = Pairs(*expand_ranges(first, end - first))
    shuffled = np.fromiter(_hashes(rows), np.int64, len(rows))
    columns = {header: [row[i] for row in rows] for i, header in enumerate(headers, 1)}
    by_cells, objections = evidence_of_cells(source, found, pairs, columns, shuffled)
    comparison, own = Comparison(source, found), found.odds[pairs.candidate] * by_cells
    # Popularity must not outweigh what a row says, and part of a name needs a cell to bear it out.
    is_told = np.bincount(pairs.row[by_cells > 1], minlength=len(rows))[pairs.row] > 0
    own *= np.where(is_told, 1, np.sqrt(_popularity(source, found.node).clip(1))[pairs.candidate])
    is_unproven = found.partial[pairs.candidate] & (by_cells <= 1)
    by_rest = borne_out(
        source, found, dict(zip(names.tolist(), (row[0] for row in rows), strict=True))
    )
    for pair in np.flatnonzero(np.isin(pairs.candidate, list(by_rest))).tolist():
        is_unproven[pair] = not by_rest[int(pairs.candidate[pair])]
    support = np.where(is_unproven, 0, by_cells)
    odds, is_possible = own, support >= UNLIKELY
    chosen = _leaders(pairs, odds * is_possible, len(rows), _PROMISING)
    for _ in range(_ROUNDS):
        linked = np.flatnonzero(chosen >= 0)
        linked = linked[np.argsort(shuffled[linked], stable=True)]
        examples = chosen[linked[np.sort(np.unique(names[linked], return_index=True)[1])]]
        kind, facts = (x[pairs.candidate] for x in comparison.likeness(examples[:_EXAMPLES]))
        odds, kind = own * kind * facts, np.ones(len(kind)) if any_kind else kind
        is_possible = support * kind >= UNLIKELY
        least = min(_STRAY_SHARE, _STRAYS / max(len(examples), 1))
        is_likely = is_possible & (support.clip(1) * kind >= least)
        is_possible &= np.isin(pairs.row, pairs.row[is_likely])
        before, chosen = chosen, _leaders(pairs, odds * is_possible, len(rows), CLEAR)
        chosen[pairs.row[~is_likely & (chosen[pairs.row] == pairs.candidate)]] = -1
        if np.array_equal(before, chosen):
            break
    objections = {pair: why for pair, why in objections.items() if by_cells[pair] < 1}
    return Choice(chosen, pairs, odds, is_possible, objections)


def _popularity(source: Source, nodes: Ints) -> Ints:
    """How many links each has, up to HUB_LINKS."""
    if not source.server:
        return np.minimum(source.graph.links_at(nodes), HUB_LINKS)
    asked, position = factorize(nodes)
    owner, _, size = source.count_listed(asked)
    links = np.bincount(owner, size, len(asked)) + HUB_LINKS * source.crowded(asked).any(axis=1)
    return np.minimum(links.astype(np.int64), HUB_LINKS)[position]


def _hashes(rows: Sequence[tuple[str, ...]]) -> Iterator[int]:
    """Samples go by these, and so not by the order of the rows."""
    return (crc32("\0".join(row).encode(errors="replace")) for row in rows)


def _leaders(pairs: Pairs, odds: Floats, rows: int, lead: float) -> Ints:
    """For each row, the candidate whose odds are `lead` times all the others', or -1."""
    rivals = np.bincount(pairs.row, odds, rows)[pairs.row] - odds
    leads = (odds > 0) & (odds * (1 + 1e-9) >= lead * rivals)  # whatever order they were summed in
    chosen = np.full(rows, -1)
    chosen[pairs.row[leads]] = pairs.candidate[leads]
    return chosen
