"""Pulling a snapshot: the triples that a task reads, from which it can be learned offline."""

import gzip
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from kgml._util.arrays import distinct
from kgml._util.progress import stage
from kgml.conditions.reads import iris_of
from kgml.features.extract import Features, features_of
from kgml.features.settings import FeatureSettings
from kgml.files import FilePath, refuse_to_replace, user_path, writing
from kgml.messages import LOGGER, KgmlError
from kgml.rdf.graph import Graph
from kgml.rdf.ntriples import to_ntriples
from kgml.rdf.paths import Step
from kgml.snapshot.recorder import Recorder
from kgml.snapshot.values import CountRecorder, read_for_values
from kgml.sources import SourceLike, open_source
from kgml.sources.runs import one_run
from kgml.sources.snapshots import Header
from kgml.sources.titles import titles_of
from kgml.tasks.entities import class_scope
from kgml.tasks.making import AnyTask, make_task
from kgml.tasks.mistakes import takes_task
from kgml.tasks.numbers import NumberTask
from kgml.tasks.task import Task, task_on
from kgml.tasks.values import ValuesTask, values_task


@takes_task
def pull(
    source: SourceLike,
    task: AnyTask,
    settings: FeatureSettings | FilePath | None = None,
    path: FilePath | None = None,
) -> int:
    """Save the triples that a task reads, so that it can be learned offline.

    Args:
        source: What `open_source` takes or returns.
        task: The entities and their labels, or the values to learn.
        settings: Which features to offer. It may be left out, with `path` in its place.
        path: The snapshot, a file that ends in .nt or .nt.gz.

    Returns:
        The number of triples written.

    Raises:
        KgmlError: If the file can't be written, or a server can't complete its answers.

    Example:
        >>> import kgml
        >>> zoo = kgml.example("zoo")
        >>> task = kgml.make_task(zoo, target="zoo:kind")
        >>> kgml.pull(zoo, task, "snapshot.nt") > 100
        True
    """
    if not isinstance(settings, FeatureSettings | None):
        settings, path = None, settings
    if path is None:
        raise KgmlError("Say where to write the snapshot: give `path`.")
    source = open_source(source)
    refuse_to_replace(path, source.files)
    task = task if isinstance(task, NumberTask | ValuesTask) else task_on(source, task)
    name, settings = user_path(path).name.lower(), settings or FeatureSettings()
    if not name.endswith((".nt", ".nt.gz")):
        raise KgmlError(f"A snapshot is N-Triples, so {path} must end in .nt or .nt.gz.")
    # A bad path is found before a long pull, and the file appears only once that is confirmed.
    with writing(path) as file, one_run():
        if isinstance(task, ValuesTask):
            triples, header = _for_values(CountRecorder(source), task, settings)
        else:
            triples, header = _for_classes(Recorder(source), task, settings)
        with stage("Writing the snapshot"):
            text = header.line() + b"".join(sorted(to_ntriples(triples).splitlines(keepends=True)))
            file.write(gzip.compress(text, 6, mtime=0) if name.endswith(".gz") else text)
    return len(triples)


def _for_classes(
    recorder: Recorder, task: Task | NumberTask, settings: FeatureSettings
) -> tuple[Graph, Header]:
    if task.choices:
        with _quietly():
            make_task(recorder, **task.choices)
    entities = task.entities + task.unlabelled
    recorder.present(entities)
    features = features_of(recorder, task, settings, task.unlabelled)
    if task.of_class:
        class_scope(recorder, task.of_class)
    titles_of(recorder, _nameable(features, task))
    triples = recorder.triples()
    return triples, replace(
        recorder.header(triples, settings.depth),
        entities=sorted(entities),
        refused=features.refused,
        left_out=features.left_out,
        offered=frozenset(p[i] for p in features.budget.offered for i in range(len(p))),
        hierarchies=[step for hierarchy in features.hierarchies for step in hierarchy],
    )


def _for_values(
    recorder: CountRecorder, task: ValuesTask, settings: FeatureSettings
) -> tuple[Graph, Header]:
    if task.target:
        with _quietly():
            values_task(recorder, task.target, task.of_class, task.sample)
    read_for_values(recorder, task, settings)
    triples = recorder.triples()
    return triples, recorder.header(triples, settings.depth)


def _nameable(features: Features, task: Task | NumberTask) -> list[str]:
    """The IRIs that a model might show by their rdfs:label."""
    found = {*task.target.iris, task.of_class or ""}
    found.add(features.source.profile.type_predicate)
    found.update(step.predicate for hierarchy in features.hierarchies for step in hierarchy)
    for block in features.blocks:
        found.update(block.argument, iris_of(*(each.fact for each in block.qualifiers)))
        for index in distinct(block.path).tolist():
            found.update(step.predicate for step in block.paths[index] if isinstance(step, Step))
    for nearby in (each.concepts for each in features.labels_nearby):
        found.update(nearby.names)
        found.update(s.predicate for s in nearby.frontier.paths.steps if isinstance(s, Step))
    for paths in (each.frontier.paths for each in features.numbers_nearby):
        found.update(s.predicate for p in paths.indices for s in p if isinstance(s, Step))
    return sorted(iri for iri in found if ":" in iri and not iri.startswith('"'))


@contextmanager
def _quietly() -> Iterator[None]:
    """The task's notes were given when it was first made."""

    def silent(record: object) -> bool:
        return False

    log = logging.getLogger(LOGGER)
    log.addFilter(silent)
    try:
        yield
    finally:
        log.removeFilter(silent)
