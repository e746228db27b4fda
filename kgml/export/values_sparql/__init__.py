"""A model of values as one CONSTRUCT, which gives the triples that `complete` suggests.

Every number in it is whole, so that an engine's sums are kgml's.
"""

from collections.abc import Sequence

import numpy as np

from kgml._util.arrays import NONE
from kgml.conditions import Atom
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.conditions.wording import describe_path
from kgml.export.values_sparql.measures import NOTHING, Measures
from kgml.export.values_sparql.pruning import deciding_part
from kgml.export.values_sparql.scores import accepted
from kgml.models.learned import Learned, LearnedValues
from kgml.models.predictors import Predictor, as_tree
from kgml.models.ranking import Ranker
from kgml.models.values import values_of
from kgml.rdf.serializer import Serializer, comment
from kgml.rdf.vocabulary import XSD
from kgml.sparql.matches import UNLIMITED, blocks_for, braced, one_of, select, union
from kgml.tasks.precision import require_precision


def values_to_sparql(
    model: LearnedValues, entities: Sequence[str] | None, min_precision: float
) -> str:
    require_precision(min_precision)
    spell = Serializer({"xsd": XSD}, model.parts[0].names.prefixes)
    patterns = (_Query(part, entities, spell).pattern(min_precision) for part in model.parts)
    where = union(list(filter(None, patterns)) or [NOTHING])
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
        self._whole = self._measures(part.predictor)

    def pattern(self, min_precision: float) -> str:
        """Empty if no candidate is ever so probable."""
        step, types = self._target.step, self._whole.types
        cases = (self._likely(has_values, min_precision) for has_values in (False, True))
        if not (found := list(filter(None, cases))):
            return ""
        subject, value = ("?value", "?entity") if step.inverse else ("?entity", "?value")
        likely = braced(select("?entity ?value", union(found)))
        return "\n".join(
            [
                comment(f"The values of {describe_path((step,), self._part.names)}"),
                types.narrowest(likely) if types and not step.inverse else likely,
                f"BIND({subject} AS ?subject) BIND({value} AS ?object)",
                f"BIND({self._spell(step.predicate)} AS ?predicate)",
            ]
        )

    def _likely(self, has_values: bool, least: float) -> str:
        """The suggestions for the entities that have some value, or for those that have none."""
        step, predictor, common = self._target.step, self._part.predictor, self._target.common
        strata = [None] if has_values else self._target.strata
        precisions = [self._target.precision(stratum) for stratum in strata]

        def can_hold(condition: Atom) -> bool:
            assert isinstance(condition, OfCandidate)
            starts_here = condition.measure.joins or condition.measure == Measure.ENTITY_LINKS
            return has_values or not (starts_here and condition.path[0] == step)

        if tree := as_tree(predictor):
            kept = np.sum([each(tree.node_probabilities[:, 1]) >= least for each in precisions], 0)
            if part := deciding_part(tree, kept, can_hold):
                predictor, common = part, ()
        types, some = self._whole.types, self._whole.triple("?entity", step, "?any")
        case = f"FILTER {'NOT ' * (not has_values)}EXISTS {{ {some} }}"
        if types:  # Virtuoso follows no hierarchy in an EXISTS, so `_unknown` has the last word
            case = types.hint(has_values, step.inverse)
        measures = self._measures(predictor, case)
        tests = [accepted(predictor, measures.test, each, least) for each in precisions]
        if not any(tests):
            return ""
        counts, test = self._by_stratum(tests)
        scope = self._scope(has_values)
        lines = [
            measures.candidates(common, f"{scope}\n{case}"),
            *measures.counts(),
            *counts,
            "FILTER(isIRI(?entity) && isIRI(?value) && !sameTerm(?entity, ?value))",
            *self._whole.known("?entity"),
            *self._whole.known("?value"),
            f"FILTER({test})",
            *self._unknown(has_values),
        ]
        heading = comment(f"For entities with {'some' if has_values else 'no'} value")
        # Kept apart, or Virtuoso would need gigabytes to plan the two cases together.
        where = "\n".join([braced("\n".join(lines)), scope])
        return f"{heading}\n{braced(select('?entity ?value', where, UNLIMITED))}"

    def _unknown(self, has_values: bool) -> list[str]:
        """Patterns that keep only the triples that the graph lacks."""
        step, link = self._target.step, self._whole.link
        if not self._whole.types:
            return [f"FILTER NOT EXISTS {{ {link('?entity', step, '?value')} }}"] * has_values
        filled = braced(select("DISTINCT ?entity", link("?entity", step, "?any")))
        if has_values:
            return [filled, f"MINUS {link('?entity', step, '?value')}"]
        return [f"MINUS {filled}"]

    def _by_stratum(self, tests: list[str]) -> tuple[list[str], str]:
        """Patterns that tell an entity's stratum, and an expression that applies its own test."""
        counts, test = list[str](), tests[-1] or "false"
        for i, (step, has, _) in reversed(list(enumerate(self._target.strata[: len(tests) - 1]))):
            if step and (own := tests[i] or "false") != test:
                # As `complete` does, it takes no type for a link that is only implied.
                stated = self._whole.links("?entity", step, f"?stratum{i}", implied=False)
                counts.insert(0, f"OPTIONAL {stated}")
                test = f"IF({'!' * (not has)}BOUND(?stratum{i}), {own},\n    {test})"
        return counts, test

    def _measures(self, predictor: Predictor, case: str = "") -> Measures:
        ranker = Ranker(self._target.step, predictor, NONE)
        return Measures(ranker, self._only, case, self._spell, self._target.hierarchy)

    def _scope(self, has_values: bool) -> str:
        """The entities that the predicate applies to, each once."""
        signs, bars = ((self._part.scope,), ()) if self._part.scope else self._target.domain
        tagged: list[tuple[Atom, str]] = [*((s, "1") for s in signs), *((b, "0") for b in bars)]
        blocks = blocks_for(tagged, self._spell, self._only)
        if has_values and not self._part.scope:
            own = self._whole.link("?entity", self._target.step, "?own")
            blocks.append(f"{self._only}\n{own}\nFILTER(!isLiteral(?own))\nBIND(2 AS ?tag)".strip())
        # A value is enough, and so is a sign with no bar.
        enough = "GROUP BY ?entity HAVING(MAX(?tag) + MIN(?tag) > 1)"
        return braced(select("?entity", union(blocks), enough))
