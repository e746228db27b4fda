"""A model of values as one CONSTRUCT, which gives the triples that `complete` suggests.

Every number in it is whole, so that an engine's sums are kgml's.
"""

from collections.abc import Sequence

from kgml._util.arrays import NONE
from kgml.conditions import AtLeast, Resource
from kgml.conditions.wording import describe_path
from kgml.export.scope import scope_pattern
from kgml.export.values_sparql.measures import Measures
from kgml.export.values_sparql.scores import accepted
from kgml.models.learned import Learned, LearnedValues
from kgml.models.ranking import Ranker
from kgml.models.values import values_of
from kgml.rdf.serializer import Serializer, comment
from kgml.rdf.vocabulary import XSD
from kgml.sparql.matches import braced, one_of, select, union
from kgml.tasks.precision import require_precision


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
        self._only = "" if entities is None else one_of("?entity", entities, spell)
        self._measures = Measures(
            Ranker(self._target.step, part.predictor, NONE),
            self._only,
            spell,
            self._target.hierarchy,
        )

    def pattern(self, min_precision: float) -> str:
        """Empty if no candidate is ever so probable."""
        step, measures = self._target.step, self._measures
        some = f"EXISTS {{ {measures.link('?entity', step, '?any')} }}"
        tests = [
            f"{sign}{some} && ({test})"
            for sign, precision in zip(("NOT ", ""), self._target.precisions, strict=True)
            if (test := accepted(self._part.predictor, measures.test, precision, min_precision))
        ]
        if not tests:
            return ""
        subject, value = ("?value", "?entity") if step.inverse else ("?entity", "?value")
        types = measures.types
        known = types.has(subject, value) if types else measures.link("?entity", step, "?value")
        likely = "\n".join(
            [
                measures.candidates(self._target.common, self._scope()),
                self._scope(),
                *measures.counts(),
                "FILTER(isIRI(?value) && !sameTerm(?entity, ?value))",
                f"FILTER NOT EXISTS {{ {known} }}",
                "FILTER(" + "\n  || ".join(tests) + ")",
            ]
        )
        return "\n".join(
            [
                comment(f"The values of {describe_path((step,), self._part.names)}"),
                types.narrowest(likely) if types and not step.inverse else likely,
                f"BIND({subject} AS ?subject) BIND({value} AS ?object)",
                f"BIND({self._spell(step.predicate)} AS ?predicate)",
            ]
        )

    def _scope(self) -> str:
        """The entities that the predicate applies to, each once."""
        signs, bars = self._target.domain
        has = AtLeast(1, (self._target.step,), Resource())

        def any_of(conditions: Sequence[AtLeast]) -> str:
            return braced(select("DISTINCT ?entity", scope_pattern(conditions, self._spell)))

        ways = [any_of([self._part.scope or has])]
        if self._measures.types and not self._part.scope:
            ways = [self._measures.link("?entity", self._target.step, "?own")]
        if signs:
            ways.append(any_of(signs) + (f"\nMINUS {any_of(bars)}" if bars else ""))
        return braced(
            select("DISTINCT ?entity", "\n".join(filter(None, [self._only, union(ways)])))
        )
