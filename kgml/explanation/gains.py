"""How much each attribute tells about the label, by itself."""

import numpy as np

from kgml.conditions.reads import iris_of
from kgml.conditions.wording import describe, describe_path
from kgml.features.extract import features_of
from kgml.features.histogram import Histogram
from kgml.features.settings import FeatureSettings
from kgml.features.statistics import Statistics
from kgml.learners.trees.classic import candidates
from kgml.learners.trees.entropy import Bits
from kgml.sources import SourceLike, open_source
from kgml.sources.runs import one_run
from kgml.sources.titles import titled
from kgml.tasks.mistakes import takes_task
from kgml.tasks.task import Task, task_on


@takes_task
@one_run()
def information_gains(
    source: SourceLike, task: Task, settings: FeatureSettings | None = None, most: int = 30
) -> dict[str, float]:
    """The greatest gains at ID3's root, in bits an entity.

    An attribute with one value an entity counts as a whole, and any other by its best condition.

    Args:
        source: What `open_source` takes or returns.
        task: The entities and their labels.
        settings: Which features to offer.
        most: How many to give.

    Raises:
        KgmlError: If the task has one label only.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> round(kgml.information_gains(zoo, task)["zoo:coat"], 3)
        1.418
    """
    task = task_on(source := open_source(source), task)
    label_names, labels = task.target.labels, task.target.encode(task.labels)
    table = features_of(source, task, settings).table()
    root = Histogram.of(table, Statistics.of_labels(labels, len(label_names)))
    found = candidates(root, Bits(len(labels), np.ones(len(label_names))), 1, False)
    gains: dict[str, float] = {}
    best = np.argsort(-found.gain, stable=True)[:most].tolist()
    conditions = [table.columns.condition(root.cut(int(found.cell[index]))) for index in best]
    names = titled(source, iris_of(*conditions))
    for index, condition in zip(best, conditions, strict=True):
        whole = found.values[index] > 0
        name = describe_path(condition.path, names) if whole else describe(condition, names)
        gains.setdefault(name, float(found.gain[index]) / len(labels))
    return gains
