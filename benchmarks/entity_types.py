"""How well the held-out types of FB15k-237's entities are ranked. Prints a Markdown table.

python -m benchmarks.entity_types [--split valid|test] [--learner NAME]...
"""

import argparse
import logging
import time

import kgml
from benchmarks.values import file_of

GRAPH = "fb15k-237"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["valid", "test"], default="valid")
    parser.add_argument("--learner", action="append")
    options = parser.parse_args()
    logging.getLogger("kgml").setLevel(logging.ERROR)
    began, other = time.process_time(), "test" if options.split == "valid" else "valid"
    source = kgml.open_source(file_of(GRAPH, "train"), file_of(GRAPH, "types-train"))
    found = kgml.evaluate(
        source,
        kgml.make_task(source, target="rdf:type", kind="values"),
        options.learner or ["tree"],
        test=file_of(GRAPH, f"types-{options.split}"),
        known=file_of(GRAPH, f"types-{other}"),
    )
    print("| Learner | MRR | Hits@1 | Hits@10 | Leaves |")
    print("|---|--:|--:|--:|--:|")
    for each in found.results:
        scores = (f"{score:.3f}" for score in (each.mrr, each.hits_at_1, each.hits_at_10))
        print("|", " | ".join([each.learner, *scores, str(each.leaves or "")]), "|")
    print(f"| all, in {time.process_time() - began:.0f} s of CPU | | | | |")


if __name__ == "__main__":
    main()
