"""Timing a job in a process of its own, so that its imports and its memory are its own."""

import json
import logging
import resource
import subprocess
import sys
import time
from contextlib import contextmanager


def in_process(*arguments, python=sys.executable):
    """Run a script that ends by printing one JSON object, and return that."""
    done = subprocess.run([python, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return json.loads(done.stdout.splitlines()[-1])


def import_everything():
    """Times are after imports, for kgml as for its peers."""
    import networkx  # noqa: F401
    import scipy.optimize  # noqa: F401
    import sklearn.model_selection  # noqa: F401
    import Stemmer  # noqa: F401

    import kgml

    for name in ("evaluate", "learn", "open_source"):
        getattr(kgml, name)
    logging.disable(logging.WARNING)


def peak_mb():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


class Stages(dict):
    def __init__(self, clock=time.perf_counter):
        self._clock = clock

    @contextmanager
    def timing(self, name):
        start = self._clock()
        yield
        self[name] = self.get(name, 0) + self._clock() - start

    def report(self, **more):
        print(json.dumps({**self, **more, "peak_mb": peak_mb()}))


def print_table(header, rows):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)
