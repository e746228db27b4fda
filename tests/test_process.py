"""kgml as a process: its imports, pipes, terminals and signals."""

import os
import pty
import signal
import socket
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.test_cli import TASK, write_files

KGML = [sys.executable, "-m", "kgml"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_files(tmp_path)
    return tmp_path


def imported_by(line):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "kgml", *line.split()],
        capture_output=True,
        encoding="utf-8",
        check=True,
    )
    return {line.rpartition("| ")[2].strip() for line in done.stderr.splitlines()}


def test_a_command_imports_only_what_it_uses(folder):
    assert not imported_by("learn --help") & {"numpy", "rdflib", "pyoxigraph", "logging", "rich"}
    slow = {"sklearn", "pandas", "rich.console", "jinja2", "nltk", "joblib", "SPARQLWrapper"}
    learning = imported_by(f"learn {TASK} -o model.ttl")
    assert "numpy" in learning
    assert not learning & slow
    assert not imported_by("predict model.ttl bands.ttl") & {*slow, "scipy.special"}
    said = enumerate(["bark", "barks"] * 9)
    lines = (f'<urn:e{i}> <urn:says> "we {verb} {i}" ; <urn:y> {i % 2} .' for i, verb in said)
    (folder / "prose.ttl").write_text("\n".join(lines))
    learning = imported_by("learn prose.ttl --target urn:y")
    assert "Stemmer" in learning and not learning & slow


def on_terminal(*arguments, **environment):
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    env = inherited | {"TERM": "xterm", "PYTHONUTF8": "1"} | environment
    shown = b""
    with subprocess.Popen([*KGML, *arguments], stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal with an error
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_colour_and_progress_only_on_a_terminal():
    shown = on_terminal("learn", *TASK.split())
    assert "Learning (tree)" in shown
    assert "\x1b[1mA tree of" in shown
    assert shown.rfind("\x1b[?25h") > shown.rfind("\x1b[?25l")  # the cursor is back
    assert "\x1b[1mA tree of" not in on_terminal("learn", *TASK.split(), NO_COLOR="1")
    piped = subprocess.run([*KGML, "learn", *TASK.split()], capture_output=True, check=True)
    assert b"\x1b" not in piped.stdout + piped.stderr
    assert b"Learning" not in piped.stderr


def test_data_is_exact_in_a_pipe_and_harmless_on_a_terminal():
    query = ["query", "bands.ttl", "--query", r'SELECT ("日本\u001B]0;title" AS ?x) {}']
    assert r"日本\x1b]0;title" in on_terminal(*query)
    env = os.environ | {"PYTHONIOENCODING": "ascii"}
    piped = subprocess.run([*KGML, *query], capture_output=True, env=env, check=True)
    assert piped.stdout.decode() == "x\n日本\x1b]0;title\n"


def test_a_closed_pipe_is_quiet_and_the_model_is_saved(folder):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*KGML, "learn", *TASK.split(), "--depth", "1", "-o", "model.ttl"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.returncode == 141
    assert all(line.startswith("note:") for line in done.stderr.splitlines())
    assert (folder / "model.ttl").exists()


def test_other_libraries_stay_quiet(folder):
    (folder / "odd.ttl").write_text(
        '<http://e.org/a b> <http://e.org/p> "x"^^<http://www.w3.org/2001/XMLSchema#integer> .'
    )
    command = [*KGML, "query", "odd.ttl", "--query", "SELECT * { ?s ?p ?o }"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "http://e.org/a b" in done.stdout
    assert all(line.startswith("note:") for line in done.stderr.splitlines())


def stopped(process, number):
    try:
        process.send_signal(number)
        return process.communicate(timeout=20)[1], process.returncode
    finally:
        process.kill()


def started(*command):
    def listen_to_ctrl_c():  # a test run in the background inherits deafness to it
        signal.signal(signal.SIGINT, signal.default_int_handler)

    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen(command, text=True, preexec_fn=listen_to_ctrl_c, **pipes)


def test_ctrl_c_does_not_wait_for_a_stalled_server(folder):
    before = set(folder.iterdir())
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(60)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/sparql"
        process = started(*KGML, "pull", url, "--target", "dbo:genre", "-o", "all.nt.gz")
        with server.accept()[0]:
            assert stopped(process, signal.SIGINT) == ("", 130)
    assert set(folder.iterdir()) == before


# Stands in for a command: says when it is under way, and then never ends by itself.
ENDLESS = """
import hashlib, signal, sys, threading, time
from kgml.cli import main
from kgml.cli.commands import query
from kgml.files import writing

def run(args):
    threading.Thread(target=time.sleep, args=[600]).start()
    with writing(args.output) as file:
        file.write(b"half")
        threading.Timer(0.1, print, ["writing"], dict(flush=True)).start()
        {}

query.run = run
signal.signal(signal.SIGHUP, signal.SIG_DFL)  # the tests themselves may run under nohup
sys.exit(main())
"""


@pytest.mark.parametrize(
    ("number", "work"),
    [
        (signal.SIGINT, "time.sleep(600)"),
        (signal.SIGTERM, "time.sleep(600)"),
        (signal.SIGHUP, "time.sleep(600)"),
        (signal.SIGINT, "hashlib.pbkdf2_hmac('sha256', b'', b'', 2**31 - 1)"),  # deaf to signals
    ],
)
def test_a_signal_leaves_no_half_written_file_and_waits_for_nothing(folder, number, work):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    arguments = ["query", "bands.ttl", "--query", "ASK {}", "-o", "few.txt"]
    process = started(sys.executable, "-c", ENDLESS.format(work), *arguments)
    assert process.stdout.readline() == "writing\n"
    assert stopped(process, number) == ("", 128 + number)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
