"""From text to triples: reading, learning, labels and outputs."""

import csv
import io
import random
import re
import shutil
from decimal import Decimal
from itertools import product

import numpy as np
import pandas as pd
import pytest
import rdflib

import kgml
from kgml.cli import main
from kgml.extraction.corpus import Corpus, meaning
from kgml.extraction.marks import Mark, marked_in
from kgml.extraction.precision import HeldOut, precisions_of
from kgml.rdf.terms import literal
from kgml.rdf.vocabulary import KGML, XSD
from kgml.sources.text import documents as reading
from kgml.sources.text.documents import Document, read_documents
from kgml.sources.text.mentions import Reader
from kgml.sources.text.pairs import pairs_in
from kgml.sources.text.quantities import forms_of, quantities_in, quantity_of, written
from kgml.sources.text.sentences import sentences_in
from tests.graphs import EX, source_of
from tests.servers import oxigraph

ART = "http://example.org/art#"
GRAPH, NOTES = kgml.example("painters"), kgml.example("painters-text")
TARGETS = ["art:birthPlace", "art:birthDate"]
MISSING = {
    ("YlvaFennwick", "birthPlace", "Fallowmere"),
    ("HeddaMorrwick", "birthDate", "1825-08-06"),
    ("PietIverquist", "birthPlace", "Fallowmere"),
    ("ZoeElmholt", "birthDate", "1840-03-23"),
    ("UlfNaskholt", "birthPlace", "Gullhaven"),
    ("IlseDorrwick", "birthDate", "1840-05-17"),
    ("RolfKorrquist", "birthPlace", "Cindervale"),
    ("YngveNaskwick", "birthDate", "1827-11-09"),
}


@pytest.fixture(scope="module")
def painters():
    return kgml.open_source(GRAPH)


@pytest.fixture(scope="module")
def found(painters):
    return kgml.extract(painters, NOTES, TARGETS)


def short(triples):
    return {tuple(part.removeprefix(ART) for part in each[:3]) for each in triples}


def rows_of(text, delimiter="\t"):
    return list(csv.DictReader(io.StringIO(text), delimiter=delimiter))


def test_it_finds_what_the_graph_lacks_and_nothing_else(found):
    assert short(found) == MISSING
    notes = {row["document"]: row["text"] for row in rows_of(NOTES.read_text("utf-8"), ",")}
    for each in found:
        assert each.sentence in notes[each.document]
        assert "born" in each.sentence.lower()
    probabilities = [each.probability for each in found]
    assert probabilities == sorted(probabilities, reverse=True)
    assert "'born' between them" in str(found.model)


@pytest.mark.parametrize("learner", ["tree", "bayes"])
def test_the_other_learners_find_them_and_save(painters, learner, tmp_path):
    found = kgml.extract(painters, NOTES, "art:birthPlace", min_precision=0.5, learner=learner)
    assert short(found) == {each for each in MISSING if each[1] == "birthPlace"}
    found.model.save(tmp_path / "model.ttl")
    assert str(kgml.load_model(tmp_path / "model.ttl")) == str(found.model)
    if learner == "tree":
        assert "?x art:birthPlace ?y" in str(kgml.rules(tmp_path / "model.ttl"))


def test_a_saved_model_runs_on_new_text_whatever_else_is_there(found, painters, tmp_path):
    found.model.save(model := tmp_path / "model.ttl")
    assert kgml.extract(painters, NOTES, model=model).triples == found.triples
    new = {"new": "Ylva Fennwick was born in Inkstead on 3 May 1801. She died in Gullhaven."}
    alone = kgml.extract(painters, new, model=model, min_precision=0.5)
    assert {each[1:] for each in short(alone)} == {
        ("birthPlace", "Inkstead"),
        ("birthDate", "1801-05-03"),
    }
    among = kgml.extract(painters, new | {"other": "Liv Elmwick died."}, model=model, best=1)
    assert alone.triples[0] in among.triples


