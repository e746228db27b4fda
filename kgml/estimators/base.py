"""What the estimators share: a source, and entities and labels in any form."""

from collections.abc import Sequence
from copy import copy
from dataclasses import fields
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator

from kgml.conditions import AtLeast
from kgml.errors import KgmlError
from kgml.features.settings import FeatureSettings
from kgml.model import Model
from kgml.progress import log
from kgml.sources import open_source
from kgml.sources.base import Source
from kgml.sources.matching import conform
from kgml.sources.presence import check_present

LIST_SETTINGS = ("exclude", "keep", "hierarchies")


class OnGraph(BaseEstimator):  # type: ignore[misc]
    """An estimator with a source, and with the fields of FeatureSettings as parameters."""

    source: Any
    target: str | None

    def __sklearn_clone__(self) -> Self:
        bare = copy(self)
        bare.source = None  # or an rdflib graph or a DataFrame would be copied
        twin: Self = super(OnGraph, bare).__sklearn_clone__()
        twin.source = self.source
        return twin

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = tags.input_tags.one_d_array = True
        return tags

    def _open(self, conditions: Sequence[AtLeast] | None = None) -> Source:
        """The source to learn from or, given conditions, to test them on."""
        if self.source is None:
            raise KgmlError("There is no source. Give one to `load_model`, or set `source`.")
        # Opened once, and again only if `source` is set to another.
        if conditions is None or getattr(self, "_opened", [None])[0] is not self.source:
            self._opened = self.source, conform(open_source(self.source), conditions or ())
        return self._opened[1]

    def _settings(self) -> FeatureSettings:
        chosen = {option.name: getattr(self, option.name) for option in fields(FeatureSettings)}
        return FeatureSettings(**chosen)

    def _expand(self, name: str | None, source: Source) -> str | None:
        return source.names.expand(str(name)) if name else None


def one_column(given: Any, what: str) -> NDArray[Any]:
    """A list, array, Series or one-column frame, as a flat array."""
    if not hasattr(given, "shape") and not isinstance(given, str):
        given = list(given if given is not None else ())
    array = np.asarray(given, object)
    if array.ndim == 0 or array.size != len(array):
        raise KgmlError(
            f"Give the {what} as a list or one column, not with the shape {array.shape}."
        )
    array = array.reshape(-1)
    if (missing := np.flatnonzero(pd.isna(array))).size:
        raise KgmlError(f"The {what} have no value at position {missing[0]}. Leave that row out.")
    return array if what == "entities" else np.asarray(given).reshape(-1)  # labels keep their type


def entity_iris(X: Any, home: Source | Model, check: bool = False) -> list[str]:
    """IRIs, from IRIs, prefixed names or rdflib terms."""
    entities = [str(entity) for entity in one_column(X, "entities").tolist()]
    # An IRI with a rare scheme, such as doi:, looks like a prefixed name but is in the graph.
    ids = home.graph.find(entities).tolist() if isinstance(home, Source) else [-1] * len(entities)
    entities = [e if i >= 0 else home.names.expand(e) for e, i in zip(entities, ids, strict=True)]
    for note in check_present(home, entities) if check and isinstance(home, Source) else ():
        log.warning(note)
    return entities


def label_texts(given: NDArray[Any], entities: Sequence[str], source: Source) -> list[str]:
    """Labels as text, spelled as in a graph, so that the leak guard knows them."""

    def spelled(label: object) -> str:
        if isinstance(label, Real) and not isinstance(label, Integral):
            return repr(float(label)).removesuffix(".0")
        return source.names.expand_label(str(label))

    if not entities or len(entities) != len(given):
        raise KgmlError(
            f"There are {len(entities)} entities and {len(given)} labels."
            " Give some entities, and one label for each."
        )
    return list(map(spelled, given.tolist()))
