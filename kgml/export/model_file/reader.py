"""Reading the model file. It is parsed as Turtle and no more: nothing is run or fetched."""

import gc
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import TypeVar

import numpy as np
import pyoxigraph as ox

from kgml.conditions import (
    DATE,
    NUMBER,
    AnyOf,
    AnyStep,
    Anything,
    AtLeast,
    Condition,
    Is,
    Member,
    Path,
    Range,
    Resource,
    Step,
    Test,
    Under,
    Words,
)
from kgml.errors import KgmlError
from kgml.export.identity import checksum
from kgml.export.model_file.statements import (
    BrokenError,
    Node,
    Statements,
    number_in,
    require,
    term_in,
    text_in,
    whole_in,
)
from kgml.export.model_file.writer import FORMAT_VERSION
from kgml.files import FilePath, user_path
from kgml.graph.text import words_in
from kgml.model import Branch, Forest, Model, Predictor, Run, Setting, Tree, WeightedSum
from kgml.model import Node as TreeNode
from kgml.names import Names
from kgml.terms import BOOLEAN, text_of
from kgml.vocabulary import KGML, XSD

T = TypeVar("T")


def read_model(path: FilePath) -> Model:
    collecting = gc.isenabled()
    gc.disable()  # searching a forest's million new objects for cycles would double the time
    try:
        return _read(path)
    finally:
        if collecting:
            gc.enable()


def _read(path: FilePath) -> Model:
    advice = "Give a file that `kgml learn` wrote, or learn the model again."
    try:
        with user_path(path).open("rb") as file:
            reader = _Reader(ox.parse(file, ox.RdfFormat.TURTLE))
    except OSError as error:
        raise KgmlError(f"Can't read the model {path}: {error.strerror}. {advice}") from error
    except (SyntaxError, MemoryError) as error:
        cause = error.msg if isinstance(error, SyntaxError) else error
        raise KgmlError(f"{path} is not a whole model in Turtle: {cause}. {advice}") from error
    found = reader.of_kind("Model")
    if len(found) != 1:
        raise KgmlError(f"{path} holds {len(found) or 'no'} kgml models. {advice}")
    try:
        if (version := reader.whole(found[0], "formatVersion")) != FORMAT_VERSION:
            raise KgmlError(
                f"{path} is in model format {version}, and this kgml reads format"
                f" {FORMAT_VERSION}. Upgrade kgml."
            )
        model, saved = reader.model(found[0]), reader.maybe(found[0], "checksum")
        if saved is not None and text_in(saved) != checksum(model):
            raise KgmlError(
                f"The model in {path} has changed since it was saved. If you edited it on purpose,"
                " delete its kgml:checksum line. Otherwise, learn it again."
            )
    except BrokenError as error:
        raise KgmlError(f"The model in {path} is broken or cut short: {error}. {advice}") from error
    return model


