"""Auditing: wrong triples and labels come first, each judged with itself hidden."""

import csv
import random
from functools import cache
from pathlib import Path
from shutil import copy

import pytest
import rdflib

import kgml
from kgml.auditing.values import reading
from kgml.auditing.values.rounds import Rounds
from kgml.cli import main
from kgml.rdf.ntriples import to_ntriples
from kgml.rdf.paths import Step
from kgml.rdf.vocabulary import KGML, OWL, RDF, RDFS
from kgml.truth.nodes import Nodes
from tests.servers import oxigraph
from tests.test_values import BOOKS, EX, GENRE, B, graph_of, learned, library, tangle

ZOO = str(kgml.example("zoo"))
CLEAN = library(writers=24, loyalty=1)
GENRES = {subject: value for subject, predicate, value in CLEAN if predicate == "genre"}
WRONG = {
    book: next(genre for genre in sorted(set(GENRES.values())) if genre != GENRES[book])
    for book in ("b1-3", "b7-0", "b12-5", "b20-7")
}
PLANTED = [(s, p, WRONG.get(s, o) if p == "genre" else o) for s, p, o in CLEAN]


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@cache
def model(learner="tree"):
    return learned(graph_of(PLANTED), learner)


def judge(triples, asked=None, learner="tree"):
    """The findings by subject and object, in their order."""
    found = kgml.audit(graph_of(triples), model=model(learner), triples=asked and graph_of(asked))
    return {(each.subject.removeprefix(EX), each.object.removeprefix(EX)): each for each in found}


@pytest.mark.parametrize("learner", ["tree", "bayes", "boosted"])
def test_planted_errors_come_first_with_the_right_value(learner):
    found = judge(PLANTED, learner=learner)
    assert len(found) == len(GENRES) and set(list(found)[:4]) == set(WRONG.items())
    for (book, genre), each in found.items():
        assert each.expected == EX + GENRES[book]
        assert (each.probability < 0.1) if book in WRONG else (each.probability > 0.8)
        assert (f"expected ex:{GENRES[book]} " in each.reason) == (genre != GENRES[book])


def test_a_finding_depends_on_neither_the_batch_nor_the_order():
    whole, shuffled = judge(PLANTED), random.Random(0).sample(PLANTED, len(PLANTED))
    assert list(judge(shuffled).items()) == list(whole.items())
    stated, new = ("b1-3", "genre", WRONG["b1-3"]), ("b1-3", "genre", "town1")
    crowd = [("b1-3", "genre", f"w{i}") for i in range(24)]
    together = judge(PLANTED, [stated, new, *crowd])
    assert together[stated[::2]] == whole[stated[::2]]
    assert together[new[::2]] == judge(PLANTED, [new])[new[::2]]


def test_a_triple_does_not_vouch_for_itself():
    """Not by being there, nor through a twin or a reified statement."""
    claim = ("b2-2", "genre", WRONG["b1-3"] if GENRES["b2-2"] != WRONG["b1-3"] else GENRES["b1-3"])
    restated = [("twin", OWL + "sameAs", "b2-2"), ("twin", "author", "w2"), ("twin", *claim[1:])]
    parts = ("subject", "predicate", "object")
    restated += [("said", RDF + part, term) for part, term in zip(parts, claim, strict=True)]
    for more in [], [claim], restated, [claim, *restated]:
        (each,) = judge(PLANTED + more, [claim]).values()
        assert each.probability < 0.1 and each.reason.startswith(("no tested path", "paths barely"))


@pytest.mark.parametrize("seed", range(4))
def test_a_round_keeps_a_triple_s_reverse_and_its_value_s_other_holders(seed):
    draw = random.Random(seed)
    pairs = {(f"n{draw.randrange(60)}", f"n{draw.randrange(60)}") for _ in range(300)}
    triples = [(a, "p", b) for pair in pairs for a, b in (pair, pair[::-1])]
    rounds = Rounds(Nodes(graph_of(triples)).network(lambda predicate: True), Step(EX + "p"))
    assert (rounds.of(rounds.value, rounds.entity) != rounds.number).all()
    assert len(set(zip(rounds.value, rounds.number, strict=True))) == len(rounds.value)


