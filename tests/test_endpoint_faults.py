"""A real server behind a proxy that misbehaves: the answer is still right, or there is an error."""

import gzip
import os
import pickle
import time
from base64 import b64encode

import pytest

import kgml
from kgml import FeatureSettings, KgmlError
from kgml.rdf.paths import Step
from kgml.sources.endpoint import client
from kgml.sources.endpoint.cache import KEPT_FOR
from kgml.sources.runs import one_run
from tests import awkward
from tests.awkward import EX, HUB, TASK, columns, learned, write
from tests.proxy import JSON, Reply, proxy
from tests.servers import free_ports, oxigraph

QUERY = f"SELECT * WHERE {{ ?album <{EX}by> ?act }}"
SHALLOW = FeatureSettings(depth=1)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KGML_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(client, "PAUSES", (0.0, 0.0))
    return tmp_path / "cache" / "answers"


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return write(
        tmp_path_factory.mktemp("faults") / "a.nt", awkward.facts(300) + awkward.ontology()
    )


@pytest.fixture(scope="module")
def url(path):
    with oxigraph([path]) as url:
        yield url


@pytest.fixture(scope="module")
def expected(path):
    return columns(kgml.open_source(path), SHALLOW)


def is_fetch(call):
    return "?digits" in call.query


def half(call):
    reply = call.forward()
    return Reply(200, reply.body[: len(reply.body) // 2], reply.headers)


FAULTS = {
    "429": lambda call: Reply(429),
    "500": lambda call: Reply(500, b"oops"),
    "503": lambda call: Reply(503),
    "504": lambda call: Reply(504),
    "206": lambda call: Reply(206, call.edited(lambda rows: rows[:1]).body),
    "out of time": lambda call: Reply(200, call.forward().body, {"X-SQL-State": "S1TAT"}),
    "half a body": half,
    "dropped connection": lambda call: Reply(200, half(call).body, {"Content-Length": 10**7}),
    "empty body": lambda call: Reply(200),
    "no rows": lambda call: call.edited(lambda rows: []),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_passing_fault_changes_nothing(url, expected, name):
    seen = []

    def fault(call):
        seen.extend([call] if is_fetch(call) else [])
        return FAULTS[name](call) if seen[1:2] == [call] or seen[4:5] == [call] else None

    with proxy(url, fault) as server:
        assert columns(kgml.open_source(server.url), SHALLOW) == expected
    assert len(seen) > 5


@pytest.mark.parametrize("name", ["429", "500", "206", "half a body", "no rows"])
def test_a_lasting_fault_is_an_error_and_the_next_run_resumes(url, expected, cache, name):
    def fault(call):
        return FAULTS[name](call) if is_fetch(call) and EX + "sales" in call.query else None

    with proxy(url, fault) as server:
        with pytest.raises(KgmlError, match=server.url), one_run():
            columns(kgml.open_source(server.url), SHALLOW)
        first, server.fault = server.calls[0].query, None
        assert len(server.calls) < 200
        server.calls.clear()
        with one_run():
            assert columns(kgml.open_source(server.url), SHALLOW) == expected
            assert first not in [call.query for call in server.calls]
    assert not list(cache.iterdir())


@pytest.mark.parametrize("kept", [slice(200), slice(-200, None)])
def test_a_silent_cap_is_found_and_made_good(url, path, expected, kept):
    def fault(call):
        return call.edited(lambda rows: rows[slice(200) if "OFFSET" in call.query else kept])

    with proxy(url, fault) as server:
        source = kgml.open_source(server.url)
        assert columns(source, SHALLOW) == expected
        assert len(source.follow(source.locate([HUB]), Step(EX + "country", True))[1]) > 300
        whole = f"SELECT * {{ ?s <{EX}country> ?to }}"
        assert set(source.query(whole)) == set(kgml.open_source(url).query(whole))
        assert len(source.query(f"SELECT ?to {{ ?s <{EX}country> ?to }}")) == 380  # with repeats


def test_pages_that_overlap_are_an_error(url, cache, monkeypatch):
    monkeypatch.setenv("KGML_CACHE_HOURS", "1")

    def fault(call):
        call.form = call.form.replace(b"OFFSET+40", b"OFFSET+0")
        return call.edited(lambda rows: rows[:40])

    with proxy(url, fault) as server, pytest.raises(KgmlError, match="40 rows of an answer"):
        kgml.open_source(server.url).query(QUERY)
    assert not list(cache.iterdir())


def test_a_stall_leads_to_smaller_batches(url, expected, monkeypatch):
    monkeypatch.setenv("KGML_TIMEOUT", "1")

    def fault(call):
        if is_fetch(call) and len(call.query) > 60_000:
            stalled.append(server.closing.wait())

    stalled = []
    with proxy(url, fault) as server:
        assert columns(kgml.open_source(server.url), SHALLOW) == expected
        assert any(is_fetch(call) and len(call.query) > 60_000 for call in server.calls)


def test_a_server_that_never_answers(url, monkeypatch):
    monkeypatch.setenv("KGML_TIMEOUT", "0.1")
    with (
        proxy(url, lambda call: server.closing.wait() and Reply()) as server,
        pytest.raises(KgmlError, match=r"did not answer within 0\.1 seconds"),
    ):
        kgml.open_source(server.url).query(QUERY)


def test_a_node_too_heavy_to_count_is_counted_step_by_step(url, path):
    def fault(call):
        return Reply(500, b"timeout") if "GROUP BY" in call.query and HUB in call.query else None

    with proxy(url, fault) as server:
        assert columns(kgml.open_source(server.url)) == columns(kgml.open_source(path))
    assert any("LIMIT 10001" in call.query for call in server.calls)


@pytest.mark.parametrize("first_name", ["b0", "{call}x0"])
def test_blank_nodes_that_are_named_anew_in_each_answer(url, path, first_name):
    def fault(call):
        def rename(rows):
            numbers = {}
            for cell in (cell for row in rows for cell in row.values() if cell["type"] == "bnode"):
                number = numbers.setdefault(cell["value"], len(numbers))
                cell["value"] = first_name.format(call=call.number)[:-1] + str(number)
            return rows

        return call.edited(rename)

    deep = FeatureSettings(depth=3)
    with proxy(url, fault) as server:
        assert columns(kgml.open_source(server.url), deep) == columns(kgml.open_source(path), deep)


def test_retry_after_is_obeyed(url, monkeypatch):
    now = [time.time()]
    monkeypatch.setattr(time, "time", lambda: now[0])
    monkeypatch.setattr(time, "sleep", lambda seconds: now.append(now.pop() + seconds))
    times = []

    def fault(call):
        times.append(now[0])
        return Reply(429, headers={"Retry-After": pause}) if call.number == 1 else None

    pause = "40"
    with proxy(url, fault) as server:
        assert len(kgml.open_source(server.url).query(QUERY)) == 80
    assert times[1] - times[0] >= 40
    pause = "Fri, 31 Dec 2100 23:59:59 GMT"
    with proxy(url, fault) as server, pytest.raises(KgmlError, match="asks for a pause"):
        kgml.open_source(server.url).query(QUERY)
    assert len(server.calls) == 1


def test_a_page_in_place_of_results(url, cache):
    page = Reply(200, b"<html>Please log in</html>", {"Content-Type": "text/html"})
    with proxy(url, lambda call: page) as server, pytest.raises(KgmlError, match="text/html"):
        kgml.make_task(kgml.open_source(server.url), **TASK)
    assert not list(cache.iterdir())


def test_a_dead_port():
    with pytest.raises(KgmlError, match=r"Can't reach http://127\.0\.0\.1"):
        kgml.make_task(kgml.open_source(f"http://127.0.0.1:{free_ports(1)[0]}/"), **TASK)


def test_answers_may_be_compressed(url):
    def fault(call):
        assert call.headers["User-Agent"].startswith("kgml/")
        headers = {"Content-Type": JSON, "Content-Encoding": call.headers["Accept-Encoding"]}
        return Reply(200, gzip.compress(call.forward().body), headers)

    with proxy(url, fault) as server:
        assert len(kgml.open_source(server.url).query(QUERY)) == 80


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirects_keep_the_query_and_credentials_stay_home(url, monkeypatch, status):
    monkeypatch.setenv("KGML_ENDPOINT_TOKEN", "s3cret")

    def fault(call):
        return Reply(status, headers={"Location": "/b" if call.path == "/sparql" else other.url})

    with proxy(url) as other, proxy(url, fault) as home:
        assert len(kgml.open_source(home.url).query(QUERY)) == 80
    assert {call.headers["Authorization"] for call in home.calls} == {"Bearer s3cret"}
    assert other.calls and not any("Authorization" in call.headers for call in other.calls)


def test_a_redirect_loop(url):
    with (
        proxy(url, lambda call: Reply(302, headers={"Location": "/sparql"})) as server,
        pytest.raises(KgmlError, match="redirects"),
    ):
        kgml.open_source(server.url).query(QUERY)


@pytest.mark.parametrize("in_url", [False, True])
def test_credentials_are_sent_and_kept_nowhere(url, cache, caplog, monkeypatch, in_url):
    monkeypatch.setenv("KGML_CACHE_HOURS", "1")
    coded = b64encode(b"ann:s3cret").decode()

    def fault(call):
        return None if call.headers.get("Authorization") == f"Basic {coded}" else Reply(401)

    with proxy(url, fault) as server:
        with pytest.raises(KgmlError, match=r"401.*KGML_ENDPOINT_USER"):
            kgml.open_source(server.url).query(QUERY)
        if not in_url:
            monkeypatch.setenv("KGML_ENDPOINT_USER", "ann")
            monkeypatch.setenv("KGML_ENDPOINT_PASSWORD", "s3cret")
        source = kgml.open_source(server.url.replace("//", "//ann:s3cret@" if in_url else "//"))
        model = kgml.learn(source, kgml.make_task(source, **TASK), settings=SHALLOW)
        server.fault = lambda call: Reply(400, f"{call.headers} s3cret".encode()[-300:])
        with pytest.raises(KgmlError) as refusal:
            source.query(QUERY)
    kept = [pickle.dumps(source), f"{model}{source}{caplog.text}{refusal.value}".encode()]
    kept += [gzip.decompress(path.read_bytes()) for path in cache.iterdir()]
    assert not any(secret in text for text in kept for secret in (b"s3cret", coded.encode()))


def test_old_and_damaged_answers_are_asked_for_again(url, cache, monkeypatch):
    monkeypatch.setenv("KGML_CACHE_HOURS", "24")
    with proxy(url) as server:
        first = learned(kgml.open_source(server.url), settings=SHALLOW)
        old, cut, swapped, edited, other, *_ = entries = sorted(cache.iterdir())
        os.utime(old, (0, time.time() - KEPT_FOR - 1))
        cut.write_bytes(cut.read_bytes()[:20])
        swapped.write_bytes(other.read_bytes())
        edited.write_bytes(gzip.compress(gzip.decompress(edited.read_bytes()) + b" "))
        before = [path.stat().st_mtime_ns for path in entries]
        assert learned(kgml.open_source(server.url), settings=SHALLOW) == first
        renewed = [
            p for p, then in zip(entries, before, strict=True) if p.stat().st_mtime_ns > then
        ]
        assert renewed == [old, cut, swapped, edited]
