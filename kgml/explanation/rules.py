"""A model's rules, each of which can be read and used without the others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import TYPE_CHECKING, Any

from kgml._util.tabular import Tabular
from kgml._util.text import counted, painted, visible
from kgml.conditions import members_of
from kgml.explanation.numbers import NumberRules
from kgml.explanation.rows import with_premises
from kgml.export.model import Model
from kgml.export.model_file import ModelLike, open_to_read
from kgml.export.rules import conclusion, rules_graph, rules_text
from kgml.export.text import BOLD
from kgml.export.text_model import TextModel
from kgml.export.values import ValuesModel
from kgml.messages import KgmlError, Note, command, option, some_of, warn
from kgml.models.learned import Learned
from kgml.models.numbers import NumberTree
from kgml.models.predictors import as_tree
from kgml.models.rules import StandaloneRule, needed_premises, rule_clauses
from kgml.models.trees import Premise, Tree
from kgml.models.values import value_rules
from kgml.tasks.numbers import refuse_for_numbers
from kgml.values.rules import MIN_RULE_PRECISION

if TYPE_CHECKING:
    import rdflib

_SHOWN = 50  # rules, in a notebook


@dataclass(frozen=True, eq=False, repr=False)
class Rules(Tabular):
    """What `rules` returns: by label, the most precise first.

    Each rule has a `label`, `premises`, its `support` among the training entities, how many of
    those are `correct`, and the `precision` to expect on new entities. A rule for values
    has the `step` by which it links an entity to a value, and counts such pairs.
    """

    model: Model | ValuesModel | TextModel
    rules: tuple[StandaloneRule, ...]

    def __iter__(self) -> Iterator[StandaloneRule]:
        return iter(self.rules)

    def __len__(self) -> int:
        return len(self.rules)

    def __str__(self) -> str:
        return self.to_text()

    @property
    def summary(self) -> str:
        if not isinstance(model := self.model, Model):
            figures = ", with precision on new entities (and counts on hidden values)"
            if isinstance(model, TextModel):
                figures = ", with precision on new triples (and counts of known ones)"
            return counted(len(self), "rule") + figures * bool(self.rules)
        target = model.target.predicate and f" for {model.names.show(model.target.predicate)}"
        settings = model.run.settings
        # A tree that pays too little for its conditions fits chance, and so may its rules.
        penalty = settings.get("penalty", 1)
        lenient = model.run.learner != "tree" or (isinstance(penalty, Real) and float(penalty) < 1)
        precision = "that may be too high" if lenient else "on new entities"
        figures = f", with precision {precision} (and counts in training)" * bool(self.rules)
        return f"{counted(len(self), 'rule')}{target or ''}{figures}"

    @property
    def _first(self) -> Learned:
        """The parts of a model of values share their names."""
        return self.model if isinstance(self.model, Model) else self.model.parts[0]

    def to_text(self, colour: bool = False, line_width: int = 100) -> str:
        """All rules in words. `colour` is for terminals."""
        lines = rules_text(self._first, self.rules, colour, line_width)
        return "\n".join([painted(visible(self.summary), BOLD, colour), *lines])

    def to_graph(self) -> "rdflib.Graph":
        """The rules and their conditions, in the vocabulary of the model file."""
        return rules_graph(self.model, self.rules)

    def as_dicts(self) -> list[dict[str, Any]]:
        """The rows of `to_frame`, each with its premises too, as plain values."""
        return with_premises(self._columns(), [r.premises for r in self.rules], self._first.names)

    def _columns(self) -> dict[str, Sequence[Any]]:
        names = self._first.names
        said: dict[str, Sequence[Any]] = {"label": [rule.label for rule in self]}
        if not isinstance(self.model, Model):
            said = {
                "predicate": [rule.step and rule.step.predicate for rule in self],
                "conclusion": [conclusion(rule, names) for rule in self],
            }
        return said | {
            "rule": [" and ".join(rule_clauses(rule, names)) for rule in self],
            "precision": [rule.precision for rule in self],
            "support": [rule.support for rule in self],
            "correct": [rule.correct for rule in self],
        }

    def _head(self, most: int = _SHOWN) -> tuple[list[list[str]], str]:
        return super()._head(most)


def rules(model: ModelLike, min_precision: float = 0.0) -> Rules | NumberRules:
    """Short rules that stand alone, each with its support and its precision on new entities.

    They come from a tree's leaves, without the tests that don't matter to them. Unlike leaves, they
    may overlap, and some entities meet none. Rules for values come from the paths that a model
    tests, and link an entity `?x` to a value `?y`. For a number, each leaf is a rule.

    Args:
        model: A `Model`, a fitted `GraphClassifier`, or the file of a saved model.
        min_precision: The least precision of a rule to list, from 0 to 1.

    Raises:
        KgmlError: If a model of labels is not a single tree, or `min_precision` is out of range.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> found = kgml.rules(kgml.learn(zoo, task), min_precision=0.7)
        >>> found.to_frame()[["label", "rule", "support"]].values.tolist()[0]
        ['bird', 'zoo:coat is zoo:feathers', 8]
    """
    if not (isinstance(min_precision, Real) and 0 <= float(min_precision) <= 1):
        raise KgmlError(option("min_precision"), f" must be from 0 to 1, not {min_precision!r}.")
    model = open_to_read(model)
    first = model if isinstance(model, Model) else model.parts[0]
    if not isinstance(model, ValuesModel) and not as_tree(first.predictor):
        raise KgmlError(
            f"Rules come from a single tree, and this model is {first.run.learner}, whose"
            " conditions count only together. Learn a tree, or read this model as text."
        )
    if isinstance(model, Model) and isinstance(model.predictor, NumberTree):
        refuse_for_numbers(min_precision=min_precision or None)
        return NumberRules.of(model, model.predictor)
    found = rules_of(model)
    kept = tuple(rule for rule in found if rule.precision >= min_precision)
    if found and not kept:
        fact = f"The most precise rule has {max(rule.precision for rule in found):.3f}."
        warn(Note(fact, "Lower ", option("min_precision"), " to see it."))
    elif isinstance(model, ValuesModel):
        if not found:
            warn(Note(f"No short rule finds values with a precision of {MIN_RULE_PRECISION:g}."))
    elif not found:
        warn(Note("No short rule tells a label from the others in this model."))
    elif isinstance(model, Model) and (
        missing := _labels_without(model, model.require_tree("give rules"), found)
    ):
        warn(Note(f"The tree also predicts {some_of(missing)}, for which no short rule holds."))
    return Rules(model, kept)


def rules_of(model: Model | ValuesModel | TextModel) -> tuple[StandaloneRule, ...]:
    """All of them. Of the models of labels, only a single tree has any."""
    if not isinstance(model, Model):
        return value_rules(model)
    tree = as_tree(model.predictor)
    return _leaf_rules(model, tree) if tree and model.rules is None else model.rules or ()


def _labels_without(model: Model, tree: Tree, found: Sequence[StandaloneRule]) -> list[str]:
    given = {model.labels[tree.label_at(rule.leaf)] for rule in tree.rules()}
    return sorted(label.shown(model.names) for label in given - {rule.label for rule in found})


def _leaf_rules(model: Model, tree: Tree) -> tuple[StandaloneRule, ...]:
    """With no training entities to count on, only logic can drop a premise."""
    fact = (
        "This model holds no short rules, so these are its leaves, whose precision may be too high."
    )
    warn(Note(fact, command("learn"), " makes short ones."))
    found = []
    for leaf, premises in tree.rules():
        label, counts = tree.label_at(leaf), tree.nodes[leaf].counts
        apart = (
            Premise(part, holds)
            for condition, holds in premises
            for part in ((condition,) if holds else members_of(condition))
        )
        precision = round(float(tree.node_confidence[leaf]), 4)
        needed = tuple(needed_premises(apart))
        found.append(
            StandaloneRule(model.labels[label], needed, sum(counts), counts[label], precision)
        )
    return tuple(sorted(found, key=lambda rule: (model.labels.index(rule.label), -rule.precision)))
