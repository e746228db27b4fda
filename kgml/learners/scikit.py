"""Learners that scikit-learn provides, on a table's yes-or-no features."""

import warnings
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from kgml._util.arrays import Floats, Ints, Matrix, as_input, incidence
from kgml._util.checks import require_seed
from kgml.conditions import Atom
from kgml.features.table import Cut, Table
from kgml.learners.base import Learner
from kgml.learners.kernels import KernelMachines
from kgml.messages import KgmlError, option
from kgml.models.predictors import Opaque, Predictor
from kgml.models.weighted_sum import WeightedSum

Conditions = tuple[Atom, ...]

MAX_SVM_ENTITIES = 20_000  # each is compared with most others, to be scored
_NEVER = -100.0  # the score of a label that had no rows


@dataclass
class _FromScikit(Learner):
    def fit(self, table: Table, labels: Ints, label_names: Sequence[str]) -> Predictor:
        from sklearn.exceptions import ConvergenceWarning
        from threadpoolctl import threadpool_limits

        self.check()
        self.require_room(len(labels))
        counts = np.bincount(labels, minlength=len(label_names))
        cuts = self._cuts(table, labels, len(counts))
        if not cuts or np.count_nonzero(counts) < 2:
            prior = np.where(counts, np.log(np.maximum(counts, 1)), _NEVER)
            return WeightedSum((), np.zeros((0, len(counts))), prior)
        conditions = tuple(map(table.columns.condition, cuts))
        # With more threads, sums would depend on their number, and a busy machine would crawl.
        with threadpool_limits(1), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the rounds are limited on purpose
            warnings.filterwarnings("ignore", "'C' was deprecated")  # see pyproject.toml
            warnings.filterwarnings("ignore", "The number of unique classes")
            return self._fit(conditions, as_input(table.passing(cuts)), labels, len(counts))

    def _cuts(self, table: Table, labels: Ints, count: int) -> list[Cut]:
        return table.binned()

    @abstractmethod
    def _fit(self, conditions: Conditions, truth: Matrix, labels: Ints, count: int) -> Predictor:
        """`count` is the number of labels, of which at least two have rows."""


@dataclass
class Logistic(_FromScikit):
    """Logistic regression.

    Args:
        cost: scikit-learn's C; a smaller one keeps the weights nearer to 0. The default is 1 over
            the features' total deviation, since the more of them vary, the more fit by chance.
        scaled: Whether to penalise a feature less the more it tells the labels apart by itself.
        max_conditions: The most conditions, which are chosen as `NaiveBayes` chooses a few.

    Raises:
        KgmlError: When it is used, if an option is out of range.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task, kgml.Logistic(cost=1.0))
        >>> kgml.predict(model, zoo, ["zoo:heron"]).labels
        ['bird']
    """

    cost: float | None = None
    scaled: bool = True
    max_conditions: int | None = None

    @property
    def name(self) -> str:
        return "logistic"

    def check(self) -> None:
        self.require_one_of("scaled", True, False)
        self.require_integer("max_conditions", least=1)
        if self.cost is not None:
            self.require_between("cost", 0, np.inf)

    def _cuts(self, table: Table, labels: Ints, count: int) -> list[Cut]:
        cuts = table.binned()
        if not cuts or not self.max_conditions:
            return cuts
        from kgml.learners.bayes.selection import Candidates, select_cuts  # slow to import

        members = incidence(np.arange(len(labels)), labels, (len(labels), count)).astype(float)
        candidates = Candidates.of(table.columns, cuts, table.passing(cuts).astype(float))
        offered, card, _ = select_cuts(table, candidates, labels, members, self.max_conditions)
        return [offered[index] for index in card.chosen.tolist()]

    def _fit(self, conditions: Conditions, truth: Matrix, labels: Ints, count: int) -> Predictor:
        from sklearn.linear_model import LogisticRegression

        scales = _relevance(truth, labels) if self.scaled else np.ones(len(conditions))
        shares = truth.mean(axis=0)
        variance = max(float((shares * (1 - shares)) @ scales**2), 0.25)
        truth.data *= scales[truth.indices]
        fitted = LogisticRegression(C=self.cost or variance**-0.5).fit(truth, labels)
        weights, intercepts = np.zeros((len(conditions), count)), np.full(count, _NEVER)
        intercepts[fitted.classes_] = 0
        scored = fitted.classes_[-len(fitted.coef_) :]  # of two labels, only the second
        weights[:, scored], intercepts[scored] = (fitted.coef_ * scales).T, fitted.intercept_
        return WeightedSum(conditions, weights, intercepts)


