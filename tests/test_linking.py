"""Tables are joined to graphs by name, and come back as they were."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib import Literal, URIRef

import kgml
from kgml import KgmlError, linking
from kgml.cli import main
from kgml.linking.table import read_user_table
from tests.proxy import proxy
from tests.servers import GRAPH, oxigraph, virtuoso

EX, DBR = "http://example.org/", "http://dbpedia.org/resource/"
ODD = 'Say "} DROP ALL # \\u0022'
FILMS = {
    "amelie": ("Amélie", 2001, "jeunet"),
    "brazil": ("Brazil (1985 film)", 1985, "gilliam"),
    "dune": ("Dune (film)", 1984, "lynch"),
    "fargo": ("Fargo", 1996, "coen"),
    "heat86": ("Heat", 1986, "richards"),
    "heat95": ("Heat", 1995, "mann"),
    "matrix": ("The Matrix", 1999, "wachowski"),
    "mummy": ("The Mummy (1999 film)", 1999, "sommers"),
    "odd": (ODD, 2010, "coen"),
    "rings": ("The Lord of the Rings", 1978, "bakshi"),
    "spider": ("Spider-Man", 2002, "raimi"),
}
BOOKS = {"duneBook": "Dune", "emma": "Emma", "c": "C"}
PLAIN = ["Amélie", "Fargo", "The Matrix", "Spider-Man"]


def turtle(typed=True):
    def label(text):
        return f"rdfs:label {Literal(text, lang='en').n3()}"

    film, book = ("a :Movie ;", "a :Book ;") if typed else ("", "")
    return "\n".join(
        [
            f"@prefix : <{EX}> . @prefix dbr: <{DBR}> .",
            "@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .",
            "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .",
            "@prefix dbo: <http://dbpedia.org/ontology/> .",
            *(
                f":{own} {film} {label(title)} ; :year {year} ; :director :{director} ."
                for own, (title, year, director) in FILMS.items()
            ),
            *(f":{own} {book} {label(title)} ; :author :a ." for own, title in BOOKS.items()),
            ':Movie rdfs:subClassOf :Film . :mann rdfs:label "Michael Mann" .',
            ':amelie skos:altLabel "Le Fabuleux Destin"@fr, "Amelie from Montmartre"@en .',
            "dbr:Spidey dbo:wikiPageRedirects :spider . dbr:Face_Off :year 1997 ; :director :woo .",
            'dbr:Brazil rdfs:label "Brazil (disambiguation)"@en ;',
            "  dbo:wikiPageDisambiguates :brazil .",
        ]
    )


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("linking") / "films.ttl"
    path.write_text(turtle(), "utf-8")
    return path


@pytest.fixture(scope="module")
def films(file):
    return kgml.open_source(file)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def linked(source, names, of_class=None, **columns):
    """Each row's entity, or else why it has none."""
    links = kgml.link(pd.DataFrame({"name": names, **columns}), source, "name", of_class=of_class)
    reasons = {doubt.row - 1: doubt.reason for doubt in links.doubts}
    return [
        entity.rpartition("/")[2] if entity else reasons.get(row)
        for row, entity in enumerate(links.entities)
    ]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        (" AMELIE ", "amelie"),
        ("spiderman", "spider"),
        ("Matrix, The (1999)", "matrix"),
        ("the mummy", "mummy"),
        ("Le fabuleux destin", "amelie"),
        ("Spidey", "spider"),
        ("Face/Off", "Face_Off"),
        ("Brazil", "brazil"),
        ("Dune (film)", "dune"),
        ("Heat (1995)", "heat95"),
        (EX + "heat86", "heat86"),
        ("Heat", "ambiguous"),
        ("Dune", "ambiguous"),
        ("The Mummy (1932 film)", "at odds with the name's qualifier"),
        ("Brazil (country)", "at odds with the name's qualifier"),
        ("C++", "unknown"),
        ("The Matri", "unknown"),
        ("!!!", "unknown"),
        (None, None),
    ],
)
def test_a_name_alone(films, name, expected):
    assert linked(films, [name]) == [expected]


def test_a_class_settles_doubt_through_its_subclasses(films):
    found = linked(films, ["Dune", "Emma", "Heat"], ":Film")
    assert found == ["dune", "not in the class", "ambiguous"]


