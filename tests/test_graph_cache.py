"""The graphs of large files are kept in the cache, and nothing but speed shows it."""

import errno
import gzip
import os
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import kgml
from kgml.rdf import hashed_ids
from kgml.rdf.graph import Graph
from kgml.sources.rdf_files import kept, loading, syntax

E = "http://e.org/"
TURTLE = f'@prefix e: <{E}> . e:a e:p e:b, [ e:q "é\\u0000\\u0001\\n😀"@en ], <near>, 1 .'


@pytest.fixture
def parses(monkeypatch, tmp_path):
    """The files that were parsed. Every file counts as large."""
    seen = []

    def parse(path, *more):
        seen.append(path.name)
        return syntax.parse(path, *more)

    monkeypatch.setenv("KGML_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("KGML_CACHE_GB", raising=False)
    monkeypatch.setattr(kept, "MIN_BYTES", 0)
    monkeypatch.setattr(loading, "parse", parse)
    return seen


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.ttl").write_text(TURTLE)
    return tmp_path / "a.ttl"


def entries(file):
    return sorted((file.parent / "cache" / "graphs").glob("*"))


def seen(*files, **options):
    source = kgml.open_source(*files, **options)
    graph = source.graph
    kinds = graph.is_literal.tolist(), graph.is_blank.tolist()
    return list(graph), graph.terms, graph.predicates, kinds, dict(source.names.prefixes)


def test_files_are_parsed_once_and_read_alike(parses, file, monkeypatch):
    other = file.with_name("b.ttl.gz")
    other.write_bytes(gzip.compress(TURTLE.encode()))
    orders = [file], [other, file], [file, other]
    cached = [seen(*files) for files in orders * 2]
    assert parses == ["a.ttl", "b.ttl.gz"]
    assert sum(cached[1][3][1]) == 2  # each file's own blank node
    monkeypatch.setenv("KGML_CACHE_GB", "0")
    assert cached == [seen(*files) for files in orders] * 2
    assert len(parses) == 7


def test_a_model_is_the_same(parses):
    sources = [kgml.open_source(kgml.example("zoo")) for _ in range(2)]
    first, second = (kgml.learn(s, kgml.make_task(s, target="zoo:kind")) for s in sources)
    assert str(first) == str(second) and parses == ["zoo.ttl"]


def test_a_change_of_the_same_size_and_time_is_seen(parses, file):
    seen(file)
    before = file.stat()
    file.write_text(TURTLE.replace("e:b", "e:c"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert E + "c" in seen(file)[1] and len(entries(file)) == 1
    file.write_text(TURTLE.replace("e:b", "e b"))
    for _ in range(2):
        with pytest.raises(kgml.KgmlError, match="at line 1"):
            seen(file)


def test_a_file_that_changes_while_it_is_read_is_not_kept(parses, file, monkeypatch):
    def parse(*arguments):
        file.write_text(TURTLE.replace("e:b", "e:c"))
        return syntax.parse(*arguments)

    monkeypatch.setattr(loading, "parse", parse)
    seen(file)
    assert not entries(file)


def test_all_that_bears_on_the_graph_is_in_the_key(parses, file, monkeypatch):
    seen(file)
    (moved := file.parent / "moved").mkdir()
    assert (moved / "near").as_uri() in seen(file.rename(moved / "a.ttl"))[1]
    file.write_text(f"<{E}g> {{ <{E}a> <{E}p> 1 }} <{E}h> {{ <{E}a> <{E}p> 2, 3 }}")
    assert [len(seen(file, graph=g)[0]) for g in (None, E + "g", E + "h") * 2] == [3, 1, 2] * 2
    (link := file.with_name("link.nt")).symlink_to(file)
    with pytest.raises(kgml.KgmlError, match="N-Triples"):
        seen(link)
    parses.clear()
    seen(file, refresh=True)
    monkeypatch.setattr(kept, "_coding", lambda: b"another kgml")
    seen(file)
    assert len(parses) == 2


def test_notes_are_given_again(parses, tmp_path, caplog):
    (file := tmp_path / "a.n3").write_text("<a> <p> <b> . <a> <says> { <b> <p> <c> } .")
    assert seen(file) == seen(file) and len(parses) == 1
    assert caplog.messages == [f"{file}: 1 triples in {{ formulas }} are not facts: left out."] * 2


def test_a_damaged_entry_is_made_again(parses, file):
    right, (entry,) = seen(file), entries(file)
    whole = entry.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(0, len(whole), 97)]
    for damaged in b"", whole[:-1], whole + b"\0", pickle.dumps([]), *flipped:
        entry.write_bytes(damaged)
        assert seen(file) == right and entry.read_bytes() == whole


def test_those_used_longest_ago_make_room(parses, file, monkeypatch):
    a, b, c = files = [file.with_name(f"{name}.ttl") for name in "abc"]
    for each in files:
        each.write_text(TURTLE)
    seen(a), seen(b)
    for entry in entries(file):
        os.utime(entry, (1, 1))
    size = entry.stat().st_size
    monkeypatch.setenv("KGML_CACHE_GB", f"{2.5 * size / 1e9:.9f}")
    for each in a, c, a, c:
        seen(each)
    assert parses == ["a.ttl", "b.ttl", "c.ttl"] and len(before := entries(file)) == 2
    monkeypatch.setenv("KGML_CACHE_GB", f"{0.5 * size / 1e9:.9f}")
    assert seen(b) and entries(file) == before  # too large to keep, so nothing yields to it
    monkeypatch.setenv("KGML_CACHE_GB", "lots")
    with pytest.raises(kgml.KgmlError, match="KGML_CACHE_GB must be a number"):
        seen(a)


def test_a_cache_that_fails_costs_only_time(parses, file, monkeypatch, caplog):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(np, "save", full)
        right = seen(file)
    assert not entries(file)
    monkeypatch.setenv("KGML_CACHE", str(file / "no folder"))
    assert seen(file) == right and not caplog.messages


def test_entries_are_private(parses, file):
    seen(file)
    (entry,) = entries(file)
    assert [each.stat().st_mode & 0o777 for each in (entry, entry.parent)] == [0o600, 0o700]
    entry.parent.chmod(0o777)  # anyone may have written the entry
    seen(file)
    assert len(parses) == 2


def test_many_readers_and_writers_at_once(parses, file):
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda i: seen(file, refresh=i % 2 == 0), range(24)))
    assert found == [seen(file)] * 24 and len(entries(file)) == 1


@pytest.mark.parametrize("collide", [False, True])
def test_terms_are_found_without_a_dict(collide, monkeypatch):
    if collide:
        monkeypatch.setattr(hashed_ids, "xxh3_64_intdigest", len)
    whole = Graph((f"{E}s{i}", E + "p", f'"{i}"') for i in range(500))
    graph, sought = Graph.unpacked(whole.packed()), [E + "s77", '"3"', E + "t77", "\udc80", ""]
    assert graph.find(sought).tolist() == whole.find(sought).tolist()
    assert graph.has_iri(E + "s1") and not graph.has_iri('"3"') and not graph.has_iri(E)
    assert bool(graph._node_ids) == collide
    for each in graph, whole:
        each.add([(E + "s1", E + "q", E + "new")])
    assert list(graph) == list(whole)
