import json
import shutil
import sys
from argparse import Namespace

from kgml.cli.terminal import coloured, deliver, say
from kgml.explanation.rules import rules


def run(args: Namespace) -> None:
    found = rules(args.model, args.min_precision)
    if args.json:
        deliver("".join(json.dumps(rule) + "\n" for rule in found.as_dicts()))
    elif sys.stdout.isatty():
        say(found.to_text(coloured(sys.stdout), shutil.get_terminal_size().columns))
    else:
        say(found.to_text())
