"""Rules as plain values, for JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

from kgml.conditions.wording import describe
from kgml.models.trees import Premise
from kgml.rdf.names import Names


def with_premises(
    table: Mapping[str, Sequence[Any]], premises: Sequence[Sequence[Premise]], names: Names
) -> list[dict[str, Any]]:
    """Each row of a table of rules, with its rule's premises."""
    return [
        {name: column[row] for name, column in table.items()}
        | {"premises": [{"condition": describe(c, names), "holds": holds} for c, holds in own]}
        for row, own in enumerate(premises)
    ]
