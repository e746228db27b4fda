"""A model of values as one CONSTRUCT, which gives the triples that `complete` suggests.

Every number in it is whole, so that an engine's sums are kgml's.
"""

from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from kgml._util.arrays import NONE
from kgml.conditions import AtLeast, Condition, Resource, members_of
from kgml.conditions.candidates import WHOLE_WALK, Measure, OfCandidate
from kgml.conditions.wording import describe_path
from kgml.export.scope import scope_pattern
from kgml.messages import KgmlError, option
from kgml.models.learned import Learned, LearnedValues
from kgml.models.predictors import as_tree
from kgml.models.ranking import Ranker
from kgml.models.rules import needed_premises
from kgml.models.values import values_of
from kgml.models.weighted_sum import WEIGHT_UNIT, WeightedSum
from kgml.rdf.paths import Step
from kgml.rdf.serializer import Serializer, comment, is_writable
from kgml.rdf.vocabulary import XSD
from kgml.sparql.matches import braced, one_of, select, union
from kgml.tasks.precision import Precision, require_precision
from kgml.truth.candidates import PathMeasure, Steps


def values_to_sparql(
    model: LearnedValues, entities: Sequence[str] | None, min_precision: float
) -> str:
    require_precision(min_precision)
    spell = Serializer({"xsd": XSD}, model.parts[0].names.prefixes)
    patterns = (_Query(part, entities, spell).pattern(min_precision) for part in model.parts)
    where = union(list(filter(None, patterns)) or ["FILTER(false)"])
    heading = comment(
        f"The triples that the graph lacks with a probability of at least {min_precision:g}."
    )
    head = "CONSTRUCT { ?subject ?predicate ?object }"
    return f"{heading}\n{spell.declarations()}{head}\nWHERE {braced(where)}\n"


