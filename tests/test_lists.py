"""Label tables and lists of entities."""

import pytest

import kgml
from kgml.cli import main
from kgml.messages import KgmlError
from kgml.rdf.names import Names
from kgml.sources.tables.lists import read_entities, read_labels

DBR = "http://dbpedia.org/resource/"
ENTITIES = [DBR + "Paris,_Texas", DBR + "Köln"]
LABELS = dict(zip(ENTITIES, [DBR + "Town", "big city"], strict=True))


@pytest.fixture
def read(tmp_path):
    def written(reader, text):
        (tmp_path / "list.txt").write_bytes(text.encode())
        return reader(tmp_path / "list.txt", Names())

    return written


@pytest.mark.parametrize(
    "text",
    [
        f"entity\tlabel\n{DBR}Paris,_Texas\t{DBR}Town\n{DBR}Köln\tbig city\n",
        '\ufeffEntity, LABEL \r\n"dbr:Paris,_Texas",dbr:Town\r\n\r\ndbr:Köln, big city\r\n,\r\n',
        f"My labels\n\nlabel;note;entity\n<{DBR}Town>;;<{DBR}Paris,_Texas>\nbig\xa0city;x;dbr:Köln",
        "entity,label\ndbr:Köln,big city\nentity,label\ndbr:Ulm,NA\n"
        '"dbr:Paris,_Texas",dbr:Town\n\nSource: me\n',
        "entity|label\ndbr:Paris,_Texas|dbr:Town\ndbr:Köln|big city\ndbr:Köln|big city\ndbr:Ulm|\n",
    ],
)
def test_label_tables_as_people_save_them(read, text):
    assert read(read_labels, text) == LABELS


@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("entity,label\ndbr:A,x\ndbr:B,x\n<" + DBR + "A>,y\n", r"conflicting.*dbr:A has x and y"),
        ("name,class\nA,x\n", "needs a header with .* begins with 'name,class'"),
        ("dbr:A,x\ndbr:B,y\n", "needs a header with .* begins with 'dbr:A,x'"),
        ("iri,id,class\ndbr:A,1,x\n", "no column `label`, but iri, id, class"),
        ("entity,label\ndbr:Paris,_Texas,x\n", "line 2: there are 3 cells"),
        ("entity,label\ndrb:A,x\n", "line 2: Unknown prefix 'drb:'"),
        ("entity,label\ndbr:A,\n", "No row .* has a label"),
        ("\n", "is empty"),
    ],
)
def test_bad_label_tables_are_refused_by_cause(read, text, told):
    with pytest.raises(KgmlError, match=told):
        read(read_labels, text)


def test_spellings_of_one_number_are_one_label(read):
    rows = "urn:a,1.0\nurn:b,1\nurn:a,1\nurn:c,2.50\nurn:d,01\n"
    assert list(read(read_labels, "entity,label\n" + rows).values()) == ["1", "1", "2.50", "01"]


@pytest.mark.parametrize("name", ["said.tsv", "said.csv"])
@pytest.mark.parametrize(
    ("entity", "labels"),
    [
        ("doi:10.1000/x", ["<info:kind/0>", "<info:kind/1>"]),
        ("geo:1,2;u=", ["<odd:a>", "<geo:0,0>"]),
        ("http://e.org/a,'b'", ['"=1+1"', '"say \\"a,\\tb\\"\\r\\nagain"']),
        ("urn:e:", ["-1", "2.5"]),
    ],
)
def test_what_predict_writes_reads_back(tmp_path, monkeypatch, name, entity, labels):
    monkeypatch.chdir(tmp_path)
    triples = (
        f"<{entity}{i}> a <urn:C>; <urn:p> {i % 2}; <urn:y> {labels[i % 2]}.\n" for i in range(20)
    )
    (tmp_path / "g.ttl").write_text("".join(triples))
    assert main(["learn", "g.ttl", "--target", "urn:y", "--learner", "id3", "-o", "m.ttl"]) == 0
    assert main(["predict", "m.ttl", "g.ttl", "--class", "urn:C", "-o", name]) == 0
    task, again = kgml.make_task("g.ttl", target="urn:y"), kgml.make_task("g.ttl", labels=name)
    assert again.entities == task.entities == tuple(kgml.select_entities("g.ttl", name))
    assert [label.term for label in again.labels] == [label.term for label in task.labels]


def test_a_label_in_a_registered_scheme_is_an_iri_where_no_graph_holds_it(read):
    found = read(read_labels, "entity,label\ndoi:1/a,info:kind/0\ndoi:1/b,<info:kind/0>\n")
    assert [label.term for label in found.values()] == ["info:kind/0"] * 2


def test_rows_without_a_label_are_named(read, caplog):
    assert read(read_labels, "entity,label\ndbr:A,x\ndbr:B,\n") == {DBR + "A": "x"}
    assert "1 entities with no label: dbr:B." in caplog.text


@pytest.mark.parametrize(
    "text",
    [
        f"{DBR}Paris,_Texas\n{DBR}Köln",
        f'\ufeff# mine\r\n"<{DBR}Paris,_Texas>"\r\n\r\n dbr:Köln \r\n',
        "Cities\n\nENTITY\ndbr:Paris,_Texas\ndbr:Köln\n",
        "Cities to look at\n\ndbr:Paris,_Texas\ndbr:Köln\n",
        "dbr:Paris,_Texas;;\ndbr:Köln;;\n;;\n",
        "size;entity\n1;dbr:Paris,_Texas\n2;dbr:Köln\n",
    ],
)
def test_entity_lists_as_people_save_them(read, text):
    assert read(read_entities, text) == ENTITIES


@pytest.mark.parametrize("text", ["dbr:A\tx\n", "dbr:A,x\ndbr:B,y\n", f"{DBR}A,{DBR}B\n"])
def test_a_table_without_an_entity_column_is_refused(read, text):
    with pytest.raises(KgmlError, match=r"line 1: .* names the `entity` column"):
        read(read_entities, text)


def test_a_missing_file_gets_a_suggestion(tmp_path):
    (tmp_path / "labels.tsv").touch()
    with pytest.raises(KgmlError, match=r"no file .* Did you mean labels\.tsv"):
        read_labels(tmp_path / "label.tsv", Names())