@pytest.mark.parametrize(
    ("text", "is_stated"),
    [
        ("{} was not born in Inkstead.", False),
        ("{} wasn’t born in Gullhaven, Inkstead.", False),
        ("{} was not, as some say, born in Inkstead.", False),
        ("{} was never born and raised in Inkstead.", False),
        ("It is not true that {} was born in Inkstead.", False),
        ("Was {} born in Inkstead?", False),
        ("{} may have been born in Inkstead.", False),
        ("{} painted. His wife was born in Inkstead.", False),
        ("{}'s father was born in Inkstead.", False),
        ("{} painted. Anna Iverquist was born in Inkstead.", False),
        ("{} painted. In 1850, Liv Elmwick was born in Inkstead.", False),
        ("{} was born in Inkstead Heights.", False),
        ("{}, who never married, was born in Inkstead.", True),
        ("{} was not born in Gullhaven, but in Inkstead.", True),
        ("{} was not only born in Inkstead.", True),
        ("{} painted. Piet Iverquist's life began in Inkstead.", True),
        ("{} painted. John Smith met him in Inkstead.", True),
        ("# {}\nHe was born in _Inkstead_.", True),
    ],
)
def test_only_what_a_sentence_claims_of_a_name_is_a_candidate(found, painters, text, is_stated):
    given = kgml.extract(painters, {"a": text.format("Piet Iverquist")}, model=found.model, best=9)
    assert (("PietIverquist", "birthPlace", "Inkstead") in short(given)) == is_stated


def test_what_was_said_of_one_person_does_not_pass_to_the_next(found, painters):
    text = "Ulf Naskholt was born in Inkstead. Ylva Fennwick was born in Gullhaven."
    given = kgml.extract(painters, {"a": text}, model=found.model, min_precision=0.5)
    assert ("UlfNaskholt", "birthPlace", "Inkstead") in short(given)
    assert ("YlvaFennwick", "birthPlace", "Inkstead") not in short(given)


def test_a_model_is_refused_where_it_does_not_fit(found, painters, tmp_path):
    found.model.save(model := tmp_path / "model.ttl")
    with pytest.raises(kgml.KgmlError, match="model of text"):
        kgml.predict(model, painters)
    with pytest.raises(kgml.KgmlError, match="class art:Painter"):
        kgml.extract(source_of(":Ann :knows :Bob ."), {"a": "Ann met Bob."}, model=model)
    model.write_text(model.read_text("utf-8").replace("xsd:date ", "xsd:gYear "), "utf-8")
    with pytest.raises(kgml.KgmlError, match="has changed"):
        kgml.load_model(model)


def test_the_order_and_the_names_of_documents_change_nothing(found, painters):
    texts = [row["text"] for row in rows_of(NOTES.read_text("utf-8"), ",")]
    again = kgml.extract(painters, dict(enumerate(reversed(texts))), TARGETS[::-1])
    assert [each[:6] for each in again] == [each[:6] for each in found]


@pytest.mark.parametrize("choice", ["best", "least_certain"])
def test_ties_do_not_go_by_the_order_of_rows(found, painters, choice):
    towns = ["Inkstead", "Gullhaven", "Cindervale", "Fallowmere"]
    rows = pd.DataFrame({"text": [f"Ylva Fennwick was born in {town}." for town in towns]})
    one, other = (
        kgml.extract(painters, each, model=found.model, **{choice: 1}).triples[0]
        for each in (rows, rows[::-1])
    )
    assert one[:6] == other[:6]


def test_an_endpoint_gives_what_its_file_gives(found):
    with oxigraph([GRAPH]) as url:
        there = kgml.extract(kgml.open_source(url, prefixes={"art": ART}), NOTES, TARGETS)
    assert [each[:7] for each in there] == [each[:7] for each in found]


def test_one_long_file_gives_numbers_for_entities_with_no_class():
    fans = {
        f"Anna{a}{b}": 3001 + 917 * i for i, (a, b) in enumerate(product("abcde", "fghijklmno"))
    }
    turtle = "".join(f":{name} :likes :Rome ." for name in fans)
    turtle += "".join(f":{name} :fans {count} ." for name, count in [*fans.items()][:35])
    text = " ".join(f"{name} left. {name} has {n:,} fans and 3 cats." for name, n in fans.items())
    found = kgml.extract(source_of(turtle), {"all": text}, "ex:fans")
    expected = {(EX + name, literal(str(n), XSD + "integer")) for name, n in [*fans.items()][35:]}
    assert {(each.subject, each.object.term) for each in found} == expected


