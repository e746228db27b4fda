from argparse import Namespace

from kgml._util.spreadsheet import table_text
from kgml.cli.inputs import settings_of, source_of
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver, show
from kgml.clustering import cluster, require_room_for


def run(args: Namespace) -> None:
    settings = settings_of(args)
    scope = args.entities, args.of_class, args.sample, args.entity_column
    require_room_for(args.method, args.sources, *scope)
    found = cluster(
        source_of(args),
        args.entities,
        k=args.clusters,
        method=args.method,
        distance=args.distance,
        settings=settings,
        seed=args.seed,
        of_class=args.of_class,
        sample=args.sample,
    )
    if args.output:
        deliver(found.model.to_turtle(), args.output)
    if args.assignments:
        rows = [("entity", "label"), *zip(found.entities, found.labels, strict=True)]
        delimiter = "," if suffix(args.assignments) == ".csv" else "\t"
        deliver(table_text(rows, delimiter), args.assignments)
    show(lambda: str(found))
