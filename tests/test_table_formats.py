"""The files that people bring: other formats, packings, entity columns, and tables of triples."""

import bz2
import datetime
import io
import lzma
import random
import sys
import tarfile
import zipfile

import pandas as pd
import pytest

import kgml
from kgml import files
from kgml._util.spreadsheet import cell
from kgml.cli import main
from kgml.messages import KgmlError
from kgml.rdf.names import Names, column_iri
from kgml.rdf.spelling import bare_name
from kgml.rdf.terms import literal
from kgml.rdf.vocabulary import XSD
from kgml.sources.tables import limits
from kgml.sources.tables.lists import read_entities, read_labels
from tests.test_tables import CLEAN, learned_from, number, save, terms, whole  # noqa: F401

# ruff: noqa: F811 (the fixture is imported)

E = "http://e.org/"
NT = f"<{E}a> <{E}p> <{E}b> .\n"


def zipped(**members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    return content.getvalue()


@pytest.fixture
def workbook(tmp_path):
    openpyxl = pytest.importorskip("openpyxl")
    pytest.importorskip("python_calamine")

    def write(*sheets):
        book = openpyxl.Workbook()
        for sheet, rows in zip([book.active, *map(book.create_sheet, "BC")], sheets, strict=False):
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return write


@pytest.mark.parametrize(
    ("suffix", "pack"), [("xz", lzma.compress), ("ZST", files.zstd.compress), ("bz2", bz2.compress)]
)
def test_packed_files_read_whole_or_not_at_all(save, suffix, pack):
    assert whole(save(pack(CLEAN.encode()), f"a.csv.{suffix}")) == whole(save(CLEAN))
    assert len(kgml.open_source(save(pack(NT.encode()), f"g.nt.{suffix}")).graph) == 1
    for damaged in (pack(NT.encode())[:-6], NT.encode()):
        with pytest.raises(KgmlError, match="is cut short, or is not a"):
            kgml.open_source(save(damaged, f"g.nt.{suffix}"))


def test_a_zip_archive_is_the_one_file_in_it(save):
    table = zipped(**{"d/": "", "d/a.csv": CLEAN, "__MACOSX/d/._a.csv": "x"})
    assert whole(save(table, "a.zip")) == whole(save(CLEAN))
    assert len(kgml.open_source(save(zipped(**{"g.nt": NT}), "g.zip")).graph) == 1
    with pytest.raises(KgmlError, match=r"zip archive of 2 files: a\.nt, b\.nt"):
        kgml.open_source(save(zipped(**{"a.nt": NT, "b.nt": NT}), "g.zip"))
    with pytest.raises(KgmlError, match="is cut short"):
        kgml.open_source(save(table[:-30], "a.zip"))


def tarred():
    content = io.BytesIO()
    with tarfile.open(fileobj=content, mode="w:gz") as archive:
        archive.addfile(tarfile.TarInfo("g.nt"))
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "told"),
    [
        ("a.owl", f"# made by hand\nPrefix(:=<{E}>)\nOntology()", "functional syntax.*Turtle"),
        ("a.txt", f"Prefix: : <{E}>\nOntology:", "Manchester syntax.*Turtle"),
        ("a.owl", "format-version: 1.2\n", "OBO.*robot convert"),
        ("a.bin", b"$HDT\1<http://purl.org/HDT/hdt#HDTv1>", "HDT.*hdt2rdf"),
        ("a.conf", '// x\nlp.positiveExamples = { "a" }', "DL-Learner.*`entity` and `label`"),
        ("a.json", '{"problems": {"A": {"positive_examples": []}}}', "Ontolearn"),
        ("a.json", '{"head": {"vars": ["a"]}}', "SPARQL result.*CSV or TSV"),
        ("a.json", '[{"size": 1, "url": "http://e/"}]', "table in JSON"),
        ("a.jsonl", '{"size": 1}\n{"size": 2}\n', "table in JSON"),
        ("a.csv", zipped(**{"xl/workbook.xml": ""}), r"End its name in \.xlsx"),
        ("a.tar.gz", tarred(), "tar archive"),
        ("a.gz", tarred(), "tar archive"),
    ],
    ids=range(12),
)
def test_other_formats_are_refused_by_name(save, name, content, told):
    with pytest.raises(KgmlError, match=told):
        kgml.open_source(save(content, name))
    with pytest.raises(KgmlError, match=told):
        read_labels(save(content, name), Names())


