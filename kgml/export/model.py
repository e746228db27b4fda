"""The model as users hold it: one that prints, saves and exports itself."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from kgml.conditions import Condition
from kgml.conditions.wording import describe
from kgml.export.dot import to_dot
from kgml.export.html import model_html
from kgml.export.model_turtle import to_turtle
from kgml.export.outline import title
from kgml.export.owl import to_manchester, to_owl
from kgml.export.shacl import to_shacl
from kgml.export.sparql import to_sparql
from kgml.export.svg import to_svg
from kgml.export.text import to_text
from kgml.files import FilePath, write_text
from kgml.models.alignment import names_to_read
from kgml.models.learned import Learned
from kgml.sources import SourceLike
from kgml.sources.base import Source
from kgml.tasks.entities import Entities, entity_iris


class Exports(ABC):
    """The methods that a `Model` and a fitted estimator share."""

    @abstractmethod
    def _exported(self) -> Learned: ...

    def _own_source(self) -> Source | None:
        return None

    def save(self, path: FilePath) -> None:
        """Write the whole model as Turtle, which `load_model` and the command line read."""
        write_text(path, self.to_turtle())

    def to_turtle(self) -> str:
        """What `save` writes. A model of svm or mlp is refused."""
        return to_turtle(self._exported())

    def to_text(self) -> str:
        """A tree whole, in words; of other models, the conditions that matter most."""
        return to_text(self._exported())

    def describe(self, condition: Condition) -> str:
        """One of its conditions, such as `weightiest` gives, in words."""
        return describe(condition, self._exported().names)

    def to_dot(self) -> str:
        """A tree's picture, for Graphviz."""
        return to_dot(self._exported())

    def to_svg(self) -> str:
        """A tree's picture."""
        return to_svg(self._exported())

    def to_sparql(self, entities: Entities | None = None) -> str:
        """A CONSTRUCT that gives the model's labels to the entities, or to all in its scope."""
        return to_sparql(self._exported(), self._iris(entities))

    def to_shacl(self, entities: Entities | None = None) -> str:
        """A tree as SHACL rules, for the entities or for all in its scope."""
        return to_shacl(self._exported(), self._iris(entities))

    def to_owl(
        self,
        entities: Entities | None = None,
        syntax: str = "turtle",
        *,
        source: "SourceLike | None" = None,
        names: Mapping[Any, str] | None = None,
    ) -> str:
        """A tree as an OWL ontology, in which each label is a defined class.

        Args:
            entities: Those to classify; by default, all in the model's scope.
            syntax: "turtle" or "xml".
            source: From which to add the closure, which lets a reasoner place the entities. An
                estimator that is given entities uses its own source.
            names: IRIs or prefixed names for the classes of some labels.
        """
        if source is None and entities is not None:
            source = self._own_source()
        return to_owl(self._exported(), source, entities, syntax, names)

    def to_manchester(
        self, entities: Entities | None = None, *, names: Mapping[Any, str] | None = None
    ) -> str:
        """The axioms of `to_owl`, without the closure, in Manchester syntax."""
        iris = self._iris(entities)
        listed = None if iris is None else [f"<{iri}>" for iri in iris]
        return to_manchester(self._exported(), listed, names)

    def _iris(self, entities: Entities | None) -> list[str] | None:
        if entities is None:
            return None
        source = self._own_source()
        return entity_iris(entities, source.names if source else names_to_read(self._exported()))


@dataclass(frozen=True, repr=False)
class Model(Learned, Exports):
    """What `learn` returns. `print` shows it in words, and a notebook draws it.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> model = kgml.learn(zoo, task)
        >>> model.labels
        ('bird', 'fish', 'mammal')
        >>> "CONSTRUCT { ?entity kgml:prediction ?label }" in model.to_sparql()
        True
    """

    def _exported(self) -> Learned:
        return self

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        return f"<kgml model: {title(self)}>"

    def _repr_html_(self) -> str:
        return model_html(self)
