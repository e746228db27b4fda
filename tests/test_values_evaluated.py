"""Evaluating values: what is held out, and how much of the score comes from twins."""

import json
import random

import numpy as np
import pytest

import kgml
from kgml.cli import main
from kgml.evaluation.values.held_out import share_of
from kgml.evaluation.values.twins import twins_of
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import OWL, RDF, RDFS
from kgml.truth.nodes import Nodes
from tests.test_values import EX, GENRE, graph_of, held_out, library

NOISE = library(writers=30, loyalty=0)
GENRES = [triple for triple in NOISE if triple[1] == "genre"]


def twins(triples, target=Step(GENRE)):  # noqa: B008
    source = graph_of(triples)
    return set(twins_of(source, Nodes(source).network(lambda p: True), {}, [target])[target])


def test_twins_are_declared_evident_or_of_the_same_name():
    def copied(predicate, some, turned=False):
        """With as many links again that are not the target's, if it has only some."""
        pairs = [(s, o) for s, _, o in GENRES[:some]] + [(s, "x") for s, *_ in GENRES[: some or 0]]
        return [(o, predicate, s) if turned else (s, predicate, o) for s, o in pairs]

    other = "http://example.org/property/genre"
    graph = [*NOISE, *copied("style", None), *copied("genreOf", None, True), *copied(other, 3)]
    graph += [*copied("likes", 50), *copied("kind", 2), *copied("kindOf", 2, True)]
    evident = {Step(EX + "style"), Step(EX + "genreOf", True), Step(other)}
    assert twins(graph) == evident
    assert twins(graph, Step(GENRE, True)) == {step.reversed for step in evident}
    graph += [("kind", RDFS + "subPropertyOf", "genre"), ("genre", OWL + "inverseOf", "kindOf")]
    assert twins(graph) == evident | {Step(EX + "kind"), Step(EX + "kindOf", True)}


def test_a_symmetric_predicate_is_its_own_twin():
    one_way, spouse = [(f"a{i}", "spouse", f"b{i}") for i in range(20)], Step(EX + "spouse")
    back = [triple[::-1] for triple in one_way]
    assert twins(one_way + back[:1], spouse) == set()
    assert twins(one_way + back[:10], spouse) == {spouse.reversed}
    declared = ("spouse", RDF + "type", OWL + "SymmetricProperty")
    assert twins([*one_way, *back[:1], declared], spouse) == {spouse.reversed}


def test_the_score_is_parted_between_twins_and_the_rest(tmp_path, capsys):
    kept, hidden = held_out(NOISE)
    copies = [(o, "genreOf", s) for s, _, o in GENRES[::2]]
    source = graph_of(kept + copies)
    task = kgml.make_task(source, target="ex:genre", kind="values")
    found = kgml.evaluate(source, task, test=graph_of(hidden))
    assert (found.twins.steps, found.twins.values, found.tested) == (("^ex:genreOf",), 24, 48)
    assert found.twins.mrr["tree"] == 0.5 and found.mrr_of_rest("tree") < 0.45
    assert found["tree"].mrr == pytest.approx(0.5 + found.mrr_of_rest("tree") / 2)
    assert "still states 24 of them (50%): ^ex:genreOf." in str(found)
    # A twin's link that is held out too states nothing.
    found = kgml.evaluate(source, task, test=graph_of(hidden + copies[::5]))
    assert found.twins.values == 0 and "No twin" in str(found) and found["tree"].mrr < 0.45

    lines = (" ".join(f"<{EX}{term}>" for term in triple) + " ." for triple in NOISE + copies)
    (path := tmp_path / "g.nt").write_text("\n".join(lines))
    assert main(["evaluate", str(path), "--target", GENRE, "--as", "values", "--json"]) == 0
    tree, _ = map(json.loads, capsys.readouterr().out.splitlines())
    assert {"mrr", "hits_at_1", "hits_at_10", "leaves", "conditions"} < tree.keys()
    assert tree["mrr_from_twins"] == pytest.approx(tree["twinned"] / tree["tested"])
    assert tree["twinned"] and len(tree["twins"]) == 1


@pytest.mark.parametrize("seed", range(3))
def test_one_predicate_s_hold_out_has_whole_entities_and_single_triples(seed):
    draw = random.Random(seed)
    triples = [(f"e{i}", "genre", f"g{j}") for i in range(200) for j in draw.sample(range(30), 4)]
    source = graph_of(triples + [("hub", "genre", f"g{j}") for j in range(40)])
    nodes, task = Nodes(source), kgml.make_task(source, target="ex:genre", kind="values")
    network = nodes.network(lambda predicate: True)
    held = share_of(nodes, network, task, nodes.find(task.entities), 10, seed)
    subjects, objects = map(nodes.find, held[GENRE])
    assert len({*zip(subjects, objects, strict=True)}) == len(subjects) == 84
    rest = network.without(Step(GENRE), subjects, objects).degrees(Step(GENRE))
    assert 36 <= np.sum(rest[subjects] == 0) <= 48 and rest[nodes.find([EX + "hub"])] > 0


def test_the_majority_may_be_among_the_learners_of_a_report():
    source = graph_of((f"x{i}", p, f"{p}{i % 4}") for i in range(24) for p in ("by", "genre"))
    task, learners = kgml.make_task(source, target="ex:genre", kind="values"), ["tree", "majority"]
    evaluation = kgml.evaluate(source, task, learners)
    assert "most common" in kgml.evaluation_report(evaluation, source, task, learners)
    with pytest.raises(kgml.KgmlError, match="beside the majority"):
        kgml.evaluation_report(evaluation, source, task, "majority")
