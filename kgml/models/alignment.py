"""Opening a source for a model to read."""

from kgml.models.learned import Learned
from kgml.rdf.names import Names
from kgml.rdf.vocabulary import PREFIXES
from kgml.sources import SourceLike, open_source
from kgml.sources.base import Source
from kgml.sources.matching import align


def open_for(model: Learned, source: SourceLike) -> Source:
    """The source, with the model's prefixes, and with tables read as they were in training.

    A source that needs no change, as one that this has returned, is returned as it is.
    """
    opened = with_prefixes_of(model, open_source(source, column_types=model.column_types))
    return align(opened, model.predictor.conditions)


def with_prefixes_of(model: Learned, source: SourceLike) -> Source:
    """The source, knowing those of the model's prefixes that it does not declare itself."""
    opened = open_source(source)
    known = opened.names.prefixes
    lacking = {
        prefix: iri
        for prefix, iri in model.names.prefixes.items()
        if known.get(prefix) == PREFIXES.get(prefix) and known.get(prefix) != iri
    }
    return open_source(opened, prefixes=lacking)


def names_to_read(model: Learned) -> Names:
    """The names by which entities may be given where there is no source."""
    return Names().with_prefixes(model.names.prefixes)
