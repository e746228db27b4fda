"""The command line: arguments in, text out.

`parser` and `options` declare every command and import nothing heavy, so that help is instant.
Each command is the `run` of a module in `commands`, which is imported only when it is chosen.
"""

import gc
import sys
from collections.abc import Sequence
from importlib import import_module

from kgml.cli.parser import parse


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit code. Without `argv`, kgml has the process to itself."""
    try:
        args = parse(sys.argv[1:] if argv is None else argv)
        from kgml.cli import process, terminal

        if argv is None:
            process.take_over()
            gc.disable()  # modules stay for good, so searching them for garbage is wasted
        command = import_module(f"kgml.cli.commands.{args.command}")
        if argv is None:
            gc.freeze()
            gc.enable()
        with terminal.listening():
            return process.exit_code(command.run, args)
    except KeyboardInterrupt:
        return 130
