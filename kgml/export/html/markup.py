"""HTML in which every string is text, unless it was made here."""

from collections.abc import Iterable, Sequence
from html import escape
from importlib.resources import files

from kgml._util.text import visible


class Html(str):
    """Finished markup."""


def joined(parts: Iterable[str]) -> Html:
    return Html("".join(p if isinstance(p, Html) else escape(visible(p)) for p in parts))


def tag(name: str, *children: str, **attributes: str) -> Html:
    """An element. The attribute `kind` is written as `class`."""
    written = "".join(
        f' {"class" if key == "kind" else key}="{escape(visible(value))}"'
        for key, value in attributes.items()
    )
    return Html(f"<{name}{written}>{joined(children)}</{name}>")


def link(iri: str, text: str) -> Html:
    """Only a web address becomes a link: a graph may hold `javascript:` IRIs too."""
    if iri.startswith(("http://", "https://")):
        return tag("a", text, href=iri, rel="noreferrer", dir="auto")
    return tag("bdi", text)


def listed(items: Iterable[str]) -> Html:
    return tag("ul", *(tag("li", item) for item in items))


def table(rows: Sequence[Sequence[str]], kind: str = "numbers") -> Html:
    """The first row is the header."""
    header = tag("tr", *(tag("th", cell) for cell in rows[0]))
    body = (tag("tr", *(tag("td", cell) for cell in row)) for row in rows[1:])
    return scrolling(tag("table", tag("thead", header), tag("tbody", *body), kind=kind))


def scrolling(wide: Html) -> Html:
    return tag("div", wide, kind="wide")


def style() -> Html:
    return tag("style", Html((files("kgml.export.html") / "style.css").read_text(encoding="utf-8")))
