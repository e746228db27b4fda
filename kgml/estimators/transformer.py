"""The feature table, as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn import get_config
from sklearn.base import TransformerMixin
from sklearn.utils.validation import check_is_fitted

from kgml.conditions import Atom
from kgml.estimators.base import OnGraph, labels_for, present_entities
from kgml.features.feature_set import FeatureValues, Layout, choose_features, require_room
from kgml.messages import warn
from kgml.models.alignment import fitted, notes_on
from kgml.sources import open_source
from kgml.sources.base import Needs, Source
from kgml.sources.fit import seen_in
from kgml.sources.fit.requirements import requirements_of
from kgml.sources.runs import one_run


class GraphFeatures(TransformerMixin, OnGraph):  # type: ignore[misc]
    """Turns entities into a sparse matrix, or with `set_output` a DataFrame, for any estimator.

    Columns are conditions, with 1 for true. `y` may be left out: it serves the leak guard, and the
    choice of columns.

    Args:
        source: What `open_source` takes or returns.
        target: The predicate that the labels came from, which no feature may read.
        numeric: Whether counts, numbers and dates are columns as they are, with NaN for no value.
        max_columns: The most columns to give. The most telling stay, with few that are alike.
        plain_names: Whether names have only letters, digits and _, as LightGBM and XGBoost need.
        exclude, keep, depth, hierarchies, hypernyms, budget: As in `FeatureSettings`.

    Raises:
        KgmlError: In `fit`, if no feature tells the entities apart.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> entities, labels = kgml.instances(zoo, target="zoo:kind")
        >>> features = kgml.GraphFeatures(zoo, target="zoo:kind", depth=1).fit(entities, labels)
        >>> "zoo:coat is zoo:fur" in features.get_feature_names_out()
        True
    """

    def __init__(
        self,
        source: Any,
        *,
        target: str | None = None,
        numeric: bool = False,
        max_columns: int | None = None,
        plain_names: bool = False,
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
        self.max_columns = max_columns
        self.plain_names = plain_names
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
        return self._output(self._fit(X, y), X)

    @one_run()
    def transform(self, X: Any) -> Any:
        check_is_fitted(self, "features_")
        source = self._open_by(self._aligned)
        entities = present_entities(X, source)
        source.require(Needs(entities, self._conditions()))
        values = self.features_.values(source, entities)
        warn(*notes_on(source, self.requirements_))
        return self._output(values, X)

    def get_feature_names_out(self, input_features: object = None) -> NDArray[Any]:
        check_is_fitted(self, "features_")
        return np.array(self.features_.headers, object)

    def _aligned(self, source: Any) -> Source:
        opened = open_source(source, column_types=self.column_types_)
        return fitted(opened, self._conditions(), self.requirements_)

    def _conditions(self) -> tuple[Atom, ...]:
        conditions: tuple[Atom, ...] = self.features_.quantities + self.features_.conditions
        return conditions

    @one_run()
    def _fit(self, X: Any, y: Any) -> FeatureValues:
        source = self._open()
        entities = present_entities(X, source)
        several = np.ndim(y) == 2 and np.shape(y)[1] > 1
        labels = None if y is None or several else labels_for(entities, y, source)
        target = self._expand(self.target, source)
        layout = Layout(self.numeric, self.max_columns, self.plain_names)
        self.features_, values = choose_features(
            source, entities, labels, target, self._settings(source), layout
        )
        self.column_types_ = source.column_types
        needed = requirements_of(self._conditions(), targets=[target] if target else [])
        self.requirements_ = needed._replace(seen=seen_in(source, needed))
        return values

    def _output(self, values: FeatureValues, X: Any) -> Any:
        matrix, asked = values.matrix(), getattr(self, "_sklearn_output_config", {})
        container = asked.get("transform", get_config()["transform_output"])
        if container == "default":
            return matrix
        require_room(*matrix.shape, "Leave out `set_output`, for a sparse matrix")
        if container == "pandas":
            import pandas as pd

            if isinstance(X, pd.Series):  # whose index scikit-learn 1.6 would drop
                return pd.DataFrame(matrix.toarray(), index=X.index, copy=False)
        return matrix.toarray()  # scikit-learn makes the frame, and names its columns
