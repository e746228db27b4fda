"""RDF as kgml holds it: terms, names, paths, literals' values, and the graph as arrays."""
