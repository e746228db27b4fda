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
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import kgml
from benchmarks.large_store import BANDS, BUFFERS, DBO, DBR, bands, built, lessons, write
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


def predicting(target, kind, hub):
    """For 90 bands, and 10 that are linked to the hub."""

    def job(source):
        with tempfile.TemporaryDirectory() as folder:
            file = kgml.open_source(write(Path(folder, "bands.nt"), lessons()))
        model = kgml.learn(file, kgml.make_task(file, target=DBO + target, kind=kind))
        near = [band for band, _, end in bands() if end == hub and band.startswith("Band")]
        others = [f"Band_{i}" for i in range(BANDS) if f"Band_{i}" not in near]
        kgml.predict(model, source, [DBR + band for band in others[:90] + near[:10]])

    return job


JOBS = {
    "classes": learning("dbo:genre"),
    "numbers": learning("dbo:activeYearsStartYear", kind="number", sample=500),
    "values": learning("dbo:influencedBy", kind="values", sample=500),
    "pull": pulling,
    "sample": lambda source: kgml.select_entities(source, of_class="dbo:Person", sample=100),
    "predict": predicting("genre", "classes", "Country_0"),
    "predict-values": predicting("influencedBy", "values", "Label_0"),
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


def queries_of(job, folder, url):
    """Slowest first. They pass one at a time, so that the server's time is each one's."""
    sent, turn = [], threading.Lock()

    def one_at_a_time(call):
        with turn:
            reply, query = timed(call, folder)
            sent.append(query)
        return reply

    with proxy(url, one_at_a_time) as server, tempfile.TemporaryDirectory() as cache:
        os.environ.update(KGML_DBPEDIA_URL=server.url, KGML_CACHE=cache)
        try:
            JOBS[job](kgml.open_source("dbpedia"))
        except kgml.KgmlError as error:
            if job != "predict-values" or "links by" not in str(error):
                raise
            print(f"{job} is refused: {error}", flush=True)
    return sorted(sent, reverse=True)


def trial(job, served):
    """A row of the table, and whether it meets the target."""
    *stores, (small, url) = served
    plain, hubs = (queries_of(job, *store) for store in stores)
    before, after = (sum(each.seconds for each in own) for own in (plain, hubs))
    slowest = hubs[:REPLAYED]
    smaller = [timed(Call(0, "POST", "", {}, each.form, url), small)[1].seconds for each in slowest]
    growth = max(a.seconds / max(b, 0.1) for a, b in zip(slowest, smaller, strict=True))
    longest = plain[0].seconds, smaller[0], slowest[0].seconds
    row = (
        job,
        f"{len(plain)} / {len(hubs)}",
        f"{before:.1f} / {after:.1f}",
        f"{after / before:.2f}",
        " / ".join(f"{each:.2f}" for each in longest),
        f"{growth:.2f}",
    )
    # The sample's class is a hundred times as large among the hubs.
    is_met = growth <= MOST_GROWTH and (after <= MOST_GROWTH * before or job == "sample")
    return row, is_met or job.startswith("predict")  # whose exact answer needs all of a hub


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", help="where to build the stores, and find them again")
    parser.add_argument("--limit", type=int, default=120, help="the server's seconds for a query")
    parser.add_argument("--jobs", nargs="+", choices=JOBS, default=list(JOBS))
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with ExitStack() as stack:
        top = options.folder or stack.enter_context(tempfile.TemporaryDirectory())
        served = [
            (store, stack.enter_context(serve_virtuoso(store, options.limit, BUFFERS)))
            for store in built(top)
        ]
        rows, met = zip(*(trial(job, served) for job in options.jobs), strict=True)
    print(f"Without hubs / with them. Classes have {BANDS:,} entities, and the others 500.")
    slow = ["Slowest query, s: no hubs / a tenth / whole", "Most growth from a tenth"]
    print_table(["Job", "Requests", "Server's CPU, s", "Times as long", *slow], rows)
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
