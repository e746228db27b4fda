"""A model as text, DOT and SVG."""

import re
import shutil
import subprocess
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kgml._util.text import columns, visible, width, wrap
from kgml.conditions import AnyOf, AtLeast, Member, Under
from kgml.export.dot import to_dot
from kgml.export.html import model_html
from kgml.export.svg import to_svg
from kgml.export.text import to_text
from kgml.messages import KgmlError
from kgml.models.learned import Run
from kgml.models.trees import Branch, Forest, Node
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import TYPE
from tests.graphs import EX, model_of
from tests.needs import need
from tests.shown import MARKUP, awkward_model, chain, has_value, model_showing, question

SPELLED_OUT = r"a\x1b[2Jb\x07c\nd\u202ee\x00f"


def words_in(svg):
    texts = ElementTree.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")
    return " ".join(text.text for text in texts)


def test_a_tree_reads_as_if_and_else_if():
    a, b, c = (has_value(EX + name) for name in "abc")
    nodes = [
        Node((7, 7), (Branch(a, 1), Branch(None, 2))),
        Node((3, 3), (Branch(b, 3), Branch(None, 4))),
        Node((4, 4), (Branch(c, 5), Branch(None, 6))),
        *map(Node, [(3, 0), (0, 3), (1, 3), (3, 1)]),
    ]
    assert to_text(model_showing(nodes, titles={EX + "c": "Sweden"})).splitlines() == [
        "A tree of 4 leaves for 2 classes, learned from 10 entities",
        "├─ if ex:p is ex:a",
        "│  ├─ if ex:p is ex:b → no 80% (3 of 3)",
        "│  └─ otherwise → yes 80% (3 of 3)",
        "├─ else if ex:p is Sweden (ex:c) → yes 67% (3 of 4)",
        "└─ otherwise → no 67% (3 of 4)",
        "",
        "ex:  http://example.org/",
    ]


def test_a_single_leaf_names_the_runner_up():
    model = model_showing([Node((2, 5, 3))], labels="abc")
    assert "└─ always → b 46% (5 of 10; 3 are c)" in to_text(model)
    assert "always b 46% (5 of 10)" in words_in(to_svg(model))


def test_a_long_any_of_says_its_path_once_and_wraps():
    model = question(AnyOf(tuple(has_value(f"{EX}value{i}") for i in range(40))))
    text = to_text(model, line_width=60)
    assert text.count("ex:p is") == 1
    assert re.findall(r"ex:value(\d+)", text) == [str(i) for i in range(40)]
    assert max(map(width, text.splitlines())) <= 60


def test_counts_of_two_classes_do_not_read_as_one_count():
    members = (AtLeast(2, (Step(EX + "p"),), Member(TYPE, Under(EX + name))) for name in "AB")
    assert to_text(question(AnyOf(tuple(members)))).count("has at least 2") == 2


def test_colour_adds_nothing_else():
    model = chain(30, goes_on=True)
    coloured = to_text(model, colour=True)
    assert coloured != to_text(model) == re.sub("\x1b\\[[0-9;]+m", "", coloured)


@pytest.mark.parametrize("goes_on", [True, False])
def test_a_chain_of_1500_leaves_stays_narrow_and_whole(goes_on):
    model = chain(1500, goes_on)
    text, svg = to_text(model), to_svg(model)
    assert max(map(width, text.splitlines())) <= 100
    assert int(ElementTree.fromstring(svg).get("width")) < 800
    for shown in text, words_in(svg), to_dot(model):
        assert len(set(re.findall(r"ex:v\d+", shown))) == 1499
        assert shown.count("(2 of 2)") == 1500
    assert re.findall(r"see part (\d+)", text) == re.findall(r"^Part (\d+)", text, re.M)


def test_text_from_the_graph_stays_text():
    model = awkward_model()
    for shown in to_text(model), words_in(to_svg(model)):
        assert MARKUP in shown
        assert SPELLED_OUT in shown
        assert visible(shown, but="\n") == shown


def test_graphviz_draws_the_text_as_it_is():
    need(shutil.which("dot"), "Graphviz is not installed")
    drawn = subprocess.run(
        ["dot", "-Tsvg"], input=to_dot(awkward_model()).encode(), capture_output=True, check=True
    )
    assert not drawn.stderr
    assert MARKUP in words_in(drawn.stdout)
    assert SPELLED_OUT in words_in(drawn.stdout)


def test_dot_numbers_the_branches_of_a_many_way_split():
    branches = (Branch(has_value(EX + "a"), 1), Branch(has_value(EX + "b"), 2), Branch(None, 3))
    dot = to_dot(model_showing([Node((2, 1), branches), Node((1, 0)), Node((0, 1)), Node((1, 0))]))
    edges = re.findall(r'n0 -> n(\d) \[label="(.*)\\l"', dot)
    assert edges == [("1", "1. ex:p is ex:a"), ("2", "2. ex:p is ex:b"), ("3", "otherwise")]


def test_a_small_weighted_sum_is_shown_whole():
    conditions = tuple(has_value(EX + name) for name in "abc")
    weights = np.array([[5.0, 1, 1], [0, -3, 1], [6, 0, 0]])
    weighted = WeightedSum(conditions, weights, np.array([0.0, -1, -2]), temperature=2)
    model = model_of(("x", "y", "<z>"), weighted, Names({"ex": EX}), run=Run("bayes"))
    assert to_text(model).split("\n\n")[1:4] == [
        "x\n   +0.50  to start with\n   +3.00  ex:p is ex:c\n   +2.00  ex:p is ex:a",
        "y\n   +0.00  to start with\n   -1.50  ex:p is ex:b\n             also +0.50 <z>",
        "<z>\n   -0.50  to start with",
    ]
    page = " ".join(re.sub("<[^>]*>", "", model_html(model)).split())
    assert "y +0.00 to start with -1.50 ex:p is ex:b also +0.50 &lt;z&gt;" in page


def test_other_models_show_their_evidence_and_are_not_drawn():
    conditions = tuple(has_value(f"{EX}a{i or ''}") for i in range(201))
    weights = np.array([[2.0, 0.5], *([0, i / 200] for i in range(1, 201))])
    weighted = WeightedSum(conditions, weights, np.zeros(2))
    model = model_of(("no", "yes"), weighted, Names({"ex": EX}), run=Run("bayes"))
    assert "no\n  +1.500  ex:p is ex:a\n\nyes\n  +1.000  ex:p is ex:a200\n" in to_text(model)
    assert to_text(model).count("ex:p is") == 6
    forest = Forest((question(conditions[0]).predictor,) * 2)
    text = to_text(model_of(("no", "yes"), forest, model.names, run=Run("forest")))
    assert re.search(
        r"A forest of 2 trees for 2 classes\n.*\nyes\n +\+0\.\d+  ex:p is ex:a\n", text, re.S
    )
    for draw in to_dot, to_svg:
        with pytest.raises(KgmlError, match="Only a single tree can be drawn"):
            draw(model)


@given(st.text(), st.integers(2, 30))
def test_wrapping_loses_nothing_and_fits(text, room):
    lines = wrap(visible(text), room)
    assert "".join(lines).replace(" ", "") == visible(text).replace(" ", "")
    assert max(map(width, lines)) <= room


def test_wide_letters_line_up():
    assert columns([["日本", "1"], ["e\u0301", "22"]], "<>") == ["日本   1", "e\u0301     22"]
