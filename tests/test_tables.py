"""Data tables as sources."""

import datetime
import gzip
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kgml
from kgml._util.spreadsheet import cell, table_text
from kgml.cli import main
from kgml.messages import KgmlError
from kgml.models.alignment import open_for
from kgml.rdf.names import Names, column_iri
from kgml.rdf.terms import literal, local_name, text_of
from kgml.rdf.vocabulary import XSD
from kgml.sources.matching import held_out_table, is_label_table
from kgml.sources.tables.data_tables import is_table, read_table
from kgml.sources.tables.sheets import read_sheet
from tests.servers import oxigraph

CLEAN = """\
city,price,sold,kind
Köln,1200.5,2020-01-25,flat
Paris,-3,2021-11-05,house
Köln,,2020-03-01,flat
"""


@pytest.fixture
def save(tmp_path):
    def write(content, name="table.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return write


def terms(place):
    columns = read_table(place, Names()).columns
    return {local_name(iri): list(column) for iri, column in columns.items()}


def whole(place):
    return read_table(place, Names()).rows, terms(place)


def texts(place):
    return {name: [t and text_of(t) for t in column] for name, column in terms(place).items()}


def number(text):
    return literal(text, XSD + ("double" if "." in text else "integer"))


def test_a_cell_is_a_triple_and_an_empty_one_is_none(save):
    source = kgml.open_source(save(CLEAN))
    assert len(source.graph) == 11
    assert {(local_name(p), o) for s, p, o in source.graph if s == source.rows[0]} == {
        ("city", '"Köln"'),
        ("price", number("1200.5")),
        ("sold", literal("2020-01-25", XSD + "date")),
        ("kind", '"flat"'),
    }


def test_rows_sort_in_order_and_tables_share_none(save):
    rows = "".join(f"{i},a\n" for i in range(120))
    first = kgml.open_source(save("x,y\n" + rows)).rows
    assert list(first) == sorted(first) and len(set(first)) == 120
    assert not set(first) & set(kgml.open_source(save("x,y\n" + rows + "1,b\n")).rows)


AS_SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace("1200.5", "1.200,5"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", " , "),
    "thousands": CLEAN.replace("1200.5", '"1,200.50"'),
    "other spellings": CLEAN.replace("1200.5", "1.2005E+03").replace("-3", "−3.0"),
    "no value": CLEAN.replace(",,", ",#N/A,"),
    "empty rows": CLEAN.replace("\nParis", "\n\n,,,\n  \nParis") + ",,,\n",
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,\n" + CLEAN,
    "details": "Exported,today,by me\n\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "totals": CLEAN + "Total,1197.5,,\n",
    "row numbers": "".join(f"{i or ''},{row}\n" for i, row in enumerate(CLEAN.splitlines())),
    "comments": "# made by a, b, c, d\n# twice\n" + CLEAN,
    "groups of columns": "Place,Sale,,Result\n" + CLEAN,
    "footnotes": CLEAN + "Total,1197.5,,\n\nAll prices are net,,,\n* or so\n",
    "count of rows": CLEAN + "(3 rows)\n\x1a",
    "joined files": CLEAN.replace("Paris", "\ufeffcity,price,sold,kind\nParis"),
    "Markdown": "".join(
        f"| {row.replace(',', ' | ')} |\n"
        for row in CLEAN.replace("kind", "kind\n---,---:,---,---").splitlines()
    ),
    "currency": CLEAN.replace("1200.5", '"$1,200.50"').replace("-3", "($3.00)"),
    "euros": CLEAN.replace(",", ";").replace("1200.5", "1.200,50 €").replace("-3", "-3 €"),
    "per cent": CLEAN.replace("1200.5", "120050%").replace("-3", "-300 %"),
    "read and saved by pandas": "".join(
        f"{i or 'Unnamed: 0'},{row}\n" for i, row in enumerate(CLEAN.splitlines())
    ),
    "separate accents": CLEAN.replace("ö", "o\u0308", 1),
    "day first": CLEAN.replace("2020-01-25", "25/01/2020")
    .replace("2021-11-05", "05/11/2021")
    .replace("2020-03-01", "01/03/2020"),
}


@pytest.mark.parametrize("way", AS_SAVED)
def test_a_table_as_people_save_it_reads_like_a_clean_one(save, way):
    assert whole(save(AS_SAVED[way], "b.CSV")) == whole(save(CLEAN))


def test_compressed_tables_and_frames_read_like_the_file(save):
    clean = whole(save(CLEAN))
    frame = pd.read_csv(save(CLEAN), parse_dates=["sold"])
    assert whole(frame) == clean
    assert whole(save(gzip.compress(CLEAN.encode()), "a.csv.gz")) == clean
    assert is_table(frame) and is_table("a.ARFF.gz") and not is_table("a.nt.gz")


def test_the_target_is_found_in_any_letter_case(save):
    source = kgml.open_source(save(CLEAN.replace("kind", " KIND ")))
    assert kgml.instances(source, target="kind")[1] == ["flat", "house", "flat"]


@pytest.mark.parametrize(
    ("content", "told"),
    [
        ("", "is empty"),
        ("a,b\n", "no rows"),
        ("a,a\n1,2\n", "two columns named a"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "line 4: there are 3 cells"),
        ("a,b\n1,2,3\n4,5,6\n7,8,9\n", "line 2: there are 3 cells"),
        ('a,b\n1,2\n"3,4\n5,6\n', "line 3: a cell opens with a quotation mark"),
        ('a,b\n1,"2\n3,4\n5,"6"\n', "line 2: a cell opens with a quotation mark"),
        ("a,b\n1,2,,\n3,4\n5,6\n7,8,,9\n", "line 5: there are 4 cells"),
        ("a,b\n1,2\nx\0y,4\n", "line 3: there is a NUL"),
        ("sunny,hot,1.5,no\nsunny,hot,2,no\nwet,cold,3,yes\n", "a row of values"),
        ("5.1,3.5,x\n4.9,3.0,y\n", "begins with numbers"),
        ('a,b\n"1,200",x\n900,y\n', "line 2, column a: 1,200 could be"),
        ("a;b\n900;y\n1.200;x\n", "line 3, column a: 1.200 could be"),
        ("a,b\nx,é\n".encode("cp1252"), "not UTF-8 text, at line 2"),
        ("entity,a\nfoo:x,1\n", "line 2: Unknown prefix"),
        ("entity,a\n,1\n", "line 2: the entity is empty"),
        ("name\nLee, Ann\nEk, Bo\nWu, Cy\n", "may be one column with commas"),
        ("n,k\n1,a\n2,b\n\ntown,size\nOslo,7\nBern,1\n", "line 5: another table begins"),
        ("n,k\n1,a\n2,b\n\nLast year\nn,size\n3,big\n4,wee\n", "line 6: another table begins"),
        ("x,y\n1,2\n3,4\n5,6\n\nMeans\nof,mean\na,1\nb,2\n", "line 7: another table begins"),
        ("n,k\n1,a\n2,b\nk,n\nc,3\nd,4\n", "line 4: another table begins"),
        ("j,k\nx,a\ny,b\n\nj,hue\nx,red\ny,tan\n", "line 5: another table begins"),
    ],
)
def test_a_bad_or_ambiguous_table_is_refused_by_cause(save, content, told):
    with pytest.raises(KgmlError, match=told):
        kgml.open_source(save(content))


@pytest.mark.parametrize(
    ("content", "value"),
    [
        ("a,b\n1.200,x\n", "1.2"),
        ("a;b\n1,200;x\n", "1.2"),
        ("a;b\n1.200;x\n0.5;y\n", "1.2"),
        ("a;b\n1.200;0,5\n", "1200"),
        ('a,b\n"1,200",0.5\n', "1200"),
    ],
)
def test_a_decimal_mark_is_the_columns_own_or_the_delimiters(save, content, value):
    assert texts(save(content))["a"][0] == value


@pytest.mark.parametrize("content", ["a;b\n1.200;0.5\n", 'a,b\n1.200,"0,5"\n', "a;b\n1.200;3\n"])
def test_a_decimal_mark_in_doubt_is_settled_by_the_option(save, content):
    with pytest.raises(
        KgmlError, match=r"line 2, column a: 1\.200 could be .*`open_source\(decimal='\.'\)`"
    ):
        kgml.open_source(save(content))
    for mark, value in ((".", "1.2"), (",", "1200")):
        graph = kgml.open_source(save(content), decimal=mark).graph
        assert graph.terms_of(graph.pairs(column_iri("a"))[1]) == [number(value)]
    with pytest.raises(KgmlError, match="is a point or a comma, not 'comma'"):
        kgml.open_source(save(content), decimal="comma")


@pytest.mark.parametrize(
    ("cells", "first"),
    [
        ("05 23 41", number("5")),
        ("05 3 120 2.5", number("5")),
        ("05 1.5 2.5", number("5")),
        ("05", number("5")),
        ("095 " + " ".join(map(str, range(100, 130))), number("95")),
        ("01 02 03 10", '"01"'),
        ("007 120 345", '"007"'),
        ("030123 0891234 12", '"030123"'),
    ],
)
def test_a_stray_zero_is_told_from_codes(save, cells, first):
    assert terms(save("a\n" + cells.replace(" ", "\n")))["a"][0] == first


@pytest.mark.parametrize(
    ("last", "kept"),
    [
        ("Total,1999,95,drama", True),
        ("Total,1999,,drama", True),
        ("Total,1999,95,", True),
        ("Total,1999,220,drama", True),
        ("Total,1999,220,sci-fi", True),
        ("Total,,220,", False),
        ("Sum:,,110,", False),
        ("TOTAL,all,220,both", False),
    ],
)
def test_totals_are_told_from_a_film_called_total(save, caplog, last, kept):
    read = texts(save(f"film,year,minutes,genre\nUp,2009,96,comedy\nHeat,1995,124,drama\n{last}"))
    assert read["film"] == ["Up", "Heat", "Total"][: 2 + kept]
    assert "line 4 holds" in caplog.text


@pytest.mark.parametrize(
    "cells",
    [
        "01.05.1624|02.06.2024",
        "1624/05/01|2024/06/02",
        "1 May 1624|2 Jun 2024",
        "01-MAY-1624|02-JUN-2024",
        "May 1, 1624|June 2, 2024",
        "5/1/1624 0:00|6/2/2024 0:00|6/13/2024 9:30",
        "5/1/1624 12:00 AM|6/2/2024|6/13/2024 9:30 pm",
        "1624-05-01 00:00:00 UTC|2024-06-02|-0500-01-01T00:00:00Z",
        "1 May 1624|2 Jun 24",
        "1624-05-01|2024-06-02T00:00+02:00",
    ],
)
def test_dates_as_people_write_them(save, cells):
    read = terms(save("a\tb\n" + "".join(f"{cell}\tx\n" for cell in cells.split("|"))))
    assert read["a"][:2] == [literal(day, XSD + "date") for day in ("1624-05-01", "2024-06-02")]


@pytest.mark.parametrize("first", ["x", '"two\nlines"'])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_message_names_the_line_of_the_file(save, first, end):
    content = f"Title\n\na;b\n900;{first}\n\n;\n1.200;y\n"
    with pytest.raises(KgmlError, match=f"line {content.count(chr(10))}, column a"):
        kgml.open_source(save(content.replace("\n", end)))


def test_codes_and_few_numbers_among_words_are_text(save):
    read = terms(save("zip,doors,where\n01067,2,NA\n10115,4,EU\n10117,more,?\n"))
    assert read == {
        "zip": ['"01067"', '"10115"', '"10117"'],
        "doors": ['"2"', '"4"', '"more"'],
        "where": ['"NA"', '"EU"', None],
    }


@pytest.mark.parametrize(
    ("cells", "told"),
    [
        ([*"1234567", "about 8"], "line 9, column a: 'about 8' is not a number"),
        (["01/02/2024", "03/04/2024"], "01/02/2024 could begin with the day or with the month"),
        (["$5", "€6"], "read as text, because of '$5'"),
        (["5 kg", "6 kg"], "read as text, because of '5 kg'"),
        (["sunny", "Sunny"], "'sunny' and 'Sunny' count as different"),
    ],
)
def test_doubtful_cells_stay_text_and_are_named(save, caplog, cells, told):
    read = terms(save("a,b\n" + "".join(f"{each},x\n" for each in cells)))
    assert read["a"][-1] == literal(cells[-1])
    assert told in caplog.text


def test_an_entity_column_joins_a_table_to_a_graph(save):
    graph = save("@prefix ex: <http://e/> . ex:a ex:p 1 .", "g.ttl")
    source = kgml.open_source(save(" Entity ,likes\nex:a,ex:b\n<http://e/b>,tea\n"), graph)
    assert list(source.rows) == ["http://e/a", "http://e/b"]
    assert ("http://e/a", column_iri("likes"), "http://e/b") in set(source.graph)


def test_a_frames_dtypes_are_honoured():
    frame = pd.DataFrame(
        {
            "code": pd.Categorical([1, 2, None]),
            "whole": [1.0, None, float("inf")],
            "flag": [True, False, True],
            "day": [datetime.date(2020, 1, 2), None, datetime.datetime(2020, 1, 2, 3, 4)],
        },
        index=pd.Index(["dbr:A", "dbr:B", "dbr:C"], name="entity"),
    )
    assert terms(frame) == {
        "code": ['"1"', '"2"', None],
        "whole": [number("1"), None, None],
        "flag": ['"True"', '"False"', '"True"'],
        "day": [
            literal("2020-01-02", XSD + "date"),
            None,
            literal("2020-01-02T03:04:00", XSD + "dateTime"),
        ],
    }
    assert kgml.open_source(frame).rows[0] == "http://dbpedia.org/resource/A"


ARFF = r"""% a comment
@RELATION 'it has spaces'
@attribute	'the size'	integer % so it says
@ATTRIBUTE code {1, 2, 'a, b'}
@attribute text string
@attribute "born" date "dd.MM.yyyy"
@attribute seen DATE

@DATA
1.5, 2, 'it\'s\n5%', 02.01.2020, 2020-01-02T03:04:05
% between rows
?,'a, b',"x",?,?
{2 y, 3 ?, 4 ?}
"""


def test_arff(save):
    assert terms(save(ARFF, "a.arff")) == {
        "the size": [number("1.5"), None, number("0")],
        "code": ['"2"', '"a, b"', '"1"'],
        "text": ['"it\'s\n5%"', '"x"', '"y"'],
        "born": [literal("2020-01-02", XSD + "date"), None, None],
        "seen": [literal("2020-01-02T03:04:05", XSD + "dateTime"), None, None],
    }
    windows = "\ufeff" + ARFF.replace("\n", "\r\n")
    assert terms(save(windows, "b.arff")) == terms(save(ARFF, "a.arff"))


@pytest.mark.parametrize(
    ("old", "new", "told"),
    [
        ("1.5, 2", "1.5, 3", "line 10: a value is not among"),
        ("1.5, 2", "big, 2", "line 10: a numeric attribute"),
        (",?,?\n", "\n", "line 12: the row doesn't have 5 values"),
        ("text string", "text relational", "line 5: an @attribute needs"),
        ("02.01.2020", "2020", "born is not a date"),
        ("@DATA", "", "no @data line"),
    ],
)
def test_bad_arff_is_refused_by_cause(save, old, new, told):
    with pytest.raises(KgmlError, match=told):
        kgml.open_source(save(ARFF.replace(old, new), "a.arff"))


TRAIN = "Doors,size,ok\n" + "2,10,no\n4,10,yes\nmore,10,no\n4,90,no\n" * 6
TEST = "OK;SIZE;DOORS\nyes;10;4\nno;10;2\nno;90;4\n"


def test_a_test_table_is_read_as_the_first_was_and_never_trains(save):
    first = kgml.open_source(save(TRAIN))
    source, labels = held_out_table(first, save(TEST, "test.csv"), "ok")
    task = kgml.make_task(source, target="ok")
    assert list(task.entities) == list(first.rows) and len(first.graph) == 72
    model = kgml.learn(source, task, "id3")
    assert kgml.predict(model, source, list(labels)).labels == ["yes", "no", "no"]
    assert list(labels.values()) == ["yes", "no", "no"]


def test_a_test_table_is_refused_if_it_trains_or_lacks_a_column(save):
    source = kgml.open_source(save(TRAIN))
    with pytest.raises(KgmlError, match=r"24 rows .* are training rows too"):
        held_out_table(source, save(TRAIN, "copy.csv"), "ok")
    with pytest.raises(KgmlError, match="lacks columns of the training table: size"):
        held_out_table(source, save("doors,ok\n2,no\n", "test.csv"), "ok")
    with pytest.raises(KgmlError, match="size held numbers in training, but here it has 10 kg"):
        held_out_table(source, save("doors,size,ok\n2,10 kg,no\n", "test.csv"), "ok")


def test_label_tables_are_told_from_data_tables(save):
    source = kgml.open_source(save("entity,size,label\na,1,x\nb,2,y\n"))
    labels = save("entity,label,comment\nb,y,sure\n", "labels.csv")
    assert held_out_table(source, labels, "label") == (source, {column_iri("b"): "y"})
    assert not is_label_table(source, save("entity,size,label\nc,1,x\n", "test.csv"))


def test_a_model_reads_a_new_table_as_it_read_the_first(save):
    first = kgml.open_source(save(TRAIN))
    model = kgml.learn(first, kgml.make_task(first, target="ok"), "id3")
    assert open_for(model, first) is first
    with pytest.raises(KgmlError, match="lacks columns of the training table: Doors, size"):
        kgml.predict(model, kgml.open_source(save("<urn:a> <urn:p> 1 .", "g.ttl")), ["urn:a"])
    source = open_for(model, kgml.open_source(save(TEST, "new.csv")))
    assert open_for(model, source) is source
    assert source.rows == open_for(model, save(TEST, "new.csv")).rows
    assert kgml.predict(model, source, source.rows).labels == ["yes", "no", "no"]


def learned_from(save, low, high, delimiter=","):
    """A saved model that says yes for the high cell, and the column x of a new table."""
    rows = f"x{delimiter}ok\n" + f"{low}{delimiter}no\n{high}{delimiter}yes\n" * 10
    source, path = kgml.open_source(save(rows)), save("", "model.ttl")
    model = kgml.learn(source, kgml.make_task(source, target="ok"), "c45")
    model.save(path)
    assert kgml.load_model(path).model_.column_types == model.column_types
    return path


@pytest.mark.parametrize(
    ("low", "high", "delimiter", "new", "label"),
    [
        ("10.5", "900.5", ",", "x;y\n85.500;3", "no"),
        ("10.5", "900.5", ",", "x\ty\n85,500\t3", "yes"),
        ("10.5", "900.5", ",", "x;y\n950,5;3", "yes"),
        ("10,5", "900,5", ";", "x;y\n85.500;3", "yes"),
        ("10,5", "900,5", ";", "x;y\n85.500;2,5", "yes"),
        ("10", "900", ",", "x\n0950", "yes"),
        ("13/01/2024", "25/06/2024", ",", "x\n01/12/2024", "yes"),
        ("01/13/2024", "06/25/2024", ",", "x\n01/12/2024", "no"),
        ("01/13/2024", "06/25/2024", ",", "x\n2024-12-01", "yes"),
        ("$10", '"$1,900"', ",", 'x\n"$1,800"', "yes"),
        ("$10", '"$1,900"', ",", "x\n12", "no"),
        ("10%", "90%", ",", "x\n0.85", "yes"),
        ("10%", "90%", ",", "x\n15%", "no"),
        ("EU", "NA", ",", "x\nNA", "yes"),
        ("NA", "EU", ",", "x\nNA", "no"),
        ("none", "2", ",", "x\n2.0", "yes"),
        ("01067", "10115", ",", "x\n10115", "yes"),
        ("01067", "10115", ",", "x\n1067", "no"),
        ("FALSE", "TRUE", ",", "x\nTrue", "yes"),
        ("FALSE", "TRUE", ",", "x\nFalse", "no"),
    ],
)
def test_a_saved_model_reads_a_cell_in_its_training_type(
    save, caplog, low, high, delimiter, new, label
):
    model, path = learned_from(save, low, high, delimiter), save(new, "new.csv")
    caplog.clear()
    assert kgml.predict(model, path).labels == [label]
    assert not caplog.text


@pytest.mark.parametrize("new", ["x;y\n85.500;2,5", "x\ty\n85.500\t1\n2,5\t1"])
def test_a_table_that_contradicts_the_models_mark_needs_the_option(save, capsys, new):
    arguments = ["predict", str(learned_from(save, "10.5", "900.5")), str(save(new, "new.csv"))]
    assert main(arguments) == 1
    assert "--decimal . or --decimal ," in " ".join(capsys.readouterr().err.split())
    assert main([*arguments, "--decimal", ","]) == 0
    assert capsys.readouterr().out.splitlines()[1].split("\t")[1] == "yes"


def test_an_open_table_keeps_no_triple_of_its_first_reading(save):
    model, new = learned_from(save, "10,5", "900,5", ";"), save("x\ty\n85.500\t3", "new.csv")
    opened = kgml.open_source(new)
    predictions = kgml.predict(model, opened)
    assert predictions.labels == ["yes"]
    assert {value for *_, value in predictions.source.graph} == {number("85500"), number("3")}
    assert {value for *_, value in opened.graph} == {number("85.5"), number("3")}


@pytest.mark.parametrize("special", ["1.1", "1.10"])
def test_codes_that_differed_in_training_stay_different(save, special):
    rows = "".join(f"{code},{code == special}\n" for code in ["1.1", "1.10", "beta"] * 8)
    source = kgml.open_source(save("version,ok\n" + rows))
    model = kgml.learn(source, kgml.make_task(source, target="ok"), "id3")
    for code in ("1.1", "1.10"):
        new = save(f"version\n{code}\n", "new.csv")
        assert kgml.predict(model, new).labels == [str(code == special)]


def test_a_frame_is_read_in_the_training_types(save):
    assert kgml.predict(learned_from(save, "10", "900"), pd.DataFrame({"x": ["950"]})).labels == [
        "yes"
    ]
    frame = pd.DataFrame({"x": [1067, 10115]})
    assert kgml.predict(learned_from(save, "01067", "10115"), frame).labels == ["no", "yes"]


def test_a_test_table_and_a_transformer_keep_the_training_types(save):
    first = kgml.open_source(save("x;ok\n" + "10,5;no\n900,5;yes\n" * 5))
    new = save("X\tok\n85.500\tyes\n", "new.csv")
    source, labels = held_out_table(first, new, "ok")
    assert (*labels, column_iri("x"), number("85500")) in set(source.graph)
    features = kgml.GraphFeatures(first, target="ok", numeric=True).fit(first.rows)
    features.set_params(source=new)
    assert features.transform(kgml.open_source(new).rows).toarray().tolist() == [[85500]]


def test_a_model_of_format_1_takes_its_types_from_its_conditions(save):
    path = Path(__file__).parent / "fixtures" / "table-model-1.ttl"  # learned from TRAIN
    types = kgml.load_model(path).model_.column_types
    assert {local_name(column): each.kind for column, each in types.items()} == {
        "Doors": "text",
        "size": "number",
    }
    assert kgml.predict(path, save(TEST)).labels == ["yes", "no", "no"]


def test_a_table_beside_an_endpoint_is_conformed_too(save):
    graph = save("".join(f"<urn:e:{i}> <urn:e:p> <urn:e:v{i % 2}> .\n" for i in range(40)), "g.nt")
    rows = "".join(f"urn:e:{i},{'ab'[i // 2 % 2]},{i % 4 == 0}\n" for i in range(36))
    first = kgml.open_source(save("entity,kind,ok\n" + rows), graph)
    model = kgml.learn(first, kgml.make_task(first, target="ok"), "id3")
    new = save("entity,KIND\nurn:e:36,a\nurn:e:37,a\nurn:e:38,b\n", "new.csv")
    with oxigraph([graph]) as url:
        source = kgml.open_source(new, url)
        assert kgml.predict(model, source, source.rows).labels == ["True", "False", "False"]


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-A1", "@SUM(1)", "\t=1", " =1", "'=1", "-1+1"])
def test_a_formula_is_written_as_text(text):
    assert cell(text) == "'" + text


@pytest.mark.parametrize("text", ["-1.5", "+3e4", "-", "+", "http://e/a=b", "<=50K", "'twas"])
def test_other_cells_are_left_alone(text):
    assert cell(text) == text


CELLS = st.text("=+-@'\",;\t\r\n a1é", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=5), st.sampled_from(",\t"))
def test_what_kgml_writes_reads_back(tmp_path_factory, rows, delimiter):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    path.write_bytes(table_text([("one", "two"), *rows], delimiter).encode())
    assert list(zip(*read_sheet(path).columns(), strict=True)) == rows