def test_a_txt_file_is_a_table_unless_it_is_rdf(save):
    unicode = CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16")
    assert kgml.open_source(save(unicode, "a.txt")).rows == kgml.open_source(save(CLEAN)).rows
    tabbed = NT.replace(" ", "\t")
    for text in (NT, tabbed, f"# x\nPREFIX : <{E}>\n:a :p :b .", tabbed.replace("\t.", "")):
        assert list(kgml.open_source(save(text, "g.txt")).graph) == [(E + "a", E + "p", E + "b")]


def test_a_workbook_reads_like_its_csv(save, workbook, caplog):
    day = datetime.date
    rows = [
        ["Sales"],
        [],
        ["city", "price", "sold", "kind"],
        ["Köln", 1200.5, day(2020, 1, 25), "flat"],
        ["Paris", -3, datetime.datetime(2021, 11, 5), "house"],
        ["Köln", None, day(2020, 3, 1), "flat"],
        ["Total", 1197.5],
    ]
    assert whole(workbook(rows, [["notes"]])) == whole(save(CLEAN))
    assert "read the sheet Sheet, and not B" in caplog.text and "line 7 holds totals" in caplog.text
    labels = workbook([], [["entity", "label"], ["urn:a", 1], ["urn:b", "x, y"]])
    assert read_labels(labels, Names()) == {"urn:a": "1", "urn:b": "x, y"}
    with pytest.raises(KgmlError, match=r"Can't read .* as a workbook"):
        kgml.open_source(save(b"PK\3\4", "a.xlsx"))


def test_a_typed_number_owes_nothing_to_the_models_decimal_mark(save, workbook):
    model = learned_from(save, "10,5", "900,5", ";")
    assert kgml.predict(model, workbook([["x"], [85.125]])).labels == ["no"]
    assert kgml.predict(model, save("?x\n85.125\n", "new.tsv")).labels == ["no"]


def test_parquet_reads_like_its_frame(save, tmp_path):
    pytest.importorskip("pyarrow")
    path = tmp_path / "a.parquet"
    pd.read_csv(save(CLEAN), parse_dates=["sold"]).to_parquet(path)
    assert whole(path) == whole(save(CLEAN))
    pd.DataFrame({"entity": ["urn:a", "urn:b"], "label": [1, None]}).to_parquet(path)
    assert read_labels(path, Names()) == {"urn:a": "1"}
    pd.DataFrame({"subject": [E + "a"], "predicate": [E + "p"], "object": [2]}).to_parquet(path)
    assert list(kgml.open_source(path).graph) == [(E + "a", E + "p", number("2"))]
    with pytest.raises(KgmlError, match=r"Can't read .* as Parquet"):
        kgml.open_source(save(path.read_bytes()[:-9], "b.parquet"))