def _relevance(truth: Matrix, labels: Ints) -> Floats:
    """How much each feature's frequency differs between the labels, scaled to a mean of 1.

    It is the square root of the deviation, over the labels, of the feature's log frequency.
    """
    counts = truth.T @ (labels[:, None] == np.unique(labels)) + 1
    spread = np.sqrt(np.log(counts / counts.sum(axis=0)).std(axis=1) + 1e-9)
    return np.asarray(spread / spread.mean())


@dataclass
class SupportVectorMachine(_FromScikit):
    """scikit-learn's SVC. Its probabilities only rank the labels, and it can't be saved.

    Over 4,000 entities are dealt into equal parts, and the scores of their machines averaged.

    Args:
        kernel: "rbf", "linear", "poly" or "sigmoid".
        gamma: A number, "scale" or "auto".
        cost: scikit-learn's C.

    Raises:
        KgmlError: When it is used, if an option is out of range.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task, kgml.SupportVectorMachine(kernel="linear"))
        >>> kgml.predict(model, zoo, ["zoo:heron"]).labels
        ['bird']
    """

    can_be_saved: ClassVar[bool] = False

    kernel: str = "rbf"
    gamma: float | str = "scale"
    cost: float = 3.0

    @property
    def name(self) -> str:
        return "svm"

    def check(self) -> None:
        self.require_one_of("kernel", "rbf", "linear", "poly", "sigmoid")
        if self.gamma not in ("scale", "auto"):
            self.require_between("gamma", 0, np.inf)
        self.require_between("cost", 0, np.inf)

    def require_room(self, entities: int) -> None:
        if entities > MAX_SVM_ENTITIES:
            raise KgmlError(
                f"{entities:,} entities are more than the {MAX_SVM_ENTITIES:,} that svm takes."
                " Take fewer with ",
                option("sample"),
                ", or use the learner logistic.",
            )

    def _fit(self, conditions: Conditions, truth: Matrix, labels: Ints, count: int) -> Predictor:
        machine = KernelMachines(truth, labels, self.kernel, self.gamma, self.cost)
        return Opaque(conditions, machine, count)


@dataclass
class Perceptron(_FromScikit):
    """A neural network with one hidden layer. It can't be saved.

    Args:
        hidden: How many units the layer has.
        penalty: scikit-learn's alpha.
        rounds: The most passes over the entities.
        seed: Draws the first weights.

    Raises:
        KgmlError: When it is used, if an option is out of range.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task, kgml.Perceptron(hidden=8))
        >>> kgml.predict(model, zoo, ["zoo:heron"]).labels
        ['bird']
    """

    can_be_saved: ClassVar[bool] = False

    hidden: int = 32
    penalty: float = 1.0
    rounds: int = 50
    seed: int = 0

    @property
    def name(self) -> str:
        return "mlp"

    def check(self) -> None:
        for name in ("hidden", "rounds"):
            self.require_integer(name, least=1, optional=False)
        require_seed(self.seed)
        self.require_between("penalty", 0, np.inf, or_equal=True)

    def _fit(self, conditions: Conditions, truth: Matrix, labels: Ints, count: int) -> Predictor:
        from sklearn.neural_network import MLPClassifier

        network = MLPClassifier(
            (self.hidden,),
            solver="lbfgs",
            alpha=self.penalty,
            max_iter=self.rounds,
            random_state=self.seed,
        )
        return Opaque(conditions, network.fit(truth, labels), count)
