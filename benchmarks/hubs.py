"""What hubs cost a server: `python -m benchmarks.hubs [--folder DIR] [--limit SECONDS]`.

The same jobs run on a Virtuoso of 5 million triples, and on one with hubs of a million links too.
The slowest queries are then sent to a third, whose hubs are a tenth as large.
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
from tests.proxy import Call, proxy
from tests.servers import serve_virtuoso

MOST_GROWTH = 2  # of the server's time for a job, and for a query when hubs grow tenfold
REPLAYED = 5  # of a job's slowest queries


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
    "numbers": learning("dbo:activeYearsStartYear", kind="number", sample=500),
    "values": learning("dbo:influencedBy", kind="values", sample=500),
    "pull": pulling,
    "sample": lambda source: kgml.select_entities(source, of_class="dbo:Person", sample=100),
}


class Sent(NamedTuple):
    seconds: float  # of the server's CPU
    form: bytes


def timed(call, folder):
    pid = int(Path(folder, "v.lck").read_text().partition("=")[2])

    def spent():
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    before, reply = spent(), call.forward()
    return reply, Sent(spent() - before, call.form)


def queries_of(folder, jobs, limit):
    """By job, slowest first. They pass one at a time, so that the server's time is each one's."""
    logging.disable(logging.WARNING)
    sent, turn = {name: [] for name in jobs}, threading.Lock()

    def one_at_a_time(call):
        with turn:
            reply, query = timed(call, folder)
            sent[name].append(query)
        return reply

    with serve_virtuoso(folder, limit, BUFFERS) as url, proxy(url, one_at_a_time) as server:
        for name in jobs:
            with tempfile.TemporaryDirectory() as cache:
                os.environ.update(KGML_DBPEDIA_URL=server.url, KGML_CACHE=cache)
                JOBS[name](kgml.open_source("dbpedia"))
    return {name: sorted(own, reverse=True) for name, own in sent.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="where to build the stores, and find them again")
    parser.add_argument("--limit", type=int, default=120, help="the server's seconds for a query")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options, rows, met = parser.parse_args(), [], True
    with nullcontext(options.folder) if options.folder else tempfile.TemporaryDirectory() as top:
        *stores, small = built(top)
        plain, hubs = (queries_of(each, options.jobs, options.limit) for each in stores)
        with serve_virtuoso(small, options.limit, BUFFERS) as url:
            for name in options.jobs:
                before, after = (sum(each.seconds for each in own[name]) for own in (plain, hubs))
                slowest = hubs[name][:REPLAYED]
                calls = (Call(0, "POST", "", {}, each.form, url) for each in slowest)
                smaller = [timed(call, small)[1].seconds for call in calls]
                growth = max(a.seconds / max(b, 0.1) for a, b in zip(slowest, smaller, strict=True))
                longest = plain[name][0].seconds, smaller[0], slowest[0].seconds
                # The sample's class is a hundred times as large among the hubs.
                met &= growth <= MOST_GROWTH and (after <= MOST_GROWTH * before or name == "sample")
                rows.append(
                    (
                        name,
                        f"{len(plain[name])} / {len(hubs[name])}",
                        f"{before:.1f} / {after:.1f}",
                        f"{after / before:.2f}",
                        " / ".join(f"{each:.2f}" for each in longest),
                        f"{growth:.2f}",
                    )
                )
    print(f"Without hubs / with them. Classes have {BANDS:,} entities, and the others 500.")
    slow = ["Slowest query, s: no hubs / a tenth / whole", "Most growth from a tenth"]
    print_table(["Job", "Requests", "Server's CPU, s", "Times as long", *slow], rows)
    sys.exit(not met)


if __name__ == "__main__":
    main()
