"""The feature table, as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kgml.estimators.base import OnGraph, entity_iris, label_texts, one_column
from kgml.feature_set import Values, choose_features, require_room


class GraphFeatures(TransformerMixin, OnGraph):  # type: ignore[misc]
    """Turns entities into a sparse matrix, or with `set_output` a DataFrame, for any estimator.

    Columns are conditions, with 1 for true. With `numeric`, counts, numbers and dates are columns
    as they are, with NaN for no value. The other parameters are as in `GraphClassifier`. `y`
    serves the leak guard alone.
    """

    def __init__(
        self,
        source: Any,
        *,
        target: str | None = None,
        numeric: bool = False,
        exclude: Sequence[str] = (),
        keep: Sequence[str] = (),
        depth: int = 2,
        hierarchies: Sequence[str] = (),
        hypernyms: bool = False,
        budget: int | None = None,
    ) -> None:
        self.source = source
        self.target = target
        self.numeric = numeric
        self.exclude = exclude
        self.keep = keep
        self.depth = depth
        self.hierarchies = hierarchies
        self.hypernyms = hypernyms
        self.budget = budget

    def fit(self, X: Any, y: Any = None) -> Self:
        self._fit(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self._output(self._fit(X, y))

    def transform(self, X: Any) -> Any:
        check_is_fitted(self, "features_")
        source = self._open(self.features_.quantities + self.features_.conditions)
        return self._output(self.features_.values(source, entity_iris(X, source, check=True)))

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        check_is_fitted(self, "features_")
        return np.array(self.features_.headers, object)

    def _fit(self, X: Any, y: Any) -> Values:
        source = self._open()
        entities = entity_iris(X, source, check=True)
        several = np.ndim(y) == 2 and np.shape(y)[1] > 1
        labels = (
            None if y is None or several else label_texts(one_column(y, "labels"), entities, source)
        )
        target = self._expand(self.target, source)
        self.features_, values = choose_features(
            source, entities, labels, target, self._settings(), self.numeric
        )
        return values

    def _output(self, values: Values) -> Any:
        matrix, asked = values.matrix(), getattr(self, "_sklearn_output_config", {})
        if asked.get("transform", get_config()["transform_output"]) == "default":
            return matrix
        require_room(*matrix.shape, "Leave out `set_output`, for a sparse matrix")
        return matrix.toarray()  # scikit-learn makes the frame
