"""The report's charts, in the pixels that templates/chart.html draws."""

from collections.abc import Sequence
from math import floor, sqrt
from typing import NamedTuple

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
    step = next(s * 10**e for e in range(9) for s in (1, 2, 5) if most <= 10 * s * 10**e)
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


def _shares(title: str, least: float, pixels: tuple[int, int]) -> Axis:
    """An axis in tenths, from below `least` up to 1."""
    tenths = [tenth / 10 for tenth in range(min(9, floor(10 * least)), 11)]
    return Axis(title, {tenth: f"{tenth:.1f}" for tenth in tenths}, (tenths[0], 1), pixels)
