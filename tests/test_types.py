"""What mypy makes of a user's program."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from tests.needs import need

ROOT = Path(__file__).parent.parent

RIGHT = """
from typing import assert_type

import kgml

source = kgml.open_source(kgml.example("zoo"))
task = kgml.make_task(source, target="zoo:kind", kind="classes")
either = kgml.make_task(source, target="zoo:kind")
assert_type(either, kgml.Task | kgml.NumberTask | kgml.ValuesTask)
assert_type(kgml.learn(source, either), kgml.Model | kgml.ValuesModel)
assert_type(kgml.predict(kgml.learn(source, either), source, either).labels, list[kgml.Label])
assert_type(kgml.make_task(source, target="zoo:kind", top=2), kgml.Task)
assert_type(kgml.make_task(source, target="zoo:kind", only=["bird", "mammal"]), kgml.Task)
assert_type(kgml.make_task(source, labels={"zoo:bat": "a"}), kgml.Task)
model = kgml.learn(source, task, kgml.DecisionTree(max_depth=3))
model.save("kinds.ttl")
assert_type(source, kgml.Source)
assert_type(task, kgml.Task)
assert_type(model, kgml.Model)
assert_type(model.to_sparql(), str)
assert_type(kgml.predict("kinds.ttl", source, ["zoo:heron"]).labels, list[kgml.Label])
assert_type(kgml.evaluate(source, task, ["tree", "bayes"], folds=2)["tree"].accuracy, float)

entities, labels = kgml.instances(source, target="zoo:kind")
fitted = kgml.GraphClassifier(source, target="zoo:kind").fit(entities, labels)
assert_type(fitted, kgml.GraphClassifier)
assert_type(kgml.load_model("kinds.ttl", source), kgml.GraphClassifier | kgml.GraphRegressor)
kgml.predict(fitted, source, entities).to_frame().head()
"""

# Each line, with the code of mypy's error.
WRONG = {
    "kgml.lern(source, task)": "attr-defined",
    "kgml.open_source(3)": "arg-type",
    "kgml.make_task(source, targt='zoo:kind')": "call-overload",
    "kgml.instances(source, targt='zoo:kind')": "call-arg",
    "kgml.learn(source, 'zoo:kind')": "call-overload",
    "kgml.learn(source, task).save()": "call-arg",
    "kgml.GraphClassifier(source, depth='two')": "arg-type",
}


def test_mypy_passes_right_calls_and_catches_wrong_ones(tmp_path):
    need(find_spec("mypy"), "mypy is not installed")
    (tmp_path / "right.py").write_text(RIGHT, encoding="utf-8")
    program = RIGHT + "\n".join(WRONG)
    (tmp_path / "wrong.py").write_text(program, encoding="utf-8")
    # On the path, kgml is an installed package to mypy, which then trusts it only for `py.typed`.
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(ROOT)}}
    subprocess.run([sys.executable, "right.py"], check=True, **options)
    # With the settings and the cache of `make lint`, kgml and its libraries are not read again.
    cache = os.environ.get("MYPY_CACHE_DIR", ROOT / ".mypy_cache")
    as_linted = ["--config-file", ROOT / "pyproject.toml", "--cache-dir", cache]
    command = [sys.executable, "-m", "mypy", "--strict", *as_linted, "right.py", "wrong.py"]
    done = subprocess.run(command, capture_output=True, text=True, **options)
    errors = list(
        dict.fromkeys(re.findall(r"^(.+?):(\d+): error: .*\[([\w-]+)\]$", done.stdout, re.M))
    )
    lines = program.splitlines()
    expected = [("wrong.py", str(lines.index(line) + 1), code) for line, code in WRONG.items()]
    assert errors == expected, done.stdout + done.stderr
