"""kgml beside Weka's J48 and NaiveBayes, on the examples of Debian's weka package.

Run as `python -m benchmarks.weka`. Each side draws its own ten stratified folds, with its default
seed. Leaves are those of the tree learned from the whole table, as Weka reports them.
"""

import logging
import re
import subprocess
from pathlib import Path
from statistics import mean

import kgml
from kgml._util.text import columns
from kgml.sources.matching import held_out_table

EXAMPLES = Path("/usr/share/doc/weka/examples")
JAR = Path("/usr/share/java/weka.jar")
TARGETS = {
    "vote": "Class",
    "soybean": "class",
    "credit-g": "class",
    "diabetes": "class",
    "iris": "class",
    "labor": "class",
}
LEARNERS = ["tree", "c45", "bayes", "logistic"]
J48, BAYES = "weka.classifiers.trees.J48", "weka.classifiers.bayes.NaiveBayes"


def weka(classifier, *options):
    """Weka's confusion matrix on the held-out rows, and its tree's leaves."""
    command = ["java", "-cp", JAR, classifier, *options]
    said = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    rows = re.findall(r"^([ 0-9]+)\|", said.rpartition("Confusion Matrix")[2], re.MULTILINE)
    leaves = re.search(r"Number of Leaves\s*:\s*(\d+)", said)
    return [list(map(int, row.split())) for row in rows], leaves and int(leaves[1])


def accuracy(confusion):
    return sum(row[i] for i, row in enumerate(confusion)) / sum(map(sum, confusion))


def on_table(name, target):
    path = EXAMPLES / f"{name}.arff"
    source = kgml.open_source(path)
    task = kgml.make_task(source, target=target)
    found = kgml.evaluate(source, task, LEARNERS)
    (j48, j48_leaves), (bayes, _) = weka(J48, "-t", path), weka(BAYES, "-t", path)
    scores = [*(found[learner].accuracy for learner in LEARNERS), accuracy(j48), accuracy(bayes)]
    leaves = [kgml.learn(source, task, learner).predictor.leaves for learner in ("tree", "c45")]
    return scores, [*leaves, j48_leaves]


def on_reuters_grain():
    """F1 for the positive class on the test file, and leaves: ours, then J48's on word flags."""
    training, test = (EXAMPLES / f"ReutersGrain-{part}.arff" for part in ("train", "test"))
    source = kgml.open_source(training)
    task = kgml.make_task(source, target="class-att")
    source, labels = held_out_table(source, test, "class-att")
    ours = kgml.evaluate(source, task, test=kgml.make_task(source, labels=labels))["tree"]
    words = "weka.filters.unsupervised.attribute.StringToWordVector"
    ((_, false_alarms), (missed, hits)), leaves = weka(
        "weka.classifiers.meta.FilteredClassifier",
        *("-t", training, "-T", test, "-F", words, "-W", J48),
    )
    f1 = 2 * hits / (2 * hits + false_alarms + missed)
    return (ours.by_label["1"].f1, ours.leaves), (f1, leaves)


def main():
    if not (JAR.exists() and EXAMPLES.is_dir()):
        raise SystemExit("This needs Debian's weka package, with its examples.")
    logging.getLogger("kgml").setLevel(logging.ERROR)
    found = {name: on_table(name, target) for name, target in TARGETS.items()}
    scores, leaves = (zip(*part, strict=True) for part in zip(*found.values(), strict=True))
    found["mean, sum"] = list(map(mean, scores)), list(map(sum, leaves))
    rows = [["", *LEARNERS, "J48", "NaiveBayes", "leaves: tree", "c45", "J48"]]
    rows += [
        [name, *(f"{score:.3f}" for score in scores), *map(str, leaves)]
        for name, (scores, leaves) in found.items()
    ]
    print(*columns(rows, "<".ljust(len(rows[0]), ">")), "", sep="\n")
    for name, (f1, leaves) in zip(("tree", "J48"), on_reuters_grain(), strict=True):
        print(f"Reuters grain, {name}: F1 {f1:.3f} with {leaves:.0f} leaves")


if __name__ == "__main__":
    main()
