"""The triples that a text states and a graph lacks."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import ClassVar, NamedTuple

import numpy as np

from kgml._util.arrays import Ints, Matrix, ranks_within
from kgml._util.progress import track
from kgml._util.text import counted
from kgml.conditions.cues import cue_of
from kgml.conditions.wording import describe
from kgml.export.identity import leaf_names, namespace, part_prefix, values_checksum
from kgml.export.text_model import TextModel
from kgml.export.triples import Origin, WeighedTriples
from kgml.extraction.corpus import Candidates, Corpus, Facts
from kgml.extraction.marks import Marked
from kgml.files import FilePath
from kgml.models.evidence import speaking_for
from kgml.models.explanations import NO_REASON
from kgml.models.learned import Learned
from kgml.rdf.amounts import Amount
from kgml.rdf.terms import text_of
from kgml.sources.text.graph import PairGraph
from kgml.sources.text.quantities import Quantity, written
from kgml.tasks.target import Stated

MARKED_RIGHT = "marked right"
_BATCH = 100_000  # pairs
_MOST = 3  # conditions in a reason


class Extracted(NamedTuple):
    subject: str
    predicate: str
    object: str  # an IRI, or the text of a literal, whose `term` has its datatype
    probability: float
    reason: str
    sentence: str
    document: str
    rule: str = ""  # the name of a tree's leaf in the model file
    score: float = 0.0  # the predictor's own probability, which breaks ties
    label: str = ""  # for a person to fill in


class Choice(NamedTuple):
    """Which triples are wanted. One of these is set."""

    min_precision: float | None
    best: int | None
    least_certain: int | None

    def among(self, found: Sequence[Extracted]) -> list[Extracted]:
        """In their order, with each triple once, by its best sentence."""
        ordered = sorted(found, key=lambda each: (-each.probability, -each.score, each[:7]))
        once = list({each[:3]: each for each in reversed(ordered)}.values())
        once.sort(key=lambda each: (-each.probability, -each.score, each[:3]))
        if self.least_certain:
            return sorted(once, key=lambda each: abs(each.probability - 0.5))[: self.least_certain]
        given, kept = Counter[tuple[str, str]](), []
        for each in once:
            given[each[:2]] += 1
            kept += [each] * (not self.best or given[each[:2]] <= self.best)
        return kept


@dataclass(frozen=True, eq=False, repr=False)
class Extraction(WeighedTriples):
    """What `extract` returns: triples with their sentences, the surest first, and the `model`."""

    model: TextModel
    triples: tuple[Extracted, ...]
    documents: int
    choice: Choice
    files: Sequence[FilePath]  # that were read

    quoted: ClassVar = ("sentence", "document")

    @property
    def header(self) -> tuple[str, ...]:
        return super().header + ("label",) * bool(self.choice.least_certain)

    def __len__(self) -> int:
        return len(self.triples)

    def __iter__(self) -> Iterator[Extracted]:
        return iter(self.triples)

    @property
    def summary(self) -> str:
        where = f"in {counted(self.documents, 'document')}"
        if self.choice.least_certain:
            listed = counted(len(self), "candidate")
            return f"The least certain {where}: {listed}, to be labelled right or wrong."
        text = f"Found {counted(len(self), 'new triple')} {where}"
        if self.choice.min_precision:
            text += f" at a precision of {self.choice.min_precision:g}"
        if len(self):
            right = np.mean([each.probability for each in self])
            return f"{text}, of which about {right:.0%} should be right. Review them before use."
        return f"{text}."

    def _origin(self) -> Origin:
        own = namespace(values_checksum(self.model))
        return Origin(own, own + "extracted", self.model.parts[0].names.prefixes, self.files)


def stated_of(part: Learned) -> Stated:
    assert isinstance(part.target, Stated)
    return part.target


def found_in(
    corpus: Corpus, model: TextModel, marked: Mapping[str, Marked], choice: Choice
) -> tuple[list[Extracted], float]:
    """The chosen triples, and the greatest probability of any new candidate."""
    targets = list(map(stated_of, model.parts))
    facts = [corpus.facts(target.predicate) for target in targets]
    # Ties go to the first, and a row's name may be no more than its line.
    documents = sorted(range(len(corpus.documents)), key=lambda i: corpus.documents[i].text)
    pairs = corpus.pairs(track(documents, "Extracting", len(documents)))
    found, surest = list[Extracted](), 0.0
    while batch := list(islice(pairs, _BATCH)):
        candidates = Candidates(batch, corpus.classes).suiting(targets)
        graph = PairGraph.of(candidates.pairs, corpus.classes)
        for index, target in enumerate(targets):
            scored = _Scored(
                candidates, graph, model, index, facts[index], marked[target.predicate]
            )
            found += scored.triples(scored.chosen(choice), corpus)
            surest = max(surest, scored.probability.max(initial=0))
    return choice.among(found), surest


class _Scored:
    """The new candidates of one predicate in a batch, each by its best pair."""

    def __init__(
        self,
        candidates: Candidates,
        graph: PairGraph,
        model: TextModel,
        index: int,
        facts: Facts,
        marked: Marked,
    ) -> None:
        self._candidates, self._index, self._part = candidates, index, model.parts[index]
        target, predictor = stated_of(self._part), self._part.predictor
        known, filled = candidates.among(facts)
        right, wrong = map(candidates.listed_in, marked)
        rows = np.flatnonzero((candidates.suit(target) & ~known & ~wrong)[candidates.of_pair])
        truth = graph.take(rows).truth(predictor.conditions)
        scores = predictor.probabilities(truth)[:, 1]
        best = candidates.best_pairs(rows, scores)
        self._rows, self._truth, self._score = rows[best], truth[best], scores[best]
        own = candidates.of_pair[self._rows]
        when_empty, when_filled = (each(self._score) for each in target.precisions)
        self._right, self._subject = right[own], candidates.subject[own]
        self.probability = np.select([self._right, filled[own]], [1.0, when_filled], when_empty)

    def chosen(self, choice: Choice) -> Ints:
        """At least those that `Choice.among` will keep."""
        order = np.lexsort((-self._score, -self.probability))
        if choice.min_precision:
            return order[self.probability[order] >= choice.min_precision]
        if choice.least_certain:
            order = order[~self._right[order]]
            doubt = np.abs(self.probability[order] - 0.5)
            return order[np.argsort(doubt, stable=True)[: choice.least_certain]]
        # Twice as many, since two dates may come out as one year.
        order = order[np.argsort(self._subject[order], stable=True)]
        places = ranks_within(self._subject[order], np.arange(len(order)))
        return order[places < 2 * (choice.best or 0)]

    def triples(self, chosen: Ints, corpus: Corpus) -> Iterator[Extracted]:
        target = stated_of(self._part)
        for i, (reason, rule) in zip(
            chosen.tolist(), self._reasons(self._truth[chosen]), strict=True
        ):
            pair = self._candidates.pairs[self._rows[i]]
            subject, value = pair.values
            if isinstance(value, Quantity):
                term = written(value, target.forms) or ""
                value = Amount.stated(text_of(term), term)
            said = dict.fromkeys([pair.first.sentence.text, pair.last.sentence.text])
            yield Extracted(
                str(subject),
                target.predicate,
                value,
                float(self.probability[i]),
                MARKED_RIGHT if self._right[i] else reason,
                (" [...] " if pair.last.number > pair.first.number + 1 else " ").join(said),
                corpus.documents[pair.document].name,
                rule,
                float(self._score[i]),
            )

    def _reasons(self, truth: Matrix) -> Iterator[tuple[str, str]]:
        """In words and, of a tree, as the name of a leaf."""
        predictor = self._part.predictor
        words = {each: describe(each, self._part.names) for each in predictor.conditions}
        rules = leaf_names(predictor, truth, part_prefix(self._index))
        for conditions, rule in zip(speaking_for(predictor, truth), rules, strict=True):
            by_value = dict[object, str]()  # so that one word is not given as three reasons
            for each in conditions:
                by_value.setdefault((cue_of(each) or [each])[-1], words[each])
            yield ", and ".join(islice(by_value.values(), _MOST)) or NO_REASON, rule
