"""One run of kgml or the baseline on a task: python -m benchmarks.contender WHO TASK LEARNER"""

import runpy
import sys
import time
from unittest.mock import patch

from benchmarks.measure import Stages, import_everything
from benchmarks.tasks import UNSEEN, data_folder, load_tasks


def run_kgml(name, learner):
    import_everything()
    import kgml
    from kgml.features.extract import Extraction

    benchmark = (load_tasks() | {each.name: each for each in UNSEEN})[name]
    stages = Stages(time.process_time)
    timed = {
        n: stages.timing("features_s")(getattr(Extraction, n)) for n in ("__init__", "features")
    }
    with stages.timing("total_s"), patch.multiple(Extraction, **timed):
        with stages.timing("load_s"):
            source = benchmark.open()
            triples = len(source.graph)
        task, test = benchmark.task(source), benchmark.test_task(source)
        evaluation = kgml.evaluate(source, task, learner, benchmark.settings, test, benchmark.folds)
    result, majority = evaluation.results[0], evaluation.results[-1]
    stages.report(
        triples=triples,
        accuracy=result.accuracy,
        majority=majority.accuracy,
        leaves=result.leaves,
        conditions=result.conditions,
    )


def run_baseline(name, learner):
    import json

    script = runpy.run_path(str(data_folder().parent / "baseline.py"))
    task = json.loads((data_folder() / "tasks.json").read_text())[name]
    stages = Stages(time.process_time)  # as kgml's, in place of its own time by the wall
    with stages.timing("total_s"):
        found = script["run"](task, learner)
    stages.report(**found | stages)


if __name__ == "__main__":
    {"kgml": run_kgml, "baseline": run_baseline}[sys.argv[1]](*sys.argv[2:])
