"""Each command from its arguments to its output."""

import csv
import io
import json
import os
import shlex
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest
import rdflib

from kgml.cli import main
from kgml.cli.parser import COMMANDS, parse
from kgml.export.model_file import read_model
from kgml.rdf.vocabulary import KGML
from tests.graphs import EX
from tests.servers import oxigraph

HEADER = f"@prefix ex: <{EX}> .\n"
BANDS = range(60)
TASK = "bands.ttl --class ex:Band --target ex:genre"


def genre(band):
    return ("jazz", "rock", "folk")[band % 3]


def write_files(folder):
    """Most bands play their genre's instrument. Every tenth plays none."""
    plays = {"jazz": "sax", "rock": "guitar", "folk": "fiddle"}
    turtle = "".join(
        f"ex:b{i} a ex:Band; ex:genre ex:{genre(i)}; ex:year {1950 + i % 7} .\n"
        + (f"ex:b{i} ex:plays ex:{plays[genre(i)]} .\n" if i % 10 else "")
        for i in BANDS
    )
    (folder / "bands.ttl").write_text(HEADER + turtle)
    for name, bands in ("train", BANDS[:45]), ("test", BANDS[45:]):
        rows = "".join(f"{EX}b{i}\t{EX}{genre(i)}\n" for i in bands)
        (folder / f"{name}.tsv").write_text("entity\tlabel\n" + rows)
    (folder / "few.txt").write_text("ex:b2\nex:b10\nex:b1\n")
    for name, sizes in ("sizes", range(40)), ("more", (3, 5, 33)):
        rows = "".join(f"{i},{'big' if i >= 20 else 'small'}\n" for i in sizes)
        (folder / f"{name}.csv").write_text("size,kind\n" + rows)


class Ran(NamedTuple):
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.reader(io.StringIO(self.out), delimiter="\t"))

    @property
    def scores(self):
        return {each["learner"]: each for each in map(json.loads, self.out.splitlines())}


@pytest.fixture
def kgml(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path)

    def run(line, code=0):
        try:
            ended = main(shlex.split(line))
        except SystemExit as exit:
            ended = exit.code
        ran = Ran(*capsys.readouterr())
        assert ended == code, ran.err
        return ran

    run(f"learn {TASK} -o model.ttl")
    return run


def test_learn_shows_the_tree_and_saves_it(kgml):
    ran = kgml(f"learn {TASK} -o again.ttl --report page.html")
    assert "ex:plays is ex:" in ran.out
    assert ran.out == kgml("export again.ttl --to text").out
    assert ran.err.endswith("Wrote page.html.\nWrote again.ttl.\n")
    assert "Confusion matrix" in Path("page.html").read_text(encoding="utf-8")
    assert "not saved" in kgml(f"learn {TASK}").err


def test_options_may_stand_anywhere(kgml):
    Path("more.ttl").write_text(HEADER + "ex:b99 a ex:Band; ex:genre ex:jazz .")
    ran = kgml("learn --class ex:Band bands.ttl --target ex:genre more.ttl --depth 1")
    assert "61 entities" in ran.out


@pytest.mark.parametrize(
    ("options", "told"),
    [
        ("--label ex:jazz --label ex:rock", "40 entities"),
        ("--top 2", "40 entities"),
        ("--sample 30", "30 entities"),
        ("--positive ex:jazz", "other"),
        ("--max-depth 0", "1 leaf"),
        ("--max-leaves 2", "2 leaves"),
        ("--min-leaf 31", "1 leaf"),
        ("--set max-depth=1 --pruning none", "2 leaves"),
        ("--max-depth 0 --class-weight ex:rock=5", "always → ex:rock"),
        ("--exclude 'ex:pl*' --exclude ex:year", "1 leaf"),
        ("--prefix my=http://example.org/ --positive my:jazz", "other"),
        ("--learner bayes --unlabelled few.txt", "Naive Bayes"),
        ("--learner forest --set trees=3 --seed 4", "A forest of 3 trees"),
        ("--learner logistic", "Logistic regression"),
    ],
)
def test_options_of_learn(kgml, options, told):
    assert told in kgml(f"learn {TASK} {options} -o other.ttl").out


def test_the_seed_reaches_the_learner(kgml):
    kgml(f"learn {TASK} --pruning reduced-error --seed 7 -o other.ttl")
    settings = read_model("other.ttl").run.settings
    assert (settings["seed"], settings["pruning"]) == (7, "reduced_error")


