"""Graphs with DBpedia's skew: hubs, a long tail of predicates, and 100 triples an instance."""

import numpy as np

EX = "http://example.org/"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
SUBCLASS = "<http://www.w3.org/2000/01/rdf-schema#subClassOf>"
INTEGER = "<http://www.w3.org/2001/XMLSchema#integer>"
PREDICATES = 1000
SHAPES = ("plain", "hub", "deep", "classes")


def write_graph(path, triples, shape="plain"):
    """Write about so many triples. Members of ex:Item have an ex:label that their links foretell.

    "hub" gives one node a tenth of all links, "deep" has a class hierarchy 1,000 deep, and
    "classes" has 50 labels instead of 5.
    """
    random = np.random.default_rng(0)
    items, nodes = triples // 100, triples // 8
    labels, classes = 50 if shape == "classes" else 5, 1000 if shape == "deep" else 300

    def skewed(count, size):  # Zipf's law: the k-th is drawn in proportion to 1 / k
        return (count ** random.random(size)).astype(int)

    def anyone(size):  # 30% of links start at the instances
        own = random.random(size) < 0.3
        return np.where(own, random.integers(items, size=size), random.integers(nodes, size=size))

    with path.open("w") as file:

        def write(template, *columns):
            for start in range(0, len(columns[0]), 100_000):
                rows = zip(
                    *(each[start : start + 100_000].tolist() for each in columns), strict=True
                )
                file.writelines(template.format(*row) + " .\n" for row in rows)

        node, link = f"<{EX}n{{}}>", f"<{EX}p{{}}>"
        label, item = random.integers(labels, size=items), np.arange(items)
        write(f"{node} {TYPE} <{EX}Item>", item)
        write(f"{node} <{EX}label> <{EX}L{{}}>", item, label)
        for clue in range(3):
            shown = np.where(random.random(items) < 0.6, label, random.integers(labels, size=items))
            write(
                f"{node} <{EX}clue{clue}> <{EX}v{{}}>",
                item,
                shown * 4 + random.integers(4, size=items),
            )
        below = np.arange(1, classes)
        above = below - 1 if shape == "deep" else (below - 1) // 4
        write(f"<{EX}C{{}}> {SUBCLASS} <{EX}C{{}}>", below, above)
        write(f"{node} {TYPE} <{EX}C{{}}>", np.arange(nodes), random.integers(classes, size=nodes))
        size = triples // 8
        numbers = anyone(size), skewed(100, size), random.integers(5000, size=size)
        write(f'{node} <{EX}number{{}}> "{{}}"^^{INTEGER}', *numbers)
        hub = triples // 10 if shape == "hub" else 0
        write(f"{node} <{EX}in> <{EX}hub>", np.arange(hub))
        size = triples - 5 * items - nodes - triples // 8 - hub
        popular = random.permutation(nodes)[skewed(nodes, size)]
        write(f"{node} {link} {node}", anyone(size), skewed(PREDICATES, size), popular)
