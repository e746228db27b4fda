"""What hubs cost a server: `python -m benchmarks.hubs [--folder DIR] [--limit SECONDS]`.

The same jobs run on a Virtuoso of 5 million triples, and on one with hubs of a million links too.
"""

import argparse
import logging
import os
import sys
import tempfile
import threading
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import kgml
from benchmarks.large_store import BANDS, BUFFERS, built
from benchmarks.measure import print_table
from tests.proxy import proxy
from tests.servers import serve_virtuoso

MOST_GROWTH = 2  # of the server's time for learning, and of its slowest query


def learning(target, **choices):
    return lambda source: kgml.learn(
        source, kgml.make_task(source, of_class="dbo:Band", target=target, **choices)
    )


def pulling(source):
    task = kgml.make_task(source, of_class="dbo:Band", target="dbo:genre", sample=500)
    with tempfile.TemporaryDirectory() as folder:
        kgml.pull(source, task, Path(folder, "snapshot.nt"))


JOBS = {
    "classes": learning("dbo:genre"),
    "values": learning("dbo:influencedBy", kind="values", sample=500),
    "pull": pulling,
    "sample": lambda source: kgml.select_entities(source, of_class="dbo:Person", sample=100),
}


class Cost(NamedTuple):
    requests: int
    seconds: float  # of the server's CPU
    slowest: float  # likewise, for one query
    failed: int


def cost(job, url, folder):
    """Queries pass one at a time, so that the server's CPU time can be put down to each."""
    times, statuses, turn = [], [], threading.Lock()
    pid = int(Path(folder, "v.lck").read_text().partition("=")[2])

    def spent():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def timed(call):
        with turn:
            before, reply = spent(), call.forward()
            times.append(spent() - before)
            statuses.append(reply.status)
        return reply

    with proxy(url, timed) as server, tempfile.TemporaryDirectory() as cache:
        os.environ.update(KGML_DBPEDIA_URL=server.url, KGML_CACHE=cache)
        job(kgml.open_source("dbpedia"))
    return Cost(len(times), sum(times), max(times), sum(each != 200 for each in statuses))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="where to build the stores, and find them again")
    parser.add_argument("--limit", type=int, default=120, help="the server's seconds for a query")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options, costs = parser.parse_args(), {}
    logging.disable(logging.WARNING)
    with nullcontext(options.folder) if options.folder else tempfile.TemporaryDirectory() as top:
        for folder in built(top):
            with serve_virtuoso(folder, options.limit, BUFFERS) as url:
                for name in options.jobs:
                    costs.setdefault(name, []).append(cost(JOBS[name], url, folder))
    print(f"Without hubs / with them. Classes have {BANDS:,} entities, values and pull 500.\n")
    print_table(
        ["Job", "Requests", "Server's CPU, s", "Slowest query, s", "Timed out", "Times as long"],
        (
            (
                name,
                *(f"{a:.3g} / {b:.3g}" for a, b in zip(plain, hubs, strict=True)),
                f"{hubs.seconds / plain.seconds:.2f}",
            )
            for name, (plain, hubs) in costs.items()
        ),
    )
    sys.exit(
        any(
            hubs.seconds > MOST_GROWTH * plain.seconds or hubs.slowest > MOST_GROWTH * plain.slowest
            for name, (plain, hubs) in costs.items()
            if name != "sample"  # whose class is a hundred times as large
        )
    )


if __name__ == "__main__":
    main()
