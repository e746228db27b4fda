"""Natural logarithms and their inverse, which SPARQL lacks, as series around a power of ten.

Each step is an aggregate, since Virtuoso works a BIND out anew wherever it is named.
The series are flat, since rdflib's parser overflows on deep brackets.
"""

from math import factorial, log, sqrt

from kgml.rdf.serializer import double
from kgml.sparql.matches import braced, select

_DECADES = 100
_TERMS = 15  # which leave an error below 1e-9
_LOG_TEN = double(log(10))


def with_log(rows: str, keys: str, number: str) -> str:
    """A subquery of the keys, which tell the rows apart, and ?log: of a number from 1 to 1e99."""
    rows = _step(rows, keys, number=number)
    powers = " ".join(f"({each} 1e{each})" for each in range(_DECADES))
    rows += f"\nVALUES (?tens ?ten) {{ {powers} }}\nFILTER(?ten <= ?number * {double(sqrt(10))})"
    rows = _step(rows, keys, whole="?number", decade="?tens", power="?ten")
    rows = _step(
        rows, keys, start=f"?decade * {_LOG_TEN}", z="(?whole - ?power) / (?whole + ?power)"
    )
    series = _series("?z", {power: 2 / power for power in range(1, 2 * _TERMS, 2)})
    return _step(rows, keys, log=f"?start\n  + {series}")


def with_exp(rows: str, keys: str, exponent: str) -> str:
    """A subquery of the keys, which tell the rows apart, and ?exp."""
    tens = f"FLOOR({exponent} / {_LOG_TEN} + 0.5e0)"
    rows = _step(rows, keys, zeros=tens, r=f"{exponent} - {tens} * {_LOG_TEN}")
    series = _series("?r", {power: 1 / factorial(power) for power in range(_TERMS)})
    scale = 'xsd:double(CONCAT("1e", STR(xsd:integer(?zeros))))'
    return _step(rows, keys, exp=f"{scale} * ({series})")


def _step(rows: str, keys: str, **greatest: str) -> str:
    bound = " ".join(f"(MAX({each}) AS ?{name})" for name, each in greatest.items())
    return braced(select(f"{keys} {bound}", rows, f"GROUP BY {keys}"))


def _series(variable: str, factors: dict[int, float]) -> str:
    terms = ("*".join([double(factor), *[variable] * power]) for power, factor in factors.items())
    return "\n  + ".join(terms)
