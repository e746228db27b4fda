"""N-Triples that are cut into terms by line are read as the parser reads them, or left to it."""

import io
from itertools import product

import pytest
from pyoxigraph import RdfFormat

from kgml.sources.rdf_files import lines, loading, syntax

E = "http://e.org/"
NODES = [f"<{E}a>", f"<{E}\\u0061>", "<https://e.org/é>", "<near>", "<urn:a>", "_:a", "_:a.b"]
LITERALS = ['"a b . # c"', '""', '"a\\"\\n"@EN-gb', '"a"@EN', '"a"@en--ltr', '"a"^^<near>', '"\0"']
LITERALS += [f'"1"^^<http://www.w3.org/2001/XMLSchema#{t}>' for t in ("boolean", "string", "int")]
ODD = [f"<{E}a b>", f"<{E}a", f"<{E}>>", f"<{E}a>.#", f"<{E}\\x>", "_:a.", "_:é²", "_:-", "<>", ""]
ODD += ['"a', '"a"@', '"a"@1', '"a"b"', '"\\q"', '"a\rb"', '"\udcff"', "1", "#", "_:a . # b"]
ODD += [f"<<( <{E}a> <{E}a> _:a )>>", f"<< <{E}a> <{E}a> _:a >>", f"<{E}a> <{E}g>", *LITERALS]
ENDS = [" .", "\n", ".\n", " . \n", " .\r", " .\n#\r", " .\n#\udcff\n", " . # a .\n", " ;\n"]
USUAL = "_:a", f"<{E}p>", '"a"', " .\n"


def triples(nodes, rows):
    terms, blanks = loading._spelled(nodes, "file:///a"), {}
    rows = [[terms[i] for i in row] for row in rows.tolist()]
    return [[blanks.setdefault(t, len(blanks)) if t[:2] == "_:" else t for t in r] for r in rows]


def is_read_by_line(*rows):
    content = "".join("{} {} {}{}".format(*row) for row in rows).encode(errors="surrogateescape")
    if found := lines.read_lines(io.BytesIO(content), lambda done: None):
        parsed = syntax._parse_text("a.nt", io.BytesIO(content), RdfFormat.N_TRIPLES, E, False)
        assert triples(*found) == triples(parsed.nodes, parsed.rows), content
    return bool(found)


@pytest.mark.parametrize("block", [300, 1 << 18])
def test_usual_lines(block, monkeypatch):
    monkeypatch.setattr(lines, "_BLOCK", block)
    ends = " .\n", " .\r\n", " .\n\n# a b c .\n"
    assert is_read_by_line(*product(NODES, NODES[:5], NODES + LITERALS, ends), (*USUAL[:3], " ."))


@pytest.mark.parametrize("place", range(4))
def test_anything_odd_in_any_place(place):
    for odd in ENDS if place == 3 else ODD + NODES:
        row = *USUAL[:place], odd, *USUAL[place + 1 :]
        is_read_by_line(row, USUAL)
        is_read_by_line(USUAL, row)
