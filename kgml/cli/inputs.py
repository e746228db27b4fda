"""From the shared options to the library's values."""

from argparse import Namespace
from dataclasses import replace

from kgml.conditions import Under
from kgml.errors import KgmlError
from kgml.features.settings import FeatureSettings
from kgml.model import Model
from kgml.names import Names
from kgml.progress import log
from kgml.sources import open_source
from kgml.sources.base import Source, sampled
from kgml.sources.lists import read_entities
from kgml.sources.presence import check_present
from kgml.sources.queries import query_text
from kgml.task import Task, class_members, make_task
from kgml.vocabulary import PREFIXES


def declared_prefixes(args: Namespace) -> dict[str, str]:
    return {name.removesuffix(":"): iri.strip("<>") for name, iri in args.prefix or ()}


def source_of(args: Namespace) -> Source:
    return open_source(
        *args.sources,
        graph=args.graph,
        language=args.language,
        prefixes=declared_prefixes(args),
        refresh=args.refresh,
    )


def source_for(model: Model, args: Namespace, as_it_is: bool = False) -> Source:
    """The source, knowing those of the model's prefixes that it does not declare itself."""
    from kgml.sources.matching import conform

    source = source_of(args)
    own = {p: iri for p, iri in source.names.prefixes.items() if PREFIXES.get(p) != iri}
    source.names = source.names.with_prefixes({**model.names.prefixes, **own})
    return source if as_it_is else conform(source, model.predictor.conditions)


def names_for(model: Model, args: Namespace) -> Names:
    return Names().with_prefixes({**model.names.prefixes, **declared_prefixes(args)})


def settings_of(args: Namespace) -> FeatureSettings:
    settings = FeatureSettings(
        exclude=tuple(args.exclude or ()),
        keep=tuple(args.keep or ()),
        hierarchies=tuple(args.hierarchy or ()),
        hypernyms=args.hypernyms,
        budget=args.budget,
    )
    return settings if args.depth is None else replace(settings, depth=args.depth)


def source_and_task(args: Namespace) -> tuple[Source, Task]:
    if not (args.target or args.labels or args.instances):  # before a long wait for the source
        raise KgmlError(
            "Say what to learn: give --target, --labels or --instances."
            " `kgml describe` lists the predicates that a source holds."
        )
    query = query_text(args.instances) if args.instances else None
    source = source_of(args)
    task = make_task(
        source,
        of_class=args.of_class,
        target=args.target,
        query=query,
        labels=args.labels,
        only=args.label or (),
        top=args.top,
        positive=args.positive,
        sample=args.sample,
    )
    if getattr(args, "unlabelled", None):
        others = set(read_entities(args.unlabelled, source.names)) - set(task.entities)
        task = replace(task, unlabelled=tuple(sorted(others)))
        for note in check_present(source, task.unlabelled):
            log.warning(note)
    return source, task


def chosen_entities(
    args: Namespace, source: Source, model: Model | None = None
) -> list[str] | None:
    """Those that --entities or --class name, or else a table's rows, or else the model's class."""
    if args.entities:
        return at_most(read_entities(args.entities, source.names), args.sample)
    if args.of_class:
        return class_members(source, args.of_class, args.sample)
    if source.rows:
        return at_most(list(source.rows), args.sample)
    if model and model.scope and isinstance(model.scope.test, Under):
        return class_members(source, model.scope.test.concept, args.sample)
    if args.sample:
        raise KgmlError("--sample needs entities to pick from: give --entities or --class.")
    return None


def at_most(entities: list[str], sample: int | None) -> list[str]:
    return sampled(set(entities), sample) if sample else entities
