"""Whether rules for values are as precise as they claim. Prints a Markdown table.

python -m benchmarks.value_rules

All values of a fifth of the entities are hidden. Rules are learned from the rest, and then applied
to that fifth: as rules, and the plain paths as property chains too.
"""

import logging

import numpy as np

import kgml
from benchmarks.tasks import data_folder
from kgml.models.applied import Applied
from kgml.models.rules import plain_path
from kgml.rdf.graph import Graph
from kgml.sources.memory import MemorySource
from kgml.truth.candidates import candidates_of
from kgml.values.chains import inferred

TASKS = [
    ("dbpedia-musicians/dbo-relations.nt.gz", ["dbo:genre", "dbo:hometown", "dbo:bandMember"]),
    ("dbpedia-books/dbo-relations.nt.gz", ["dbo:literaryGenre", "dbo:author", "dbo:publisher"]),
    ("codex/s-train.nt.gz", ["wdt:P27", "wdt:P106", "wdt:P1412"]),
]


def tried(whole, predicate):
    """For each rule and each chain: its claim, how many values it gave, and how many were right."""
    triples = sorted(whole.graph)
    entities = sorted({s for s, p, _ in triples if p == predicate})
    fifth = {entities[i] for i in np.random.default_rng(0).permutation(len(entities))[::5]}
    hidden = {(s, o) for s, p, o in triples if p == predicate and s in fifth}
    graph = Graph(t for t in triples if t[1] != predicate or t[0] not in fifth)
    source = MemorySource(whole.name, graph, whole.names, whole.profile)
    model = kgml.learn(source, kgml.make_task(source, target=predicate, kind="values"))
    applied, rules, chains = Applied(model, source), [], []
    network, nodes = applied.network, applied.nodes
    asked = nodes.find(sorted(fifth))
    asked = asked[asked >= 0]

    def counted(batches):
        pairs = {pair for ends in batches for pair in zip(*map(nodes.terms_of, ends), strict=True)}
        return len(pairs), len(pairs & hidden)

    for rule in kgml.rules(model):
        conditions, given = [condition for condition, _ in rule.premises], []
        paths = list({each.path for each in conditions if each.measure.joins})
        for found in candidates_of(network, rule.step, asked, paths, asked[:0]):
            holds = np.diff(found.truth(conditions).indptr) == len(conditions)
            given.append((found.entity[holds], found.value[holds]))
        rules.append((rule.precision, *counted(given)))
        if path := plain_path(rule):
            chains.append((rule.chain_precision, *counted(inferred(network, path, asked))))
    return rules, chains


def cells(results):
    """Of those that gave at least 30 values: how many, their mean claim, the mean share that was
    right, and the most by which one claimed too much."""
    claimed, given, right = np.array([r for r in results if r[1] >= 30]).reshape(-1, 3).T
    if not len(given):
        return "0 | | |"
    found = claimed.mean(), (right / given).mean(), max((claimed - right / given).max(), 0)
    return " | ".join([str(len(given)), *(f"{number:.3f}" for number in found)])


def main():
    logging.getLogger("kgml").setLevel(logging.ERROR)
    print("| Target | Rules | Claimed | Held out | Worst | Chains | Claimed | Held out | Worst |")
    print("|---|" + "--:|" * 8)
    for file, targets in TASKS:
        whole = kgml.open_source(data_folder() / file)
        for target in targets:
            rules, chains = tried(whole, whole.names.expand(target))
            print(f"| {target} | {cells(rules)} | {cells(chains)} |", flush=True)


if __name__ == "__main__":
    main()