class _Reader(Statements):
    def model(self, model: Node) -> Model:
        self._condition = cache(self._read_condition)
        self._path = cache(self._read_path)
        labels = self.in_order(self.all(model, "label"), "index")
        self._columns = {term_in(label): column for column, label in enumerate(labels)}
        values = tuple(text_of(self.term(label, "value")) for label in labels)
        require(values and len(set(values)) == len(values), "its labels are missing or repeated")
        scope = self.maybe(model, "scope")
        return Model(
            values,
            self._predictor(self.one(model, "predictor")),
            self._names(self.one(model, "names")),
            None if scope is None else self._condition(scope),
            self._run(self.one(model, "prov:wasGeneratedBy")),
        )

    def _predictor(self, predictor: Node) -> Predictor:
        kinds, nodes = self.kinds(predictor), defaultdict(list)
        for node in self.of_kind("Node", "Leaf"):
            nodes[self.one(node, "tree")].append(node)
        if kinds == {"Tree"}:
            return self._tree(predictor, nodes[predictor])
        if kinds == {"Forest"}:
            trees = self.listed(predictor, "trees")
            require(trees, "its forest has no trees")
            return Forest(tuple(self._tree(tree, nodes[tree]) for tree in trees))
        require(kinds == {"WeightedSum"}, "its predictor is missing or of an unknown kind")
        addends = self._parts(predictor, self.of_kind("Addend"))
        rows = [self._by_label(part, "weights", number_in) for part in [predictor, *addends]]
        weights, temperature = np.array(rows, float), self.number(predictor, "temperature")
        require(temperature > 0, "its temperature is not positive")
        require(np.abs(weights).max() < 2**32, "a weight is too large to add up exactly")
        conditions = tuple(self._condition(self.one(addend, "when")) for addend in addends)
        return WeightedSum(conditions, weights[1:], weights[0], temperature)

    def _parts(self, whole: Node, parts: list[Node]) -> list[Node]:
        size = self.whole(whole, "size")
        require(len(parts) == size, f"it has {len(parts):,} of a predictor's {size:,} parts")
        return self.in_order(parts, "index")

    def _tree(self, tree: Node, unordered: list[Node]) -> Tree:
        index = {node: i for i, node in enumerate(self._parts(tree, unordered))}
        require(index, "a tree has no nodes")
        children = defaultdict(list)
        for node, i in list(index.items())[1:]:
            parent = self.one(node, "parent")
            require(index.get(parent, i) < i, "a node comes before its parent")
            children[parent].append(node)
        nodes = []
        for node in index:
            below = self.in_order(children[node], "position")
            branches = tuple(Branch(self._branch(child), index[child]) for child in below)
            open_ended = [i for i, branch in enumerate(branches) if branch.condition is None]
            expected = [] if "Leaf" in self.kinds(node) else [len(branches) - 1]
            require(
                open_ended == expected and bool(branches) == bool(expected),
                "a node's branches don't end in one 'otherwise'",
            )
            nodes.append(TreeNode(tuple(self._by_label(node, "counts", whole_in)), branches))
        smoothing, weights = self.number(tree, "smoothing"), None
        if self.all(tree, "labelWeights"):
            weights = tuple(map(float, self._by_label(tree, "labelWeights", number_in)))
        require(min([smoothing, *(weights or ())]) >= 0, "a tree has a negative weight")
        return Tree(tuple(nodes), smoothing, weights)

    def _branch(self, node: Node) -> Condition | None:
        if self.all(node, "whenAny"):
            return AnyOf(tuple(map(self._condition, self.listed(node, "whenAny"))))
        return self._condition(self.one(node, "when")) if self.all(node, "when") else None

    def _by_label(self, subject: Node, name: str, read: Callable[[Node], T]) -> list[T | int]:
        numbers: list[T | int] = [0] * len(self._columns)
        for label, found in self.properties(self.one(subject, name)).items():
            if label not in self._columns or len(found) > 1:
                raise BrokenError(f"some {name} are not one for each label")
            numbers[self._columns[label]] = read(found[0])
        return numbers

    def _read_condition(self, condition: Node) -> AtLeast:
        path, test = self._path(self.one(condition, "path")), self._test(condition)
        if self.all(condition, "via"):
            if not isinstance(test, Is | Under):
                raise BrokenError("a condition with via tests no value")
            test = Member(self.term(condition, "via"), test)
        count = self.whole(condition, "atLeast") if self.all(condition, "atLeast") else 1
        countable = count > 1 and isinstance(test, Resource | Under | Member)
        require(count == 1 or countable, "a condition has a count that it can't have")
        require(len(path) <= 3, "a condition has a path of more than three steps")
        return AtLeast(count, path, test, self.flag(condition, "others"))

    def _test(self, test: Node) -> Test:
        language = self.text(test, "language") if self.all(test, "language") else None
        match sorted(self.kinds(test)):
            case ["Anything"]:
                return Anything(language)
            case ["Resource"]:
                return Resource()
            case ["Is"]:
                return Is(self.term(test, "value"))
            case ["Under"]:
                upwards = self.maybe(test, "hierarchy")
                path = () if upwards is None else self._path(upwards)
                steps = tuple(step for step in path if isinstance(step, Step))
                require(steps == path, "a hierarchy goes along any predicate")
                return Under(self.term(test, "value"), steps)
            case ["Below" | "AtOrAbove" as side]:
                scale = self.term(test, "scale")
                scale = {KGML + "Number": NUMBER, KGML + "Date": DATE}.get(scale, scale)
                return Range(scale, self.number(test, "threshold"), side == "Below")
            case ["Words"]:
                forms = tuple(map(text_in, self.listed(test, "forms")))
                require(all(words_in(form) == [form] for form in forms), "a form is not a word")
                return Words(self.text(test, "name"), forms, language)
            case _:
                raise BrokenError("a condition is of an unknown kind")

    def _read_path(self, path: Node) -> Path:
        steps = self.in_order(self.all(path, "step"), "position")
        require(steps, "a path has no steps")
        return tuple(map(self._step, steps))

    def _step(self, step: Node) -> Step | AnyStep:
        inverse = self.flag(step, "inverse")
        if self.flag(step, "anyPredicate"):
            return AnyStep(tuple(sorted(map(term_in, self.all(step, "except")))), inverse)
        return Step(self.term(step, "predicate"), inverse)

    def _names(self, names: Node) -> Names:
        require(self.kinds(names) == {"Names"}, "its names are missing")
        prefixes, shown = self.all(names, "sh:declare"), self.all(names, "shown")
        return Names(
            {self.text(each, "sh:prefix"): self.text(each, "sh:namespace") for each in prefixes},
            {self.term(each, "value"): self.text(each, "rdfs:label") for each in shown},
        )

    def _run(self, run: Node) -> Run:
        def values(name: str) -> dict[str, Node]:
            return {
                self.text(self.one(each, "mls:specifiedBy"), "rdfs:label"): value
                for each in self.all(run, name)
                for value in self.all(each, "mls:hasValue")
            }

        task = self.one(run, "mls:achieves")
        scores = {name: _setting(value) for name, value in values("mls:hasOutput").items()}
        return Run(
            learner=self.text(self.one(run, "mls:realizes"), "rdfs:label"),
            source=self.text(self.one(run, "prov:used"), "rdfs:label"),
            target=self.term(task, "target") if self.all(task, "target") else None,
            entities=self.whole(task, "support"),
            settings={name: _setting(value) for name, value in values("mls:hasInput").items()},
            scores={name: score for name, score in scores.items() if not isinstance(score, str)},
            notes=tuple(map(text_in, self.listed(run, "notes"))),
            ended=self.text(run, "prov:endedAtTime") if self.all(run, "prov:endedAtTime") else "",
        )


def _setting(value: Node) -> Setting:
    text = text_in(value)
    readers: dict[str, Callable[[str], Setting]] = {
        BOOLEAN: ("true", "1").__contains__,
        XSD + "integer": int,
        XSD + "decimal": float,
        XSD + "double": float,
    }
    try:
        return readers.get(value.datatype.value, str)(text)
    except ValueError:
        raise BrokenError(f"{value} is not a number") from None
