"""Named feature columns, chosen on some entities and computed for any."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, hstack

from kgml._util.arrays import Floats, Matrix, as_input, only_rows, rows_of
from kgml._util.checks import require_integer
from kgml._util.text import tidy_header
from kgml.conditions import Anything, AtLeast, Atom, Having, Range, Resource
from kgml.conditions.qualifiers import Qualifier, qualified, unqualified
from kgml.conditions.reads import iris_of
from kgml.conditions.wording import describe, describe_count, describe_path, describe_qualifier
from kgml.features.blocks import greatest_values
from kgml.features.choosing import best_first
from kgml.features.extract import extract_features
from kgml.features.settings import FeatureSettings
from kgml.messages import KgmlError, option
from kgml.rdf.literals import DATE, NUMBER, measure
from kgml.rdf.names import Names
from kgml.rdf.paths import Path
from kgml.rdf.terms import is_literal
from kgml.sources.base import Source
from kgml.sources.titles import titled
from kgml.truth import language_of, truth_of
from kgml.truth.node_tests import passing
from kgml.truth.tracing import Tracer

MAX_DENSE_CELLS = 250_000_000
_SIGNS = {
    ">=": " at least ",
    "<": " below ",
    r"\^": " inverse ",
    "%": " percent ",
    r"(?<=\s)-(?=\d)": "minus ",
}


@dataclass(frozen=True)
class Layout:
    """What users choose about the columns of a table that leaves kgml."""

    numeric: bool = False
    max_columns: int | None = None
    plain_names: bool = False

    def __post_init__(self) -> None:
        if self.max_columns is not None:
            require_integer("The number of columns", self.max_columns, least=1)


@dataclass(frozen=True)
class FeatureSet:
    """Numeric columns, then yes-or-no columns.

    A numeric column is the number on which its condition puts a threshold: a count of nodes, or
    the greatest value on a scale, or with `below` the least.
    """

    quantities: tuple[AtLeast, ...]
    conditions: tuple[Atom, ...]
    headers: tuple[str, ...]  # readable, and all different

    def values(self, source: Source, entities: Sequence[str]) -> "FeatureValues":
        numbers = _numbers(self.quantities, source, entities)
        return FeatureValues(numbers, truth_of(self.conditions, source, entities))


class FeatureValues(NamedTuple):
    numbers: Floats  # entities by quantities, with NaN for no value and dates in years
    truth: Matrix  # entities by conditions

    def matrix(self) -> Matrix:
        return as_input(hstack([csr_array(self.numbers), self.truth], format="csr"))


def choose_features(
    source: Source,
    entities: Sequence[str],
    labels: Sequence[str] | None,
    target: str | None,
    settings: FeatureSettings | None,
    layout: Layout,
) -> tuple[FeatureSet, FeatureValues]:
    """The columns that tell these entities apart, and their values for them."""
    table = extract_features(source, entities, labels, target, settings).table()
    cuts = {table.columns.condition(cut): cut for cut in table.binned()}
    conditions = list(cuts)
    if not conditions:
        raise KgmlError(
            "No feature tells these entities apart. Give more entities, or a source that says"
            " more about them, or exclude less."
        )
    columns = _columns(conditions, layout.numeric)
    chosen = list(dict.fromkeys(columns.values()))
    if (most := layout.max_columns) and most < len(chosen):
        number = {column: i for i, column in enumerate(chosen)}
        group = np.array([number[column] for column in columns.values()])
        # A least and a greatest number may turn out to be one column.
        truth = table.passing([cuts[condition] for condition in columns])
        best = best_first(truth, group, labels, most * (1 + layout.numeric))
        chosen = [chosen[i] for i in best]
    names = titled(source, iris_of(*(condition for condition, _ in chosen)))
    quantities = [c for c, is_number in chosen if is_number and isinstance(c, AtLeast)]
    numbers = _numbers(quantities, source, entities)
    headers = _quantity_headers(quantities, numbers, names)
    repeated = {(each, True) for i, each in enumerate(quantities) if i not in headers}
    chosen = [column for column in chosen if column not in repeated][:most]
    conditions = [condition for condition, is_number in chosen if not is_number]
    headers = dict(islice(headers.items(), len(chosen) - len(conditions)))
    described = [*headers.values(), *(describe(condition, names) for condition in conditions)]
    feature_set = FeatureSet(
        tuple(quantities[i] for i in headers),
        tuple(conditions),
        _unique(described, layout.plain_names),
    )
    truth = table.passing([cuts[condition] for condition in conditions])
    return feature_set, FeatureValues(numbers[:, list(headers)], truth)


def _columns(conditions: Sequence[Atom], numeric: bool) -> dict[Atom, tuple[Atom, bool]]:
    """For each condition, the column that says it, and whether that holds a number."""
    quantities = {c: quantity for c in conditions if numeric and (quantity := _quantity(c))}
    covering: dict[object, AtLeast] = {(each.path, each.test): each for each in quantities.values()}
    columns: dict[Atom, tuple[Atom, bool]] = {c: (each, True) for c, each in quantities.items()}
    for condition in conditions:
        count = covering.get(_key(condition))
        columns.setdefault(condition, (count, True) if count else (condition, False))
    return columns


def require_room(entities: int, columns: int, advice: str) -> None:
    if entities * columns > MAX_DENSE_CELLS:
        raise KgmlError(
            f"{entities:,} entities by {columns:,} columns are more than the limit of"
            f" {MAX_DENSE_CELLS:,} cells. {advice}, take fewer entities, or set ",
            option("max_columns"),
            ".",
        )


def _quantity(condition: Atom) -> AtLeast | None:
    """The condition without its threshold, if it has one. A vote stays yes or no."""
    if not isinstance(condition, AtLeast):
        return None
    plain, qualifier = unqualified(condition)
    if isinstance(plain.test, Range):
        return qualified(replace(plain, test=replace(plain.test, threshold=0.0)), qualifier)
    return replace(condition, count=2) if condition.count > 1 else None


def _key(condition: Atom) -> tuple[object, object]:
    if not isinstance(condition, AtLeast):
        return condition.path, condition
    return condition.path, Resource() if isinstance(condition.test, Anything) else condition.test


def _numbers(quantities: Sequence[AtLeast], source: Source, entities: Sequence[str]) -> Floats:
    require_room(len(entities), len(quantities), "Ask for yes-or-no columns, which are sparse")
    numbers = np.full((len(entities), len(quantities)), np.nan, order="F")
    by_path: dict[tuple[Path, bool, Qualifier | None], dict[int, AtLeast]] = defaultdict(dict)
    for index, quantity in enumerate(quantities):
        plain, qualifier = unqualified(quantity)
        by_path[plain.path, plain.others, qualifier][index] = plain
    # A server can say whether a condition is true at a hub, but the number needs the links.
    tracer = Tracer(source, entities, language_of(quantities, source), defer_hubs=False)
    for (path, others, qualifier), group in by_path.items():
        trace = tracer.trace(path)
        if qualifier:
            fact, at = qualifier
            holders = passing(source, tracer.trace(path[:at]).nodes, [Having((fact,))])
            onward = only_rows(trace.links[at], np.diff(holders.indptr) > 0)
            trace = trace.along((*trace.links[:at], onward, *trace.links[at + 1 :]))
        reach = trace.reach(others)
        ranges = {i: each.test for i, each in group.items() if isinstance(each.test, Range)}
        counted = {i: each.test for i, each in group.items() if i not in ranges}
        passes = passing(source, trace.nodes, list(counted.values()))
        numbers[:, list(counted)] = (reach @ passes).toarray()
        terms = source.graph.terms_of(trace.nodes) if ranges else []
        measures = [(is_literal(term) and measure(term)) or ("", np.nan) for term in terms]
        for index, test in ranges.items():
            on_scale = np.flatnonzero([scale == test.scale for scale, _ in measures])
            sign = -1 if test.below else 1
            signed = sign * np.array([value for _, value in measures])[on_scale]
            _, values, cells = greatest_values(reach[:, on_scale], 0 * on_scale, signed)
            numbers[rows_of(cells), index] = sign * values[cells.indices]
            if test.scale == DATE:
                year, rest = np.divmod(numbers[:, index], 10000)
                numbers[:, index] = np.round(year + (rest // 100 * 31 + rest % 100 - 32) / 372, 4)
    return numbers


def _quantity_headers(
    quantities: Sequence[AtLeast], numbers: Floats, names: Names
) -> dict[int, str]:
    """By position. Where the least value is always the greatest too, one column stands for both."""
    position = {quantity: index for index, quantity in enumerate(quantities)}
    headers: dict[int, str] = {}
    for index, quantity in enumerate(quantities):
        plain, qualifier = unqualified(quantity)
        test = plain.test
        if not isinstance(test, Range):
            headers[index] = describe_count(quantity, names)
            continue
        header = describe_path(plain.path, names)
        if test.scale != NUMBER:
            header += f" in {'years' if test.scale == DATE else names.show(test.scale)}"
        if qualifier:
            header += f" ({describe_qualifier(quantity.path, qualifier.fact, names)})"
        opposite = replace(plain, test=replace(test, below=not test.below))
        twin = position.get(qualified(opposite, qualifier), index)
        if twin == index or not np.array_equal(numbers[:, index], numbers[:, twin], equal_nan=True):
            headers[index] = f"{'least' if test.below else 'greatest'} {header}"
        elif not test.below:
            headers[index] = header
    return headers


def _unique(headers: Iterable[str], plain: bool) -> tuple[str, ...]:
    """Different in any letter case, also from the `entity` and `label` of a written table."""
    times, unique = Counter(["entity", "label"]), []
    for header in map(_plain if plain else tidy_header, headers):
        while before := times[header.casefold()]:
            times[header.casefold()] += 1
            header = f"{header}_{before + 1}" if plain else f"{header} ({before + 1})"
        times[header.casefold()] = 1
        unique.append(header)
    return tuple(unique)


def _plain(header: str) -> str:
    """Letters, digits and underscores, which LightGBM, XGBoost and SQL all take as a name."""
    for sign, words in _SIGNS.items():
        header = re.sub(sign, words, header)
    return "_".join(re.findall(r"[^\W_]+", header)) or "feature"
