"""N-Triples as dumps have them: a triple on each line, with single spaces between its terms.

Such a file can be cut into terms without parsing it, so that each distinct term is read only once.
Any other file, and any error, is left to the parser.
"""

import re
from collections import defaultdict
from itertools import count
from typing import IO, Any

import numpy as np
import pyoxigraph as ox

from kgml._util.arrays import Ints
from kgml._util.progress import Advance
from kgml.rdf.terms import Term, literal
from kgml.rdf.vocabulary import XSD

_BLOCK = 1 << 18  # bytes, few enough to stay in the processor's cache
_LONGEST_LINE = 1 << 20
_NO_TRIPLE = re.compile(rb"(?m)^(?:#.*)?\n")
_HTTP = ("<http:", "<https:")
_PLAIN_LITERAL = re.compile(
    rf'"([^"\\]*)"(?:\^\^<({re.escape(XSD)}\w+)>|@([a-zA-Z]+(?:-[a-zA-Z0-9]+)*))?'
)
_IRI = "<(?!<)[^>]*>"
_ONE_TERM = re.compile(rf'{_IRI}|_:[\w.-]*[\w-]|"(?:[^"\\]++|\\.)*+"(?:\^\^{_IRI}|@[\w-]+)?')


class _IrregularError(Exception):
    pass


def read_lines(file: IO[bytes], advance: Advance) -> tuple[list[Any], Ints] | None:
    """The distinct terms, and the triples as their positions. None if the parser must read it.

    A term is spelled already, or else is as pyoxigraph gives it.
    """
    try:
        written, rows = _coded(file, advance)
        initial = np.array(written, "S1")
        if (initial[rows[:, 0]] == b'"').any() or (initial[rows[:, 1]] != b"<").any():
            return None
        return _terms(written), rows
    except (_IrregularError, SyntaxError, UnicodeDecodeError):
        return None


def _coded(file: IO[bytes], advance: Advance) -> tuple[list[bytes], Ints]:
    ids: defaultdict[bytes, int] = defaultdict(count().__next__)
    parts = [np.zeros(0, np.int32)]
    while block := file.read(_BLOCK):
        if len(rest := file.readline(_LONGEST_LINE)) == _LONGEST_LINE:
            raise _IrregularError
        terms = _cut(block + rest)
        parts.append(np.fromiter(map(ids.__getitem__, terms), np.int32, len(terms)))
        advance(len(terms) // 3)
    return list(ids), np.concatenate(parts).reshape(-1, 3)


def _cut(block: bytes) -> list[bytes]:
    """Three terms for each line that holds a triple."""
    if b"\r" in block and b"\r" in (block := block.replace(b"\r\n", b"\n")):
        raise _IrregularError
    terms = _cut_triples(block) if block.endswith(b"\n") else None
    if terms is None and (terms := _cut_triples(_NO_TRIPLE.sub(b"", block + b"\n"))) is None:
        raise _IrregularError
    return terms


def _cut_triples(block: bytes) -> list[bytes] | None:
    """At each line's first two spaces, and before its full stop. None if a line has no triple."""
    text = np.frombuffer(block, np.uint8).copy()
    ends, spaces = np.flatnonzero(text == ord("\n")), np.flatnonzero(text == ord(" "))
    starts = np.append(0, ends + 1)[:-1]
    first, last = spaces.searchsorted(starts), spaces.searchsorted(ends) - 1
    if (last - first < 2).any() or (text[starts] == ord("#")).any():
        return None
    if (spaces[last] != ends - 2).any() or (text[ends - 1] != ord(".")).any():
        return None
    text[spaces[np.concatenate([first, first + 1, last])]] = ord("\n")
    terms = text.tobytes().split(b"\n")[:-1]
    del terms[3::4]
    return terms


def _terms(written: list[bytes]) -> list[Any]:
    terms: list[Any] = [
        text[1:-1]
        if text.startswith(_HTTP) and text.find(">") == len(text) - 1 and "\\" not in text
        else _plain_literal(text)
        for text in map(bytes.decode, written)
    ]
    others = [i for i, term in enumerate(terms) if term is None]
    if not all(_ONE_TERM.fullmatch(written[i].decode()) for i in others):
        raise _IrregularError
    stated = b"".join(b"<a:> <a:> %b .\n" % written[i] for i in others)
    for i, quad in zip(others, ox.parse(stated, ox.RdfFormat.N_TRIPLES, lenient=True), strict=True):
        terms[i] = quad.object
    return terms


def _plain_literal(text: str) -> Term | None:
    found = _PLAIN_LITERAL.fullmatch(text)
    return found and literal(*found.groups())
