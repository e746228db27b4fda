"""How much each attribute tells about the label, by itself."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

import numpy as np

from kgml.conditions import Atom
from kgml.conditions.reads import iris_of
from kgml.conditions.wording import describe, describe_path
from kgml.features.extract import features_of
from kgml.features.histogram import Histogram
from kgml.features.settings import FeatureSettings
from kgml.features.statistics import Statistics
from kgml.learners.trees.classic import AttributeSplits, candidates
from kgml.learners.trees.entropy import Bits
from kgml.rdf.paths import Path
from kgml.sources import SourceLike, open_source
from kgml.sources.runs import one_run
from kgml.sources.titles import titled
from kgml.tasks.mistakes import takes_task
from kgml.tasks.task import Task, task_on

_NEAR = 0.2  # of the smaller side of a split: the entities in which a near copy differs
_LOOKED_AT = 50  # splits, for each one that is asked for
_BATCH = 100  # splits


@takes_task
@one_run()
def information_gains(
    source: SourceLike, task: Task, settings: FeatureSettings | None = None, most: int = 30
) -> dict[str, float]:
    """The greatest gains at ID3's root, in bits an entity.

    An attribute with one value an entity counts as a whole, and any other by its best condition.
    A condition is left out if a better one starts with the same step, and holds of nearly the same
    entities.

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
    best = dict(islice(_unlike_each_other(root, found, _LOOKED_AT * most), most))
    names, gains = titled(source, iris_of(*best.values())), dict[str, float]()
    for index, condition in best.items():
        whole = found.values[index] > 0
        name = describe_path(condition.path, names) if whole else describe(condition, names)
        gains.setdefault(name, float(found.gain[index]) / len(labels))
    return gains


def _unlike_each_other(
    root: Histogram, found: AttributeSplits, most: int
) -> Iterator[tuple[int, Atom]]:
    """Of the `most` best splits, those that don't nearly repeat a better one of the same link."""
    best = np.argsort(-found.gain, stable=True)[:most]
    earlier = defaultdict[Path, list[int]](list)  # by first step, entities as bits
    for start in range(0, len(best), _BATCH):
        batch = best[start : start + _BATCH]
        for index, truth in zip(batch.tolist(), root.truth(found.cell[batch]), strict=True):
            condition = root.columns.condition(root.cut(int(found.cell[index])))
            if not found.values[index]:
                rows, others = int.from_bytes(np.packbits(truth)), earlier[condition.path[:1]]
                slack = _NEAR * min(size := rows.bit_count(), len(root) - size)
                if any((rows ^ other).bit_count() <= slack for other in others):
                    continue
                others.append(rows)
            yield index, condition
