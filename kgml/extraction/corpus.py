"""Documents as read against a source, and their pairs as arrays."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress, count

import numpy as np

from kgml._util.arrays import Bools, Floats, Ints, factorize, run_starts
from kgml._util.progress import track
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term, is_blank, is_literal
from kgml.sources.base import Source
from kgml.sources.text.documents import Document
from kgml.sources.text.graph import Classes, classes_of
from kgml.sources.text.mentions import Reader, Value
from kgml.sources.text.pairs import Pair, pairs_in
from kgml.sources.text.quantities import Form, Quantity, forms_of, quantity_of, written
from kgml.tasks.target import Stated

Facts = Mapping[str, Sequence[Value]]  # one predicate's values, by subject


class Corpus:
    def __init__(self, source: Source, documents: Sequence[Document]) -> None:
        self.source, self.documents, reader = source, documents, Reader(source, documents)
        self.sentences = list(map(reader.sentences, track(documents, "Reading", len(documents))))
        values = {unit.value for own in self.sentences for each in own for unit in each.units}
        self.entities = sorted(value for value in values if isinstance(value, str))
        self.classes = classes_of(source, self.entities)

    def pairs(self, documents: Iterable[int]) -> Iterator[Pair]:
        return (pair for each in documents for pair in pairs_in(each, self.sentences[each]))

    def _terms(self, predicate: str) -> list[tuple[str, Term]]:
        """The graph's triples whose subject is mentioned, as their subjects and objects."""
        source = self.source
        owner, ends = source.follow(source.locate(self.entities), Step(predicate))
        found = zip(owner.tolist(), source.graph.terms_of(ends), strict=True)
        return sorted((self.entities[i], term) for i, term in found if not is_blank(term))

    def forms(self, predicate: str) -> tuple[Form, ...]:
        """How its dates or numbers are written. It has none if most of its values are entities."""
        terms = [term for _, term in self._terms(predicate)]
        literals = list(filter(is_literal, terms))
        return forms_of(literals) if 2 * len(literals) > len(terms) else ()

    def facts(self, predicate: str) -> Facts:
        found = defaultdict[str, list[Value]](list)
        for subject, term in self._terms(predicate):
            found[subject].append(quantity_of(term) or term if is_literal(term) else term)
        return dict(found)


class Candidates:
    """Some pairs. Those with the same subject and value are one candidate for a triple."""

    def __init__(self, pairs: Sequence[Pair], classes: Classes) -> None:
        self.pairs, self._classes = pairs, classes
        numbers = defaultdict[Value, int](count().__next__)
        ends = [numbers[meaning(value)] for pair in pairs for value in pair.values]
        subjects, objects = np.array(ends, np.int64).reshape(-1, 2).T
        self.values, span = list(numbers), max(len(numbers), 1)
        keys, self.of_pair = factorize(subjects * span + objects)
        self.subject, self.object = np.divmod(keys, span)  # by candidate, as positions in `values`

    def __len__(self) -> int:
        return len(self.subject)

    def suit(self, target: Stated) -> Bools:
        """Whether each is of the kinds that the predicate links."""
        subjects, objects = self._are(target.subjects), self._are(target.objects)
        if target.forms:
            objects = np.array(
                [isinstance(v, Quantity) and bool(written(v, target.forms)) for v in self.values],
                bool,
            )
        return np.asarray(subjects[self.subject] & objects[self.object], bool)

    def suiting(self, targets: Iterable[Stated]) -> "Candidates":
        """Those that suit any of them."""
        needed = np.zeros(len(self), bool)
        for target in targets:
            needed |= self.suit(target)
        return Candidates(list(compress(self.pairs, needed[self.of_pair].tolist())), self._classes)

    def _are(self, classes: Sequence[str]) -> Bools:
        own = (self._classes[v] if isinstance(v, str) else frozenset() for v in self.values)
        return np.array([not each.isdisjoint(classes) for each in own], bool)

    def among(self, facts: Facts) -> tuple[Bools, Bools]:
        """Whether each is one of the facts, and whether its subject has some other value there."""
        known, filled = np.zeros((2, len(self)), bool)
        for subject in facts.keys() & self._by_subject.keys():
            own = facts[subject]
            entities = {each for each in own if isinstance(each, str)}
            quantities = [each for each in own if isinstance(each, Quantity)]
            for row, value in self._by_subject[subject]:
                if isinstance(value, str):
                    same = int(value in entities)
                else:
                    same = sum(map(value.agrees_with, quantities))
                known[row], filled[row] = same > 0, len(own) > same
        return known, filled

    def listed_in(self, facts: Facts) -> Bools:
        """Whether each is one of the facts exactly, so that a year is not a day in it."""
        listed = np.zeros(len(self), bool)
        for subject in facts.keys() & self._by_subject.keys():
            own = set(facts[subject])
            listed[[row for row, value in self._by_subject[subject] if value in own]] = True
        return listed

    @cached_property
    def _by_subject(self) -> dict[Value, list[tuple[int, Value]]]:
        found = defaultdict(list)
        ends = zip(self.subject.tolist(), self.object.tolist(), strict=True)
        for row, (subject, value) in enumerate(ends):
            found[self.values[subject]].append((row, self.values[value]))
        return found

    def best_pairs(self, rows: Ints, scores: Floats) -> Ints:
        """For each candidate among some pairs, the position of its best."""
        order = np.lexsort((-scores, self.of_pair[rows]))
        return order[run_starts(self.of_pair[rows][order])]


def meaning(value: Value) -> Value:
    """A date or a number, however it is spelled."""
    return value if isinstance(value, str) else Quantity("?", value.date, value.number)