def test_text_that_is_unrelated_to_the_graph_claims_little():
    draw, towns = random.Random(0), [f"Town{letter}" for letter in "abcdefgh"]
    names = [f"Anna{a}{b}" for a in "abcdefghij" for b in "klmnopqrst"]
    turtle = "".join(f":{name} a :Person ." for name in names)
    turtle += "".join(f":{name} :home :{draw.choice(towns)} ." for name in names[:70])
    texts = {
        n: "{} was born in {}, and died in {}.".format(n, *draw.sample(towns, 2)) for n in names
    }
    found = kgml.extract(source_of(turtle), texts, "ex:home", best=1)
    assert 0 < max(each.probability for each in found) < 0.3


@pytest.mark.parametrize("known", [0.3, 0.6, 0.9])
def test_a_probability_holds_however_much_is_missing(known):
    """Each subject has one true value among five candidates."""
    draw, subjects = np.random.default_rng(0), 2000
    true = np.tile(np.arange(5) == 0, subjects)
    has = np.repeat(draw.random(subjects) < known, 5)
    scores = 1 / (1 + np.exp(4 - 3 * true - draw.normal(size=len(true))))
    none = np.zeros(len(true), bool)
    when_empty, when_filled = precisions_of(HeldOut(scores, true & has, has & ~true, none, none))
    claimed = when_empty(scores)
    for least in (0.3, 0.8):
        given = ~has & (claimed >= least)
        assert given.sum() > 0.4 * (true & ~has).sum()
        assert true[given].mean() > claimed[given].mean() - 0.03
    assert when_filled(scores).max() < 0.2


def test_labels_come_back_from_a_spreadsheet(found, painters, tmp_path):
    asked = kgml.extract(painters, NOTES, model=found.model, least_certain=400)
    rows = rows_of(asked.to_text())
    assert {row["label"] for row in rows} == {""}
    doubts = [abs(each.probability - 0.5) for each in asked]
    assert doubts == sorted(doubts)
    dates = [row for row in rows if row["predicate"].endswith("Date")]
    right, wrong = (pick(dates, key=lambda row: float(row["probability"])) for pick in (min, max))
    triples = [(row["subject"], row["predicate"], row["object"]) for row in (right, wrong)]
    for row, label in (right, "Right"), (wrong, "FALSE"):
        year, month, day = row["object"].split("-")
        row.update(label=label, object=f"{day}.{month}.{year[2:]}", probability="0,5")
    with (path := tmp_path / "labels.csv").open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.DictWriter(file, rows[0], delimiter=";")
        writer.writeheader()
        writer.writerows(rows)
    for how in {"model": found.model}, {"target": TARGETS}:
        given = {e[:3]: e for e in kgml.extract(painters, NOTES, best=9, labels=path, **how)}
        assert (given[triples[0]].probability, given[triples[0]].reason) == (1, "marked right")
        assert triples[1] not in given


def test_frames_serve_as_text_and_as_labels(found, painters):
    notes, marked = pd.read_csv(NOTES), found.to_frame().head(1).assign(label=False)
    again = kgml.extract(painters, notes, model=found.model, labels=marked)
    assert again.triples == found.triples[1:]


ANNS = [f"Ann{a}{b}" for a, b in product("bcdfgh", repeat=2)]


def test_subjects_may_be_of_many_rare_classes():
    triples = [f":{name} a :Kind{i % 33} ." for i, name in enumerate(ANNS)]
    triples += [f":{name} :born {1800 + i} ." for i, name in enumerate(ANNS[:-1])]
    texts = {n: f"{n} was born in {1800 + i} and died in 1900." for i, n in enumerate(ANNS)}
    found = kgml.extract(source_of("\n".join(triples)), texts, EX + "born", min_precision=0.5)
    assert [(each.subject, each.object) for each in found] == [(EX + ANNS[-1], "1835")]


