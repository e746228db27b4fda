"""Opening users' files, plain or compressed."""

import bz2
import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from kgml.errors import KgmlError, did_you_mean
from kgml.files import FilePath, user_path

_OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}


def unpacked(path: FilePath) -> Path:
    """The path without .gz or .bz2."""
    name = Path(path)
    return name.with_suffix("") if name.suffix.lower() in _OPENERS else name


def suffix_of(path: FilePath) -> str:
    """The extension that tells the format, in lower case: `.ttl` for `a.TTL.gz`."""
    return unpacked(path).suffix.lower()


@contextmanager
def reading(path: FilePath) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked. A failure to open or read it is a KgmlError."""
    place = user_path(path)
    try:
        with _OPENERS.get(place.suffix.lower(), open)(place, "rb") as file:
            yield file
    except FileNotFoundError as error:
        beside = (each.name for each in place.parent.glob("*"))
        hint = did_you_mean(place.name, beside) or " Check the path."
        raise KgmlError(f"There is no file {path}.{hint}") from error
    except IsADirectoryError as error:
        raise KgmlError(f"{path} is a folder. Name the files in it.") from error
    except (OSError, EOFError, zlib.error) as error:
        if isinstance(error, OSError) and error.strerror:
            raise KgmlError(f"Can't read {path}: {error.strerror}.") from error
        raise KgmlError(
            f"{path} is cut short, or is not a {place.suffix} file ({error})."
            " Fetch it again, or give it the right extension."
        ) from error


def read_text(path: FilePath) -> str:
    with reading(path) as file:
        content = file.read()
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise KgmlError(
            f"{path} is not UTF-8 text, at line {line}."
            ' Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8").'
        ) from error
