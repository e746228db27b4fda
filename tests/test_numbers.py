"""A number or a date as the target: the task, the learners and the jobs."""

import json
from datetime import date, timedelta
from statistics import median

import numpy as np
import pandas as pd
import pytest
import rdflib
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import cross_val_score

import kgml
from kgml.cli import main
from kgml.conditions.medians import Median
from kgml.features.extract import features_of
from kgml.rdf.amounts import DAY, MONTH, YEAR, amount_text, as_amounts, rounded
from kgml.rdf.literals import DATE, NUMBER
from kgml.rdf.paths import Step
from kgml.truth import truth_of
from kgml.truth.medians import medians_of
from tests.graphs import EX, HEADER, source_of

LIVES = kgml.example("lives")


def graph(says, size=120, extra=""):
    return source_of("\n".join([*(f":e{i} {says(i)} ." for i in range(size)), extra]))


def learned(source, learner="tree", target="ex:y", **choices):
    return kgml.learn(source, kgml.make_task(source, target=target, **choices), learner)


def towns(seed=0, size=200, shuffled=False, groups=20):
    """Each lies near the others of its region."""
    random = np.random.default_rng(seed)
    values = random.uniform(-50, 50, groups)[np.arange(size) % groups] + random.normal(size=size)
    values = random.permutation(values) if shuffled else values
    other, link = random.normal(size=size), random.integers(size, size=size)
    return [
        f":e{i} :y {values[i]:.3f} ; :region :r{i % groups} ; :x {other[i]:.2f} ;"
        f" :likes :e{link[i]} ."
        for i in range(size)
    ]


@pytest.mark.parametrize(
    ("says", "kind"),
    [
        (lambda i: f":y {i % 60}.5", kgml.NumberTask),
        (lambda i: f":y {i % 30}", kgml.NumberTask),
        (lambda i: f":y '{1900 + i % 15}'^^xsd:gYear", kgml.NumberTask),
        (lambda i: f":y '{i}.5'", kgml.NumberTask),
        (lambda i: f":y {i}.5" if i < 9 else ":x 1", kgml.NumberTask),
        (lambda i: f":y {i % 20}", kgml.Task),
        (lambda i: f":y {i % 10}.5", kgml.Task),
        (lambda i: f":y '{i % 30:05}'", kgml.Task),
    ],
)
def test_more_than_a_few_codes_are_a_number(says, kind):
    assert type(kgml.make_task(graph(says), target="ex:y")) is kind


def test_other_units_are_left_out_and_several_values_give_their_median():
    source = graph(lambda i: f":y '{i}'^^:metre", 30, ":e0 :y '8'^^:metre . :f :y '170'^^:cm .")
    task = kgml.make_task(source, target="ex:y")
    assert (len(task.entities), task.values[0], task.target.unit) == (30, 4, EX + "metre")
    assert "1 entity whose value is in ex:cm" in task.notes[0].fact


def test_labels_and_queries_give_numbers_on_request():
    source = graph(lambda i: f":y {i}", 3)
    days = {f"ex:e{i}": pd.Timestamp(2000 + i, 1, 1) for i in range(3)}
    assert kgml.make_task(source, labels=days, kind="number").values == (2000, 2001, 2002)
    query = "SELECT * { ?entity ex:y ?label }"
    assert kgml.make_task(source, query=query, kind="number").values == (0, 1, 2)
    with pytest.raises(kgml.KgmlError, match="No label is a number"):
        kgml.make_task(source, labels={"ex:e0": "tall"}, kind="number")
    with pytest.raises(kgml.KgmlError, match="does not go with a number"):
        kgml.make_task(source, target="ex:y", kind="number", top=2)


def test_every_day_comes_back_from_its_amount():
    days = [date(1999, 1, 1) + timedelta(i) for i in range(365)]
    amounts = as_amounts(np.array([float(f"{day:%Y%m%d}") for day in days]), DATE)
    assert [amount_text(each, DAY) for each in amounts] == [str(day) for day in days]
    assert np.array_equal(rounded(amounts + 0.001, DAY), amounts)
    assert [amount_text(-43.8, each) for each in (YEAR, MONTH)] == ["-0044", "-0044-03"]


