"""Finding copies of the label: predicates that lead entities to their own label, or to its name."""

import re
from collections.abc import Iterator, Sequence
from itertools import compress

import numpy as np

from kgml._util.arrays import (
    NONE,
    Bools,
    Ints,
    distinct,
    factorize,
    incidence,
    ones_like,
    positions,
    rows_of,
)
from kgml.features.frontier import Frontier
from kgml.rdf.paths import Step
from kgml.rdf.terms import is_absolute_iri, local_name, text_of
from kgml.sources.base import Source
from kgml.sources.hierarchy import ancestors
from kgml.truth.node_tests import readable

_AGREEING = 0.8  # of the entities that it leads to some label, those led to their own
_BEYOND_CHANCE = 0.5  # of the agreement that chance leaves open
_COVERING = 0.25  # of the entities that have the predicate
_FLUKE = 0.01
# Any yes-or-no or numeric attribute has such values, so only perfect agreement makes it a copy.
_ANSWERS = {"true", "false", "yes", "no", "y", "n", "t", "f", "pos", "neg", "positive", "negative"}
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]*)?")


class CopyFinder:
    """Where the first steps lead entities to labels. Entity `rows[i]` has `labels[i]`."""

    def __init__(self, source: Source, first: Frontier, rows: Ints, labels: Sequence[str]) -> None:
        self._first, self._known = first, sorted(set(labels))
        count, number = max(len(self._known), 1), {label: i for i, label in enumerate(self._known)}
        own = distinct(rows * count + np.fromiter(map(number.__getitem__, labels), np.int64))
        self._own_row, self._own_label = np.divmod(own, count)
        path_node, label = (
            _labels_reached(source, first, self._known) if count > 1 else (NONE, NONE)
        )
        keys, key = factorize(first.path[path_node] * count + label)
        met = ones_like(first.reach @ incidence(path_node, key, (len(first.node), len(keys))))
        self._row, (self._path, self._label) = rows_of(met), np.divmod(keys[met.indices], count)
        self._is_own = positions(own, self._row * count + self._label) >= 0

    def among(self, rows: Bools) -> Iterator[tuple[str, int]]:
        """Each predicate that copies the labels of these entities, and of how many."""
        first, paths, known = self._first, len(self._first.paths), self._known
        labelled = rows & (np.bincount(self._own_row, minlength=len(rows)) > 0)
        sizes = np.bincount(self._own_label[rows[self._own_row]], minlength=len(known))
        share = sizes / max(labelled.sum(), 1)
        met = labelled[self._row] & (sizes[self._label] > 0)
        row, path, label, is_own = (
            self._row[met],
            self._path[met],
            self._label[met],
            self._is_own[met],
        )
        generic = all(_plain(x) in _ANSWERS or _NUMBER.fullmatch(x) for x in compress(known, sizes))

        # A case is an entity that a path leads to some label.
        cases, case = factorize(row * paths + path)
        led = np.bincount(cases % paths, minlength=paths)
        hits = np.bincount(cases % paths, np.bincount(case, is_own) > 0, paths)
        expected = np.bincount(cases % paths, np.minimum(np.bincount(case, share[label]), 1), paths)
        for index in np.flatnonzero((hits > 0) & (hits >= _AGREEING * led)).tolist():
            rate, chance = hits[index] / led[index], expected[index] / led[index]
            fluke = (
                chance ** led[index]
                if rate == 1
                else np.exp(-2 * led[index] * (rate - chance) ** 2)
            )
            if fluke >= _FLUKE or rate - chance < _BEYOND_CHANCE * (1 - chance):
                continue
            if generic and (rate < 1 or len(distinct(label[path == index])) < 2):
                continue
            holders = np.count_nonzero(
                (first.reach @ (first.path == index).astype(np.int32))[labelled]
            )
            step = first.paths[index][0]
            if isinstance(step, Step) and hits[index] >= _COVERING * holders:
                yield step.predicate, int(hits[index])


def copy_finders(
    source: Source, first: Frontier, nodes: Ints, labels: Sequence[str | None], target: str | None
) -> list[CopyFinder]:
    """For the labels as they were given, and for the target's values in the graph."""
    rows: Ints = np.flatnonzero([label is not None for label in labels])
    finders = [CopyFinder(source, first, rows, [label for label in labels if label is not None])]
    if target:
        graph, language = source.graph, source.profile.language
        rows, values = source.follow(nodes, Step(target), language)
        named = ~source.is_unnamed(values) & readable(graph, values, language)
        texts = list(map(text_of, graph.terms_of(values[named])))
        finders.append(CopyFinder(source, first, rows[named], texts))
    return finders


def _labels_reached(source: Source, first: Frontier, labels: list[str]) -> tuple[Ints, Ints]:
    profile = source.profile
    path_node = np.flatnonzero(~first.paths.by_any_predicate[first.path])
    node = first.node[path_node]
    typed = first.paths.ending_in(Step(profile.type_predicate))[first.path[path_node]]
    closure = ancestors(source, node[typed], profile.class_hierarchy)
    above = closure.under(node[typed], source.graph.find(labels))

    nodes, position = factorize(node)
    label = _label_named_by(source.graph.terms_of(nodes), labels)[position]
    return (
        np.append(path_node[label >= 0], path_node[typed][rows_of(above)]),
        np.append(label[label >= 0], above.indices),
    )


def _label_named_by(terms: list[str], labels: list[str]) -> Ints:
    """For each term, the position of the label that it is or that has its name, or -1."""
    by_name = {_plain(label): i for i, label in enumerate(labels)}
    exact = {label: i for i, label in enumerate(labels)}
    # A look at one end of a term spares most of them the work of `_plain`.
    spellings = [*by_name, *map(str.casefold, labels)]
    starts = {text[:2] for text in spellings}
    endings = {text[-2:].replace(" ", "_") for text in spellings}
    found = np.full(len(terms), -1)
    for i, term in enumerate(terms):
        if term.startswith('"'):
            possible = term[1:3].casefold() in starts or term[1].casefold() in starts
        else:
            possible = term[-2:].casefold() in endings or term[-1:].casefold() in endings
        if possible or "%" in term[-6:]:
            found[i] = exact.get(text_of(term), by_name.get(_plain(term), -1))
    return found


def _plain(term: str) -> str:
    """A label or value without its namespace, language, case, underscores and idle zeros."""
    name = local_name(term) if is_absolute_iri(term) else text_of(term)
    name = name.replace("_", " ").strip().casefold()
    return name.rstrip("0").rstrip(".") if "." in name and _NUMBER.fullmatch(name) else name
