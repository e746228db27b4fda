from argparse import Namespace

from kgml.cli.inputs import source_of
from kgml.cli.outputs import suffix
from kgml.cli.terminal import deliver
from kgml.export.answers import answer_text
from kgml.sources import query
from kgml.sources.queries import query_text

_BY_SUFFIX = {".csv": "csv", ".json": "json", ".xml": "xml"}


def run(args: Namespace) -> None:
    text = query_text(args.query)  # before a long wait for the source
    result = query(source_of(args), text)
    deliver(answer_text(result, args.to or _BY_SUFFIX.get(suffix(args.output))), args.output)
