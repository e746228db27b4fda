"""Accuracy, size, time by stage and peak memory on every task, beside the baseline and INK."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import fmean, geometric_mean

from benchmarks.measure import in_process, print_table
from benchmarks.tasks import UNSEEN, data_folder, load_tasks

LARGE = 25_000  # triples
INK_NEEDS = ["semantic-ink", "rdflib", "scikit-learn", "pandas", "tqdm", "pystardog"]


def fastest(who, name, learner, repeats):
    runs = (in_process("-m", "benchmarks.contender", who, name, learner) for _ in range(repeats))
    return min(runs, key=lambda run: run["total_s"])


def size(run):
    return f"{run['leaves']:.0f} / {run['conditions']:.0f}" if run["leaves"] else ""


def compare(learner, repeats, tasks):
    ours, theirs = {}, {}
    peer = learner if learner in ("bayes", "forest") else "tree"

    def rows():
        for name in tasks:
            ours[name] = own = fastest("kgml", name, learner, repeats)
            theirs[name] = other = fastest("baseline", name, peer, repeats)
            rest = own["total_s"] - own["load_s"] - own["features_s"]
            yield (
                name,
                f"{own['accuracy']:.3f}",
                size(own),
                f"{own['load_s']:.2f} + {own['features_s']:.2f} + {rest:.2f}",
                f"{own['peak_mb']:.0f}",
                f"{other['accuracy']:.3f}",
                f"{other['leaves']:.0f}",
                f"{other['total_s']:.2f}",
                f"{other['peak_mb']:.0f}",
                f"{other['total_s'] / own['total_s']:.1f}",
            )

    header = ["Task", "Accuracy", "Leaves / conditions", "Load + features + learn, s", "MB"]
    print_table([*header, "Baseline accuracy", "Leaves", "s", "MB", "Times faster"], rows())
    real = list(load_tasks())[:10]
    for who, runs in (("kgml", ours), ("baseline", theirs)) if set(real) <= set(tasks) else ():
        totals = (sum(runs[n].get(key) or 0 for n in real) for key in ("leaves", "conditions"))
        mean = fmean(runs[name]["accuracy"] for name in real)
        print(
            "\n{}, ten real tasks: {:.3f}, {:.0f} leaves, {:.0f} conditions".format(
                who, mean, *totals
            )
        )
    ratios = [
        theirs[n]["total_s"] / ours[n]["total_s"] for n in tasks if ours[n]["triples"] > LARGE
    ]
    if ratios:
        summary = f"geometric mean {geometric_mean(ratios):.1f}, least {min(ratios):.1f}"
        print(f"\nTimes faster on {len(ratios)} large tasks: {summary}")
    return ours


def unseen(learner):
    runs = ((each.name, fastest("kgml", each.name, learner, 1)) for each in UNSEEN)
    rows = ((n, f"{r['accuracy']:.3f}", size(r), f"{r['majority']:.3f}") for n, r in runs)
    print_table(["Unseen task", "Accuracy", "Leaves / conditions", "Majority"], rows)


def beside_ink(ours):
    with tempfile.TemporaryDirectory() as folder:
        python = Path(folder) / "bin" / "python"
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *INK_NEEDS], check=True)
        rows = []
        for name in ("aifb", "mutag"):
            task = load_tasks()[name]
            files = [*task.files, data_folder() / task.labels, data_folder() / task.test]
            # Without -P, this folder's numbers.py would hide the standard library's.
            ink = in_process("-P", Path(__file__).with_name("ink_run.py"), *files, python=python)
            seconds, ratio = ink["total_s"], ink["total_s"] / ours[name]["total_s"]
            rows.append(
                (
                    name,
                    f"{ink['accuracy']:.3f}",
                    ink["leaves"],
                    f"{seconds:.1f}",
                    f"{ink['peak_mb']:.0f}",
                    f"{ratio:.0f}",
                )
            )
    print_table(["Task", "INK accuracy", "Leaves", "s", "MB", "kgml is times faster"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--learner", default="tree")
    parser.add_argument("--repeats", type=int, default=3, help="keep the fastest of so many runs")
    parser.add_argument("--no-ink", action="store_true", help="don't install and run INK")
    parser.add_argument("--tasks", nargs="+", metavar="NAME", help="run only these, and no INK")
    options = parser.parse_args()
    results = compare(options.learner, options.repeats, options.tasks or list(load_tasks()))
    if not options.tasks:
        unseen(options.learner)
    if not (options.no_ink or options.tasks):
        beside_ink(results)
