"""Finding groups among unlabelled entities, and saying what each one is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from kgml.arrays import Ints
from kgml.clustering.methods import assign, check_method
from kgml.clustering.rules import describing_tree, in_words
from kgml.errors import KgmlError
from kgml.export.plain import visible
from kgml.features.extract import extract_features
from kgml.features.settings import FeatureSettings
from kgml.model import Model, Run, Tree
from kgml.progress import log, stage
from kgml.sources.base import Source
from kgml.sources.presence import check_present
from kgml.task import class_scope
from kgml.training import names_for


@dataclass(frozen=True)
class Clustering:
    entities: tuple[str, ...] = field(repr=False)  # sorted
    labels: tuple[str, ...] = field(repr=False)  # each one's cluster; "cluster 1" is the largest
    model: Model = field(repr=False)  # a small tree that tells the clusters apart
    faithfulness: float  # the share of the entities that it puts in their own cluster

    def __str__(self) -> str:
        tree, names, sizes = self.model.predictor, self.model.names, Counter(self.labels)
        assert isinstance(tree, Tree)
        lines = [
            f"{len(sizes)} clusters of {len(self.entities):,} entities."
            f" The rules put {self.faithfulness:.1%} of them in their own cluster."
        ]
        for number, label in enumerate(self.model.labels):
            lines += ["", f"{label}: {sizes[label]:,} entities"]
            rules = [rule for rule in tree.rules() if tree.label_at(rule.leaf) == number]
            for rule in sorted(rules, key=lambda rule: -tree.nodes[rule.leaf].counts[number]):
                counts = tree.nodes[rule.leaf].counts
                fit = f"{counts[number]:,} of them and {sum(counts) - counts[number]:,} others"
                lines.append(f"  {in_words(rule, names)}  [{fit}]")
            lines += [] if rules else ["  no short rule sets them apart"]
        return "\n".join(map(visible, lines))


def cluster(
    source: Source,
    entities: Sequence[str],
    k: int = 3,
    method: str = "em",
    distance: str = "euclidean",
    settings: FeatureSettings | None = None,
    seed: int = 0,
    of_class: str | None = None,
) -> Clustering:
    """Part the entities into at most `k` clusters.

    method: "em" (a mixture over all features), "poisson" (a mixture over counts), "kmeans", or
        the agglomerative "ward", "complete" and "average".
    distance: for the last two, "euclidean", "manhattan" or "cosine".
    of_class: the class that the entities came from, to which exported rules then apply.
    """
    entities = tuple(sorted(set(map(source.names.expand, entities))))
    check_method(method, distance, k, seed, len(entities))
    notes = check_present(source, entities)
    for note in notes:
        log.warning(note)
    features = extract_features(source, entities, settings=settings)
    table = features.table()
    with stage(f"Clustering ({method})"):
        clusters = _by_size(assign(table, k, method, distance, seed, source.names))
    found = int(clusters.max()) + 1
    if found < 2:
        raise KgmlError(
            f"The method {method} finds no groups: it puts all {len(entities):,} entities in one"
            " cluster. Try another --method, or a greater --depth."
        )
    if found < k:
        notes.append(
            f"Found only {found} of the {k} clusters asked for; the others came out empty."
        )
        log.warning(notes[-1])

    with stage("Describing the clusters"):
        tree = describing_tree(table, clusters)
    placed = sum(max(node.counts) for node in tree.nodes if not node.branches)
    faithfulness = placed / len(entities)
    names = tuple(f"cluster {i + 1:0{len(str(found))}}" for i in range(found))
    run = Run(
        learner="tree",
        source=source.name,
        entities=len(entities),
        settings={"method": method, "k": int(k), "distance": distance, "seed": int(seed)},
        scores={"training_accuracy": faithfulness},
        notes=(*notes, *features.notes),
    )
    scope = class_scope(source, source.names.expand(of_class)) if of_class else None
    model = Model(names, tree, names_for(source, tree, names), scope, run)
    return Clustering(entities, tuple(names[i] for i in clusters.tolist()), model, faithfulness)


def _by_size(clusters: Ints) -> Ints:
    """Renumbered from the largest, and among equals from that of the first entity."""
    _, first, position, sizes = np.unique(
        clusters, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[position]