def test_labels_from_a_table_or_a_query(kgml):
    query = "'SELECT * { ?entity ex:genre ?label }'"
    kgml(f"query bands.ttl --query {query} -o answer.tsv")
    trees = [
        kgml(f"learn bands.ttl --target ex:genre {labels}").out
        for labels in ("", "--labels answer.tsv", f"--instances {query}")
    ]
    assert trees[0] == trees[1] == trees[2]


def test_evaluate(kgml):
    scores = kgml(f"evaluate {TASK} --learner tree --learner bayes --folds 3 --json").scores
    assert list(scores) == ["tree", "bayes", "majority"]
    assert scores["tree"]["accuracy"] > 0.85 > scores["majority"]["accuracy"]
    assert {"macro_f1", "leaves", "conditions"} <= scores["tree"].keys()
    text = kgml(f"evaluate {TASK} --beta 2 --curve --report page.html").out
    assert all(each in text for each in ("10-fold", "F2", "true \\ predicted", "<- chosen"))
    assert "<polyline" in Path("page.html").read_text(encoding="utf-8")


def test_an_option_goes_to_the_learners_that_have_it(kgml):
    line = f"evaluate {TASK} --learner tree --learner svm --learner majority --folds 2 --json"
    scores = kgml(f"{line} --max-leaves 2 --kernel linear --gamma 0.5").scores
    assert [each.get("leaves") for each in scores.values()] == [2, None, 1]


def test_grid(kgml):
    scores = kgml(f"evaluate {TASK} --grid max-depth=0,none --folds 2 --json").scores
    assert scores["tree"]["chosen"] == [{"max_depth": None}] * 2


@pytest.mark.parametrize(
    ("line", "tested"),
    [
        ("bands.ttl --labels train.tsv --target ex:genre --test test.tsv", 15),
        (f"{TASK} --test test.tsv --label ex:jazz --label ex:rock", 10),
        (f"{TASK} --test test.tsv --positive ex:jazz", 15),
        ("sizes.csv --target kind --test more.csv", 3),
    ],
)
def test_evaluate_on_a_test_set(kgml, line, tested):
    scores = kgml(f"evaluate {line} --json --report page.html").scores["tree"]
    assert scores["tested"] == tested
    assert scores["accuracy"] >= 0.9


def test_predict(kgml):
    header, *rows = kgml("predict model.ttl bands.ttl --entities few.txt").rows
    assert header == ["entity", "label", "probability"]
    assert [row[0] for row in rows] == [EX + "b2", EX + "b10", EX + "b1"]
    assert (rows[0][1], rows[2][1]) == (EX + "folk", EX + "rock")
    everyone = kgml("predict model.ttl bands.ttl").rows
    assert len(everyone) == 61
    assert everyone == kgml("predict model.ttl bands.ttl --class ex:Band").rows
    ranked = [float(row[2]) for row in kgml("predict model.ttl bands.ttl --least-certain").rows[1:]]
    assert ranked == sorted(ranked)
    assert ranked[0] < ranked[-1]


def test_predict_explains(kgml):
    triple = "b1 ex:plays ex:guitar"
    Path("all.txt").write_text("ex:b1\nex:b2\nex:b3\n")
    assert "\n  ex:plays is" in kgml("predict model.ttl bands.ttl --entities all.txt --explain").out
    kgml(f"learn {TASK} --learner bayes -o bayes.ttl")
    kgml("predict bayes.ttl bands.ttl --entities all.txt --explain -o why.csv")
    with Path("why.csv").open(newline="") as file:
        assert triple in next(csv.DictReader(file))["reasons"]


def test_predictions_as_triples_equal_the_exported_querys(kgml):
    kgml("predict model.ttl bands.ttl -o said.ttl")
    said = rdflib.Graph().parse("said.ttl").subject_objects(rdflib.URIRef(KGML + "prediction"))
    query = kgml("export model.ttl --to sparql").out
    made = rdflib.Graph().parse("bands.ttl").query(query)
    printed = {(row[0], row[1]) for row in kgml("predict model.ttl bands.ttl").rows[1:]}
    assert printed == {(str(e), str(label)) for e, label in said}
    assert printed == {(str(e), str(label)) for e, _, label in made}