def test_other_cells_settle_doubt_and_rule_out(films):
    assert linked(films, ["Heat"], by=["Mann, Michael"]) == ["heat95"]
    names = ["Heat", "Heat", "Heat", "The Mummy", "Fargo", "Amélie"]
    found = linked(films, names, out=[1995, 1986, None, 1932, 1997, 2001], stars=range(6))
    assert found == ["heat95", "heat86", "ambiguous", "at odds with out", "fargo", "amelie"]


@pytest.mark.parametrize("typed", [True, False])
def test_the_other_rows_settle_doubt_and_rule_out(here, typed):
    (here / "g.ttl").write_text(turtle(typed), "utf-8")
    names = ["Dune", "Emma", "Heat", *PLAIN]
    found = linked("g.ttl", names)
    assert found[:3] == ["dune", "unlike the other rows", "ambiguous"]
    assert found == linked("g.ttl", names[::-1])[::-1]
    assert linked("g.ttl", ["Dune", "Emma", "C"]) == ["duneBook", "emma", "c"]


def test_two_strays_do_not_vouch_for_each_other(here):
    bands, towns = [f"Band{letter}" for letter in "abcdefghij"], ["Boston", "Texas"]
    lines = [f"<{EX}{name}> <{EX}genre> <{EX}rock> ." for name in bands]
    lines += [f"<{EX}{name}> <{EX}mayor> <{EX}ann> ." for name in towns]
    (here / "g.ttl").write_text("\n".join(lines))
    assert linked("g.ttl", bands + towns) == [*bands, *["unlike the other rows"] * 2]


def test_a_value_that_the_other_rows_share_settles_doubt_but_rules_nothing_out(here):
    towns = [*((name, "texas") for name in "ABCDEF"), *[("A", "france")] * 3, ("G", "france")]
    lines = (
        f'<{EX}t{i}> <{EX}name> "{n}" ; <{EX}in> <{EX}{p}> .' for i, (n, p) in enumerate(towns)
    )
    (here / "g.ttl").write_text("\n".join(lines))
    assert linked("g.ttl", list("ABCDEF")) == [f"t{i}" for i in range(6)]
    assert linked("g.ttl", list("BCDEFG"))[-1] == "t9"


def test_a_name_up_to_its_comma_needs_a_cell_to_bear_it_out(here):
    towns = ["Paris", "Paris,_Texas", "Portland,_Maine", "Portland,_Oregon", "Salem,_Oregon"]
    lines = [f"<{DBR}{town}> <{EX}size> 1 ." for town in towns]
    lines += [f"<{EX}n{i}> <{EX}bornIn> <{DBR}Paris> ." for i in range(500)]
    (here / "g.ttl").write_text("\n".join(lines))
    names = ["Paris", "Portland", "Salem", "Paris"]
    assert linked("g.ttl", names) == ["Paris", *["only part of a name"] * 2, "Paris"]
    found = linked("g.ttl", names, state=["Texas", "Maine", "Ohio", None])
    assert found == ["Paris,_Texas", "Portland,_Maine", "at odds with state", "Paris"]


def test_what_follows_a_comma_must_be_true_of_the_entity(here):
    towns = {"Chicago": "Illinois", "Paris": "France", "Salem,_Oregon": "USA", "Athens": "Greece"}
    (here / "g.ttl").write_text(
        "".join(f"<{DBR}{town}> <{EX}in> <{DBR}{land}> ." for town, land in towns.items())
    )
    names = ["Chicago, Illinois", "Salem, Oregon, USA", "Paris, Texas", "Athens, Georgia"]
    found = linked("g.ttl", names, continent=[None, None, None, "Greece"])
    assert found == ["Chicago", "Salem,_Oregon", *["only part of a name"] * 2]


def test_an_article_may_differ_where_a_cell_bears_that_out(films):
    names = ["Lord of the Rings", "The Fargo", "The Spider-Man", "Amélie"]
    found = linked(films, names, out=[1978, 1996, None, 2001])
    assert found == ["rings", "fargo", "only part of a name", "amelie"]


def test_a_server_does_not_give_one_row_the_namesake_that_another_row_found(here):
    lines = (f':h{year} a :Film ; rdfs:label "Heat ({year} film)"@en .' for year in (1972, 1995))
    (here / "g.ttl").write_text("\n".join([*turtle().splitlines()[:2], *lines]))
    with oxigraph(["g.ttl"]) as url:
        found = linked(url, ["Heat", "Heat"], EX + "Film", year=[1995, None])
    assert found == ["h1995", "only part of a name"]


