"""A server that stands before a real endpoint, notes each request, and injects faults."""

import json
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.client import IncompleteRead
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError
from urllib.parse import parse_qs
from urllib.request import Request, urlopen

from pyoxigraph import QueryResultsFormat

JSON = "application/sparql-results+json"


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    number: int  # from 1
    method: str
    path: str
    headers: dict
    form: bytes
    goal: object  # a URL, or what `in_memory` gives
    rows: int = 0  # in the real answer
    failed: bool = False  # whether that was an error, or said that it was cut

    @property
    def query(self):
        return parse_qs(self.form.decode())["query"][0]

    def forward(self):
        if callable(self.goal):
            return Reply(200, self.goal(self.query), {"Content-Type": JSON})
        try:
            response = urlopen(Request(self.goal, self.form, {"Accept": JSON}))
        except HTTPError as error:
            response = error
        with response:
            try:
                reply = Reply(response.status, response.read(), {"Content-Type": JSON})
            except IncompleteRead as error:  # Oxigraph hangs up when its time has run out
                reply = Reply(200, error.partial, {"Content-Length": len(error.partial) + 1})
        self.failed = reply.status != 200 or not reply.body.rstrip().endswith(b"}")
        self.failed |= "X-SQL-State" in response.headers
        self.rows = reply.body.count(b'"type"')
        return reply

    def edited(self, change):
        """The real answer, with `change` applied to its list of rows."""
        document = json.loads(self.forward().body)
        if "results" in document:
            document["results"]["bindings"] = change(document["results"]["bindings"])
        return Reply(200, json.dumps(document).encode(), {"Content-Type": JSON})


class Proxy(ThreadingHTTPServer):
    """`fault(call)` gives a Reply, or None to let the call through."""

    def __init__(self, goal, fault):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.goal, self.fault, self.calls = goal, fault, []
        self.url = f"http://127.0.0.1:{self.server_port}/sparql"
        self.closing = threading.Event()  # what a stall waits for
        self.lock = threading.Lock()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server, form = self.server, self.rfile.read(int(self.headers["Content-Length"] or 0))
        with server.lock:
            number = len(server.calls) + 1
            call = Call(number, self.command, self.path, dict(self.headers), form, server.goal)
            server.calls.append(call)
        reply = (server.fault and server.fault(call)) or call.forward()
        with suppress(OSError):  # the client may have given up
            self.send_response(reply.status)
            for name, value in ({"Content-Length": len(reply.body)} | reply.headers).items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(reply.body)

    def log_message(self, *args):
        pass


def in_memory(store):
    """A pyoxigraph store as a proxy's goal, which starts at once and can be changed."""
    return lambda query: store.query(query).serialize(format=QueryResultsFormat.JSON)


@contextmanager
def proxy(goal, fault=None):
    with Proxy(goal, fault) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()
