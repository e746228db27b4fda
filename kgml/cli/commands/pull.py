from argparse import Namespace

from kgml._util.text import counted
from kgml.cli.inputs import settings_of, source_and_task
from kgml.cli.terminal import tell
from kgml.snapshot import pull


def run(args: Namespace) -> None:
    settings = settings_of(args)
    source, task = source_and_task(args)
    triples = pull(source, task, settings, args.output)
    tell(f"Wrote {counted(triples, 'triple')} to {args.output}.")
