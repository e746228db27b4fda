"""What the models of values and of text share: a part for each predicate."""

from dataclasses import dataclass

from kgml.export.dot import to_dot
from kgml.export.html import model_html
from kgml.export.model_turtle import values_to_turtle
from kgml.export.outline import title
from kgml.export.svg import to_svg
from kgml.export.text import to_text
from kgml.models.learned import LearnedValues


@dataclass(frozen=True, repr=False)
class ShownParts(LearnedValues):
    def to_turtle(self) -> str:
        """What `save` writes."""
        return values_to_turtle(self)

    def to_text(self) -> str:
        """The model of each predicate, in words."""
        return "\n".join(map(to_text, self.parts))

    def to_dot(self) -> str:
        """The picture of each predicate's tree, for Graphviz."""
        return to_dot(*self.parts)

    def to_svg(self) -> str:
        """The picture of each predicate's tree."""
        return to_svg(*self.parts)

    def _repr_html_(self) -> str:
        return model_html(*self.parts)

    def __str__(self) -> str:
        return self.to_text()

    def __repr__(self) -> str:
        more = f", and {len(self.parts) - 1:,} more" * (len(self.parts) > 1)
        return f"<kgml model: {title(self.parts[0])}{more}>"
