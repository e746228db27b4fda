"""RDF as it is really published."""

import bz2
import gzip

import pytest
import rdflib

import kgml
from kgml.messages import KgmlError
from kgml.rdf.graph import Graph
from kgml.rdf.vocabulary import PREFIXES, RDF
from kgml.sources.rdf_files.loading import load_rdf, load_rdflib

E = "http://e.org/"
TURTLE = f'@prefix e: <{E}> .\ne:a e:p e:b ;\n e:q "é\\nx"@en .\n'
TRIPLES = {(E + "a", E + "p", E + "b"), (E + "a", E + "q", '"é\nx"@en')}
QUADS = (
    f"<{E}a> <{E}p> <{E}one> <{E}g> .\n<{E}a> <{E}p> <{E}two> <{E}h> .\n<{E}a> <{E}p> <{E}no> .\n"
)


def xml(body, prolog=""):
    return f'{prolog}<rdf:RDF xmlns:rdf="{RDF}" xmlns:e="{E}">\n{body}\n</rdf:RDF>\n'


BODY = f"""<rdf:Description rdf:about="{E}a">
<e:p rdf:resource="{E}b"/><e:q xml:lang="en">é
x</e:q></rdf:Description>"""


@pytest.fixture
def load(tmp_path):
    def written(name, content, graph=None, into=None):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        into = Graph() if into is None else into
        load_rdf(tmp_path / name, into, graph)
        return set(into)

    return written


@pytest.mark.parametrize(
    ("suffix", "syntax"),
    [("ttl", "turtle"), ("nt", "nt"), ("rdf", "xml"), ("n3", "n3"), ("jsonld", "json-ld")],
)
def test_every_syntax_plain_or_packed(load, suffix, syntax):
    content = rdflib.Graph().parse(data=TURTLE, format="turtle").serialize(format=syntax).encode()
    assert load(f"a.{suffix}", content) == TRIPLES
    assert load(f"a.{suffix.upper()}.GZ", gzip.compress(b"\xef\xbb\xbf" + content)) == TRIPLES
    assert load(f"a.{suffix}.bz2", bz2.compress(content)) == TRIPLES
    assert load("a.owl", content) == load("a.txt", content) == load("download", content) == TRIPLES


@pytest.mark.parametrize(
    "content",
    [
        xml(BODY, '<?xml version="1.0" encoding="ISO-8859-1"?>').encode("latin-1"),
        xml(BODY, '<?xml version="1.0" encoding="UTF-16"?>').encode("utf-16"),
        xml(BODY.replace(E, "&e;"), f'<!DOCTYPE r [<!ENTITY e "{E}">]>'),
        xml(BODY.replace(E, "&e;"), "<!DOCTYPE r [<!ENTITY h 'http:'><!ENTITY e '&h;//e.org/'>]>"),
        xml(BODY).replace("\n", "\r\n"),
        xml(BODY.replace("é", "<![CDATA[é]]><!-- note -->")),
    ],
)
def test_xml_in_its_many_forms(load, content):
    assert load("a.owl", content) == TRIPLES


def test_an_unset_language_gives_a_plain_string(load):
    assert (E + "a", E + "q", '"é\nx"') in load("a.rdf", xml(BODY.replace('"en"', '""')))


