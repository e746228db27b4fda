"""Generated tasks whose right answers are known."""

import numpy as np

import kgml
from kgml.features.extract import extract_features
from tests.graphs import EX, source_of


def rows_source(rows):
    """A source with an entity for each row, a mapping of predicate to Turtle objects or None."""
    entities = [f"{EX}e{i:05}" for i in range(len(rows))]
    return source_of(
        "".join(
            f"<{entity}> :{predicate} {value} .\n"
            for entity, row in zip(entities, rows, strict=True)
            for predicate, value in row.items()
            if value is not None
        )
    ), entities


def fruit(size=90, noise=0.1, seed=0):
    """Red is apple; else heavy is melon; else lime. The share `noise` have any label."""
    random, rows = np.random.default_rng(seed), []
    for _ in range(size):
        colour, weight = random.choice(["red", "green", "yellow"]), int(random.integers(8))
        kind = "apple" if colour == "red" else "melon" if weight >= 4 else "lime"
        if random.random() < noise:
            kind = random.choice(["apple", "lime", "melon"])
        stall = f'"stall{random.integers(8)}"'
        rows.append({"colour": f'"{colour}"', "weight": weight, "at": stall, "kind": f'"{kind}"'})
    source, _ = rows_source(rows)
    return source, kgml.make_task(source, target="ex:kind")


def twins(pairs=40):
    """Each entity shares its label with its twin, and nothing else tells the label."""
    rows = [{"twin": f":e{i ^ 1:05}", "side": f'"{"ab"[i // 2 % 2]}"'} for i in range(2 * pairs)]
    source, _ = rows_source(rows)
    return source, kgml.make_task(source, target="ex:side")


def table_of(source, task):
    """What `Learner.fit` takes."""
    names, labels = task.target.labels, task.target.encode(task.labels)
    return (
        extract_features(source, task.entities, task.labels, task.predicate).table(),
        labels,
        names,
    )
