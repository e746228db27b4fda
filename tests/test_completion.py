"""What `complete` writes and shows."""

import re
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import kgml
from kgml.cli import main
from tests.test_values import graph_of, held_out, library

BOOKS = str(kgml.example("books"))
TASK = BOOKS, "--target", "books:genre"


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_coverage_is_what_each_precision_gives():
    source = graph_of(held_out(library(loyalty=0.8))[0])
    first = kgml.complete(source, "ex:genre", best=1, learner="bayes")
    rows = first.coverage().rows
    assert len(rows) > 1
    for row in rows[0], rows[-1]:
        found = kgml.complete(source, model=first.model, min_precision=row.min_precision)
        assert (row.triples, row.filled) == (len(found), found.filled)
        assert row.precision == pytest.approx(found.to_frame()["probability"].mean())


@pytest.mark.parametrize(
    ("command", "sections"),
    [
        ("complete", "Precision and coverage|Suggestions|Rules|Tree"),
        ("learn", "Scores|Precision and coverage|Suggestions|Rules|Tree"),
        (
            "evaluate --learner tree --learner bayes",
            "Scores|Precision and coverage|Suggestions (tree)|Rules (tree)|Tree (tree)"
            "|Suggestions (bayes)|Rules (bayes)|Evidence (bayes)",
        ),
    ],
)
def test_the_report(command, sections):
    kind = ["--as", "values"] * (command != "complete")
    assert main([*command.split(), *TASK, *kind, "--report", "r.html"]) == 0
    page = Path("r.html").read_text()
    assert "|".join(re.findall("<h2>(.*?)</h2>", page)[1:-1]) == sections
    assert "gaps filled, of 4" in page
    assert "books:bell6" in page


def test_a_report_of_nothing_says_so():
    found = kgml.complete(graph_of([("a", "genre", "b"), ("c", "genre", "d")]), "ex:genre")
    assert "No triple reaches" in kgml.completion_report(found)
    with pytest.raises(kgml.KgmlError, match="another target"):
        kgml.model_report(
            kgml.complete(BOOKS, "books:genre").model, BOOKS, kgml.make_task(BOOKS, target="*")
        )


@pytest.mark.parametrize(
    ("option", "name", "message"),
    [
        ("-o", "x.json", "or .jsonld for RDF"),
        ("-o", "x.xlsx", "as .xlsx"),
        ("-o", "books.ttl", "is also an input"),
        ("--report", "./books.ttl", "is also an input"),
    ],
)
def test_a_bad_output_is_refused(option, name, message, capsys):
    shutil.copy(BOOKS, "books.ttl")
    assert main(["complete", "books.ttl", *TASK[1:], option, name]) != 0
    assert message in capsys.readouterr().err
    assert [each.read_bytes() for each in Path().iterdir()] == [Path(BOOKS).read_bytes()]


def test_python_does_not_save_over_the_source_or_under_a_false_name():
    shutil.copy(BOOKS, "books.ttl")
    found = kgml.complete("books.ttl", "books:genre")
    for name, message in ("./books.ttl", "is also an input"), ("new.ttl.gz", "as .gz"):
        with pytest.raises(kgml.KgmlError, match=message):
            found.save(name)


def test_the_help_lists_no_option_for_classes(capsys):
    with suppress(SystemExit):
        main(["complete", "--help"])
    listed = set(re.findall(r"--[\w-]+", capsys.readouterr().out))
    assert {"--report", "--exclude", "--max-leaves"} <= listed
    assert not listed & {"--kernel", "--class-weight", "--unlabelled", "--hypernyms"}


def test_a_notebook_shows_the_first_triples():
    html = kgml.complete(BOOKS, "books:genre")._repr_html_()
    assert "that fills 4" in html
    assert html.count("<tr") == 5


def test_a_sample_limits_the_entities():
    found = kgml.complete(kgml.example("books"), "books:genre", best=1, sample=30)
    assert found.model.parts[0].run.entities == len(found.asked) == 30


def test_a_note_says_if_the_predicate_applies_to_none(caplog):
    found = kgml.complete(kgml.example("books"), "books:genre", entities=["books:abara"])
    assert not len(found)
    assert "applies to none" in caplog.text and "best" not in caplog.text
