"""A model as one CONSTRUCT query, so that prediction can run in the store that holds the data.

The query first finds which conditions are true of which entities, and then decides. Both parts
are flat, so no engine has to recurse with the size of the model.
"""

from collections.abc import Iterable, Iterator, Sequence
from math import log
from typing import assert_never

import numpy as np

from kgml._util.arrays import Ints
from kgml.conditions import Atom, members_of
from kgml.conditions.medians import Median
from kgml.conditions.wording import describe
from kgml.export.estimates import estimate_expression
from kgml.export.forks import Fork, forks_of, leaves_of, root_of
from kgml.export.scope import scope_conditions, scope_pattern
from kgml.messages import KgmlError
from kgml.models.learned import Learned
from kgml.models.numbers import MAX_LOG, Linear, NumberForest, NumberTree
from kgml.models.predictors import Opaque
from kgml.models.trees import Forest, Tree
from kgml.models.weighted_sum import WEIGHT_UNIT, WeightedSum, from_middle
from kgml.rdf.serializer import Serializer, comment, double, is_writable
from kgml.rdf.vocabulary import KGML, XSD
from kgml.sparql.amounts import HAS_MEDIAN, as_literal, with_median
from kgml.sparql.logs import with_exp, with_log
from kgml.sparql.matches import blocks_for, braced, one_of, select, union, ways_to
from kgml.tasks.target import Number

FEW_ENTITIES = 200  # so few are named in every block, which spares a large store a full search
_WEIGHTS_PER_TAG = 100  # Virtuoso takes no long text in a table
_FEW_LABELS = 20  # each is compared with every other
_IN_SCOPE = '(SUM(IF(STRENDS(?tag, "#0"), 1, 0)) AS ?inScope)'
_DEEPEST_IF = 10  # rdflib's parser overflows the stack at about 20


def to_sparql(model: Learned, entities: Sequence[str] | None = None) -> str:
    """A CONSTRUCT of `?entity kgml:prediction ?label`, for the entities or the model's scope."""
    query = _Query(model, entities)
    match predictor := model.predictor:
        case NumberTree():
            decision = query.by_number_tree(predictor)
        case Linear():
            decision = query.by_linear(predictor)
        case NumberForest():
            raise KgmlError(
                f"SPARQL can't give the numbers of the learner {model.run.learner}."
                " Use tree or linear, or predict with kgml."
            )
        case Tree():
            choices = {
                k: query.labels[predictor.label_at(i)] for k, i in leaves_of(predictor).items()
            }
            decision = query.by_tree(predictor, choices, "?label")
        case WeightedSum():
            decision = query.by_sum(predictor)
        case Forest() | Opaque():
            raise KgmlError(
                f"SPARQL can't give the labels of the learner {model.run.learner}."
                " Use tree, bayes or logistic, or predict with kgml."
            )
        case _:
            assert_never(predictor)
    construct = f"CONSTRUCT {{ ?entity kgml:prediction ?label }}\nWHERE {braced(decision)}\n"
    return f"{query.spell.declarations()}\n{construct}"