def test_a_graph_with_a_label_table_does_not_import_pandas(save):
    script = (
        "import sys, kgml; kgml.instances(sys.argv[1], labels=sys.argv[2]);"
        "sys.exit('pandas' in sys.modules)"
    )
    files = save("<urn:a> <urn:p> <urn:b> .", "g.nt"), save("entity,label\nurn:a,p\nurn:b,q\n")
    assert subprocess.run([sys.executable, "-c", script, *files]).returncode == 0


def test_verify_runs_the_rules_on_a_second_table_as_it_is(tmp_path, capsys):
    rows = "".join(f"{code},{'ab'[code == '2']}\n" for code in "123x" * 10)
    (tmp_path / "train.csv").write_text("code,y\n" + rows)
    (tmp_path / "new.csv").write_text("code,y\n1,a\n2,b\n3,a\n")
    model = str(tmp_path / "model.ttl")
    assert main(["learn", str(tmp_path / "train.csv"), "--target", "y", "-o", model]) == 0
    assert main(["verify", model, str(tmp_path / "new.csv"), "--format", "sparql"]) == 1
    assert "not spelled as in training" in " ".join(capsys.readouterr().err.split())


@pytest.mark.parametrize(("trained", "new"), [("10 90", "85%"), ("10% 90%", "85"), ("$1 $9", "€8")])
def test_a_number_in_another_unit_is_refused(save, trained, new):
    with pytest.raises(KgmlError, match="held numbers in training"):
        kgml.predict(learned_from(save, *trained.split()), save(f"x\n{new}\n", "new.csv"))


