"""The benchmark tasks: those of $KGML_DATA/tasks.json, and some that were never used in tuning."""

import json
import os
from dataclasses import dataclass, field
from pathlib import Path

import kgml


def data_folder():
    if not os.environ.get("KGML_DATA"):
        raise SystemExit("Set KGML_DATA to the folder of public data sets (docs/benchmarks.md).")
    return Path(os.environ["KGML_DATA"]).resolve()


@dataclass(frozen=True)
class Benchmark:
    name: str
    graph: list
    labels: str | None = None
    test: str | None = None
    folds: int = 5
    target: str | None = None
    exclude: list = field(default_factory=list)
    keep: list = field(default_factory=list)
    choices: dict = field(default_factory=dict)  # more keywords of make_task

    @property
    def files(self):
        return [data_folder() / name for name in self.graph]

    @property
    def settings(self):
        return kgml.FeatureSettings(exclude=tuple(self.exclude), keep=tuple(self.keep))

    def open(self):
        return kgml.open_source(*self.files)

    def task(self, source):
        labels = self.labels and data_folder() / self.labels
        return kgml.make_task(source, labels=labels, target=self.target, **self.choices)

    def test_task(self, source):
        return self.test and kgml.make_task(source, labels=data_folder() / self.test)


def load_tasks():
    """The 17 standard tasks by name. The first ten are the real ones."""
    listed = json.loads((data_folder() / "tasks.json").read_text())
    return {name: Benchmark(name, **fields) for name, fields in listed.items()}


UNSEEN = [
    Benchmark(
        "book-genre",
        ["dbpedia-books/dbo-relations.nt.gz"],
        target="dbo:literaryGenre",
        choices={"top": 5},
    ),
    Benchmark(
        "politician-party",
        ["dbpedia-dbp15k-en/relations.nt.gz"],
        target="dbp:party",
        choices={"top": 6},
    ),
    Benchmark(
        "entity-type",
        ["dbpedia-db111k/relations.nt.gz", "dbpedia-db111k/types.nt.gz"],
        target="rdf:type",
        choices={"top": 6, "sample": 6000},
    ),
    Benchmark(
        "nctrer",
        ["sml-bench/nctrer/nctrer.owl.gz"],
        labels="labels/nctrer.tsv",
        folds=10,
        exclude=["*Activity*", "*ER_RBA*", "*ChemClass*", "*Note*"],
    ),
]