class _Query:
    def __init__(self, model: Learned, entities: Sequence[str] | None) -> None:
        self.spell = Serializer({"kgml": KGML, "xsd": XSD}, model.names.prefixes)
        self._model = model
        # Labels stand in the expressions, since Virtuoso hangs on a join with a table of them.
        self.labels = [
            self.spell(term) if is_writable(term) else f"?label{index}"
            for index, term in enumerate(label.term for label in model.labels)
        ]
        self._entities = None if entities is None else list(dict.fromkeys(entities))

    def by_number_tree(self, tree: NumberTree) -> str:
        leaves = leaves_of(tree)
        rows = self.by_tree(tree, {name: str(leaf) for name, leaf in leaves.items()}, "?leaf")
        said = {leaf: tree.estimates[leaf] for leaf in leaves.values()}
        paths = {i: tree.medians.index(e.formula.median) + 1 for i, e in said.items() if e.formula}
        rows = self._with_medians(rows, {leaf: paths.get(leaf, 0) for leaf in said}, tree.medians)
        amount = _by_leaf({leaf: estimate_expression(each) for leaf, each in said.items()})
        # An entity has one row. Virtuoso would work the amount out anew wherever it is named.
        rows = select(f"?entity (MAX({amount}) AS ?answer)", rows, "GROUP BY ?entity")
        return self._as_number(braced(rows), "?answer")

    def by_linear(self, linear: Linear) -> str:
        """Each true condition is a ?leaf that adds its weight and its slope. 0 is the intercept."""
        terms = {condition: i for i, condition in enumerate(linear.conditions, 1)}
        rows = self._matches([(each, f'"{i}"') for each, i in terms.items()], scope=['"0"'])
        rows += "\nBIND(xsd:integer(?tag) AS ?leaf)"
        slopes = {terms[slope.median.reached]: slope for slope in linear.slopes}
        weights = [*linear.intercepts.tolist(), *linear.weights[:, 0].tolist()]
        paths = dict.fromkeys(range(len(weights)), 0) | {i: k for k, i in enumerate(slopes, 1)}
        rows = self._with_medians(rows, paths, linear.medians)
        if floors := {i: double(slope.floor) for i, slope in slopes.items() if slope.floor}:
            above = (
                f"IF(?leaf = {i} && {HAS_MEDIAN} && ?median > {floor}, ?median / {floor}, ?none)"
                for i, floor in floors.items()
            )
            rows = with_log(rows, "?entity ?leaf ?median", _call("COALESCE(", [*above, "1e0"]))
        added = {i: f"({double(weight)})" for i, weight in enumerate(weights)}
        for i, (_, weight, centre, floor) in slopes.items():
            number, centre = ("?log", centre - log(floor)) if floor else ("?median", centre)
            added[i] += f" + ({double(weight)}) * ({number} - ({double(centre)}))"
        sums = f"?entity (SUM({_by_leaf(added)}) AS ?sum) (MIN(?leaf) AS ?first)"
        rows = braced(select(sums, rows, "GROUP BY ?entity")) + "\nFILTER(?first = 0)"
        if linear.floor:
            most = double(MAX_LOG)
            exponent = f"IF(ABS(?sum) < {most}, ?sum, {most} * ?sum / ABS(?sum))"
            rows = with_exp(rows, "?entity", exponent)
        legend = (comment(f"{i} {describe(c, self._model.names)}") for c, i in terms.items())
        return "\n".join([*legend, self._as_number(rows, "?exp" if linear.floor else "?sum")])

    def _with_medians(self, rows: str, paths: dict[int, int], medians: Sequence[Median]) -> str:
        """Adds the ?median that each ?leaf reads. Paths count from 1, and 0 is none."""
        if not medians:
            return rows
        chosen = f"{rows}\nBIND({_by_leaf({i: str(path) for i, path in paths.items()})} AS ?path)"
        rows = braced(select("DISTINCT ?entity ?leaf ?path", chosen))
        return with_median(rows, dict(enumerate(medians, 1)), self.spell, self._only())

    def _as_number(self, rows: str, amount: str) -> str:
        target = self._model.target
        assert isinstance(target, Number)
        return f"{rows}\n{as_literal(amount, target.datatype, self.spell)}"

    def by_tree(self, tree: Tree, choices: dict[str, str], variable: str) -> str:
        """Binds the variable to the choice of each entity's leaf."""
        forks = forks_of(tree)
        tags = {c: f'"({i})"' for i, c in enumerate(dict.fromkeys(f.condition for f in forks), 1)}
        tagged = [(member, tag) for c, tag in tags.items() for member in members_of(c)]
        true = select(
            '?entity (GROUP_CONCAT(?tag; SEPARATOR="") AS ?true)',
            self._matches(tagged, scope=['"(in scope)"']),
            "GROUP BY ?entity",
        )
        asked = {fork.at: f"CONTAINS(?true, {tags[fork.condition]})" for fork in forks}
        walk = _Walk(forks, asked, choices).nested(root_of(tree), _DEEPEST_IF)
        legend = (
            comment(f"{tag[1:-1]} {describe(c, self._model.names)}") for c, tag in tags.items()
        )
        decided = f'{braced(true)}\nFILTER(CONTAINS(?true, "(in scope)"))'
        return "\n".join([*legend, self._with_labels(decided), f"BIND({walk} AS {variable})"])

    def by_sum(self, predictor: WeightedSum) -> str:
        # Whole numbers add up exactly.
        weights = from_middle(np.vstack([predictor.intercepts, predictor.weights]))
        units = np.round(weights / WEIGHT_UNIT).astype(np.int64)
        if (np.abs(units).max(axis=1).sum(dtype=float) + 1) * units.shape[1] >= 2**62:
            raise KgmlError("The model's weights are too large for SPARQL. Predict with kgml.")
        add_up = self._by_columns if units.shape[1] <= _FEW_LABELS else self._by_rows
        legend, rows, winners = add_up(predictor.conditions, units)
        # An entity has one row here. With BIND in place of SAMPLE, Virtuoso is far slower at words.
        label = f"?entity (SAMPLE({_call('COALESCE(', winners)}) AS ?label)"
        return legend + braced(select(label, self._with_labels(rows), "GROUP BY ?entity"))

    def _by_columns(self, conditions: Sequence[Atom], units: Ints) -> tuple[str, str, list[str]]:
        """A legend, a row for each entity, and expressions of which the first bound is its label.

        Each label has a sum of its own, so a true condition costs one row.
        """
        ahead = units[:, 1:] - units[:, :1]
        width = _width(ahead)
        tags = [
            '"' + "".join(f"{weight:0{width}} " for weight in weights) + f'#{row}"'
            for row, weights in enumerate(ahead.tolist())
        ]
        scores = ["0", *(f"?score{code}" for code in range(1, units.shape[1]))]
        sums = "".join(
            f"\n  (SUM(xsd:integer(SUBSTR(?tag, {1 + i * (width + 1)}, {width}))) AS {score})"
            for i, score in enumerate(scores[1:])
        )
        matches = self._matches(list(zip(conditions, tags[1:], strict=True)), tags[:1])
        rows = select(f"?entity{sums}\n  {_IN_SCOPE}", matches, "GROUP BY ?entity")
        winners = [
            f"IF({' && '.join(f'{scores[i]} >= {s}' for s in scores[i + 1 :])}, {label}, ?none)"
            for i, label in enumerate(self.labels[:-1])
        ]
        legend = (
            "# A tag holds a true condition's weights for all labels but the first, and #0 holds\n"
            "# the intercepts. The label has the greatest sum, and is the first of a tie.\n"
        )
        return legend, f"{braced(rows)}\nFILTER(?inScope > 0)", [*winners, self.labels[-1]]

    def _by_rows(self, conditions: Sequence[Atom], units: Ints) -> tuple[str, str, list[str]]:
        """The same for many labels, of which a condition lists only those that it weighs."""
        labels, width, digits = units.shape[1], _width(units), len(str(units.shape[1] - 1))

        def tags(row: int) -> Iterator[str]:
            weighted = np.flatnonzero(units[row]).tolist() if row else range(labels)
            listed = [f"{label:0{digits}}:{units[row, label]:0{width}} " for label in weighted]
            for start in range(0, len(listed), _WEIGHTS_PER_TAG):
                yield f'"{"".join(listed[start : start + _WEIGHTS_PER_TAG])}#{row}"'

        tagged = [(c, tag) for row, c in enumerate(conditions, 1) for tag in tags(row)]
        places = (1 + i * (digits + width + 2) for i in range(min(labels, _WEIGHTS_PER_TAG)))
        scores = select(
            f"?entity ?code (SUM(xsd:integer(SUBSTR(?tag, ?place + {digits + 1}, {width})))"
            f" AS ?score)\n  {_IN_SCOPE}",
            f"{self._matches(tagged, list(tags(0)))}\n"
            f"VALUES ?place {{ {' '.join(map(str, places))} }}\n"
            'FILTER(?place < STRLEN(STRBEFORE(?tag, "#")))\n'
            f"BIND(xsd:integer(SUBSTR(?tag, ?place, {digits})) AS ?code)",
            "GROUP BY ?entity ?code",
        )
        best = select(
            f"?entity (MAX(?score * {labels}) - MAX(?score * {labels} - ?code) AS ?best)",
            f"{braced(scores)}\nFILTER(?inScope > 0)",
            "GROUP BY ?entity",
        )
        winners = [f"IF(?best = {code}, {label}, ?none)" for code, label in enumerate(self.labels)]
        legend = (
            "# A tag holds a true condition's weights, each after its label's code, and #0 holds\n"
            "# the intercepts. ?best is the code of the greatest sum, or the lowest of a tie.\n"
        )
        return legend, braced(best), winners

    def _matches(self, tagged: list[tuple[Atom, str]], scope: list[str]) -> str:
        """Each ?entity with each true condition's ?tag, and with those of `scope` if in scope."""
        if self._entities is None:
            conditions = scope_conditions(self._model)
            blocks = [scope_pattern(conditions, self.spell, tag) for tag in scope]
            blocks += blocks_for(tagged, self.spell)
        else:
            ways = ways_to("?entity", self._entities, self.spell)
            blocks = [f"{way}\nBIND({tag} AS ?tag)" for way in ways for tag in scope]
            blocks += blocks_for(tagged, self.spell, self._only())
        return braced(select("DISTINCT ?entity ?tag", union(blocks)))

    def _only(self) -> str:
        """A pattern that names the entities, if they are few."""
        if self._entities is None or len(self._entities) > FEW_ENTITIES:
            return ""
        ways = ways_to("?entity", self._entities, self.spell)
        return ways[0] if len(ways) == 1 else ""

    def _with_labels(self, decided: str) -> str:
        """The pattern, with the variables among `self.labels` bound."""
        terms = zip((label.term for label in self._model.labels), self.labels, strict=True)
        lookups = [
            braced(
                select(
                    f"(SAMPLE(?iri) AS {variable})",
                    f"{one_of('?iri', [term], self.spell)}\nFILTER(STRLEN(STR(?iri)) > 0)",
                )
            )
            for term, variable in terms
            if not is_writable(term)
        ]
        return "\n".join([decided, *lookups])


