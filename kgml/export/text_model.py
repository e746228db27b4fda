"""A model of text as users hold it."""

from dataclasses import dataclass

from kgml.export.parts import ShownParts
from kgml.files import FilePath, write_text


@dataclass(frozen=True, repr=False)
class TextModel(ShownParts):
    """What `extract` learns: for each predicate, the cues by which a text states it.

    Example:
        >>> import kgml
        >>> graph, text = kgml.example("painters"), kgml.example("painters-text")
        >>> model = kgml.extract(graph, text, "art:birthPlace").model
        >>> "'born'" in str(model)
        True
        >>> model.save("born.ttl")
    """

    def save(self, path: FilePath) -> None:
        """Write the whole model as Turtle, which `load_model` and `extract` read."""
        write_text(path, self.to_turtle())