def test_a_class_is_found_without_the_subjects_own():
    jobs, names = ["baker", "poet", "sailor"], ANNS
    own = {name: jobs[i % 3] for i, name in enumerate(names)}
    triples = [f':{each} rdfs:label "{each}" .' for each in (*jobs, *names)]
    triples += [f":{name} a :{own[name]} ." for name in names[3:]]
    texts = {n: f"{n} is a {own[n]}. {n} met a {jobs[i % 3 - 1]}." for i, n in enumerate(names)}
    found = kgml.extract(source_of("\n".join(triples)), texts, "rdf:type", min_precision=0.5)
    assert {(e.subject, e.object) for e in found} == {(EX + n, EX + own[n]) for n in names[:3]}
    assert "  the subject is a" not in str(found.model)


def test_labels_teach_what_the_graph_has_too_little_of(painters, tmp_path):
    people = re.findall(r"(art:\w+) a art:Painter", GRAPH.read_text("utf-8"))
    notes = rows_of(NOTES.read_text("utf-8"), ",")
    died = [
        (person.replace("art:", ART), ART + place[1].replace(" ", ""))
        for person, note in zip(people, notes, strict=True)
        if (place := re.search(" died in (.*) on", note["text"]))
    ]
    first = rdflib.Graph().add(tuple(map(rdflib.URIRef, (died[0][0], ART + "died", died[0][1]))))
    source = kgml.open_source(rdflib.Graph().parse(GRAPH) + first)
    with pytest.raises(kgml.KgmlError, match=r"It takes 5 .* mentions 1 of"):
        kgml.extract(source, NOTES, ART + "died")
    lines = [f"{subject},{ART}died,{place},yes" for subject, place in died[1:9]]
    (path := tmp_path / "l.csv").write_text("\n".join(["subject,predicate,object,label", *lines]))
    found = kgml.extract(source, NOTES, ART + "died", best=1, labels=path)
    assert {(each.subject, each.object) for each in found.triples[: len(died) - 1]} == {*died[1:]}


@pytest.mark.parametrize(
    ("known", "cell", "meant"),
    [
        ("1900-01-02", "7003", ["4 March 1919"]),
        ("1900-01-02", "3/4/19", ["4 March 1919"]),
        ("1900-01-02", "1919-03-04 00:00:00", ["4 March 1919"]),
        ("1900-01-02", "1919", ["1919"]),
        ("1900-01-02", "May-19", ["May 1919"]),
        ("1900", "1919", ["1919", "4 March 1919", "May 1919"]),
        ("7.5", "1.200,5", ["1,200.5"]),
        ("7.5", "8", []),
        ("7", "19190", []),
    ],
)
def test_a_label_finds_the_value_that_a_spreadsheet_respelled(known, cell, meant):
    source = source_of(f':Ann :p "{known}" .')
    corpus = Corpus(source, [Document("", "Ann: 4 March 1919; 1919; May 1919 and 1,200.5.")])
    mark, forms = Mark("", EX + "Ann", EX + "p", cell, True), corpus.forms(EX + "p")
    right = marked_in(corpus, [mark], {EX + "p": forms})[EX + "p"].right
    expected = {meaning(each) for text in meant for *_, each in quantities_in(text)}
    assert set(right.get(EX + "Ann", ())) == expected


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["maybe"], "line 2: the label is 'maybe'"),
        ([""], "No row of .* has a label"),
        (["right", "wrong"], "line 3 contradicts"),
    ],
)
def test_bad_labels_are_refused(found, painters, tmp_path, rows, message):
    triple = ",".join(found.triples[0][:3])
    lines = ["subject,predicate,object,label", *(f"{triple},{label}" for label in rows)]
    (path := tmp_path / "labels.csv").write_text("\n".join(lines))
    with pytest.raises(kgml.KgmlError, match=message):
        kgml.extract(painters, NOTES, model=found.model, labels=path)


