"""The report's charts, in the pixels that templates/chart.html draws."""

from collections.abc import Mapping, Sequence
from math import floor, sqrt
from typing import NamedTuple

from kgml.completion.coverage import Coverage
from kgml.evaluation.results import Result
from kgml.export.outline import colour_of
from kgml.learners.trees.curve import Curve

_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 608, 16, 256
_MIN_RADIUS, _MAX_RADIUS = 2, 10

XY = tuple[float, float]


class Axis(NamedTuple):
    title: str
    ticks: dict[float, str]
    span: tuple[float, float]  # the values at its ends
    pixels: tuple[int, int]  # where those are

    def at(self, value: float) -> float:
        (low, high), (start, end) = self.span, self.pixels
        return round(start + (value - low) / (high - low) * (end - start), 1)


class Dot(NamedTuple):
    x: float
    y: float
    hint: str
    radius: float = 4.5


class Series(NamedTuple):
    name: str
    colour: str
    line: Sequence[XY]
    dots: Sequence[Dot]


class Chart(NamedTuple):
    x: Axis
    y: Axis
    guide: tuple[XY, XY]  # a dashed line
    series: list[Series]


def overfitting_chart(curve: Curve) -> Chart:
    points, chosen = curve.points, curve.chosen
    most = max(2, chosen.leaves, *(point.leaves for point in points))
    step = _round_step(most)
    ticks: dict[float, str] = {n: str(n) for n in (1, *range(step, most + 1, step))}
    x = Axis("leaves", ticks, (1, most), (_LEFT, _RIGHT))
    y = _shares("accuracy", min(min(point[1:]) for point in (*points, chosen)), (_BOTTOM, _TOP))
    series = [
        Series(
            name,
            colour_of(i),
            [(point.leaves, point[i + 1]) for point in points],
            [Dot(chosen.leaves, chosen[i + 1], f"{chosen[i + 1]:.3f}")],
        )
        for i, name in enumerate(("training", "development"))
    ]
    return Chart(x, y, ((chosen.leaves, y.span[0]), (chosen.leaves, 1)), series)


def reliability_chart(results: Sequence[Result]) -> Chart:
    bins = [each for result in results for each in result.calibration]
    x = _shares("claimed probability", min(each.low for each in bins), (_LEFT, _RIGHT))
    y = _shares("share right", min(x.span[0], *(each.right for each in bins)), (_BOTTOM, _TOP))
    series = []
    for i, result in enumerate(results):
        dots = [
            Dot(
                each.claimed,
                each.right,
                f"{each.count:,} claim {each.claimed:.1%}, and {each.right:.1%} are right",
                round(max(_MIN_RADIUS, _MAX_RADIUS * sqrt(each.count / result.tested)), 1),
            )
            for each in result.calibration
        ]
        series.append(Series(result.learner, colour_of(i), [(d.x, d.y) for d in dots], dots))
    return Chart(x, y, ((x.span[0], x.span[0]), (1, 1)), series)


def coverage_chart(coverages: Mapping[str, Coverage], min_precision: float) -> Chart | None:
    """Against the gaps that are filled or, if none is, the triples. None if there is no triple."""
    if not (rows := [row for coverage in coverages.values() for row in coverage.rows]):
        return None
    by_gaps = any(row.filled for row in rows)
    most = max(row.filled if by_gaps else row.triples for row in rows)
    step, gaps = _round_step(most), max(coverage.gaps for coverage in coverages.values())
    ticks: dict[float, str] = {n: f"{n:,}" for n in range(0, most + step, step)}
    title = f"gaps filled, of {gaps:,}" if by_gaps else "triples suggested"
    x = Axis(title, ticks, (0, max(ticks)), (_LEFT, _RIGHT))
    y = _shares("precision", min(min_precision, *(row.precision for row in rows)), (_BOTTOM, _TOP))
    series = []
    for i, (name, coverage) in enumerate(coverages.items()):
        dots = [
            Dot(
                row.filled if by_gaps else row.triples,
                row.precision,
                f"At {row.min_precision:g}: {row.triples:,} triples fill {row.filled:,} gaps",
                3,
            )
            for row in coverage.rows
        ]
        series.append(Series(name, colour_of(i), [(dot.x, dot.y) for dot in dots], dots))
    return Chart(x, y, ((0, min_precision), (max(ticks), min_precision)), series)


def _round_step(most: int) -> int:
    """Between at most ten ticks."""
    return int(next(s * 10**e for e in range(9) for s in (1, 2, 5) if most <= 10 * s * 10**e))


def _shares(title: str, least: float, pixels: tuple[int, int]) -> Axis:
    """An axis in tenths, from below `least` up to 1."""
    tenths = [tenth / 10 for tenth in range(min(9, floor(10 * least)), 11)]
    return Axis(title, {tenth: f"{tenth:.1f}" for tenth in tenths}, (tenths[0], 1), pixels)