def test_many_values_and_rare_values_are_not_doubted_for_that():
    rare = [(f"r{i}", *link) for i in range(3) for link in (("author", "w99"), ("genre", "rare"))]
    many = [(f"m{i}", "genre", f"x{j}") for i in range(3) for j in range(200)]
    many += [(f"m{i}", "author", "w98") for i in range(3)]
    found = judge(PLANTED + rare + many)
    assert set(list(found)[:4]) == set(WRONG.items())
    assert min(each.probability for key, each in found.items() if key[0][0] in "rm") > 0.5


def test_values_that_no_path_reaches_are_graded():
    lone = [("lone", "publisher", "p1"), ("lone", "author", "newcomer")]
    common = max(GENRES.values(), key=list(GENRES.values()).count)
    asked = [("lone", "genre", value) for value in (common, "town1", "lone", "nowhere")]
    found = judge(PLANTED + lone, [*asked, ("town1", "genre", common)])
    assert all(0 < each.probability < 1 for each in found.values())
    assert list(found)[-1] == ("lone", common)
    assert "the object is the ex:livesIn of something" in found["lone", "town1"].reason
    assert found["lone", "lone"].reason == "it links an entity to itself"
    assert found["lone", "nowhere"].reason == "the graph says nothing of the object"


def test_both_directions_judge_a_triple_together():
    source = graph_of(triple for triple in PLANTED if triple[1] in ("author", "genre"))
    both = learned(source, target="*")
    sides = [
        {each[:3]: each for each in kgml.audit(source, model=kgml.ValuesModel((part,)))}
        for part in both.parts
        if part.target.predicate == GENRE
    ]
    found = [each for each in kgml.audit(source, model=both) if each.predicate == GENRE]
    assert {each.subject for each in found[:4]} == {EX + book for book in WRONG}
    assert len(found) == len(GENRES) and found[0].expected == sides[0][found[0][:3]].expected
    for each in found:
        low, high = sorted(side[each[:3]].probability for side in sides)
        assert low < each.probability < high


@pytest.mark.parametrize("seed", range(2))
def test_any_graph_gets_a_probability_for_each_triple_between_iris(seed):
    source = tangle(seed)
    found = kgml.audit(source, "ex:p", kind="values")
    stated = {t for t in source.graph if all(map(str.startswith, t, (EX, EX + "p", EX)))}
    assert {each[:3] for each in found} == stated and len(found) == len(stated)
    assert all(0 < each.probability < 1 and each.reason for each in found)


def test_a_type_that_another_implies_is_as_certain():
    typed = [(s, RDF + "type" if p == "genre" else p, o) for s, p, o in PLANTED]
    source = graph_of([*typed, *((g, RDFS + "subClassOf", "Book") for g in set(GENRES.values()))])
    types = learned(source, target="rdf:type")
    found = kgml.audit(source, model=types).findings
    assert {each.subject for each in found[:4]} == {EX + book for book in WRONG}
    (implied,) = kgml.audit(source, model=types, triples=graph_of([("b0-0", RDF + "type", "Book")]))
    assert implied.probability == 1


def test_a_class_narrows_the_audit_and_changes_no_finding():
    source = graph_of([*PLANTED, *((f"b1-{i}", RDF + "type", "Novel") for i in range(8))])
    some = kgml.audit(source, model=model(), of_class="ex:Novel").findings
    assert len(some) == 8 and set(some) <= set(kgml.audit(source, model=model()))


def test_explanations_never_show_the_hidden_triple():
    found = kgml.audit(graph_of(PLANTED), model=model()).first(20)
    for each, explanation in zip(found, found.explain(), strict=True):
        shown = {triple for reason in explanation.reasons for triple in reason.triples}
        assert explanation.label == each.expected and each[:3] not in shown
        assert (GENRE, each.expected) in {triple[1:] for triple in shown}


def test_an_endpoint_is_judged_as_its_file_is_and_not_read_whole(tmp_path, monkeypatch):
    chain = [("b0-0", "edition", "_:a"), ("_:a", "next", "_:b"), ("_:b", "publisher", "p1")]
    chain += [(f"stranger{i}", "next", f"stranger{i + 1}") for i in range(50)]
    (file := tmp_path / "g.nt").write_bytes(to_ntriples(graph_of(PLANTED + chain).graph))
    claims = graph_of([("b1-1", "genre", "g3"), ("b1-1", "genre", "town1"), ("new", "genre", "g3")])
    with oxigraph([str(file)]) as url:
        for triples in None, claims:
            source = kgml.open_source(url)
            found, expected = (
                kgml.audit(s, model=model(), triples=triples) for s in (source, file)
            )
            assert found.findings == expected.findings
            assert not any("stranger" in subject for subject, _, _ in source.graph)
        monkeypatch.setattr(reading, "MAX_TRIPLES", 100)
        with pytest.raises(kgml.KgmlError, match="has over 100"):
            kgml.audit(url, model=model())


