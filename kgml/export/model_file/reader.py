"""From the triples of a model file to the model."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache, cached_property
from typing import TypeVar

import numpy as np

from kgml._util.arrays import Floats
from kgml.conditions import (
    ANY_NUMBER,
    AnyOf,
    Anything,
    AtLeast,
    Atom,
    Condition,
    Having,
    Is,
    Member,
    Range,
    Resource,
    Test,
    Under,
    Vote,
    Words,
    members_of,
)
from kgml.conditions.candidates import Measure, OfCandidate
from kgml.conditions.cues import cue_of
from kgml.conditions.reads import languages_of
from kgml.export.model import Model
from kgml.export.model_file.numbers import NumberReader
from kgml.export.model_file.statements import (
    BrokenError,
    RdfNode,
    Statements,
    is_text,
    number_in,
    require,
    term_in,
    text_in,
    whole_in,
)
from kgml.export.text_model import TextModel
from kgml.export.values import ValuesModel
from kgml.messages import Note, Topic
from kgml.models.learned import Learned, Run, Scalar, Setting
from kgml.models.numbers import NumberForest, NumberTree, Regressor
from kgml.models.predictors import Predictor
from kgml.models.rules import StandaloneRule
from kgml.models.trees import Boosted, Branch, Forest, Node, Premise, Tree
from kgml.models.weighted_sum import WeightedSum, in_units
from kgml.rdf.labels import Label
from kgml.rdf.literals import DATE, NUMBER, measure
from kgml.rdf.names import Names
from kgml.rdf.paths import AnyStep, Hierarchy, Path, Step
from kgml.rdf.terms import BOOLEAN, Term, is_literal, text_of
from kgml.rdf.text import in_language, words_in
from kgml.rdf.vocabulary import KGML, XSD
from kgml.sources.fit.requirements import Seen
from kgml.sources.matching import implied_types
from kgml.sources.tables.columns import ENTITY, TEXT, ColumnType
from kgml.sources.tables.numbers import NUMBER_FORMAT
from kgml.sources.text.quantities import HELD, Form
from kgml.tasks.precision import Precision, Stratum
from kgml.tasks.target import TRUTH_LABELS, Classes, Domain, Stated, Values

T = TypeVar("T")


class ModelReader(Statements):
    def model(self, model: RdfNode) -> Model | ValuesModel | TextModel:
        self._condition = cache(self._read_condition)
        self._path = cache(self._read_path)
        self._addends = defaultdict(list)  # by their sum, which a model of one sum does not name
        for addend in self.of_kind("Addend"):
            self._addends[self.maybe(addend, "addendOf")].append(addend)
        labels = self.in_order(self.all(model, "label"), "index")
        self._columns = {term_in(label): column for column, label in enumerate(labels)}
        values = tuple(_label(self.term(label, "value")) for label in labels)
        self._number = NumberReader(self, self._condition) if self.all(model, "datatype") else None
        fits = bool(values) != bool(self._number) and len(set(values)) == len(values)
        require(fits, "its labels are missing or repeated")
        scope = self.maybe(model, "scope")
        run = self.one(model, "prov:wasGeneratedBy")
        target = self.maybe(self.one(run, "mls:achieves"), "target")
        if self.all(model, "parts"):
            require(values == TRUTH_LABELS, "its labels are not false and true")
            if self.of_kind("TextPart"):
                return self._text(model, self._run(run))
            return self._values(model, scope, self._run(run))
        predictor = self._predictor(self.one(model, "predictor"))
        of_values = any(isinstance(each, OfCandidate) for each in predictor.conditions)
        require(not of_values, "a model of labels tests a candidate value")
        types = dict(map(self._column_type, self.all(model, "column")))
        if self.whole(model, "formatVersion") == 1:
            types = implied_types(predictor.conditions)
        predicate = None if target is None else term_in(target)
        return Model(
            self._number.target(model, predicate) if self._number else Classes(values, predicate),
            predictor,
            self._names(self.one(model, "names")),
            None if scope is None else self._at_least(scope, "its scope"),
            self._run(run),
            {
                self._path(path): frozenset(map(term_in, kinds))
                for path in self.of_kind("Path")
                if (kinds := self.all(path, "range"))
            },
            types,
            self._rules(model, values) if self.all(model, "rules") else None,
            self._seen(model),
        )

    def _seen(self, model: RdfNode) -> Seen | None:
        if (seen := self.maybe(model, "seen")) is None:
            return None

        def pairs(name: str) -> frozenset[tuple[str, Term]]:
            return frozenset(
                (self.term(each, "about"), term_in(value))
                for each in self.all(seen, name)
                for value in self.all(each, "value")
            )

        ends = [(about, is_literal(end) and measure(end)) for about, end in pairs("span")]
        spans = [(about, found[1]) for about, found in ends if found]
        require(len(spans) == len(ends), "a span does not end in numbers")
        return Seen(pairs("apart"), pairs("met"), frozenset(spans), self.flag(seen, "mayLack"))

    def _values(self, model: RdfNode, scope: RdfNode | None, run: Run) -> ValuesModel:
        names, seen, parts = self._names(self.one(model, "names")), self._seen(model), []
        members = None if scope is None else self._at_least(scope, "its scope")
        for part in self.listed(model, "parts"):
            step = Step(self.term(part, "predicate"), self.flag(part, "inverse"))
            common = tuple(map(term_in, self.listed(part, "common")))
            require(not any(map(is_literal, common)), "a common value is a literal")
            signs, bars = (
                tuple(self._at_least(each, "a sign or a bar") for each in self.listed(part, name))
                for name in ("signs", "bars")
            )
            predictor = self._predictor(self.one(part, "predictor"))
            of_values = all(isinstance(each, OfCandidate) for each in predictor.conditions)
            require(of_values, "a model of values tests no candidate value")
            require(type(predictor) is not Forest, "a model of values holds a forest")
            precisions = self._precision(part, "whenEmpty"), self._precision(part, "whenFilled")
            target = Values(step, common, Domain(signs, bars), precisions, self._hierarchy(part))
            rules = self._rules(part, TRUTH_LABELS, step) if self.all(part, "rules") else None
            by_place = self._precision(part, "whenFirst"), self._precision(part, "whenLater")
            target = replace(target, by_place=by_place, strata=self._strata(part))
            own = replace(run, entities=self.whole(part, "support"))
            parts.append(Learned(target, predictor, names, members, own, rules=rules, seen=seen))
        require(parts, "it has no parts")
        return ValuesModel(tuple(parts))

    def _text(self, model: RdfNode, run: Run) -> TextModel:
        names, parts = self._names(self.one(model, "names")), []
        for part in self.listed(model, "parts"):
            subjects, objects = (
                tuple(map(term_in, self.listed(part, name))) for name in ("subjects", "objects")
            )
            forms = tuple(map(self._form, self.listed(part, "forms")))
            require(bool(objects) != bool(forms), "a part has no kind of object, or both")
            precisions = self._precision(part, "whenEmpty"), self._precision(part, "whenFilled")
            target = Stated(self.term(part, "predicate"), subjects, objects, forms, precisions)
            predictor = self._predictor(self.one(part, "predictor"))
            require(all(map(cue_of, predictor.conditions)), "a model of text tests no cue")
            step = Step(target.predicate)
            rules = self._rules(part, TRUTH_LABELS, step) if self.all(part, "rules") else None
            own = replace(run, entities=self.whole(part, "support"))
            parts.append(Learned(target, predictor, names, run=own, rules=rules))
        require(parts, "it has no parts")
        return TextModel(tuple(parts))

    def _form(self, form: RdfNode) -> Form:
        require((holds := self.text(form, "holds")) in HELD, "a form holds no date or number")
        language = self.text(form, "language") if self.all(form, "language") else None
        flags = self.flag(form, "asWritten"), self.flag(form, "inUtc")
        return Form(holds, self.term(form, "datatype"), language, *flags)

    def _hierarchy(self, holder: RdfNode) -> Hierarchy:
        upwards = self.maybe(holder, "hierarchy")
        path = () if upwards is None else self._path(upwards)
        steps = tuple(step for step in path if isinstance(step, Step))
        require(steps == path, "a hierarchy goes along any predicate")
        return steps

    def _strata(self, part: RdfNode) -> tuple[Stratum, ...]:
        require(listed := self.listed(part, "strata"), "a part has no strata")
        linked = (
            Stratum(
                Step(self.term(each, "predicate"), self.flag(each, "inverse")),
                not self.flag(each, "lacks"),
                self._precision(each, "discount"),
            )
            for each in listed[:-1]
        )
        return *linked, Stratum(discount=self._precision(listed[-1], "discount"))

    def _precision(self, part: RdfNode, name: str) -> Precision:
        steps = self.listed(part, name)
        levels = [self.whole(step, "level") for step in steps]
        shares = [self.number(step, "precision") for step in steps]
        rises = levels == sorted(levels) and [0, *shares, 1] == sorted([0, *shares, 1])
        require(rises, "a precision does not rise from 0 to 1")
        return Precision(tuple(levels), tuple(shares))

    def _rules(
        self, model: RdfNode, labels: Sequence[Label], step: Step | None = None
    ) -> tuple[StandaloneRule, ...]:
        rules = []
        for rule in self.listed(model, "rules"):
            premises = []
            for premise in self.listed(rule, "premises"):
                condition = self._branch(premise)
                if condition is None:
                    raise BrokenError("a premise of its kgml:rules has no condition")
                fits = (
                    isinstance(condition, OfCandidate) or all(map(cue_of, members_of(condition)))
                ) == (step is not None)
                require(fits, "a premise of its kgml:rules does not fit its target")
                premises.append(Premise(condition, not self.flag(premise, "negated")))
            label, precision = self.term(rule, "predicts"), self.number(rule, "precision")
            require(label in self._columns, "a rule predicts none of its labels")
            require(0 <= precision <= 1, "a rule's precision is not from 0 to 1")
            counts = self.whole(rule, "support"), self.whole(rule, "correct")
            found = StandaloneRule(
                labels[self._columns[label]], tuple(premises), *counts, precision, step
            )
            if self.all(rule, "chainPrecision"):
                chain = self.number(rule, "chainPrecision")
                require(0 <= chain <= 1, "a chain's precision is not from 0 to 1")
                found = found._replace(chain_precision=chain)
            rules.append(found)
        return tuple(rules)

    def _column_type(self, column: RdfNode) -> tuple[str, ColumnType]:
        kind = self.text(column, "holds")
        form = self.text(column, "format") if self.all(column, "format") else None
        known = kind in (DATE, TEXT, ENTITY) or (
            kind == NUMBER and NUMBER_FORMAT.fullmatch(form or "")
        )
        require(bool(known), "a column is of an unknown type")
        return self.term(column, "predicate"), ColumnType(kind, form)

    def _predictor(self, predictor: RdfNode) -> Predictor:
        kinds, nodes = self.kinds(predictor), self._nodes
        if self._number:
            return self._regressor(predictor, self._number)
        if kinds == {"Tree"}:
            return self._tree(predictor, nodes[predictor])
        if kinds in ({"Forest"}, {"Boosted"}):
            trees = self.listed(predictor, "trees")
            require(trees, "its forest has no trees")
            read = tuple(self._tree(tree, nodes[tree]) for tree in trees)
            if kinds == {"Forest"}:
                return Forest(read)
            ordered = (self.in_order(nodes[tree], "index") for tree in trees)
            return Boosted(read, tuple(in_units(self._weights(each)) for each in ordered))
        require(kinds == {"WeightedSum"}, "its predictor is missing or of an unknown kind")
        addends = self._parts(predictor, self._addends[predictor] or self._addends[None])
        weights = self._weights([predictor, *addends])
        temperature = self.number(predictor, "temperature")
        require(temperature > 0, "its temperature is not positive")
        noise = self.number(predictor, "noise") if self.all(predictor, "noise") else 0.0
        require(0 <= noise < 1, "its noise is not a share below 1")
        conditions = tuple(self._condition(self.one(addend, "when")) for addend in addends)
        return WeightedSum(conditions, weights[1:], weights[0], temperature, noise)

    def _regressor(self, predictor: RdfNode, reader: NumberReader) -> Regressor:
        def tree(node: RdfNode) -> NumberTree:
            nodes = self._nodes[node]
            return reader.tree(self._tree(node, nodes), self.in_order(nodes, "index"))

        if (kinds := self.kinds(predictor)) == {"Tree"}:
            return tree(predictor)
        if kinds == {"Forest"}:
            require(trees := self.listed(predictor, "trees"), "its forest has no trees")
            require((stretch := self.number(predictor, "stretch")) >= 0, "its stretch is negative")
            return NumberForest(tuple(map(tree, trees)), stretch)
        require(kinds == {"Linear"}, "its predictor is missing or can't give a number")
        return reader.linear(predictor, self._parts(predictor, self._addends[None]))

    @cached_property
    def _nodes(self) -> dict[RdfNode, list[RdfNode]]:
        """By their tree."""
        nodes = defaultdict(list)
        for node in self.of_kind("Node", "Leaf"):
            nodes[self.one(node, "tree")].append(node)
        return nodes

    def _weights(self, holders: list[RdfNode]) -> Floats:
        weights = np.array([self._by_label(each, "weights", number_in) for each in holders], float)
        require(np.abs(weights).max() < 2**32, "a weight is too large to add up exactly")
        return weights

    def _parts(self, whole: RdfNode, parts: list[RdfNode]) -> list[RdfNode]:
        size = self.whole(whole, "size")
        require(len(parts) == size, f"it has {len(parts):,} of a predictor's {size:,} parts")
        return self.in_order(parts, "index")

    def _tree(self, tree: RdfNode, unordered: list[RdfNode]) -> Tree:
        index = {node: i for i, node in enumerate(self._parts(tree, unordered))}
        require(index, "a tree has no nodes")
        children = defaultdict(list)
        for node, i in list(index.items())[1:]:
            parent = self.one(node, "parent")
            require(index.get(parent, i) < i, "a node comes before its parent")
            children[parent].append(node)
        nodes: dict[RdfNode, Node] = {}
        for node in reversed(index):
            below = self.in_order(children[node], "position")
            branches = tuple(Branch(self._branch(child), index[child]) for child in below)
            open_ended = [i for i, branch in enumerate(branches) if branch.condition is None]
            expected = [] if "Leaf" in self.kinds(node) else [len(branches) - 1]
            require(
                open_ended == expected and bool(branches) == bool(expected),
                "a node's branches don't end in one 'otherwise'",
            )
            if self._number:
                counts = [self.whole(node, "support")]
            elif below and not self.all(node, "counts"):
                counts = list(map(sum, zip(*(nodes[each].counts for each in below), strict=True)))
            else:
                counts = self._by_label(node, "counts", whole_in)
            nodes[node] = Node(tuple(counts), branches)
        smoothing, weights = self.number(tree, "smoothing"), None
        if self.all(tree, "labelWeights"):
            weights = tuple(map(float, self._by_label(tree, "labelWeights", number_in)))
        require(min([smoothing, *(weights or ())]) >= 0, "a tree has a negative weight")
        return Tree(tuple(nodes[node] for node in index), smoothing, weights)

    def _branch(self, node: RdfNode) -> Condition | None:
        if self.all(node, "whenAny"):
            return AnyOf(tuple(map(self._condition, self.listed(node, "whenAny"))))
        return self._condition(self.one(node, "when")) if self.all(node, "when") else None

    def _by_label(self, subject: RdfNode, name: str, read: Callable[[RdfNode], T]) -> list[T | int]:
        numbers: list[T | int] = [0] * len(self._columns)
        for label, found in self.properties(self.one(subject, name)).items():
            if label not in self._columns or len(found) > 1:
                raise BrokenError(f"some {name} are not one for each label")
            numbers[self._columns[label]] = read(found[0])
        return numbers

    def _read_condition(self, condition: RdfNode) -> Atom:
        if self.kinds(condition) == {"OfCandidate"}:
            return self._of_candidate(condition)
        path, test = self._path(self.one(condition, "path")), self._test(condition)
        if self.all(condition, "via"):
            if not isinstance(test, Is | Under | Range):
                raise BrokenError("a condition with via tests no value")
            test = Member(self.term(condition, "via"), test)
        if self.all(condition, "share"):
            return self._vote(condition, path, test)
        count = self.whole(condition, "atLeast") if self.all(condition, "atLeast") else 1
        countable = count > 1 and isinstance(test, Resource | Under | Member | Having)
        require(count == 1 or countable, "a condition has a count that it can't have")
        require(len(path) <= 3, "a condition has a path of more than three steps")
        return AtLeast(count, path, test, self.flag(condition, "others"))

    def _of_candidate(self, condition: RdfNode) -> OfCandidate:
        measure = {each.value: each for each in Measure}.get(self.text(condition, "measure"))
        ratio = re.fullmatch("[1-9][0-9]{0,8}/[1-9][0-9]{0,8}", self.text(condition, "least"))
        if measure is None or ratio is None:
            raise BrokenError("a condition on a candidate has no known measure, or no threshold")
        least, path = Fraction(ratio[0]), self._path(self.one(condition, "path"))
        fits = least <= 1 if measure.is_share else least.denominator == 1
        require(fits, "a threshold does not fit its measure")
        steps = tuple(step for step in path if isinstance(step, Step))
        longest = 3 if measure.joins else 1 if measure.counts_links else len(path)
        require(
            steps == path and len(path) <= longest,
            "a path does not fit its measure",
        )
        return OfCandidate(measure, steps, least)

    def _at_least(self, condition: RdfNode, what: str) -> AtLeast:
        if not isinstance(found := self._condition(condition), AtLeast):
            raise BrokenError(f"{what} is a vote, or tests a candidate")
        return found

    def _vote(self, vote: RdfNode, path: Path, test: Test) -> Vote:
        ratio = re.fullmatch("([1-9][0-9]{0,5})/([1-9][0-9]{0,5})", self.text(vote, "share"))
        if not ratio or (share := Fraction(ratio[0])) > 1:
            raise BrokenError("a vote's share is not a small fraction from above 0 to 1")
        if not isinstance(test, Member) or self.all(vote, "atLeast"):
            raise BrokenError("a vote has no via, or has a count")
        named = len(path) <= 2 and all(isinstance(step, Step) for step in path)
        require(named, "a vote's path is not one or two named steps")
        language, tags = self._language(vote), languages_of(AtLeast(1, path, test))
        require(all(in_language(tag, language) for tag in tags), "a vote is for text it can't read")
        return Vote(path, test.via, test.of, share, self.flag(vote, "others"), language)

    def _fact(self, node: RdfNode) -> AtLeast:
        # Before it is read, since it may name itself.
        require("Having" not in self.kinds(node), "a fact has facts of its own")
        match fact := self._at_least(node, "a fact"):
            case AtLeast(1, (Step(),) | (Step(), Step()), Is() | Under() | Range(), False):
                return fact
            case _:
                raise BrokenError(
                    "a fact is not one or two named steps to a value, concept or number"
                )

    def _language(self, condition: RdfNode) -> str | None:
        return self.text(condition, "language") if self.all(condition, "language") else None

    def _test(self, test: RdfNode) -> Test:
        language = self._language(test)
        match sorted(self.kinds(test)):
            case ["Anything"]:
                return Anything(language)
            case ["Resource"]:
                return Resource()
            case ["Is"]:
                return Is(self.term(test, "value"))
            case ["Under"]:
                return Under(self.term(test, "value"), self._hierarchy(test))
            case ["Below" | "AtOrAbove" | "Measured" as side]:
                scale = self.term(test, "scale")
                scale = {KGML + "Number": NUMBER, KGML + "Date": DATE}.get(scale, scale)
                bound = ANY_NUMBER if side == "Measured" else self.number(test, "threshold")
                return Range(scale, bound, side == "Below")
            case ["Words"]:
                forms = tuple(map(text_in, self.listed(test, "forms")))
                require(all(words_in(form) == [form] for form in forms), "a form is not a word")
                return Words(self.text(test, "name"), forms, language)
            case ["Having"]:
                facts = tuple(map(self._fact, self.listed(test, "facts")))
                require(len(set(facts)) > 1, "a condition has fewer than two facts")
                return Having(facts)
            case _:
                raise BrokenError("a condition is of an unknown kind")

    def _read_path(self, path: RdfNode) -> Path:
        steps = self.in_order(self.all(path, "step"), "position")
        require(steps, "a path has no steps")
        return tuple(map(self._step, steps))

    def _step(self, step: RdfNode) -> Step | AnyStep:
        inverse = self.flag(step, "inverse")
        if self.flag(step, "anyPredicate"):
            return AnyStep(tuple(sorted(map(term_in, self.all(step, "except")))), inverse)
        return Step(self.term(step, "predicate"), inverse)

    def _names(self, names: RdfNode) -> Names:
        require(self.kinds(names) == {"Names"}, "its names are missing")
        prefixes, shown = self.all(names, "sh:declare"), self.all(names, "shown")
        return Names(
            {self.text(each, "sh:prefix"): self.text(each, "sh:namespace") for each in prefixes},
            {self.term(each, "value"): self.text(each, "rdfs:label") for each in shown},
        )

    def _run(self, run: RdfNode) -> Run:
        def values(name: str) -> dict[str, RdfNode]:
            return {
                self.text(self.one(each, "mls:specifiedBy"), "rdfs:label"): value
                for each in self.all(run, name)
                for value in self.all(each, "mls:hasValue")
            }

        task, source = self.one(run, "mls:achieves"), self.one(run, "prov:used")
        scores = {name: _scalar(value) for name, value in values("mls:hasOutput").items()}
        return Run(
            learner=self.text(self.one(run, "mls:realizes"), "rdfs:label"),
            source=self.text(source, "rdfs:label"),
            entities=self.whole(task, "support"),
            settings={name: self._setting(value) for name, value in values("mls:hasInput").items()},
            scores={name: score for name, score in scores.items() if not isinstance(score, str)},
            notes=tuple(map(self._note, self.listed(run, "notes"))),
            ended=self.text(run, "prov:endedAtTime") if self.all(run, "prov:endedAtTime") else "",
            oldest_answer=self.text(source, "oldestAnswer")
            if self.all(source, "oldestAnswer")
            else "",
        )

    def _setting(self, value: RdfNode) -> Setting:
        if is_text(value):
            return _scalar(value)
        members = self.members(value, "a setting")
        if all(map(is_text, members)):
            return tuple(map(text_in, members))
        return {self.text(each, "rdfs:label"): self.number(each, "value") for each in members}

    def _note(self, note: RdfNode) -> Note:
        if is_text(note):  # as in format 1
            return Note(text_in(note))
        topics = {topic.value: topic for topic in Topic}
        topic = topics.get(self.text(note, "topic"), Topic.CAUTION)
        return Note(self.text(note, "rdfs:comment"), topic=topic)


def _label(term: Term) -> Label:
    return Label(text_of(term), is_iri=not is_literal(term))


def _scalar(value: RdfNode) -> Scalar:
    text = text_in(value)
    readers: dict[str, Callable[[str], Scalar]] = {
        BOOLEAN: ("true", "1").__contains__,
        XSD + "integer": int,
        XSD + "decimal": float,
        XSD + "double": float,
    }
    try:
        return readers.get(value.datatype.value, str)(text)
    except ValueError:
        raise BrokenError(f"{value} is not a number") from None
