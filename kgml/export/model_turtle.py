"""Writing the model file. What can be worked out from the rest, such as a leaf's label and
confidence, is there for readers and their queries, and is not read back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import assert_never

import numpy as np

from kgml import __version__
from kgml._util.arrays import Floats
from kgml.conditions import (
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
)
from kgml.conditions.candidates import OfCandidate
from kgml.conditions.wording import describe
from kgml.export.estimates import interval_node
from kgml.export.identity import (
    FORMAT_VERSION,
    checksum,
    label_names,
    namespace,
    node_name,
    part_prefix,
    values_checksum,
)
from kgml.export.turtle import Document, blank, collection, decimal, each, lines
from kgml.messages import Note
from kgml.models.learned import Learned, LearnedValues, Run, Setting
from kgml.models.numbers import Linear, NumberForest, NumberTree
from kgml.models.predictors import Opaque, Predictor
from kgml.models.rules import StandaloneRule, conditions_of, rule_clauses
from kgml.models.trees import Boosted, Forest, Tree
from kgml.models.values import values_of
from kgml.models.weighted_sum import WeightedSum
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.paths import AnyStep, Path, Step
from kgml.rdf.serializer import quoted
from kgml.rdf.terms import literal
from kgml.rdf.vocabulary import OWL, XSD
from kgml.tasks.precision import Precision, Stratum
from kgml.tasks.target import Number, Stated, Values

_MAX_LISTED = 50  # labels in the counts of a node whose children imply them


def to_turtle(model: Learned) -> str:
    return _Writer(model, checksum(model)).text()


def values_to_turtle(model: LearnedValues) -> str:
    return _Writer(model.parts[0], values_checksum(model), model.parts).text()


class _Writer(Document):
    def __init__(self, model: Learned, digest: str, parts: Sequence[Learned] = ()) -> None:
        """A model of values has `parts`, and `model` is the first of them."""
        super().__init__(model, namespace(digest), "mls", "prov", "sh")
        predictor, self._model, own = model.predictor, model, model.target
        self._labels = [f":{name}" for name in label_names(model)]
        atoms = [atom for part in parts or [model] for atom in part.predictor.conditions]
        domains = (part.target.domain for part in parts if isinstance(part.target, Values))
        atoms += (atom for domain in domains for atom in chain(*domain))
        tested = dict.fromkeys([*atoms, *([model.scope] if model.scope else [])])
        part_names = [f":part{i}" for i in range(len(parts))]
        rules = (rule for part in parts or [model] for rule in part.rules or ())
        written = dict.fromkeys([*tested, *conditions_of(rules)])
        self._conditions = {condition: f":test{i}" for i, condition in enumerate(written)}
        self._facts: dict[AtLeast, str] = {}
        self._paths: dict[Path, str] = {}

        self.say(
            ":model",
            "a kgml:Model, mls:Model, prov:Entity",
            f"kgml:formatVersion {FORMAT_VERSION}",
            f'kgml:checksum "{digest}"',
            each("kgml:label", self._labels),
            f"kgml:datatype {self.term(own.datatype)}" if isinstance(own, Number) else "",
            f"kgml:scope {self._conditions[model.scope]}" if model.scope else "",
            f"kgml:parts {collection(part_names)}" if parts else "kgml:predictor :predictor",
            "kgml:names :names",
            "prov:wasGeneratedBy :run",
        )
        for index, (name, label) in enumerate(zip(self._labels, model.labels, strict=True)):
            value = self.term(label.term)
            self.say(name, f"a kgml:Label ; kgml:index {index} ; kgml:value {value}")
        self._run(model.run, None if parts else model.target.predicate)
        self.heading("How it predicts")
        for index, part in enumerate(parts):
            self._part(part, part_names[index], f":{part_prefix(index)}")
        if not parts:
            self._predictor(predictor, ":")
        if model.rules is not None and not parts:
            self.heading("Rules that stand alone")
            self._rules(model.rules, ":model", ":")
        self.heading("Conditions, and the paths that they follow")
        for condition, name in self._conditions.items():
            self._condition(condition, name)
        for fact, name in self._facts.items():
            self._condition(fact, name)
        for path in dict.fromkeys([*self._paths, *model.ranges]):
            steps = lines("kgml:step", map(self._step, path, range(len(path))))
            kinds = each("kgml:range", map(self.term, sorted(model.ranges.get(path, ()))))
            self.say(self._path(path), "a kgml:Path", steps, kinds)
        self._column_types()
        self._seen()
        self._names()  # last and never empty, so that a file that is cut anywhere lacks something

    def _part(self, part: Learned, name: str, prefix: str) -> None:
        if isinstance(part.target, Stated):
            self._text_part(part, part.target, name, prefix)
        else:
            self._values_part(part, name, prefix)
        self._predictor(part.predictor, prefix)
        if part.rules is not None:
            self._rules(part.rules, name, prefix)

    def _text_part(self, part: Learned, target: Stated, name: str, prefix: str) -> None:
        forms = (
            blank(
                f"kgml:holds {quoted(holds)} ; kgml:datatype {self.term(datatype)}",
                f"kgml:language {quoted(language)}" if language else "",
                "kgml:asWritten true" * as_written,
                "kgml:inUtc true" * in_utc,
            )
            for holds, datatype, language, as_written, in_utc in target.forms
        )
        self.say(
            name,
            f"a kgml:TextPart ; kgml:predicate {self.term(target.predicate)}",
            f"kgml:support {part.run.entities}",
            f"kgml:subjects {collection(map(self.term, target.subjects))}",
            f"kgml:objects {collection(map(self.term, target.objects))}",
            f"kgml:forms {collection(forms)}",
            f"kgml:whenEmpty {_precision(target.precisions[0])}",
            f"kgml:whenFilled {_precision(target.precisions[1])}",
            f"kgml:predictor {prefix}predictor",
        )

    def _values_part(self, part: Learned, name: str, prefix: str) -> None:
        target = values_of(part)
        signs, bars = (collection(map(self._conditions.__getitem__, own)) for own in target.domain)
        self.say(
            name,
            f"a kgml:Part ; kgml:predicate {self.term(target.predicate)}",
            "kgml:inverse true" * target.step.inverse,
            f"kgml:hierarchy {self._path(target.hierarchy)}" if target.hierarchy else "",
            f"kgml:support {part.run.entities}",
            f"kgml:common {collection(map(self.term, target.common))}",
            f"kgml:signs {signs} ; kgml:bars {bars}",
            f"kgml:whenEmpty {_precision(target.precisions[0])}",
            f"kgml:whenFilled {_precision(target.precisions[1])}",
            f"kgml:whenFirst {_precision(target.by_place[0])}",
            f"kgml:whenLater {_precision(target.by_place[1])}",
            f"kgml:strata {collection(map(self._stratum, target.strata))}",
            f"kgml:predictor {prefix}predictor",
        )

    def _stratum(self, stratum: Stratum) -> str:
        said = [f"kgml:discount {_precision(stratum.discount)}"]
        if step := stratum.step:
            link = f"kgml:predicate {self.term(step.predicate)}"
            link += " ; kgml:inverse true" * step.inverse + " ; kgml:lacks true" * (not stratum.has)
            said.insert(0, link)
        return "\n      " + blank(*said)

    def _predictor(self, predictor: Predictor, prefix: str) -> None:
        match predictor:
            case Linear():
                self._linear(predictor)
            case Tree():
                self._tree(predictor, f"{prefix}predictor", prefix)
            case Forest():
                trees = [f"{prefix}tree{i}" for i in range(len(predictor.trees))]
                adds = predictor.weights if isinstance(predictor, Boosted) else ()
                kind = "a kgml:Boosted" if adds else "a kgml:Forest"
                self.say(f"{prefix}predictor", kind, f"kgml:trees {collection(trees)}")
                if isinstance(predictor, NumberForest):
                    self.say(":predictor", f"kgml:stretch {decimal(predictor.stretch)}")
                for i, (name, tree) in enumerate(zip(trees, predictor.trees, strict=True)):
                    self._tree(tree, name, f"{name}-", adds[i] if adds else None)
            case WeightedSum():
                self._weighted_sum(predictor, prefix)
            case Opaque():
                pass  # `checksum` has refused it
            case _:
                assert_never(predictor)

    def _run(self, run: Run, target: str | None) -> None:
        def values(kind: str, of_kind: str, pairs: Iterable[tuple[str, str]]) -> list[str]:
            return [
                blank(
                    f"a mls:{kind}",
                    f"mls:specifiedBy [ a mls:{of_kind} ; rdfs:label {quoted(name)} ]",
                    f"mls:hasValue {value}",
                )
                for name, value in sorted(pairs)
            ]

        settings = ((name, _setting(value)) for name, value in run.settings.items())
        scores = ((name, decimal(value)) for name, value in run.scores.items())
        self.heading("Where it came from")
        self.say(
            ":run",
            "a mls:Run, prov:Activity",
            f"mls:realizes [ a mls:Algorithm ; rdfs:label {quoted(run.learner)} ]",
            f'prov:wasAssociatedWith [ a prov:SoftwareAgent ; rdfs:label "kgml {__version__}" ]',
            f"prov:endedAtTime {quoted(run.ended)}^^xsd:dateTime" if run.ended else "",
            "prov:used :source",
            "mls:achieves "
            + blank(
                "a mls:Task",
                f"kgml:target {self.term(target)}" if target else "",
                f"kgml:support {run.entities}",
            ),
            lines(
                "mls:hasInput",
                [":source", *values("HyperParameterSetting", "HyperParameter", settings)],
            ),
            lines(
                "mls:hasOutput", [":model", *values("ModelEvaluation", "EvaluationMeasure", scores)]
            ),
            "kgml:notes " + collection(f"\n        {_note(note)}" for note in run.notes),
        )
        oldest = (
            run.oldest_answer and f"kgml:oldestAnswer {quoted(run.oldest_answer)}^^xsd:dateTime"
        )
        self.say(
            ":source", "a mls:Dataset, prov:Entity", f"rdfs:label {quoted(run.source)}", oldest
        )

    def _tree(self, tree: Tree, name: str, prefix: str, adds: Floats | None = None) -> None:
        names = [prefix + node_name(tree, index) for index in range(len(tree.nodes))]
        weights = tree.label_weights and self._by_label(map(decimal, tree.label_weights))
        self.say(
            name,
            "a kgml:Tree",
            f"kgml:size {len(names)}",
            f"kgml:smoothing {decimal(tree.smoothing)}",
            f"kgml:labelWeights {weights}" if weights else "",
        )
        ways = {
            child: f"kgml:parent {parent} ; kgml:position {position}{self._branch(condition)}"
            for parent, node in zip(names, tree.nodes, strict=True)
            for position, (condition, child) in enumerate(node.branches)
        }
        says = self._estimates(tree) if isinstance(tree, NumberTree) else self._verdicts(tree, adds)
        for index, (node, said) in enumerate(zip(tree.nodes, says, strict=True)):
            kind = "Node" if node.branches else "Leaf"
            self.say(
                names[index],
                f"a kgml:{kind} ; kgml:tree {name} ; kgml:index {index}",
                ways.get(index, ""),
                *said,
            )

    def _verdicts(self, tree: Tree, adds: Floats | None) -> Iterator[list[str]]:
        best = tree.node_probabilities.argmax(axis=1).tolist()
        confidence = tree.node_confidence.tolist()
        table = np.array([node.counts for node in tree.nodes])
        for index, node in enumerate(tree.nodes):
            row, below = table[index], table[[child for _, child in node.branches]].sum(axis=0)
            held, said = np.flatnonzero(row).tolist(), f"kgml:support {row.sum()}"
            # A long chain of nodes would list most of the labels at each.
            if len(held) <= _MAX_LISTED or (row != below).any():
                counts = blank(*(f"{self._labels[i]} {node.counts[i]}" for i in held))
                said += f" ; kgml:counts {counts}"
            verdict = f"kgml:predicts {self._labels[best[index]]}"
            yield [
                said,
                "" if adds is None else self._weights(adds[index]),
                "" if node.branches else f"{verdict} ; kgml:confidence {confidence[index]:.4f}",
            ]

    def _estimates(self, tree: NumberTree) -> Iterator[list[str]]:
        for node, (constant, formula) in zip(tree.nodes, tree.estimates, strict=True):
            said = [f"kgml:support {node.counts[0]} ; kgml:constant {interval_node(constant)}"]
            if formula:
                change = f"kgml:{'factor' if formula.times else 'offset'}"
                median = f"kgml:median {self._conditions[formula.median.reached]}"
                said.append(f"{median} ; {change} {interval_node(formula.change)}")
            yield said

    def _linear(self, linear: Linear) -> None:
        slopes = (
            "\n        "
            + blank(
                f"kgml:median {self._conditions[median.reached]}",
                f"kgml:weight {decimal(weight)} ; kgml:centre {decimal(centre)}",
                f"kgml:floor {decimal(floor)}" * bool(floor),
            )
            for median, weight, centre, floor in linear.slopes
        )
        self.say(
            ":predictor",
            f"a kgml:Linear ; kgml:size {len(linear.conditions)}",
            f"kgml:weight {decimal(linear.intercepts[0])}",
            "kgml:low {} ; kgml:high {}".format(*map(decimal, linear.errors)),
            f"kgml:floor {decimal(linear.floor)}" * bool(linear.floor),
            f"kgml:slopes {collection(slopes)}",
        )
        for index, condition in enumerate(linear.conditions):
            self.say(
                f":addend{index}",
                f"a kgml:Addend ; kgml:index {index} ; kgml:when {self._conditions[condition]}",
                f"kgml:weight {decimal(linear.weights[index, 0])}",
            )

    def _branch(self, condition: Condition | None) -> str:
        match condition:
            case None:
                return ""
            case AtLeast() | Vote() | OfCandidate():
                return f" ; kgml:when {self._conditions[condition]}"
            case AnyOf(members):
                return f" ; kgml:whenAny {collection(map(self._conditions.__getitem__, members))}"
            case _:
                assert_never(condition)

    def _rules(self, rules: Sequence[StandaloneRule], holder: str, prefix: str) -> None:
        names = [f"{prefix}rule{i}" for i in range(len(rules))]
        labels = dict(zip(self._model.labels, self._labels, strict=True))
        self.say(holder, f"kgml:rules {collection(names)}")
        for name, rule in zip(names, rules, strict=True):
            words = " and ".join(rule_clauses(rule, self._model.names))
            premises = (
                blank(f"kgml:negated {str(not holds).lower()}{self._branch(condition)}")
                for condition, holds in rule.premises
            )
            self.say(
                name,
                f"a kgml:Rule ; rdfs:label {quoted(words)}",
                f"kgml:premises {collection(premises)}",
                f"kgml:predicts {labels[rule.label]} ; kgml:precision {decimal(rule.precision)}",
                f"kgml:support {rule.support} ; kgml:correct {rule.correct}",
                f"kgml:predicate {self.term(step.predicate)}" if (step := rule.step) else "",
                "kgml:inverse true" if step and step.inverse else "",
                ""
                if (chain := rule.chain_precision) is None
                else f"kgml:chainPrecision {decimal(chain)}",
            )

    def _weighted_sum(self, predictor: WeightedSum, prefix: str) -> None:
        self.say(
            f"{prefix}predictor",
            "a kgml:WeightedSum",
            f"kgml:size {len(predictor.conditions)}",
            f"kgml:temperature {decimal(predictor.temperature)}",
            *([f"kgml:noise {decimal(predictor.noise)}"] if predictor.noise else []),
            self._weights(predictor.intercepts),
        )
        rows = zip(predictor.conditions, predictor.weights, strict=True)
        for index, (condition, row) in enumerate(rows):
            self.say(
                f"{prefix}addend{index}",
                f"a kgml:Addend ; kgml:index {index} ; kgml:when {self._conditions[condition]}",
                self._weights(row),
                f"kgml:addendOf {prefix}predictor" * (prefix != ":"),
            )

    def _weights(self, row: Floats) -> str:
        # Seven places are enough to find the same multiple of WEIGHT_UNIT again.
        return "kgml:weights " + self._by_label(f"{x:.7f}" if x else "" for x in row.tolist())

    def _by_label(self, numbers: Iterable[str]) -> str:
        return blank(*[f"{label} {n}" for label, n in zip(self._labels, numbers, strict=True) if n])

    def _condition(self, condition: Atom, name: str) -> None:
        match condition:
            case AtLeast(count, _, test):
                kind, *details = self._test(test)
                details.append(f"kgml:atLeast {count}" if count > 1 else "")
            case Vote(share=share, language=language):
                kind, *details = self._test(condition.in_favour)
                ratio = f'"{share.numerator}/{share.denominator}"^^{self.spell(OWL + "rational")}'
                details += [f"kgml:share {ratio}", _language(language)]
            case OfCandidate(measure, _, least):
                ratio = f'"{least.numerator}/{least.denominator}"^^{self.spell(OWL + "rational")}'
                kind, details = (
                    "OfCandidate",
                    [f'kgml:measure "{measure.value}" ; kgml:least {ratio}'],
                )
            case _:
                assert_never(condition)
        if not isinstance(condition, OfCandidate) and condition.others:
            details.append("kgml:others true")
        self.say(
            name,
            f"a kgml:{kind} ; rdfs:label {quoted(describe(condition, self._model.names))}",
            " ; ".join([f"kgml:path {self._path(condition.path)}", *filter(None, details)]),
        )

    def _test(self, test: Test) -> list[str]:
        """The class of the condition, then its properties."""
        match test:
            case Anything(language):
                return ["Anything", _language(language)]
            case Resource():
                return ["Resource"]
            case Is(value):
                return ["Is", f"kgml:value {self.term(value)}"]
            case Under(concept, hierarchy):
                upwards = f"kgml:hierarchy {self._path(hierarchy)}" if hierarchy else ""
                return ["Under", f"kgml:value {self.term(concept)}", upwards]
            case Member(via, of):
                return [*self._test(of), f"kgml:via {self.term(via)}"]
            case Range(scale, threshold, below):
                named = {NUMBER: "kgml:Number", DATE: "kgml:Date"}.get(scale) or self.term(scale)
                if test.is_any:
                    return ["Measured", f"kgml:scale {named}"]
                bound = f"kgml:threshold {decimal(threshold)}"
                return ["Below" if below else "AtOrAbove", f"kgml:scale {named}", bound]
            case Words(name, forms, language):
                listed = f"kgml:forms {collection(map(quoted, forms))}"
                return ["Words", f"kgml:name {quoted(name)}", listed, _language(language)]
            case Having(facts):
                names = [self._facts.setdefault(f, f":fact{len(self._facts)}") for f in facts]
                return ["Having", f"kgml:facts {collection(names)}"]
            case _:
                assert_never(test)

    def _path(self, path: Path) -> str:
        return self._paths.setdefault(path, f":path{len(self._paths)}")

    def _step(self, step: Step | AnyStep, position: int) -> str:
        if isinstance(step, Step):
            along = [f"kgml:predicate {self.term(step.predicate)}"]
        else:
            along = ["kgml:anyPredicate true", each("kgml:except", map(self.term, step.excluded))]
        return blank(f"kgml:position {position}", *along, "kgml:inverse true" * step.inverse)

    def _column_types(self) -> None:
        columns = [
            blank(
                f"kgml:predicate {self.term(predicate)}",
                f"kgml:holds {quoted(kind)}",
                f"kgml:format {quoted(form)}" if form else "",
            )
            for predicate, (kind, form) in sorted(self._model.column_types.items())
        ]
        if columns:
            self.heading("How it reads a table")
            self.say(":model", lines("kgml:column", columns))

    def _seen(self) -> None:
        if not (seen := self._model.seen):
            return
        parts = ["kgml:mayLack true"] if seen.may_lack else []
        spans = {(about, literal(repr(end), XSD + "double")) for about, end in seen.spans}
        for name, pairs in ("apart", seen.apart), ("met", seen.codes), ("span", spans):
            for subject, own in groupby(sorted(pairs), itemgetter(0)):
                values = each("kgml:value", (self.term(term) for _, term in own))
                parts.append(f"kgml:{name} {blank(f'kgml:about {self.term(subject)}', values)}")
        self.heading("What it checks in other data")
        self.say(":model", "kgml:seen :seen")
        self.say(":seen", "a kgml:Seen", *parts)

    def _names(self) -> None:
        names = self._model.names
        prefixes = (
            blank(f"sh:prefix {quoted(prefix)}", f"sh:namespace {quoted(iri)}^^xsd:anyURI")
            for prefix, iri in sorted(names.prefixes.items())
        )
        labels = (
            blank(f"kgml:value {self.term(iri)}", f"rdfs:label {quoted(text)}")
            for iri, text in sorted(names.titles.items())
        )
        self.heading("How its terms are shown")
        self.say(
            ":names", lines("sh:declare", prefixes), lines("kgml:shown", labels), "a kgml:Names"
        )


def _precision(precision: Precision) -> str:
    steps = zip(precision.levels, precision.shares, strict=True)
    return collection(
        "\n        " + blank(f"kgml:level {level}", f"kgml:precision {decimal(share)}")
        for level, share in steps
    )


def _language(language: str | None) -> str:
    return f"kgml:language {quoted(language)}" if language else ""


def _note(note: Note) -> str:
    return blank(f"kgml:topic {quoted(note.topic.value)}", f"rdfs:comment {quoted(note.fact)}")


def _setting(value: Setting) -> str:
    if isinstance(value, str):
        return quoted(value)
    if isinstance(value, tuple):
        return collection(map(quoted, value))
    if isinstance(value, Mapping):
        pairs = value.items()
        return collection(
            blank(f"rdfs:label {quoted(k)}", f"kgml:value {decimal(v)}") for k, v in pairs
        )
    return decimal(value) if isinstance(value, float) else str(value).lower()
