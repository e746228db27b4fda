"""How many of Re-DocRED's facts `extract` finds in plain text. Prints Markdown tables.

python -m benchmarks.extraction [--split dev|test]... [--learner NAME]
python -m benchmarks.extraction --scale

It learns from the training documents and the half of their facts that graph.nt.gz holds, and runs
on the documents of the split. The annotated mentions are never read.
"""

import argparse
import gzip
import json
import logging
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise

import kgml
from benchmarks.measure import import_everything, print_table
from benchmarks.tasks import data_folder
from kgml.rdf.vocabulary import PREFIXES
from kgml.sources.naming import name_key

WDT = PREFIXES["wdt"]
PLAIN = {WDT + f"P{n}" for n in (19, 20, 26, 50, 54, 57, 69, 175, 264, 569, 570, 577)}
FOR_F1 = 0.15  # the least probability, chosen on dev
SUREST = 500
SIZES = 1, 2  # copies of the training text


def key(term):
    """Literals are compared without spaces and marks, in which the annotations differ."""
    return term.strip("<>") if "urn:" in term else name_key(term)


def read(split):
    """The texts by title, and the facts that they state."""
    with gzip.open(data_folder() / f"redocred/{split}.jsonl.gz", "rt", encoding="utf-8") as file:
        documents = list(map(json.loads, file))
    texts = {d["title"]: " ".join(" ".join(words) for words in d["sentences"]) for d in documents}
    facts = {
        (key(d["entities"][s]["term"]), WDT + p, key(d["entities"][o]["term"]))
        for d in documents
        for s, p, o in d["triples"]
    }
    return texts, facts


def judged(found, facts):
    """Each triple's predicate, probability and truth, the surest first."""
    return [
        (
            each.predicate,
            each.probability,
            (each.subject, each.predicate, key(each.object)) in facts,
        )
        for each in found
    ]


def share(rows):
    return f"{sum(right for *_, right in rows) / len(rows):.3f}" if rows else ""


def report_f1(rows, facts):
    print("\n| Relations | `--min-precision` | Triples | Precision | Recall | F1 |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, wanted in (("the twelve", PLAIN), ("all", {p for _, p, _ in facts})):
        stated = sum(p in wanted for _, p, _ in facts)
        for least in (0.1, FOR_F1, 0.2, 0.3, 0.5, 0.8):
            given = [row for row in rows if row[0] in wanted and row[1] >= least]
            right = sum(row[2] for row in given)
            scores = f"{right / stated:.3f} | {2 * right / (len(given) + stated):.3f}"
            print(f"| {name} | {least} | {len(given):,} | {share(given)} | {scores} |")


def report_claims(by_text):
    print("\n| Probability |", " | ".join(f"{name}: triples | Right" for name in by_text), "|")
    print("|---|" + "--:|--:|" * len(by_text))
    for high, low in pairwise([1.01, 0.8, 0.6, 0.4, 0.2, 0.1]):
        bands = ([row for row in rows if low <= row[1] < high] for rows in by_text.values())
        cells = " | ".join(f"{len(band):,} | {share(band)}" for band in bands)
        print(f"| {low} to {min(high, 1)} | {cells} |")


def cost(copies):
    """Of learning two predicates from copies of the training text, and running on them."""
    import_everything()
    folder = data_folder() / "redocred"
    source = kgml.open_source(folder / "graph.nt.gz", folder / "labels.nt.gz")
    texts = {f"{i} {name}": text for name, text in read("train")[0].items() for i in range(copies)}
    began = time.process_time()
    kgml.extract(source, texts, [WDT + "P19", WDT + "P569"])
    spent, peak = time.process_time() - began, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f"{sum(map(len, texts.values())):,}", f"{spent:.1f}", f"{peak / 1024:.0f}"


def report_cost():
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # so that each has its own peak
        print_table(["Characters", "CPU s", "Peak MB"], pool.map(cost, SIZES))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--split", choices=["dev", "test"], action="append")
    parser.add_argument("--learner")
    parser.add_argument("--scale", action="store_true")
    options = parser.parse_args()
    if options.scale:
        report_cost()
        return
    logging.getLogger("kgml").setLevel(logging.ERROR)
    folder, began = data_folder() / "redocred", time.process_time()
    source = kgml.open_source(folder / "graph.nt.gz", folder / "labels.nt.gz")
    known = {(s, p, key(o)) for s, p, o in source.graph}
    texts, facts = read("train")
    found = kgml.extract(source, texts, "*", min_precision=0.1, learner=options.learner)
    model, by_split = found.model, {"train": judged(found, facts)}
    print(f"{len(model.parts)} predicates, in {time.process_time() - began:.0f} s of CPU.")
    for split in options.split or ["dev"]:
        (texts, facts), began = read(split), time.process_time()
        found = kgml.extract(source, texts, model=model, min_precision=0.1)
        rows = by_split[split] = judged(found, facts)
        print(f"\n{split}: {len(texts)} documents, in {time.process_time() - began:.0f} s of CPU.")
        print(f"Of the {len(rows[:SUREST])} surest new triples, {share(rows[:SUREST])} are right.")
        report_f1(rows, facts - known)
    report_claims(by_split)


if __name__ == "__main__":
    main()
