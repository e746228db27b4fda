"""A model checks data before it answers: it reads it rightly, or refuses and names the cause."""

import re
from dataclasses import replace
from functools import cache

import pandas as pd
import pytest

import kgml
from kgml.messages import KgmlError
from kgml.rdf.graph import Graph
from kgml.sources.fit.respelling import Respelling
from tests.engines import ntriples
from tests.graphs import EX, HEADER, source_of
from tests.servers import oxigraph

SCHEMA = "http://schema.org/"
SIZE = 40


def label(i):
    return "yes" if i % 2 and i % 8 > 3 else "no"


def loans(s=SCHEMA, income="{}", own='"own"', rent='"rent"', name="e", labelled=True):
    """Those repay who own their home and earn well."""
    return "\n".join(
        f":{name}{i} a <{s}Person> ; <{s}housing> {own if i % 2 else rent} ;"
        f" <{s}netIncome> {income.format(10 + i if i % 8 < 4 else 1000 + i)}"
        + f' ; :repaid "{label(i)}"' * labelled
        + " ."
        for i in range(SIZE)
    )


ENTITIES, RIGHT = [f"{EX}e{i}" for i in range(SIZE)], list(map(label, range(SIZE)))


@cache
def trained(turtle=None):
    source = source_of(turtle or loans())
    task = kgml.make_task(source, target="ex:repaid", of_class=f"<{SCHEMA}Person>")
    return kgml.learn(source, task, "id3")


PLAIN = {
    "https": {"s": "https://schema.org/"},
    "www and #": {"s": "http://www.schema.org#"},
    "strings": {"income": '"{}"'},
    "tagged and padded": {"income": '" {} "@en'},
    "ill-typed": {"income": '"{}.5"^^xsd:integer'},
    "misspelt datatype": {"income": '"{}"^^<https://www.w3.org/2001/XMLSchema#integer>'},
    "schema.org's datatype": {"income": '"{}"^^<http://schema.org/Number>'},
    "case": {"own": '"Own"', "rent": '"RENT"'},
    "spaces": {"own": '"own\xa0"', "rent": '" rent"'},
    "language": {"own": '"own"@en', "rent": '"rent"@en'},
    "IRIs": {"own": ":Own", "rent": ":Rent"},
    "all at once": {"s": "https://schema.org/", "income": '"{}"', "own": '"Own"', "rent": '"Rent"'},
}
UNCLEAR = {
    r"http://other.org/\w+ in its place": {"s": "http://other.org/"},
    'as numbers, and 40 of its 40 .* "10 EUR"': {"income": '"{} EUR"'},
    "as numbers.*:euro": {"income": '"{}"^^:euro'},
    "as numbers, and 40": {"income": "[ :value {} ]"},
    'was "own", "rent".* "O", "R"': {"own": '"O"', "rent": '"R"'},
    'was "own", "rent".* "rented"': {"rent": '"rented"'},
}


