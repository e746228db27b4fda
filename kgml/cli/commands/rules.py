import json
import sys
from argparse import Namespace

from kgml.cli.terminal import coloured, deliver, line_width, show
from kgml.explanation.rules import rules


def run(args: Namespace) -> None:
    found = rules(args.model, args.min_precision)
    if args.json:
        deliver("".join(json.dumps(rule) + "\n" for rule in found.as_dicts()))
    else:
        show(lambda: found.to_text(coloured(sys.stdout), line_width()))