def test_text_stays_text_in_every_output(found, painters, tmp_path):
    sentence = '=1+1 <b>"Ylva Fennwick"</b> was born in Inkstead\\ on 3 May 1801.'
    result = kgml.extract(painters, {"@SUM(A1)\t<i>": sentence}, model=found.model, best=1)
    row = rows_of(result.to_text())[0]
    assert (row["sentence"], row["document"]) == ("'" + sentence, "'@SUM(A1)\t<i>")
    assert "<b>" not in result._repr_html_()
    result.save(tmp_path / "found.ttl")
    graph = rdflib.Graph().parse(tmp_path / "found.ttl")
    assert set(map(str, graph.objects(None, rdflib.URIRef(KGML + "sentence")))) == {sentence}
    assert rdflib.Literal("1801-05-03", datatype=XSD + "date") in set(graph.objects())


def test_the_command_learns_saves_and_keeps_its_inputs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    for row in rows_of(NOTES.read_text("utf-8"), ","):
        (tmp_path / "notes" / f"{row['document']}.txt").write_text(row["text"], "utf-16")
    start = ["extract", str(shutil.copy(GRAPH, "g.ttl")), "--text", "notes"]
    assert main([*start, "--target", "*", "--save-model", "m.ttl"]) == 0
    rows = rows_of(capsys.readouterr().out)
    assert short(tuple(row.values()) for row in rows) == MISSING
    for output in "-o", "--report":
        assert main([*start, "--model", "m.ttl", output, "notes/note 1.txt"]) == 1
        assert "would be lost" in capsys.readouterr().err
    assert main(["export", "m.ttl", "--to", "text"]) == 0
    assert "'born'" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,body\n1,Hello\n", "no column `text`"),
        ("a.pdf", "%PDF-1.4", "not plain text"),
        ("a.txt", "<!DOCTYPE html><p>Hello", "not plain text"),
        ("a.txt", " \n", "no text"),
        ("a.txt", "word " * 30, "limit of 100 characters"),
    ],
)
def test_bad_text_is_refused(tmp_path, monkeypatch, name, content, message):
    monkeypatch.setattr(reading, "MAX_CHARACTERS", 100)
    (tmp_path / name).write_text(content)
    with pytest.raises(kgml.KgmlError, match=message):
        read_documents(tmp_path / name)


def test_sentences_end_where_a_reader_ends_them():
    text = "# Life\nDr. J. Smith was born\r\nin St. Ives. He left in 1901.\n\nA title\n- one\n- two"
    assert list(sentences_in(text)) == [
        "# Life",
        "Dr. J. Smith was born in St. Ives.",
        "He left in 1901.",
        "A title",
        "- one",
        "- two",
    ]


NAMED = """
:york rdfs:label "York" . :ny rdfs:label "New York" . :legs rdfs:label "Legs" .
:it rdfs:label "It" . :zoe rdfs:label "Zoë O'Neil" . :flamenco rdfs:label "flamenco" .
:mummy1 rdfs:label "The Mummy (1932 film)" . :mummy2 rdfs:label "The Mummy (1999 film)" .
:odyssey rdfs:label "2001: A Space Odyssey" .
:Paul a :P . :Paula a :P . :Pauls a :P . :Abel a :P . :Isabel a :P . :Paul_Abel a :P .
:Paul_Abel_Jr a :P . :USA a :P . :Spiderman a :P . :Sons_of_York a :P .
<http://dbpedia.org/resource/Category:York> rdfs:label "York" .
"""