@pytest.mark.parametrize("spelling", PLAIN.values(), ids=PLAIN)
def test_what_plainly_means_the_same_is_read_so(spelling, tmp_path):
    trained().save(tmp_path / "m.ttl")
    new = source_of(loans(**spelling, labelled=False))
    for model in tmp_path / "m.ttl", replace(trained(), seen=None):
        found = kgml.predict(model, new)
        assert dict(zip(found.entities, found.labels, strict=True)) == dict(
            zip(ENTITIES, RIGHT, strict=True)
        )
    features = kgml.GraphFeatures(source_of(loans()), target="ex:repaid", numeric=True)
    expected = features.fit_transform(ENTITIES).toarray()
    assert (features.set_params(source=new).transform(ENTITIES).toarray() // 1 == expected).all()


@pytest.mark.parametrize("spelling", PLAIN.values(), ids=PLAIN)
def test_a_test_set_is_read_as_the_training_set(spelling):
    source = source_of(loans() + loans(**spelling, name="t", labelled=False))
    task = kgml.make_task(source, target="ex:repaid")
    test = {f"{EX}t{i}": label(i) for i in range(SIZE)}
    assert kgml.evaluate(source, task, "id3", test=test)["id3"].accuracy == 1
    assert kgml.predict(trained(), source, list(test)).labels == RIGHT


@pytest.mark.parametrize(("cause", "spelling"), UNCLEAR.items())
def test_what_does_not_is_refused_by_every_job(cause, spelling):
    new, model = source_of(loans(**spelling)), trained()
    features = kgml.GraphFeatures(source_of(loans()), target="ex:repaid").fit(ENTITIES)
    for job in (
        lambda: kgml.predict(model, new, ENTITIES),
        lambda: kgml.verify(model, new, ENTITIES, "sparql"),
        lambda: kgml.audit(new, model=model),
        lambda: model.to_owl(source=new),
        lambda: features.set_params(source=new).transform(ENTITIES),
    ):
        with pytest.raises(KgmlError, match=cause):
            job()


def test_a_value_is_respelled_though_its_node_was_too():
    graph = Graph([("a", "p", "https://e.org/Red"), ("b", "p", '"blue"')])
    nodes, values = {"https://e.org/Red": "http://e.org/Red"}, {"http://e.org/Red": '"red"'}
    changed = Respelling(nodes=nodes, values={"p": values}).applied_to(graph)
    assert set(changed) == {("a", "p", '"red"'), ("b", "p", '"blue"')}


def test_look_alikes_that_training_had_stay_apart(caplog):
    both = loans(rent='"Own"')
    assert kgml.predict(trained(both), source_of(both), ENTITIES).labels == RIGHT
    kgml.learn(source_of(both), kgml.make_task(source_of(both), target="ex:repaid"), "id3")
    assert re.search('"own" beside "Own"|"Own" beside "own"', caplog.text)
    only_one = source_of(f':x <{SCHEMA}housing> "Own" ; <{SCHEMA}netIncome> 5000 .')
    assert kgml.predict(trained(both), only_one, ["ex:x"]).labels == ["no"]


def test_a_table_serves_a_graphs_model_and_a_graph_a_tables(tmp_path):
    rows = [("own" if i % 2 else "rent", 10 + i if i % 8 < 4 else 1000 + i) for i in range(SIZE)]
    table = pd.DataFrame(rows, columns=["Housing", "net income"])
    assert kgml.predict(trained(), table).labels == RIGHT
    of_iris = trained(loans(own=":own", rent=":rent"))
    assert kgml.predict(of_iris, table).labels == RIGHT
    with pytest.raises(KgmlError, match=r"lacks columns .* netIncome"):
        kgml.predict(trained(), table.rename(columns={"net income": "pay"}))

    table["repaid"] = RIGHT
    task = kgml.make_task(table, target="repaid")
    model = kgml.learn(table, task, "id3")
    assert kgml.predict(model, source_of(loans(own=":own", rent=":rent")), ENTITIES).labels == RIGHT
    test = table.assign(Housing=table["Housing"].str.title())
    assert kgml.predict(model, test).labels == RIGHT
    assert kgml.evaluate(table, task, "id3", test=test)["id3"].accuracy == 1


def test_a_small_graph_may_lack_predicates_and_an_unrelated_one_may_not(caplog):
    small = source_of(f':x <{SCHEMA}housing> "own" . :y <{SCHEMA}netIncome> "n/a" .')
    assert kgml.predict(trained(), small, ["ex:x"]).labels == ["no"]
    assert '1 of its 1 value in rdflib.Graph can\'t be read so: "n/a"' in caplog.text
    kgml.predict(trained(), source_of(f':x <{SCHEMA}housing> "own" .'), ["ex:x"])
    assert "tests schema:netIncome, which rdflib.Graph lacks" in caplog.text
    with pytest.raises(KgmlError, match=r"none of the predicates .* schema:housing"):
        kgml.predict(trained(), source_of(":x :colour :red ."), ["ex:x"])


def test_a_declared_inverse_states_the_same_link():
    declared = ":hasPart owl:inverseOf :partOf ."
    lines = (f':m{i} :kind "{i % 2}" {f"; :hasPart :w{i}" * (i % 2)} .' for i in range(20))
    source = source_of(declared + "".join(lines))
    model = kgml.learn(source, kgml.make_task(source, target="ex:kind"))
    new = source_of(declared + ":w :partOf :a . :b :hasPart :v . :c :name 1 .")
    assert kgml.predict(model, new, ["ex:a", "ex:b", "ex:c"]).labels == ["1", "1", "0"]


def test_classes_are_joined_to_an_ontology_that_spells_them_otherwise():
    ontology = "".join(f"<{SCHEMA}K{i}> rdfs:subClassOf <{SCHEMA}Top{i % 2}> ." for i in range(20))
    data = "".join(f':e{i} a <{SCHEMA}K{i}> ; :kind "{i % 2}" .' for i in range(20))
    source = source_of(ontology + data)
    model = kgml.learn(source, kgml.make_task(source, target="ex:kind"))
    new = source_of(ontology + data.replace("http:", "https:"))
    assert kgml.predict(model, new, ENTITIES[:20]).labels == ["0", "1"] * 10


def towns(said=":t{t} :country :{c} .", lives=":town :t{t}"):
    """Those in Swedish towns are of kind 1."""
    lines = (f':e{{i}} :kind "{{k}}" ; :age 5 ; {lives} . {said}' for _ in range(SIZE))
    return "".join(
        line.format(i=i, k=i % 2, t=i, c="SE" if i % 2 else "NO") for i, line in enumerate(lines)
    )


UNDER = {"said": ":t{t} skos:broader :{c} ."}
CLASSES = {"said": "", "lives": "a :Person , :{c}"}


def tree_of(turtle):
    source = source_of(turtle)
    return kgml.learn(source, kgml.make_task(source, target="ex:kind"))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({}, {"said": "<https://example.org/t{t}> :country :{c} ."}),
        ({}, {"said": ":t{t} :country <http://example.org/{c}/> ."}),
        ({}, {"said": ":t{t} :country :Q{k} . :Q{k} owl:sameAs :{c} ."}),
        (CLASSES, {"said": ":{c} owl:equivalentClass :K{k} .", "lives": "a :K{k}"}),
    ],
)
def test_paths_and_values_are_joined_where_the_meaning_is_plain(old, new):
    found = kgml.predict(tree_of(towns(**old)), source_of(towns(**new)), ENTITIES)
    assert found.labels == ["0", "1"] * (SIZE // 2)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ({}, {"said": ""}, "no triple has ex:country"),
        ({}, {"said": ":{c} :country :t{t} ."}, "nothing that ex:town leads to has ex:country"),
        ({}, {"said": ":t{t} :country :Q{k} ."}, "is ex:Q0, ex:Q1, where training had ex:NO"),
        (UNDER, {"said": ":a skos:broader :b ."}, "ex:town leads to has skos:broader"),
        (CLASSES, {"said": "", "lives": "a :Person , :K{k}"}, "rdf:type is ex:K0, ex:K1"),
    ],
)
def test_a_graph_in_which_no_condition_can_be_true_is_refused(old, new, cause):
    with pytest.raises(KgmlError, match=f"same answer.*{cause}"):
        kgml.predict(tree_of(towns(**old)), source_of(towns(**new)), ENTITIES)


