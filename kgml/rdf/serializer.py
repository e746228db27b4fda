"""Terms as SPARQL and Turtle spell them. No text can break out of its term."""

import re
from collections.abc import Mapping

from pyoxigraph import NamedNode

from kgml.rdf.terms import STRING, Term, is_literal, split_literal

# Some parsers expand \u before they see strings, so the u after a real backslash is escaped too.
_UNSAFE_IN_TEXT = re.compile(r'[\x00-\x1f\x7f"\\]|(?<=\\)[uU]')
_ESCAPES = {'"': r"\"", "\\": r"\\", "\n": r"\n", "\r": r"\r", "\t": r"\t"}
_TAG = re.compile("[a-zA-Z]+(-[a-zA-Z0-9]+)*")
_PREFIX = re.compile("([A-Za-z][A-Za-z0-9_-]*)?")
_LOCAL_NAME = re.compile("[A-Za-z0-9_][A-Za-z0-9_-]*")
_NAMESPACE = re.compile(".*[#/:]")


def escaped(term: Term) -> str:
    """An IRI or a literal in SPARQL.

    A term that is not `is_writable` becomes a call such as IRI("..."), which may stand in a FILTER
    or a BIND, but not in a triple pattern or in VALUES.
    """
    if not is_literal(term):
        return f"<{term}>" if is_writable(term) else f"IRI({quoted(term)})"
    text, datatype, language = split_literal(term)
    if not is_writable(term):
        if language:
            return f"STRLANG({quoted(text)}, {quoted(language)})"
        return f"STRDT({quoted(text)}, {escaped(datatype)})"
    if language:
        return f"{quoted(text)}@{language}"
    return quoted(text) if datatype == STRING else f"{quoted(text)}^^<{datatype}>"


def is_writable(term: Term) -> bool:
    """Whether every parser takes the term. Published data holds IRIs with spaces and quotes."""
    if is_literal(term):
        _, datatype, language = split_literal(term)
        return bool(_TAG.fullmatch(language)) if language else is_writable(datatype)
    try:
        NamedNode(term)
    except ValueError:
        return False
    return True


def quoted(text: str) -> str:
    def escape(match: re.Match[str]) -> str:
        return _ESCAPES.get(match[0]) or f"\\U{ord(match[0]):08X}"

    return f'"{_UNSAFE_IN_TEXT.sub(escape, text)}"'


def double(number: float) -> str:
    text = repr(float(number))
    return text if "e" in text else text + "e0"


def comment(text: str) -> str:
    """One line of comment. It has no backslash, which a parser might expand to a line break."""
    return "# " + "".join(c if c.isprintable() and c != "\\" else " " for c in text)


class Serializer:
    """Spells terms with prefixes. Those in `own` are always declared, the others once used."""

    def __init__(self, own: Mapping[str, str], offered: Mapping[str, str] | None = None) -> None:
        self._declared = dict(own)
        self._prefixes = {
            namespace: prefix
            for prefix, namespace in sorted((offered or {}).items(), reverse=True)
            if prefix not in own and _PREFIX.fullmatch(prefix) and is_writable(namespace)
        } | {namespace: prefix for prefix, namespace in own.items()}

    def __call__(self, term: Term) -> str:
        if not is_literal(term) and (found := _NAMESPACE.match(term)):
            prefix, rest = self._prefixes.get(found[0]), term[found.end() :]
            if prefix is not None and _LOCAL_NAME.fullmatch(rest):
                self._declared[prefix] = found[0]
                return f"{prefix}:{rest}"
        return escaped(term)

    def declarations(self, form: str = "PREFIX {}: <{}>\n") -> str:
        return "".join(form.format(*pair) for pair in sorted(self._declared.items()))