def test_two_digits_are_a_year_unless_it_may_stand_first(save, caplog):
    read = texts(save("a\n12/31/30\n1/2/29 1:05 PM\n"))
    assert read["a"] == [
        "1930-12-31",
        "2029-01-02T13:05:00",
    ]
    assert "read as 1930 to 2029" in caplog.text
    table = save("a\n24/01/31\n")
    assert texts(table)["a"] == ["24/01/31"] and "or the year" in caplog.text
    ((*_, day),) = kgml.open_source(table, date_order="dmy").graph
    assert text_of(day) == "1931-01-24"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("write.csv", '"","n","k"\n"1",1.5,"a b"\n"2",NA,NA\n"3",2,"c"\n'),
        ("write.table.txt", '"n" "k"\n"1" 1.5 "a b"\n"2" NA NA\n"3" 2 "c"\n'),
        ("named.tsv", '"n"\t"k"\n"p"\t1.5\t"a b"\n"q"\tNA\tNA\n"r"\t2\t"c"\n'),
        ("details.csv", "Exported by,Ann\nOn,Monday\n\nn,k\n1.5,a b\nNaN,#N/A\n2,c\n"),
        ("dump.tsv", "n\tk\n1.5\ta b\n\\N\tNULL\n2\tc\n"),
    ],
)
def test_tables_as_r_and_databases_write_them(save, name, content):
    assert texts(save(content, name)) == {"n": ["1.5", None, "2"], "k": ["a b", None, "c"]}


