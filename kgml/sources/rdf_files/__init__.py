"""RDF files and rdflib graphs as sources."""
