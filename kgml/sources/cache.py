"""The folder in which kgml keeps WordNet, the answers of endpoints, and the graphs of files."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from kgml.files import user_path
from kgml.messages import KgmlError


def cache_folder(part: str) -> Path:
    """A folder of the user's cache, which only the user can read. KGML_CACHE moves it."""
    from platformdirs import user_cache_dir

    folder = user_path(os.environ.get("KGML_CACHE") or user_cache_dir("kgml")) / part
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise KgmlError(
            f"Can't make the cache folder {folder}: {error.strerror}."
            " Set KGML_CACHE to a folder that you can write to."
        ) from error
    return folder


def is_private(folder: Path) -> bool:
    """Whether no other user can have put anything in it. On Windows, the user's cache is."""
    status = folder.stat()
    return sys.platform == "win32" or (status.st_uid == os.geteuid() and not status.st_mode & 0o022)


def trim(folder: Path, room: int) -> None:
    """Remove the files that were used longest ago, until the rest fit in so many bytes."""
    files = []
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # another process may be trimming too
            status = path.stat()
            files.append((status.st_mtime_ns, status.st_size, path))
    for _, size, path in sorted(files, reverse=True):
        if (room := room - size) < 0:
            path.unlink(missing_ok=True)