@pytest.mark.parametrize(
    ("name", "content", "read"),
    [
        ("a.csv", "x\n185,5\n3,5\n", {"x": ["185.5", "3.5"]}),
        (
            "a.csv",
            "t\nOh, no\nUp\nA, b, c\nI, Tonya\n",
            {"t": ["Oh, no", "Up", "A, b, c", "I, Tonya"]},
        ),
        (
            "a.csv",
            "k,n\na,1\n\nb,few\nc,lots\nd,2\n",
            {"k": [*"abcd"], "n": ["1", "few", "lots", "2"]},
        ),
        ("a.csv", "n,m\r\r\n1,2\r\r\nx,y\r\r\n3,4\r\r\n", {"n": [*"1x3"], "m": [*"2y4"]}),
        ("a.csv", "j,k\na,b\nc,d\n\ne,j\nf,g\n", {"j": [*"acef"], "k": [*"bdjg"]}),
        ("a.csv", "Prices\nk, n\na, 1\nb, 2\n", {"k": ["a", "b"], "n": ["1", "2"]}),
        ("a.txt", "full name\nAnn Lee\nBo Ek\n", {"full name": ["Ann Lee", "Bo Ek"]}),
        ("a.csv", "#,k\n1,a\n2,b\n", {"#": ["1", "2"], "k": ["a", "b"]}),
        ("a.csv", "#k,n\n#a,1\nb,2\nc,3\n", {"#k": ["#a", "b", "c"], "n": ["1", "2", "3"]}),
        ("a.csv", "n,k\n1,a\n\nx,b\n2,c\n", {"n": ["1", "x", "2"], "k": ["a", "b", "c"]}),
        ("a.csv", "k,n\na,1\n\nb c,\n", {"k": ["a", "b c"], "n": ["1", None]}),
        ("a.tsv", 'k\tn\n"Up" 2\t1\n"Go\t2\n', {"k": ['"Up" 2', '"Go'], "n": ["1", "2"]}),
    ],
)
def test_rows_that_only_look_like_titles_or_footnotes_are_kept(save, name, content, read):
    assert texts(save(content, name)) == read


def test_a_model_of_format_1_still_reads_the_na_that_it_tests(save):
    model = (Path(__file__).parent / "fixtures" / "table-model-1.ttl").read_text()
    assert '"2"' in model
    path = save(re.sub(".*kgml:checksum.*", "", model.replace('"2"', '"NA"')), "model.ttl")
    assert kgml.predict(path, save(TEST.replace(";2", ";NA"))).labels == ["yes", "no", "no"]


def test_spaces_part_many_even_rows_of_words(save):
    read = texts(save("a b c\n" + '"x y" p q\nz r s\n' * 5, "a.txt"))
    assert read == {"a": ["x y", "z"] * 5, "b": ["p", "r"] * 5, "c": ["q", "s"] * 5}
