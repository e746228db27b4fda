"""Ten million triples: time and memory against a bare parse, and against a tenth of the data."""

import argparse
import tempfile
from collections import deque
from pathlib import Path

from benchmarks.generate import EX, SHAPES, write_graph
from benchmarks.measure import Stages, import_everything, in_process, print_table


def run(path):
    import_everything()
    import pyoxigraph

    import kgml

    stages = Stages()
    with stages.timing("parse"):
        deque(pyoxigraph.parse(path=path), maxlen=0)
    with stages.timing("learn"):
        with stages.timing("load"):
            source = kgml.open_source(path)
            len(source.graph)
        task = kgml.make_task(source, of_class=EX + "Item", target=EX + "label")
        model = kgml.learn(source, task)
    with stages.timing("predict"):
        len(kgml.predict(model, source, task.entities).labels)
    stages.report(leaves=model.predictor.leaves, accuracy=model.run.scores["training_accuracy"])


def rows(triples, shapes):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "graph.nt"
        for shape in shapes:
            runs = []
            for size in (triples // 10, triples):
                write_graph(path, size, shape)
                runs.append(in_process("-m", "benchmarks.scale", "--run", path))
            small, large = runs
            yield (
                shape,
                f"{large['parse']:.1f}",
                f"{large['load'] / large['parse']:.1f}",
                f"{large['learn'] / large['parse']:.1f}",
                f"{large['predict'] / large['learn']:.3f}",
                f"{large['peak_mb'] / 1024:.1f}",
                f"{large['learn'] / small['learn']:.1f}",
                f"{large['peak_mb'] / small['peak_mb']:.1f}",
            )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--triples", type=int, default=10_000_000)
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--run", type=Path, help="measure this one file")
    options = parser.parse_args()
    if options.run:
        run(options.run)
    else:
        header = [
            "Shape",
            "Parse, s",
            "Load / parse",
            "Learn / parse",
            "Predict / learn",
            "Peak GB",
        ]
        tenth = ["Time / a tenth's", "Memory / a tenth's"]
        print_table(header + tenth, rows(options.triples, options.shape or SHAPES))
