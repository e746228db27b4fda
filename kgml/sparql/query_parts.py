"""The outline of a query's text. A full parser would refuse the extensions that servers take."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from kgml.messages import KgmlError
from kgml.rdf.serializer import is_writable

_OPAQUE = re.compile(
    r"""
    \"{3}(?:\\.|[^\\])*?\"{3} | '{3}(?:\\.|[^\\])*?'{3}  # long strings
    | "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])*'
    | <[^<>"{}|^`\s]*>  # IRIs
    | \\.  # an escape in a prefixed name
    | \#[^\n\r]*
    """,
    re.VERBOSE | re.DOTALL,
)
_NAME = re.compile(r"[?$]\w+|(?:[^\W\d_][\w.-]*)?:[\w.:%~-]*|@[a-zA-Z-]+")
_READS = ("SELECT", "ASK", "CONSTRUCT", "DESCRIBE")
_WRITES = ("INSERT", "DELETE", "LOAD", "CLEAR", "CREATE", "DROP", "COPY", "MOVE", "ADD", "WITH")

_BRACKET = re.compile(r"(\b(?:REGEX|REPLACE|SUBSTR|GROUP_CONCAT)\s*)?\(|[\[{]|<<|[)\]}]|>>", re.I)
_TABLE = re.compile(r"\bVALUES\b[^{]*+(\{[^}]*+)?", re.IGNORECASE)
_OPERATOR = re.compile(r"\|\|?|&&|[-+*/!^{;]|\.(?![0-9])|\b(BIND|FILTER|AS)\b", re.IGNORECASE)
_JOIN = re.compile(r"(\b(?:FILTER|BIND)\s*\w*\s*)?[({]|[)}](\s*\.)?|[/;,]|\.(?![0-9])", re.I)

# The embedded engine recurses on brackets, and on each link of a chain such as a || b || c.
MAX_BRACKETS = 200
MAX_OPERATORS = 10_000
MAX_TEXT_FUNCTIONS = 16  # inside one another: each doubles the time of parsing
MAX_JOINED = 200  # triple patterns and path steps in one group: planning takes their cube, or more


class QueryParts(NamedTuple):
    prologue: str
    form: str  # SELECT, ASK, CONSTRUCT or DESCRIBE
    head: str  # what is selected, or the template with its braces
    dataset: str  # the FROM clauses, which a subquery may not have
    body: str  # from WHERE to the end


def require_within_limits(text: str) -> None:
    """Refuse a user's query that would crash or stall a parser."""
    bare = re.sub("<~*>", "~", _bare(text))
    functions = [0]  # for each open bracket, how many of the slow ones are open
    for bracket in _BRACKET.finditer(bare):
        if bracket[0][-1] in "([{<":
            functions.append(functions[-1] + bool(bracket[1]))
        elif len(functions) > 1:
            functions.pop()
        if len(functions) > MAX_BRACKETS + 1:
            raise KgmlError(
                f"The query's brackets are nested deeper than the limit of {MAX_BRACKETS}."
                " Flatten it, with BIND for the inner parts."
            )
        if functions[-1] > MAX_TEXT_FUNCTIONS:
            raise KgmlError(
                "The query nests REPLACE, REGEX or SUBSTR deeper than the limit of"
                f" {MAX_TEXT_FUNCTIONS}. Flatten it, with BIND for the inner parts."
            )
    if (size := len(_OPERATOR.findall(_TABLE.sub(" ", bare)))) > MAX_OPERATORS:
        raise KgmlError(
            f"The query has {size:,} operators and patterns, and the limit is {MAX_OPERATORS:,}."
            " Put long lists into VALUES."
        )
    if (size := _most_joined(_TABLE.sub("{", bare))) > MAX_JOINED:
        raise KgmlError(
            f"The query joins {size:,} triple patterns and path steps in one group, and the limit"
            f" is {MAX_JOINED}. Write a repeated step with + or *."
        )


def _most_joined(bare: str) -> int:
    most, groups, opened = 0, [0], ["expression"]
    for token in _JOIN.finditer(bare):
        if token[0][-1] == "{":
            groups.append(1)
            opened.append("group")
        elif token[0][-1] == "(":
            opened.append("expression" if token[1] or opened[-1] == "expression" else "path")
        elif token[0][0] in ")}":
            if len(opened) > 1 and opened.pop() == "group":
                most = max(most, groups.pop())
        elif opened[-1] == "group" or (opened[-1] == "path" and token[0] == "/"):
            groups[-1] += 1
    return most


def has_keyword(text: str, keyword: str) -> bool:
    return _keyword(keyword).search(_bare(text)) is not None


def without_slice(body: str) -> tuple[str, str]:
    """A query's body less its last LIMIT and OFFSET, and those."""
    found = list(re.finditer(r"(\b(LIMIT|OFFSET)\s+\d+\s*)+", _bare(body), re.IGNORECASE))
    if not found:
        return body, ""
    return body[: found[-1].start()] + body[found[-1].end() :], found[-1][0]


def undeclared_prefixes(text: str) -> list[str]:
    masked = _masked(text)
    names = _NAME.findall(re.sub(r"(?<!\w)_:", "?", masked))  # _:b is a blank node
    used = {name.partition(":")[0] for name in names if ":" in name}
    return sorted(used - set(re.findall(r"PREFIX\s+([^\s:]*):", masked, re.IGNORECASE)))


def split_query(text: str, prefixes: Mapping[str, str]) -> QueryParts:
    """Cut a query up. The prologue gains those of the prefixes that it uses and doesn't declare."""
    masked, bare = _masked(text), _bare(text)
    form = _keyword("|".join(_READS + _WRITES)).search(bare)
    if form and form[0].upper() in _WRITES:
        raise KgmlError("kgml only reads. Give a SELECT, an ASK or a CONSTRUCT, not an update.")
    if not form:
        raise KgmlError("The query has no SELECT, ASK or CONSTRUCT. Check its spelling.")
    start = end = form.end()
    if bare[start:].lstrip().startswith("{") and form[0].upper() == "CONSTRUCT":
        end = bare.find("}", start) + 1
    else:
        depth = 0  # an expression in parentheses may hold an EXISTS with braces
        for token in re.finditer(r"[(){]|\b(FROM|WHERE)\b|\Z", bare[start:], re.IGNORECASE):
            depth += (token[0] == "(") - (token[0] == ")")
            end = start + token.start()
            if not depth and token[0] != ")":
                break
    clauses = re.match(r"(\s*FROM\s*(NAMED\s*)?(<~*>|[^\s{]+))*", masked[end:], re.IGNORECASE)
    body = end + (clauses.end() if clauses else 0)

    known = [p for p in undeclared_prefixes(text) if is_writable(prefixes.get(p, ""))]
    prologue = text[: form.start()] + "".join(f"PREFIX {p}: <{prefixes[p]}> " for p in known)
    return QueryParts(prologue, form[0].upper(), text[start:end], text[end:body], text[body:])


def _masked(text: str) -> str:
    """The text at the same length, with nothing left to read in strings, IRIs and comments."""

    def mask(match: re.Match[str]) -> str:
        first, length = match[0][0], len(match[0])
        return (
            f"<{'~' * (length - 2)}>" if first == "<" else (" " if first == "#" else "~") * length
        )

    return _OPAQUE.sub(mask, text)


def _bare(text: str) -> str:
    """The same, with nothing left of names either, so that every word is a keyword."""
    return _NAME.sub(lambda match: "~" * len(match[0]), _masked(text))


def _keyword(words: str) -> re.Pattern[str]:
    return re.compile(f"(?<![A-Z_])({words})(?![A-Z_])", re.IGNORECASE)
