"""Whether `complete` is right as often as it claims. Prints a Markdown table.

python -m benchmarks.gaps [--learner NAME] [--seed N] [--hide HOW] [PREDICATE]...

For each predicate it hides all values of a fifth of the entities, or a tenth of the triples, or
nothing, and completes every entity. A suggestion is right if it was hidden, or is in the graph's
validation or test file. So a true triple that no file has counts as wrong.
"""

import argparse
import logging
from collections import defaultdict

import numpy as np

import kgml
from benchmarks.tasks import data_folder
from benchmarks.values import GRAPHS, file_of
from kgml.rdf.graph import Graph
from kgml.rdf.terms import local_name
from kgml.sources.memory import MemorySource

FILES = {
    "musicians": "dbpedia-musicians/dbo-relations.nt.gz",
    "films": "dbpedia-films/dbo-relations.nt.gz",
    "db15k": "dbpedia-db15k/relations.nt.gz",
    "family": "family-problems/family.nt.gz",
}
PREDICATES = {
    "genre": "musicians",
    "associatedBand": "musicians",
    "director": "films",
    "spouse": "db15k",
    "P20": "codex-s",
    "P27": "codex-s",
    "P1412": "codex-s",
    "P463": "codex-s",
    "P530": "codex-s",
    "hypernym": "wn18rr",
    "domain_topic": "wn18rr",
    "derivation": "wn18rr",
    "hasChild": "family",
    "hasSibling": "family",
}
HIDINGS = ("entities", "triples", "nothing")


def hide(triples, how, random):
    if how == "triples":
        return {triples[i] for i in random.permutation(len(triples))[::10]}
    entities = sorted({triple[0] for triple in triples})
    fifth = {entities[i] for i in random.permutation(len(entities))[::5]}
    return {triple for triple in triples if triple[0] in fifth and how == "entities"}


def cell(suggestions, true):
    if not suggestions:
        return ""
    claimed = np.mean([each.probability for each in suggestions])
    right = np.mean([each[:3] in true for each in suggestions])
    return f"{len(suggestions):,}: {claimed:.2f}, {right:.2f}".replace(" 0.", " .")


def measure(name, hidings, learner, seed):
    graph, held_out = PREDICATES[name], set()
    whole = kgml.open_source(
        file_of(graph, "train") if graph in GRAPHS else data_folder() / FILES[graph]
    )
    for split in ("valid", "test") if graph in GRAPHS else ():
        held_out.update(kgml.open_source(file_of(graph, split)).graph)
    triples = sorted(whole.graph)
    by_name = defaultdict(list)
    for triple in triples:
        by_name[local_name(triple[1])].append(triple)
    for how in hidings:
        hidden = hide(by_name[name], how, np.random.default_rng(seed))
        rest = Graph(triple for triple in triples if triple not in hidden)
        source = MemorySource(graph, rest, whole.names, whole.profile)
        found = kgml.complete(source, by_name[name][0][1], min_precision=0.3, learner=learner)
        true = hidden | held_out
        cells = [
            cell([each for each in found if each.probability >= least], true)
            for least in (0.8, 0.5, 0.3)
        ]
        asked = sorted({triple[0] for triple in hidden}) if how == "entities" else None
        best = asked and kgml.complete(source, model=found.model, entities=asked, best=1)
        row = [f"{graph} `{name}`", f"{how}, {len(hidden):,}", *cells, cell(list(best or ()), true)]
        print("|", " | ".join(row), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predicates", nargs="*", metavar="PREDICATE", default=list(PREDICATES))
    parser.add_argument("--hide", choices=HIDINGS, action="append")
    parser.add_argument("--learner", default="tree")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("kgml").setLevel(logging.ERROR)
    print("| Predicate | Hidden | At 0.8 | At 0.5 | At 0.3 | `--best 1` |")
    print("|---|---|--:|--:|--:|--:|")
    for name in options.predicates:
        measure(name, options.hide or HIDINGS[:2], options.learner, options.seed)


if __name__ == "__main__":
    main()
