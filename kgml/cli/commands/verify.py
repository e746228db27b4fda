from argparse import Namespace

from kgml._util.text import counted
from kgml.cli.inputs import source_of
from kgml.cli.terminal import show
from kgml.export.model_file import open_any_model
from kgml.messages import KgmlError
from kgml.verification import verify


def run(args: Namespace) -> None:
    model = open_any_model(args.model)
    chosen = {"of_class": args.of_class, "sample": args.sample, "min_precision": args.min_precision}
    found = verify(model, source_of(args), args.entities, args.format, args.seconds, **chosen)
    show(lambda: str(found))
    if not found.agrees:
        differing = {each.entity for check in found.checks for each in check.differences}
        if not differing:
            raise KgmlError("No entity was checked. Give more time with --seconds.")
        raise KgmlError(
            f"The exported rules and the model disagree on"
            f" {counted(len(differing), 'entity', 'entities')}."
        )
