"""How well each graph's held-out links are ranked. Prints a Markdown table.

python -m benchmarks.values [--split valid|test] [--learner NAME]... [GRAPH]...
"""

import argparse
import logging
import time

import kgml
from benchmarks.tasks import data_folder

GRAPHS = {
    "wn18rr": "wn18rr/",
    "codex-s": "codex/s-",
    "codex-m": "codex/m-",
    "fb15k-237": "fb15k-237/",
}


def file_of(graph, split):
    return data_folder() / f"{GRAPHS[graph]}{split}.nt.gz"


def rank(graphs, split, learners, jobs):
    print("| Graph | Learner | MRR | Hits@1 | Hits@10 | Leaves | Conditions |")
    print("|---|---|--:|--:|--:|--:|--:|")
    for graph in graphs:
        began, source = time.process_time(), kgml.open_source(file_of(graph, "train"))
        test, known = file_of(graph, split), file_of(graph, "test" if split == "valid" else "valid")
        task = kgml.make_task(source, target="*")
        found = kgml.evaluate(source, task, learners, test=test, known=known, jobs=jobs)
        for name, *scores, leaves, conditions in found.results:
            cells = [
                graph,
                name,
                *(f"{score:.3f}" for score in scores),
                leaves or "",
                conditions or "",
            ]
            print("|", " | ".join(map(str, cells)), "|")
        print(
            f"| {graph} | all, in {time.process_time() - began:.0f} s of CPU | | | | | |",
            flush=True,
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", metavar="GRAPH", default=["wn18rr", "codex-s"])
    parser.add_argument("--split", choices=["valid", "test"], default="valid")
    parser.add_argument("--learner", action="append")
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    logging.getLogger("kgml").setLevel(logging.ERROR)
    learners = options.learner or ["tree"]
    rank(options.graphs, options.split, learners, options.jobs)


if __name__ == "__main__":
    main()
