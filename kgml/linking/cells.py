"""What a row's other cells say of its candidates.

A sample of the rows shows which column goes with which predicate. Only those are read of the rest.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from kgml._util.arrays import Floats, Ints, distinct
from kgml.linking.candidates import Candidates
from kgml.linking.likeness import IMAGINED, telling_links
from kgml.rdf.terms import split_literal
from kgml.rdf.text import in_language
from kgml.sources.base import Source
from kgml.sources.name_search import fetch_names
from kgml.sources.naming import name_key, names_of, split_qualifier

YEAR = re.compile(r"(?<![\w.,])(?:1\d|20)\d\d(?!\w|[.,]\d)")
QUALIFIER = "the name's qualifier"  # as the header of one more column

_OWN_QUALIFIER = -1  # as the step to an entity's
_SAMPLED_PAIRS = 500
_MAX_VALUES = 100  # by one step
_LONGEST = 100  # characters of a value that a cell may repeat
_OTHER_VALUES = 20  # that a short column is imagined to have
_MAX_ODDS = 100.0
_PARTS = re.compile(r"[|;,/\n]| and | & ")
_WHOLE_NUMBER = re.compile(r"(?<=\d)\.0+$")

Way = tuple[int, bool]  # a step, and whether only the years along it are meant
Facts = dict[Way, set[str]]  # keys
Keys = tuple[set[str], set[str]]  # of a text: those of its parts, and its years


class Pairs(NamedTuple):
    """Each row with each candidate of its name, sorted by row."""

    row: Ints
    candidate: Ints


class Evidence(NamedTuple):
    odds: Floats  # for each pair
    objections: dict[int, str]  # by pair, the header of the cell that speaks most against it


def evidence_of_cells(
    source: Source,
    found: Candidates,
    pairs: Pairs,
    columns: Mapping[str, Sequence[str]],
    shuffled: Ints,
) -> Evidence:
    """`shuffled` gives each row a place, in an order that is as good as random."""
    evidence = Evidence(np.ones(len(pairs.row)), {})
    if not (columns := {header: cells for header, cells in columns.items() if any(cells)}):
        return evidence
    place = shuffled[pairs.row]
    last = np.sort(place)[:_SAMPLED_PAIRS].max(initial=0)
    rows, chosen = (each[place <= last].tolist() for each in pairs)
    facts = _facts(source, found, chosen, None)
    keys = {header: cache(_qualifier_keys if header == QUALIFIER else _keys) for header in columns}
    usual = {
        header: _usual_ways(header, rows, [keys[header](cells[r]) for r in rows], facts)
        for header, cells in columns.items()
    }
    if not (steps := {step for ways, _ in usual.values() for step, _ in ways}):
        return evidence
    rows, facts = pairs.row.tolist(), _facts(source, found, pairs.candidate.tolist(), steps)
    worst = np.ones(len(rows))
    for header, (ways, against) in usual.items():
        cells, times = columns[header], Counter(columns[header])
        for pair, row in enumerate(rows if ways else ()):
            agrees = _agrees(keys[header](cells[row]), facts[pair], ways)
            if agrees:
                rarity = (len(cells) + _OTHER_VALUES) / times[cells[row]]
                evidence.odds[pair] *= min(rarity, _MAX_ODDS)
            elif agrees is not None:
                odds = _against(keys[header](cells[row]), facts[pair], ways, header, against)
                evidence.odds[pair] *= odds
                if odds < worst[pair]:
                    worst[pair], evidence.objections[pair] = odds, header
    return evidence


def borne_out(source: Source, found: Candidates, names: Mapping[int, str]) -> dict[int, bool]:
    """Of those that fit a name only up to its comma, whether they have to do with what follows.

    "Chicago, Illinois" is the Chicago that is linked to Illinois, and "Paris, Texas" is not Paris.
    """
    asked = {
        i: names[int(found.name[i])].split(", ") for i in np.flatnonzero(found.partial).tolist()
    }
    rests = {
        i: name_key(split_qualifier(parts[1])[0])
        for i, parts in asked.items()
        if len(parts) > 1
        and name_key(parts[0]) == name_key(split_qualifier(found.text[i])[0].partition(", ")[0])
    }
    facts = _facts(source, found, list(rests), None) if rests else []
    return {
        i: rest == name_key(found.qualifier(i))
        or any(rest in keys for (step, _), keys in own.items() if step != _OWN_QUALIFIER)
        for (i, rest), own in zip(rests.items(), facts, strict=True)
    }


def _usual_ways(
    header: str, rows: list[int], cells: list[Keys], facts: list[Facts]
) -> tuple[list[Way], float]:
    """Those along which a column mostly agrees, and the odds of an entity that disagrees."""
    tested, agreed = defaultdict[Way, set[int]](set), defaultdict[Way, set[int]](set)
    for row, cell, own in zip(rows, cells, facts, strict=True):
        for way in own:
            if (agrees := _agrees(cell, own, [way])) is not None:
                tested[way].add(row)
                agreed[way].update([row] * agrees)
    ways = [way for way in tested if 2 * len(agreed[way]) >= len(tested[way])]
    compared, agreeing = ({row for w in ways for row in each[w]} for each in (tested, agreed))
    if header == QUALIFIER or header.casefold() == "year":
        ways += [(_OWN_QUALIFIER, True), *[(_OWN_QUALIFIER, False)] * (header == QUALIFIER)]
    # The row that is judged may be among those that disagree, and is no witness for itself.
    others = max(len(compared - agreeing) - 1, 0)
    return ways, min(1, (2 * others + IMAGINED) / (max(len(compared) - 1, 0) + 2 * IMAGINED))


def _agrees(cell: Keys, own: Facts, ways: Iterable[Way]) -> bool | None:
    """None if there is nothing to compare. Years decide: "1932 film" is not "1999 film"."""
    agrees: dict[bool, bool] = {}
    for way in ways:
        if (theirs := own.get(way)) and (ours := cell[way[1]]):
            agrees[way[1]] = agrees.get(way[1]) or not ours.isdisjoint(theirs)
    return agrees.get(True, agrees.get(False))


def _against(cell: Keys, own: Facts, ways: Sequence[Way], header: str, usual: float) -> float:
    years = {int(year) for way in ways if way[1] for year in own.get(way, ())}
    if gaps := [abs(int(ours) - theirs) for ours in cell[1] for theirs in years]:
        return 1 if min(gaps) == 1 else 1 / _MAX_ODDS  # sources often differ by a year
    is_stated = header == QUALIFIER and (_OWN_QUALIFIER, False) in own
    return 1 / _MAX_ODDS if is_stated else usual


def _facts(
    source: Source, found: Candidates, chosen: list[int], steps: set[int] | None
) -> list[Facts]:
    """For these candidates, by the given steps or by all."""
    graph, nodes = source.graph, distinct(found.node[chosen])
    links = telling_links(source, nodes)
    wanted = np.ones(len(links.step), bool) if steps is None else np.isin(links.step, list(steps))
    owner, step, _ = links.only(wanted & (links.size <= _MAX_VALUES))
    source.fetch(nodes[owner], step, source.profile.language)
    link, ends = graph.follow(nodes[owner], step)
    values = _values(source, distinct(ends))
    by_node = defaultdict[int, Facts](dict)
    for node, way, end in zip(
        *(x.tolist() for x in (nodes[owner[link]], step[link], ends)), strict=True
    ):
        own = by_node[node]
        for are_years, keys in enumerate(values.get(end, ())):
            if keys:
                own.setdefault((way, bool(are_years)), set()).update(keys)

    @cache
    def qualified(qualifier: str) -> Facts:
        said = zip((False, True), _qualifier_keys(qualifier), strict=True)
        return {(_OWN_QUALIFIER, are_years): keys for are_years, keys in said if keys}

    each = zip(found.node[chosen].tolist(), map(found.qualifier, chosen), strict=True)
    return [by_node[node] | qualified(qualifier) for node, qualifier in each]


def _values(source: Source, nodes: Ints) -> dict[int, Keys]:
    """The keys of each node's names or text, and the years in them."""
    graph, language = source.graph, source.profile.language
    literals = nodes[graph.is_literal[nodes]]
    named = nodes[~graph.is_literal[nodes] & ~graph.is_blank[nodes]]
    fetch_names(source, named)
    owners, texts, _ = names_of(source, named)
    parts = map(split_literal, graph.terms_of(literals))
    texts += [text if in_language(tag, language) else "" for text, _, tag in parts]
    values = defaultdict[int, Keys](lambda: (set(), set()))
    for node, text in zip([*owners.tolist(), *literals.tolist()], texts, strict=True):
        if 0 < len(text) <= _LONGEST:
            keys, years = values[node]
            keys.add(name_key(split_qualifier(_WHOLE_NUMBER.sub("", text))[0]))
            years.update(YEAR.findall(text))
    return values


def _keys(cell: str) -> Keys:
    """A cell may list several values. Small numbers agree by chance."""
    cell = _WHOLE_NUMBER.sub("", cell) if len(cell) <= 10 * _LONGEST else ""
    last, _, first = cell.rpartition(", ")
    parts = {cell, f"{first} {last}", *_PARTS.split(cell)}
    keys = {name_key(split_qualifier(part.strip())[0]) for part in parts}
    years = set(YEAR.findall(cell)) if len(cell) <= _LONGEST else set()
    return {key for key in keys if len(key) > 1 + key.isdigit()}, years


def _qualifier_keys(qualifier: str) -> Keys:
    """Its words, apart from the years."""
    rest = YEAR.sub("", qualifier)
    words = set(map(name_key, [rest, *rest.split()])) - {""}
    return words, set(YEAR.findall(qualifier))
