from argparse import Namespace

from kgml.cli.inputs import settings_of, source_and_task
from kgml.cli.terminal import tell
from kgml.export.feature_table import write_features
from kgml.export.plain import counted


def run(args: Namespace) -> None:
    settings = settings_of(args)
    source, task = source_and_task(args)
    features = write_features(source, task, settings, args.output, numeric=args.numeric)
    entities = counted(len(task.entities), "entity", "entities")
    tell(f"Wrote {counted(features, 'feature')} of {entities} to {args.output}.")
