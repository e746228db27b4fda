"""How well values are ranked and gaps are filled. Prints a Markdown table.

python -m benchmarks.values [--split valid|test] [--learner NAME]... [GRAPH]...
python -m benchmarks.values --gaps [--learner NAME]...

The first ranks the held-out links of each graph. The second hides the genres of a fifth of the
musicians, and then a tenth of all genre triples, and has `complete` find them.
"""

import argparse
import logging
import time

import numpy as np

import kgml
from benchmarks.tasks import data_folder
from kgml.rdf.graph import Graph
from kgml.sources.memory import MemorySource

GRAPHS = {
    "wn18rr": "wn18rr/",
    "codex-s": "codex/s-",
    "codex-m": "codex/m-",
    "fb15k-237": "fb15k-237/",
}
GENRE = "http://dbpedia.org/ontology/genre"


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


def fill(learners, seed):
    whole = kgml.open_source(data_folder() / "dbpedia-musicians/dbo-relations.nt.gz")
    triples, random = sorted(whole.graph), np.random.default_rng(seed)
    genres = [triple for triple in triples if triple[1] == GENRE]
    artists = sorted({triple[0] for triple in genres})
    fifth = {artists[i] for i in random.permutation(len(artists))[::5]}
    hidings = {
        "a fifth of the artists": {triple for triple in genres if triple[0] in fifth},
        "a tenth of the triples": {genres[i] for i in random.permutation(len(genres))[::10]},
    }
    print("| Hidden | Learner | Asked for | Suggested | Claimed | Right |")
    print("|---|---|---|--:|--:|--:|")
    for name, hidden in hidings.items():
        graph = Graph(triple for triple in triples if triple not in hidden)
        source = MemorySource("musicians", graph, whole.names, whole.profile)
        asked = sorted(fifth) if "artists" in name else artists
        for learner in learners:
            model = kgml.learn(source, kgml.make_task(source, target=GENRE, kind="values"), learner)
            for choice in {"best": 1}, *({"min_precision": x} for x in (0.3, 0.5, 0.6, 0.7, 0.8)):
                found = kgml.complete(source, model=model, entities=asked, **choice)
                right, size = sum(each[:3] in hidden for each in found), len(found) or np.nan
                claimed = sum(each.probability for each in found) / size
                ((option, value),) = choice.items()
                cells = f"{len(found):,} for {len(asked):,} | {claimed:.3f} | {right / size:.3f}"
                print(
                    f"| {name} | {learner} | {option} {value} | {cells.replace('nan', '')} |",
                    flush=True,
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", metavar="GRAPH", default=["wn18rr", "codex-s"])
    parser.add_argument("--split", choices=["valid", "test"], default="valid")
    parser.add_argument("--learner", action="append")
    parser.add_argument("--gaps", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    logging.getLogger("kgml").setLevel(logging.ERROR)
    learners = options.learner or ["tree"]
    if options.gaps:
        fill(learners, options.seed)
    else:
        rank(options.graphs, options.split, learners, options.jobs)


if __name__ == "__main__":
    main()
