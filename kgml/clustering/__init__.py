"""Finding groups among unlabelled entities, and saying what each one is."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np

from kgml._util.arrays import Ints
from kgml._util.progress import stage
from kgml._util.tabular import Tabular
from kgml._util.text import visible
from kgml.clustering.describing import describing_tree
from kgml.clustering.methods import LINKAGES, assign, check_method, require_room
from kgml.export.model import Model
from kgml.features.extract import extract_features
from kgml.features.settings import FeatureSettings
from kgml.messages import KgmlError, Note, option, warn
from kgml.models.learned import Run
from kgml.models.rules import describe_rule
from kgml.rdf.labels import Label
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sources.lookup import class_iri
from kgml.sources.presence import check_present
from kgml.sources.runs import one_run
from kgml.sources.tables.counting import entities_in_list, entities_in_table
from kgml.tasks.entities import Entities, select_entities
from kgml.tasks.task import Task
from kgml.training import finished_model, plain_settings


@dataclass(frozen=True, repr=False)
class Clustering(Tabular):
    """What `cluster` returns. `print` gives the rules, and `to_frame` each entity's cluster."""

    entities: tuple[str, ...]  # sorted
    labels: tuple[Label, ...]  # each one's cluster; "cluster 1" is the largest
    model: Model  # a small tree that tells the clusters apart
    faithfulness: float  # the share of the entities that it puts in their own cluster

    @property
    def summary(self) -> str:
        return (
            f"{len(self.model.labels)} clusters of {len(self.entities):,} entities."
            f" The rules put {self.faithfulness:.1%} of them in their own cluster."
        )

    def _columns(self) -> dict[str, Sequence[str]]:
        return {"entity": self.entities, "label": self.labels}

    def __str__(self) -> str:
        tree, names = self.model.require_tree("describe clusters"), self.model.names
        lines, sizes = [self.summary], Counter(self.labels)
        for number, label in enumerate(self.model.labels):
            lines += ["", f"{label}: {sizes[label]:,} entities"]
            rules = [rule for rule in tree.rules() if tree.label_at(rule.leaf) == number]
            for rule in sorted(rules, key=lambda rule: -tree.nodes[rule.leaf].counts[number]):
                counts = tree.nodes[rule.leaf].counts
                fit = f"{counts[number]:,} of them and {sum(counts) - counts[number]:,} others"
                lines.append(f"  {describe_rule(rule, names)}  [{fit}]")
            lines += [] if rules else ["  no short rule sets them apart"]
        return "\n".join(map(visible, lines))


@one_run()
def cluster(
    source: SourceLike,
    entities: Entities | None = None,
    k: int = 3,
    method: str = "em",
    distance: str = "euclidean",
    settings: FeatureSettings | None = None,
    seed: int = 0,
    of_class: str | None = None,
    sample: int | None = None,
) -> Clustering:
    """Find groups among entities, and a short rule for each.

    Args:
        source: What `open_source` takes or returns.
        entities: IRIs or prefixed names, or a file that lists them. By default they are the
            members of `of_class`, or else a table's rows.
        k: The most clusters.
        method: "em" (a mixture over all features), "poisson" (a mixture over counts), "kmeans", or
            the agglomerative "ward", "complete" and "average".
        distance: For the last two, "euclidean", "manhattan" or "cosine".
        settings: Which features to offer.
        seed: Draws the random starts.
        of_class: The class to which exported rules apply.
        sample: The most entities to take.

    Raises:
        KgmlError: If an option is wrong, or nothing tells the entities apart.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> kgml.cluster(zoo, of_class="zoo:Resident", k=3).faithfulness
        1.0
    """
    if not isinstance(source, Source):
        require_room_for(method, source, entities, of_class, sample)
    source = open_source(source)
    entities = tuple(
        sorted(set(select_entities(source, entities, of_class=of_class, sample=sample)))
    )
    check_method(method, distance, k, seed, len(entities))
    notes = check_present(source, entities)
    warn(*notes)
    features = extract_features(source, entities, settings=settings)
    table = features.table()
    with stage(f"Clustering ({method})"):
        clusters = _by_size(assign(table, k, method, distance, seed, source))
    found = int(clusters.max()) + 1
    if found < 2:
        raise KgmlError(
            f"The method {method} finds no groups: it puts all {len(entities):,} entities in one"
            " cluster. Try another ",
            option("method"),
            ", or a greater ",
            option("depth"),
            ".",
        )
    if found < k:
        notes.append(
            Note(f"Found only {found} of the {k} clusters asked for; the others came out empty.")
        )
        warn(notes[-1])

    with stage("Describing the clusters"):
        tree = describing_tree(table, clusters)
    placed = sum(max(node.counts) for node in tree.nodes if not node.branches)
    faithfulness = placed / len(entities)
    names = [Label(f"cluster {i + 1:0{len(str(found))}}") for i in range(found)]
    labels = tuple(names[i] for i in clusters.tolist())
    run = Run(
        learner="tree",
        source=source.name,
        entities=len(entities),
        settings=plain_settings(
            asdict(settings or FeatureSettings())
            | {"method": method, "k": k, "distance": distance, "seed": seed}
        ),
        scores={"training_accuracy": faithfulness},
        notes=(*notes, *features.notes),
    )
    task = Task(entities, labels, of_class=of_class and class_iri(source, of_class))
    return Clustering(entities, labels, finished_model(source, task, tree, run), faithfulness)


def require_room_for(
    method: str,
    source: object,
    entities: object,
    of_class: str | None,
    sample: int | None,
    entity_column: str | None = None,
) -> None:
    """Refuse too many entities before the source is loaded, if a file tells their number."""
    if method not in LINKAGES or (of_class and entities is None):
        return
    if entities is None:
        places = source if isinstance(source, list | tuple) else [source]
        size = max((entities_in_table(place, entity_column) for place in places), default=0)
    else:
        size = entities_in_list(entities, entity_column)
    require_room(method, min(size, sample) if isinstance(sample, int) else size)


def _by_size(clusters: Ints) -> Ints:
    """Renumbered from the largest, and among equals from that of the first entity."""
    _, first, position, sizes = np.unique(
        clusters, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort((first, -sizes)))[position]
