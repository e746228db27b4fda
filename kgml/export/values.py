"""A model of values as users hold it."""

from dataclasses import dataclass

from kgml.export.model import Exports
from kgml.export.model_turtle import values_to_turtle
from kgml.export.outline import title
from kgml.export.text import to_text
from kgml.models.learned import Learned, LearnedValues, not_for_values


@dataclass(frozen=True, repr=False)
class ValuesModel(LearnedValues, Exports):
    """What `learn` returns for values. It prints and saves itself, and has no exports yet.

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

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        more = f", and {len(self.parts) - 1:,} more" * (len(self.parts) > 1)
        return f"<kgml model: {title(self.parts[0])}{more}>"
