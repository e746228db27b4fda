"""Whether the default tree invents conditions, on the real graphs, and its scores on the family."""

import argparse
import logging
from statistics import fmean

import numpy as np

import kgml
from benchmarks.measure import print_table
from benchmarks.tasks import UNSEEN, data_folder, load_tasks
from kgml.features.extract import features_of
from kgml.rdf.graph import Graph
from kgml.sources.memory import MemorySource

FLIPPED = 0.2
TREE = kgml.DecisionTree()
LEARNERS = {
    "`tree`": TREE,
    "`bayes`": kgml.NaiveBayes(),
    "`bayes` with `max_conditions=50`": kgml.NaiveBayes(max_conditions=50),
}


def invented(table, labels, names, runs):
    """The share of trees that split on shuffled labels."""
    shuffles = (np.random.default_rng(seed).permutation(labels) for seed in range(runs))
    return fmean(TREE.fit(table, each, names).leaves > 1 for each in shuffles)


def recovered(table, runs):
    """For one of the graph's own conditions, of those that part the entities most evenly: the
    share of trees that have one condition, and of those that agree with it on 98% of entities."""
    random = np.random.default_rng(0)
    cuts = [cut for cut in table.binned() if not table.columns.by_any_predicate[cut.column]]
    truth = table.passing(cuts).tocsc()
    alone = same = 0
    uneven = abs(truth.mean(axis=0) - 0.5)
    for cut in random.choice(np.flatnonzero(uneven <= max(0.3, uneven.min())), runs):
        true = truth[:, [cut]].toarray()[:, 0]
        tree = TREE.fit(table, true ^ (random.random(len(true)) < FLIPPED), ["no", "yes"])
        answers = tree.probabilities(table.truth(tree.conditions)).argmax(axis=1)
        alone += tree.size == 1
        same += tree.size == 1 and (answers == true).mean() >= 0.98
    return alone / runs, same / runs


def invented_from_neighbours(benchmark, source, runs):
    """As `invented`, but the target is shuffled in the graph, so that votes are noise too."""
    predicate = source.names.expand(benchmark.target)
    triples, task, split = list(source.graph), benchmark.task(source), 0
    holders = sorted({s for s, p, _ in triples if p == predicate})
    for seed in range(runs):
        heir = dict(
            zip(holders, np.random.default_rng(seed).permutation(holders).tolist(), strict=True)
        )
        graph = Graph((heir[s] if p == predicate else s, p, o) for s, p, o in triples)
        shuffled = MemorySource("shuffled", graph, source.names, source.profile)
        moved = kgml.Task(tuple(map(heir.get, task.entities)), task.labels, predicate)
        split += kgml.learn(shuffled, moved, settings=benchmark.settings).predictor.leaves > 1
    return split / runs


def held_out(benchmark, source, learner):
    """The accuracy, and by how much each answer at .8 or more claims too much."""
    task, test = benchmark.task(source), benchmark.test_task(source)
    found = kgml.evaluate(source, task, learner, benchmark.settings, test, benchmark.folds)
    result = found.results[0]
    claims = np.array(result.confidence)
    return result.accuracy, (claims - np.equal(result.predicted, found.true_labels))[claims >= 0.8]


def points(excess):
    return f"{100 * excess.mean():+.1f} on {len(excess):,}" if len(excess) else ""


def on_graphs(runs):
    def rows():
        for benchmark in [*load_tasks().values(), *UNSEEN]:
            source = benchmark.open()
            task = benchmark.task(source)
            table = features_of(source, task, benchmark.settings).table()
            row = [invented(table, task.target.encode(task.labels), task.target.labels, runs)]
            votes = benchmark.target not in (None, "rdf:type")
            row += [invented_from_neighbours(benchmark, source, runs // 2) if votes else None]
            row += recovered(table, runs)
            shares = ("" if share is None else f"{share:.0%}" for share in row)
            excess = held_out(benchmark, source, TREE)[1]
            yield benchmark.name, len(task.entities), *shares, points(excess)

    header = ["Task", "Entities", "Splits on shuffled labels", "Shuffled in the graph"]
    print_table([*header, "One condition", "The planted one", "Overconfidence"], rows())


def by_learner():
    real = {each.name: (each, each.open()) for each in list(load_tasks().values())[:10]}

    def rows():
        for name, learner in LEARNERS.items():
            accuracies, excesses = zip(
                *(held_out(*each, learner) for each in real.values()), strict=True
            )
            by_task = {task: own for task, own in zip(real, excesses, strict=True) if len(own)}
            worst = max(by_task, key=lambda task: by_task[task].mean())
            pooled = points(np.concatenate(excesses))
            yield name, f"{fmean(accuracies):.3f}", pooled, f"{worst}, {points(by_task[worst])}"

    print_table(["Ten real tasks", "Accuracy", "Overconfidence", "In the worst task"], rows())


def on_the_family():
    folder, deep = data_folder() / "family-problems", kgml.FeatureSettings(depth=3)

    def results(graph):
        source = kgml.open_source(folder / graph)
        for problem in sorted((folder / "problems").iterdir()):
            task = kgml.make_task(source, labels=problem)
            yield problem.stem, kgml.evaluate(source, task, "tree", deep)["tree"]

    plain = dict(results("family.nt.gz"))
    print(f"\nFamily, plain graph: mean accuracy {fmean(r.accuracy for r in plain.values()):.3f}")
    for name, result in results("family-rich.nt.gz"):
        if name in ("Aunt", "Cousin", "Uncle"):
            print(f"{name}, rich graph: F1 {result.by_label[max(result.labels)].f1:.3f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.truth", description=__doc__)
    parser.add_argument("--runs", type=int, default=100, help="for each graph and question")
    logging.disable(logging.WARNING)
    on_graphs(parser.parse_args().runs)
    by_learner()
    on_the_family()
