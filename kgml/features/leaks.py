"""The leak guard: an entity's own label never reaches its features."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from kgml.arrays import Ints, distinct, factorize, incidence, ones_like, rows_of
from kgml.conditions import AtLeast, Member, Step
from kgml.features.paths import Level
from kgml.features.settings import FeatureSettings
from kgml.features.table import Kind, Table
from kgml.names import Names
from kgml.sources.base import Source
from kgml.sources.hierarchy import climb
from kgml.terms import is_absolute_iri, is_blank, is_literal, local_name, text_of
from kgml.vocabulary import OWL, RDFS
from kgml.wording import describe

_SAME_PROPERTY = (
    Step(OWL + "inverseOf"),
    Step(OWL + "inverseOf", inverse=True),
    Step(OWL + "equivalentProperty"),
    Step(OWL + "equivalentProperty", inverse=True),
    Step(RDFS + "subPropertyOf", inverse=True),
)
_REPEATS = 0.8  # of a predicate's links to labels, the share that go to the entity's own
_CHANCE = 0.01
_GIVES_AWAY = 0.97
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
            f" --keep {_flag(shorten(predicate))} keeps it."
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

        by_name = {_plain(label): i for i, label in enumerate(labels)}
        exact = {label: i for i, label in enumerate(labels)}
        nodes, position = factorize(node)
        terms = source.graph.terms_of(nodes)
        endings = tuple({name[-2:] for name in by_name if name})
        same = [
            exact.get(text_of(t), by_name.get(_plain(t), -1)) if _may_end(t, endings) else -1
            for t in terms
        ]
        label = np.array(same, np.int64)[position]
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


def giveaways(table: Table, labels: Ints, names: Names) -> list[str]:
    """Notes on single conditions that all but give a label away: the true answer, or a leak."""
    from kgml.features.histogram import Histogram

    sizes = np.bincount(labels)
    counts = Histogram.of(table, labels, len(sizes))
    passing = counts.passing()
    total = passing.sum(axis=0)
    fit = np.zeros(len(total))
    for label in np.flatnonzero(sizes >= 5 if len(sizes) == 2 else sizes >= len(labels) / 4):
        right, rest = passing[label], len(labels) - sizes[label]
        wrong = (total - right) + (sizes[label] - right)
        fit = np.maximum(
            fit, 1 - np.minimum(wrong, len(labels) - wrong) / (2 * min(sizes[label], rest))
        )
    found: dict[str, AtLeast] = {}
    good = np.flatnonzero((fit >= _GIVES_AWAY) & counts.usable) if len(labels) >= 20 else []
    for cell in sorted(good, key=lambda cell: -fit[cell])[:200]:
        cut = counts.cut(cell)
        condition = table.columns.condition(cut)
        step, test = condition.path[0], condition.test
        if table.columns.kind[cut.column] != Kind.LABEL or not isinstance(test, Member):
            found.setdefault(step.predicate if isinstance(step, Step) else "", condition)
    if len(found) > 1:
        found.pop("", None)
    return [
        f"One condition all but gives the label away: {describe(condition, names)}."
        + (f" If it is a leak, --exclude {_flag(names.shorten(predicate))}" if predicate else "")
        + (" leaves it out." if predicate else "")
        for predicate, condition in list(found.items())[:10]
    ]


def _flag(name: str) -> str:
    import shlex

    return shlex.quote(name)


def _may_end(term: str, endings: tuple[str, ...]) -> bool:
    """A quick test that spares most IRIs the work of `_plain`."""
    tail = term[-3:].casefold()
    return is_literal(term) or tail.endswith(endings) or not tail.isalnum() or "%" in term[-6:]


def _plain(term: str) -> str:
    """A label or value without its namespace, language, letter case and underscores."""
    name = local_name(term) if is_absolute_iri(term) else text_of(term)
    return name.replace("_", " ").strip().casefold()


def _is_number(text: str) -> bool:
    return re.fullmatch(r"[+-]?[0-9]+(\.[0-9]*)?", text) is not None
