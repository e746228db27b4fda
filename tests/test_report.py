"""The HTML report, as markup and in a real browser."""

import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from urllib.parse import unquote
from xml.etree import ElementTree

import numpy as np
import pytest
from jinja2 import UndefinedError

import kgml
from kgml._util.html import render
from kgml.export.html import model_html
from kgml.messages import Note, Topic
from kgml.report import evaluation_curve, evaluation_report, model_report
from tests.graphs import source_of
from tests.needs import need
from tests.shown import CONTROLS, MARKUP, SCRIPTS, awkward_model, chain, noisy_task

NEAR = kgml.FeatureSettings(depth=1)

# The report allows no script, so a page around it takes the measurements.
HARNESS = """<meta charset="utf-8"><body><script>
function measure(frame) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const sticksOut = (inner, outer) =>
    inner.getBoundingClientRect().right > outer.getBoundingClientRect().right + 1;
  const inBoxes = all("rect[rx]").filter(box => sticksOut(box.nextElementSibling, box));
  document.body.textContent = "MEASURED" + encodeURIComponent(JSON.stringify({
    headings: all("h2").map(each => each.textContent),
    rules: all(".rules tbody tr").length,
    curves: all(".chart polyline").length,
    links: [...new Set(all("a").map(each => each.getAttribute("href").slice(0, 2)))].sort(),
    active: all("script, img, iframe, link, object").length,
    fetched: frame.contentWindow.performance.getEntriesByType("resource").length,
    styled: frame.contentWindow.getComputedStyle(page.body).maxWidth,
    sideways: page.documentElement.scrollWidth > page.documentElement.clientWidth,
    clipped: all("svg text").filter(text => sticksOut(text, text.closest("svg"))).length,
    spilled: inBoxes.length,
    text: page.body.innerText,
  })) + "END";
}
</script><iframe width="%d" height="800" onload="measure(this)" srcdoc="%s"></iframe>"""


def in_chromium(page, window, folder):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    need(browser, "Chromium is not installed")
    (folder / "harness.html").write_text(HARNESS % (window, html.escape(page)), encoding="utf-8")
    flags = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync --dump-dom"
    flags += " --disable-background-networking --disable-component-update"
    flags += " --no-sandbox" * (hasattr(os, "geteuid") and os.geteuid() == 0)
    command = [browser, *flags.split(), f"--user-data-dir={folder / 'profile'}"]
    shown = subprocess.run(
        [*command, (folder / "harness.html").as_uri()], capture_output=True, text=True, timeout=120
    )
    return json.loads(unquote(re.search(r"MEASURED(%7B.*)END", shown.stdout)[1]))


@pytest.mark.parametrize(("leaves", "window"), [(3, 400), (60, 1200)])
def test_the_page_in_a_browser(leaves, window, tmp_path):
    source, task = noisy_task((*SCRIPTS[:2], MARKUP) if leaves == 3 else SCRIPTS)
    criterion = "description" if leaves == 3 else "gain"
    learner = kgml.DecisionTree(criterion=criterion, pruning="none", max_leaves=leaves)
    model = kgml.learn(source, task, learner, NEAR)
    seen = in_chromium(model_report(model, source, task, learner, NEAR), window, tmp_path)
    text = seen.pop("text")
    assert seen == {
        "headings": [
            *("Data", "Left out", "Leaks", "Scores", "Calibration", "Overfitting"),
            *("Tree", "Rules", "Prefixes"),
        ],
        "rules": len(kgml.rules(model)),
        "curves": 3,
        "links": ["#s", "ht"],  # and none of the graph's javascript: IRIs
        "active": 0,
        "fetched": 0,
        "styled": "1100px",
        "sideways": False,
        "clipped": 0,
        "spilled": 0,
    }
    assert leaves - 2 <= model.predictor.leaves <= leaves
    assert all(each in text for each in (MARKUP, "Confusion matrix", *model.labels))


def section(page, heading):
    return re.search(f"<h2>{re.escape(heading)}</h2>(.*?)</section>", page, re.S)[1]


def test_a_report_tells_what_was_left_out_what_leaked_and_the_evidence():
    turtle = "".join(
        f":e{i} :kind :k{i % 2}; :twin :k{i % 2}; :p :v{i % 2 if i % 5 else 2} ." for i in range(60)
    )
    source = source_of(turtle + ":both :kind :k0, :k1 .")
    task = kgml.make_task(source, target="ex:kind")
    learners = {name: name for name in ("tree", "bayes")}
    evaluation = kgml.evaluate(source, task, learners, NEAR, folds=3)
    page = evaluation_report(evaluation, source, task, learners, NEAR)
    assert "1 that have several" in section(page, "Left out")
    assert "twin" in section(page, "Leaks")
    assert 'href="http://example.org/v1"' in section(page, "Evidence (bayes)")
    assert 'href="http://example.org/e1"' in section(page, "Rules")
    assert f"{evaluation['bayes'].accuracy:.3f}" in section(page, "Scores")


def test_the_tree_shown_has_the_grids_choice_and_never_saw_the_test_set():
    source, whole = noisy_task()
    test = kgml.make_task(
        source, labels={f"<{whole.entities[i]}>": whole.labels[i] for i in range(50)}
    )
    evaluation = kgml.evaluate(source, whole, "tree", NEAR, test=test, grid={"max_depth": [1]})
    page = evaluation_report(evaluation, source, whole, {"tree": "tree"}, NEAR)
    assert "A tree of 2 leaves for 3 classes, learned from 350 entities" in page
    assert "are means" not in page  # there is one tree, and the scores are its own
    curve = evaluation_curve(evaluation, source, whole, "tree", NEAR)
    assert (curve.trained_on + curve.held_back, curve.points[-1].leaves) == (350, 2)


