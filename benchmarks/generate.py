"""Graphs with DBpedia's skew: hubs, a long tail of predicates, and 100 triples an instance."""

import numpy as np

EX = "http://example.org/"
TYPE = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>"
SUBCLASS = "<http://www.w3.org/2000/01/rdf-schema#subClassOf>"
LABEL = "<http://www.w3.org/2000/01/rdf-schema#label>"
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


def write_people(folder, people):
    """people.nt, with gaps; names.csv, which names them; and text.csv, which fills the gaps."""
    random, towns = np.random.default_rng(0), max(people // 20, 2)
    syllables = [first + vowel for first in "bdfgklmnprstvz" for vowel in "aeiou"]

    def word():
        return "".join(random.choice(syllables, 3)).title()

    places, names = [word() for _ in range(towns)], [f"{word()} {word()}" for _ in range(people)]
    triples, texts = [], []
    for town, name in enumerate(places):
        triples += [f"<{EX}t{town}> {TYPE} <{EX}Town>", f'<{EX}t{town}> {LABEL} "{name}"']
    for person, name in enumerate(names):
        town, visited = random.integers(towns, size=2)
        school = 3 * town + random.integers(3) if random.random() < 0.8 else random.integers(towns)
        born = random.integers(1900, 2000)
        facts = [
            f"{TYPE} <{EX}Person>",
            f'{LABEL} "{name}"',
            f"<{EX}school> <{EX}s{school}>",
            f'<{EX}graduated> "{born + random.integers(20, 26)}"^^{INTEGER}',
        ]
        if random.random() < 0.8:
            facts += [f"<{EX}birthPlace> <{EX}t{town}>", f'<{EX}born> "{born}"^^{INTEGER}']
        triples += [f"<{EX}h{person}> {fact}" for fact in facts]
        texts.append(f"{name} was born in {places[town]}. {name} once visited {places[visited]}.")
    (folder / "people.nt").write_text("".join(f"{triple} .\n" for triple in triples))
    (folder / "names.csv").write_text("\n".join(["name", *map(str.upper, names), ""]))
    (folder / "text.csv").write_text("\n".join(["text", *texts, ""]))
