import sys
from argparse import Namespace

from kgml.cli.inputs import source_of
from kgml.cli.listing import links_listed, names_of
from kgml.cli.terminal import deliver, tell
from kgml.linking import link_table
from kgml.linking.links import Links
from kgml.linking.table import read_user_table, text_suffix
from kgml.messages import KgmlError, some_of
from kgml.sources.base import Source

_SHOWN, _CANDIDATES = 20, 5  # rows in doubt, and candidates for each


def run(args: Namespace) -> None:
    if args.doubts == "-":
        raise KgmlError("--doubts writes a file. Give it a name.")
    for name in filter(None, [args.output, args.doubts]):
        text_suffix(name)
    table = read_user_table(args.table, args.column)  # before a long wait for the source
    source = source_of(args)
    links = link_table(table, source, args.of_class)
    if not args.output and sys.stdout.isatty():
        deliver(links_listed(links, source))
    elif args.output in (None, "-"):
        deliver(links.to_text())
    else:
        links.save(args.output)
        tell(f"Wrote {args.output}.")
    tell(links.summary)
    if args.doubts:
        links.doubts.save(args.doubts)
        tell(f"Wrote {args.doubts}.")
    else:
        _list_doubts(links, source)


def _list_doubts(links: Links, source: Source) -> None:
    """Those with candidates first, since they are the ones to settle."""
    ordered = sorted(links.doubts, key=lambda doubt: not doubt.candidates)
    shown = ordered[:_SHOWN]
    named = (each.entity for doubt in shown for each in doubt.candidates[:_CANDIDATES])
    names = names_of(source, {}, named)
    for row, name, reason, candidates in shown:
        listed = some_of((names.show(each.entity) for each in candidates), _CANDIDATES)
        tell(f"row {row}, {name!r}: {reason}{': ' * bool(listed)}{listed}")
    if (more := len(ordered) - _SHOWN) > 0:
        tell(f"... and {more:,} more. --doubts FILE writes them all.")