@pytest.mark.parametrize(("name", "content"), [("a.ttl", TURTLE), ("a.rdf", xml(BODY))])
def test_a_files_prefixes_are_known(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert kgml.open_source(tmp_path / name).names.expand("e:a") == E + "a"


@pytest.mark.parametrize("name", ["a.ttl", "a.nt"])
def test_relative_and_invalid_iris_and_dates_load(load, tmp_path, name):
    date = "http://www.w3.org/2001/XMLSchema#date"
    content = f'<#a> <{E}p> <{E}"x y"^> .\n<#a> <{E}p> "2001-02-30"^^<{date}> .\n'
    subject = (tmp_path / name).resolve().as_uri() + "#a"
    values = [E + '"x y"^', f'"2001-02-30"^^{date}']
    assert load(name, content) == {(subject, E + "p", value) for value in values}


def test_files_share_no_blank_node_and_name_them_alike_each_time(load):
    content, graph = f"_:x <{E}p> [] .", Graph()
    assert load("a.ttl", content, into=graph) == load("a.ttl", content)
    assert len({subject for subject, _, _ in load("b.ttl", content, into=graph)}) == 2


def test_open_sources_share_no_blank_node(tmp_path):
    a, b, c = files = [tmp_path / f"{name}.ttl" for name in "abc"]
    for file in files:
        file.write_text(f"<{E}{file.stem}> <{E}p> [ <{E}q> '{file.stem}' ] .")
    opened = kgml.open_source
    for parts in (opened(a), b, c), (opened(a), opened(b), opened(c)), (opened(a, b), c):
        found = kgml.query(parts, f"SELECT ?s ?o {{ ?s <{E}p>/<{E}q> ?o }}")
        assert sorted(f"{s}{o}" for s, o in found) == [E + "aa", E + "bb", E + "cc"]


def test_named_graphs_are_merged_or_chosen(load):
    assert len(load("a.nq", QUADS)) == 3
    assert load("a.nq", QUADS, E + "h") == {(E + "a", E + "p", E + "two")}
    assert load(
        "a.trig", f"<{E}g> {{ <{E}a> <{E}p> 1 }} <{E}h> {{ <{E}b> <{E}p> <{E}c> }}", E + "h"
    ) == {(E + "b", E + "p", E + "c")}
    assert load("a.ttl", TURTLE, E + "h") == TRIPLES
    with pytest.raises(KgmlError, match=f"no graph {E}z.* {E}g, {E}h"):
        load("a.nq", QUADS, E + "z")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_rdflib_dataset_gives_all_its_graphs():
    dataset, every, one = rdflib.Dataset(), Graph(), Graph()
    dataset.parse(data=QUADS, format="nquads")
    prefixes = load_rdflib(dataset, every)
    load_rdflib(dataset, one, E + "g")
    assert (len(every), set(one)) == (3, {(E + "a", E + "p", E + "one")})
    assert (PREFIXES | prefixes)["geo"] == PREFIXES["geo"]


def test_what_is_not_a_fact_is_left_out_and_named(load, caplog):
    assert len(load("a.n3", TURTLE + "{ e:a e:p e:lie } e:says e:b .")) == 3
    assert "formulas" in caplog.text
    content = f'{{"@id": "{E}a", "{E}p": {{"@id": "{E}b"}}, "nick": "x"}}'
    assert load("a.jsonld", content) == {(E + "a", E + "p", E + "b")}
    assert "left out: nick" in caplog.text


GROWING = "".join(f'<!ENTITY a{i + 1} "{f"&a{i};" * 10}">' for i in range(9))
GROWING = f'<!DOCTYPE r [<!ENTITY a0 "again">{GROWING}]>'
BAD = [
    ("a.ttl", "", "holds no triples"),
    ("a.ttl", "<!DOCTYPE html>\n<html><body>404</body></html>", "is a web page"),
    ("a.ttl", TURTLE + "e:a e:p .", "at line 4"),
    ("a.ttl", TURTLE + "x:a e:p 1 .", "line 4: The prefix x: has not been declared"),
    ("a.ttl", TURTLE + 'e:a e:p "x .\ne:a e:p 1 .\ne:a e:p "y" .', "line 4: a string lacks"),
    ("a.ttl", TURTLE + f"e:a e:p <{E}b .\ne:c e:p <{E}d> .", "line 4: an IRI lacks"),
    ("a.ttl", TURTLE.encode("latin-1"), "line 3: this is not UTF-8"),
    ("a.ttl", gzip.compress(TURTLE.encode()), r"in \.gz"),
    ("a.ttl.gz", gzip.compress(TURTLE.encode() * 500)[:-9], "is cut short"),
    ("a.ttl.gz", TURTLE, r"not a \.gz file"),
    ("a.txt", "a,b\n1,2\n", r"end its name in \.csv"),
    ("a.ttl", xml(BODY), r"holds RDF/XML, but its extension says Turtle. Change .ttl .* to \.rdf"),
    ("a.nt", f'{{"@id": "{E}a", "{E}p": 1}}', r"holds JSON-LD, but .* to \.jsonld"),
    ("a.rdf", "# mine\n" + TURTLE, r"holds Turtle, but .* to \.ttl"),
    ("a.nt", TURTLE, "holds Turtle, but its extension says N-Triples"),
    ("a.rdf", f"<{E}a> <{E}p> <{E}b> .", r"N-Triples, end its name in \.ttl"),
    ("a.n3", TURTLE + "{ ?x e:p ?y } => { ?y e:p ?x } .", "has rules"),
    ("a.rdf", xml(BODY).removesuffix("</rdf:RDF>\n"), "line 5: the XML is cut short"),
    ("a.rdf", xml(BODY.replace("e:p", "p")), "at line 3"),
    ("a.rdf", xml(BODY.replace("é", "&a9;"), GROWING), "amplification"),
    ("a.owl", '<Ontology xmlns="http://www.w3.org/2002/07/owl#"/>', "is OWL/XML"),
]


@pytest.mark.parametrize(("name", "content", "told"), BAD, ids=[told for *_, told in BAD])
def test_a_bad_file_is_refused_by_cause_and_adds_nothing(load, name, content, told):
    graph = Graph()
    with pytest.raises(KgmlError, match=told):
        load(name, content, into=graph)
    assert not len(graph)


def test_unused_entities_are_not_expanded(load):
    assert load("a.rdf", xml(BODY, GROWING)) == TRIPLES


def test_no_other_file_is_opened(load, tmp_path):
    other = tmp_path / "other.ttl"
    other.write_text(f"<{E}other> <{E}p> 1 .")
    assert len(load("a.ttl", f"<{E}> <{PREFIXES['owl']}imports> <{other.as_uri()}> .")) == 1
    with pytest.raises(KgmlError, match="in another file"):
        prolog = f'<!DOCTYPE r [<!ENTITY o SYSTEM "{other.as_uri()}">]>'
        load("a.rdf", xml(BODY.replace("é", "&o;"), prolog))
    (tmp_path / "context.json").write_text(f'{{"@context": {{"p": "{E}p"}}}}')
    with pytest.raises(KgmlError, match="@context is in another document"):
        load("a.jsonld", '{"@context": "context.json", "p": 1}')
