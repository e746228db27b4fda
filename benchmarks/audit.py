"""How well `audit` tells wrong triples from true ones. Prints a Markdown table.

python -m benchmarks.audit [--split valid|test] [--learner NAME] [--model FILE] [GRAPH]...
python -m benchmarks.audit --planted [--learner NAME] [--seed N]

The first classifies CoDEx's true triples and hard negatives, with a threshold for each predicate
from the validation files. With `--split valid`, each half of those gives the other's thresholds.
The second makes one in twenty triples or labels wrong, and counts how many come first.
"""

import argparse
import logging
import time

import numpy as np
from sklearn.metrics import roc_auc_score

import kgml
from benchmarks.tasks import data_folder, load_tasks
from benchmarks.values import file_of
from kgml.rdf.graph import Graph
from kgml.sources.memory import MemorySource

DBO = "http://dbpedia.org/ontology/"
HALVINGS = 10
ONE_IN = 20


def threshold(scores, true):
    """The one that classifies most of these rightly."""
    levels, level = np.unique(scores, return_inverse=True)
    gain = np.cumsum([0, *np.bincount(level, np.where(true, -1, 1))])
    return [-np.inf, *(levels[1:] + levels[:-1]) / 2, np.inf][gain.argmax()]


def accuracy(scores, true, predicates, tuning):
    """On the triples that are not for `tuning`."""
    least = np.full(len(scores), threshold(scores[tuning], true[tuning]))
    for predicate in set(predicates[tuning]):
        own = predicates == predicate
        least[own] = threshold(scores[own & tuning], true[own & tuning])
    return np.mean(((scores > least) == true)[~tuning])


def classify(graphs, split, learner, model, jobs):
    print("| Graph | Accuracy | At 0.5 | AUC | CPU to learn | To audit |")
    print("|---|--:|--:|--:|--:|--:|")
    for graph in graphs:
        began, source = time.process_time(), kgml.open_source(file_of(graph, "train"))
        own = model or kgml.learn(source, kgml.make_task(source, target="*"), learner, jobs=jobs)
        names = [each + end for each in sorted({"valid", split}) for end in ("", "-negatives")]
        listed = [(t, name) for name in names for t in kgml.open_source(file_of(graph, name)).graph]
        listed, learned = sorted(listed), time.process_time()
        asked = kgml.open_source(*(file_of(graph, name) for name in names))
        found = kgml.audit(source, model=own, triples=asked, jobs=jobs)
        probability = {each[:3]: round(each.probability, 6) for each in found}
        scores = np.array([probability[triple] for triple, _ in listed])
        true = np.array(["negatives" not in name for _, name in listed])
        tested = np.array([name.startswith(split) for _, name in listed])
        predicates = np.array([triple[1] for triple, _ in listed])
        tunings = [~tested]
        if split == "valid":
            random = np.random.default_rng(0)
            halves = [random.permutation(len(true)) % 2 == 0 for _ in range(HALVINGS)]
            tunings = [*halves, *(~half for half in halves)]
        cells = (
            np.mean([accuracy(scores, true, predicates, tuning) for tuning in tunings]),
            np.mean(((scores > 0.5) == true)[tested]),
            roc_auc_score(true[tested], scores[tested]),
        )
        seconds = f"{learned - began:.0f} s | {time.process_time() - learned:.0f} s"
        print("|", graph, *(f"| {cell:.3f}" for cell in cells), f"| {seconds} |", flush=True)


def with_errors(triples, predicate, kind, random):
    """The triples with some of a predicate's values replaced, and those that are now wrong."""
    own = [triple for triple in triples if triple[1] == predicate]
    values = {
        "any of its values": sorted({triple[2] for triple in own}),
        "another triple's value": [triple[2] for triple in own],
        "any entity": sorted({term for triple in triples for term in triple[::2]}),
    }[kind]
    stated, wrong = set(triples), {}
    for i in random.permutation(len(own))[::ONE_IN]:
        planted = (*own[i][:2], values[random.integers(len(values))])
        if planted not in stated and planted[0] != planted[2]:
            wrong[own[i]] = planted
    return [wrong.get(triple, triple) for triple in triples], set(wrong.values())


def print_row(name, kind, found, is_wrong):
    wrong = np.array([is_wrong(each) for each in found])
    auc = roc_auc_score(~wrong, [each.probability for each in found])
    shares = f"{wrong[:50].mean():.2f} | {wrong[: wrong.sum()].mean():.2f} | {auc:.2f}"
    print(f"| {name} | {kind} | {wrong.sum():,} of {len(wrong):,} | {shares} |", flush=True)


def plant(learner, seed):
    random = np.random.default_rng(seed)
    print("| Target | Replaced by | Wrong | Of the first 50 | Of as many as are wrong | AUC |")
    print("|---|---|--:|--:|--:|--:|")
    whole = kgml.open_source(data_folder() / "dbpedia-musicians/dbo-relations.nt.gz")
    for name in "genre", "birthPlace":
        for kind in "any entity", "any of its values", "another triple's value":
            triples, wrong = with_errors(sorted(whole.graph), DBO + name, kind, random)
            source = MemorySource("musicians", Graph(triples), whole.names, whole.profile)
            found = kgml.audit(source, DBO + name, kind="values", learner=learner)
            print_row(f"`dbo:{name}`", kind, found, lambda each, w=wrong: each[:3] in w)
    for name in "aifb", "musician-genre":
        benchmark = load_tasks()[name]
        task = benchmark.task(source := benchmark.open())
        labels = dict(zip(task.entities, task.labels, strict=True))
        wrong = set(random.permutation(task.entities)[::ONE_IN].tolist())
        for entity in sorted(wrong):
            others = [label for label in task.target.labels if label != labels[entity]]
            labels[entity] = others[random.integers(len(others))]
        found = kgml.audit(
            source, benchmark.target, labels=labels, learner=learner, settings=benchmark.settings
        )
        print_row(name, "another label", found, lambda each, w=wrong: each.subject in w)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", metavar="GRAPH", default=["codex-s"])
    parser.add_argument("--split", choices=["valid", "test"], default="valid")
    parser.add_argument("--learner", default="tree")
    parser.add_argument("--model", help="one that was learned for '*' on the training file")
    parser.add_argument("--planted", action="store_true")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int, default=1)
    options = parser.parse_args()
    logging.getLogger("kgml").setLevel(logging.ERROR)
    if options.planted:
        plant(options.learner, options.seed)
    else:
        classify(options.graphs, options.split, options.learner, options.model, options.jobs)


if __name__ == "__main__":
    main()