def test_a_note_is_filed_by_its_topic_whatever_words_it_holds():
    source, task = noisy_task(entities=40)
    notes = {
        "Left out": Note("Skipped the column --keep.", topic=Topic.LEFT_OUT),
        "Cautions": Note("The label --exclude gives the label away."),
        "Leaks": Note("This one names no option.", topic=Topic.LEAK),
    }
    task = replace(task, notes=tuple(notes.values()))
    model = kgml.learn(source, task, "bayes", NEAR)
    page = model_report(model, source, task, for_shell=True)
    for heading in notes:
        assert [n for n in notes.values() if n in section(page, heading)] == [notes[heading]]


def test_the_model_the_curve_and_the_folds_each_have_their_own_tree():
    source, task = noisy_task()
    learners = {"bayes": "bayes", "full": kgml.DecisionTree(criterion="gain", pruning="none")}
    evaluation = kgml.evaluate(source, task, learners, NEAR, folds=3)
    page = evaluation_report(evaluation, source, task, learners, NEAR)
    curve = kgml.development_curve(source, task, learners["full"], NEAR)
    leaves = kgml.learn(source, task, learners["full"], NEAR).predictor.leaves
    assert len({leaves, curve.chosen.leaves, evaluation["full"].leaves}) == 3
    scores, overfitting, tree = (
        " ".join(section(page, heading).split())
        for heading in ("Scores", "Overfitting", "Tree (full)")
    )
    assert "learner full grew a separate tree on 300 entities" in overfitting
    assert f"that tree after pruning: {curve.chosen.leaves} leaves" in overfitting
    assert f"A tree of {leaves} leaves for 3 classes, learned from 400 entities" in tree
    assert "not of this one" in tree
    for told in overfitting, " ".join(str(curve).split()):
        assert "It is not the model" in told
    for told in scores, repr(evaluation):
        assert "leaves and conditions are means" in told


def test_the_reliability_diagram_puts_each_bin_where_its_axes_say():
    source, task = noisy_task()
    learner = kgml.NaiveBayes(calibrated=False)  # so that its claims vary
    evaluation = kgml.evaluate(source, task, learner, NEAR, folds=3)
    drawn = section(evaluation_report(evaluation, source, task, learner, NEAR), "Calibration")
    svg = ElementTree.fromstring(re.search("<svg.*</svg>", drawn, re.S)[0])
    ticks = [text for text in svg.iter("text") if text.text[0].isdigit()]

    def read(axis):
        own = [tick for tick in ticks if ("dy" in tick.attrib) == (axis == "y")]
        scale = np.polyfit([float(t.get(axis)) for t in own], [float(t.text) for t in own], 1)
        return np.polyval(scale, [float(dot.get(f"c{axis}")) for dot in svg.iter("circle")])

    bins = evaluation["bayes"].calibration
    assert len(bins) > 3
    assert read("x") == pytest.approx([each.claimed for each in bins], abs=0.001)
    assert read("y") == pytest.approx([each.right for each in bins], abs=0.001)


def test_three_entities_are_enough_for_a_page():
    source = source_of(":a :kind 1; :p :x . :b :kind 1; :p :x . :c :kind 2 .")
    task = kgml.make_task(source, target="ex:kind")
    page = model_report(kgml.learn(source, task), source, task)
    assert "3-fold" in page
    assert "Overfitting" not in page


def test_fragments_for_a_notebook():
    source, task = noisy_task((MARKUP, "b", "c"), entities=60)
    fragments = [
        model_html(awkward_model()),
        model_html(kgml.learn(source, task, "bayes", NEAR)),
        kgml.evaluate(source, task, "tree", NEAR, folds=2)._repr_html_(),
    ]
    for fragment in fragments:
        assert fragment.startswith('<div class="kgml">')
        assert "&lt;script&gt;" in fragment
        assert "<script" not in fragment
    assert model_html(chain(500, goes_on=True)).count("(2 of 2)") == 500
    assert "no reasons" in model_html(kgml.learn(source, task, "svm", NEAR))


def test_every_display_keeps_text_as_text_and_spells_out_controls():
    source, task = noisy_task((MARKUP, CONTROLS, "c"), entities=60)
    learners = {MARKUP + CONTROLS: "c45", "bayes": "bayes"}
    evaluation = kgml.evaluate(source, task, learners, NEAR, folds=2)
    model = kgml.learn(source, task, "id3", NEAR)
    displayed = [task, model, evaluation, kgml.predict(model, source, task.entities)]
    displayed.append(kgml.describe(source_of(':a :p "<script>alert(1)\\u001b[2J" .')))
    pages = [each._repr_html_() for each in displayed]
    for page in (*pages, evaluation_report(evaluation, source, task, learners, NEAR)):
        assert "&lt;script&gt;" in page
        assert "[2J" in page
        assert not re.search('<script|<img|href="javascript|[\x00\x07\x1b\u202e]', page)


def test_a_template_that_lacks_a_value_fails():
    with pytest.raises(UndefinedError, match="summary"):
        render("notebook/table.html", rows=[["a"]], more="")
