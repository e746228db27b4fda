"""Work that is done in batches on large data gives what it gives at once."""

import numpy as np
import pandas as pd
import pytest

import kgml
from kgml._util import arrays
from kgml.features import entries, statistics
from kgml.rdf import graph


@pytest.mark.parametrize("learner", ["tree", "c45", "bayes"])
def test_a_model_owes_nothing_to_the_size_of_a_batch(monkeypatch, learner):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"size": random.normal(size=300), "kind": random.choice([*"abc"], 300)})
    table["ok"] = (table["size"] > 0) ^ (table["kind"] == "a")
    table = table.mask(random.random(table.shape) < 0.1)

    def answers():
        model = kgml.learn(table, kgml.make_task(table, target="ok"), learner)
        return model.predictor.conditions, kgml.predict(model, table).probabilities.tolist()

    whole = answers()
    for module in (arrays, graph, entries, statistics):
        monkeypatch.setattr(module, "BATCH", 41)
    assert whole[0] and answers() == whole
