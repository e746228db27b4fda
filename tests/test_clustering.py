from collections import Counter

import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics import adjusted_rand_score

import kgml
from kgml._util.arrays import as_input
from kgml.clustering.methods import agglomerate
from kgml.export.model_file import read_model
from tests.graphs import EX
from tests.toy_tasks import rows_source

GROUPS = np.repeat([0, 1, 2], [50, 30, 20])
AGGLOMERATIVE = [("ward", "euclidean")] + [
    (linkage, distance)
    for linkage in ("complete", "average")
    for distance in ("euclidean", "manhattan", "cosine")
]


@pytest.fixture(scope="module")
def planted():
    random = np.random.default_rng(0)
    return rows_source(
        [
            {
                "home": f":town{group}",
                "age": round(random.normal(20 + 20 * group, 2), 1),
                "pay": round(random.normal([1e4, 9e4, 5e4][group], 2e3), 1),
                "pet": f":pet{random.integers(2)}" if random.random() < 0.1 else None,
            }
            for group in GROUPS
        ]
    )


@pytest.mark.parametrize(
    ("method", "distance"), [("em", "euclidean"), ("kmeans", "euclidean"), *AGGLOMERATIVE]
)
def test_planted_groups_are_found_and_described(planted, method, distance):
    found = kgml.cluster(*planted, 3, method, distance)
    assert found.labels == tuple(f"cluster {group + 1}" for group in GROUPS)
    assert (found.faithfulness, found.model.predictor.size) == (1, 2)
    assert "cluster 2: 30 entities" in str(found)
    assert "[30 of them and 0 others]" in str(found)


@pytest.mark.parametrize(("linkage", "distance"), AGGLOMERATIVE)
def test_agglomeration_is_scikit_learns(linkage, distance):
    points = np.random.default_rng(0).normal(size=(60, 4))
    expected = AgglomerativeClustering(5, metric=distance, linkage=linkage).fit_predict(points)
    found = agglomerate(as_input(csr_array(points)), 5, linkage, distance)
    assert adjusted_rand_score(found, expected) == 1


def test_ties_still_give_k_clusters():
    points = as_input(csr_array(np.vstack([np.eye(6), np.zeros(6)])))
    for k in range(2, 8):
        assert len(set(agglomerate(points, k, "complete", "cosine"))) == k


@pytest.mark.parametrize("as_links", [False, True])
def test_a_poisson_mixture_reads_counts_of_links_and_whole_numbers(as_links, caplog):
    counts = np.random.default_rng(0).poisson(np.array([1, 15, 60])[GROUPS])

    def value(row, count):
        return ", ".join(f":p{row}-{i}" for i in range(count)) or None if as_links else count

    rows = [
        {
            "wrote": value(row, count),
            "born": f'"{1900 + row % 7}"^^xsd:gYear',
            "height": row % 5 / 4,
        }
        for row, count in enumerate(counts)
    ]
    found = kgml.cluster(*rows_source(rows), 3, "poisson")
    assert found.labels == tuple(f"cluster {group + 1}" for group in GROUPS)
    assert caplog.messages[-1].endswith(
        ": ex:wrote. `FeatureSettings(exclude=...)` leaves one out."
    )


def test_the_description_is_a_model_as_faithful_as_it_says(tmp_path):
    random = np.random.default_rng(0)
    source, entities = rows_source(
        [{p: round(random.normal(), 2) for p in "abc"} for _ in range(200)]
    )
    found = kgml.cluster(source, entities, 4, "kmeans")
    found.model.save(tmp_path / "clusters.ttl")
    model = read_model(tmp_path / "clusters.ttl")
    agree = np.array(kgml.predict(model, source, entities).labels) == np.array(found.labels)
    assert 0.7 < found.faithfulness == pytest.approx(agree.mean())
    assert found.faithfulness < 1
    assert model.predictor.leaves <= 16
    sizes = [Counter(found.labels)[label] for label in model.labels]
    assert sizes == sorted(sizes, reverse=True)
    assert kgml.cluster(source, entities[::-1] * 2, 4, "kmeans").labels == found.labels


@pytest.mark.parametrize("method", ["em", "kmeans", "ward"])
def test_equal_entities_are_never_parted(method, caplog):
    found = kgml.cluster(*rows_source([{"home": f":town{i % 2}"} for i in range(6)]), 4, method)
    assert found.labels == ("cluster 1", "cluster 2") * 3
    assert found.faithfulness == 1
    assert "only 2 of the 4 clusters" in caplog.text


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": 1}, "at least 2"),
        ({"k": 101}, "101 clusters of 100"),
        ({"method": "k-means"}, "Did you mean kmeans"),
        ({"method": "ward", "distance": "cosine"}, "Use complete or average"),
        ({"method": "average", "distance": "cos"}, "no distance cos"),
        ({"method": "poisson"}, "needs counts"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_choices_are_refused(planted, options, message):
    with pytest.raises(kgml.KgmlError, match=message):
        kgml.cluster(*planted, **options)


def test_too_many_entities_and_entities_all_alike_are_refused():
    source, entities = rows_source([{"home": ":town"}] * 5)
    with pytest.raises(kgml.KgmlError, match="more than the 10,000"):
        kgml.cluster(source, [f"{EX}{i}" for i in range(10_001)], method="ward")
    with pytest.raises(kgml.KgmlError, match="No feature tells"):
        kgml.cluster(source, entities)


def test_a_rule_names_each_bound_once():
    ages = np.repeat([10, 40, 70, 100], [40, 20, 10, 5])
    found = kgml.cluster(*rows_source([{"age": age} for age in ages]), 4, "ward")
    assert str(found).endswith("cluster 4: 5 entities\n  ex:age >= 85  [5 of them and 0 others]")
