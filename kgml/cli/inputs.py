"""From the shared options to the library's values."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace

from kgml.features.settings import FeatureSettings
from kgml.messages import KgmlError
from kgml.models.learned import Learned
from kgml.sources import open_source
from kgml.sources.base import Source
from kgml.sources.queries import query_text
from kgml.sources.tables.counting import entities_in_table
from kgml.tasks.making import (
    AnyTask,
    Choices,
    make_task,
    require_labels,
    task_of_labels,
    task_of_rows,
)
from kgml.tasks.numbers import NumberTask
from kgml.tasks.task import Task


def declared_prefixes(args: Namespace) -> dict[str, str]:
    prefixes: dict[str, str] = {}
    for name, iri in args.prefix or ():
        if prefixes.setdefault(name.removesuffix(":"), iri.strip("<>")) != iri.strip("<>"):
            raise KgmlError(f"The prefix {name} is declared twice. Declare it once.")
    return prefixes


def source_of(args: Namespace, model: Learned | None = None, columns: Sequence[str] = ()) -> Source:
    return open_source(
        *args.sources,
        graph=args.graph,
        language=args.language,
        prefixes=declared_prefixes(args),
        refresh=args.refresh,
        decimal=args.decimal,
        date_order=args.date_order,
        entity_column=args.entity_column,
        column_types=model.column_types if model else None,
        columns=columns,
    )


def settings_of(args: Namespace) -> FeatureSettings:
    settings = FeatureSettings(
        exclude=tuple(args.exclude or ()),
        keep=tuple(args.keep or ()),
        hierarchies=tuple(args.hierarchy or ()),
        hypernyms=args.hypernyms,
        budget=args.budget,
    )
    return settings if args.depth is None else replace(settings, depth=args.depth)


def source_and_task(args: Namespace) -> tuple[Source, AnyTask]:
    choices, source = _choices_of(args), source_of(args)
    return source, make_task(source, kind=args.kind, **choices)


def source_and_labels(args: Namespace) -> tuple[Source, Task]:
    """For a command that needs one label an entity."""
    choices, source = _choices_of(args), source_of(args)
    return source, task_of_labels(source, choices, args.kind)


def source_and_rows(args: Namespace) -> tuple[Source, Task | NumberTask]:
    """For a command that needs one label or one number an entity."""
    choices, source = _choices_of(args), source_of(args)
    return source, task_of_rows(source, choices, args.kind)


def known_size(args: Namespace) -> int:
    """How many entities a task has, if a table tells before the source is loaded; or else 0."""
    if args.of_class or args.label or args.top or args.instances or (args.labels and args.test):
        return 0
    tables, column = ([args.labels], "label") if args.labels else (args.sources, args.target)
    size = max(entities_in_table(table, args.entity_column, column) for table in tables)
    return min(size, args.sample or size)


def _choices_of(args: Namespace) -> Choices:
    """Checked before a long wait for the source."""
    require_labels(args.target, args.labels, args.instances, args.kind)
    return Choices(
        of_class=args.of_class,
        target=args.target,
        query=query_text(args.instances) if args.instances else None,
        labels=args.labels,
        only=args.label or (),
        top=args.top,
        positive=args.positive,
        sample=args.sample,
        unlabelled=getattr(args, "unlabelled", None),
    )
