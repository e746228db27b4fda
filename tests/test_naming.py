from hypothesis import given
from hypothesis import strategies as st

import kgml
from kgml.sources.naming import Kind, NameIndex, name_key, name_keys

GRAPH = """
@prefix dbr: <http://dbpedia.org/resource/> . @prefix dbo: <http://dbpedia.org/ontology/> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
<http://dbpedia.org/resource/Heat_(1995_film)> dbo:starring dbr:Al_Pacino .
<http://dbpedia.org/resource/AC/DC> skos:altLabel "Acca Dacca" .
dbr:Pacino dbo:wikiPageRedirects dbr:Al_Pacino .
<http://example.org/300> rdfs:label "Amélie"@fr .
"""


@given(st.text(), st.text())
def test_the_key_of_two_words_is_their_keys_joined(one, other):
    assert name_key(f"{one} {other}") == name_key(one) + name_key(other)
    assert name_keys([one, other]) == [name_key(one), name_key(other)]


def test_every_kind_of_name_is_indexed(tmp_path):
    (tmp_path / "g.ttl").write_text(GRAPH, "utf-8")
    source = kgml.open_source(tmp_path / "g.ttl")
    expected = {
        "heat": [("Heat_(1995_film)", Kind.LOCAL_NAME, False)],
        "Heat (1995 film)": [("Heat_(1995_film)", Kind.LOCAL_NAME, True)],
        "ACDC": [("DC", Kind.LOCAL_NAME, True)],
        "acca-dacca": [("DC", Kind.ALIAS, True)],
        "Pacino": [("Al_Pacino", Kind.REDIRECT, True)],
        "AMELIE": [("300", Kind.LABEL, True)],
        "DC": [],
        "300": [],
        "?": [],
    }
    for index in (NameIndex(source), NameIndex(source, expected)):
        found = map(index.matches, map(name_key, expected))
        assert [
            [(m.entity.rpartition("/")[2], m.kind, m.whole) for m in each] for each in found
        ] == list(expected.values())
        assert "pacino" in index.keys()  # noqa: SIM118
        assert "dc" not in index.keys()  # noqa: SIM118
