"""The overfitting curve as a picture."""

from math import floor

from kgml._util.text import counted
from kgml.export.html.markup import Html, joined, scrolling, tag
from kgml.export.outline import colour_of
from kgml.learners.trees.curve import Curve

_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 600, 16, 256


def curve_view(curve: Curve) -> Html:
    points, chosen = curve.points, curve.chosen
    most = max(2, chosen.leaves, *(point.leaves for point in points))
    tenths = range(min(9, floor(10 * min(min(point[1:]) for point in (*points, chosen)))), 11)

    def x(leaves: int) -> str:
        return f"{_LEFT + (leaves - 1) / (most - 1) * (_RIGHT - _LEFT):.1f}"

    def y(accuracy: float) -> str:
        return f"{_TOP + (1 - accuracy) / (1 - tenths[0] / 10) * (_BOTTOM - _TOP):.1f}"

    shapes = []
    for tenth in tenths:
        shapes.append(tag("path", d=f"M{_LEFT} {y(tenth / 10)}H{_RIGHT}", stroke="#e4e7eb"))
        shapes.append(tag("text", f"{tenth / 10:.1f}", x=str(_LEFT - 30), y=y(tenth / 10), dy="4"))
    step = next(s * 10**e for e in range(9) for s in (1, 2, 5) if most <= 10 * s * 10**e)
    for leaves in sorted({1, *range(step, most + 1, step)}):
        shapes.append(tag("text", str(leaves), x=x(leaves), y=str(_BOTTOM + 18), kind="middle"))
    shapes.append(tag("text", "leaves", x=str((_LEFT + _RIGHT) // 2), y="292", kind="middle"))
    shapes.append(tag("path", d=f"M{x(chosen.leaves)} {_TOP}V{_BOTTOM}", kind="chosen"))
    for i, name in enumerate(("training", "development")):
        colour = colour_of(i)
        line = " ".join(f"{x(point.leaves)},{y(point[i + 1])}" for point in points)
        shapes.append(tag("polyline", points=line, stroke=colour))
        shapes.append(tag("circle", cx=x(chosen.leaves), cy=y(chosen[i + 1]), r="4.5", fill=colour))
        shapes.append(tag("text", name, x=str(_RIGHT + 16), y=str(30 + 20 * i), fill=colour))
    picture = tag("svg", *shapes, width="720", height="300", role="img", kind="curve")
    told = (
        f"Accuracy as a tree grows on {curve.trained_on:,} entities, with {curve.held_back:,} held"
        f" back for development. The dots mark the tree that is kept:"
        f" {counted(chosen.leaves, 'leaf', 'leaves')}, {chosen.training:.3f} on training and"
        f" {chosen.development:.3f} on development."
    )
    return joined([tag("p", told), scrolling(picture)])
