"""A model as plain values: a target, a predictor, its names, and where it came from."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Protocol

from kgml.conditions import AtLeast
from kgml.conditions.reads import reads_of
from kgml.messages import KgmlError, Note, command
from kgml.models.predictors import Predictor, as_tree
from kgml.models.rules import StandaloneRule
from kgml.models.trees import Tree
from kgml.rdf.labels import Label
from kgml.rdf.names import Names
from kgml.sources.fit.requirements import Seen
from kgml.sources.tables.columns import ColumnType
from kgml.tasks.target import Stated, Target
from kgml.truth.ranges import Ranges

Scalar = str | int | float | bool
Setting = Scalar | tuple[str, ...] | Mapping[str, float]


@dataclass(frozen=True)
class Run:
    """Where a model came from."""

    learner: str
    source: str = ""
    entities: int = 0  # how many it was trained on
    settings: Mapping[str, Setting] = field(default_factory=dict)  # of the features and the learner
    scores: Mapping[str, float] = field(default_factory=dict)
    notes: tuple[Note, ...] = ()
    ended: str = ""  # an xsd:dateTime
    # Likewise: when a server gave the oldest answer that was used, if any may be from a cache.
    oldest_answer: str = field(default="", compare=False)

    def __post_init__(self) -> None:
        # Advice names options for one reader, and a saved model has others.
        facts = tuple(Note(note.fact, topic=note.topic) for note in self.notes)
        object.__setattr__(self, "notes", facts)


@dataclass(frozen=True, repr=False)
class Learned:
    """All that the exports read. `kgml.Model` adds the methods that call them."""

    target: Target
    predictor: Predictor
    names: Names = field(default_factory=Names)
    scope: AtLeast | None = None  # membership of the task's class, if it had one
    run: Run = field(default_factory=lambda: Run("tree"))
    ranges: Ranges = field(default_factory=dict)  # of a tree's paths, as training found them
    column_types: Mapping[str, ColumnType] = field(default_factory=dict)  # by predicate
    rules: tuple[StandaloneRule, ...] | None = None  # of a tree, if they were made in training
    seen: Seen | None = None  # of the training graph, if it was files

    @property
    def labels(self) -> tuple[Label, ...]:
        return self.target.labels

    @property
    def of_class(self) -> str | None:
        """The class to whose members the exported rules apply."""
        return next(reads_of(self.scope)).term if self.scope else None

    def require_tree(self, purpose: str) -> Tree:
        """The predictor, for a purpose such as "be drawn" that only a single tree serves."""
        if tree := as_tree(self.predictor):
            return tree
        raise KgmlError(
            f"Only a single tree can {purpose}, and this model is {self.run.learner}."
            " Learn a tree. Bayes, logistic and linear can also be read as text, and run as SPARQL."
        )


@dataclass(frozen=True, repr=False)
class LearnedValues:
    """A model for each predicate and direction. They share their names, scope and run."""

    parts: tuple[Learned, ...]


def not_for_values() -> KgmlError:
    return KgmlError(
        "This can't be done with a model of values. It can be printed, saved and exported, and"
        " serves ",
        command("predict"),
        " and ",
        command("complete"),
        ".",
    )


def not_for_text() -> KgmlError:
    return KgmlError(
        "This can't be done with a model of text. It can be printed and saved, and serves ",
        command("extract"),
        ".",
    )


class Estimator(Protocol):
    """An estimator, such as `kgml.GraphClassifier`."""

    @property
    def model_(self) -> Learned: ...


def learned(model: Learned | Estimator) -> Learned:
    """The model itself, or the one in a fitted estimator."""
    found = getattr(model, "model_", model)
    if isinstance(found, LearnedValues):
        raise not_for_text() if isinstance(found.parts[0].target, Stated) else not_for_values()
    if not isinstance(found, Learned):
        raise KgmlError(
            f"This {type(model).__name__} is no model. Give what `kgml.learn` or `kgml.load_model`"
            " returns, or a GraphClassifier after `fit`."
        )
    return found
