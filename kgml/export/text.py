"""A model in plain words."""

from kgml._util.text import columns, fill, hanging, painted, width, words_of
from kgml.conditions import Condition
from kgml.export.legend import legend
from kgml.export.number_terms import number_terms
from kgml.export.outline import (
    Card,
    Line,
    entry_clauses,
    evidence,
    label_name,
    outcome,
    parts,
    prefixes_used,
    title,
    wrapped,
)
from kgml.models.learned import Estimator, Learned, learned
from kgml.models.predictors import as_tree
from kgml.models.trees import Tree
from kgml.tasks.target import Number, Stated

BOLD, DIM = "1", "2"
_LABEL_STYLES = ("1;34", "1;33", "1;32", "1;31", "1;35", "1;36")
_EVIDENCE = 5  # conditions shown for each label
_MIN_ROOM = 20
_MARGIN = " " * 10  # for a weight


def to_text(model: Learned | Estimator, colour: bool = False, line_width: int = 100) -> str:
    """A tree or a small weighted sum whole; of others, what matters most. `colour` is for
    terminals."""
    model, shown = learned(model), list[Condition]()
    if tree := as_tree(model.predictor):
        lines = _tree(model, tree, colour, line_width)
        shown += tree.conditions
    elif isinstance(model.target, Number):
        heading, terms = number_terms(model)
        lines = [*fill(heading.split(" "), line_width), ""]
        margin = max(width(term.figure) for term in terms) if terms else 0
        for term in terms:
            room = max(line_width - margin - 4, _MIN_ROOM)
            head, *rest = fill(words_of(term.words, room), room)
            lines += [f"{term.figure:>{margin}}  {head}", *(" " * (margin + 4) + r for r in rest)]
        shown += (term.condition for term in terms if term.condition)
    else:
        card = evidence(model, _EVIDENCE)
        lines = _card(model, card, colour, max(line_width - len(_MARGIN), _MIN_ROOM))
        shown += (e.condition for entries in card.by_label for e in entries if e.condition)
    if how_to_read := legend(model):
        lines += ["", *hanging(how_to_read, line_width)]
    if prefixes := prefixes_used(model, shown):
        rows = [(f"{prefix}:", namespace) for prefix, namespace in prefixes.items()]
        lines += ["", *(painted(line, DIM, colour) for line in columns(rows, "<<"))]
    heading_rows = hanging(title(model), line_width)
    return "\n".join([*(painted(row, BOLD, colour) for row in heading_rows), *lines, ""])


def _card(model: Learned, card: Card, colour: bool, room: int) -> list[str]:
    names = [label_name(label, model.names) for label in model.labels]
    lines = fill(card.heading.split(" "), room + len(_MARGIN))
    for label, entries in enumerate(card.by_label):
        if entries or not isinstance(model.target, Stated):
            lines += ["", _label(names[label], label, colour)]
        for entry in entries:
            head, *rest = wrapped(entry_clauses(entry, model.names), room, whole_words=True)
            if also := [f"{shown} {names[other]}," for other, shown in entry.also]:
                said = ["also", *also[:-1], also[-1].removesuffix(",")]
                rows = fill((row for each in said for row in hanging(each, room - 3)), room - 3)
                rest += [painted(f"   {row}", DIM, colour) for row in rows]
            lines += [f"{entry.shown:>8}  {head}", *(_MARGIN + more for more in rest)]
    return lines


def _tree(model: Learned, tree: Tree, colour: bool, line_width: int) -> list[str]:
    text = []
    for number, lines in enumerate(parts(tree, model.names), start=1):
        if number > 1:
            text += ["", painted(f"Part {number}", BOLD, colour)]
        guides: list[str] = []
        for line in lines:
            del guides[line.level :]
            first = "".join(guides) + ("└─ " if line.last else "├─ ")
            guides.append("   " if line.last else "│  ")
            room = max(line_width - len(first), _MIN_ROOM)
            head, *rest = _branch(model, tree, line, colour, room)
            text.append(painted(first, DIM, colour) + head)
            opens = tree.nodes[line.node].branches and not line.part
            margin = painted("".join(guides) + ("│ " if opens else "  "), DIM, colour)
            text += [margin + more for more in rest]
    return text


def _branch(model: Learned, tree: Tree, line: Line, colour: bool, room: int) -> list[str]:
    rows = wrapped(line.clauses, room - 2, whole_words=True)
    if line.part:
        answer = [(f"see part {line.part}", "")]
    elif tree.nodes[line.node].branches:
        return rows
    else:
        label, name, confidence, counts, runner_up = outcome(model, tree, line.node)
        answer = [(name, _style(label)), (confidence, ""), (f"({counts}{runner_up})", DIM)]
    # A part of the answer is broken only if it has no room on a row of its own.
    pieces = [
        (piece, style)
        for text, style in answer
        for piece in fill(words_of(text, room - 4), room - 4)
        if piece
    ]
    bare = " ".join(piece for piece, _ in pieces)
    if len(rows) == 1 and width(f"{rows[0]} → {bare}") <= room:
        rows[0] += " →"
        used = 0
    else:
        rows.append("→")
        used = 3  # the arrow, after the margin of a later row
    for piece, style in pieces:
        used += 1 + width(piece)
        if used > room:
            rows.append(" ")
            used = 4 + width(piece)
        rows[-1] += " " + painted(piece, style, colour and bool(style))
    return rows


def _style(label: int) -> str:
    return _LABEL_STYLES[label % len(_LABEL_STYLES)]


def _label(name: str, label: int, colour: bool) -> str:
    return painted(name, _style(label), colour)
