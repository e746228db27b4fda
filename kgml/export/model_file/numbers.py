"""Reading the parts of a model file that only a model of a number has."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from kgml.conditions import Atom
from kgml.conditions.medians import Median, median_reached_by
from kgml.export.model_file.statements import BrokenError, RdfNode, Statements, require
from kgml.models.numbers import Estimate, Formula, Interval, Linear, NumberTree, Slope
from kgml.models.trees import Tree
from kgml.rdf.amounts import amount_term, scale_of
from kgml.rdf.literals import measure
from kgml.rdf.terms import STRING, is_literal
from kgml.tasks.numbers import MAX_AMOUNT
from kgml.tasks.target import Number


@dataclass(frozen=True)
class NumberReader:
    said: Statements
    condition: Callable[[RdfNode], Atom]

    def target(self, model: RdfNode, predicate: str | None) -> Number:
        datatype = self.said.term(model, "datatype")
        found = (
            not is_literal(datatype) and datatype != STRING and measure(amount_term(1, datatype))
        )
        require(found and found[0] == scale_of(datatype), "its datatype holds no number or date")
        return Number(datatype, predicate)

    def tree(self, tree: Tree, nodes: list[RdfNode]) -> NumberTree:
        """`nodes` are in the tree's order."""
        return NumberTree(tree.nodes, estimates=tuple(map(self._estimate, nodes)))

    def linear(self, predictor: RdfNode, addends: list[RdfNode]) -> Linear:
        slopes = tuple(
            Slope(
                self._median(each),
                self._amount(each, "weight"),
                self._amount(each, "centre"),
                self._floor(each),
            )
            for each in self.said.listed(predictor, "slopes")
        )
        conditions = tuple(self.condition(self.said.one(each, "when")) for each in addends)
        asked = {slope.median.reached for slope in slopes} <= set(conditions)
        require(asked, "a slope's number is not among its conditions")
        return Linear(
            conditions,
            np.array([self._amount(each, "weight") for each in addends], float).reshape(-1, 1),
            np.array([self._amount(predictor, "weight")]),
            slopes=slopes,
            errors=(self._amount(predictor, "low"), self._amount(predictor, "high")),
            floor=self._floor(predictor),
        )

    def _estimate(self, node: RdfNode) -> Estimate:
        constant = self._interval(node, "constant")
        if not self.said.all(node, "median"):
            return Estimate(constant)
        times = bool(self.said.all(node, "factor"))
        require(not (times and self.said.all(node, "offset")), "a leaf has an offset and a factor")
        change = self._interval(node, "factor" if times else "offset")
        return Estimate(constant, Formula(self._median(node), change, times))

    def _median(self, holder: RdfNode) -> Median:
        if median := median_reached_by(self.condition(self.said.one(holder, "median"))):
            return median
        raise BrokenError("a kgml:median names a condition that asks for no number")

    def _interval(self, holder: RdfNode, name: str) -> Interval:
        node = self.said.one(holder, name)
        interval = Interval(*(self._amount(node, end) for end in Interval._fields))
        require(interval.low <= interval.high, "an interval ends before it starts")
        return interval

    def _floor(self, holder: RdfNode) -> float:
        floor = self._amount(holder, "floor") if self.said.all(holder, "floor") else 0.0
        require(floor >= 0, "a floor is negative")
        return floor

    def _amount(self, holder: RdfNode, name: str) -> float:
        amount = self.said.number(holder, name)
        require(abs(amount) <= 1e3 * MAX_AMOUNT, f"a {name} is too large")
        return amount