@pytest.mark.parametrize("shape", [{}, UNDER, CLASSES])
@pytest.mark.parametrize("kind", [0, 1])
def test_a_graph_of_one_label_is_answered(shape, kind):
    alike = towns(**shape).replace(*((":SE", ":NO"), (":NO", ":SE"))[kind])
    found = kgml.predict(tree_of(towns(**shape)), source_of(alike), ENTITIES)
    assert set(found.labels) == {str(kind)}


@pytest.mark.parametrize(
    ("marked", "plain"),
    [
        (":award :a{i}", ":pet :p"),
        (":award :Nobel", ":pet :p"),
        (":pet :p{i} . :p{i} :award :Best", ":pet :p{i} . :p{i} :pet :p"),
    ],
)
def test_a_graph_that_honestly_has_no_tested_path_is_answered(marked, plain, tmp_path):
    def graph(kinds):
        lines = (f':e{{i}} :kind "{k}" ; :pet :p ; {(plain, marked)[k]} .' for k in kinds)
        return "".join(line.format(i=i) for i, line in enumerate(lines))

    tree_of(graph([0, 1] * 20)).save(model := tmp_path / "m.ttl")
    assert set(kgml.predict(model, source_of(graph([1] * SIZE)), ENTITIES).labels) == {"1"}
    assert set(kgml.predict(model, source_of(graph([0] * SIZE)), ENTITIES).labels) == {"0"}
    with pytest.raises(KgmlError, match="none of the predicates"):
        kgml.predict(model, source_of("".join(f"<{e}> <urn:x:y> 1 ." for e in ENTITIES)), ENTITIES)


def test_new_values_beside_a_known_one_are_answered():
    def graph(*countries):
        own = (countries[i % len(countries)] for i in range(SIZE))
        return "".join(f':e{i} :in :{c} ; :kind "{c == "SE"}" .' for i, c in enumerate(own))

    found = kgml.predict(
        tree_of(graph("SE", "NO", "DK")), source_of(graph("NO", "FI", "IS")), ENTITIES
    )
    assert set(found.labels) == {"False"}


