from argparse import Namespace

from kgml._util.text import columns, counted
from kgml.cli.inputs import settings_of, source_and_labels
from kgml.cli.terminal import say, tell
from kgml.explanation.gains import information_gains
from kgml.export.feature_table import write_features


def run(args: Namespace) -> None:
    settings = settings_of(args)
    source, task = source_and_labels(args)
    if args.gains:
        gains = information_gains(source, task, settings).items()
        say(
            "\n".join(
                columns([("bits", "feature"), *((f"{g:.3f}", name) for name, g in gains)], "><")
            )
        )
        return
    features = write_features(source, task, args.output, settings, numeric=args.numeric)
    entities = counted(len(task.entities), "entity", "entities")
    tell(f"Wrote {counted(features, 'feature')} of {entities} to {args.output}.")
