"""Every example of the manual, and the notebook, run as a reader would run them."""

import gzip
import json
import re
import shutil
from contextlib import chdir

import pytest

import kgml
from kgml.export.model_file import open_model
from tests.manual import BLOCK, ROOT, page_of_notebook, run_page, run_shell
from tests.readme import README, SCREEN, screen

NOTE = re.compile(r"^note: .*\n", re.M)  # the demo tells each once, and a command again
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def name_of(page):
    return page.relative_to(ROOT).as_posix()


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    with chdir(folder):
        return folder, NOTE.sub("", run_shell("kgml demo\n"))


@pytest.fixture
def folder(demo, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(demo[0], tmp_path / "reader"))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_a_page_runs_and_prints_what_it_shows(page, folder, request, monkeypatch):
    text = page.read_text(encoding="utf-8")
    if any("KGML_DATA" in block["code"] for block in BLOCK.finditer(text)):
        monkeypatch.setenv("KGML_DATA", str(request.getfixturevalue("data")))
    run_page(text)


def prose_of(page):
    return BLOCK.sub("", page.read_text(encoding="utf-8"))


def leads_somewhere(page, link):
    file, _, anchor = link.partition("#")
    goal = page.parent / file if file else page
    if not anchor or not goal.exists():
        return goal.exists()
    headings = re.findall(r"^#+ (.*)", prose_of(goal), re.M)
    return anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_links_lead_to_a_page_and_a_heading():
    links = [
        (page, link)
        for page in [*PAGES, ROOT / "CHANGELOG.md", ROOT / "docs/walkthrough.ipynb"]
        for link in re.findall(r"\]\((?!\w+:)([^)]+)", prose_of(page))
    ]
    assert [f"{name_of(p)}: {link}" for p, link in links if not leads_somewhere(p, link)] == []


@pytest.mark.parametrize(
    "page",
    [
        "```sh\nkgml learn missing.ttl --target p | head -1\necho next\n```",
        "```sh\nfalse\necho next\n```",
        "```python\nx = 1\n```\n```python\nassert x == 2\n```",
        "```sh\necho a b c\n```\n\n```text\na b\n```",
        "```python\nprint('a b c')\n```\n\n```text\n... c ... a ...\n```",
    ],
)
def test_a_wrong_example_is_caught(page):
    with pytest.raises(AssertionError):
        run_page(page)


def test_the_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = (ROOT / "docs/walkthrough.ipynb").read_text(encoding="utf-8")
    assert not any(cell.get("outputs") for cell in json.loads(text)["cells"])  # they would go stale
    made = run_page(page_of_notebook(text))
    assert "<svg" in made["model"]._repr_html_()
    assert "<table" in made["scores"]._repr_html_()


def test_the_commands_that_the_demo_prints_do_the_same(demo, tmp_path, monkeypatch):
    folder, said = demo
    commands = re.findall(r"^\$ kgml (.*)", said, re.M)
    assert [each.split()[0] for each in commands] == ["learn", "evaluate", "export", "complete"]
    shutil.copy(folder / "kgml-demo/places.ttl.gz", tmp_path)
    monkeypatch.chdir(tmp_path)
    for command in commands:
        line = f"kgml {command}\n"
        assert NOTE.sub("", f"$ {line}{run_shell(line)}") in said
    assert (tmp_path / "tree.omn").read_bytes() == (folder / "kgml-demo/tree.omn").read_bytes()
    tree, majority = map(float, re.findall(r"^(?:tree|majority) +(\S+)", said, re.M))
    assert tree > 0.95 > majority + 0.2


def test_the_demo_leaves_the_rules_of_the_manuals_model(demo):
    files = demo[0] / "kgml-demo"
    model = open_model(files / "model.ttl")
    assert "noun.food" in model.labels
    assert (files / "rules.rq").read_text(encoding="utf-8") == model.to_sparql()
    assert (files / "rules.owl.ttl").read_text(encoding="utf-8") == model.to_owl()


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
