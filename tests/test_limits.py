"""Past a limit, input is refused at once, and never ends the process."""

import subprocess
import sys
from pathlib import Path

import pytest

import kgml
from kgml.cli import main
from kgml.messages import KgmlError
from kgml.rdf.vocabulary import RDF
from kgml.sources.rdf_files.nesting import MAX_NESTING
from kgml.sparql.query_parts import MAX_BRACKETS, MAX_OPERATORS

ZOO = kgml.example("zoo")
NESTED = {
    "a.jsonld": lambda n: '{"a:p": ' * n + '"}"' + "}" * n,
    "a.ttl": lambda n: "<a:a> <a:p> " + "<<( <a:a> <a:p> " * n + "1" + " )>>" * n + " .",
    "a.nt": lambda n: "<a:a> <a:p> " + "<<( <a:a> <a:p> " * n + "<a:a>" + " )>>" * n + " .\n",
    "a.rdf": lambda n: f'<r:RDF xmlns:r="{RDF}" xmlns="a:">{"<a><p>" * n}{"</p></a>" * n}</r:RDF>',
    "chain.jsonld": lambda n: (
        '{"@context": {'
        + "".join(f'"t{i}": "t{i + 1}:x", ' for i in range(1, n))
        + f'"t{n}": "http://a/"}}, "t1": 1}}'
    ),
}


@pytest.mark.parametrize("name", NESTED)
def test_files_are_read_up_to_the_limit_on_nesting(tmp_path, name):
    (tmp_path / name).write_text(NESTED[name](MAX_NESTING))
    assert len(kgml.open_source(tmp_path / name).graph)
    (tmp_path / name).write_text(NESTED[name](3000 if "chain" in name else 30_000))
    with pytest.raises(KgmlError, match="nested more than"):
        kgml.open_source(tmp_path / name)


def test_a_model_file_has_the_same_limit(tmp_path):
    (tmp_path / "m.ttl").write_text(NESTED["a.ttl"](30_000))
    with pytest.raises(KgmlError, match="nested more than"):
        kgml.load_model(tmp_path / "m.ttl")


def test_brackets_in_text_are_no_nesting(tmp_path):
    (tmp_path / "a.ttl").write_text('<a:a> <a:p> "operator<<(" .\n' * 2000)
    (tmp_path / "a.jsonld").write_text('{"@id": "a:a", "a:p": "\\"' + "{[" * 2000 + '"}')
    assert len(kgml.open_source(tmp_path / "a.ttl", tmp_path / "a.jsonld").graph) == 2


@pytest.mark.parametrize(
    "pattern",
    [
        f"FILTER({'(' * 5000}1{')' * 5000})",
        "{" * 5000 + "}" * 5000,
        f"?s ?p {'[ ?p ' * 5000}1{']' * 5000}",
        f"FILTER({'!' * 50_000}true)",
        f"?s {'a|' * 50_000}a ?o",
        "FILTER(" + "SUBSTR(" * 40 + "'a'" + ", 1)" * 40 + ")",
        f"?s ({'a/' * 9000}a) ?o",
        f"VALUES ?s {{ 1 }} ?s a {'?o, ' * 9000}?o",
    ],
    ids=lambda pattern: pattern[:12],
)
def test_a_query_past_a_limit_is_refused_before_the_source_is_opened(pattern):
    with pytest.raises(KgmlError, match="limit"):
        kgml.query("no-such-file.ttl", f"ASK {{ {pattern} }}")


def test_queries_at_the_limits_run():
    deep, long = MAX_BRACKETS - 2, MAX_OPERATORS - 2
    assert kgml.query(ZOO, f"ASK {{ FILTER({'STR(' * deep}1{')' * deep}) }}").askAnswer
    assert kgml.query(ZOO, f"ASK {{ FILTER({'!' * long}true) }}").askAnswer
    assert kgml.query(ZOO, f"ASK {{ FILTER({'1/' * 300}1 IN ({'2, ' * 300}1)) }}").askAnswer
    assert kgml.query(ZOO, f"ASK {{ VALUES ?x {{ {'-1 ' * 20_000} }} }}").askAnswer


def test_svm_refuses_before_any_feature_is_found(monkeypatch):
    monkeypatch.setattr("kgml.learners.scikit.MAX_SVM_ENTITIES", 10)
    monkeypatch.delattr("kgml.features.extract.Extraction.of")
    task = kgml.make_task(ZOO, target="zoo:kind")
    for job in kgml.learn, kgml.evaluate:
        with pytest.raises(KgmlError, match="24 entities are more than the 10"):
            job(ZOO, task, "svm")


def test_a_file_that_tells_its_size_is_refused_before_any_source_is_loaded(tmp_path, capsys):
    listed, table, plain = (tmp_path / name for name in ("labels.csv", "table.csv", "e.txt"))
    listed.write_text("entity,label\n" + "".join(f"ex:e{i},a\n" for i in range(20_001)))
    table.write_text("x,y\n" + "1,a\n" * 20_001 + "2,\n")
    plain.write_text("".join(f"ex:e{i % 10_001}\n" for i in range(20_000)))
    for arguments, size in (
        (f"evaluate none.ttl --labels {listed} --learner svm", "20,001"),
        (f"evaluate none.ttl {table} --target y --learner svm", "20,001"),
        (f"cluster none.ttl {table} --method ward", "20,002"),
        (f"cluster none.ttl --entities {listed} --method ward", "20,001"),
        (f"cluster none.ttl --entities {plain} --method average", "10,001"),
    ):
        assert main(arguments.split()) == 1
        assert f"{size} entities are more than" in capsys.readouterr().err


def test_a_snapshot_that_is_cut_at_any_line_is_refused(tmp_path):
    kgml.pull(ZOO, kgml.make_task(ZOO, target="zoo:kind"), whole := tmp_path / "whole.nt")
    lines, cut = whole.read_bytes().splitlines(keepends=True), tmp_path / "cut.ttl"
    for size in 2, len(lines) // 2, len(lines) - 1:
        cut.write_bytes(b"\xef\xbb\xbf" + b"".join(lines[:size]))
        with pytest.raises(KgmlError, match=f"cut short: it has {size - 1} of its"):
            kgml.open_source(cut)
    released = (Path(__file__).parent / "fixtures" / "snapshot-1.nt").read_bytes()
    cut.write_bytes(b"".join(released.splitlines(keepends=True)[:20]))
    with pytest.raises(KgmlError, match="cut short: it lacks the triples of"):
        kgml.open_source(cut)


def test_a_hang_up_is_ignored_under_nohup():
    script = (
        "import os, signal, time; from kgml.cli.process import take_over;"
        "signal.signal(signal.SIGHUP, signal.SIG_IGN); take_over();"
        "os.kill(os.getpid(), signal.SIGHUP); time.sleep(0.7)"
    )
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