def test_a_synset_is_found_by_its_words_and_not_by_its_code(here):
    (here / "g.ttl").write_text(
        "@prefix s: <urn:kgml:synset#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> ."
        ' s:brow-n-01 skos:altLabel "forehead"@en . <urn:kgml:word#brow-n> skos:note s:brow-n-01 .'
    )
    assert linked("g.ttl", ["Forehead", "brown"]) == ["urn:kgml:synset#brow-n-01", "unknown"]


@pytest.mark.parametrize("serve", [oxigraph, virtuoso])
def test_a_server_is_asked_in_batches_and_answers_as_the_file(serve, file, films):
    names = ["Dune", "Emma", "heat", "Heat", "Brazil", "Spidey", "face off", "The Mummy", ODD]
    names += [*PLAIN, "THE LORD OF THE RINGS", "Amelie from Montmartre"]
    years = [None, None, 1995, None, None, 2002, 1997, 1999] + [None] * (len(names) - 8)
    with serve([file]) as url, proxy(url) as server:
        source = kgml.open_source(server.url, graph=GRAPH if serve is virtuoso else None)
        found = linked(source, names, year=years)
        asked = [call.query for call in server.calls if "VALUES ?label" in call.query]
        assert len(asked[:-1]) <= 4 < len(names) and asked[-1] == asked[0]  # as a witness
        assert linked(source, names[:2], EX + "Film") == ["dune", "not in the class"]
    assert found == linked(films, names, year=years)
    assert found[:4] == ["dune", "unlike the other rows", "heat95", "ambiguous"]
    assert "unknown" not in found


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("name,n\nFargo,007\n\nNo,\n", "name,n,entity\nFargo,007,{}\n\nNo,,\n"),
        ('\ufeffn;Name\r\n-1,50;" Fargo"', '\ufeffn;Name;entity\r\n-1,50;" Fargo";{}'),
        ('a\tname\tb\n"x\n""y"\tFargo\n', 'a\tname\tb\tentity\n"x\n""y"\tFargo\t\t{}\n'),
        ("Mine,,\n\nname,n,\nFargo,1,\n", "Mine,,\n\nname,n,entity\nFargo,1,{}\n"),
        ("name\nFargo\nA, B\nC, D\n", 'name,entity\nFargo,{}\n"A, B",\n"C, D",\n'),
        ("name,n\nFargo,=1+1\n@B(),'=2\n", "name,n,entity\nFargo,'=1+1,{}\n'@B(),'=2,\n"),
        ("name,n\n1,Fargo,5\n2,No,6\n", ",name,n,entity\n1,Fargo,5,{}\n2,No,6,\n"),
        ("name,n\nFargo,5\nname,n\nNo,6", "name,n,entity\nFargo,5,{}\nname,n,entity\nNo,6,"),
        ("Entity,name\n,Fargo\n:emma,Heat\n", "Entity,name\n{},Fargo\n:emma,Heat\n"),
    ],
)
def test_the_table_comes_back_as_it_was_written(films, here, text, expected):
    (here / "in.csv").write_bytes(text.encode())
    kgml.link("in.csv", films, "name").save("out.csv")
    assert (here / "out.csv").read_bytes().decode() == expected.format(EX + "fargo")


@settings(max_examples=40)
@given(st.lists(st.text('a ,;\t"\n\ré', max_size=5), min_size=1, max_size=4))
def test_cells_survive_another_separator(tmp_path_factory, cells):
    rows = [["name", "note", "n"], *(["x", cell, "1"] for cell in cells)]
    path = tmp_path_factory.getbasetemp() / "cells.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file, quoting=csv.QUOTE_ALL).writerows(rows)
    text = read_user_table(path, "name").text([EX] * len(cells), ".tsv")
    back = list(csv.reader(io.StringIO(text, newline=""), delimiter="\t"))
    assert back == [[*rows[0], "entity"], *([*row, EX] for row in rows[1:])]


def test_a_gap_as_r_writes_it_is_no_entity(films, here):
    (here / "t.csv").write_text("title,entity\nFargo,NA\nTampopo,NA\n")
    text = kgml.link(here / "t.csv", films, "title").to_text()
    assert text == f"title,entity\nFargo,{EX}fargo\nTampopo,NA\n"


def test_a_frame_keeps_its_index_and_types(films):
    frame = pd.DataFrame({"name": ["Fargo", None, "<b>"], "n": [1.5, None, 2]}, index=[7, 7, 3])
    links = kgml.link(frame, films, "name")
    pd.testing.assert_frame_equal(links.to_frame().drop(columns="entity"), frame)
    assert links.entities == (EX + "fargo", None, None)
    assert set(links.to_graph().subjects()) == {URIRef(EX + "fargo")}
    assert "<b>" not in links._repr_html_() + links.doubts._repr_html_()
    assert len(kgml.open_source(links.to_frame(), films).rows) == 3


