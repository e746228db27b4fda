"""INK with a scikit-learn tree, in an environment of its own: ink_run.py GRAPH TRAIN TEST"""

import csv
import gzip
import json
import resource
import sys
import time

from ink.base.connectors import RDFLibConnector
from ink.base.structure import InkExtractor
from sklearn.tree import DecisionTreeClassifier


def read_labels(path):
    with open(path, encoding="utf-8") as file:  # noqa: PTH123
        return {row["entity"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}


if __name__ == "__main__":
    training, test = map(read_labels, sys.argv[2:])
    start = time.perf_counter()
    with gzip.open(sys.argv[1]) as file:
        extractor = InkExtractor(RDFLibConnector(file, "nt"))
    described, _ = extractor.create_dataset(2, set(training), set(test))
    table, entities, _ = extractor.fit_transform(described, counts=True, levels=False)
    row = {entity.strip("<>"): i for i, entity in enumerate(entities)}
    table = table.tocsr()
    tree = DecisionTreeClassifier(criterion="entropy", min_samples_leaf=2, random_state=0)
    tree.fit(table[[row[entity] for entity in training]], list(training.values()))
    result = {
        "accuracy": tree.score(table[[row[entity] for entity in test]], list(test.values())),
        "leaves": int(tree.get_n_leaves()),
        "total_s": time.perf_counter() - start,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024,
    }
    print(json.dumps(result))
