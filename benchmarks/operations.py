"""Every operation, from Python and from the shell, on generated inputs of two sizes.

The large inputs are ten times the small ones, so a growth above 10 is faster than the data's.
Times are CPU times. "Floor" is a process that only imports numpy, scipy.sparse and pyoxigraph.
"""

import argparse
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import kgml
from benchmarks.generate import EX, write_graph, write_people
from benchmarks.large_table import measured
from benchmarks.measure import import_everything, print_table
from kgml import report
from kgml.explanation import explain
from kgml.export.dot import to_dot
from kgml.export.feature_table import write_features
from kgml.export.model_file import read_model
from kgml.export.owl import to_manchester, to_owl
from kgml.export.shacl import to_shacl
from kgml.export.sparql import to_sparql
from kgml.export.svg import to_svg
from kgml.export.text import to_text
from kgml.learners import LEARNERS
from kgml.overview import describe_source
from kgml.snapshot import pull
from kgml.verification import verify

CHECKED = 200  # entities that an outside engine is given
FLOOR = ["-c", "import numpy, scipy.sparse, pyoxigraph"]
ITEMS = f"graph.nt --class {EX}Item --target {EX}label"
PEOPLE = f"people.nt --class {EX}Person --target {EX}"
COMMANDS = {
    "--help": "--help",
    "describe": "describe graph.nt",
    "query": "query graph.nt --query count.rq",
    "pull": f"pull {ITEMS} -o snapshot.nt.gz",
    "features": f"features {ITEMS} -o table.arff",
    "learn": f"learn {ITEMS} -o model.ttl",
    "evaluate": f"evaluate {ITEMS}",
    "predict": "predict model.ttl graph.nt",
    "rules": "rules model.ttl",
    **{
        f"export {form}": f"export model.ttl --to {form}"
        for form in ("sparql", "owl", "manchester", "shacl")
    },
    "verify": "verify model.ttl graph.nt",
    "cluster": f"cluster graph.nt --class {EX}Item",
    "audit labels": f"audit {ITEMS}",
    "learn a number": f"learn {PEOPLE}born",
    "complete a number": f"complete {PEOPLE}born",
    "complete values": f"complete {PEOPLE}birthPlace",
    "audit values": f"audit {PEOPLE}birthPlace --as values",
    "link": "link names.csv people.nt --column name",
    "extract": f"extract people.nt --text text.csv --target {EX}birthPlace",
}
COUNT = "SELECT ?p (COUNT(*) AS ?n) { ?s ?p ?o } GROUP BY ?p"


class Times(dict):
    def __call__(self, name, function, *arguments, **options):
        start = time.process_time()
        result = function(*arguments, **options)
        self[name] = time.process_time() - start
        return result


def from_the_shell():
    Path("count.rq").write_text(COUNT)
    lines = {name: ["-m", "kgml", *line.split()] for name, line in COMMANDS.items()}
    return {name: measured(line, ".")[0] for name, line in ({"Floor": FLOOR} | lines).items()}


def from_python():
    timed = Times()
    of_classes(timed)
    of_people(timed)
    return timed


def of_classes(timed):
    source = timed("open", kgml.open_source, "graph.nt")
    task = timed("task", kgml.make_task, source, of_class=EX + "Item", target=EX + "label")
    settings, some = kgml.FeatureSettings(), task.entities[:CHECKED]
    timed("query", source.query, COUNT)
    timed("describe", describe_source, source, EX + "Item")
    timed("pull", pull, source, task, settings, Path("snapshot.nt.gz"))
    timed("features", write_features, source, task, Path("table.arff"), settings)
    learners = [name for name in LEARNERS if name != "linear"]
    models = {name: timed(f"learn {name}", kgml.learn, source, task, name) for name in learners}
    models["500 leaves"] = kgml.learn(
        source, task, kgml.DecisionTree("gain", "none", max_leaves=500)
    )
    evaluation = timed("evaluate, 10 folds", kgml.evaluate, source, task)
    timed("report", report.evaluation_report, evaluation, source, task, {"tree": "tree"})
    timed("cluster", kgml.cluster, source, task.entities)
    timed("audit labels", kgml.audit, source, EX + "label", of_class=EX + "Item")
    for name in ("tree", "500 leaves", "bayes"):
        model = models[name]
        predictions = timed(f"{name}: predict", kgml.predict, model, source, task.entities)
        timed(f"{name}: explain", explain, predictions, source)
        timed(f"{name}: save", model.save, "model.ttl")
        timed(f"{name}: load", read_model, Path("model.ttl"))
        trees_only = (
            (kgml.rules, to_owl, to_manchester, to_shacl, to_dot, to_svg) if name != "bayes" else ()
        )
        for export in (to_text, to_sparql, *trees_only):
            timed(f"{name}: {export.__name__}", export, model)
        assert timed(f"{name}: verify", verify, model, source, some, ["sparql"]).agrees


def of_people(timed):
    source, people = kgml.open_source("people.nt"), {"of_class": EX + "Person"}
    task = timed("number: task", kgml.make_task, source, target=EX + "born", **people)
    for name in ("forest", "linear", "tree"):
        model = timed(f"number: learn {name}", kgml.learn, source, task, name)
    timed("number: predict", kgml.predict, model, source, task.entities)
    timed("number: evaluate", kgml.evaluate, source, task)
    for name, target in (("number", EX + "born"), ("values", EX + "birthPlace")):
        timed(f"{name}: complete", kgml.complete, source, target, **people)
        timed(f"{name}: audit", kgml.audit, source, target, kind=name, **people)
    timed("link", kgml.link, "names.csv", source, "name")
    timed("extract", kgml.extract, source, Path("text.csv"), EX + "birthPlace")


def on_inputs(triples, job):
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        write_graph(Path("graph.nt"), triples)
        write_people(Path(), triples // 100)
        return job()


def compare(title, triples, job):
    small, large = (on_inputs(size, job) for size in (triples // 10, triples))
    header = [title, f"{triples // 10:,} triples, s", f"{triples:,} triples, s", "Growth"]
    rows = [
        [name, f"{seconds:.2f}", f"{large[name]:.2f}", f"{large[name] / seconds:.1f}"]
        + ([f"{seconds / small['Floor']:.1f}"] if "Floor" in small else [])
        for name, seconds in small.items()
    ]
    print_table(header + ["Small / floor"] * ("Floor" in small), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.operations", description=__doc__)
    parser.add_argument("--triples", type=int, default=300_000)
    parser.add_argument("--only", choices=["python", "shell"])
    args = parser.parse_args()
    if args.only != "python":
        compare("Command", args.triples, from_the_shell)
    if args.only != "shell":
        import_everything()
        compare("Operation", args.triples, from_python)
