"""How well and how fast `link` joins names to a graph. Prints Markdown tables.

python -m benchmarks.linking [--seed N] [COLUMN]...
python -m benchmarks.linking --scale [--entities N]

A column has the names of all films, books or musicians of the DBpedia slices: their IRIs' local
names, without qualifiers. A tenth of those entities are taken out of the graph. A row is right if
it is linked to the entity that its name was made from, so every link of an absent one is wrong.
"""

import argparse
import gzip
import random
import re
import tempfile
import time
import unicodedata
from pathlib import Path
from urllib.parse import unquote

import pandas as pd

import kgml
from benchmarks.measure import print_table
from benchmarks.tasks import data_folder

DBR = "http://dbpedia.org/resource/"
FILMS, BOOKS, MUSICIANS = "dbpedia-films", "dbpedia-books", "dbpedia-musicians"
# The slice that a column comes from, the others in its graph, and the predicate of a second column.
COLUMNS = {
    "films": (FILMS, [BOOKS], "director"),
    "books": (BOOKS, [FILMS], "author"),
    "musicians": (MUSICIANS, [FILMS, BOOKS], "hometown"),
}


def triples_of(folder):
    files = sorted((data_folder() / folder).glob("*.nt.gz"))
    lines = (line for file in files for line in gzip.decompress(file.read_bytes()).splitlines())
    return sorted({tuple(line.decode().split(" ")[:3]) for line in lines})


def name_of(term):
    return re.sub(r" \([^()]*\)$", "", unquote(term[1:-1].removeprefix(DBR)).replace("_", " "))


def sloppy(name):
    """In lower case, with no accents or punctuation."""
    return re.sub(r"[^\w ]", "", unicodedata.normalize("NFKD", name.replace("-", " "))).lower()


def accuracy(column, seed, folder):
    own, others, predicate = COLUMNS[column]
    triples = triples_of(own)
    entities = sorted({subject for subject, _, _ in triples})
    absent = set(random.Random(seed).sample(entities, len(entities) // 10))
    second = {s: name_of(o) for s, p, o in triples if p.endswith(f"/{predicate}>")}
    triples += [triple for other in others for triple in triples_of(other)]
    kept = (f"{s} {p} {o} .\n" for s, p, o in triples if s not in absent and o not in absent)
    (folder / "graph.nt").write_text("".join(kept), "utf-8")
    source = kgml.open_source(folder / "graph.nt")
    present = source.present([each[1:-1] for each in entities]).sum()
    names = list(map(name_of, entities))
    tables = {
        "names": {"name": names},
        "names in lower case, without accents or punctuation": {"name": list(map(sloppy, names))},
        f"names and {predicate}": {"name": names, predicate: list(map(second.get, entities))},
    }
    for title, table in tables.items():
        found = kgml.link(pd.DataFrame(table), source, "name").entities
        right = sum(each == true[1:-1] for each, true in zip(found, entities, strict=True))
        linked = len(found) - found.count(None)
        yield column, title, f"{len(found):,}", f"{right / present:.3f}", f"{right / linked:.3f}"


def scale(size, folder):
    """Each entity has a label, a class, a year and a link. A fifth have a namesake."""
    draw, ex = random.Random(0), "http://example.org/"
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    words = ["".join(draw.choices(syllables, k=3)).capitalize() for _ in range(50_000)]
    words[::50] = [word.replace("e", "é") for word in words[::50]]
    names = [" ".join(draw.choices(words, k=draw.randint(2, 3))) for _ in range(size)]
    names[1::10] = [f"{name} (book)" for name in names[::10]]
    with (folder / "graph.nt").open("w", encoding="utf-8") as file:
        for i, name in enumerate(names):
            node, kind = f"<{ex}e{i}>", ("Film", "Book")[i % 2]
            file.write(
                f'{node} <http://www.w3.org/2000/01/rdf-schema#label> "{name}"@en .\n'
                f"{node} <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{ex}{kind}> .\n"
                f'{node} <{ex}year> "{1900 + i % 125}" .\n'
                f"{node} <{ex}{kind.lower()}Maker> <{ex}e{draw.randrange(size)}> .\n"
            )
    rows = draw.sample(range(0, size, 2), size // 10)
    table = pd.DataFrame({"name": [names[i].lower() for i in rows]})
    began = time.process_time()
    source = kgml.open_source(folder / "graph.nt")
    len(source.graph)  # which builds its index
    load = time.process_time() - began
    dated = table.assign(year=[1900 + i % 125 for i in rows])
    for title, each in ("names", table), ("names and years", dated):
        each.to_csv(folder / "table.csv", index=False)
        began = time.process_time()
        links = kgml.link(folder / "table.csv", source, "name")
        links.save(folder / "linked.csv")
        spent = time.process_time() - began
        right = sum(each == f"{ex}e{i}" for each, i in zip(links.entities, rows, strict=True))
        times = f"{load:.1f}", f"{spent:.1f}", f"{(load + spent) / load:.2f}"
        yield f"{len(rows):,} {title}", f"{size:,}", f"{right / len(rows):.3f}", *times


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.linking", description=__doc__)
    parser.add_argument("columns", nargs="*", default=list(COLUMNS))
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--entities", type=int, default=1_000_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.scale:
            header = ["Table", "Entities", "Right", "CPU s to load", "To link", "Both / load"]
            print_table(header, scale(options.entities, Path(scratch)))
        else:
            runs = (accuracy(each, options.seed, Path(scratch)) for each in options.columns)
            header = ["Column", "Table", "Rows", "Present ones linked rightly", "Precision"]
            print_table(header, (row for run in runs for row in run))