@pytest.mark.parametrize("form", ['"m{}"', ":m{}"])
def test_a_few_new_values_after_many_known_ones_are_answered(form):
    def graph(months):
        lines = (f':e{i} :in {form.format(m)} ; :kind "{m == 0}" .' for i, m in enumerate(months))
        return "".join(lines)

    model = tree_of(graph([*range(10), 0] * 6))
    assert model.predictor.conditions
    assert set(kgml.predict(model, source_of(graph([10, 11] * 20)), ENTITIES).labels) == {"False"}


def test_large_numbers_are_answered_and_marks_between_thousands_refused(caplog):
    large = kgml.predict(trained(), source_of(loans(income="{}0000")), ENTITIES)
    assert large.labels == ["no", "yes"] * (SIZE // 2)
    assert "most numbers of schema:netIncome were from 12 to 1,037" in caplog.text
    model = trained(loans(income="{}000").replace(" 10", " 1"))
    with pytest.raises(KgmlError, match=r"Write 52000 for 52\.000"):
        kgml.predict(model, source_of(loans(income='"{}.000"').replace('"10', '"1')), ENTITIES)


def test_wikidatas_instance_of_gives_classes():
    def graph(typed, above="rdfs:subClassOf", name="K"):
        ontology = "".join(f":{name}{i} {above} :{name}Top{i % 2} ." for i in range(SIZE))
        return ontology + "".join(
            f':e{i} {typed} :{name}{i} ; :kind "{i % 2}" .' for i in range(SIZE)
        )

    wikidatas = [f"<http://www.wikidata.org/prop/direct/{p}>" for p in ("P31", "P279")]
    for old, new in (["a"], wikidatas), (wikidatas, ["a"]):
        model = tree_of(graph(*old))
        assert kgml.predict(model, source_of(graph(*new)), ENTITIES).labels == ["0", "1"] * 20
        with pytest.raises(KgmlError, match=r"ex:Q0, .* in its place"):
            kgml.predict(model, source_of(graph(*new, name="Q")), ENTITIES)


def test_large_numbers_that_have_commas_are_not_taken_as_missing():
    with pytest.raises(KgmlError, match=r'12 of its 40 .* "1,004"'):
        kgml.predict(trained(), source_of(re.sub(r" 1(0[01]\d|02[0-3])", r' "1,\1"', loans())))


def test_an_endpoint_that_is_spelled_otherwise_is_refused(tmp_path, caplog):
    secure = loans(s="https://schema.org/", name="s")
    (tmp_path / "g.ttl").write_text(HEADER + loans(own='"Own"', rent='"Rent"') + secure)
    with oxigraph([tmp_path / "g.ttl"]) as url:
        with pytest.raises(KgmlError, match=r'"(Own|Rent)" for "(own|rent)"'):
            kgml.predict(trained(), url, ENTITIES)
        kgml.open_source(url, source_of(":e1 :age 5 ."))
        assert "shares no node" not in caplog.text
        kgml.open_source(url, source_of("<https://example.org/e1> :age 5 ."))
        assert "shares no node with the files" in caplog.text
        with pytest.raises(KgmlError, match=r"https://schema.org/housing for http:"):
            kgml.predict(trained(), url, [f"{EX}s{i}" for i in range(SIZE)])


def test_a_snapshot_that_is_too_shallow_gives_no_zeros(tmp_path):
    source = source_of(loans() + "".join(f":e{i} :in [ :zone :z{i % 2} ] ." for i in range(SIZE)))
    task = kgml.make_task(source, target="ex:repaid")
    kgml.pull(source, task, kgml.FeatureSettings(depth=1), tmp_path / "s.nt")
    source = source_of(loans() + "".join(f":e{i} :in [ :zone :z{i % 3} ] ." for i in range(SIZE)))
    features = kgml.GraphFeatures(source, target="ex:repaid").fit(ENTITIES)
    with pytest.raises(KgmlError, match="not pulled with the path"):
        features.set_params(source=tmp_path / "s.nt").transform(ENTITIES)


def test_values_are_given_in_the_graphs_own_spelling(tmp_path):
    books = kgml.example("books")
    model = kgml.learn(books, kgml.make_task(books, target="books:genre", kind="values"))
    (secure := tmp_path / "b.ttl").write_text(books.read_text().replace("http://ex", "https://ex"))

    def triples(found):
        return [(each.subject, each.predicate, each.object) for each in found]

    expected = triples(kgml.complete(books, model=model).suggestions)
    assert expected
    assert triples(kgml.complete(secure, model=model).suggestions) == [
        tuple(iri.replace("http:", "https:") for iri in triple) for triple in expected
    ]
    test = tmp_path / "test.nt"
    rows = sorted(t for t in kgml.open_source(books).graph if t[1].endswith("genre"))[::9]
    task, scores = kgml.make_task(books, target="books:genre", kind="values"), []
    for scheme in "http:", "https:":
        test.write_text(ntriples(rows).replace("http:", scheme))
        scores.append(kgml.evaluate(books, task, test=test).as_dicts()[0]["mrr"])
    assert scores[0] == scores[1] > 0
    assert len(kgml.audit(secure, model=model)) == len(kgml.audit(books, model=model))
    assert len(kgml.predict(model, secure).labels) == len(kgml.predict(model, books).labels)


def test_a_model_of_values_reads_two_spellings_and_a_declared_inverse(tmp_path):
    def shelf(link):
        return source_of(
            ":wrote owl:inverseOf :author ."
            + "".join(
                link(i).format(f":b{i}", f":a{i // 4}") + f":b{i} :genre :g{i // 4} ." * (i % 8 > 0)
                for i in range(240)
            )
        )

    def triples(source):
        found = kgml.complete(source, model=tmp_path / "m.ttl").suggestions
        return {(each.subject, each.object) for each in found}

    source = shelf(lambda i: "{} :author {} .")
    task = kgml.make_task(source, target="ex:genre", kind="values")
    kgml.learn(source, task).save(tmp_path / "m.ttl")
    assert (expected := triples(source))
    for other in "{} <https://example.org/author> {} .", "{1} :wrote {0} .":
        assert (
            triples(shelf(lambda i, other=other: other if i % 3 else "{} :author {} .")) == expected
        )


def test_sources_that_share_no_node_are_named(tmp_path, caplog):
    files = {
        "data": ":a :p :b ; a owl:Thing .",
        "ontology": ":p a owl:ObjectProperty .",
        "more": "<https://example.org/a> :q 1 ; a owl:Thing .",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(HEADER + text)
    kgml.open_source(tmp_path / "data", tmp_path / "ontology")
    assert not caplog.text
    kgml.open_source([tmp_path / name for name in files])
    assert "more shares no node with the other sources" in caplog.text
    assert f"https://example.org/a where another has {EX}a" in caplog.text
    kgml.open_source(source_of(":a a :C ."), source_of("<https://example.org/a> a :C ."))
    assert "where another source has" in caplog.text


@pytest.mark.parametrize(
    ("said", "why"),
    [(":name 'n{0}'", "no condition tells the entities apart"), (":p :v{1}", "than chance would")],
)
def test_a_tree_of_one_leaf_says_why(said, why):
    lines = (f':e{i} :kind "{i % 2}" ; {said.format(i, i % 5)} .' for i in range(SIZE))
    source = source_of("".join(lines))
    assert why in kgml.learn(source, kgml.make_task(source, target="ex:kind")).run.notes[-1]


def people(s=SCHEMA, born="{}", name="e"):
    """Each is born 30 years after a parent."""
    return "".join(
        f":{name}{i} a :Person ; <{s}parent> :p{name}{i} ; :born {1930 + 7 * i % 60} ."
        f" :p{name}{i} <{s}birthYear> {born.format(1900 + 7 * i % 60)} ."
        for i in range(60)
    )


def test_a_model_of_a_number_checks_data_too(tmp_path):
    source = source_of(people())
    task = kgml.make_task(source, target="ex:born")
    kgml.learn(source, task).save(model := tmp_path / "m.ttl")
    right = [1930 + 7 * i % 60 for i in range(SIZE)]
    for born in '"{}"', '"{}"^^xsd:gYear':
        new = source_of(people("https://schema.org/", born))
        assert kgml.predict(model, new, ENTITIES).values.tolist() == right
    with pytest.raises(KgmlError, match="as numbers, and 60 of its 60"):
        kgml.predict(model, source_of(people(born='"c. {}"')), ENTITIES)

    noise = source_of("".join(f":e{i} :born {i} ." for i in range(60)))
    assert "one leaf" in kgml.learn(noise, kgml.make_task(noise, target="ex:born")).run.notes[-1]

    both = source_of(people() + people("https://schema.org/", name="t"))
    test = {f"{EX}t{i}": right[i] for i in range(SIZE)}
    assert kgml.evaluate(both, task, test=test)["tree"].mae == 0
