"""The namespaces that kgml knows, and the few terms whose meaning it relies on."""

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
WN = "https://globalwordnet.github.io/schemas/wn#"
WN20 = "http://www.w3.org/2006/03/wn/wn20/schema/"
KGML = "urn:kgml:vocabulary#"
COLUMN = "urn:kgml:column#"  # a data table's headers, percent-encoded

TYPE = RDF + "type"
LABEL = RDFS + "label"
SUBCLASS_OF = RDFS + "subClassOf"
EQUIVALENT_CLASS = OWL + "equivalentClass"
EXACT_MATCH = SKOS + "exactMatch"
HYPERNYM = WN + "hypernym"
# The namespaces of the nodes of the source `wordnet`.
WORDNET_NODES = {name: f"urn:kgml:{name}#" for name in ("synset", "sense", "word", "form")}
# Predicates that lead to a broader concept, each with its inverse.
UP_AND_DOWN = {
    SKOS + "broader": SKOS + "narrower",
    SKOS + "broaderTransitive": SKOS + "narrowerTransitive",
    HYPERNYM: WN + "hyponym",
    WN20 + "hyponymOf": WN20 + "hypernymOf",
}
# What is climbed along with a wordnet's hierarchy: from a name to its kind, as from Paris to
# capital, and from a published identifier to its synset.
ALSO_UP = {
    HYPERNYM: (WN + "instance_hypernym", EXACT_MATCH),
    WN20 + "hyponymOf": ("http://purl.org/vocabularies/princeton/wordnet/schema#instanceOf",),
}
CONCEPT_HIERARCHIES = (*UP_AND_DOWN, *UP_AND_DOWN.values())
# A neighbour by one of these is the entity itself, so its label is the entity's own.
SAME_THING = (
    OWL + "sameAs",
    EXACT_MATCH,
    "http://schema.org/sameAs",
    "https://schema.org/sameAs",
)

PREFIXES = {
    "rdf": RDF,
    "rdfs": RDFS,
    "owl": OWL,
    "xsd": XSD,
    "skos": SKOS,
    "kgml": KGML,
    "column": COLUMN,
    "wn": WN,
    "wn20schema": WN20,
    "dbc": "http://dbpedia.org/resource/Category:",
    "dbd": "http://dbpedia.org/datatype/",
    "dbo": "http://dbpedia.org/ontology/",
    "dbp": "http://dbpedia.org/property/",
    "dbr": "http://dbpedia.org/resource/",
    "dbt": "http://dbpedia.org/resource/Template:",
    "dc": "http://purl.org/dc/elements/1.1/",
    "dct": "http://purl.org/dc/terms/",
    "dcterms": "http://purl.org/dc/terms/",
    "foaf": "http://xmlns.com/foaf/0.1/",
    "geo": "http://www.w3.org/2003/01/geo/wgs84_pos#",
    "mls": "http://www.w3.org/ns/mls#",
    "ontolex": "http://www.w3.org/ns/lemon/ontolex#",
    "prov": "http://www.w3.org/ns/prov#",
    "schema": "http://schema.org/",
    "sh": "http://www.w3.org/ns/shacl#",
    "swrc": "http://swrc.ontoware.org/ontology#",
    "wd": "http://www.wikidata.org/entity/",
    "wdt": "http://www.wikidata.org/prop/direct/",
    "yago": "http://dbpedia.org/class/yago/",
}
