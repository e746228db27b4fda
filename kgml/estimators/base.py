"""What the estimators share: a source, and entities and labels in any form."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import fields
from typing import Any, Self

from sklearn.base import BaseEstimator

from kgml._util.checks import one_column
from kgml.features.leaks.guard import hiding_all_labels
from kgml.features.settings import FeatureSettings
from kgml.messages import KgmlError, warn
from kgml.rdf.labels import Label, labels_of
from kgml.sources import open_source
from kgml.sources.base import Source
from kgml.sources.lookup import predicate_iri
from kgml.sources.presence import check_present
from kgml.tasks.entities import entity_iris


class OnGraph(BaseEstimator):  # type: ignore[misc]
    """An estimator with a source, and with the fields of FeatureSettings as parameters."""

    source: Any
    target: str | None
    _opened: tuple[Any, Source] | None = None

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

    def _open(self) -> Source:
        """The source to learn from, read anew."""
        self._opened = None
        return self._open_by(open_source)

    def _open_by(self, opener: Callable[[Any], Source]) -> Source:
        """The source is read once, and again only if `source` is set to another."""
        if self.source is None:
            raise KgmlError("There is no source. Give one to `load_model`, or set `source`.")
        if self._opened is None or self._opened[0] is not self.source:
            self._opened = self.source, opener(self.source)
        return self._opened[1]

    def _settings(self, source: Source) -> FeatureSettings:
        """They hide neighbours' labels, since the graph holds those of held-out entities too."""
        chosen = {option.name: getattr(self, option.name) for option in fields(FeatureSettings)}
        target = self._expand(self.target, source)
        return hiding_all_labels(FeatureSettings(**chosen), target, source)

    def _expand(self, name: str | None, source: Source) -> str | None:
        return predicate_iri(source, str(name)) if name else None


def present_entities(X: Any, source: Source) -> list[str]:
    """The IRIs of entities of which the source must have most."""
    entities = entity_iris(one_column(X, "entities"), source.names)
    warn(*check_present(source, entities))
    return entities


def labels_for(entities: Sequence[str], y: Any, source: Source) -> list[Label]:
    given = one_column(y, "labels").tolist()
    if not entities or len(entities) != len(given):
        raise KgmlError(
            f"There are {len(entities)} entities and {len(given)} labels."
            " Give some entities, and one label for each."
        )
    return labels_of(given, source.names)
