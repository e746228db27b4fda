from argparse import Namespace

from kgml.cli.inputs import chosen_entities, source_for
from kgml.cli.terminal import say
from kgml.errors import KgmlError
from kgml.export.model_file import read_model
from kgml.export.plain import columns, counted
from kgml.progress import log
from kgml.verification import verify

_SHOWN = 20  # differences for each format


def run(args: Namespace) -> None:
    model = read_model(args.model)
    source = source_for(model, args, as_it_is=True)
    entities = chosen_entities(args, source, model if args.sample else None)
    found = verify(model, source, entities, args.format, args.seconds)
    rows = [("format", "engine", "entities", "seconds", "result")]
    for check in found.checks:
        if check.skipped:
            log.warning(f"Skipped {check.format}: {check.skipped}")
            continue
        checked = f"{check.checked:,}" + (f" of {check.of:,}" if check.checked < check.of else "")
        result = f"{len(check.differences):,} differ" if check.differences else "all agree"
        rows.append((check.format, check.engine, checked, f"{check.seconds:.1f}", result))
    say("\n".join(columns(rows, "<<>><")))
    for check in found.checks:
        if check.differences:
            shown = [tuple(map(str, each)) for each in check.differences[:_SHOWN]]
            say("\n".join(["", *columns([("entity", "model", check.format), *shown], "<<<")]))
    if not found.agrees:
        differing = {each.entity for check in found.checks for each in check.differences}
        if not differing:
            raise KgmlError("No entity was checked. Give more time with --seconds.")
        raise KgmlError(
            f"The exported rules and the model disagree on"
            f" {counted(len(differing), 'entity', 'entities')}."
        )
