"""What a reader sees of a model, before it becomes text, a picture or a page.

Every string here is already `visible`.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import chain
from typing import NamedTuple

from kgml.conditions import AtLeast, Condition, Is, Member, Under, Words, iris_of, members_of
from kgml.errors import KgmlError
from kgml.explanation import Evidence, weightiest
from kgml.export.plain import counted, fill, visible, wrap
from kgml.model import Forest, Model, Tree
from kgml.names import Names
from kgml.terms import is_absolute_iri
from kgml.vocabulary import COLUMN
from kgml.wording import describe

DEEPEST = 10  # levels; what lies below goes on as a part of its own
_HANG = "   "
# For labels. Dark enough to read as text on white.
COLOURS = (
    "#2f6db5", "#c75f00", "#2e8540", "#c4343a", "#7d55b0",
    "#147f83", "#8a5a44", "#b83f8f", "#7a7400", "#5b6470",
)  # fmt: skip


class Line(NamedTuple):
    """One branch of a tree."""

    above: int  # the node of the line that it hangs from, or the root of its part
    level: int
    last: bool  # of the lines that hang from `above`
    clauses: list[list[str]]  # each a run of pieces, between which a line may break
    node: int
    part: int | None  # the number of the part in which it goes on, if it does


class Outcome(NamedTuple):
    label: int
    name: str
    confidence: str
    counts: str
    runner_up: str  # to follow `counts`, where they leave it open


def label_name(label: str, names: Names) -> str:
    return visible(names.show(label) if is_absolute_iri(label) else label)


def colour_of(label: int) -> str:
    return COLOURS[label % len(COLOURS)]


def title(model: Model) -> str:
    run, predictor = model.run, model.predictor
    kinds = {"bayes": "Naive Bayes", "logistic": "Logistic regression"}
    if isinstance(predictor, Tree):
        kind = f"A tree of {counted(predictor.leaves, 'leaf', 'leaves')}"
    elif isinstance(predictor, Forest):
        kind = f"A forest of {counted(len(predictor.trees), 'tree')}"
    else:
        kind = f"{kinds.get(run.learner, run.learner)} over"
        kind += f" {counted(len(predictor.conditions), 'condition')}"
    if run.target:
        kind += f" for {model.names.show(run.target)}"
    if run.entities:
        kind += f", learned from {counted(run.entities, 'entity', 'entities')}"
    return visible(kind)


def only_tree(model: Model) -> Tree:
    if not isinstance(model.predictor, Tree):
        raise KgmlError(
            f"Only a single tree can be drawn, and this model is {model.run.learner}."
            " Read it with --to text."
        )
    return model.predictor


def parts(tree: Tree, names: Names) -> list[list[Line]]:
    """The branches in reading order. A tree has one part unless it is deeper than DEEPEST."""
    found, roots = [], [0]
    for root in roots:  # grows on the way
        lines, pending = [], _lines_from(tree, root, 0, names)[::-1]
        while pending:
            line = pending.pop()
            if line.level + 1 < DEEPEST:
                pending += _lines_from(tree, line.node, line.level + 1, names)[::-1]
            elif tree.nodes[line.node].branches:
                roots.append(line.node)
                line = line._replace(part=len(roots))
            lines.append(line)
        found.append(lines or [Line(0, 0, True, [["always"]], 0, None)])
    return found


def _lines_from(tree: Tree, node: int, level: int, names: Names) -> list[Line]:
    # What follows a "no" reads as "else if", so a long chain of questions stays flat.
    asked = tree.nodes[node].branches
    branches = list(asked)
    while len(asked) == 2 and (asked := tree.nodes[asked[-1].child].branches):
        branches[-1:] = asked
    lines = []
    for position, (condition, child) in enumerate(branches):
        opening = "else if" if position else "if"
        words = clauses(condition, names, opening) if condition else [["otherwise"]]
        lines.append(Line(node, level, condition is None, words, child, None))
    return lines


def clauses(condition: Condition, names: Names, opening: str = "") -> list[list[str]]:
    """The members of an any-of, with those that differ only in a value said once.

    For example `if dbo:genre is dbr:Jazz, dbr:Swing or dbr:Bebop`, then `or has some dbo:award`.
    """
    values: dict[str, list[str]] = defaultdict(list)
    for member in members_of(condition):
        sentence, value = describe(member, names), _value_of(member, names)
        if member.count > 1 or not sentence.endswith(f" {value}"):
            value = ""  # "at least 2 of class A or B" would read as a count of both together
        values[sentence.removesuffix(value).rstrip()] += [value] if value else []
    found: list[list[str]] = []
    for frame, listed in values.items():
        pieces = [f"{'or' if found else opening} {frame}".lstrip(), *listed]
        if len(listed) > 1:
            pieces[1:] = [*(f"{value}," for value in listed[:-2]), listed[-2], f"or {listed[-1]}"]
        found.append([visible(piece) for piece in pieces])
    return found


def rows_of(said: list[list[str]], room: int, whole_words: bool = False) -> list[str]:
    """Clauses in rows of at most `room` columns. A clause's later rows are indented."""
    rows, room = [], room - len(_HANG)
    for clause in said:
        broken = (fill(p.split(" "), room) if whole_words else wrap(p, room) for p in clause)
        head, *rest = fill(chain.from_iterable(broken), room)
        rows += [head, *(_HANG + more for more in rest)]
    return rows


def _value_of(condition: AtLeast, names: Names) -> str:
    test = condition.test.of if isinstance(condition.test, Member) else condition.test
    match test:
        case Is(term) | Under(term):
            return names.show(term)
        case Words(name):
            return name
    return ""


def outcome(model: Model, tree: Tree, node: int) -> Outcome:
    """A node's label, its probability, and the training entities that reached it."""
    label, counts = tree.label_at(node), tree.nodes[node].counts
    others = sorted((-count, i) for i, count in enumerate(counts) if count and i != label)
    told, runner_up = f"{counts[label]:,} of {sum(counts):,}", ""
    if others and len(counts) > 2:
        count, other = others[0]
        runner_up = f"; {counted(-count, 'is', 'are')} "
        runner_up += label_name(model.labels[other], model.names)
    name = label_name(model.labels[label], model.names)
    return Outcome(label, name, f"{tree.node_probabilities[node, label]:.0%}", told, runner_up)


def evidence(model: Model, most: int) -> tuple[str, list[list[Evidence]]]:
    """For a model that is too large to read whole: a heading, and each label's best reasons."""
    forest = isinstance(model.predictor, Forest)
    unit = "the probability that it adds" if forest else "log odds against the closest other label"
    return f"The weightiest evidence for each label, as {unit}", [*weightiest(model, most).values()]


def prefixes_used(model: Model, conditions: Iterable[Condition]) -> dict[str, str]:
    iris = {iri for each in conditions for member in members_of(each) for iri in iris_of(member)}
    iris |= {*model.labels, model.run.target or ""}
    named = (iri for iri in iris if not iri.startswith(COLUMN) and is_absolute_iri(iri))
    used = {model.names.shorten(iri).partition(":")[0] for iri in named}
    return {
        visible(prefix): visible(namespace)
        for prefix, namespace in sorted(model.names.prefixes.items())
        if prefix in used
    }
