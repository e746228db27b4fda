"""What a reader sees in a narrow terminal, and on the pages of values and text."""

import re
import sys
from contextvars import copy_context
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgml
from kgml._util.text import TABLE_ROOM, columns, hanging, width
from kgml.cli import main
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.conditions.wording import describe, describe_reason
from kgml.rdf.names import Names
from kgml.rdf.paths import Step

BOOKS, LIVES, PAINTERS, NOTES = map(kgml.example, ("books", "lives", "painters", "painters-text"))
EXTRACT = f"extract {PAINTERS} --text {NOTES} --target art:birthPlace"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for name, source, task in (
        ("genre", BOOKS, {"target": "books:genre", "kind": "values"}),
        ("born", LIVES, {"target": "lives:born"}),
    ):
        kgml.learn(source, kgml.make_task(source, **task)).save(folder / f"{name}.ttl")
    (folder / "towns.csv").write_text("town\nGullhaven\nAtlantis\n")
    return folder


@pytest.fixture
def run(folder, capsys, monkeypatch):
    """On a terminal of so many columns, or else into a pipe."""
    monkeypatch.chdir(folder)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)

    def run(command, room=None):
        monkeypatch.setattr(sys.stdout, "isatty", lambda: bool(room))
        monkeypatch.setenv("COLUMNS", str(room or 100))
        assert main(command.split()) == 0
        return re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out)

    return run


@pytest.mark.parametrize(
    "command",
    [
        "export genre.ttl --to text",
        "export born.ttl --to text",
        "rules genre.ttl",
        "rules born.ttl",
        f"complete {BOOKS} --model genre.ttl --explain --to text",
        f"predict born.ttl {LIVES} --class lives:Man --sample 3 --explain --to text",
        f"evaluate {kgml.example('zoo')} --target zoo:kind --folds 2 --learner bayes",
    ],
    ids=lambda command: "-".join(command.split()[:2]).partition("/")[0],
)
def test_a_narrow_terminal_gets_every_word_within_its_width(run, command):
    narrow, wide = run(command, 50), run(command)
    assert max(map(width, narrow.splitlines())) <= 50 < max(map(width, wide.splitlines()))
    assert set(re.findall(r"[\w.%]+", narrow)) == set(re.findall(r"[\w.%]+", wide))


def test_a_terminal_gets_a_list_and_a_program_the_table(run):
    command = f"complete {BOOKS} --model genre.ttl"
    table, listed = run(command), run(command, 80)
    assert table.startswith("subject\tpredicate\tobject\tprobability\treason\n")
    assert table == run(f"{command} --to tsv", 80) == run(f"{command} -o -", 80)
    assert re.search(r"^ *\d+%  books:dunn6 books:genre books:romance\n {8}\w", listed, re.M)
    assert len(re.findall(r"^ *>?\d+%  ", listed, re.M)) == table.count("\n") - 1
    linking = f"link towns.csv {PAINTERS} --column town"
    assert run(linking, 80) == "   1  Gullhaven → art:Gullhaven\n   2  Atlantis → (nothing)\n"
    assert run(linking).startswith("town,entity\n")
    assert main([*command.split(), "--to", "text", "-o", "new.ttl"]) != 0


def test_the_page_of_an_extraction_has_its_sentences_and_its_model(run, folder):
    header, first, *_ = (row.split("\t") for row in run(f"{EXTRACT} --report t.html").splitlines())
    page = (folder / "t.html").read_text(encoding="utf-8")
    assert f"sentence: {first[header.index('sentence')]}" in page
    assert "to start with" in page and "stand for any mention" in page


def test_the_page_of_values_has_its_rules_and_a_tree_for_small_screens(run, folder):
    run(f"complete {BOOKS} --model genre.ttl --report v.html")
    page = (folder / "v.html").read_text(encoding="utf-8")
    assert "?x books:genre ?y, if " in page
    assert page.count("<br>→") == int(re.search(r"A tree of (\d+) leaves", page)[1])


def test_a_faint_share_is_told_without_its_figure():
    names, path = Names({"ex": "urn:ex:"}), (Step("urn:ex:p"), Step("urn:ex:q"))
    vote, walk = (
        OfCandidate(measure, path, Fraction(1, 20_000))
        for measure in (Measure.SIMILAR, Measure.CHANCE)
    )
    assert describe_reason(vote, names) == "some similar entity has it"
    assert describe_reason(walk, names) == "ex:p/ex:q leads to it"
    assert "0.005%" in describe(vote, names)  # a tree states its own threshold


def test_a_long_path_breaks_between_its_steps():
    assert hanging("if ex:birthPlace/^ex:country/ex:name", 20, 2) == [
        "if ex:birthPlace/",
        "  ^ex:country/",
        "  ex:name",
    ]


def test_a_name_that_has_no_room_stays_beside_the_guides_of_its_tree():
    line = "\x1b[2m│  │  \x1b[0m   ex:" + "long" * 10
    assert hanging(line, 30) == [line]


@given(
    st.lists(st.lists(st.text("ab", min_size=1, max_size=9), min_size=6, max_size=6), min_size=1),
    st.integers(20, 70),
)
def test_a_folded_table_fits_and_keeps_each_cell_in_its_row(rows, room):
    token = TABLE_ROOM.set(room)
    lines = columns(rows, "<>>>>>")
    TABLE_ROOM.reset(token)
    assert max(map(len, lines)) <= room
    blocks = [block.split("\n") for block in "\n".join(lines).split("\n\n")]
    for row, *parts in zip(rows, *blocks, strict=True):
        assert [cell for part in parts for cell in part.split()[1:]] == row[1:]
        assert {part.split()[0] for part in parts} == {row[0]}


def test_a_long_first_column_is_wrapped_and_keeps_its_figures_beside_it():
    rows = [("predicate", "have it", "each"), ("general classification of race (P2321)", "8%", "1")]
    (narrow := copy_context()).run(TABLE_ROOM.set, 44)
    assert narrow.run(columns, rows, "<>>") == [
        "predicate               have it  each",
        "general classification       8%     1",
        "of race (P2321)",
    ]
