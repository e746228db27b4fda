"""A model of values as users hold it."""

from dataclasses import dataclass

from kgml.export.model import Exports
from kgml.export.model_turtle import values_to_turtle
from kgml.export.outline import title
from kgml.export.text import to_text
from kgml.export.values_sparql import values_to_sparql
from kgml.models.alignment import names_to_read
from kgml.models.learned import Learned, LearnedValues, not_for_values
from kgml.tasks.entities import Entities, entity_iris
from kgml.tasks.precision import MIN_PRECISION


@dataclass(frozen=True, repr=False)
class ValuesModel(LearnedValues, Exports):
    """What `learn` returns for values. It prints and saves itself, and exports SPARQL.

    Example:
        >>> import kgml
        >>> books = kgml.example("books")
        >>> model = kgml.learn(books, kgml.make_task(books, target="books:genre", kind="values"))
        >>> "books:author/^books:author/books:genre" in str(model)
        True
    """

    def _exported(self) -> Learned:
        raise not_for_values()

    def to_turtle(self) -> str:
        """What `save` writes."""
        return values_to_turtle(self)

    def to_text(self) -> str:
        """The model of each predicate, in words."""
        return "\n".join(map(to_text, self.parts))

    def to_sparql(
        self, entities: Entities | None = None, min_precision: float = MIN_PRECISION
    ) -> str:
        """A CONSTRUCT of the triples that `complete` suggests for the entities, or for all."""
        names = names_to_read(self.parts[0])
        iris = None if entities is None else entity_iris(entities, names)
        return values_to_sparql(self, iris, min_precision)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        more = f", and {len(self.parts) - 1:,} more" * (len(self.parts) > 1)
        return f"<kgml model: {title(self.parts[0])}{more}>"
