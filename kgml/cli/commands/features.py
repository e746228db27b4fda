from argparse import Namespace
from collections.abc import Sequence

from kgml._util.text import columns, counted
from kgml.cli.inputs import settings_of, source_and_labels, source_and_rows, source_of
from kgml.cli.terminal import show, tell
from kgml.explanation.gains import information_gains
from kgml.export.feature_table import write_features
from kgml.messages import KgmlError
from kgml.sources.base import Source
from kgml.tasks.entities import require_one_choice, select_entities


def run(args: Namespace) -> None:
    settings = settings_of(args)
    if args.gains and args.entities:
        raise KgmlError("--gains needs labels, and --entities gives none. Give --labels instead.")
    if args.gains:
        gains = information_gains(*source_and_labels(args), settings, args.max_columns or 30)
        rows = [("bits", "feature"), *((f"{gain:.3f}", name) for name, gain in gains.items())]
        show(lambda: "\n".join(columns(rows, "><")))
        return
    if args.entities or not (args.target or args.labels or args.instances):
        (source, entities), task = _source_and_entities(args), None
    else:
        source, task = source_and_rows(args)
        entities = task.entities
    features = write_features(
        source,
        entities if task is None else task,
        args.output,
        settings,
        args.numeric,
        target=args.target if task is None else None,
        max_columns=args.max_columns,
        plain_names=args.plain_names,
    )
    size = counted(len(entities), "entity", "entities")
    tell(f"Wrote {counted(features, 'feature')} of {size} to {args.output}.")


def _source_and_entities(args: Namespace) -> tuple[Source, Sequence[str]]:
    require_one_choice(args.entities, args.of_class)
    for name in ("labels", "instances", "label", "top", "positive"):
        if getattr(args, name):
            way = "Leave out --entities" if args.entities else "Give --target"
            raise KgmlError(f"--{name} is for a table with labels. {way}, or leave it out.")
    source = source_of(args)
    return source, select_entities(
        source, args.entities, of_class=args.of_class, sample=args.sample
    )
