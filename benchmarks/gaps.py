"""Whether `complete` is right as often as it claims. Prints a Markdown table.

python -m benchmarks.gaps [--learner NAME] [--seed N] [--hide HOW] [--untouched] [GRAPH:NAME]...

For each predicate it hides some triples, and completes every entity. A suggestion is right if it
was hidden, or is in the graph's validation or test file. A true triple that no file has counts as
wrong, so a cell ends with the share among the entities that lost a triple. The ways to hide:

entities  all values of a fifth of the entities
triples   a tenth of the triples
values    all values of the holders of some values, up to 30% of the entities, and of a tenth of
          the others. These gaps are not at random, and nothing tells kgml so
nothing
"""

import argparse
import logging
from collections import defaultdict
from itertools import product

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
    "litwd1k": "litwd1k/train.nt.gz",
    "books": "dbpedia-books/dbo-relations.nt.gz",
    "db111k": "dbpedia-db111k/relations.nt.gz",
}
DEVELOPED_ON = {
    "musicians": "genre",
    "films": "director",
    "db15k": "spouse country timeZone",
    "litwd1k": "P17 P27",
    "codex-s": "P27 P1412 P463",
    "wn18rr": "hypernym derivation",
    "family": "hasChild",
    "db111k": "country",
}
UNTOUCHED = {"books": "author literaryGenre publisher subsequentWork"}
HIDINGS = ("entities", "triples", "values", "nothing")


def hide(triples, how, random):
    if how == "triples":
        return {triples[i] for i in random.permutation(len(triples))[::10]}
    entities = sorted({triple[0] for triple in triples})
    lost = set()
    if how == "values":
        holders = defaultdict(set)
        for entity, _, value in triples:
            holders[value].add(entity)
        for value in random.permutation(sorted(holders)):
            if len(lost) + len(holders[value] - lost) <= 0.3 * len(entities):
                lost |= holders[value]
        entities = sorted(set(entities) - lost)
    if how != "nothing":
        lost |= {entities[i] for i in random.permutation(len(entities))[:: 10 if lost else 5]}
    return {triple for triple in triples if triple[0] in lost}


def cell(suggestions, true, losers):
    if not suggestions:
        return ""
    shares = [
        np.mean([each.probability for each in suggestions]),
        np.mean([each[:3] in true for each in suggestions]),
    ]
    if own := [each[:3] in true for each in suggestions if each.subject in losers]:
        shares.append(np.mean(own))
    return f"{len(suggestions):,}: {', '.join(f'{each:.2f}' for each in shares)}".replace(
        " 0.", " ."
    )


def measure(graph, names, hidings, learner, seed):
    train = file_of(graph, "train") if graph in GRAPHS else data_folder() / FILES[graph]
    whole, held_out = kgml.open_source(train), set()
    for split in ("valid", "test") if "train" in train.name else ():
        held_out.update(kgml.open_source(train.with_name(train.name.replace("train", split))).graph)
    triples = sorted(whole.graph)
    by_name = defaultdict(list)
    for triple in triples:
        by_name[local_name(triple[1])].append(triple)
    for name, how in product(names, hidings):
        hidden = hide(by_name[name], how, np.random.default_rng(seed))
        rest = Graph(triple for triple in triples if triple not in hidden)
        source = MemorySource(graph, rest, whole.names, whole.profile)
        found = kgml.complete(source, by_name[name][0][1], min_precision=0.5, learner=learner)
        true, losers = hidden | held_out, {triple[0] for triple in hidden}
        cells = [
            cell([each for each in found if each.probability >= least], true, losers)
            for least in (0.8, 0.5)
        ]
        # An entity whose only triple is hidden is in the graph no more.
        asked = sorted(losers & set(found.applied.nodes.iris)) if how == "entities" else None
        best = asked and kgml.complete(source, model=found.model, entities=asked, best=1)
        row = [
            f"{graph} `{name}`",
            f"{how}, {len(hidden):,}",
            *cells,
            cell(list(best or ()), true, ()),
        ]
        print("|", " | ".join(row), "|", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("predicates", nargs="*", metavar="GRAPH:NAME")
    parser.add_argument("--untouched", action="store_true", help="those not developed on")
    parser.add_argument("--hide", choices=HIDINGS, action="append")
    parser.add_argument("--learner", default="tree")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    logging.getLogger("kgml").setLevel(logging.ERROR)
    print("| Predicate | Hidden | At 0.8 | At 0.5 | `--best 1` |")
    print("|---|---|--:|--:|--:|")
    chosen = (UNTOUCHED if options.untouched else DEVELOPED_ON).items()
    for graph, names in [each.split(":") for each in options.predicates] or chosen:
        measure(graph, names.split(), options.hide or HIDINGS[:2], options.learner, options.seed)


if __name__ == "__main__":
    main()
