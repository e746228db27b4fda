"""Every operation on a small and on a ten times larger generated graph, and on a 500-leaf tree."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import kgml
from benchmarks.generate import EX, write_graph
from benchmarks.measure import Stages, import_everything, print_table
from kgml import report
from kgml.explanation import explain
from kgml.export.dot import to_dot
from kgml.export.feature_table import write_features
from kgml.export.model_file import read_model
from kgml.export.owl import to_owl
from kgml.export.shacl import to_shacl
from kgml.export.sparql import to_sparql
from kgml.export.svg import to_svg
from kgml.export.text import to_text
from kgml.learners import LEARNERS
from kgml.overview import describe_source
from kgml.snapshot import pull
from kgml.verification import verify

CHECKED = 200  # entities that an outside engine is given


def measure(triples, folder):
    stages = Stages()

    def timed(name, function, *arguments, **options):
        with stages.timing(name):
            return function(*arguments, **options)

    write_graph(folder / "graph.nt", triples)
    source = timed("open", kgml.open_source, folder / "graph.nt")
    task = timed("task", kgml.make_task, source, of_class=EX + "Item", target=EX + "label")
    settings, some = kgml.FeatureSettings(), task.entities[:CHECKED]
    timed("query", source.query, "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p")
    timed("describe", describe_source, source, EX + "Item")
    timed("pull", pull, source, task, settings, folder / "snapshot.nt.gz")
    timed("features", write_features, source, task, folder / "table.arff", settings)
    models = {name: timed(f"learn {name}", kgml.learn, source, task, name) for name in LEARNERS}
    models["500 leaves"] = kgml.learn(
        source, task, kgml.DecisionTree("gain", "none", max_leaves=500)
    )
    evaluation = timed("evaluate, 10 folds", kgml.evaluate, source, task)
    timed("report", report.evaluation_report, evaluation, source, task, {"tree": "tree"})
    timed("cluster", kgml.cluster, source, task.entities)
    for name in ("tree", "500 leaves", "bayes"):
        model = models[name]
        predictions = timed(f"{name}: predict", kgml.predict, model, source, task.entities)
        timed(f"{name}: explain", explain, predictions, source)
        timed(f"{name}: save", model.save, folder / "model.ttl")
        timed(f"{name}: load", read_model, folder / "model.ttl")
        trees_only = (to_owl, to_shacl, to_dot, to_svg) if name != "bayes" else ()
        for export in (to_text, to_sparql, *trees_only):
            timed(f"{name}: {export.__name__}", export, model)
        assert timed(f"{name}: verify", verify, model, source, some, ["sparql"]).agrees
    return stages


def start_up():
    stages = Stages()
    commands = {
        "python": ["-c", ""],
        "import kgml": ["-c", "import kgml"],
        "kgml --help": ["-m", "kgml", "--help"],
    }
    for _ in range(20):
        for name, arguments in commands.items():
            with stages.timing(name):
                subprocess.run([sys.executable, *arguments], check=True, capture_output=True)
    rows = ((name, f"{50 * s:.0f}", f"{s / stages['python']:.1f}") for name, s in stages.items())
    print_table(["Start", "ms", "Ratio"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.operations", description=__doc__)
    parser.add_argument("--triples", type=int, default=300_000)
    size = parser.parse_args().triples
    start_up()
    import_everything()
    with tempfile.TemporaryDirectory() as scratch:
        small, large = (measure(each, Path(scratch)) for each in (size // 10, size))
    print_table(
        ["Operation", f"{size // 10:,} triples, s", f"{size:,} triples, s"],
        ((name, f"{small[name]:.2f}", f"{large[name]:.2f}") for name in small),
    )
