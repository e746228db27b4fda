"""What templates/model.html shows of a model: the tree and its rules, or its evidence."""

from collections.abc import Sequence
from typing import NamedTuple

from kgml._util.html import render
from kgml._util.text import percent
from kgml.conditions import Condition
from kgml.conditions.wording import Phrase, Span, clauses
from kgml.export.legend import legend
from kgml.export.number_terms import number_terms
from kgml.export.outline import (
    Entry,
    Line,
    colour_of,
    entry_clauses,
    evidence,
    label_name,
    outcome,
    parts,
    title,
)
from kgml.export.svg import to_svg
from kgml.models.learned import Learned
from kgml.models.predictors import as_tree
from kgml.models.rules import StandaloneRule
from kgml.models.trees import Tree
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.tasks.target import Number, Stated

_MAX_PARTS = 6  # of a model of values, in a notebook
_EVIDENCE = 8  # conditions for each label


class LabelView(NamedTuple):
    name: Span
    colour: str  # as in the pictures


class Bar(NamedTuple):
    weight: str
    length: float  # as a share of the longest
    against: bool
    words: Phrase
    also: list[tuple[LabelView, str]]


class BranchView(NamedTuple):
    level: int
    words: Phrase
    answer: LabelView | None
    figures: str


class ModelView(NamedTuple):
    """A tree has a picture, and any other model has evidence for each label."""

    svg: str = ""
    branches: Sequence[
        Sequence[BranchView]
    ] = ()  # by part, for a screen too narrow for the picture
    legend: str = ""
    caption: str = ""
    evidence: Sequence[tuple[LabelView, list[Bar]]] = ()


class Example(NamedTuple):
    entity: Span
    truly: LabelView | None  # its own label, where the rule gives another


class RuleView(NamedTuple):
    premises: list[tuple[Phrase, bool]]  # each with whether it holds
    label: LabelView
    precision: str
    counts: str
    examples: Sequence[Example]


def model_html(*models: Learned) -> str:
    views = list(map(model_view, models[:_MAX_PARTS]))
    return render("notebook/model.html", views=views, more=len(models) - len(views))


def model_view(model: Learned) -> ModelView:
    return _view(model)._replace(legend=legend(model))


def _view(model: Learned) -> ModelView:
    if tree := as_tree(model.predictor):
        branches = [
            [_branch(model, tree, line) for line in part] for part in parts(tree, model.names)
        ]
        return ModelView(to_svg(model), branches, caption=title(model))
    if isinstance(model.target, Number):
        heading, terms = number_terms(model)
        lines = [Bar(term.figure, 0, False, (Span(term.words),), []) for term in terms]
        noun = LabelView(Span(f"the {model.target.noun}"), colour_of(0))
        return ModelView(caption=f"{title(model)}. {heading}", evidence=[(noun, lines)])
    heading, by_label = evidence(model, _EVIDENCE)
    greatest = max((abs(entry.weight) for entries in by_label for entry in entries), default=0)
    labels = [label_view(model.labels, label, model.names) for label in range(len(by_label))]

    def bar(entry: Entry) -> Bar:
        words = _joined(entry_clauses(entry, model.names))
        also = [(labels[other], shown) for other, shown in entry.also]
        return Bar(entry.shown, abs(entry.weight) / (greatest or 1), entry.weight < 0, words, also)

    bars = [(label, list(map(bar, own))) for label, own in zip(labels, by_label, strict=True)]
    bars = [each for each in bars if each[1] or not isinstance(model.target, Stated)]
    return ModelView(caption=f"{title(model)}. {heading}", evidence=bars)


def _branch(model: Learned, tree: Tree, line: Line) -> BranchView:
    words = _joined(line.clauses)
    if tree.nodes[line.node].branches:
        return BranchView(line.level, words, None, f"see part {line.part}" if line.part else "")
    verdict = outcome(model, tree, line.node)
    answer = LabelView(Span(verdict.name), colour_of(verdict.label))
    return BranchView(line.level, words, answer, verdict.figures(with_runner_up=False))


def rule_view(model: Learned, rule: StandaloneRule, examples: Sequence[Example]) -> RuleView:
    return RuleView(
        premises=[(_words(condition, model.names), holds) for condition, holds in rule.premises],
        label=label_view(model.labels, model.labels.index(rule.label), model.names),
        precision=percent(rule.precision),
        counts=f"{rule.correct:,} of {rule.support:,}",
        examples=examples,
    )


def label_view(labels: Sequence[Label], label: int, names: Names) -> LabelView:
    iri = labels[label] if labels[label].is_iri else None
    return LabelView(Span(label_name(labels[label], names), iri), colour_of(label))


def _words(condition: Condition, names: Names) -> Phrase:
    return _joined(clauses(condition, names))


def _joined(said: list[list[Phrase]]) -> Phrase:
    phrases = [phrase for clause in said for phrase in clause]
    return tuple(span for phrase in phrases for span in (Span(" "), *phrase))[1:]
