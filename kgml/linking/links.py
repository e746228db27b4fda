"""A linked table, and the rows that were left in doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.files import FilePath, write_text
from kgml.linking.doubts import Doubts
from kgml.linking.table import UserTable, text_suffix
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names
from kgml.rdf.terms import to_rdflib
from kgml.sources.tables.data_tables import read_table

if TYPE_CHECKING:
    import pandas as pd
    import rdflib


@dataclass(frozen=True, eq=False, repr=False)
class Links(Tabular):
    """What `link` returns: the table, with an `entity` column."""

    table: UserTable
    entities: tuple[str | None, ...]  # a full IRI for each row, or None
    doubts: Doubts
    names: Names

    @property
    def summary(self) -> str:
        linked = len(self.entities) - self.entities.count(None)
        text = f"Linked {linked:,} of {counted(len(self.entities), 'row')}."
        return f"{text} {self.doubts.summary}" if self.doubts else text

    def to_frame(self) -> "pd.DataFrame":
        """All rows, as a source for other functions. A given DataFrame keeps its index and dtypes.

        The cells of a file are text. To have them read as numbers and dates, `save` it.
        """
        if self.table.frame is None:
            return super().to_frame()
        frame = self.table.frame.copy()
        frame[self.table.entity_header] = list(self.entities)
        return frame

    def to_graph(self) -> "rdflib.Graph":
        """The cells of the linked rows, as triples about their entities."""
        import rdflib

        triples, graph, frame = Graph(), rdflib.Graph(), self.to_frame()
        if any(linked := [each is not None for each in self.entities]):
            read_table(frame[linked], self.names).add_to(triples)
        for subject, predicate, value in triples:
            graph.add((to_rdflib(subject), to_rdflib(predicate), to_rdflib(value)))
        return graph

    def to_text(self) -> str:
        """The table as it was written, with the entities."""
        return self.table.text([each or "" for each in self.entities], "")

    def save(self, path: FilePath) -> None:
        """Write `to_text`, with other separators only if the name's .csv or .tsv asks for them."""
        write_text(path, self.table.text([each or "" for each in self.entities], text_suffix(path)))

    def _columns(self) -> Mapping[str, Sequence[Any]]:
        return {**self.table.columns, self.table.entity_header: self.entities}
