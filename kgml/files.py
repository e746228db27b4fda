"""Files that ship with kgml, and files that it writes."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from kgml.errors import KgmlError

FilePath = str | os.PathLike[str]

drafts: set[Path] = set()  # being written now, for a process that must stop without unwinding


def user_path(path: FilePath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on an unknown ~user)


def bundled(folder: str) -> Path:
    """`ontologies` or `queries`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


@contextmanager
def writing(path: FilePath) -> Iterator[BinaryIO]:
    """Open a file that appears whole on success, and is left as it was on any failure."""
    given = user_path(path)
    target = given.resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}.part")
    try:
        if given.is_char_device() or given.is_fifo():  # /dev/stdout must not be replaced
            with given.open("wb") as file:
                yield file
            return
        drafts.add(draft)
        try:
            with draft.open("wb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
            drafts.discard(draft)
    except OSError as error:
        raise KgmlError(f"Can't write {path}: {error.strerror}. Choose another place.") from error


def write_text(path: FilePath, text: str) -> None:
    with writing(path) as file:
        file.write(text.encode())
