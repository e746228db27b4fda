"""What values cost an endpoint, on a Virtuoso started here. Prints a Markdown table.

python -m benchmarks.values_endpoint [--sample N] [--budget N]
"""

import argparse
import logging
import os
import sys
import tempfile
from dataclasses import replace

import kgml
from benchmarks.tasks import data_folder
from tests.proxy import proxy
from tests.servers import GRAPH, virtuoso


def learning(source, options):
    task = kgml.make_task(source, target="dbo:genre", sample=options.sample)
    model = kgml.learn(source, task, settings=kgml.FeatureSettings(budget=options.budget))
    parts = (replace(part, run=replace(part.run, source="", ended="")) for part in model.parts)
    return type(model)(tuple(parts)), task.entities[:3]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=1000)
    parser.add_argument("--budget", type=int)
    options, file = parser.parse_args(), data_folder() / "dbpedia-musicians/dbo-relations.nt.gz"
    logging.disable(logging.WARNING)
    whole = kgml.open_source(file)
    model, asked = learning(whole, options)
    jobs = {
        "learn": lambda source: learning(source, options)[0].to_turtle(),
        "complete 3 entities": lambda source: list(
            kgml.complete(source, model=model, entities=asked, best=2)
        ),
    }
    expected, agree = {"learn": model.to_turtle()}, []
    print(f"| Job | Requests | Triples read, of {len(whole.graph):,} | As from the file |")
    print("|---|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder, virtuoso([file]) as url:
        os.environ["KGML_CACHE"] = folder
        for name, job in jobs.items():
            with proxy(url) as counter:
                source = kgml.open_source(counter.url, graph=GRAPH, refresh=True)
                agree.append(job(source) == (expected.get(name) or job(whole)))
            print(f"| {name} | {len(counter.calls)} | {len(source.graph):,} | {agree[-1]} |")
    sys.exit(not all(agree))


if __name__ == "__main__":
    main()
