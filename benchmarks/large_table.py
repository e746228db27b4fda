"""Time and memory on a large CSV, beside pandas with a scikit-learn tree.

    python -m benchmarks.large_table [--rows 500000] [--only learn,predict]

Each job runs in a process of its own, as from the shell. Times are CPU times.
"""

import argparse
import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

BASELINE = """
import pandas as pd
from sklearn.tree import DecisionTreeClassifier
table = pd.read_csv("table.csv")
labels = table.pop("repaid")
DecisionTreeClassifier(random_state=0).fit(pd.get_dummies(table), labels)
"""
LEARN = ["-m", "kgml", "learn", "table.csv", "--target", "repaid"]
JOBS = {
    "pandas and scikit-learn": ["-c", BASELINE],
    "learn": [*LEARN, "-o", "model.ttl"],
    "predict": ["-m", "kgml", "predict", "model.ttl", "table.csv", "-o", "said.tsv"],
    "sample": [*LEARN, "--sample", "5000"],
    "c45": [*LEARN, "--learner", "c45"],
}


def write_loans(path: Path, rows: int) -> None:
    """Made-up loans. Three columns bear on the label, of which a tenth are flipped."""
    random = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "age": random.integers(18, 90, rows),
            "income": random.lognormal(10.5, 0.6, rows).round().astype(int),
            "debt": random.gamma(2, 400, rows).round(2),
            "rate": random.normal(5, 2, rows).round(3),
            "children": random.poisson(1.2, rows),
            "housing": random.choice(["own", "rent", "free"], rows),
            "job": random.choice([f"job{i}" for i in range(12)], rows),
            "region": random.choice([f"region{i}" for i in range(20)], rows),
            "married": random.choice(["yes", "no"], rows),
        }
    )
    good = (table.income > 40_000) | ((table.housing == "own") & (table.age > 35))
    table["repaid"] = np.where(good ^ (random.random(rows) < 0.1), "yes", "no")
    table.to_csv(path, index=False)


def measured(arguments: list[str], folder: str) -> tuple[float, float]:
    """Seconds and megabytes."""
    process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{arguments} ended with {process.returncode}.")
    return used.ru_utime + used.ru_stime, used.ru_maxrss / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=500_000)
    parser.add_argument("--only", default="learn,predict,sample,c45")
    args = parser.parse_args()
    with TemporaryDirectory() as folder:
        # A child's peak of memory counts its parent's, so the table is made by another.
        with ProcessPoolExecutor(1) as maker:
            maker.submit(write_loans, path := Path(folder, "table.csv"), args.rows).result()
        print(f"{args.rows:,} rows, {path.stat().st_size / 1e6:.0f} MB")
        base = None
        for name in (next(iter(JOBS)), *args.only.split(",")):
            seconds, memory = measured(JOBS[name], folder)
            base = base or (seconds, memory)
            ratios = f"{seconds / base[0]:5.2f} x time {memory / base[1]:5.2f} x memory"
            print(f"{name:24} {seconds:6.1f} s {memory:6.0f} MB   {ratios}", flush=True)


if __name__ == "__main__":
    main()
