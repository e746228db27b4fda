"""Refusing a bad output file before the work, rather than after it."""

import os
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryFile

from kgml.files import OPENERS, refuse_to_replace, user_path
from kgml.messages import KgmlError

_INPUTS = ("model", "labels", "instances", "query", "test", "entities", "triples", "unlabelled")
_OUTPUTS = ("output", "report", "assignments", "doubts", "save_model")
# Those for which `-o -` prints.
_PRINTING = ("query", "predict", "complete", "audit", "link", "extract", "export")


def check_outputs(args: Namespace) -> None:
    given = vars(args)
    inputs = [
        *given.get("sources", ()),
        *filter(None, [given.get("table")]),
        *(given.get("known") or ()),
        *(given.get("text") or ()),
        *filter(None, map(given.get, _INPUTS)),
    ]
    taken: set[Path] = set()
    for name in map(given.get, _OUTPUTS):
        if name is None or (name == "-" and args.command in _PRINTING):
            continue
        if name in ("", "-"):
            raise KgmlError(f"kgml {args.command} writes a file. Give it a name.")
        try:
            _check(name, inputs, taken, packs=args.command == "pull")
        except OSError as error:
            raise KgmlError(
                f"Can't write {name}: {error.strerror}. Choose another place."
            ) from error
        except RuntimeError as error:  # a loop of links
            raise KgmlError(f"Can't write {name}. {error} Choose another place.") from error


def _check(name: str, inputs: list[str], taken: set[Path], packs: bool) -> None:
    given = user_path(name)
    if given.is_char_device() or given.is_fifo():
        return
    path = given.resolve()
    if path.is_dir() or name.endswith(os.sep):
        raise KgmlError(f"{name} is a folder. Give the name of a file in it.")
    if not path.parent.is_dir():
        raise KgmlError(f"Can't write {name}: there is no folder {given.parent}. Make it first.")
    if path.suffix.lower() in OPENERS and not packs:
        raise KgmlError(f"{name} would not be compressed. Leave off the {path.suffix}.")
    if path in taken:
        raise KgmlError(f"Two outputs would go to {name}. Give each a name of its own.")
    taken.add(path)
    if path.exists():
        refuse_to_replace(name, inputs)
        if not os.access(path, os.W_OK):
            raise KgmlError(f"Can't write {name}: it is read-only. Choose another name.")
    TemporaryFile(dir=path.parent).close()


def suffix(name: str | None) -> str:
    return Path(name or "").suffix.lower()
