"""Ten million triples: time and memory against a bare parse, and against a tenth of the data.

Times are CPU times. "Load" is a file's first, with the writing of its entry in the cache, and
"Learn" includes it. "Reopen" is from the cache, and "Second command" is that and a prediction.
"Complete" is `kgml.complete` for one predicate, on the open source.
"""

import argparse
import os
import tempfile
import time
from collections import deque
from pathlib import Path

from benchmarks.generate import EX, SHAPES, write_graph
from benchmarks.measure import Stages, import_everything, in_process, peak_mb, print_table

JOBS = ("load", "learn", "complete")
RATIOS = {  # by header: the job that gives it, and what is divided by what
    "Load / parse": ("load", "load", "parse"),
    "Reopen / parse": ("load", "reopen", "parse"),
    "Learn / parse": ("learn", "learn", "parse"),
    "Second command / parse": ("learn", "second", "parse"),
    "Predict / learn": ("learn", "predict", "learn"),
    "Complete / load": ("complete", "complete", "load"),
}


def run(path, jobs, predicate):
    import_everything()
    import pyoxigraph

    import kgml

    def opened(stage):
        with stages.timing(stage):
            source = kgml.open_source(path, refresh=stage == "load")
            len(source.graph)
        return source

    stages = Stages(time.process_time)
    with stages.timing("parse"):
        deque(pyoxigraph.parse(path=path), maxlen=0)
    with stages.timing("learn"):
        source = opened("load")
        if "learn" in jobs:
            task = kgml.make_task(source, of_class=EX + "Item", target=EX + "label")
            model = kgml.learn(source, task)
    del source
    learning_mb = peak_mb()
    with stages.timing("second"):
        source = opened("reopen")
        if "learn" in jobs:
            with stages.timing("predict"):
                len(kgml.predict(model, source, task.entities).labels)
    if "complete" in jobs:
        with stages.timing("complete"):
            kgml.complete(source, EX + predicate)
    stages.report(learning_mb=learning_mb)


def measured(size, shape, jobs, predicate):
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KGML_CACHE"] = folder
        write_graph(path := Path(folder) / "graph.nt", size, shape)
        options = "--only", ",".join(jobs), "--predicate", predicate
        return in_process("-m", "benchmarks.scale", "--run", path, *options)


def row(triples, shape, jobs, predicate):
    large = measured(triples, shape, jobs, predicate)
    cells = {"Shape": shape, "Parse, s": f"{large['parse']:.1f}"}
    for header, (job, stage, beside) in RATIOS.items():
        if job in jobs:
            cells[header] = f"{large[stage] / large[beside]:.3g}"
    cells["Peak GB"] = f"{large['learning_mb'] / 1024:.1f}"
    if "learn" in jobs:
        small = measured(triples // 10, shape, ["learn"], predicate)
        cells["Time / a tenth's"] = f"{large['learn'] / small['learn']:.1f}"
        cells["Memory / a tenth's"] = f"{large['learning_mb'] / small['learning_mb']:.1f}"
    return cells


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.scale", description=__doc__)
    parser.add_argument("--triples", type=int, default=10_000_000)
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--only", default=",".join(JOBS), help="some of %(default)s")
    parser.add_argument("--predicate", default="p1", help="to complete; p1 is the commonest link")
    parser.add_argument("--run", type=Path, help="measure this one file")
    options = parser.parse_args()
    jobs = options.only.split(",")
    del os.environ["KGML_CACHE_GB"]  # which other benchmarks turn off
    if options.run:
        run(options.run, jobs, options.predicate)
    else:
        shapes = options.shape or SHAPES
        rows = [row(options.triples, shape, jobs, options.predicate) for shape in shapes]
        print_table(list(rows[0]), [each.values() for each in rows])
