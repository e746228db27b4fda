"""Real SPARQL servers on 127.0.0.1, each in a folder and on ports of its own."""

import bz2
import gzip
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import zipfile
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

from tests.needs import need

GRAPH = "http://dbpedia.org"  # where Virtuoso's triples go, as on DBpedia

_JENA_NEEDS = """jena-arq jena-base jena-core jena-iri commons-cli commons-codec commons-compress
    commons-csv commons-io commons-lang3 dexx*collection gson guava httpclient httpcore jackson-core
    jackson-databind jackson-annotations jakarta.json* jsonld-java protobuf slf4j-api slf4j-nop
    *thrift titanium-json-ld"""

# DBpedia's limits.
_VIRTUOSO_INI = """
[Database]
DatabaseFile=v.db
TransactionFile=v.trx
[Parameters]
ServerPort=127.0.0.1:{sql}
DisableUnixSocket=1
DirsAllowed=.
NumberOfBuffers={buffers}
MaxSortedTopRows=40000
[HTTPServer]
ServerPort=127.0.0.1:{http}
ServerThreads=8
[SPARQL]
ResultSetMaxRows=10000
MaxQueryExecutionTime={seconds}
MaxQueryCostEstimationTime=1500
"""


@contextmanager
def oxigraph(files, seconds=120):
    """Serve RDF files, plain or compressed, as the default graph. Yields the endpoint's URL."""
    program = shutil.which(
        "oxigraph", path=f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
    )
    program = program or shutil.which("oxigraph")
    need(program, "the oxigraph package is not installed")
    with tempfile.TemporaryDirectory() as folder:
        store = ["--location", "store"]
        loaded = _run(
            [program, "load", "--lenient", *store, "--file", *_unpack(files, folder)], folder
        )
        assert "Error" not in loaded, loaded

        def command(port):
            limits = ["--bind", f"127.0.0.1:{port}", "--timeout-s", str(seconds)]
            return [program, "serve-read-only", *store, *limits]

        with _serving(command, 1, "Listening for requests", folder) as (port,):
            yield f"http://127.0.0.1:{port}/query"


@contextmanager
def virtuoso(files, graphs=None):
    """Serve RDF files, each in GRAPH or in its own of `graphs`. Yields the endpoint's URL.

    A query that names no graph sees them all, and Virtuoso's own triples too.
    """
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(Path(_empty_database().name, "v.db"), folder)
        with _virtuoso_in(folder, 120, 20_000) as (sql, http):
            _load(sql, folder, _unpack(files, folder), graphs)
            yield f"http://127.0.0.1:{http}/sparql"


@cache
def _empty_database():
    """Made once, since that is slow, and a server that made its own gets some `*` paths wrong."""
    folder = tempfile.TemporaryDirectory()
    load_virtuoso(folder.name, [])
    return folder


def load_virtuoso(folder, names, graphs=None, buffers=20_000):
    """Add files of the folder to the database there."""
    with _virtuoso_in(folder, 120, buffers) as (sql, _):
        _load(sql, folder, names, graphs)


def _load(port, folder, names, graphs):
    places = zip(names, graphs or [GRAPH] * len(names), strict=True)
    script = "".join(f"ld_dir('.', '{name}', '{graph}'); " for name, graph in places)
    script += "rdf_loader_run(); checkpoint; "
    script += "select concat('FAILED ', ll_error) from load_list where ll_error is not null;"
    loaded = _run(["isql-vt", f"127.0.0.1:{port}", "dba", "dba", f"exec={script}"], folder)
    assert "FAILED " not in loaded and "*** Error" not in loaded, loaded


@contextmanager
def serve_virtuoso(folder, seconds=120, buffers=20_000):
    """Serve the folder's database, with a time limit for each query."""
    with _virtuoso_in(folder, seconds, buffers) as (_, http):
        yield f"http://127.0.0.1:{http}/sparql"


def _virtuoso_in(folder, seconds, buffers):
    need(
        shutil.which("virtuoso-t") and shutil.which("isql-vt"),
        "Virtuoso is not installed (Debian: virtuoso-opensource-7-bin)",
    )

    def command(sql, http):
        settings = _VIRTUOSO_INI.format(sql=sql, http=http, seconds=seconds, buffers=buffers)
        Path(folder, "virtuoso.ini").write_text(settings)
        return ["virtuoso-t", "+foreground", "+configfile", "virtuoso.ini"]

    return _serving(command, 2, "Server online", folder)


@contextmanager
def jena(files, seconds=120):
    """Serve RDF files from Jena's engine, in memory. Yields the endpoint's URL."""
    jars = Path("/usr/share/java")
    need(
        shutil.which("java") and (jars / "jena-arq.jar").exists(),
        "Jena is not installed (Debian: libapache-jena-java)",
    )
    libraries = (jar for name in _JENA_NEEDS.split() for jar in sorted(jars.glob(f"{name}.jar")))
    with tempfile.TemporaryDirectory() as folder:
        with zipfile.ZipFile(jars / "jena-core.jar") as core:  # Debian's has these in another place
            for name in (name for name in core.namelist() if "/ext/xerces/" in name):
                if name.endswith(".properties"):
                    moved = Path(folder, name.replace("org/apache/jena/ext/", ""))
                    moved.parent.mkdir(parents=True, exist_ok=True)
                    moved.write_bytes(core.read(name))
        java = ["java", "-cp", os.pathsep.join([folder, *map(str, libraries)])]
        java.append(str(Path(__file__).with_name("SparqlServer.java")))
        names = _unpack(files, folder)

        def command(port):
            return [*java, str(port), str(int(1000 * seconds)), *names]

        with _serving(command, 1, "Listening for requests", folder) as (port,):
            yield f"http://127.0.0.1:{port}/sparql"


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


@contextmanager
def _serving(command, ports, ready, folder):
    log = Path(folder, "server.log")
    for _ in range(3):  # another process may take a free port before the server does
        chosen = free_ports(ports)
        with log.open("wb") as output:
            server = subprocess.Popen(command(*chosen), cwd=folder, stdout=output, stderr=output)
        try:
            deadline = time.monotonic() + 120
            while server.poll() is None and time.monotonic() < deadline:
                if ready in log.read_text(errors="replace"):
                    yield chosen
                    return
                time.sleep(0.05)
        finally:
            server.kill()
            server.wait()
            Path(folder, "v.lck").unlink(missing_ok=True)
    raise RuntimeError(f"The server did not start:\n{log.read_text(errors='replace')}")


def _unpack(files, folder):
    names = []
    for number, path in enumerate(map(Path, files)):
        unpack = {".gz": gzip.decompress, ".bz2": bz2.decompress}.get(path.suffix)
        suffix = (path.with_suffix("") if unpack else path).suffix
        names.append(f"data{number}" + {".owl": ".rdf", ".n3": ".ttl"}.get(suffix, suffix))
        Path(folder, names[-1]).write_bytes((unpack or bytes)(path.read_bytes()))
    return names


def _run(command, folder):
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr
