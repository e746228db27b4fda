"""How much each attribute tells about the label, by itself."""

import numpy as np

from kgml.conditions import iris_of
from kgml.features.histogram import Histogram
from kgml.features.settings import FeatureSettings
from kgml.learners.classic import candidates
from kgml.learners.entropy import Bits
from kgml.sources.base import Source
from kgml.task import Task
from kgml.training import encode_labels
from kgml.wording import describe, describe_path


def information_gains(
    source: Source, task: Task, settings: FeatureSettings | None = None, most: int = 30
) -> dict[str, float]:
    """The greatest gains at ID3's root, in bits an entity.

    An attribute with one value an entity counts as a whole, and any other by its best condition.
    """
    label_names, labels = encode_labels(task.labels)
    table = task.features(source, settings).table()
    root = Histogram.of(table, labels, len(label_names))
    found = candidates(root, Bits(len(labels), np.ones(len(label_names))), 1, False)
    gains: dict[str, float] = {}
    names = source.names
    for index in np.argsort(-found.gain, stable=True)[:most].tolist():
        condition = table.columns.condition(root.cut(int(found.cell[index])))
        names = names.covering(iris_of(condition))
        whole = found.values[index] > 0
        name = describe_path(condition.path, names) if whole else describe(condition, names)
        gains.setdefault(name, float(found.gain[index]) / len(labels))
    return gains
