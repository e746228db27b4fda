"""What conditions need of a graph, and what training saw of it."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from kgml.conditions import Atom
from kgml.conditions.reads import Read, reads_of
from kgml.rdf.names import Names
from kgml.rdf.paths import Step
from kgml.rdf.terms import Term, is_literal
from kgml.rdf.vocabulary import KGML
from kgml.sources.base import Source

MANY = 10  # triples or subjects, from which what none of them has is no accident

# In `Seen.apart`, these stand beside a predicate in place of a value.
NAME = KGML + "Spelling"  # another predicate is spelled much like it
INVERSE = KGML + "Inverse"  # a declared inverse or equivalent states links that it does not
KIND = KGML + "Kind"  # it has values of a kind that no condition reads


class Seen(NamedTuple):
    """What a model records of its training graph."""

    # Predicates and values that had a look-alike there, which must then stay apart from them.
    apart: frozenset[tuple[str, Term]] = frozenset()
    codes: frozenset[tuple[str, Term]] = frozenset()  # all the values of predicates that had few
    spans: frozenset[tuple[str, float]] = frozenset()  # two numbers each, between which most lay
    may_lack: bool = False  # most of those that met no condition had none of the tested paths


class Use(NamedTuple):
    """What is asked of one predicate's values."""

    terms: frozenset[Term] = frozenset()
    scales: frozenset[str] = frozenset()
    languages: frozenset[str] = frozenset()  # in which any value counts
    hierarchy: frozenset[Step] = frozenset()  # that is climbed from them
    links: bool = False  # whether a path goes on from them, or they are counted
    onward: frozenset[Step] = frozenset()  # by which tested paths go on


class Requirements(NamedTuple):
    uses: tuple[tuple[str, Use], ...]  # by predicate, sorted
    tested: frozenset[str]  # the predicates whose lack changes answers
    first: frozenset[str]  # those of them that lead forwards from the entity
    nodes: frozenset[str]  # the IRIs that are named
    targets: frozenset[str] = frozenset()  # which must not stand in for another predicate
    seen: Seen | None = None
    reads: frozenset[Read] = frozenset()  # of the tested conditions
    titles: tuple[tuple[str, str], ...] = ()  # a model's labels for codes, for messages

    @property
    def may_lack(self) -> bool:
        """Whether to have none of the tested paths is an answer, as to have no award is."""
        if self.seen:
            return self.seen.may_lack
        return not any(read.term or read.scale for read in self.reads)


def shown_names(source: Source, needed: Requirements) -> Names:
    """A source that lacks a predicate may lack its label too."""
    return replace(source.names, titles=dict(needed.titles))


def requirements_of(
    conditions: Iterable[Atom],
    scope: Iterable[Atom] = (),
    targets: Iterable[str] = (),
    nodes: Iterable[str] = (),
    seen: Seen | None = None,
) -> Requirements:
    """A source may lack the `scope`, the `targets` and the `nodes`, but not respell them."""
    reads, targets, named = set(reads_of(*conditions)), frozenset(targets), set(nodes)
    asked = defaultdict(list)
    links, passed = set[str](), set(targets)
    for read in reads.union(reads_of(*scope)):
        steps = [step for step in (*read.path, *read.hierarchy) if isinstance(step, Step)]
        passed.update(step.predicate for step in steps)
        to_nodes = bool(read.hierarchy) or not (read.term or read.scale or read.any_text)
        onward = read.path if to_nodes else read.path[:-1]
        links.update(s.predicate for s in steps if s.inverse or s in onward)
        if read.term and not is_literal(read.term):
            named.add(read.term)
        if isinstance(last := read.path[-1], Step) and not last.inverse:
            asked[last.predicate].append(read)
    after = defaultdict(set)
    for step, following in {pair for read in reads for pair in pairwise(read.path)}:
        if isinstance(step, Step) and isinstance(following, Step) and not step.inverse:
            after[step.predicate].add(following)
    uses = {
        predicate: Use(
            frozenset(read.term for read in asked[predicate] if read.term),
            frozenset(read.scale for read in asked[predicate] if read.scale),
            frozenset(read.language for read in asked[predicate] if read.language),
            frozenset(step for read in asked[predicate] for step in read.hierarchy),
            predicate in links,
            frozenset(after[predicate]),
        )
        for predicate in sorted(passed)
    }
    starts = (read.path[0] for read in reads)
    return Requirements(
        tuple(uses.items()),
        frozenset(s.predicate for read in reads for s in read.path if isinstance(s, Step)),
        frozenset(s.predicate for s in starts if isinstance(s, Step) and not s.inverse),
        frozenset(named),
        targets,
        seen,
        reads=frozenset(reads),
    )
