"""The examples of the last release's manual still run, word for word, on a smaller demo."""

import gzip
import shutil
import subprocess
from pathlib import Path

import pytest

import kgml
from kgml.cli import main
from tests.manual import ROOT, page_of_notebook, run_page

RELEASED = "155be94"


def git(*arguments):
    return subprocess.check_output(
        ["git", *arguments], cwd=ROOT, encoding="utf-8", stderr=subprocess.DEVNULL
    )


def released_pages():
    try:
        files = git("ls-tree", "--name-only", RELEASED, "README.md", "docs/").splitlines()
    except (OSError, subprocess.CalledProcessError):
        absent = pytest.mark.skip(reason=f"the commit {RELEASED} is not at hand")
        return [pytest.param("", marks=absent)]
    assert "docs/walkthrough.ipynb" in files
    return [file for file in files if file.endswith((".md", ".ipynb"))]


@pytest.fixture(scope="module")
def small_demo(tmp_path_factory):
    """The files that the examples take from `kgml demo`, with one in twelve of its nouns."""
    lines = gzip.decompress(Path(kgml.example("wordnet")).read_bytes()).decode().splitlines(True)
    nouns = [line.split()[0] for line in lines if ' wn:lexfile "' in line]
    left_out = set(nouns) - set(nouns[::12])
    kept = "".join(line for line in lines if line.partition(" ")[0] not in left_out)
    folder = tmp_path_factory.mktemp("demo")
    graph, model = folder / "wordnet.ttl.gz", folder / "model.ttl"
    graph.write_bytes(gzip.compress(kept.encode()))
    assert main(["learn", str(graph), "--instances", "wordnet-demo", "-o", str(model)]) == 0
    assert kgml.load_model(model, graph).model_.predictor.leaves > 1
    return folder


@pytest.mark.parametrize("file", released_pages())
def test_the_examples_still_run(file, small_demo, tmp_path, monkeypatch):
    shutil.copytree(small_demo, tmp_path / "kgml-demo")
    monkeypatch.chdir(tmp_path)
    text = git("show", f"{RELEASED}:{file}")
    # What they print is not checked, since models change from one version to the next.
    run_page(page_of_notebook(text) if file.endswith(".ipynb") else text.replace("```text", "```"))
