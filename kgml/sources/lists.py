"""Users' tables of labels and lists of entities."""

import csv
from pathlib import Path

from kgml.files import FilePath
from kgml.names import Names


def read_labels(path: FilePath, names: Names) -> dict[str, str]:
    """Each entity's label, from a table with the columns `entity` and `label`."""
    with Path(path).open(encoding="utf-8-sig", newline="") as file:
        rows = csv.DictReader(file, delimiter="\t")
        return {names.expand(row["entity"]): names.expand_label(row["label"]) for row in rows}


def read_entities(path: FilePath, names: Names) -> list[str]:
    """Entities in the file's order, from a table with an `entity` column or one IRI a line."""
    lines = Path(path).read_text(encoding="utf-8-sig").splitlines()
    return [names.expand(line.split("\t")[0]) for line in lines if not line.startswith("entity")]