def test_every_command_takes_the_result_with_its_gaps(here, capsys):
    zoo = str(kgml.example("zoo"))
    coats = kgml.query(zoo, "SELECT ?a ?c { ?a zoo:coat ?c } ORDER BY ?a")
    rows = [(a.partition("#")[2].title(), "yes" if "fur" in c else "no") for a, c in coats]
    lines = [("animal", "stroke"), ("Yeti", "no"), *rows]
    (here / "mine.csv").write_text("".join(f"{a};{b}\n" for a, b in lines))

    def run(*arguments):
        assert main(arguments) == 0
        return capsys.readouterr()

    assert (
        "row 1, 'Yeti': unknown" in run("link", "mine.csv", zoo, "--column=animal", "-ol.csv").err
    )
    assert "zoo:fur" in run("learn", "l.csv", zoo, "--target", "stroke", "-o", "m.ttl").out
    predicted = run("predict", "m.ttl", "l.csv", zoo).out.splitlines()[1:]
    assert [line.split("\t")[1] for line in predicted] == [label for _, label in lines[1:]]
    run("features", "l.csv", zoo, "--target", "stroke", "-o", "f.csv")
    assert pd.read_csv("f.csv").filter(like="zoo:fur").shape == (len(rows) + 1, 1)
    told = run("learn", zoo, "--labels", "l.csv", "--target", "stroke")
    assert f"from {len(rows)} entities" in told.out
    assert "no entity in 1 of" in told.err


def test_doubts_are_written_with_their_candidates(file, here):
    (here / "t.csv").write_text("name\nFargo\nHeat\n=A1\n")
    assert main(["link", "t.csv", str(file), "--column", "name", "--doubts", "d.csv"]) == 0
    assert (here / "d.csv").read_text().splitlines() == [
        "row,name,reason,candidate,label",
        f"2,Heat,ambiguous,{EX}heat86,Heat",
        f"2,Heat,ambiguous,{EX}heat95,Heat",
        "3,'=A1,unknown,,",
    ]


@pytest.mark.parametrize(
    ("text", "options", "told"),
    [
        ("names,n\nFargo,1\n", [], "no column name, but names, n. Did you mean names"),
        ("name,entity\nFargo,film\n", [], "line 2: film is no IRI"),
        ("name\nFargo\n", ["--class", ":Flim"], ":Flim has no members"),
        ("name\nFargo\n", ["-o", "t.csv"], "also an input"),
        ("name\nFargo\n", ["-o", "t.xlsx"], "End its name in .csv"),
        ("name,n\nHeat,1\nHeat,2\n", [], "4 candidates in all, and the limit is 3"),
    ],
)
def test_bad_input_is_refused_by_cause(file, here, capsys, monkeypatch, text, options, told):
    monkeypatch.setattr(linking.choice, "MAX_PAIRS", 3)
    (here / "t.csv").write_text(text)
    assert main(["link", "t.csv", str(file), "--column", "name", *options]) == 1
    assert told in capsys.readouterr().err
    assert (here / "t.csv").read_text() == text


def test_too_many_names_for_a_server_are_refused_before_it_is_asked(monkeypatch):
    monkeypatch.setattr(linking, "MAX_ASKED", 1)
    with pytest.raises(KgmlError, match="2 different names"):
        linked("http://127.0.0.1:9/sparql", ["a", "b"])


def test_a_stray_link_does_not_choose_between_namesakes_of_one_kind(here):
    books = ["Emma", "Kim", "Ulysses", "Beloved", "Rebecca"]
    triples = [(book, "author", f"Writer_{book}") for book in books]
    triples += [(f"Sequel_{book}", "previous", book) for book in books]
    triples += [
        ("Sequel", "previous", "Nemesis_(Christie_novel)"),
        ("Prequel", "next", "Nemesis_(Nesbo_novel)"),
        ("Sequel", "previous", "Twilight_(novel)"),
        ("Prequel", "next", "Twilight_(series)"),
    ]
    lines = (f"<{DBR}{s}> <{EX}{p}> <{DBR}{o}> .\n" for s, p, o in triples)
    (here / "books.nt").write_text("".join(lines))
    found = linked("books.nt", [*books, "Twilight", "Nemesis"])
    assert found == [*books, "Twilight_(novel)", "ambiguous"]
