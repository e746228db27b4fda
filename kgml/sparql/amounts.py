"""The definitions of `kgml.rdf.amounts` and `kgml.conditions.medians`, as SPARQL."""

from collections.abc import Mapping

from kgml.conditions.medians import Median
from kgml.rdf.amounts import (
    DAYS,
    DOUBLE,
    INTEGER,
    LEAST,
    TIMES_OF_DAY,
    YEAR,
    steps_in_one,
    written_as,
)
from kgml.rdf.literals import DATE, DATE_PATTERNS, NUMBER_PATTERNS
from kgml.rdf.serializer import Serializer, quoted
from kgml.sparql.matches import braced, matches_of, select, union

_NONE = "1e300"  # stands for no amount, since engines differ on aggregates of nothing
HAS_MEDIAN = "?median < 1e299"


def with_median(
    rows: str, medians: Mapping[int, Median], spell: Serializer, only: str = "", also: str = ""
) -> str:
    """A subquery that adds ?median to some rows, each of an ?entity, a ?leaf and the ?path to read.

    SPARQL has no median, so each amount is counted against the entity's others along the same path.
    `only` is a pattern that narrows ?entity, and `also` a variable of it that every subquery keeps.
    """
    entity = f"?entity {also}".rstrip()
    # Not BIND, which rdflib lets overwrite the ?path of the row that it joins.
    holdings = union(
        [f"VALUES ?path {{ {i} }}\n{_holdings(each, spell, only)}" for i, each in medians.items()]
    )

    def amounts(name: str, holders: bool) -> str:
        wanted = f"DISTINCT {entity} ?path {'?holder ' * holders}(?held AS {name})"
        return "OPTIONAL " + braced(select(wanted, holdings))

    keys = f"{entity} ?leaf"
    ranked = select(
        f"{keys} ?amount (SUM(IF(COALESCE(?other, 0) <= COALESCE(?amount, 0), 1, 0)) AS ?upTo)"
        " (COUNT(*) AS ?all)",
        "\n".join([rows, amounts("?amount", False), amounts("?other", True)]),
        f"GROUP BY {keys} ?amount",
    )
    lower, upper = (
        f"MIN(IF(2 * ?upTo {sign} ?all, COALESCE(?amount, {_NONE}), {_NONE})) / 2"
        for sign in (">=", ">")
    )
    return braced(
        select(f"{keys} ({lower}\n  + {upper} AS ?median)", braced(ranked), f"GROUP BY {keys}")
    )


def _holdings(median: Median, spell: Serializer, only: str) -> str:
    """Binds ?entity, each ?holder, and each amount that is ?held."""
    steps = len(median.path)
    holder = "?node" if median.others else f"?node{steps - 1}" if steps > 1 else "?entity"
    amount = "?value"
    if median.scale == DATE:
        year = "FLOOR(?value / 1e4)"
        month, day = f"(FLOOR(?value / 1e2) - 100 * {year})", "?value - 100 * FLOOR(?value / 1e2)"
        before = f"FLOOR((367 * {month} - 362) / 12e0) - IF({month} > 2, 2, 0)"
        amount = f"{year} + ({before}\n  + {day} - 1) / {DAYS}e0"
    matches = matches_of(median.reached, spell, only)
    return f"{matches}\nBIND({holder} AS ?holder)\nBIND({amount} AS ?held)"


def as_literal(amount: str, datatype: str, spell: Serializer) -> str:
    """Lines that bind ?label to the nearest value of the datatype."""
    steps = steps_in_one(datatype)
    if (least := LEAST.get(datatype)) is not None:
        amount = f"IF({amount} < {least}, {least}e0, {amount})"
    if datatype not in DATE_PATTERNS:
        if written_as(datatype) == INTEGER:
            return f"BIND(xsd:integer(FLOOR({amount} + 0.5e0)) AS ?label)"
        if datatype in NUMBER_PATTERNS:
            return f"BIND({spell(DOUBLE)}({amount}) AS ?label)"
        return f"BIND(STRDT(STR({amount}), {spell(datatype)}) AS ?label)"
    lines = [f"FLOOR({amount} * {steps} + 0.5e0) AS ?steps", f"FLOOR(?steps / {steps}e0) AS ?year"]
    parts = [
        'IF(?year < 0, "-", "")',
        f"IF(ABS(?year) < 1000, {_padded('ABS(?year)', 4)}, STR(xsd:integer(ABS(?year))))",
    ]
    rest = f"?steps - {steps} * ?year"
    if steps == DAYS:
        lines += [
            f"{rest} + IF({rest} >= 59, 2, 0) AS ?day",
            "FLOOR((12 * ?day + 373) / 367e0) AS ?month",
        ]
        day = "?day - FLOOR((367 * ?month - 362) / 12e0) + 1"
        parts += ['"-"', _padded("?month", 2), '"-"', _padded(day, 2)]
    elif datatype != YEAR:
        parts += ['"-"', _padded(f"{rest} + 1", 2)]
    parts += map(quoted, filter(None, [TIMES_OF_DAY.get(datatype)]))
    text = ",\n  ".join(parts)
    lines.append(f"STRDT(CONCAT({text}), {spell(datatype)}) AS ?label")
    return "\n".join(f"BIND({line})" for line in lines)


def _padded(number: str, digits: int) -> str:
    return f"SUBSTR(STR(xsd:integer({number} + {10**digits})), 2)"
