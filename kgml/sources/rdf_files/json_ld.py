"""JSON-LD made ready for the parser: not too deep, and with schema.org's context written in."""

import json
import re
from functools import cache
from typing import Any

import numpy as np

from kgml.rdf.vocabulary import PREFIXES
from kgml.sources.rdf_files.nesting import MAX_NESTING, too_deep

_STRING = re.compile(rb'"[^"\\]*+(?:\\.[^"\\]*+)*+"?', re.DOTALL)
_NO_BRACKET = bytes(set(range(256)) - set(b"[]{}"))
_CONTEXT = re.compile(r'"@context"\s*:\s*')
_SCHEMA_ORG = re.compile(r"(?i)https?://(www\.)?schema\.org(/|/docs/jsonldcontext\.json(ld)?)?")
# schema.org's common properties whose values are addresses, and so links.
_LINKS = (
    "additionalType", "contentUrl", "downloadUrl", "embedUrl", "hasMap", "image", "isBasedOn",
    "isPartOf", "license", "logo", "mainEntityOfPage", "sameAs", "thumbnailUrl", "url",
)  # fmt: skip
_SCHEMA_CONTEXT = {
    "@vocab": PREFIXES["schema"],
    "id": "@id",
    "type": "@type",
    **{p: PREFIXES[p] for p in ("schema", "rdf", "rdfs", "owl", "xsd", "skos", "dct", "foaf")},
    **{name: {"@type": "@id"} for name in _LINKS},
}


def prepared(content: bytes) -> bytes:
    """With its lines as they were. Raises SyntaxError if it is too deep."""
    brackets = np.frombuffer(_STRING.sub(b"", content).translate(None, _NO_BRACKET), np.uint8)
    steps = np.where(np.isin(brackets, list(b"[{")), np.int32(1), np.int32(-1))
    if steps.cumsum().max(initial=0) > MAX_NESTING:
        raise too_deep("its objects and lists are")

    @cache  # a file of records repeats its context
    def restated(written: str) -> str:
        context = json.loads(written)
        inlined = _inlined(context)
        return written if inlined == context else json.dumps(inlined) + "\n" * written.count("\n")

    text, parts, done = content.decode(errors="surrogateescape"), [], 0
    decoder = json.JSONDecoder()
    while found := _CONTEXT.search(text, done):
        try:
            end = decoder.raw_decode(text, found.end())[1]
        except ValueError:
            break  # the parser will say what is wrong
        parts += [text[done : found.end()], restated(text[found.end() : end])]
        done = end
    return "".join([*parts, text[done:]]).encode(errors="surrogateescape")


def _inlined(context: Any) -> Any:
    if isinstance(context, str):
        return _SCHEMA_CONTEXT if _SCHEMA_ORG.fullmatch(context) else context
    if isinstance(context, list):
        return list(map(_inlined, context))
    if not isinstance(context, dict):
        return context
    own = {
        term: meaning | {"@context": _inlined(meaning["@context"])}
        if isinstance(meaning, dict) and "@context" in meaning
        else meaning
        for term, meaning in context.items()
    }
    _require_short_chains(own)
    imported = own.get("@import")
    if isinstance(imported, str) and _SCHEMA_ORG.fullmatch(imported):
        del own["@import"]
        return _SCHEMA_CONTEXT | own
    return own


def _require_short_chains(context: dict[str, Any]) -> None:
    """A term may be defined by another term, and that by a third."""
    uses: dict[str, set[str]] = {}
    for term, meaning in context.items():
        given = meaning.values() if isinstance(meaning, dict) else [meaning]
        names = [term, *(each for each in given if isinstance(each, str))]
        uses[term] = {*names, *(name.partition(":")[0] for name in names)} - {term}
    chained = set(context)
    for _ in range(MAX_NESTING):
        longer = {term for term in chained if not uses[term].isdisjoint(chained)}
        if not longer or (longer == chained and len(chained) <= MAX_NESTING):
            return  # the parser names a short cycle
        chained = longer
    raise too_deep("the definitions of its @context are")
