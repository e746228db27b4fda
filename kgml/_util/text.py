"""Plain text for people: what is safe to show, how wide it is, and how it lines up."""

import re
from bisect import bisect
from collections.abc import Iterable, Sequence
from contextvars import ContextVar
from decimal import Decimal
from itertools import accumulate
from unicodedata import normalize

# Controls, line separators, overrides of the writing direction, and what XML can't hold.
_UNSEEN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]",
)

# The width to which `columns` folds a table, while text is made for a terminal.
TABLE_ROOM = ContextVar[int | None]("table_room", default=None)
_STYLE = re.compile(r"\x1b\[[\d;]*m")
_MARGIN = re.compile(rf"^(?:[ │]|{_STYLE.pattern})*")  # with the guides of a tree
_STEP_END = re.compile(r"(?<=/)(?=\^|[\w-]*:)")
_LEAST_PROSE = 20  # columns, in which a table's last cell can still be wrapped


def visible(text: str, but: str = "") -> str:
    """The text with control characters, `but` the given ones, spelled out as in Python."""
    return _UNSEEN.sub(lambda found: found[0] if found[0] in but else ascii(found[0])[1:-1], text)


def width(text: str) -> int:
    """How many columns of a terminal the text takes."""
    text = _STYLE.sub("", text) if "\x1b" in text else text
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def fill(pieces: Iterable[str], room: int, glue: str = " ") -> list[str]:
    """The pieces joined into lines of at most `room` columns. A piece is never split."""
    lines: list[str] = []
    used = 0
    for piece in pieces:
        needed = width(piece)
        if lines and used + len(glue) + needed <= room:
            lines[-1] += glue + piece
            used += len(glue) + needed
        else:
            lines.append(piece)
            used = needed
    return lines


def wrap(text: str, room: int) -> list[str]:
    """Lines of at most `room` columns, broken at spaces, and inside a word that is longer."""
    words = (part for word in text.split(" ") for part in fill(word, room, glue=""))
    return fill(words, room) or [""]


def words_of(text: str, room: int) -> list[str]:
    """Between which a line may break: words, and the steps of a path that is wider than `room`."""
    return [
        piece
        for word in text.split(" ")
        for piece in ([word] if width(word) <= room else fill(_STEP_END.split(word), room, ""))
    ]


def hanging(line: str, room: int, hang: int = 0) -> list[str]:
    """A line in rows of at most `room` columns, the later ones `hang` further in than it is."""
    if width(line) <= room:
        return [line]
    text = _MARGIN.sub("", line)
    margin = line[: len(line) - len(text)]
    room -= width(margin) + hang
    head, *rest = fill(words_of(text, room), room)
    return [margin + head, *(margin + " " * hang + row for row in rest)]


def columns(rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """Rows as lines in which cells line up. `align` has a `<` or a `>` for each column.

    A table that is wider than `TABLE_ROOM` wraps a last column of prose, or else goes on below,
    with its first column again. That is wrapped too if it leaves no room for the second.
    """
    cells = [[visible(cell) for cell in row] for row in rows]
    sizes = [max(map(width, column)) for column in zip(*cells, strict=True)]

    def padded(cell: str, size: int, side: str) -> str:
        space = " " * (size - width(cell))
        return cell + space if side == "<" else space + cell

    ends, room = [end - 2 for end in accumulate(size + 2 for size in sizes)], TABLE_ROOM.get()
    if room and len(sizes) > 1 and ends[-1] > room:
        last, prose = len(sizes) - 1, room - ends[-2] - 2
        if align[last] == "<" and prose >= _LEAST_PROSE:
            cells = [
                [*([""] * last if number else row[:last]), part]
                for row in cells
                for number, part in enumerate(fill(words_of(row[last], prose), prose))
            ]
        elif ends[1] > room and sizes[0] > room // 2:
            cells = [
                [part, *([""] * last if number else row[1:])]
                for row in cells
                for number, part in enumerate(wrap(row[0], room // 2))
            ]
            return columns(cells, align)
        elif (kept := max(bisect(ends, room), 2)) <= last:
            above = columns([row[:kept] for row in cells], align)
            below = [[row[0], *row[kept:]] for row in cells]
            return [*above, "", *columns(below, align[0] + align[kept:])]
    return ["  ".join(map(padded, row, sizes, align)).rstrip() for row in cells]


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def percent(share: float) -> str:
    """Never rounded to a certainty, for or against."""
    return "<1%" if share <= 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def figure(number: float, digits: int = 7) -> str:
    """To so many significant digits, with commas from five places on, so that a year has none."""
    if abs(number) >= 1e15 or 0 < abs(number) < 1e-6:
        return f"{number:.{digits}g}"
    near = Decimal(f"{number + 0.0:.{digits}g}" if abs(number) < 10**digits else round(number))
    return f"{near:{',' * (abs(near) >= 10_000)}f}"


def painted(text: str, style: str, colour: bool) -> str:
    """The text in an ANSI style, such as "1" for bold, if `colour` is on."""
    return f"\x1b[{style}m{text}\x1b[0m" if colour else text


def tidy(text: str) -> str:
    """Text with one spelling of accents and of spaces."""
    return text if text.isascii() else normalize("NFC", text).replace("\xa0", " ")


def tidy_header(text: str) -> str:
    return " ".join(tidy(text).split())
