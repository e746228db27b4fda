"""Numbers and dates as targets: FB15k-237's attributes, two classic tables, and DBpedia.

Run as `python -m benchmarks.numbers PART [LEARNER]`, where PART is one of:

    valid, test   FB15k-237's attributes on that split, beside MrAP's published test figures
    shuffled      how often a tree splits on those attributes' values when they are shuffled
    tables        Weka's cpu table and scikit-learn's diabetes, beside REPTree, over five seeds
    dbpedia       three predicates of the DB15K slice, by cross-validation
"""

import logging
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import kgml
from benchmarks.weka import EXAMPLES, JAR
from kgml.rdf.graph import Graph
from kgml.sources.memory import MemorySource

FREEBASE = "http://rdf.freebase.com/ns/"
# Mean absolute errors on the test split: the row MrAP_cross-100 of MrAP's own notebook.
MRAP = {
    "people.person.date_of_birth": 14.99,
    "people.deceased_person.date_of_death": 16.32,
    "film.film.initial_release_date": 6.26,
    "organization.organization.date_founded": 58.33,
    "location.dated_location.date_founded": 98.83,
    "location.geocode.latitude": 1.47,
    "location.geocode.longitude": 3.99,
    "people.person.weight_kg": 12.85,
    "people.person.height_meters": 0.0864,
    "location.location.area": 443_267,
    "topic_server.population_number": 2.05e7,
}
DBPEDIA = ("dbo:populationTotal", "dbo:birthDate", "dbo:runtime")
_SHUFFLES = 4  # of each attribute
_SEEDS = 5


def data(folder, *files):
    return [Path(os.environ["KGML_DATA"], folder, f"{name}.nt.gz") for name in files]


def row(*cells):
    print("|", " | ".join(f"{c:.4g}" if isinstance(c, float) else str(c) for c in cells), "|")


def attributes(split, learner):
    source = kgml.open_source(*data("fb15k-237-numeric", "links", "values-train"))
    test = kgml.open_source(*data("fb15k-237-numeric", f"values-{split}"))
    row("attribute", "MAE", "MrAP", "median", "in interval", "leaves")
    covered = tested = 0
    for name, published in MRAP.items():
        task = kgml.make_task(source, target=FREEBASE + name)
        found = kgml.evaluate(source, task, learner, test=test)
        own = found[learner]
        row(name, own.mae, published, found["median"].mae, f"{own.coverage:.0%}", own.leaves)
        covered, tested = covered + own.coverage * len(own.true), tested + len(own.true)
    print(f"{covered / tested:.1%} of {tested:,} values are in their interval.")


def shuffled(learner):
    """The values are shuffled in the graph, so neighbours' values are shuffled too."""
    source = kgml.open_source(*data("fb15k-237-numeric", "links", "values-train"))
    triples, split = list(source.graph), []
    for name in MRAP:
        own = sorted(triple for triple in triples if triple[1] == FREEBASE + name)
        others = [triple for triple in triples if triple[1] != FREEBASE + name]
        for seed in range(_SHUFFLES):
            order = np.random.default_rng(seed).permutation(len(own))
            moved = [(s, p, own[i][2]) for (s, p, _), i in zip(own, order, strict=True)]
            mixed = MemorySource("shuffled", Graph(others + moved), source.names, source.profile)
            task = kgml.make_task(mixed, target=FREEBASE + name)
            split.append(kgml.learn(mixed, task, learner).predictor.leaves > 1)
        row(name, f"{sum(split[-_SHUFFLES:])} of {_SHUFFLES} split")
    print(f"{len(split) - sum(split)} of {len(split)} trees are one leaf.")


def tables(learner):
    import arff
    import pandas as pd
    from sklearn.datasets import load_diabetes

    cpu = arff.loads((EXAMPLES / "cpu.arff").read_text())
    frames = {
        "cpu": pd.DataFrame(cpu["data"], columns=[name for name, _ in cpu["attributes"]]),
        "diabetes": load_diabetes(as_frame=True).frame,
    }
    row("table", "MAE", "RMSE", "REPTree's MAE", "REPTree's RMSE", "in interval", "leaves")
    for name, frame in frames.items():
        source = kgml.open_source(frame)
        task, ours, theirs = kgml.make_task(source, target=frame.columns[-1]), [], []
        for seed in range(_SEEDS):
            own = kgml.evaluate(source, task, learner, seed=seed)[learner]
            ours.append([own.mae, own.rmse, own.coverage, own.leaves or 0])
            theirs.append(reptree(frame, seed + 1))
        mae, rmse, coverage, leaves = np.mean(ours, axis=0).tolist()
        row(name, mae, rmse, *np.mean(theirs, axis=0).tolist(), f"{coverage:.0%}", leaves)


def reptree(frame, seed):
    """Weka's MAE and RMSE, by ten folds of its own."""
    with tempfile.TemporaryDirectory() as folder:
        frame.to_csv(path := Path(folder, "table.csv"), index=False)
        command = [
            "java",
            "-cp",
            JAR,
            "weka.classifiers.trees.REPTree",
            "-t",
            path,
            "-s",
            str(seed),
        ]
        said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    errors = re.findall(r"(?:Mean absolute|Root mean squared) error +([\d.]+)", said)
    return list(map(float, errors[-2:]))


def dbpedia(learner):
    source = kgml.open_source(*data("dbpedia-db15k", "relations", "literals"))
    row("predicate", "entities", "learner", "MAE", "median error", "R²", "in interval", "leaves")
    for target in DBPEDIA:
        task = kgml.make_task(source, target=target)
        for own in kgml.evaluate(source, task, learner, folds=5).results:
            errors = own.mae, own.median_error, own.r2
            row(target, len(task), own.learner, *errors, f"{own.coverage:.0%}", own.leaves)


def main(part, learner="tree"):
    logging.getLogger("kgml").setLevel(logging.ERROR)
    if part in ("valid", "test"):
        attributes(part, learner)
    else:
        {"shuffled": shuffled, "tables": tables, "dbpedia": dbpedia}[part](learner)


if __name__ == "__main__":
    main(*sys.argv[1:] or ["test"])