def coloured(flipped=()):
    """Things whose label is their colour's, unless it is flipped."""
    triples = [(f"e{i}", "colour", f"c{i % 2}") for i in range(60)]
    triples += [(f"e{i}", "size", f"s{i % 7}") for i in range(60)]
    return triples, {f"ex:e{i}": "ab"[i % 2 ^ (i in flipped)] for i in range(60)}


@pytest.mark.parametrize("learner", ["tree", "bayes", "svm"])
def test_flipped_labels_come_first(learner):
    triples, labels = coloured({4, 9})
    found = kgml.audit(graph_of(triples), labels=labels, learner=learner).findings
    assert {(*each[:3], each.expected) for each in found[:2]} == {
        (EX + "e4", KGML + "givenLabel", "b", "a"),
        (EX + "e9", KGML + "givenLabel", "a", "b"),
    }
    assert found[1].probability < 0.5 < found[2].probability and len(found) == 60


def test_a_label_does_not_shape_the_model_that_judges_it():
    """An unpruned tree would learn the flipped label by heart."""
    chances = []
    for flipped in (), {4}:
        triples, labels = coloured(flipped)
        found = kgml.audit(graph_of(triples), labels=labels, learner="id3")
        chances += [each.probability for each in found if each.subject == EX + "e4"]
    assert chances[1] == pytest.approx(1 - chances[0]) and chances[1] < 0.5


def test_a_model_of_classes_judges_the_graph_s_labels_or_given_ones(caplog):
    triples, labels = coloured({4})
    source = graph_of(triples + [(e[3:], "kind", f'"{label}"') for e, label in labels.items()])
    own = kgml.learn(source, kgml.make_task(source, target="ex:kind", kind="classes"))
    first = kgml.audit(source, model=own).first(1)
    assert "slow to doubt" in caplog.text and "ex:colour" in first.findings[0].reason
    stated = rdflib.URIRef(EX + "e4"), rdflib.URIRef(EX + "kind"), rdflib.Literal("b")
    assert list(first.to_graph()) == [stated] and first.explain()[0].label == "a"
    asked = graph_of([("e0", "kind", f'"{label}"') for label in "abz"])
    for found in (
        kgml.audit(source, model=own, triples=asked),
        kgml.audit(source, "ex:kind", kind="classes", triples=asked),
    ):
        assert [each.object for each in found] == ["z", "b", "a"]


def test_a_second_label_is_judged_too():
    triples, labels = coloured()
    triples += [(e[3:], "kind", label) for e, label in [*labels.items(), ("ex:e4", "b")]]
    found = kgml.audit(graph_of(triples), "ex:kind", kind="classes").findings
    assert len(found) == 61 and found[0][:3] == (EX + "e4", EX + "kind", EX + "b")


def test_the_command_judges_a_table_s_column(tmp_path, capsys):
    rows = [f"{'red' if i % 2 else 'blue'},{i % 2 ^ (i == 7)}" for i in range(40)]
    (tmp_path / "t.csv").write_text("\n".join(["colour,ripe", *rows]))
    assert main(["audit", "t.csv", "--target", "ripe", "--first", "2", "-o", "out.csv"]) == 0
    first, second = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert first["object"] == "0" and first["reason"].startswith("expected 1 ")
    assert float(first["probability"]) < 0.5 < float(second["probability"])
    assert "Judged 40 triples" in capsys.readouterr().err
    assert main(["audit", "t.csv", "--target", "ripe", "--triples", "out.csv", "-o", "b.csv"]) == 0
    assert (tmp_path / "b.csv").read_text() == (tmp_path / "out.csv").read_text()


