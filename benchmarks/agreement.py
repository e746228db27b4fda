"""Do outside engines give the model's own answers? Prints a Markdown table.

python -m benchmarks.agreement [--learner NAME] [--seconds N] [--engine NAME]... [TASK]...
"""

import argparse
import logging
from collections import defaultdict

import kgml
from benchmarks.tasks import load_tasks
from kgml.verification import verify
from tests import servers

ENGINES = {"Oxigraph": "sparql", "Virtuoso": "sparql", "pyshacl": "shacl", "HermiT": "owl"}


def checks_of(benchmark, learner, engines, seconds):
    source = benchmark.open()
    task, test = benchmark.task(source), benchmark.test_task(source)
    model = kgml.learn(source, task, learner, benchmark.settings)
    entities = sorted({*task.entities, *(test.entities if test else ())})
    for engine in engines:
        if engine == "Virtuoso":
            with servers.virtuoso(benchmark.files) as url:
                server = kgml.open_source(url, graph=servers.GRAPH, refresh=True)
                yield engine, verify(model, server, entities, ["sparql"]).checks[0]
        else:
            yield engine, verify(model, source, entities, [ENGINES[engine]], seconds).checks[0]


def row(task, engine, checks):
    checked, of = sum(c.checked for c in checks), sum(c.of for c in checks)
    differences, seconds = sum(len(c.differences) for c in checks), sum(c.seconds for c in checks)
    cells = [task, ENGINES[engine].upper(), engine, f"{checked:,} of {of:,}", differences]
    print("|", " | ".join(map(str, cells)), f"| {seconds:.1f} |", flush=True)
    return differences


def main():
    tasks = load_tasks()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", metavar="TASK", default=list(tasks))
    parser.add_argument("--learner", default="tree")
    parser.add_argument("--engine", action="append", choices=ENGINES)
    parser.add_argument("--seconds", type=float, default=60, help="for pyshacl and for HermiT")
    options = parser.parse_args()
    logging.getLogger("kgml").setLevel(logging.ERROR)
    print("| Task | Format | Engine | Entities checked | Differences | Seconds |")
    print("|---|---|---|--:|--:|--:|")
    by_engine = defaultdict(list)
    for name in options.tasks:
        engines = options.engine or ENGINES
        for engine, check in checks_of(tasks[name], options.learner, engines, options.seconds):
            by_engine[engine].append(check)
            row(name, engine, [check])
    differences = [row("all", engine, checks) for engine, checks in by_engine.items()]
    raise SystemExit(any(differences))


if __name__ == "__main__":
    main()
