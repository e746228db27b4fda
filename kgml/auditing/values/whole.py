"""All of a source's links, since a triple is weighed against all the others."""

import numpy as np

from kgml._util.arrays import distinct
from kgml._util.progress import stage
from kgml.features.settings import FeatureSettings
from kgml.messages import KgmlError, command, option
from kgml.rdf.graph import Graph
from kgml.sources.base import ANY_LINK, EVERY_STEP, Source
from kgml.sources.memory import MemorySource


def whole_of(source: Source, settings: FeatureSettings) -> Source:
    """The source, or else a copy of an endpoint's links, if they fit the budget."""
    if source.is_whole:
        return source
    advice = "Save the part that matters with ", command("query"), " and a CONSTRUCT"
    if source.pulled:
        raise KgmlError(
            "An audit of values reads every link, and a snapshot has only some. Give the original"
            " source."
        )
    too_large = f"An audit of values reads every link, and {source.name} has too many. "
    if source.is_vast:
        raise KgmlError(too_large, *advice, ".")
    left, graph = settings.triple_budget(0), source.graph
    entities, total, _ = source.select(None, ANY_LINK, left)
    nodes = met = distinct(source.locate(entities))
    with stage("Reading every link"):
        while len(nodes):  # more than once only for blank nodes
            owner, steps, sizes = source.count_resources(nodes, np.full(len(nodes), EVERY_STEP))
            if (left := left - int(sizes.sum())) < 0 or total > len(entities):
                raise KgmlError(too_large, *advice, ", or raise ", option("budget"), ".")
            source.fetch(nodes[owner], steps)
            ends = graph.follow(nodes[owner], steps)[1]
            nodes = np.setdiff1d(ends[~graph.is_literal[ends]], met)
            met = np.append(met, nodes)
    return MemorySource(source.name, Graph(graph), source.names, source.profile)
