from argparse import Namespace
from dataclasses import replace

from kgml.cli.inputs import source_of
from kgml.cli.terminal import say
from kgml.overview import describe


def run(args: Namespace) -> None:
    found = describe(source_of(args), args.of_class)
    say(str(replace(found, listed=None) if args.all else found))
    if not args.all and max(len(found.classes), len(found.predicates)) > (found.listed or 0):
        say("\n--all lists every one.")
    if found.classes:
        say("\n--class C lists the predicates of a class, from which to choose a --target.")
