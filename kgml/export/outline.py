"""What a reader sees of a model, before it becomes text, a picture or a page.

Every string here, but for those in phrases, is already `visible`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, pairwise
from typing import NamedTuple, assert_never

import numpy as np

from kgml._util.text import counted, fill, percent, visible, words_of, wrap
from kgml.conditions import AtLeast, Condition, Range
from kgml.conditions.qualifiers import unqualified
from kgml.conditions.wording import Phrase, Span, clauses, describe_path, spelled
from kgml.models.estimates import describe_estimate, describe_spread
from kgml.models.evidence import NO_REASONS, evidence_for_labels
from kgml.models.learned import Learned
from kgml.models.numbers import Linear, NumberTree
from kgml.models.predictors import Opaque
from kgml.models.trees import Boosted, Forest, Tree
from kgml.models.weighted_sum import MAX_READABLE, WeightedSum, from_middle
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.rdf.vocabulary import COLUMN
from kgml.tasks.target import Number, Stated, Values

DEEPEST = 10  # levels; what lies below goes on as a part of its own
_MAX_POINTS = 2000  # on a scorecard
_HANG = "   "
_OTHERWISE: list[list[Phrase]] = [[(Span("otherwise"),)]]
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
    clauses: list[list[Phrase]]  # a line may break between phrases
    node: int
    part: int | None  # the number of the part in which it goes on, if it does


class Verdict(NamedTuple):
    label: int
    name: str
    confidence: str
    counts: str
    runner_up: str  # to follow `counts`, where they leave it open

    def figures(self, with_runner_up: bool = True) -> str:
        return f"{self.confidence} ({self.counts}{self.runner_up * with_runner_up})".lstrip()


class Entry(NamedTuple):
    """What a condition gives to one label."""

    condition: Condition | None  # None for the points that the label starts with
    weight: float
    shown: str
    also: Sequence[tuple[int, str]] = ()  # other labels, with what it gives to them
    unless: Condition | None = None  # the next threshold, where the entry is a number's bin


class Card(NamedTuple):
    heading: str
    by_label: list[list[Entry]]


def label_name(label: Label, names: Names) -> str:
    return visible(label.shown(names))


def colour_of(label: int) -> str:
    return COLOURS[label % len(COLOURS)]


def title(model: Learned) -> str:
    run, kinds = model.run, {"bayes": "Naive Bayes", "logistic": "Logistic regression"}
    match predictor := model.predictor:
        case Tree():
            kind = f"A tree of {counted(predictor.leaves, 'leaf', 'leaves')}"
        case Boosted():
            kind = f"A sum of {counted(len(predictor.trees), 'boosted tree')}"
        case Forest():
            kind = f"A forest of {counted(len(predictor.trees), 'tree')}"
        case Linear():
            terms = len(predictor.slopes) + int(np.count_nonzero(predictor.weights))
            kind = f"Linear regression over {counted(terms, 'term')}"
        case WeightedSum() | Opaque():
            kind = kinds.get(run.learner, f"A model of {run.learner}")
            kind += f" over {counted(len(predictor.conditions), 'condition')}"
        case _:
            assert_never(predictor)
    if isinstance(model.target, Stated):
        kind += f" for text that states {model.names.show(model.target.predicate)}"
        return visible(f"{kind}, learned from {counted(run.entities, 'triple')}")
    if isinstance(model.target, Values):
        kind += f" for the values of {describe_path((model.target.step,), model.names)}"
    elif isinstance(target := model.target, Number):
        kind += f" for the {target.noun}" if target.predicate else f" for a {target.noun}"
        kind += f" {model.names.show(target.predicate)}" if target.predicate else ""
    else:
        kind += f" for {counted(len(model.target.labels), 'class', 'classes')}"
        if model.target.predicate:
            kind += f" of {model.names.show(model.target.predicate)}"
    if run.entities:
        kind += f", learned from {counted(run.entities, 'entity', 'entities')}"
    return visible(kind)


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
        found.append(lines or [Line(0, 0, True, [[(Span("always"),)]], 0, None)])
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
        words = clauses(condition, names, opening) if condition else _OTHERWISE
        lines.append(Line(node, level, condition is None, words, child, None))
    return lines


def entry_clauses(entry: Entry, names: Names) -> list[list[Phrase]]:
    if not entry.condition:
        return [[(Span("to start with"),)]]
    said = clauses(entry.condition, names)
    if not entry.unless:
        return said
    first, *rest = clauses(entry.unless, names, "unless")
    return [*said[:-1], said[-1] + first, *rest]


def wrapped(said: list[list[Phrase]], room: int, whole_words: bool = False) -> list[str]:
    """Clauses in rows of at most `room` columns. A clause's later rows are indented."""
    rows, room = [], room - len(_HANG)
    for clause in said:
        pieces = (visible(spelled(phrase)) for phrase in clause)
        broken = (fill(words_of(p, room), room) if whole_words else wrap(p, room) for p in pieces)
        head, *rest = fill(chain.from_iterable(broken), room)
        rows += [head, *(_HANG + more for more in rest)]
    return rows