@pytest.mark.parametrize(
    ("text", "entities"),
    [
        ("From New York to York.", ["ny", "york"]),
        ("It has legs, as Legs has, and flamenco.", ["legs", "flamenco"]),
        ("ZOE O’NEIL's book. Neil wrote it.", ["zoe"]),
        ("Zoe O'Neil wrote. Then O'Neil left.", ["zoe", "zoe"]),
        ("They saw The Mummy.", []),
        ("They saw The Mummy (1999 film).", ["mummy2"]),
        ("See 2001: A Space Odyssey.", ["odyssey"]),
        ("Michael York acted. Then York left.", []),
        ("In York Minster, with the New York Times.", []),
        ("Leaving York, I saw East York and York.", ["york", "york"]),
        ("With Poet Zoe O'Neil near President York.", ["zoe", "york"]),
        ("I met Paul, a poet, at Paul's. It is Abel.", ["Paul", "Paul", "Abel"]),
        ("I gave Paul a hat, as I did Paul, Abel and you.", ["Paul", "Paul", "Abel"]),
        ("To Paul Abel, Jr. of the U.S.A. at last", ["Paul_Abel_Jr", "USA"]),
        ("See Spider-man, Spider Man and Sons of York.", [*["Spiderman"] * 2, "Sons_of_York"]),
        ("WE SAW YORK AGAIN TODAY", ["york"]),
        ("**York**, [Legs](https://example.org/New_York_(a))[^1]", ["york", "legs"]),
    ],
)
def test_a_mention_is_the_longest_name_and_never_a_guess(text, entities):
    document = Document("", text)
    sentences = Reader(source_of(NAMED), [document]).sentences(document)
    values = [unit.value for each in sentences for unit in each.units]
    assert [each for each in values if isinstance(each, str)] == [EX + e for e in entities]


def test_pairs_grow_in_step_with_a_text_that_has_no_full_stop():
    def pairs(times):
        document = Document("", "York and Legs and New York, " * times)
        sentences = Reader(source_of(NAMED), [document]).sentences(document)
        return sum(1 for _ in pairs_in(0, sentences))

    assert pairs(800) < 4.2 * pairs(200)


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("on the 4th of March, 1919", [(1919, 3, 4)]),
        ("Sept. 3 , 2001 or 2001-09-04", [(2001, 9, 3), (2001, 9, 4)]),
        ("May 1990 (1782-1830)", [(1990, 5), (1782,), (1830,)]),
        ("1,200.5 or -3 or 2.5 million.", [Decimal("1200.5"), -3, 2_500_000]),
        ("by .5, 2 Million, a 3-million debt", [Decimal("0.5"), 2_000_000, 3_000_000]),
        ("\u20135 in 1782 \u20131830", [-5, (1782,), (1830,)]),
        ("12 July 100 BC, 1500-1400 B.C., 1200 BCE, 12 345 people", []),
        ("31 February 1990, 1/2/2003, 12:30, 1,5, B52, 3rd, the 1980s", []),
    ],
)
def test_dates_and_numbers_in_text(text, values):
    assert [each.date or each.number for _, _, each in quantities_in(text)] == values


def typed(text, datatype):
    return literal(text, XSD + datatype)


@pytest.mark.parametrize(
    ("known", "text", "expected"),
    [
        ([typed("1900-01-02", "date")], "4 March 1919", typed("1919-03-04", "date")),
        ([typed("1900-01-02", "date")], "1919", None),
        ([typed("1900-01-02", "date"), typed("1900", "gYear")], "1919", typed("1919", "gYear")),
        ([typed("1900", "gYear")], "4 March 1919", typed("1919", "gYear")),
        (
            [typed("1900-01-02T00:00:00Z", "dateTime")],
            "4 May 1919",
            typed("1919-05-04T00:00:00Z", "dateTime"),
        ),
        ([typed("1900", "integer")], "4 March 1919", typed("1919", "integer")),
        ([typed("7", "nonNegativeInteger")], "1.2 million", typed("1200000", "nonNegativeInteger")),
        ([typed("7", "nonNegativeInteger")], "-3", None),
        ([typed("7", "integer")], "1.5", None),
        ([typed("7.5", "double")], "1,200.50", typed("1200.5", "double")),
        ([literal("7", EX + "metre")], "12.5", literal("12.5", EX + "metre")),
        (['"1900-01-02"', '"1901"'], "4 March 1919", '"1919-03-04"'),
        (['"2 May 1900"@en'], "March 4, 1919", '"March 4, 1919"@en'),
    ],
)
def test_a_literal_has_the_form_of_the_graph(known, text, expected):
    ((_, _, quantity),) = quantities_in(text)
    assert written(quantity, forms_of(known)) == expected
    assert not expected or quantity_of(expected).agrees_with(quantity)
