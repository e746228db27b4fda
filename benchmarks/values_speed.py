"""Learning and ranking values, against the script: `python -m benchmarks.values_speed [GRAPH]...`.

Each is a process of its own, and its time is CPU time after imports. kgml's compiled loops are
loaded from their cache within that time, but were compiled before it.
"""

import argparse
import runpy
import time

from benchmarks.measure import Stages, import_everything, in_process, print_table
from benchmarks.tasks import data_folder
from benchmarks.values import file_of


def run(who, graph):
    train, valid, test = (file_of(graph, split) for split in ("train", "valid", "test"))
    stages = Stages(time.process_time)
    if who == "script":
        script = runpy.run_path(str(data_folder().parent / "baseline_values.py"))
        with stages.timing("seconds"):
            mrr = script["run"](train, valid, test)["mrr"]
    else:
        import_everything()
        import kgml

        with stages.timing("seconds"):
            source = kgml.open_source(train)
            task = kgml.make_task(source, target="*")
            mrr = kgml.evaluate(source, task, ["tree"], test=test, known=valid).results[0].mrr
    stages.report(mrr=mrr)


def row(graph):
    runs = [
        in_process("-m", "benchmarks.values_speed", "--run", who, graph)
        for who in ("kgml", "script")
    ]
    cells = (f"{r['seconds']:.1f} | {r['peak_mb']:.0f} | {r['mrr']:.3f}" for r in runs)
    return graph, *cells, f"{runs[1]['seconds'] / runs[0]['seconds']:.1f}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=["wn18rr", "codex-s", "codex-m"])
    parser.add_argument("--run", choices=["kgml", "script"], help="measure this one alone")
    options = parser.parse_args()
    if options.run:
        run(options.run, options.graphs[0])
    else:
        in_process("-m", "benchmarks.values_speed", "--run", "kgml", "codex-s")  # which compiles
        header = ["Graph", "kgml, s", "MB", "MRR", "Script, s", "MB", "MRR", "Times faster"]
        print_table(header, map(row, options.graphs))
