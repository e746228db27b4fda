from argparse import Namespace
from dataclasses import replace

from kgml.cli.inputs import source_of
from kgml.cli.terminal import show
from kgml.overview import describe


def run(args: Namespace) -> None:
    found = describe(source_of(args), args.of_class)
    show(lambda: str(replace(found, listed=None) if args.all else found))
    if not args.all and max(len(found.classes), len(found.predicates)) > (found.listed or 0):
        show(lambda: "\n--all lists every one.")
    if found.classes:
        show(
            lambda: "\n--class C lists the predicates of a class, from which to choose a --target."
        )
