"""What kinds of value a path ends in, since OWL keeps links, and each datatype, apart."""

from collections.abc import Mapping, Sequence

from kgml.conditions import Atom
from kgml.conditions.reads import reads_of
from kgml.rdf.literals import NUMBER, is_plain, measure
from kgml.rdf.paths import Path
from kgml.rdf.terms import split_literal
from kgml.rdf.vocabulary import KGML, RDFS
from kgml.sources.base import Source
from kgml.truth.node_tests import readable
from kgml.truth.tracing import Tracer

RESOURCE = RDFS + "Resource"
NUMERAL = KGML + "Numeral"  # a plain string that spells a number

# For each path, the datatypes of the literals that it reaches, NUMERAL if there is one among
# them, and RESOURCE for any other node.
Ranges = Mapping[Path, frozenset[str]]


def ranges_of(
    conditions: Sequence[Atom], source: Source, entities: Sequence[str], language: str | None
) -> Ranges:
    """For the paths whose test takes several kinds of value, if they reach any."""
    reads = (read for read in reads_of(*conditions) if read.any_text or read.scale == NUMBER)
    paths = list(dict.fromkeys(read.path for read in reads))
    tracer, graph, ranges = Tracer(source, entities, language), source.graph, {}
    tracer.trace_all(paths)
    for path in paths:
        ends = tracer.trace(path).nodes
        ends = ends[readable(graph, ends, language)]
        literals = graph.terms_of(ends[graph.is_literal[ends]])
        kinds = {split_literal(term).datatype for term in literals}
        if any((measure(term) or [""])[0] == NUMBER for term in filter(is_plain, literals)):
            kinds.add(NUMERAL)
        if kinds := kinds | ({RESOURCE} if len(literals) < len(ends) else set()):
            ranges[path] = frozenset(kinds)
    return ranges
