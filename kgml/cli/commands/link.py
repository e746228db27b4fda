from argparse import Namespace
from itertools import islice

from kgml.cli.inputs import source_of
from kgml.cli.terminal import deliver, tell
from kgml.linking import link_table
from kgml.linking.links import Links
from kgml.linking.table import read_user_table, text_suffix
from kgml.messages import KgmlError, some_of

_SHOWN = 20  # rows in doubt


def run(args: Namespace) -> None:
    if args.doubts == "-":
        raise KgmlError("--doubts writes a file. Give it a name.")
    for name in filter(None, [args.output, args.doubts]):
        text_suffix(name)
    table = read_user_table(args.table, args.column)  # before a long wait for the source
    links = link_table(table, source_of(args), args.of_class)
    if args.output in (None, "-"):
        deliver(links.to_text())
    else:
        links.save(args.output)
        tell(f"Wrote {args.output}.")
    tell(links.summary)
    if args.doubts:
        links.doubts.save(args.doubts)
        tell(f"Wrote {args.doubts}.")
    else:
        _list_doubts(links)


def _list_doubts(links: Links) -> None:
    """Those with candidates first, since they are the ones to settle."""
    ordered = sorted(links.doubts, key=lambda doubt: not doubt.candidates)
    for row, name, reason, candidates in islice(ordered, _SHOWN):
        listed = some_of((links.names.shorten(each.entity) for each in candidates), 5)
        tell(f"row {row}, {name!r}: {reason}{': ' * bool(listed)}{listed}")
    if (more := len(ordered) - _SHOWN) > 0:
        tell(f"... and {more:,} more. --doubts FILE writes them all.")
