"""Feature tables without labels, with a limit on their columns, and with plain names."""

import random
import re

import numpy as np
import pandas as pd
import pytest
from scipy.io import arff

import kgml
from kgml.cli import main
from kgml.export import feature_table
from kgml.messages import KgmlError
from kgml.rdf.names import Names
from kgml.sources.tables.data_tables import read_table
from tests.graphs import EX, HEADER

SIZE = 120
ENTITIES = [f"{EX}e{i}" for i in range(SIZE)]
LABELS = ["big" if i % 10 == 0 or (i % 10 == 5 and i % 4) else "small" for i in range(SIZE)]


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    draw, path = random.Random(0), tmp_path_factory.mktemp("features") / "g.ttl"
    path.write_text(
        HEADER
        + "".join(
            f""":e{i} a :Thing ; :size "{LABELS[i]}" ; :knows :e{(i + 10) % SIZE} ;
            :half :h{i % 2} ; :again :a{i % 2} ; :third :t{i % 3} ; :charge {i % 7 - 3.5} ;
            :note "{["a, [b]", "a: {b}", "<a> b"][i // 2 % 3]}" ; :weight {draw.random():.3f}
            {"; :fifth true" * (i % 5 == 0)} .\n"""
            for i in range(SIZE)
        )
    )
    return path


def written(graph, path, *options):
    assert not main(["features", str(graph), "-o", str(path), *options])
    return pd.read_csv(path, index_col="entity")


def test_a_class_or_a_list_of_entities_gives_a_table_without_labels(graph, tmp_path):
    (listed := tmp_path / "entities.txt").write_text("\n".join(ENTITIES))
    by_class = written(graph, tmp_path / "a.csv", "--class", "ex:Thing")
    by_list = written(graph, tmp_path / "b.csv", "--entities", str(listed))
    assert list(by_list.index) == ENTITIES and by_class.loc[ENTITIES].equals(by_list)
    features = kgml.GraphFeatures(graph)
    assert np.array_equal(features.fit_transform(ENTITIES).toarray(), by_list)
    assert list(by_list) == list(features.get_feature_names_out())
    hiding = written(graph, tmp_path / "c.csv", "--entities", str(listed), "--target", "ex:size")
    assert any("size" in name for name in by_list) and not any("size" in name for name in hiding)


def test_a_written_table_holds_no_neighbours_label_unless_it_is_kept(graph, tmp_path):
    options = "--target", "ex:size"
    assert not any("size" in name for name in written(graph, tmp_path / "a.csv", *options))
    kept = written(graph, tmp_path / "a.csv", *options, "--keep", "ex:size")
    assert any("size" in name for name in kept)


@pytest.mark.parametrize("limit", [0, 10**6])
def test_arff_without_labels_reads_back(graph, tmp_path, monkeypatch, limit):
    monkeypatch.setattr(feature_table, "_DENSE_ARFF", limit)
    width = kgml.write_features(graph, ENTITIES, tmp_path / "a.arff", plain_names=True)
    assert len(read_table(tmp_path / "a.arff", Names()).columns) == width
    if limit:
        assert len(arff.loadarff(tmp_path / "a.arff")[0]) == SIZE


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("labels", [None, LABELS])
@pytest.mark.parametrize("most", [1, 4, 9])
def test_a_limit_gives_so_many_of_the_same_columns(graph, numeric, labels, most):
    whole, few = (
        kgml.GraphFeatures(graph, target="ex:size", numeric=numeric, max_columns=limit)
        .set_output(transform="pandas")
        .fit(ENTITIES, labels)
        .transform(ENTITIES)
        for limit in (10**6, most)
    )
    assert few.shape[1] == most
    assert all(any(few[name].equals(whole[other]) for other in whole) for name in few)
    assert (few.corr().abs().to_numpy() > 0.999).sum() == most  # none repeats another


def test_labels_and_numbers_choose_the_columns_that_tell_of_them(graph):
    features = kgml.GraphFeatures(graph, target="ex:size", depth=1, max_columns=1)
    assert "fifth" in features.fit(ENTITIES, LABELS).get_feature_names_out()[0]
    numbers = [100 * (i % 3 == 0) + i / 10 for i in range(SIZE)]
    assert features.fit(ENTITIES, numbers).get_feature_names_out()[0] == "ex:third is ex:t0"


@pytest.mark.parametrize("numeric", [(), ("--numeric",)])
def test_plain_names_are_words_and_all_differ(graph, tmp_path, numeric):
    options = "--class", "ex:Thing", *numeric
    usual = written(graph, tmp_path / "a.csv", *options)
    plain = written(graph, tmp_path / "b.csv", *options, "--plain-names")
    assert np.array_equal(usual, plain)
    assert all(
        re.fullmatch(r"\w+", name) for name in plain
    )  # pandas would mark a repeat with a dot
    assert numeric or any(name.startswith("ex_charge_below_minus_") for name in plain)


def test_options_that_contradict_one_another_are_refused(graph, tmp_path, capsys):
    for options, told in [
        ((), "Say which entities"),
        (("--class", "ex:Thing", "--top", "2"), "--top is for a table with labels"),
        (("--class", "ex:Thing", "--entities", "e.txt"), "not both"),
    ]:
        assert main(["features", str(graph), "-o", str(tmp_path / "a.csv"), *options])
        assert told in capsys.readouterr().err
    with pytest.raises(KgmlError, match="number of columns"):
        kgml.GraphFeatures(graph, max_columns=0).fit(ENTITIES)


def test_a_number_is_written_last_and_is_no_feature(graph, tmp_path):
    table = written(graph, tmp_path / "a.csv", "--target", "ex:weight")
    assert table["label"].nunique() > 100 and not any("weight" in name for name in table)
    task = kgml.make_task(graph, target="ex:weight")
    kgml.write_features(graph, task, tmp_path / "a.arff", plain_names=True)
    assert np.array_equal(arff.loadarff(tmp_path / "a.arff")[0]["label"], table["label"])