class _Query:
    """For one predicate and direction."""

    def __init__(self, part: Learned, entities: Sequence[str] | None, spell: Serializer) -> None:
        self._part, self._target, self._spell = part, values_of(part), spell
        self._ranker = Ranker(self._target.step, part.predictor, NONE)
        self._only = "" if entities is None else one_of("?entity", entities, spell)
        self._own = Measure.ENTITY_LINKS, (self._target.step,)
        columns = dict.fromkeys(
            [self._own, *((c.measure, c.path) for c in self._ranker.conditions)]
        )
        self._names = {column: f"?{column[0].value}{i}" for i, column in enumerate(columns)}

    def pattern(self, min_precision: float) -> str:
        """Empty if no candidate is ever so probable."""
        step, own = self._target.step, self._number(self._own)
        tests = [
            f"{own} {sign} 0 && ({test})"
            for sign, precision in zip("=>", self._target.precisions, strict=True)
            if (test := self._accepted(precision, min_precision))
        ]
        if not tests:
            return ""
        counts = (
            "OPTIONAL "
            + self._links("?value" if measure == Measure.VALUE_LINKS else "?entity", path[0], name)
            for (measure, path), name in self._names.items()
            if not measure.joins
        )
        subject, value = ("?value", "?entity") if step.inverse else ("?entity", "?value")
        return "\n".join(
            [
                comment(f"The values of {describe_path((step,), self._part.names)}"),
                self._candidates(),
                self._scope(),
                *counts,
                "FILTER(isIRI(?value) && !sameTerm(?entity, ?value))",
                f"FILTER NOT EXISTS {{ {self._link('?entity', step, '?value')} }}",
                "FILTER(" + "\n  || ".join(tests) + ")",
                f"BIND({subject} AS ?subject) BIND({value} AS ?object)",
                f"BIND({self._spell(step.predicate)} AS ?predicate)",
            ]
        )

    def _accepted(self, precision: Precision, least: float) -> str:
        """An expression that is true of the candidates that reach the precision."""
        predictor = self._part.predictor
        if tree := as_tree(predictor):
            kept = precision(tree.node_probabilities[:, 1]) >= least
            return "\n    || ".join(
                " && ".join(
                    "!" * (not holds) + self._test(c) for c, holds in needed_premises(premises)
                )
                or "true"
                for leaf, premises in tree.rules()
                if kept[leaf]
            )
        assert isinstance(predictor, WeightedSum)
        start, *weights = (
            (np.diff(np.vstack([predictor.intercepts, predictor.weights]))[:, 0] / WEIGHT_UNIT)
            .astype(int)
            .tolist()
        )
        sums = range(
            start + sum(w for w in weights if w < 0), start + sum(w for w in weights if w > 0) + 1
        )

        def reaches(units: int) -> bool:
            return bool(
                precision(expit(np.array([units * WEIGHT_UNIT]) / predictor.temperature))[0]
                >= least
            )

        if (first := bisect_left(sums, True, key=reaches)) == len(sums):
            return ""
        addends = [
            f"IF({self._test(c)}, {w}, 0)"
            for c, w in zip(predictor.conditions, weights, strict=True)
        ]
        return f"{_sum(addends)} >= {sums[first] - start}"

    def _test(self, condition: Condition) -> str:
        tests = (
            f"{self._number((each.measure, each.path))} >= {each.threshold}"
            for each in members_of(condition)
            if isinstance(each, OfCandidate)
        )
        return f"({' || '.join(tests)})"

    def _number(self, column: PathMeasure) -> str:
        return self._names[column] if column[0].joins else f"COALESCE({self._names[column]}, 0)"

    def _candidates(self) -> str:
        """A row for each entity and candidate, with its measures along the paths."""
        paths = self._ranker.paths
        ways = [f"{self._ways(path)}\nBIND({i} AS ?path)" for i, path in enumerate(paths)]
        if common := self._target.common:
            present = "FILTER EXISTS { { ?value ?by ?other } UNION { ?other ?by ?value } }"
            values = select("?value", f"{one_of('?value', common, self._spell)}\n{present}")
            ways.append(f"{self._scope()}\n{braced(values)}\nBIND(0 AS ?weight) BIND(-1 AS ?path)")
        addend = {Measure.WAYS: "1", Measure.CHANCE: "?weight"}
        sums = (
            f"\n  (SUM(IF(?path = {paths.index(path)}, {addend[measure]}, 0)) AS {name})"
            for (measure, path), name in self._names.items()
            if measure.joins
        )
        return braced(
            select(
                "?entity ?value" + "".join(sums),
                union(ways or ["FILTER(false)"]),
                "GROUP BY ?entity ?value",
            )
        )

    def _ways(self, path: Steps) -> str:
        """A row for each way and, if the path's chance is tested, the way's weight."""
        nodes = ["?entity", *(f"?node{i}" for i in range(1, len(path))), "?value"]
        lines = [self._only, *map(self._link, nodes, path, nodes[1:])]
        lines += (f"FILTER(!isLiteral({node}) && !sameTerm({node}, ?entity))" for node in nodes[1:])
        weights = []
        if (Measure.CHANCE, path) in self._names:
            for i, step in enumerate(path):
                lines.append(self._links(nodes[i], step, f"?links{i}"))
                weights.append(f"xsd:integer(FLOOR(({WHOLE_WALK - 1} + ?links{i}) / ?links{i}))")
        return "\n".join([*filter(None, lines), f"BIND({' * '.join(weights) or 0} AS ?weight)"])

    def _links(self, node: str, step: Step, name: str) -> str:
        """How many links each node has by the step."""
        where = f"{self._link(node, step, '?end')} FILTER(!isLiteral(?end))"
        return f"{{ SELECT {node} (COUNT(?end) AS {name}) WHERE {{ {where} }} GROUP BY {node} }}"

    def _link(self, start: str, step: Step, end: str) -> str:
        if not is_writable(step.predicate):
            raise KgmlError(
                f"The model follows {step.predicate}, which is no valid IRI. Learn it again with ",
                option("exclude"),
                " for that predicate.",
            )
        subject, value = (end, start) if step.inverse else (start, end)
        return f"{subject} {self._spell(step.predicate)} {value} ."

    def _scope(self) -> str:
        """The entities that the predicate applies to, each once."""
        signs, bars = self._target.domain
        has = AtLeast(1, (self._target.step,), Resource())

        def any_of(conditions: Sequence[AtLeast]) -> str:
            return braced(select("DISTINCT ?entity", scope_pattern(conditions, self._spell)))

        ways = [any_of([self._part.scope or has])]
        if signs:
            ways.append(any_of(signs) + (f"\nMINUS {any_of(bars)}" if bars else ""))
        return braced(
            select("DISTINCT ?entity", "\n".join(filter(None, [self._only, union(ways)])))
        )


def _sum(addends: list[str]) -> str:
    """Bracketed in halves, since engines recurse along a long flat sum."""
    if len(addends) < 2:
        return "".join(addends) or "0"
    half = len(addends) // 2
    return f"({_sum(addends[:half])}\n    + {_sum(addends[half:])})"
