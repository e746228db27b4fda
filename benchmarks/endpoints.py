"""What learning costs an endpoint, on servers started here: `python -m benchmarks.endpoints`."""

import logging
import os
import sys
import tempfile
import time
from pathlib import Path

import kgml
from benchmarks.tasks import load_tasks
from kgml.rdf.paths import Step
from tests.awkward import EX, HUB, learned, triple, write
from tests.proxy import proxy
from tests.servers import GRAPH, oxigraph, virtuoso

LINKS = 50_000


def learning(benchmark):
    choices = {"labels": benchmark.task(benchmark.open()).choices["labels"]}
    return lambda source: learned(
        source, "tree", benchmark.settings, target=benchmark.target, **choices
    )


def linking(source):
    nodes = source.follow(source.locate([HUB]), Step(EX + "near", inverse=True))[1]
    return sorted(source.graph.terms_of(nodes))


def measure(name, server, files, job, most):
    """Print one row, and return whether the target is met."""
    expected = job(kgml.open_source(*files))
    graph = GRAPH if server is virtuoso else None
    with server(files) as url, proxy(url) as counter:
        start = time.perf_counter()
        same = job(kgml.open_source(counter.url, graph=graph, refresh=True)) == expected
        seconds, sent = time.perf_counter() - start, len(counter.calls)
        job(kgml.open_source(counter.url, graph=graph))
        again = len(counter.calls) - sent
    print(f"{name:16}{server.__name__:10}{sent:9}{most or '':>8}{again:7}{seconds:9.1f}  {same}")
    return same and not again and sent <= (most or sent)


def main():
    logging.disable(logging.WARNING)
    aifb, musicians = (load_tasks()[name] for name in ("aifb", "musician-genre"))
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(KGML_CACHE=folder, KGML_CACHE_HOURS="1")
        hub = write(Path(folder, "hub.nt"), [triple(f"né{i}", "near", "hub") for i in range(LINKS)])
        print(f"{'task':16}{'server':10} requests  target  rerun  seconds  same as from a file")
        met = [
            measure(aifb.name, oxigraph, aifb.files, learning(aifb), 40),
            measure(aifb.name, virtuoso, aifb.files, learning(aifb), 40),
            measure(musicians.name, virtuoso, musicians.files, learning(musicians), 150),
            measure(f"{LINKS:,} links", virtuoso, [hub], linking, None),
        ]
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
