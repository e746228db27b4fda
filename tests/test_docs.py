"""Every example of the manual, and the notebook, run as a reader would run them."""

import gzip
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import textwrap
from pathlib import Path

import pytest

import kgml
from kgml.cli import main
from kgml.export.model_file import open_model
from tests.readme import README, SCREEN, screen

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(
    r"^(?P<skip> *<!-- not run -->\n)? *```(?P<kind>\w*)\n(?P<code>.*?)^ *```$", re.M | re.S
)

# A pipe may end early, as in `kgml ... | head`, but no command may fail in any other way.
SHELL = "set -E -o pipefail; trap 'code=$?; [ $code = 141 ] || exit $code' ERR\n{}\ntrue"


def run(program, folder):
    """Python source, in a process of its own that finds this environment's `kgml`."""
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    return subprocess.run(
        [sys.executable, "-c", program],
        cwd=folder,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )


def shell(commands):
    return f"__import__('subprocess').run(['bash', '-c', {SHELL.format(commands)!r}], check=True)"


def program_of(page):
    """The page's blocks in order. Its Python blocks share their variables."""
    return "\n".join(
        (shell if block["kind"] == "sh" else str)(textwrap.dedent(block["code"]))
        for block in BLOCK.finditer(page)
        if block["kind"] in ("python", "sh") and not block["skip"]
    )


def program_of_notebook(text):
    cells = json.loads(text)["cells"]
    return "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    done = run(shell("kgml demo"), folder)
    assert done.returncode == 0, done.stderr
    return folder, done.stdout


@pytest.fixture
def folder(demo, tmp_path):
    return shutil.copytree(demo[0], tmp_path / "reader")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_page_runs_and_its_links_lead_somewhere(page, folder):
    text = page.read_text(encoding="utf-8")
    done = run(program_of(text), folder)
    assert done.returncode == 0, done.stderr
    links = re.findall(r"\]\((?!\w+:|#)([^)#]+)", BLOCK.sub("", text))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize(
    ("block", "fails"),
    [
        ("```sh\nkgml learn missing.ttl --target p | head -1\necho next\n```", True),
        ("```python\nx = 1\n```\n```text\nx\n```\n```python\nassert x == 2\n```", True),
        ("```sh\nyes | head -1\n```", False),
        ("<!-- not run -->\n```sh\nfalse\n```", False),
    ],
)
def test_a_wrong_example_is_caught(block, fails, tmp_path):
    assert (run(program_of(block), tmp_path).returncode != 0) == fails


def test_the_commands_that_the_demo_prints_do_the_same(demo, tmp_path, monkeypatch, capsys):
    folder, said = demo
    commands = re.findall(r"^\$ kgml (.*)", said, re.M)
    assert [each.split()[0] for each in commands] == ["learn", "evaluate", "export", "complete"]
    shutil.copy(folder / "kgml-demo/places.ttl.gz", tmp_path)
    monkeypatch.chdir(tmp_path)
    for command in commands:
        assert main(command.split()) == 0
        assert f"$ kgml {command}\n{capsys.readouterr().out}" in said
    assert (tmp_path / "tree.omn").read_bytes() == (folder / "kgml-demo/tree.omn").read_bytes()
    tree, majority = map(float, re.findall(r"^(?:tree|majority) +(\S+)", said, re.M))
    assert tree > 0.95 > majority + 0.2


def test_the_demo_leaves_the_rules_of_the_manuals_model(demo):
    files = demo[0] / "kgml-demo"
    model = open_model(files / "model.ttl")
    assert "noun.food" in model.labels
    assert (files / "rules.rq").read_text(encoding="utf-8") == model.to_sparql()
    assert (files / "rules.owl.ttl").read_text(encoding="utf-8") == model.to_owl()


def test_the_notebook(tmp_path):
    text = (ROOT / "docs/walkthrough.ipynb").read_text(encoding="utf-8")
    assert not any(cell.get("outputs") for cell in json.loads(text)["cells"])  # they would go stale
    displayed = "assert '<svg' in model._repr_html_() and '<table' in scores._repr_html_()"
    done = run(f"{program_of_notebook(text)}\n{displayed}", tmp_path)
    assert done.returncode == 0, done.stderr
    assert "owl:equivalentClass" in done.stdout


def test_the_output_in_the_readme_is_the_demos(demo):
    shown = SCREEN.search(README.read_text(encoding="utf-8"))[0]
    assert shown == screen(demo[1]), "Write it anew: python -m tests.readme"


def test_the_triples_that_the_readme_shows_are_new_and_true(demo):
    found = re.findall(r"% +place:(\S+) dct:isPartOf place:(\S+)", screen(demo[1]))
    graph = gzip.decompress(kgml.example("places").read_bytes()).decode()
    european = {"Balkans", "Bosnia_and_Herzegovina", "East_Germany", "Lithuania", "Slovenia"}
    european |= {"Serbia_and_Montenegro", "West_Germany", "Yugoslavia"}
    assert len(found) == 3
    for part, whole in found:
        assert part in european and whole == "Europe"
        assert f"place:{part} dct:isPartOf place:{whole} ." not in graph
