"""A made-up store of 5 million triples, and the same with hubs of a million links, in Virtuoso."""

import random
import shutil
from pathlib import Path

from kgml.rdf.vocabulary import LABEL, PREFIXES, SUBCLASS_OF, TYPE, XSD
from tests.servers import load_virtuoso

DBO, DBR = PREFIXES["dbo"], PREFIXES["dbr"]
BANDS, WORKS, HUB_LINKS = 5000, 1_000_000, 1_000_000
BUFFERS = 200_000  # of 8 kB, which hold either store


def _line(subject, predicate, value):
    """A bare name is DBpedia's: a class if it is a type, and else a resource."""
    space = DBO if predicate in (TYPE, SUBCLASS_OF) else DBR
    start = (DBO if predicate == SUBCLASS_OF else DBR) + subject
    end = value if value.startswith('"') else f"<{space}{value}>"
    return f"<{start}> <{predicate if ':' in predicate else DBO + predicate}> {end} .\n"


def bands():
    """The task's entities and their neighbours. Record labels and towns hint at the genre."""
    chance = random.Random(0)
    for i in range(BANDS):
        band, genre = f"Band_{i}", i % 4

        def hint(size, genre=genre):
            return 4 * chance.randrange(size // 4) + (genre if chance.random() < 0.7 else 0)

        yield band, TYPE, "Band"
        yield band, LABEL, f'"Band {i}"@en'
        yield band, "genre", f"Genre_{genre}"
        yield band, "influencedBy", f"Style_{hint(200)}"
        yield band, "country", f"Country_{chance.randrange(10)}"
        yield band, "hometown", f"Town_{hint(1000)}"
        yield band, "recordLabel", f"Label_{hint(400)}"
        yield band, "activeYearsStartYear", f'"{1950 + hint(60)}"^^<{XSD}gYear>'
        yield band, "wikiPageWikiLink", f"Town_{chance.randrange(1000)}"
        for person in (f"Musician_{i}_{j}" for j in range(2)):
            yield band, "bandMember", person
            yield person, TYPE, "Person"
            yield person, "instrument", f"Instrument_{hint(20)}"
        yield f"Album_{i}", "artist", band
        yield f"Album_{i}", TYPE, "Album"
    for i in range(1000):
        yield f"Town_{i}", TYPE, ("City", "Village")[i % 2]
        yield f"Town_{i}", "country", f"Country_{i % 10}"
    for i in range(400):
        yield f"Label_{i}", "industry", f"Industry_{i % 4}"
    yield from (("City", SUBCLASS_OF, "Place"), ("Village", SUBCLASS_OF, "Place"))


def works():
    """The rest of the store, to which no band leads."""
    for i in range(WORKS):
        yield f"Work_{i}", TYPE, f"Kind_{i % 500}"
        yield f"Work_{i}", "genre", f"Form_{i % 997}"
        yield f"Work_{i}", "country", f"Land_{i % 199}"
        yield f"Work_{i}", "previousWork", f"Work_{i * 7919 % WORKS}"
        yield f"Work_{i}", "numberOfPages", f'"{i % 900}"^^<{XSD}integer>'


def hubs(links=HUB_LINKS):
    """At neighbours of the bands: by a step that they take, by one that is ignored, at a class,
    and forwards."""
    for i in range(links):
        yield f"Work_{i}", "country", "Country_0"
        yield f"Work_{i}", "wikiPageWikiLink", "Town_0"
        yield f"Work_{i}", TYPE, "Person"
        yield "Label_0", "product", f"Work_{i}"


def lessons():
    """To learn rules from that run through the hubs: countries are so small that only compatriots
    tell a band's genre, and its influence is its record label's product."""
    for i in range(600):
        yield f"Band_{i}", "country", f"Country_{i // 3}"
        yield f"Band_{i}", "genre", f"Genre_{i // 3 % 4}"
        yield f"Band_{i}", "recordLabel", f"Label_{i}"
        yield f"Label_{i}", "product", f"Work_{i}"
        yield f"Band_{i}", "influencedBy", f"Work_{i}"


def write(path, *parts):
    with Path(path).open("w", encoding="utf-8") as file:
        for triples in parts:
            file.writelines(_line(*triple) for triple in triples)
    return path


def built(folder):
    """The folders of the databases: with no hubs, with them, and with hubs a tenth as large.

    Those that are there already are kept.
    """
    parts = {"plain": (bands(), works()), "hubs": (hubs(),), "small-hubs": (hubs(HUB_LINKS // 10),)}
    stores = [Path(folder, name) for name in parts]
    for store in stores:
        if not (store / "built").exists():
            shutil.rmtree(store, ignore_errors=True)
            store.mkdir(parents=True)
            if store != stores[0]:
                shutil.copy(stores[0] / "v.db", store)
            file = write(store / f"{store.name}.nt", *parts[store.name])
            load_virtuoso(store, [file.name], buffers=BUFFERS)
            file.rename(store / "built").write_text("")
    return stores
