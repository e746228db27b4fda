"""Why entities got their numbers, and a tree's leaves as rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TYPE_CHECKING, Any, NamedTuple

from kgml._util.progress import track
from kgml._util.tabular import Tabular
from kgml._util.text import counted, fill, painted, visible
from kgml.conditions import AtLeast, Atom, members_of
from kgml.explanation.rows import with_premises
from kgml.explanation.triples import MAX_NODES, supporting_triples
from kgml.export.model import Model
from kgml.export.text import BOLD, DIM
from kgml.models.estimates import describe_estimate, describe_spread
from kgml.models.explanations import Explanation, Reason
from kgml.models.numbers import COVERAGE, NumberTree
from kgml.models.reasons import Ground, grounds_of
from kgml.models.rules import describe_premises, needed_premises
from kgml.models.trees import Premise
from kgml.prediction import NumberPredictions
from kgml.rdf.graph import Triple
from kgml.sources.base import Source
from kgml.sources.titles import titled
from kgml.tasks.target import Number
from kgml.truth import language_of

if TYPE_CHECKING:
    import rdflib


def number_explanations(found: NumberPredictions, source: Source, most: int) -> list[Explanation]:
    model, asked = found.model, defaultdict(list)
    grounds = grounds_of(model, found.truth, found.numbers, most)
    for entity, own in zip(found.entities, grounds, strict=True):
        for atom in (atom for each in own for atom in _shown_by(each)):
            asked[atom].append(entity)
    language = language_of(model.predictor.conditions, source)
    triples = {
        atom: supporting_triples(atom, source, entities, language)
        for atom, entities in track(asked.items(), "Explaining", len(asked))
    }

    def reason(entity: str, ground: Ground) -> Reason:
        own: tuple[Triple, ...] = sum((triples[a].get(entity, ()) for a in _shown_by(ground)), ())
        return Reason(ground.condition, ground.holds, None, own, ground.words)

    stated = (triple for own in triples.values() for triple in chain(*own.values()))
    names = titled(source, chain(found.entities, *stated), model.names)
    return [
        Explanation(e, label, COVERAGE, tuple(reason(e, g) for g in own), names, interval=interval)
        for e, label, own, interval in zip(
            found.entities, found.labels, grounds, found.intervals, strict=True
        )
    ]


def _shown_by(ground: Ground) -> Sequence[Atom]:
    """The conditions whose triples bear it out. For a median, those of several of its numbers."""
    if ground.is_number and isinstance(ground.condition, AtLeast):
        return [replace(ground.condition, count=MAX_NODES)]
    return members_of(ground.condition) if ground.holds else ()


class NumberRule(NamedTuple):
    premises: tuple[Premise, ...]
    value: str  # in words
    interval: str
    support: int  # training entities


@dataclass(frozen=True, eq=False, repr=False)
class NumberRules(Tabular):
    """What `rules` returns for a number: one for each leaf, so that every entity meets just one."""

    model: Model
    rules: tuple[NumberRule, ...]

    @classmethod
    def of(cls, model: Model, tree: NumberTree) -> "NumberRules":
        target = model.target
        assert isinstance(target, Number)
        rules = (
            NumberRule(
                tuple(needed_premises(premises)),
                describe_estimate(tree, leaf, target, model.names),
                describe_spread(tree, leaf, target),
                tree.nodes[leaf].counts[0],
            )
            for leaf, premises in tree.rules()
        )
        return cls(model, tuple(rules))

    def __iter__(self) -> Iterator[NumberRule]:
        return iter(self.rules)

    def __str__(self) -> str:
        return self.to_text()

    @property
    def summary(self) -> str:
        predicate = self.model.target.predicate
        target = f" for {self.model.names.show(predicate)}" if predicate else ""
        return f"{counted(len(self.rules), 'rule')}{target}, of which each entity meets one"

    def to_text(self, colour: bool = False, line_width: int = 100) -> str:
        """All rules in words. `colour` is for terminals."""
        lines = [painted(visible(self.summary), BOLD, colour)]
        for rule in self:
            said = describe_premises(rule.premises, self.model.names) if rule.premises else []
            openings = ["if", *["and"] * len(said)]
            last = f"{'then' if said else 'always'} {rule.value}"
            lines.append("")
            for text in (*map(" ".join, zip(openings, said, strict=False)), last):
                head, *rest = fill(visible(text).split(" "), line_width - 5)
                lines += [head, *(f"     {row}" for row in rest)]
            figures = f"     ({rule.interval}; {counted(rule.support, 'entity', 'entities')})"
            lines.append(painted(figures, DIM, colour))
        return "\n".join(lines)

    def to_graph(self) -> "rdflib.Graph":
        """The model file's triples, in which each leaf is a rule."""
        import rdflib

        return rdflib.Graph().parse(data=self.model.to_turtle(), format="turtle")

    def as_dicts(self) -> list[dict[str, Any]]:
        """The rows of `to_frame`, each with its premises too, as plain values."""
        return with_premises(self._columns(), [r.premises for r in self], self.model.names)

    def _columns(self) -> dict[str, Sequence[Any]]:
        return {
            "rule": [" and ".join(describe_premises(r.premises, self.model.names)) for r in self],
            **{name: [getattr(rule, name) for rule in self] for name in NumberRule._fields[1:]},
        }

    def _head(self, most: int = 50) -> tuple[list[list[str]], str]:
        return super()._head(most)