def test_a_leaf_adds_an_offset_to_a_date_and_gives_a_date():
    source = graph(
        lambda i: (
            f":died '{1900 + i}-0{1 + i % 9}-15'^^xsd:date"
            + f" ; :y '{1828 + i}-0{1 + i % 9}-15'^^xsd:date" * (i > 0)
        )
    )
    model = learned(source)
    assert "→ its ex:died - 72 years" in model.to_text()
    row = kgml.predict(model, source, ["ex:e0"]).to_frame().iloc[0].tolist()
    assert row == [EX + "e0", *["1828-01-15"] * 3]


def test_a_spread_of_less_than_a_year_is_in_days():
    start = pd.date_range("1950-01-01", periods=60, freq="200D")
    table = pd.DataFrame({"a": start, "b": start + pd.to_timedelta(400 + np.arange(60) % 21, "D")})
    assert "(80%: -8 to +8 days;" in learned(table, target="b").to_text()


def test_an_entity_that_lacks_the_number_buys_no_split():
    source = graph(lambda i: f":y {i} ; :x {i + 100 + i % 2}", 80, ":odd :y 1 ; :z 0 .")
    assert learned(source).predictor.leaves == 1


def test_a_leaf_does_not_repeat_its_branchs_path_but_a_rule_does():
    model = learned(LIVES, target="lives:born")
    assert "→ the median of those (" in model.to_text()
    rules = kgml.rules(model)
    assert "then the median lives:born of its lives:spouse" in str(rules)
    first = rules.as_dicts()[0]
    assert first["premises"] == [{"condition": first["rule"], "holds": True}]


def test_a_condition_switches_between_two_formulas():
    random = np.random.default_rng(0)
    table = pd.DataFrame({name: random.normal(50, 10, 300) for name in "ab"})
    table["c"] = random.choice([*"uvw"], 300)
    table["y"] = np.where(table.c == "u", table.a, table.b + 5) + random.normal(size=300)
    tree = learned(table, target="y").predictor
    assert (tree.leaves, len(tree.medians)) == (2, 2)


def test_no_formula_mixes_units():
    source = graph(lambda i: f":y '{i + 500}'^^:metre ; :x '{i}'^^:foot")
    assert not learned(source).predictor.medians


def test_a_skewed_number_gets_a_factor_and_outliers_move_nothing():
    random = np.random.default_rng(0)
    area = np.exp(random.normal(5, 2, 300))
    people = np.round(70 * area * np.exp(random.normal(0, 0.2, 300))).astype(int)
    people[:6] *= 1000
    table = pd.DataFrame({"area": area, "people": people})
    model = learned(table, target="people")
    (formula,) = [each.formula for each in model.predictor.estimates]
    assert formula.times and 60 < formula.change.value < 75
    assert all(label.isdigit() for label in kgml.predict(model, table).labels)


def test_a_factor_claims_no_certainty_for_a_number_of_zero_or_less():
    source = graph(lambda i: f":x {1.05**i:.3f} ; :y {1.05**i * (60 + i * 7 % 20):.1f}")
    ((constant, formula),) = (model := learned(source)).predictor.estimates
    found = kgml.predict(
        model, source_of(":a :x 0 . :b :x -1 . :c :x 5 ."), ["ex:a", "ex:b", "ex:c"]
    )
    assert formula.times and found.values.tolist() == [k * formula.change.value for k in (0, -1, 5)]
    assert found.low[:2].tolist() == found.values[:2].tolist()
    assert found.high.tolist() == [constant.high, constant.high, 5 * formula.change.high]


