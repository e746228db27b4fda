"""The SPARQL in queries/: ready queries for users, and the templates that kgml fills in."""

import os
import re
from functools import cache
from string import Template

from kgml.files import FilePath, bundled, read_text, user_path
from kgml.messages import KgmlError, did_you_mean
from kgml.sparql.query_parts import require_within_limits

_LOOKS_LIKE_SPARQL = re.compile(r"[{\n]|^\s*(select|ask|construct|describe|prefix)\s", re.I)


def query_text(file_or_name_or_text: FilePath) -> str:
    """The query in a file, the ready query of that name, or the text itself."""
    require_within_limits(text := _text(os.fspath(file_or_name_or_text)))
    return text


def _text(given: str) -> str:
    # Unlike pathlib's, these tests take text that is too long to be a file's name.
    path = user_path(given)
    if os.path.exists(path) and not os.path.isdir(path):  # noqa: PTH110, PTH112
        if not (text := read_text(path)).strip():
            raise KgmlError(f"{given} is empty. Write a SELECT, an ASK or a CONSTRUCT in it.")
        return text
    if _LOOKS_LIKE_SPARQL.search(given):
        return given
    ready, name = ready_queries(), given.removesuffix(".rq")
    if name in ready:
        return (bundled("queries") / f"{name}.rq").read_text(encoding="utf-8")
    raise KgmlError(
        f"'{given}' is not a file, a ready query or SPARQL.{did_you_mean(name, ready)}"
        f" The ready queries are {', '.join(ready)}."
    )


def ready_queries() -> dict[str, str]:
    """Each ready query's name, and the comment on its first line."""
    return {
        path.stem: path.read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        for path in sorted(bundled("queries").glob("*.rq"))
    }


def filled(template: str, **parts: object) -> str:
    """A template from queries/kgml. The parts are SPARQL, so their terms are already escaped."""
    return _template(template).substitute(parts)


@cache
def _template(name: str) -> Template:
    lines = (bundled("queries") / "kgml" / f"{name}.rq").read_text(encoding="utf-8").splitlines()
    return Template("\n".join(line for line in lines if not line.startswith("#")))
