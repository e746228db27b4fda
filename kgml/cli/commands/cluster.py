from argparse import Namespace

from kgml.cli.inputs import chosen_entities, settings_of, source_of
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver, say, tell
from kgml.clustering import cluster
from kgml.errors import KgmlError
from kgml.export.plain import visible
from kgml.export.spreadsheet import table_text


def run(args: Namespace) -> None:
    settings, source = settings_of(args), source_of(args)
    entities = chosen_entities(args, source)
    if entities is None:
        raise KgmlError("Say which entities to cluster: give --entities or --class.")
    found = cluster(
        source,
        entities,
        k=args.clusters,
        method=args.method,
        distance=args.distance,
        settings=settings,
        seed=args.seed,
        of_class=args.of_class,
    )
    if args.output:
        from kgml.export.model_file import save_model

        save_model(found.model, args.output)
        tell(f"Wrote {args.output}.")
    if args.assignments:
        rows = [("entity", "label"), *zip(found.entities, found.labels, strict=True)]
        delimiter = "," if suffix(args.assignments) == ".csv" else "\t"
        deliver(table_text(rows, delimiter), args.assignments)
    say(visible(str(found), but="\n"))