@pytest.mark.parametrize(
    "again",
    [
        ". [] rdf:subject :e{i} ; rdf:predicate :y ; rdf:object {y}",
        "; :measured [ :value {y}e2 ]",
        "; :page :p{i} ; owl:sameAs :t{i} . :t{i} :y {y} ; :page :p{i}",
        "; :p :n{i} ; :self :e{i} . :n{i} :q :e{i}",
    ],
)
def test_no_formula_reads_the_own_value_by_a_detour(again):
    values = np.random.default_rng(0).normal(100, 20, 50).round(2)
    source = graph(lambda i: f":y {values[i]} " + again.format(i=i, y=values[i]), 50)
    table = features_of(source, kgml.make_task(source, target="ex:y"), None).table()
    assert not table.offered_medians().medians


def test_neighbours_values_count_and_the_entitys_own_never_does():
    lines = towns()
    model = learned(source_of("\n".join(lines)))
    assert "→ the median ex:y of the others that share its ex:region, or" in model.to_text()
    wild = ":e0 :y 1e6 ; :region :r0 ; :likes :e0 ."
    answers = [
        kgml.predict(model, source_of("\n".join([own, *lines[1:]])), ["ex:e0"]).values
        for own in (lines[0], wild)
    ]
    assert answers[0] == answers[1]


def test_a_copy_in_another_unit_is_dropped():
    source = graph(lambda i: f":y {1.5 + i / 200} ; :cm {150 + i / 2}")
    model = learned(source)
    assert model.predictor.leaves == 1 and "dropped ex:cm" in model.run.notes[0].fact


def test_the_table_holds_what_prediction_reads_with_held_out_values_hidden():
    extra = ":e1 :y 0, 7.5, 'n/a' . :e2 :y '3'^^:foot . :e3 :region :r4 ; :x 0 ."
    source = source_of("\n".join([*towns(size=120, groups=12), extra]))
    task = kgml.make_task(source, target="ex:y")
    hidden = task.entities[::7]
    table = features_of(source, task, None).table(hidden)
    medians = table.offered_medians().medians
    assert any(each.others for each in medians)
    found = medians_of(medians, source, task.entities, hidden)
    assert np.array_equal(table.numbers(medians), found, equal_nan=True)
    conditions = [*map(table.columns.condition, table.binned()), *(m.reached for m in medians)]
    assert any("for at least half" in kgml.Model(task.target, None).describe(c) for c in conditions)
    assert (table.truth(conditions) != truth_of(conditions, source, task.entities, hidden)).nnz == 0


def test_a_median_counts_each_holders_different_amounts():
    source = source_of(":a :p :b, :c, :d . :b :y 1, 1.0, 9 . :c :y 1, 'x' . :d :y 4 . :e :p :f .")
    path = Step(EX + "p"), Step(EX + "y")
    found = medians_of([Median(path, NUMBER)], source, [EX + "a", EX + "e"])[:, 0]
    assert found[0] == median([1, 9, 1, 4]) and np.isnan(found[1])


def test_shuffled_values_give_one_leaf():
    sources = (source_of("\n".join(towns(i, 120, True, 4 + i))) for i in range(30))
    assert sum(learned(source).predictor.leaves > 1 for source in sources) <= 2


@pytest.mark.parametrize("learner", ["tree", kgml.RandomForest(trees=12), "linear"])
def test_intervals_cover_four_in_five_new_values(learner):
    random = np.random.default_rng(1)
    table = pd.DataFrame({"x": random.uniform(0, 10, 2500), "c": random.choice([*"abc"], 2500)})
    table["y"] = 3 * table.x + 20 * (table.c == "a") + random.normal(0, 1 + table.x / 3)
    found = kgml.predict(learned(table[:500], learner, "y"), table[500:].drop(columns="y"))
    true = table.y[500:].to_numpy()
    assert 0.75 <= np.mean((found.low <= true) & (true <= found.high)) <= 0.85
    assert np.abs(found.values - true).mean() < 3


def test_linear_is_scikit_learns():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(200, 3)), columns=[*"abc"])
    table["y"] = table.a - 2 * table.b + random.normal(size=200)
    theirs = LinearRegression().fit(table[[*"abc"]], table.y).predict(table[[*"abc"]])
    assert np.allclose(kgml.predict(learned(table, "linear", "y"), table).values, theirs)