def test_a_tables_rows_need_no_list(kgml):
    kgml("learn sizes.csv --target kind -o sizes.ttl")
    labels = [row[1] for row in kgml("predict sizes.ttl more.csv").rows[1:]]
    assert labels == ["small", "small", "big"]


def test_a_models_prefixes_work_on_a_source_without_any(kgml):
    kgml("query bands.ttl --query 'CONSTRUCT WHERE { ?s ?p ?o }' -o bands.nt")
    assert len(kgml("predict model.ttl bands.nt --entities few.txt").rows) == 4
    assert "b10" in kgml("export model.ttl --to sparql --entities few.txt").out


def test_export(kgml):
    rules = rdflib.Graph().parse(data=kgml("export model.ttl --to owl").out, format="turtle")
    assert (None, rdflib.OWL.equivalentClass, None) in rules
    kgml("export model.ttl --to owl -o rules.owl")
    assert len(rdflib.Graph().parse("rules.owl", format="xml")) == len(rules)
    closed = kgml("export model.ttl bands.ttl --to owl --entities few.txt").out
    assert (rdflib.URIRef(EX + "b10"), None, None) in rdflib.Graph().parse(data=closed)
    shapes = rdflib.Graph().parse(data=kgml("export model.ttl --to shacl -o -").out)
    assert (None, rdflib.SH.rule, None) in shapes
    assert kgml("export model.ttl --to dot").out.startswith("digraph")
    assert ElementTree.fromstring(kgml("export model.ttl --to svg").out).tag.endswith("svg")


def test_verify(kgml, monkeypatch):
    line = "verify model.ttl bands.ttl --format sparql"
    assert "all agree" in kgml(line).out
    from kgml.sources.memory import MemorySource

    # An engine that answers otherwise than the model.
    honest = MemorySource.query
    monkeypatch.setattr(
        MemorySource, "query", lambda self, text: honest(self, text.replace("jazz", "blues"))
    )
    ran = kgml(line, code=1)
    assert EX + "b3" in ran.out or "ex:b3" in ran.out
    assert "disagree" in ran.err


def test_query(kgml):
    select = "query bands.ttl --query 'SELECT ?b ?y ?none { ?b ex:year ?y } ORDER BY ?b LIMIT 1'"
    assert kgml(select).rows == [["b", "y", "none"], [EX + "b0", "1950", ""]]
    assert kgml(f"{select} --to csv").out.splitlines()[0] == "b,y,none"
    bound = json.loads(kgml(f"{select} --to json").out)["results"]["bindings"]
    assert bound[0]["y"]["value"] == "1950"
    assert kgml("query bands.ttl --query 'ASK { ?b a ex:Film }'").out == "false\n"
    Path("q.rq").write_text("CONSTRUCT WHERE { ex:b1 ex:genre ?g }")
    assert kgml("query bands.ttl --query q.rq").out == f"<{EX}b1> <{EX}genre> <{EX}rock> .\n"
    assert kgml("query bands.ttl --query 'SELECT (\"=1+1\" AS ?x) {}'").rows[1] == ["'=1+1"]


def test_describe(kgml):
    assert "60  ex:Band" in kgml("describe bands.ttl").out
    lines = kgml("describe bands.ttl --class ex:Band").out.splitlines()
    plays = next(line for line in lines if line.startswith("ex:plays"))
    assert plays.split()[:6] == ["ex:plays", "90%", "1.0", "3", "ex:fiddle", "(18),"]


