"""Models written out: as triples, as rules for other engines, and for reading."""