def test_linear_gives_near_copies_no_weights_that_cancel():
    random = np.random.default_rng(2)
    table = pd.DataFrame({"a": random.normal(size=200)})
    table["b"], table["y"] = (
        table.a + random.normal(0, 1e-3, 200),
        table.a + random.normal(size=200),
    )
    assert len(learned(table, "linear", "y").predictor.slopes) == 1


def test_learners_of_labels_are_refused_and_the_reverse():
    with pytest.raises(kgml.KgmlError, match="bayes can't predict a number"):
        learned(LIVES, "bayes", "lives:born")
    with pytest.raises(kgml.KgmlError, match="linear predicts numbers"):
        learned(kgml.example("zoo"), "linear", "zoo:kind")


@pytest.mark.parametrize("values", [[5], [5, 5, 5], [0] * 29 + [9], [1e-30, 1e30] * 15])
@pytest.mark.parametrize("learner", ["tree", kgml.RandomForest(trees=2), "linear"])
def test_odd_values_give_finite_answers(values, learner):
    source = graph(lambda i: f":y {values[i]} ; :x {i % 7}", len(values))
    found = kgml.predict(learned(source, learner, kind="number"), source, ["ex:e0"])
    assert np.isfinite(found.unrounded).all() and found.low <= found.values <= found.high


def test_held_out_triples_are_scored_and_hidden_from_everyone(tmp_path):
    pairs = [f":a{i} :y {i} ; :with :b{i} . :b{i} :y {i}.5 ; :with :a{i} ." for i in range(40)]
    source = source_of("\n".join(pairs))
    (test := tmp_path / "test.ttl").write_text(HEADER + ":a0 :y 0 . :b0 :y 0.5 . :a1 :y 1 .")
    found = kgml.evaluate(source, kgml.make_task(source, target="ex:y"), test=test)
    errors = np.abs(found["tree"].predicted - found["tree"].true)
    assert list(found) == ["tree", "median"] and found.trained_on == 77
    assert errors[1] <= 1 and min(errors[[0, 2]]) > 5
    assert found["tree"].mae == errors.mean()


def test_folds_grids_and_the_report():
    task = kgml.make_task(LIVES, target="lives:born")
    found = kgml.evaluate(LIVES, task, folds=3, grid={"max_leaves": [1, 8]})
    assert found["tree"].chosen == ({"max_leaves": 8},) * 3
    assert found["tree"].r2 > 0.8 > 0.1 > found["median"].r2
    page = kgml.evaluation_report(found, LIVES, task, "tree")
    assert "Predicted against true" in page and page.count("<circle") == len(task.entities)


def test_complete_fills_the_gaps_with_typed_literals(tmp_path):
    found = kgml.complete(LIVES, "lives:born")
    assert [each.subject.rpartition("#")[2] for each in found] == ["p53", "p8", "p97"]
    found.save(tmp_path / "new.nt")
    saved = rdflib.Graph().parse(tmp_path / "new.nt")
    assert set(found.to_graph()) <= set(saved)
    assert {value.datatype for _, _, value in found.to_graph()} == {rdflib.XSD.gYear}
    assert "lives:p53 lives:died" in repr(kgml.explain(found)[0])
    assert "Predicted against true" in kgml.completion_report(found)


def test_a_reason_starts_with_what_the_answer_is():
    found = kgml.complete(LIVES, "lives:born")
    assert found.suggestions[2].reason.startswith(
        "the usual value, since it lacks its lives:died and it lacks the median lives:born of its"
    )
    lines = str(kgml.explain(found)[1]).splitlines()
    assert (
        lines[1].startswith("  the median lives:born") and lines[-1] == "  it lacks its lives:died"
    )


def test_complete_gives_no_date_of_death_to_those_born_lately():
    source = graph(
        lambda i: (
            f"a :Person ; :born '{1850 + i}'^^xsd:gYear"
            + f" ; :y '{1920 + i + i * 7 % 11}'^^xsd:gYear" * (i < 90 and i % 30 != 5)
        ),
        150,
    )
    assert [each.subject for each in kgml.complete(source, "ex:y")] == [
        f"{EX}e{i}" for i in (35, 5, 65)
    ]