@pytest.mark.parametrize(("module", "extra"), [("pyarrow", "parquet"), ("python_calamine", "xlsx")])
def test_a_missing_extra_is_named(save, monkeypatch, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(KgmlError, match=rf"pip install 'kgml\[{extra}\]'"):
        kgml.open_source(save("x", f"a.{extra}"))


def test_sparql_results_read_alike_in_tsv_and_csv(save):
    tsv = (
        "?item\t?size\t?kind\t?since\n"
        f'<{E}a>\t"1.200"^^<{XSD}decimal>\t"a \\"spa\\""@en\t'
        f'"1757-01-01T00:00:00Z"^^<{XSD}dateTime>\n'
        f"<{E}b>\t7\t<{E}port>\t\n"
    )
    csv = (
        "item,size,kind,since\r\n"
        f'{E}a,1.200,"a ""spa""",1757-01-01T00:00:00Z\r\n{E}b,7,{E}port,\r\n'
    )
    assert whole(save(tsv, "a.tsv")) == whole(save(csv))
    assert terms(save(tsv, "a.tsv"))["size"] == [number("1.2"), number("7")]
    bare = tsv.replace('"a \\"spa\\""@en', 'a "spa"').replace("\t\n", "\n")
    assert bare.count('"') < tsv.count('"') and whole(save(bare, "a.tsv")) == whole(save(csv))
    assert read_entities(save(tsv, "a.tsv"), Names()) == [E + "a", E + "b"]
    labels = save(f'?entity\t?label\n<{E}a>\t"spa"@en\n', "labels.tsv")
    assert read_labels(labels, Names()) == {E + "a": "spa"}


@pytest.mark.parametrize(
    "header",
    [
        "name\tsize\tcode\tid\tkind\ns\tc\td\tc\tyes no\nmeta\t\t\ti\tclass\n",
        "name\tsize\tcode\tid\tkind\n\ns\tc\td\tc\td\n \nmeta\t\t\ti\n",
        "mS#name\tC#size\tD#code\ti#id\tcD#kind\n",
    ],
)
def test_oranges_types_and_roles_hold(save, caplog, header):
    assert terms(save(header + "Ann\t1.200\t1\t1\tyes\nBo\t?\t2\t2\tno\n", "a.tab")) == {
        "size": [number("1.2"), None],
        "code": ['"1"', '"2"'],
        "kind": ['"yes"', '"no"'],
    }
    assert "name is marked `meta`" in caplog.text


def test_rows_of_c_and_d_are_data_without_oranges_roles(save):
    assert terms(save("x,y\nc,d\nc,c\n"))["y"] == ['"d"', '"c"']


def repeated(header, name):
    """40 towns with random labels, on five rows each."""
    pick = random.Random(0)
    towns = [(name.format(i), pick.randrange(9999), pick.choice("ab")) for i in range(40)]
    rows = (f"{town},{size},d{k},{kind}\n" for town, size, kind in towns for k in range(5))
    return f"{header},size,district,kind\n" + "".join(rows)


@pytest.mark.parametrize(
    ("header", "name", "column"),
    [
        ("item", E + "{}", None),
        ("", "wd:Q{}", None),
        ("itemLabel,item", "Town,wd:Q{}", None),
        ("note,Town", "x,Town: {}", "town"),
    ],
)
def test_the_rows_of_one_entity_are_one(save, caplog, header, name, column):
    source = kgml.open_source(save(repeated(header, name)), entity_column=column)
    assert len(kgml.make_task(source, target="kind").entities) == 40
    assert "200 rows name 40 entities" in caplog.text


def test_a_first_column_of_iris_can_be_data(save):
    table = save("genre,ok\n" + "dbr:Jazz,yes\ndbr:Rock,no\n" * 10)
    source = kgml.open_source(table, entity_column="")
    model = kgml.learn(source, kgml.make_task(source, target="ok"), "id3")
    assert kgml.predict(model, table).labels == ["yes", "no"] * 10
    with pytest.raises(KgmlError, match="has no column id, but genre, ok"):
        kgml.open_source(table, entity_column="id")
    with pytest.raises(KgmlError, match="has been read"):
        kgml.open_source(source, entity_column="genre")
    with pytest.raises(KgmlError, match="Add a first line"):
        kgml.open_source(save("dbr:A,1\ndbr:B,2\n"))


def test_a_model_keeps_its_entity_column(save, capsys):
    rows = "".join(f"{i % 2},n{i},{'ab'[i % 2]}\n" for i in range(20))
    table, model = str(save("x,id,y\n" + rows)), str(save("", "model.txt").with_suffix(".ttl"))
    assert main(["learn", table, "--target", "y", "--entity-column", "id", "-o", model]) == 0
    said = kgml.predict(model, save("ID,x\nnew,1\nnew,1\n", "new.csv"))
    assert (said.entities, said.labels) == ([column_iri("new")], ["b"])


def test_a_label_file_names_its_columns_freely(save):
    graph = save(NT, "g.nt")
    for text, column in (
        (f"person\tid\tmother\n{E}a\t0\tyes\n{E}b\t1\tno\n", None),
        (f"mother,id,person\nyes,0,{E}a\nno,1,{E}b\n", "person"),
        (f"who,what\n{E}a,yes\n{E}b,no\n", None),
    ):
        source = kgml.open_source(graph, entity_column=column)
        found = kgml.instances(source, labels=save(text), target="mother")
        assert found == ([E + "a", E + "b"], ["yes", "no"])


@pytest.mark.parametrize("delimiter", "\t, ")
@pytest.mark.parametrize("name", ["0{}", "/m/0{}", "concept:city:c{}"])
def test_triples_with_no_header(save, name, delimiter):
    a, b, c = map(name.format, range(3))
    triples = [(a, "_part", b), (b, "_part", c), (c, "_near", a)]
    text = "".join(delimiter.join(triple) + "\n" for triple in triples)
    source = kgml.open_source(save(text, "train.txt"))
    assert set(source.graph) == {tuple(map(column_iri, triple)) for triple in triples}
    assert not source.rows


def test_triples_of_numbers_need_their_relation_in_the_middle_or_a_header(save):
    triples = [(str(i), str(i % 2), str(i + 7)) for i in range(9)]
    expected = {tuple(map(column_iri, triple)) for triple in triples}
    usual, last = (
        "".join(map(form.format, *zip(*triples, strict=True)))
        for form in ("{0}\t{1}\t{2}\n", "{0}\t{2}\t{1}\n")
    )
    assert set(kgml.open_source(save(usual, "a.txt")).graph) == expected
    assert set(kgml.open_source(save("head\ttail\trelation\n" + last, "a.txt")).graph) == expected
    with pytest.raises(KgmlError, match="in the order that they have"):
        kgml.open_source(save(last, "a.txt"))


def test_cells_of_triples_may_be_literals_or_hold_quotes(save):
    text = f'{E}a\t{E}p\t"x"@en\n{E}a\t{E}p\t2001-02-03\n{E}a\t{E}p\tplain\n'
    values = {value for *_, value in kgml.open_source(save(text, "a.tsv")).graph}
    assert values == {'"x"@en', literal("2001-02-03", XSD + "date"), '"plain"'}
    graph = kgml.open_source(save('A\tknows\tB\n"Al"_Y\tknows\tA\n', "a.txt")).graph
    assert tuple(map(column_iri, ['"Al"_Y', "knows", "A"])) in set(graph)


@pytest.mark.parametrize(
    "text",
    [
        "0,1,2\n5,x,7\n6,y,8\n",
        "age\tsmoker\tok\n30\tsmoker\tno\n40\tnon\tyes\n",
        "a,b,c\nx,y,x\na,b,c\ny,x,y\n",
    ],
)
def test_three_columns_with_a_header_are_data(save, text):
    assert kgml.open_source(save(text)).rows


def test_values_are_learned_and_tested_on_published_triples(save):
    lines = [(f"p{i}\tlives\tc{i % 20}\n", f"p{i}\tworks\tc{i % 20}\n") for i in range(100)]
    train = save("".join(a + b * (i >= 10) for i, (a, b) in enumerate(lines)), "train.txt")
    test = save("".join(b for _, b in lines[:10]), "test.txt")
    task = kgml.make_task(train, target="works", kind="values")
    assert kgml.evaluate(train, task, test=test).results[0].mrr > 0.9
    with pytest.raises(KgmlError, match="give it the header `subject`"):
        kgml.evaluate(train, task, test=test, known=save("a\tb\tc\nd\te\tf\n", "known.txt"))


def test_the_order_of_dates_is_the_users_or_the_models(save):
    table = save("x\n01/02/2024\n")
    for order, day in (("dmy", "2024-02-01"), ("mdy", "2024-01-02")):
        ((*_, value),) = kgml.open_source(table, date_order=order).graph
        assert value == literal(day, XSD + "date")
    model = learned_from(save, "13/01/2024", "25/06/2024")
    new = save("x\n01/12/2024\n01/13/2024\n", "new.csv")
    with pytest.raises(KgmlError, match=r"line 2, column x: 01/12/2024 could .*date_order='mdy'"):
        kgml.predict(model, new)
    assert kgml.predict(model, kgml.open_source(new, date_order="mdy")).labels == ["no", "no"]


@pytest.mark.parametrize(
    ("low", "high", "delimiter", "new"),
    [("10.5", "900.5", ",", "x;y\n85,500;3"), ("10,5", "900,5", ";", "x,y\n85.500,3")],
)
def test_thousands_are_not_read_against_the_files_own_custom(save, low, high, delimiter, new):
    with pytest.raises(KgmlError, match="could be a fraction or thousands"):
        kgml.predict(learned_from(save, low, high, delimiter), save(new, "new.csv"))


def test_a_long_table_is_refused_before_it_is_read(save, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 200)
    # Reading it would fail on its last byte.
    with pytest.raises(KgmlError, match="more rows than the limit of 200"):
        kgml.open_source(save(b"a,b\n" + b"1,x\n" * 400 + b"\xff"))
    for table in (save("a,b\n" + "1,x\n" * 201), pd.DataFrame({"a": range(201)})):
        with pytest.raises(KgmlError, match="more rows than the limit of 200"):
            kgml.open_source(table)
    assert len(kgml.open_source(save("a,b\n" + '1,"x\ny"\n\n' * 200)).rows) == 200
    triples = "".join(f"n{i}\tp\tn{i + 1}\n" for i in range(400))
    assert len(kgml.open_source(save(triples, "a.txt")).graph) == 400


def test_very_many_digits_and_an_x_are_text(save):
    long = "1" * 300_000 + "x"  # at a cost that grew as the square, this would take an hour
    assert terms(save(f"a,b\n1,{long}\n2,-{long}\n"))["b"] == [literal(long), literal("-" + long)]
    assert bare_name(column_iri(long)) == long
    assert cell("-" + long) == "'-" + long


def test_a_sum_by_chance_makes_no_row_of_totals(save):
    assert len(kgml.open_source(save("film,oscars,hit\nUp,1,1\nHeat,1,0\nTotal,2,0\n")).rows) == 3


def test_a_cover_sheet_is_passed_over(workbook):
    assert terms(workbook([["Exported"], ["today"]], [["a", "b"], [1, 2]]))["b"] == [number("2")]


def test_a_row_of_units_is_no_entity(save, caplog):
    assert whole(save(CLEAN.replace("kind\n", "kind\n,EUR,,\n"))) == whole(save(CLEAN, "b.csv"))
    assert "line 2 holds units" in caplog.text
    assert len(kgml.open_source(save("a,b\nNA,\n1,x\n2,y\n")).rows) == 3


def test_a_later_column_whose_rows_repeat_is_named(save, caplog):
    kgml.open_source(save(repeated("note,item", "x,wd:Q{}")))
    assert "entity_column='item'" in caplog.text
    labels = save(f"kind,person\nx,{E}a\nx,{E}b\n")
    assert read_labels(labels, Names()) == {E + "a": "x", E + "b": "x"}


@pytest.mark.parametrize("times", [1, 4000])
def test_predict_reads_only_the_columns_that_it_tests(save, times):
    model = learned_from(save, "10", "900")
    new = save("other;X\n" + "1.200;950\n1.300;\n1.400;\n" * times, "new.csv")
    said = kgml.predict(model, new)  # though no one can tell what 1.200 is
    assert said.labels == ["yes", "no", "no"] * times
    assert said.source.graph.predicates == [column_iri("x")]
    if times > 1:  # the rows are named alike whichever columns are read
        assert tuple(said.entities) == kgml.open_source(new, decimal=",").rows


def test_blank_and_unbound_cells_leave_a_first_column_of_iris_the_entities(save, caplog):
    rows = [*(f"{E}{i // 2}" for i in range(8)), "_:b0", "_:b0", "", "NA"]
    one, other = (
        kgml.open_source(save("item,k\n" + "".join(f"{row},x\n" for row in each))).rows
        for each in (rows, rows[2:])
    )
    assert len(one) == 7 and set(one) & set(other) == {E + "1", E + "2", E + "3"}
    assert "line 10: the column item has no IRI" in caplog.text


def test_names_whose_rows_repeat_are_named(save, caplog):
    kgml.open_source(save(repeated("itemLabel", "Town {}")))
    assert "entity_column='itemLabel'" in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        "Q1 P31 Q5|Q2 P27 Q30",
        "/m/0a /film/genre /m/0b|/m/0c /people/spouse /m/0d",
        "Ann bornIn Oslo|Bo_Ek studiedAt Yale",
        "0026 _hypernym 0027|0133 _also_see 0312",
    ],
)
def test_triples_whose_cells_never_come_again(save, text):
    graph = kgml.open_source(save(text.replace(" ", "\t").replace("|", "\n"), "test.txt")).graph
    assert set(graph) == {tuple(map(column_iri, row.split())) for row in text.split("|")}


