"""What the classifier and the regressor share: a learner, and the model that it gives."""

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.utils.validation import check_is_fitted

from kgml._util.checks import one_column
from kgml.estimators.base import OnGraph
from kgml.explanation import explain
from kgml.export.model import Exports, Model
from kgml.learners import make_learner
from kgml.learners.base import Learner
from kgml.models.alignment import open_for
from kgml.models.explanations import Explanation
from kgml.prediction import Predictions, predict
from kgml.sources.base import Source


class Predicting(OnGraph, Exports):
    """Once fitted, it prints, saves and exports itself as its model does."""

    model_: Model

    def __init__(
        self,
        source: Any,
        learner: str | Learner = "tree",
        *,
        target: str | None = None,
        of_class: str | None = None,
        exclude: Sequence[str] = (),
        keep: Sequence[str] = (),
        depth: int = 2,
        hierarchies: Sequence[str] = (),
        hypernyms: bool = False,
        budget: int | None = None,
    ) -> None:
        self.source = source
        self.learner = learner
        self.target = target
        self.of_class = of_class
        self.exclude = exclude
        self.keep = keep
        self.depth = depth
        self.hierarchies = hierarchies
        self.hypernyms = hypernyms
        self.budget = budget

    def set_params(self, **params: Any) -> Self:
        """Takes `learner__max_depth` and the like, even where the learner is given by name."""
        nested = [name for name in params if name.startswith("learner__")]
        if options := {name.removeprefix("learner__"): params.pop(name) for name in nested}:
            params["learner"] = make_learner(params.get("learner", self.learner), **options)
        super().set_params(**params)
        return self

    def explain(self, X: Any) -> list[Explanation]:
        """For each entity, the conditions that decided, and the triples that made them true."""
        return explain(self._predictions(X))

    @property
    def feature_names_(self) -> NDArray[Any]:
        return np.array(list(map(self.describe, self._exported().predictor.conditions)), object)

    def __str__(self) -> str:
        return self.to_text() if hasattr(self, "model_") else repr(self)

    def _repr_html_(self) -> str | None:

        return self.model_._repr_html_() if hasattr(self, "model_") else None

    def _repr_mimebundle_(self, **options: Any) -> Any:
        """Jupyter asks this first, and scikit-learn's would draw the parameters."""
        if not hasattr(self, "model_"):
            return super()._repr_mimebundle_(**options)
        return {"text/plain": self.to_text(), "text/html": self._repr_html_()}

    def _exported(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    def _own_source(self) -> Source | None:
        return None if self.source is None else self._aligned()

    def _aligned(self) -> Source:
        return self._open_by(partial(open_for, self._exported()))

    def _predictions(self, X: Any) -> Predictions:
        return predict(self._exported(), self._aligned(), one_column(X, "entities"))