def test_complete_leaves_out_those_to_whom_it_does_not_apply():
    rivers = [f":river{i} :region :r1 ; :flowsInto :sea ." for i in range(20)]
    source = source_of("\n".join([*towns(), *rivers, ":new :region :r1 ; :x 0 ."]))
    assert [each.subject for each in kgml.complete(source, "ex:y")] == [EX + "new"]


def test_complete_leaves_out_those_that_share_only_a_stray_link(caplog):
    """No one trait rules the topics out: each has a link that towns have too."""
    links = ["seeAlso", "type", "field"]
    placed = [f":e{i} :in :r{i % 9} ; :zone :z ; :{links[i % 3]} :t ." for i in range(100)]
    placed += [f":e{i} :y {i}.5 ; :long {i % 7} ." for i in range(90)]
    topics = [f":topic{i} :{links[i % 3]} :t ." for i in range(45)]
    found = kgml.complete(source_of("\n".join(placed + topics)), "ex:y")
    # The last ten towns lack :long too, which goes missing together with :y.
    assert [each.subject for each in found] == [f"{EX}e{i}" for i in range(90, 100)]
    assert "Left out 45 entities unlike those that have ex:y" in caplog.text


def test_complete_leaves_out_those_of_a_kind_that_has_the_number_only_by_mistake():
    people = [f":e{i} :began {1950 + i % 40} ." for i in range(203)]
    people += [f":e{i} :y {1930 + i % 40}.5 ." for i in range(200)]
    films = [f":film{i} :minutes {90 + i} ." for i in range(100)]
    # Among those that began, a film has the number about as often as a person does.
    films += [f":film{i} :began 1990 ." for i in range(8)]
    films += [f":film{i} :y 1970.5 ." for i in range(6)]
    # One stray link does not outweigh two that people have.
    people += [":e200 :minutes 5 .", *(f":e{i} :height 1.{i % 9} ." for i in range(0, 201, 2))]
    found = kgml.complete(source_of("\n".join(people + films)), "ex:y")
    assert [each.subject for each in found] == [f"{EX}e{i}" for i in range(200, 203)]


def test_a_reason_leaves_out_the_thresholds_that_a_tighter_one_implies():
    source = graph(lambda i: f":x {i} ; :y {[0, 900, 300, 700, 100][i // 40] + i % 7}.5", 200)
    reasons = [each.reason for each in kgml.audit(source, model=learned(source, "tree"))]
    why = {reason.partition("since ")[2] for reason in reasons}
    assert why == {"not (ex:x >= 40)", *(f"ex:x >= {least}" for least in (40, 80, 120, 160))}


@pytest.mark.parametrize("learner", ["tree", "linear"])
def test_an_answer_is_never_below_what_its_datatype_allows(learner):
    source = graph(
        lambda i: f":x {i + 50} ; :y '{i + i % 3}'^^xsd:nonNegativeInteger", 60, ":new :x 2 ."
    )
    model = learned(source, learner)
    found = kgml.predict(model, source, ["ex:new"])
    assert found.unrounded.max() < 0 == found.values[0] == found.low[0] == found.high[0]
    assert kgml.verify(model, source, ["ex:new"], ["sparql"]).agrees
    (zero,) = kgml.audit(source, model=model, labels={"ex:new": 0})
    assert zero.probability == 1 and zero.reason.startswith("expected 0 (80%: 0 to 0)")


def test_linear_gives_no_outlier_a_condition_of_its_own():
    random = np.random.default_rng(0)
    values = np.arange(120) + random.normal(size=120) + 60 * (np.arange(120) % 40 == 7)
    source = graph(lambda i: f":x {i} ; :y {values[i]:.2f} ; :tag :t{i // 2}, :u{i % 40}")
    linear = learned(source, "linear").predictor
    assert linear.conditions == (linear.slopes[0].median.reached,)
    assert abs(linear.slopes[0].weight - 1) < 0.01