class _Walk:
    """The way from a place in the tree to a label, as an expression."""

    def __init__(self, forks: list[Fork], asked: dict[str, str], choices: dict[str, str]) -> None:
        self._forks = {fork.at: fork for fork in forks}
        self._asked, self._choices = asked, choices
        self._sizes = dict.fromkeys(choices, 1)
        for fork in reversed(forks):
            self._sizes[fork.at] = self._sizes[fork.yes] + self._sizes[fork.no]

    def nested(self, place: str, depth: int) -> str:
        if place in self._choices:
            return self._choices[place]
        fork = self._forks[place]
        if depth:
            ways = [self.nested(fork.yes, depth - 1), self.nested(fork.no, depth - 1)]
            opening = f"IF({self._asked[place]},"
        else:
            ways, opening = list(self._listed(place, ())), "COALESCE("
        return _call(opening, ways)

    def _listed(self, place: str, guards: tuple[str, ...]) -> Iterator[str]:
        """Rules of which the first that matches wins. The larger side of a fork comes second and
        needs no guard, so a rule's length grows only with the logarithm of the tree's size."""
        while fork := self._forks.get(place):
            if self._sizes[fork.yes] <= self._sizes[fork.no]:
                yield from self._listed(fork.yes, (*guards, self._asked[place]))
                place = fork.no
            else:
                yield from self._listed(fork.no, (*guards, f"!{self._asked[place]}"))
                place = fork.yes
        choice = self._choices[place]
        yield f"IF({' && '.join(guards)}, {choice}, ?none)" if guards else choice


def _width(numbers: Ints) -> int:
    return max(len(str(numbers.max())), len(str(numbers.min())))


def _by_leaf(choices: dict[int, str]) -> str:
    return _call("COALESCE(", (f"IF(?leaf = {i}, {each}, ?none)" for i, each in choices.items()))


def _call(opening: str, arguments: Iterable[str]) -> str:
    return opening + ("\n" + ",\n".join(arguments)).replace("\n", "\n  ") + ")"
