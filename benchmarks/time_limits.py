"""Learning past hubs on servers with short time limits: `python -m benchmarks.time_limits`."""

import argparse
import logging
import os
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import kgml
from benchmarks.large_store import DBO, bands, hubs, write
from benchmarks.measure import print_table
from tests.awkward import learned
from tests.proxy import proxy
from tests.servers import GRAPH, jena, load_virtuoso, oxigraph, serve_virtuoso

LINKS = 40_000  # of each hub
TASK = {"of_class": DBO + "Band", "target": DBO + "genre", "sample": 200}
SETTINGS = kgml.FeatureSettings(exclude=["dbo:wikiPage*"])


@contextmanager
def cutting_virtuoso(files, seconds):
    """It answers 200 with what it has found when the time is up, as DBpedia's does."""
    load_virtuoso(files[0].parent, [file.name for file in files])
    with serve_virtuoso(files[0].parent) as url:
        yield f"{url}?timeout={1000 * seconds}"


SERVERS = {"virtuoso": cutting_virtuoso, "oxigraph": oxigraph, "jena": jena}


def trial(name, file, seconds, expected):
    with SERVERS[name]([file], seconds) as url, proxy(url) as counter:
        source = kgml.open_source(counter.url, graph=GRAPH if name == "virtuoso" else None)
        try:
            outcome = str(learned(source, settings=SETTINGS, **TASK) == expected)
        except kgml.KgmlError as error:
            outcome = f"Refused: {error}"
    return name, len(counter.calls), sum(call.failed for call in counter.calls), outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--limit", type=int, default=1, help="the servers' seconds for a query")
    parser.add_argument("--servers", nargs="+", choices=SERVERS, default=list(SERVERS))
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KGML_CACHE"] = folder
        file = write(Path(folder, "store.nt"), bands(), hubs(LINKS))
        expected = learned(kgml.open_source(file), settings=SETTINGS, **TASK)
        rows = [trial(name, file, options.limit, expected) for name in options.servers]
    print_table(["Server", "Requests", "Out of time", "As from the file"], rows)
    sys.exit(any(row[-1] != "True" for row in rows))


if __name__ == "__main__":
    main()