def test_one_wrong_value_does_not_widen_a_small_leafs_interval():
    heights = [1.5, 1.55, 1.6, 1.65, 1.7, 1.75, 170, *np.linspace(10, 12, 30)]
    source = graph(lambda i: f":y {heights[i]:.2f} ; :kind :k{i < 7}", len(heights))
    found = kgml.predict(learned(source), source, ["ex:e0"])
    assert 1.3 < found.low[0] <= 1.5 and 1.75 <= found.high[0] < 2.5


def test_audit_finds_centimetres_among_metres():
    more = source_of("<http://example.org/lives#p1> <http://example.org/lives#height> '6'^^:foot .")
    first, second, third = kgml.audit([LIVES, more], "lives:height").first(3)
    assert first.subject.endswith("p31") and "100 times too great" in first.reason
    assert "it is in ex:foot" in second.reason and third.probability > 0.005


def test_audit_judges_a_value_alike_alone_and_among_others():
    source = graph(lambda i: f":kind :k{i < 12} ; :y {1.5 if i < 12 else 100.5 + i * 37 % 90}", 50)
    model, given = learned(source), {"ex:e0": 1.6, "ex:e20": 120, "ex:e21": 130}
    (alone,) = kgml.audit(source, model=model, labels={"ex:e0": 1.6})
    assert alone in list(kgml.audit(source, model=model, labels=given))


def test_the_estimator_works_in_scikit_learn(tmp_path):
    task = kgml.make_task(LIVES, target="lives:born")
    regressor = kgml.GraphRegressor(LIVES, target="lives:born")
    x, y = list(task.entities), list(task.values)
    assert not any(m.others for m in regressor.fit(x, y).model_.predictor.medians)
    assert "its lives:died -" in str(regressor)
    regressor.save(tmp_path / "years.ttl")
    loaded = kgml.load_model(tmp_path / "years.ttl", LIVES)
    assert loaded.predict(x).tolist() == regressor.predict(x).tolist()
    assert cross_val_score(regressor.set_params(keep=["lives:born"]), x, y, cv=3).min() > 0.3
    days = np.array([f"{year:.0f}-06-01" for year in y], "datetime64[D]")
    assert regressor.fit(x, days).predict_interval(x[:2]).dtype == days.dtype
    regressor.save(tmp_path / "born.ttl")
    loaded = kgml.load_model(tmp_path / "born.ttl", LIVES)
    assert np.array_equal(loaded.predict(x), regressor.predict(x))


def test_the_command_line(tmp_path, capsys):
    model, snapshot, task = (
        tmp_path / "born.ttl",
        tmp_path / "pulled.nt",
        ["--target", "lives:born"],
    )

    def said(*words):
        assert not main(list(map(str, words)))
        return capsys.readouterr().out

    text = said("learn", LIVES, *task, "-o", model, "--report", tmp_path / "report.html")
    assert "for the date lives:born" in text.splitlines()[0]
    said("pull", LIVES, *task, "-o", snapshot)
    assert said("learn", snapshot, *task) == text
    with pytest.raises(kgml.KgmlError, match="A snapshot has only the entities that have"):
        kgml.complete(snapshot, model=model)
    table = said("predict", model, LIVES, "--class", "lives:Man", "--explain", "--least-certain")
    assert table.startswith("entity\tvalue\tlow\thigh\n")
    assert "kgml:low" in said("predict", model, LIVES, "--class", "lives:Man", "--to", "turtle")
    scores = json.loads(said("evaluate", LIVES, *task, "--folds", "2", "--json").splitlines()[0])
    assert scores.keys() >= {"mae", "rmse", "r2", "leaves", "conditions"}
    assert "then its lives:died - " in said("rules", model)
    assert len(said("complete", LIVES, "--model", model).splitlines()) == 4
    assert "expected" in said("audit", LIVES, "--model", model, "--first", "1", "--explain")
    assert all(
        "lives:died" in said("export", model, "--to", to) for to in ("dot", "svg", "manchester")
    )
