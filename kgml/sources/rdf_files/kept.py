"""The graphs of large files, kept in the cache so that the next command need not parse them.

A file has one entry: a checksum, and then arrays in NumPy's format. The checksum covers all that
the graph was made from too, so an entry that is stale fails just as one that is damaged does.
"""

import errno
import json
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from itertools import chain
from pathlib import Path
from types import SimpleNamespace
from typing import IO, Any, NamedTuple

import numpy as np
import pyoxigraph as ox
from numpy.typing import NDArray
from xxhash import xxh3_128, xxh3_128_digest, xxh3_128_hexdigest

from kgml import __version__
from kgml.files import OPENERS, FilePath, suffix_of, user_path, writing
from kgml.messages import KgmlError
from kgml.rdf.graph import Graph
from kgml.sources.cache import cache_folder, is_private, trim

MIN_BYTES = 2_000_000  # a smaller file is parsed in a moment
DEFAULT_GB = 4
_PACKING = 10  # about how many times smaller a packed file is
_CHECKSUM = 16  # bytes
_PIECE = 1 << 18


class Loaded(NamedTuple):
    graph: Graph
    prefixes: dict[str, str]
    left_out: list[str]  # facts for notes, without the file's name


def kept(
    path: FilePath, base: str, named_graph: str | None, refresh: bool, load: Callable[[], Loaded]
) -> Loaded:
    """What `load` gives, from the cache if it can be. A cache that fails only costs time."""
    file, room, entry = user_path(path), _room(), None
    with suppress(OSError, KgmlError):  # `load` will say what is wrong with the file
        if room and _is_large(file) and is_private(folder := cache_folder("graphs")):
            reading = json.dumps([base, file.suffix, suffix_of(path), named_graph]).encode()
            stamp, content = _stamp(file), _content(file)
            key, entry = _coding() + reading + content, folder / xxh3_128_hexdigest(reading)
            if not refresh and (found := _read(entry, key)):
                return found
    loaded = load()
    with suppress(OSError, KgmlError):
        # The file may have changed while it was parsed.
        if entry and (_content(file), _stamp(file)) == (content, stamp):
            _write(entry, key, loaded, room)
            trim(entry.parent, room)
    return loaded


def _room() -> int:
    given = os.environ.get("KGML_CACHE_GB", "").strip()
    if given and not re.fullmatch(r"\d{1,6}(\.\d*)?", given):
        raise KgmlError(f"KGML_CACHE_GB must be a number of gigabytes, or 0, not '{given}'.")
    return int(float(given or DEFAULT_GB) * 1e9)


def _is_large(file: Path) -> bool:
    packing = _PACKING if file.suffix.lower() in OPENERS else 1
    return file.is_file() and file.stat().st_size * packing >= MIN_BYTES


def _stamp(file: Path) -> tuple[int, int]:
    status = file.stat()
    return status.st_ino, status.st_ctime_ns


def _content(file: Path) -> bytes:
    with file.open("rb") as opened:
        return _checksum(b"", opened)


def _checksum(key: bytes, file: IO[bytes]) -> bytes:
    """Of the rest of the file. SHA-256 would take longer than all else in reading an entry."""
    digest = xxh3_128(key)
    while piece := file.read(_PIECE):
        digest.update(piece)
    return digest.digest()


@cache
def _coding() -> bytes:
    """Of the code that makes an entry, so that nobody need remember to raise a version number."""
    package = Path(__file__).parents[2]
    modules = [*Path(__file__).parent.glob("*.py"), *package.glob("rdf/*.py"), package / "files.py"]
    versions = f"{__version__} {ox.__version__} {sys.version}".encode()
    return xxh3_128_digest(b"".join([versions, *map(Path.read_bytes, sorted(modules))]))


def _read(entry: Path, key: bytes) -> Loaded | None:
    with entry.open("rb") as file:
        if file.read(_CHECKSUM) != _checksum(key, file):
            return None
        arrays = _arrays(file)
        prefixes, left_out = json.loads(next(arrays).tobytes())
        graph = Graph.unpacked(arrays)
    with suppress(OSError):
        os.utime(entry)  # as the one that was used last
    return Loaded(graph, prefixes, left_out)


def _arrays(file: IO[bytes]) -> Iterator[NDArray[Any]]:
    end = file.seek(0, os.SEEK_END)
    file.seek(_CHECKSUM)
    while file.tell() < end:
        yield np.load(file, allow_pickle=False)


def _write(entry: Path, key: bytes, loaded: Loaded, room: int) -> None:
    said = np.frombuffer(json.dumps([loaded.prefixes, loaded.left_out]).encode(), np.uint8)
    entry.unlink(missing_ok=True)
    with writing(entry) as file:
        Path(file.name).chmod(0o600)
        digest = xxh3_128(key)

        def write(piece: bytes) -> None:
            digest.update(piece)
            if file.tell() + len(piece) > room:
                raise OSError(errno.EFBIG, "larger than the whole cache")
            file.write(piece)

        file.seek(_CHECKSUM)
        for array in chain([said], loaded.graph.packed()):
            np.save(SimpleNamespace(write=write), array, allow_pickle=False)
        file.seek(0)
        file.write(digest.digest())
