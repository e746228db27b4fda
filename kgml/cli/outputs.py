"""Refusing a bad output file before the work, rather than after it."""

import glob
import os
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryFile

from kgml.errors import KgmlError

_INPUTS = ("model", "labels", "instances", "query", "test", "entities", "unlabelled")
_OUTPUTS = ("output", "report", "assignments")
_PRINTING = ("query", "predict", "export")  # for which `-o -` is standard output


def check_outputs(args: Namespace) -> None:
    given = vars(args)
    inputs = [*given.get("sources", ()), *filter(None, map(given.get, _INPUTS))]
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
        except RuntimeError as error:  # an unknown ~user, or a loop of links
            raise KgmlError(f"Can't write {name}. {error} Choose another place.") from error


def _check(name: str, inputs: list[str], taken: set[Path], packs: bool) -> None:
    given = Path(name).expanduser()
    if given.is_char_device() or given.is_fifo():
        return
    path = given.resolve()
    if path.is_dir() or name.endswith(os.sep):
        raise KgmlError(f"{name} is a folder. Give the name of a file in it.")
    if not path.parent.is_dir():
        raise KgmlError(f"Can't write {name}: there is no folder {given.parent}. Make it first.")
    if path.suffix.lower() in (".gz", ".bz2") and not packs:
        raise KgmlError(f"{name} would not be compressed. Leave off the {path.suffix}.")
    if path in taken:
        raise KgmlError(f"Two outputs would go to {name}. Give each a name of its own.")
    taken.add(path)
    if path.exists():
        if any(_is_same(path, other) for other in inputs):
            raise KgmlError(f"{name} is also an input, and would be lost. Choose another name.")
        if not os.access(path, os.W_OK):
            raise KgmlError(f"Can't write {name}: it is read-only. Choose another name.")
    TemporaryFile(dir=path.parent).close()


def _is_same(path: Path, other: str) -> bool:
    try:
        return path.samefile(Path(other).expanduser())
    except (OSError, RuntimeError):  # an endpoint, or the text of a query
        return False


def discard_drafts(args: Namespace) -> None:
    """Remove what `kgml.files.writing` has begun, for a process that ends without unwinding."""
    for name in filter(None, map(vars(args).get, _OUTPUTS)):
        path = Path(name).expanduser().resolve()
        for draft in path.parent.glob(f".{glob.escape(path.name)}.*.part"):
            draft.unlink(missing_ok=True)


def suffix(name: str | None) -> str:
    return Path(name or "").suffix.lower()
