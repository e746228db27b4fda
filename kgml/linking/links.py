"""A linked table, and the rows that were left in doubt."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from kgml._util.spreadsheet import table_text
from kgml._util.tabular import Tabular
from kgml._util.text import counted
from kgml.files import FilePath, write_text
from kgml.linking.table import UserTable
from kgml.messages import KgmlError
from kgml.rdf.graph import Graph
from kgml.rdf.names import Names
from kgml.rdf.terms import to_rdflib
from kgml.sources.tables.data_tables import read_table

if TYPE_CHECKING:
    import pandas as pd
    import rdflib

UNKNOWN, AMBIGUOUS = "unknown", "ambiguous"
OUTSIDE, UNLIKE = "not in the class", "unlike the other rows"


class Candidate(NamedTuple):
    entity: str
    name: str  # as the graph spells it


class Doubt(NamedTuple):
    row: int  # from 1, under the header
    name: str
    reason: str
    candidates: tuple[Candidate, ...]  # the likeliest first


@dataclass(frozen=True, repr=False)
class Doubts(Tabular):
    """The rows that `link` left empty. As a table, it has a line for each candidate."""

    rows: tuple[Doubt, ...]

    def __iter__(self) -> Iterator[Doubt]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def summary(self) -> str:
        reasons = Counter(doubt.reason for doubt in self).most_common()
        listed = ", ".join(f"{count:,} {reason}" for reason, count in reasons)
        return f"Left {len(self):,} empty: {listed}." if reasons else "Left none empty."

    def save(self, path: FilePath) -> None:
        """Write them as CSV, or else as TSV, by the file's name."""
        columns = self._columns()
        rows = [columns, *(map(str, row) for row in zip(*columns.values(), strict=True))]
        write_text(path, table_text(rows, "," if text_suffix(path) == ".csv" else "\t"))

    def _columns(self) -> Mapping[str, Sequence[Any]]:
        lines = [(*doubt[:3], *each) for doubt in self for each in doubt.candidates or [("", "")]]
        header = "row", "name", "reason", "candidate", "label"
        return {name: [line[i] for line in lines] for i, name in enumerate(header)}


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


def text_suffix(path: FilePath) -> str:
    if (suffix := Path(path).suffix.lower()) not in (".csv", ".tsv", ".tab", ".txt", ""):
        raise KgmlError(f"{path} would hold a table of text. End its name in .csv or .tsv.")
    return suffix
