"""Refusing to fetch more of a hub than a server can be asked for."""

from kgml.messages import KgmlError
from kgml.rdf.terms import is_blank
from kgml.sources.base import Source
from kgml.sources.titles import in_message

MAX_FETCHED = 200_000  # links of one node by one step. Each page of them makes the server sort all


class HubError(KgmlError):
    """An exact answer needs all the links of `node` by `step`, and they are too many."""

    node: int
    step: int


def too_many_links(source: Source, node: int, step: int) -> HubError:
    term, way = source.graph.terms[node], source.graph.step(step)
    name = "A blank node" if is_blank(term) else in_message(source, term)
    error = HubError(
        f"{name} has over {MAX_FETCHED:,} links by {'^' * way.inverse}"
        f"{in_message(source, way.predicate)}. An exact answer needs them all, and they are too"
        f" many to fetch from {source.name}.",
        " A file has no such limit.",
    )
    error.node, error.step = node, step
    return error