def outcome(model: Learned, tree: Tree, node: int) -> Verdict:
    """A node's label, its probability, and the training entities that reached it."""
    if isinstance(tree, NumberTree) and isinstance(target := model.target, Number):
        said = visible(describe_estimate(tree, node, target, model.names, in_place=True))
        size = counted(tree.nodes[node].counts[0], "entity", "entities")
        colour = 2 * bool(tree.estimates[node].formula)
        return Verdict(colour, said, "", f"{describe_spread(tree, node, target)}; {size}", "")
    label, counts = tree.label_at(node), tree.nodes[node].counts
    # Nearly every candidate is false, so that is no news.
    if isinstance(model.target, Values | Stated):
        chance = tree.node_probabilities[node, 1]
        shown = percent(chance) if chance >= 0.1 else f"{chance:.{1 if chance >= 0.001 else 3}%}"
        return Verdict(1, model.labels[1], shown, f"{counts[1]:,} of {sum(counts):,}", "")
    others = sorted((-count, i) for i, count in enumerate(counts) if count and i != label)
    told, runner_up = f"{counts[label]:,} of {sum(counts):,}", ""
    if others and len(counts) > 2:
        count, other = others[0]
        runner_up = f"; {counted(-count, 'is', 'are')} "
        runner_up += label_name(model.labels[other], model.names)
    name = label_name(model.labels[label], model.names)
    return Verdict(label, name, percent(tree.node_confidence[node]), told, runner_up)


def evidence(model: Learned, most: int) -> Card:
    """A small weighted sum whole. Of any other model, at `most` so many reasons for each label."""
    match predictor := model.predictor:
        case WeightedSum() if isinstance(model.target, Stated) and _is_small(predictor):
            return _points_for_true(predictor)
        case WeightedSum() if _is_small(predictor):
            return _scorecard(predictor)
        case WeightedSum():
            unit = "log odds against the closest other label"
        case Boosted():
            unit = "what it adds to the label's score"
        case Tree() | Forest():
            unit = "the probability that it adds"
        case Opaque():
            return Card(NO_REASONS, [])
        case _:
            assert_never(predictor)
    by_label = [
        [Entry(condition, weight, f"{weight:+.3f}") for condition, weight in reasons]
        for reasons in evidence_for_labels(predictor, most)
    ]
    return Card(f"The weightiest evidence for each label, as {unit}:", by_label)


def _is_small(predictor: WeightedSum) -> bool:
    return bool(
        len(predictor.conditions) <= MAX_READABLE
        and np.count_nonzero(from_middle(predictor.weights)) <= _MAX_POINTS
    )


def _scorecard(predictor: WeightedSum) -> Card:
    """Each condition stands once, under the label to which it makes the most difference."""
    conditions, weights = predictor.conditions, predictor.weights.copy()
    following: dict[int, Condition] = {}
    for lower, higher in _bins(conditions):
        weights[higher] += weights[lower]
        following[lower] = conditions[higher]
    starts, *rows = from_middle(np.vstack([predictor.intercepts, weights])) / predictor.temperature
    by_label = [[Entry(None, start, f"{start:+z.2f}")] for start in starts.tolist()]
    shown = [i for i, row in enumerate(rows) if row.round(2).any()]
    for i in sorted(shown, key=lambda i: -max(rows[i], key=abs)):
        row = rows[i]
        label, *others = np.argsort(-np.abs(row), stable=True).tolist()
        also = [(other, f"{row[other]:+z.2f}") for other in others if round(row[other], 2)]
        points = float(row[label])
        by_label[label].append(
            Entry(conditions[i], points, f"{points:+z.2f}", also, following.get(i))
        )
    heading = "Add up each label's points, which are log odds. The most points win."
    if predictor.noise:
        heading += f" Of the probability, {predictor.noise:.1%} is spread evenly over the labels."
    if hidden := len(rows) - len(shown):
        heading += f" Not shown: {counted(hidden, 'condition')} worth 0.00."
    return Card(heading, by_label)


def _points_for_true(predictor: WeightedSum) -> Card:
    """One list, from the most for to the most against."""
    rows = np.vstack([predictor.intercepts, predictor.weights])
    start, *points = (np.diff(rows)[:, 0] / predictor.temperature).tolist()
    ordered = sorted(zip(predictor.conditions, points, strict=True), key=lambda pair: -pair[1])
    entries = [Entry(each, own, f"{own:+z.2f}") for each, own in [(None, start), *ordered]]
    return Card(
        "Add up the points, which are log odds that the graph has the triple.", [[], entries]
    )


def _bins(conditions: Sequence[Condition]) -> Iterator[tuple[int, int]]:
    """The positions of each threshold and the next, rising, for the numbers that are in bins.

    Such a number has "below" for its lowest bin. The weights of its other thresholds are steps from
    bin to bin, and only their sums can be compared with that one's.
    """
    rising: dict[object, list[tuple[float, int]]] = {}
    binned = set()
    for position, condition in enumerate(conditions):
        if isinstance(condition, AtLeast):
            plain, qualifier = unqualified(condition)
            if isinstance(test := plain.test, Range):
                number = plain.path, qualifier, test.scale
                if test.below:
                    binned.add((number, test.threshold))
                else:
                    rising.setdefault(number, []).append((test.threshold, position))
    for key, steps in rising.items():
        if (key, min(steps)[0]) in binned:
            yield from pairwise(position for _, position in sorted(steps))


def prefixes_used(model: Learned, conditions: Iterable[Condition]) -> dict[str, str]:
    """By the words that are shown, in which rdf:type, say, may be only "is a"."""
    said = (clause for each in conditions for clause in clauses(each, model.names))
    spans = (span for clause in said for phrase in clause for span in phrase)
    iris = {*(span.iri for span in spans if span.iri), *model.target.iris}
    named = (iri for iri in iris if not iri.startswith(COLUMN))
    used = {model.names.shorten(iri).partition(":")[0] for iri in named}
    return {
        visible(prefix): visible(namespace)
        for prefix, namespace in sorted(model.names.prefixes.items())
        if prefix in used
    }
