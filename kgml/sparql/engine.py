"""SPARQL on triples in memory, by the embedded Oxigraph engine."""

import re
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import suppress
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

import pyoxigraph as ox
from rdflib.query import Result

from kgml._util.progress import stage
from kgml.files import reading
from kgml.messages import KgmlError, Part, did_you_mean, option
from kgml.rdf.graph import Graph
from kgml.rdf.names import prefix_option
from kgml.rdf.ntriples import to_ntriples
from kgml.rdf.terms import from_oxigraph, to_rdflib
from kgml.sparql.query_parts import has_keyword, split_query, undeclared_prefixes
from kgml.sparql.results import ask_result, construct_result, select_result

T = TypeVar("T")

_STACK = 256 << 20  # bytes, of which only those that are used take memory


class Engine:
    def __init__(self, store: ox.Store) -> None:
        self._store = store

    @classmethod
    def of(cls, graph: Graph) -> "Engine":
        store = ox.Store()
        # Through text, because pyoxigraph takes an invalid IRI only from its lenient parser.
        store.load(to_ntriples(graph), ox.RdfFormat.N_TRIPLES, lenient=True)
        return cls(store)

    @classmethod
    def kept(cls, turtle: Path, folder: Path) -> "Engine":
        """An engine on disk, which is filled from the file if the folder is not there yet."""
        try:
            if not folder.exists():
                with stage("Indexing, once"), TemporaryDirectory(dir=folder.parent) as drafts:
                    store = ox.Store(Path(drafts, "store"))
                    with reading(turtle) as file:
                        store.bulk_load(file, ox.RdfFormat.TURTLE, lenient=True)
                    store.flush()
                    del store
                    with suppress(OSError):  # another process was quicker
                        Path(drafts, "store").rename(folder)
            return cls(ox.Store.read_only(str(folder)))
        except (OSError, RuntimeError, SyntaxError) as error:
            raise KgmlError(
                f"Can't use {folder}: {error}. ", option("refresh", True), " makes it again."
            ) from error

    def query(self, text: str, prefixes: Mapping[str, str]) -> Result:
        if has_keyword(text, "SERVICE"):  # the engine would send the graph's terms to any host
            raise KgmlError(
                "A query on local triples can't use SERVICE. Give the endpoint as the source."
            )
        try:
            build = _on_deep_stack(lambda: _read(self._store.query(text, prefixes=dict(prefixes))))
        except SyntaxError as error:
            raise KgmlError(*_explained(str(error), text, prefixes)) from error
        except (OSError, RuntimeError, ValueError) as error:
            raise KgmlError(f"The query can't be run: {error}") from error
        return build()


def _on_deep_stack(work: Callable[[], T]) -> T:
    """The usual stack holds only a few thousand operators, and its overflow ends the process."""
    answer: Future[T] = Future()

    def run() -> None:
        try:
            answer.set_result(work())
        except BaseException as error:
            answer.set_exception(error.with_traceback(None))  # its frames hold the engine's objects

    usual = threading.stack_size(_STACK)
    try:
        threading.Thread(target=run, daemon=True).start()
    finally:
        threading.stack_size(usual)
    return answer.result()


def _explained(message: str, text: str, prefixes: Mapping[str, str]) -> tuple[Part, ...]:
    """The parser lists every character that it would take, so only the place is kept."""
    parts = split_query(text, prefixes)  # refuses an update in its own words
    place = re.match(r"error at (\d+):(\d+): ", message)
    if not place:
        return (f"The query can't be run: {message}",)
    if unknown := undeclared_prefixes(parts.prologue + " ".join(parts[1:])):
        return (
            f"Unknown prefix '{unknown[0]}:' in the query.{did_you_mean(unknown[0], prefixes)}"
            " Declare it with PREFIX, or with ",
            prefix_option(unknown[0]),
            ".",
        )
    expected = message[place.end() :]
    hint = f": {expected}" if len(expected) < 120 else ""
    return (f"The query has a mistake at or before line {place[1]}, column {place[2]}{hint}.",)


def _read(answer: ox.QuerySolutions | ox.QueryBoolean | ox.QueryTriples) -> Callable[[], Result]:
    """Only plain values come out, since the engine's objects must end on their own thread."""
    if isinstance(answer, ox.QueryBoolean):
        return partial(ask_result, bool(answer))
    if isinstance(answer, ox.QueryTriples):
        triples = [list(map(from_oxigraph, triple)) for triple in answer]
        return partial(construct_result, (list(map(to_rdflib, triple)) for triple in triples))
    rows = [[None if term is None else from_oxigraph(term) for term in row] for row in answer]
    return partial(select_result, [variable.value for variable in answer.variables], rows)