def test_features(kgml):
    kgml(f"features {TASK} -o table.csv")
    with Path("table.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert sum(row["ex:plays is ex:sax"] == "1" for row in rows) == 18


def test_cluster(kgml):
    ran = kgml(
        "cluster bands.ttl --class ex:Band -k 3 --exclude ex:year --assignments in.tsv -o c.ttl"
    )
    assert "cluster 3: 20 entities" in ran.out
    predicted = [row[:2] for row in kgml("predict c.ttl bands.ttl").rows]
    assert predicted == Ran(Path("in.tsv").read_text(), "").rows


def test_pull_then_learn_offline(kgml):
    task = f"--prefix ex={EX} --class ex:Band --target ex:genre"
    with oxigraph([Path("bands.ttl").resolve()]) as url:
        online = kgml(f"learn {url} {task} --refresh").out
        assert "triples to bands.nt.gz" in kgml(f"pull {url} {task} -o bands.nt.gz").err
    assert online == kgml(f"learn bands.nt.gz {task}").out == kgml(f"learn {TASK}").out


# The source doesn't exist, so each of these is refused before any work.
EARLY = "absent.ttl --target ex:genre"


@pytest.mark.parametrize(
    ("line", "told"),
    [
        (f"learn {EARLY} -o nowhere/m.ttl", "no folder nowhere"),
        (f"learn {EARLY} -o .", "is a folder"),
        (f"learn {EARLY} -o -", "Give it a name"),
        (f"learn {EARLY} -o m.ttl.gz", "not be compressed"),
        (f"learn {EARLY} -o {'m' * 300}", "too long"),
        (f"learn {EARLY} -o m.ttl --report ./m.ttl", "Two outputs"),
        (f"learn {EARLY} bands.ttl -o ./bands.ttl", "also an input"),
        (f"evaluate {EARLY} --test test.tsv --report test.tsv", "also an input"),
        ("export model.ttl --to owl -o model.ttl", "also an input"),
        (f"learn {EARLY} --learner svm -o m.ttl", "can't be read or saved"),
        (f"learn {EARLY} --learner tre", "Did you mean tree"),
        (f"learn {EARLY} --learner tree --learner bayes", "one --learner"),
        (f"learn {EARLY} --learner bayes --max-depth 2", "not an option of bayes"),
        (f"learn {EARLY} --unlabelled few.txt", "--learner bayes"),
        (f"learn {EARLY} --class-weight a=b", "yes=3,no=1"),
        (f"learn {EARLY} --depth 9", "from 1 to 3"),
        (f"evaluate {EARLY} --learner bayes --curve", "Only a tree"),
        ("learn absent.ttl", "Say what to learn"),
        (f"learn {EARLY}", "absent.ttl"),
        ("learn bands.ttl --target ex:gnere", "Did you mean ex:genre"),
        (f"learn {TASK} --set confidence=high", "confidence must be"),
        ("cluster bands.ttl", "--entities or --class"),
        ("predict bands.ttl bands.ttl", "bands.ttl"),
        ("export model.ttl --to sparql --class ex:Band", "needs a SOURCE"),
        ("query bands.ttl --query 'SELECT {'", "query"),
    ],
)
def test_a_refusal_is_one_message_and_changes_no_file(kgml, line, told):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    ran = kgml(line, code=1)
    assert (ran.out, ran.err.count("error:")) == ("", 1)
    assert told in ran.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_an_input_is_known_under_another_name(kgml):
    os.symlink("bands.ttl", "link.ttl")  # noqa: PTH211
    assert "also an input" in kgml(f"learn {TASK} -o link.ttl", code=1).err


@pytest.mark.parametrize(
    ("line", "told"),
    [
        ("lern", "Did you mean learn"),
        ("learn", "SOURCE"),
        ("learn bands.ttl --targt p", "Did you mean --target"),
        ("learn bands.ttl --prefix ex", "needs an ="),
        (f"evaluate {TASK} --test test.tsv --folds 3", "not allowed with"),
    ],
)
def test_wrong_usage(kgml, line, told):
    assert told in kgml(line, code=2).err


def test_every_command_has_help_an_example_that_parses_and_a_place_in_the_manual(kgml):
    manual = (Path(__file__).parent.parent / "docs/reference/command-line.md").read_text(
        encoding="utf-8"
    )
    for name, (_, _, example) in COMMANDS.items():
        assert f"  {name} " in kgml("").out
        assert parse([name, *shlex.split(example)]).command == name
        words = kgml(f"{name} --help").out.replace(",", " ").split()
        flags = {word for word in words if word.startswith("--") and word[-1].isalpha()}
        assert {flag for flag in flags - {"--help"} if flag not in manual} == set()


def test_a_note_is_told_once_and_holds_no_control_characters(kgml):
    rows = Path("train.tsv").read_text() + f"<{EX}gone\x1b[2J>\t{EX}jazz\n"
    Path("train.tsv").write_text(rows)
    Path("twin.ttl").write_text(HEADER + "".join(f"ex:b{i} ex:twin ex:{genre(i)} ." for i in BANDS))
    ran = kgml("learn bands.ttl twin.ttl --labels train.tsv --target ex:genre --report page.html")
    assert ran.err.count("--keep ex:twin") == 1
    assert r"gone\x1b[2J" in ran.err
    assert "\x1b" not in ran.out + ran.err
