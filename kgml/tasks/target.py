"""What is to be predicted. A task has a target, and so has the model that is learned from it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from kgml._util.arrays import Ints
from kgml.messages import KgmlError
from kgml.rdf.labels import Label


@dataclass(frozen=True)
class Classes:
    """One label for each entity."""

    labels: tuple[Label, ...]  # distinct and sorted
    predicate: str | None = None  # that holds them in the graph, and that no feature may read

    @property
    def iris(self) -> list[str]:
        """Those that a reader of the model sees."""
        labels = (str(label) for label in self.labels if label.is_iri)
        return [*labels, *filter(None, [self.predicate])]

    def encode(self, labels: Sequence[Label]) -> Ints:
        """Each label's position, which is all that a learner sees of it."""
        if len(self.labels) < 2:
            found = f"Every entity has the label {labels[0]}" if labels else "There are no entities"
            raise KgmlError(
                f"{found}, so there is nothing to learn. Choose a task with two labels."
            )
        position = {label: i for i, label in enumerate(self.labels)}
        return np.fromiter(map(position.__getitem__, labels), np.int64, len(labels))


# A new kind of target joins this as a union, and mypy then lists what reads a target's labels.
Target: TypeAlias = Classes