def test_the_command_prints_five_columns_and_writes_the_triples(capsys):
    assert main(["learn", BOOKS, "--target", "books:genre", "--as", "values", "-o", "m.ttl"]) == 0
    capsys.readouterr()
    assert main(["audit", BOOKS, "--model", "m.ttl"]) == 0
    header, *rows = (line.split("\t") for line in capsys.readouterr().out.splitlines())
    assert header == ["subject", "predicate", "object", "probability", "reason"]
    assert {row[0] for row in rows[:2]} == {B + "frost2", B + "khan4"} and len(rows) == 68
    assert main(["audit", BOOKS, "--model", "m.ttl", "--first", "2", "-o", "doubts.ttl"]) == 0
    written = rdflib.Graph().parse("doubts.ttl")
    assert {tuple(map(str, t)) for t in written if str(t[1]) == B + "genre"} == {
        tuple(row[:3]) for row in rows[:2]
    }
    assert main(["audit", BOOKS, "--model", "m.ttl", "--triples", "doubts.ttl", "--explain"]) == 0
    assert "books:khan1 books:genre books:history" in capsys.readouterr().out
    found = kgml.audit(BOOKS, model="m.ttl")
    found.first(5).save("five.csv")
    assert len(found) > 5 and found.first(5).summary == found.summary
    assert kgml.audit(BOOKS, model="m.ttl", triples="five.csv").findings == found.findings[:5]
    with pytest.raises(kgml.KgmlError, match="no triple to judge"):
        kgml.audit(BOOKS, model="m.ttl", triples=graph_of([("a", B + "genre", '"text"')]))
    assert list(found.to_frame()) == [*header, "expected"] and "<table" in found._repr_html_()


def test_python_writes_over_no_table_and_no_file_of_an_open_source():
    Path("t.csv").write_text(
        table := "entity,coat,kind\n" + "".join(f"e{i},c{i % 2},k{i % 2}\n" for i in range(20))
    )
    Path("g.nt").write_text(graph := "<urn:a> <urn:p> <urn:b> .\n")
    source = kgml.open_source(kgml.open_source("g.nt"), "t.csv")
    task = kgml.make_task(source, target="kind")
    for write in (
        lambda: kgml.audit("t.csv", "kind").save("t.csv"),
        lambda: kgml.write_features(source, task, "t.csv"),
        lambda: kgml.pull(source, task, "g.nt"),
    ):
        with pytest.raises(kgml.KgmlError, match="would be lost"):
            write()
    assert (Path("t.csv").read_text(), Path("g.nt").read_text()) == (table, graph)


@pytest.mark.parametrize("kind", ["classes", "values"])
def test_no_input_is_written_over(kind, capsys):
    copy(BOOKS, "books.ttl")
    with pytest.raises(kgml.KgmlError, match="would be lost"):
        kgml.audit("books.ttl", "books:genre", kind=kind).save("books.ttl")
    assert main(["audit", BOOKS, "--target", "*", "--triples", "books.ttl", "-o", "books.ttl"])
    assert "would be lost" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "Say what to judge"),
        ({"target": "a", "model": "m.ttl"}, "not both"),
        ({"target": "books:genre", "triples": BOOKS, "of_class": "books:Book"}, "not both"),
        ({"model": "m.ttl", "learner": "bayes"}, "learned already"),
        ({"target": "^books:genre", "triples": ZOO}, "No triple of .* has the predicate"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(kgml.KgmlError, match=message):
        kgml.audit(BOOKS, **options)


def test_triples_may_be_tuples_or_suggestions():
    books = kgml.example("books")
    suggested = kgml.complete(books, "books:genre")
    first, model = suggested.suggestions[0][:3], suggested.model
    judged = {each[:3]: each for each in kgml.audit(books, model=model, triples=suggested)}
    assert judged.keys() == {each[:3] for each in suggested}
    for triple in first, map(rdflib.URIRef, first), (f"books:{t.split('#')[1]}" for t in first):
        assert list(kgml.audit(books, model=model, triples=[tuple(triple)])) == [judged[first]]
    with pytest.raises(kgml.KgmlError, match="a subject, a predicate and an object"):
        kgml.audit(books, model=model, triples=[first[:2]])


@pytest.mark.parametrize("function", [kgml.learn, kgml.evaluate])
def test_the_options_of_a_task_are_pointed_to_make_task(function):
    with pytest.raises(kgml.KgmlError, match=r"make_task\(source, target=\.\.\.\)"):
        function(kgml.example("books"), target="books:genre")
