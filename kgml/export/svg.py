"""A tree as a picture that needs no other program.

Each branch is a box on a row of its own, and each leaf's answer stands in one column at the right.
So the picture grows downwards, and stays as wide as a page however many leaves there are.
"""

from html import escape

from kgml._util.text import width, wrap
from kgml.export.outline import (
    Line,
    colour_of,
    label_name,
    outcome,
    parts,
    title,
    wrapped,
)
from kgml.models.learned import Learned
from kgml.models.numbers import NumberTree
from kgml.models.trees import Tree
from kgml.tasks.target import Stated, Values

_LETTER = 7.3  # pixels for a column of 12-pixel monospace, the one face whose width is known
_ROW, _GAP, _INDENT, _MARGIN, _BAR = 16, 8, 22, 14, 80
_ROOM, _ANSWER_ROOM = 76, 40  # columns
_INK, _FAINT, _GUIDE = "#1f2933", "#616e7c", "#9aa5b1"


def to_svg(*models: Learned) -> str:
    """The parts of a model of values stand one below the other."""
    shapes, full, y = list[str](), 0.0, 0
    for model in models:
        own, wide, y = _drawn(model, y + _MARGIN)
        shapes, full = shapes + own, max(full, wide)
    size = f'width="{full:.0f}" height="{y + _GAP}" viewBox="0 0 {full:.0f} {y + _GAP}"'
    face = 'font-family="Menlo, Consolas, \'DejaVu Sans Mono\', monospace" font-size="12"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} {face} role="img">'
    paper = '<rect width="100%" height="100%" fill="#fff"/>'
    return "\n".join(
        [opening, f"<title>{escape(title(models[0]))}</title>", paper, *shapes, "</svg>\n"]
    )


def _drawn(model: Learned, y: int) -> tuple[list[str], float, int]:
    """A tree's shapes from `y` down, their width, and where they end."""
    tree = model.require_tree("be drawn")
    found = parts(tree, model.names)
    lines = [line for part in found for line in part]
    rows = {line.node: wrapped(line.clauses, _ROOM) for line in lines}
    answers_at = max(_left(line) + _box_width(rows[line.node]) for line in lines) + 28
    answers = {line.node: _answer(model, tree, line) for line in lines}
    longest = max(width(row) for answer in answers.values() for row, _ in answer)
    full = answers_at + _BAR + 10 + longest * _LETTER + _MARGIN

    shapes = []
    for number, part in enumerate(found, start=1):
        heading = title(model) if number == 1 else f"Part {number}"
        for row in wrap(heading, int((full - 2 * _MARGIN) / _LETTER)):
            shapes.append(_text(_MARGIN, y, row, _INK, bold=True))
            y += _ROW
        bottoms = {part[0].above: y + 2}
        y += _GAP
        for line in part:
            text, answer = rows[line.node], answers[line.node]
            shapes += _box(line, text, y, bottoms[line.above])
            bottoms[line.node] = y + len(text) * _ROW + 8
            if answer:
                end = _left(line) + _box_width(text)
                dotted = f'stroke="{_GUIDE}" stroke-dasharray="2 3"'
                shapes.append(f'<path d="M{end} {y + 12}H{answers_at - 4}" {dotted}/>')
                shapes += (
                    _spread(tree, line.node, answers_at, y + 6)
                    if isinstance(tree, NumberTree)
                    else _bar(model, tree.nodes[line.node].counts, answers_at, y + 6)
                )
            for i, (row, colour) in enumerate(answer):
                x = answers_at + _BAR + 10
                shapes.append(_text(x, y + 4 + i * _ROW, row, colour, bold=colour != _FAINT))
            y += max(len(text) * _ROW + 8, len(answer) * _ROW) + _GAP
    return shapes, full, y


def _answer(model: Learned, tree: Tree, line: Line) -> list[tuple[str, str]]:
    """The rows at the right of a branch, each with its colour."""
    if line.part:
        return [(f"see part {line.part}", _INK)]
    if tree.nodes[line.node].branches:
        return []
    label, name, *_ = verdict = outcome(model, tree, line.node)
    rows = [(row, colour_of(label)) for row in wrap(name, _ANSWER_ROOM)]
    return [*rows, (verdict.figures(with_runner_up=False), _FAINT)]


def _left(line: Line) -> int:
    return _MARGIN + (line.level + 1) * _INDENT


def _box_width(rows: list[str]) -> int:
    return round(max(map(width, rows)) * _LETTER) + 16


def _box(line: Line, rows: list[str], y: int, hangs_from: int) -> list[str]:
    x = _left(line)
    size = f'width="{_box_width(rows)}" height="{len(rows) * _ROW + 8}"'
    return [
        f'<path d="M{x - _INDENT + 10} {hangs_from}V{y + 12}H{x}" fill="none" stroke="{_GUIDE}"/>',
        f'<rect x="{x}" y="{y}" {size} rx="5" fill="#f3f5f7" stroke="#cbd2d9"/>',
        *(_text(x + 8, y + 4 + i * _ROW, row, _INK) for i, row in enumerate(rows)),
    ]


def _bar(model: Learned, counts: tuple[int, ...], x: float, y: int) -> list[str]:
    """The labels' shares of a node's training entities, largest first. For values, the true."""
    shapes, total = [], sum(counts)
    shown = sorted((-count, label) for label, count in enumerate(counts) if count)
    if isinstance(model.target, Values | Stated):
        shapes.append(f'<rect x="{x:.1f}" y="{y}" width="{_BAR}" height="12" fill="#e4e7eb"/>')
        shown = [(count, label) for count, label in shown if label]
    for count, label in shown:
        share = -count / total * _BAR
        hint = escape(f"{label_name(model.labels[label], model.names)}: {-count:,}")
        shapes.append(
            f'<rect x="{x:.1f}" y="{y}" width="{share:.1f}" height="12"'
            f' fill="{colour_of(label)}"><title>{hint}</title></rect>'
        )
        x += share
    return shapes


def _spread(tree: NumberTree, node: int, x: float, y: int) -> list[str]:
    """Where most of a node's training values lie, among those of all the nodes."""
    ends = sorted({end for each in tree.estimates for end in each.constant})
    _, low, high = (
        ends.index(end) * (_BAR - 2) / len(ends) for end in tree.estimates[node].constant
    )
    return [
        f'<rect x="{x:.1f}" y="{y}" width="{_BAR}" height="12" fill="#e4e7eb"/>',
        f'<rect x="{x + low:.1f}" y="{y}" width="{high - low + 2:.1f}" height="12" fill="{_FAINT}">'
        "<title>its values, from least to greatest</title></rect>",
    ]


def _text(x: float, top: int, text: str, colour: str, bold: bool = False) -> str:
    x += (len(text) - len(text := text.lstrip())) * _LETTER  # SVG drops leading spaces
    weight = ' font-weight="bold"' * bold
    return f'<text x="{x:.0f}" y="{top + 12}" fill="{colour}"{weight}>{escape(text)}</text>'
