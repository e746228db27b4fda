"""A SPARQL endpoint as a source: every triple that is needed, or a clear error."""
