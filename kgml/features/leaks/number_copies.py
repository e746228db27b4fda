"""Finding copies of a number: the same again, but rounded, or in another unit or datatype."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, distinct, rows_of, run_starts
from kgml.features.leaks.own_links import Finding, OwnLinks
from kgml.rdf.graph import Graph
from kgml.rdf.literals import DATE, measure
from kgml.rdf.terms import literal, text_of
from kgml.rdf.vocabulary import XSD

_MIN_NUMBERS = 10  # distinct ones; fewer are codes
_MAX_COMPARED = 5000  # entities; a copy shows as well in so many
_AGREEING = 0.95
_BEYOND_CHANCE = 0.9
_CLOSE = 0.01  # of the spread of the middle half, or of its logarithms
_MIN_GRAINS = 5  # in that spread, for a rounded number to be a copy
_STRONG = 0.98  # a rank correlation
# Times a power of ten: minutes, hours, days, inches, feet, miles, pounds, acres, square miles and
# square feet.
_UNITS = np.log10(
    [1, 60, 3600, 86400, 2.54, 0.3048, 1.609344, 0.45359237, 0.40468564, 2.589988, 0.09290304]
)
_ISO_DAY = re.compile("-?[0-9]{4}-[0-9]{2}-[0-9]{2}")


def are_numbers(labels: Sequence[str]) -> bool:
    """Whether the labels are mostly numbers or dates, and not a few codes."""
    some = labels[:: _stride(len(labels))]
    return len(set(some)) >= _MIN_NUMBERS and 2 * np.isfinite(numbers_in(some)).sum() > len(some)


def numbers_in(terms: Sequence[str]) -> Floats:
    by_term = {term: _number_in(term) for term in set(terms)}
    return np.array(list(map(by_term.__getitem__, terms)), float)


def _stride(count: int) -> int:
    return count // _MAX_COMPARED + 1


def _number_in(term: str) -> float:
    """A literal's or a label's number, with a date in years, or NaN."""
    text = text_of(term)
    day = _ISO_DAY.match(text)
    untyped = literal(day[0], XSD + "date") if day else literal(text, XSD + "double")
    scale, value = (term.startswith('"') and measure(term)) or measure(untyped) or ("", np.nan)
    year, rest = divmod(value, 10000)
    return year + (rest // 100 * 31 + rest % 100 - 32) / 372 if scale == DATE else value


class NumberCopyFinder:
    """Where links lead entities to their own number. Entity `rows[i]` has `labels[i]`."""

    def __init__(
        self, graph: Graph, links: OwnLinks, rows: Ints, labels: Sequence[str], target: str | None
    ) -> None:
        self._links, self._target, frontier = links, target, links.frontier
        stride = _stride(len(rows))
        numbers = numbers_in(labels[::stride])
        rows, numbers = rows[::stride][np.isfinite(numbers)], numbers[np.isfinite(numbers)]
        reach = frontier.reach[rows]
        ends = np.intersect1d(links.ends, distinct(reach.indices), assume_unique=True)
        ends = ends[graph.is_literal[frontier.node[ends]]]
        values = numbers_in(graph.terms_of(frontier.node[ends]))
        ends, values = ends[np.isfinite(values)], values[np.isfinite(values)]
        met = reach[:, ends]
        own, other = rows_of(met), met.indices
        path = frontier.path[ends[other]]
        # By path, then by entity and value, whatever the order of the triples.
        order = np.lexsort((values[other], numbers[own], rows[own], path))
        self._path, self._row = path[order], rows[own[order]]
        self._own, self._other = numbers[own[order]], values[other[order]]

    def among(self, rows: Bools) -> Iterator[Finding]:
        """Each path that agrees with the numbers of these entities."""
        kept = np.flatnonzero(rows[self._row])
        for part in np.split(kept, np.flatnonzero(run_starts(self._path[kept]))[1:]):
            own, other, first = self._own[part], self._other[part], run_starts(self._row[part])
            if len(np.unique(own[first])) < _MIN_NUMBERS:
                continue
            path = int(self._path[part[0]])
            share = max(_agreeing(own, other, unit, first) for unit in _units(own, other))
            strength = abs(_rank_correlation(own[first], other[first]))
            if share or strength >= _STRONG:
                # The same name and nearly the same order make a copy that another source measured.
                is_copy = bool(share) or self._links.has_name_of(path, self._target)
                entities = round((share or strength) * self._links.holders(path).sum())
                yield Finding(self._links, path, entities, share or strength, is_copy)


def _units(own: Floats, other: Floats) -> Sequence[float]:
    """1, and the factor between two units that is nearest to the usual ratio."""
    both = (own != 0) & (other != 0)
    if not both.any():
        return [1.0]
    usual = np.median(np.log10(abs(own[both])) - np.log10(abs(other[both])))
    units = np.append(_UNITS, -_UNITS)
    units += np.round(usual - units)
    return [1.0, float(10 ** np.clip(units[abs(units - usual).argmin()], -30, 30))]


def _agreeing(own: Floats, other: Floats, unit: float, first: Bools) -> float:
    """The share of entities that have their own number among the others, if that makes a copy."""
    entity, grain = np.cumsum(first) - 1, max(_grain(own), _grain(other) * unit)
    low, high = np.quantile(np.unique(own), [0.25, 0.75])
    least = max(_CLOSE * (high - low), 0.999 * grain * (high - low >= _MIN_GRAINS * grain))
    relative = _CLOSE * np.log(high / low) if low > 0 else 0.0

    def share_near(numbers: Floats) -> float:
        near = abs(numbers - other * unit) <= np.maximum(least, relative * numbers)
        return float((np.bincount(entity, near) > 0).mean())

    share = share_near(own)
    chance = share_near(np.random.default_rng(0).permutation(own[first])[entity])
    return share if share >= _AGREEING and share - chance >= _BEYOND_CHANCE * (1 - chance) else 0.0


def _grain(numbers: Floats) -> float:
    """The power of ten to which they are all rounded, as years are to 1."""
    grains = 10.0 ** np.arange(-3, 7)
    counts = numbers[:100, None] / grains
    whole = (abs(counts - counts.round()) < 1e-6).all(axis=0) & counts.round().any(axis=0)
    return float(grains[whole].max(initial=0))


def _rank_correlation(own: Floats, other: Floats) -> float:
    ranks = [np.sort(each).searchsorted(each) for each in (own, other)]
    return (
        float(np.corrcoef(ranks[0], ranks[1])[0, 1]) if all(each.any() for each in ranks) else 0.0
    )
