"""How time and memory grow with the number of labels, on graphs of the same size."""

import argparse
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import Stages, import_everything, in_process, print_table

EX = "http://example.org/"
STEPS = ("learn", "save", "load", "predict", "evaluate")


def write_graph(path, entities, labels):
    """A code tells the label of nine entities in ten. The other attributes are noise."""
    random = np.random.default_rng(0)
    with path.open("w") as file:
        for i in range(entities):
            code = i % labels if random.random() < 0.9 else random.integers(labels)
            facts = [("kind", i % labels), ("code", code), ("colour", random.integers(5))]
            facts += [("tag", tag) for tag in random.integers(entities // 2, size=4)]
            file.writelines(f"<{EX}e{i}> <{EX}{p}> <{EX}{p}{value}> .\n" for p, value in facts)


def run(path, learner):
    import_everything()
    import kgml

    source, saved, stages = (
        kgml.open_source(path),
        Path(path).with_suffix(".ttl"),
        Stages(time.process_time),
    )
    task = kgml.make_task(source, target=EX + "kind", kind="classes")

    def timed(step, work, *arguments, **options):
        start = time.process_time()
        done = work(*arguments, **options)
        stages[step] = time.process_time() - start
        return done

    timed("save", timed("learn", kgml.learn, source, task, learner).save, saved)
    model = timed("load", kgml.load_model, saved)
    timed("predict", lambda: kgml.predict(model, source, task.entities).to_frame())
    scores = timed("evaluate", lambda: kgml.evaluate(source, task, learner, folds=2).to_frame())
    stages.report(accuracy=scores["accuracy"][0])


def compare(entities, label_counts):
    for learner in ("tree", "bayes"):
        runs = []
        for labels in label_counts:
            with tempfile.TemporaryDirectory() as folder:
                write_graph(path := Path(folder, "graph.nt"), entities, labels)
                runs.append(own := in_process("-m", __spec__.name, "--run", path, learner))
            times = (f"{own[step]:.2f} ({own[step] / runs[0][step]:.1f})" for step in STEPS)
            memory = f"{own['peak_mb']:.0f} ({own['peak_mb'] / runs[0]['peak_mb']:.1f})"
            yield learner, f"{labels:,}", f"{own['accuracy']:.3f}", *times, memory


if __name__ == "__main__":
    if sys.argv[1:2] == ["--run"]:
        sys.exit(run(*sys.argv[2:]))
    parser = argparse.ArgumentParser(prog="python -m benchmarks.many_labels", description=__doc__)
    parser.add_argument("--entities", type=int, default=20_000)
    parser.add_argument("--labels", type=int, nargs="+", default=[10, 100, 1000])
    options = parser.parse_args()
    print("Seconds of CPU and megabytes. In brackets, times those of the fewest labels.")
    header = ["Learner", "Labels", "Accuracy", *map(str.capitalize, STEPS), "MB"]
    print_table(header, compare(options.entities, options.labels))
