"""Opening files: those that users give, those that kgml writes, and those that ship with it."""

import bz2
import gzip
import io
import json
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, BinaryIO

from kgml.messages import KgmlError, did_you_mean, some_of

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

FilePath = str | os.PathLike[str]
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile)

drafts: set[Path] = set()  # being written now, for a process that must stop without unwinding


def user_path(path: FilePath) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises on an unknown ~user)


def bundled(folder: str) -> Path:
    """`ontologies` or `queries`: inside the package in a wheel, beside it in a checkout."""
    package = Path(__file__).parent
    return package / folder if (package / folder).is_dir() else package.parent / folder


def example(name: str) -> Path:
    """The file of a small graph that ships with kgml, to try it on.

    Args:
        name: "zoo", which has 26 animals; "books", which has gaps to fill; "lives", which has
            dates and heights; "painters", and "painters-text", a table of notes on them; or
            "places" and "wordnet", the demo's pieces of Princeton's WordNet.

    Raises:
        KgmlError: If there is no such example.

    Example:
        >>> import kgml
        >>> kgml.example("zoo").name
        'zoo.ttl'
    """
    files = {name: f"{name}.ttl" for name in ("books", "lives", "painters", "zoo")}
    files["painters-text"] = "painters.csv"
    files["places"], files["wordnet"] = "wordnet-places.ttl.gz", "wordnet-demo.ttl.gz"
    if name not in files:
        raise KgmlError(f"There is no example {name}. The examples: {', '.join(sorted(files))}.")
    return bundled("ontologies") / files[name]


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


def _open_zip(path: Path, mode: str) -> IO[bytes]:
    """The one file in a zip archive, apart from those that macOS adds."""
    with zipfile.ZipFile(path) as archive:
        names = [n for n in archive.namelist() if not (n.endswith("/") or Path(n).name[0] == ".")]
        if len(names) != 1:
            raise KgmlError(
                f"{path} is a zip archive of {len(names):,} files: {some_of(names)}."
                " Unpack it, and name those to read."
            )
        try:
            return archive.open(names[0])
        except RuntimeError as error:  # a password, or a method that Python lacks
            raise KgmlError(f"Can't read {path} ({error}). Unpack it first.") from error


OPENERS: dict[str, Any] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": zstd.open,
    ".zip": _open_zip,
}


def unpacked(path: FilePath) -> Path:
    """The path without the extension of its packing. A zip archive names the file that it holds."""
    name = Path(path)
    if name.suffix.lower() == ".zip":
        with suppress(KgmlError), reading(path) as file:  # its reader will say what is wrong
            return name.with_name(Path(file.name).name)
    return name.with_suffix("") if name.suffix.lower() in OPENERS else name


def refuse_to_replace(output: FilePath, inputs: Iterable[FilePath]) -> None:
    for each in inputs:
        with suppress(OSError):  # no file: an endpoint, say, or the text of a query
            if user_path(output).samefile(user_path(each)):
                raise KgmlError(
                    f"{output} is also an input, and would be lost. Choose another name."
                )


def suffix_of(path: FilePath) -> str:
    """The extension that tells the format, in lower case: `.ttl` for `a.TTL.gz`."""
    return unpacked(path).suffix.lower()


@contextmanager
def reading(path: FilePath) -> Iterator[IO[bytes]]:
    """The file's bytes, unpacked. A failure to open or read it is a KgmlError."""
    place = user_path(path)
    try:
        with OPENERS.get(place.suffix.lower(), open)(place, "rb") as file:
            yield file
    except FileNotFoundError as error:
        beside = (each.name for each in place.parent.glob("*"))
        hint = did_you_mean(place.name, beside) or " Check the path."
        raise KgmlError(f"There is no file {path}.{hint}") from error
    except IsADirectoryError as error:
        raise KgmlError(f"{path} is a folder. Name the files in it.") from error
    except _DAMAGE as error:
        if isinstance(error, OSError) and error.strerror:
            raise KgmlError(f"Can't read {path}: {error.strerror}.") from error
        raise KgmlError(
            f"{path} is cut short, or is not a {place.suffix} file ({error})."
            " Fetch it again, or give it the right extension."
        ) from error


def read_text(path: FilePath) -> str:
    """UTF-8, or the UTF-16 of Excel's "Unicode Text"."""
    with reading(path) as file:
        content = file.read()
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise KgmlError(
            f"{path} is not UTF-8 text, at line {line}."
            ' Save it as UTF-8 (in a spreadsheet, as "CSV UTF-8").'
        ) from error


@contextmanager
def skimming(path: FilePath) -> Iterator[IO[str]]:
    """The text as a stream, for a look at a file that may be too large to read. A pipe is empty."""
    if not user_path(path).is_file():
        yield io.StringIO()
        return
    with reading(path) as file:
        encoding = json.detect_encoding(file.read(4))
        file.seek(0)
        yield io.TextIOWrapper(file, encoding, errors="replace")


def start_of(path: FilePath, size: int = 4096) -> str:
    """The first characters, from which a format is told."""
    with skimming(path) as file:
        return file.read(size)
