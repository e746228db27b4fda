"""The leak guard: an entity's own label never reaches its features."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from kgml.arrays import Ints, distinct, factorize, incidence, ones_like, rows_of
from kgml.conditions import Step
from kgml.features.paths import Level
from kgml.features.settings import FeatureSettings
from kgml.names import Names
from kgml.sources.base import Source
from kgml.sources.hierarchy import climb
from kgml.terms import is_absolute_iri, is_blank, is_literal, local_name, text_of
from kgml.vocabulary import OWL, RDFS

_SAME_PROPERTY = (
    Step(OWL + "inverseOf"),
    Step(OWL + "inverseOf", inverse=True),
    Step(OWL + "equivalentProperty"),
    Step(OWL + "equivalentProperty", inverse=True),
    Step(RDFS + "subPropertyOf", inverse=True),
)
_REPEATS = 0.8  # of a predicate's links to labels, the share that go to the entity's own
_CHANCE = 0.01
# Any yes-or-no attribute has these values, so only perfect agreement makes it a copy.
_ANSWERS = {"true", "false", "yes", "no", "y", "n", "t", "f", "pos", "neg", "positive", "negative"}


class Patterns:
    """Predicates as users give them: IRIs, prefixed names, headers or local names, with `*`."""

    def __init__(self, patterns: Iterable[str], names: Names) -> None:
        given = [pattern.strip() for pattern in patterns]
        whole = [pattern if pattern.startswith("*") else names.expand(pattern) for pattern in given]
        pairs = zip(given, whole, strict=True)
        self.exact = {iri for pattern, iri in pairs if ":" in pattern and "*" not in iri}
        self._whole = _compile(whole)
        self._local = _compile(pattern for pattern in given if ":" not in pattern)

    def __call__(self, predicate: str) -> bool:
        found = self._whole.fullmatch(predicate) or self._local.fullmatch(local_name(predicate))
        return found is not None


def _compile(patterns: Iterable[str]) -> re.Pattern[str]:
    return re.compile("|".join(re.escape(p).replace(r"\*", ".*") for p in patterns) or "(?!)")


@dataclass
class Guard:
    """Says which predicates no path may use."""

    source: Source
    settings: FeatureSettings
    target: str | None
    dropped: dict[str, str] = field(default_factory=dict)  # predicate, and why

    def __post_init__(self) -> None:
        names = self.source.names
        self.excluded = Patterns(self.settings.exclude, names)
        self._kept = Patterns(self.settings.keep, names)
        self._ignored = Patterns(self.source.profile.ignored, names)
        if self.target:
            self._drop_declared(self.target)

    def __call__(self, predicate: str) -> bool:
        if predicate == self.target or predicate in self.dropped or self.excluded(predicate):
            return True
        return self._ignored(predicate) and not self._kept(predicate)

    @property
    def named(self) -> set[str]:
        """The hidden predicates that are known by name, whether or not the entities have them."""
        exact = {*self.excluded.exact, *self._ignored.exact, *self.dropped, self.target or ""}
        return {predicate for predicate in exact if predicate and self(predicate)}

    @property
    def notes(self) -> list[str]:
        shorten = self.source.names.shorten
        return [
            f"Leak guard: dropped {shorten(predicate)}, which {reason}."
            f" --keep {shlex.quote(shorten(predicate))} keeps it."
            for predicate, reason in sorted(self.dropped.items())
            if self.source.has_predicate(predicate)
        ]

    def labels_in_graph(self, nodes: Ints) -> list[str | None]:
        """One value of the target for each entity, to stand in for labels that were not given."""
        owner, values = self.source.follow(nodes, Step(self.target or ""))
        pairs = zip(owner.tolist(), self.source.graph.terms_of(values), strict=True)
        first = {row: text_of(term) for row, term in sorted(pairs, reverse=True)}
        return [first.get(row) for row in range(len(nodes))]

    def drop_repeats(self, first: Level, labels: Sequence[str | None]) -> None:
        """Drop the predicates that lead from entities to their own labels, or to their names."""
        known = sorted({label for label in labels if label is not None})
        number = {label: i for i, label in enumerate(known)}
        own = np.array([-1 if label is None else number[label] for label in labels])
        end, label = self._ends_that_are_labels(first, known)
        shape = (len(first.node), len(first.paths) * len(known))
        met = ones_like(first.reach @ incidence(end, first.path[end] * len(known) + label, shape))
        row = rows_of(met)
        path, label = np.divmod(met.indices[own[row] >= 0], max(len(known), 1))
        hit = label == own[row[own[row] >= 0]]
        share = np.bincount(own[own >= 0], minlength=len(known)) / max((own >= 0).sum(), 1)
        generic = all(_plain(name) in _ANSWERS or _is_number(name) for name in known)
        for index in distinct(path[hit]).tolist():
            step, on_path = first.paths[index][0], path == index
            hits, total = int(hit[on_path].sum()), int(on_path.sum())
            expected = float(share[label[on_path]].mean())
            if generic:
                repeats = hits == total and len(distinct(label[on_path])) > 1
            else:
                repeats = hits >= _REPEATS * total
            # Hoeffding's bound on agreeing this often by chance.
            unlikely = np.exp(-2 * total * max(hits / total - expected, 0) ** 2) < _CHANCE
            unlikely |= hits == total and expected**total < _CHANCE
            if isinstance(step, Step) and repeats and unlikely:
                self._drop(step.predicate, f"repeats the label of {hits:,} entities")
        for predicate in sorted(self.dropped):
            self._drop_declared(predicate)

    def _ends_that_are_labels(self, first: Level, labels: list[str]) -> tuple[Ints, Ints]:
        source, profile = self.source, self.source.profile
        end = np.flatnonzero(~first.paths.by_any_predicate[first.path])
        node = first.node[end]
        typed = first.paths.ending_in(Step(profile.type_predicate))[first.path[end]]
        ascent = climb(source, node[typed], profile.class_hierarchy)
        classes = source.graph.find(labels)
        above = ascent.under(node[typed], classes)

        nodes, position = factorize(node)
        label = _label_named_by(source.graph.terms_of(nodes), labels)[position]
        return (
            np.append(end[label >= 0], end[typed][rows_of(above)]),
            np.append(label[label >= 0], above.indices),
        )

    def _drop_declared(self, predicate: str) -> None:
        source = self.source
        alike = climb(source, source.locate([predicate]), _SAME_PROPERTY).nodes
        name = source.names.shorten(predicate)
        for other in source.graph.terms_of(alike):
            if not is_literal(other) and not is_blank(other):
                self._drop(other, f"is declared an inverse, equivalent or sub-property of {name}")

    def _drop(self, predicate: str, reason: str) -> None:
        if predicate != self.target and not self._kept(predicate):
            self.dropped.setdefault(predicate, reason)


def _label_named_by(terms: list[str], labels: list[str]) -> Ints:
    """For each term, the position of the label that it is or that has its name, or -1."""
    by_name = {_plain(label): i for i, label in enumerate(labels)}
    exact = {label: i for i, label in enumerate(labels)}
    # A look at one end of a term spares most of them the work of `_plain`.
    starts = tuple({f'"{text[:2]}' for text in (*by_name, *map(str.casefold, labels))} | {'" '})
    endings = tuple(
        {text[-2:].replace(" ", "_") for text in (*by_name, *map(str.casefold, labels))}
    )
    found = np.full(len(terms), -1)
    for i, term in enumerate(terms):
        if term.startswith('"'):
            possible = term[:3].casefold().startswith(starts)
        else:
            possible = term[-2:].casefold().endswith(endings) or "%" in term[-6:]
        if possible:
            found[i] = exact.get(text_of(term), by_name.get(_plain(term), -1))
    return found


def _plain(term: str) -> str:
    """A label or value without its namespace, language, letter case and underscores."""
    name = local_name(term) if is_absolute_iri(term) else text_of(term)
    return name.replace("_", " ").strip().casefold()


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[+-]?[0-9]+(\.[0-9]*)?", text) is not None