@pytest.mark.parametrize("gap", ["\t", " "])
def test_a_few_triples_of_plain_words_are_told_by_other_triples_or_doubted(save, caplog, gap):
    few = save("dan likes eve\nfay knows gus\n".replace(" ", gap), "valid.txt")
    train = save("ann\tknows\tbob\nbob\tknows\tcat\ncat\tlikes\tann\n", "train.txt")
    assert tuple(map(column_iri, ["dan", "likes", "eve"])) in set(
        kgml.open_source(train, few).graph
    )
    kgml.open_source(few)
    assert "line 1 is taken as the header. If the rows are triples" in caplog.text


@pytest.mark.parametrize("form", ["{0}\t{2}\t{1}\n", "{1}\t{0}\t{2}\n", "{0}\t{1}\t{2} .\n"])
def test_the_relation_is_found_in_any_column(save, form):
    triples = [("ann", "knows", "bob"), ("bob", "knows", "cat"), ("cat", "likes", "ann")]
    graph = kgml.open_source(save("".join(form.format(*t) for t in triples), "a.txt")).graph
    assert set(graph) == {tuple(map(column_iri, triple)) for triple in triples}


def test_a_cell_that_is_merged_down_is_in_each_row(tmp_path):
    pytest.importorskip("python_calamine")
    index = pd.MultiIndex.from_tuples([("a", "x"), ("a", "y")], names=["k", "m"])
    pd.DataFrame({"n": [1, 2]}, index).to_excel(tmp_path / "a.xlsx")
    assert terms(tmp_path / "a.xlsx")["k"] == ['"a"', '"a"']
