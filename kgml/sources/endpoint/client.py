"""One SPARQL request, made politely: time-outs, retries, redirects and credentials."""

import gzip
import json
import os
import re
import time
import zlib
from email.message import Message
from email.utils import mktime_tz, parsedate_tz
from hashlib import sha1
from http.client import HTTPException, HTTPResponse
from string import punctuation
from typing import Any, NamedTuple
from urllib import request
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urljoin, urlsplit

from SPARQLWrapper import JSON, POST, SELECT, SPARQLWrapper

from kgml import __version__
from kgml.messages import KgmlError, Note, Part, option, warn
from kgml.rdf.terms import Term, literal
from kgml.rdf.vocabulary import XSD
from kgml.sources.endpoint.address import Address
from kgml.sources.queries import filled
from kgml.sources.runs import ServerError

REMOTE_BLANK = "_:remote"
PAUSES = (1.0, 2.0, 4.0, 8.0)  # seconds before each retry
_TIMEOUT = 130.0  # seconds; DBpedia gives up by itself after 120
_LONGEST_WAIT = 300  # for a Retry-After
_MAX_REDIRECTS = 5
_GAVE_UP = re.compile(
    r"time[ds]?.?out|took too long|time limit|cancell?ed|interrupted|S1T00|estimated execution time"
    r"|memory|tried to allocate",
    re.IGNORECASE,
)
_SORT_LIMIT = "SR353"
_CANNOT_RUN = re.compile(r"Virtuoso (?!40001|08)\w{5} Error")  # but for deadlocks and connections
_BANNED = re.compile(r"\bban(ned)?\b|\bblock|user.?agent|robot|too many|rate.?limit", re.IGNORECASE)
_NO_CONTACT = "no contact given; its user can set KGML_USER_AGENT"
_GIVE_CONTACT = "Set KGML_USER_AGENT to your e-mail address or web page."
_LATER = "Run the command again later: it resumes."
ASK_FOR_LESS: tuple[Part, ...] = (
    " Ask for less, by a narrower query, ",
    option("sample"),
    " or ",
    option("exclude"),
    ", or raise the server's limits if it is yours.",
)
_DATES = {XSD + name for name in ("gYear", "gYearMonth", "date", "dateTime")}

Row = tuple[Term | None, ...]


class Answer(NamedTuple):
    variables: list[str]
    rows: list[Row]  # for an ASK, one row if it is true


class TooHeavyError(ServerError):
    """The server ran out of time or room. It may manage a smaller query."""


class SortLimitError(KgmlError):
    """Virtuoso sorts only so many rows beside a LIMIT."""


class _BusyError(ServerError):
    """A failure that may pass."""


class _SilentError(_BusyError):
    """One that gives no cause, which may be the query's weight."""


class _NoRedirects(request.HTTPRedirectHandler):
    def redirect_request(self, *args: Any, **kwargs: Any) -> None:
        return None


class _Wrapper(SPARQLWrapper):
    """SPARQLWrapper, less its redirects, which drop the query and pass the credentials on."""

    def _parseQueryType(self, query: str) -> str:  # noqa: N802
        return SELECT  # so that nothing is ever sent as an update

    def _query(self) -> tuple[HTTPResponse, str]:
        opener = request.build_opener(_NoRedirects)
        return opener.open(self._createRequest(), timeout=_timeout()), self.returnFormat


class Client:
    def __init__(self, address: Address) -> None:
        self.address = address
        self._url = address.url  # after permanent redirects
        self._not_before = 0.0  # shared by all threads, so that one 429 holds them all back
        self._has_answered = False
        self._lacks_contact = address.wants_contact and not _contact()

    def send(self, query: str, divisible: bool = False) -> Answer:
        """The answer, perhaps cut. A `divisible` query that proves heavy is not retried."""
        heavy = silent = 0
        for pause in (*PAUSES, None):
            try:
                return self._attempt(query)
            except (TooHeavyError, _BusyError) as error:
                heavy += isinstance(error, TooHeavyError)
                silent += isinstance(error, _SilentError)
                if divisible and silent > 1 and self._is_alive():
                    told = f"{error.args[0]} It answers other queries."
                    raise TooHeavyError(told, *ASK_FOR_LESS) from None
                if pause is None or heavy > (0 if divisible else 1):
                    raise
                self._wait(pause)
        raise AssertionError

    def _is_alive(self) -> bool:
        try:
            return bool(self._attempt(filled("alive")).rows)
        except ServerError:
            return False

    def _wait(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.time() + seconds)

    def _attempt(self, query: str) -> Answer:
        while (pause := self._not_before - time.time()) > 0:
            time.sleep(pause)
        url, title = self._url, self.address.title
        if self._lacks_contact:
            self._lacks_contact = False  # said once
            warn(Note(f"{title} slows or blocks clients that give no contact.", _GIVE_CONTACT))
        for _ in range(_MAX_REDIRECTS + 1):
            try:
                status, headers, body = self._post(url, query)
            except (OSError, HTTPException, EOFError, zlib.error, UnicodeError) as error:
                raise self._unreachable(error) from None
            self._has_answered = True
            if status not in (301, 302, 303, 307, 308) or not headers["Location"]:
                return self._read(status, headers, body, query)
            goal = urljoin(url, headers["Location"])
            if urlsplit(goal).scheme not in ("http", "https"):
                break
            if status in (301, 308) and url == self._url:
                self._url = goal
            url = goal
        raise KgmlError(f"{title} redirects without leading to an endpoint. Check the address.")

    def _post(self, url: str, query: str) -> tuple[int, Message, bytes]:
        agent = f"kgml/{__version__} ({_contact() or _NO_CONTACT}) SPARQLWrapper"
        wrapper = _Wrapper(url, agent=agent)
        wrapper.setMethod(POST)  # servers cut or refuse a long GET
        wrapper.setReturnFormat(JSON)
        wrapper.setOnlyConneg(True)
        wrapper.setQuery(query)
        wrapper.addCustomHttpHeader("Accept-Encoding", "gzip")
        if self.address.graph:
            wrapper.addDefaultGraph(self.address.graph)
        if _same_server(self.address.url, url) and (secret := self.address.authorization()):
            wrapper.addCustomHttpHeader("Authorization", secret)
        deadline, chunks = time.monotonic() + 2 * _timeout(), []
        try:
            response: Any = wrapper.query().response
        except HTTPError as error:
            response = error
        with response:
            while chunk := response.read1(1 << 20):  # a time-out alone lets an answer drip for ever
                if time.monotonic() > deadline:
                    raise TimeoutError
                chunks.append(chunk)
        body = b"".join(chunks)
        packed = response.headers["Content-Encoding"] == "gzip"
        return response.status, response.headers, gzip.decompress(body) if packed else body

    def _unreachable(self, error: Exception) -> KgmlError:
        title, connected = self.address.title, not isinstance(error, URLError)
        reason = error.reason if isinstance(error, URLError) else error
        if isinstance(reason, TimeoutError) and connected:
            return TooHeavyError(
                f"{title} did not answer within {_timeout():g} seconds. Allow more time with"
                " KGML_TIMEOUT."
            )
        told = f"Can't reach {title}: {getattr(reason, 'strerror', None) or reason}."
        kind = _SilentError if connected else _BusyError if self._has_answered else ServerError
        return kind(told, " Check the address and the network.")

    def _read(self, status: int, headers: Message, body: bytes, query: str) -> Answer:
        title = self.address.title
        if status == 206 or headers["X-SQL-State"] == "S1TAT":
            raise TooHeavyError(
                f"{title} ran out of time, and gave part of an answer.", *ASK_FOR_LESS
            )
        if status == 200 and not body.lstrip().startswith(b"<"):
            try:
                return _parse(json.loads(body, strict=False))
            except (ValueError, KeyError, TypeError, AttributeError):
                if body.lstrip()[:1] in b"{":  # Wikidata stops in mid-answer when time is up
                    raise TooHeavyError(f"{title} broke off its answer.", *ASK_FOR_LESS) from None
        if status == 200:
            raise ServerError(
                f"{title} answered with {headers.get_content_type()}, not with SPARQL results in"
                " JSON. Check that this is the address for queries, which often ends in /sparql"
                " or /query. Download an RDF file before you open it."
            )
        text = self.address.redacted(_without_echo(body.decode(errors="replace"), query))
        words = re.sub(r"<[^>]*>", " ", text) if "html" in headers.get_content_type() else text
        raise self._refusal(status, headers["Retry-After"] or "", words)

    def _refusal(self, status: int, retry_after: str, words: str) -> KgmlError:
        title = self.address.title
        told = "".join(filter(str.isprintable, " ".join(words.split())))[:300]
        failure = f"{title} answered {status}" + (f" ({told})." if told else ".")
        if _SORT_LIMIT in words:
            return SortLimitError(
                f"{failure} It sorts only so many rows beside a LIMIT. Leave out LIMIT and OFFSET,"
                " and all rows come in order."
            )
        # Fuseki, RDF4J and GraphDB report a time-out as 503, and QLever as 429.
        may_be_busy = status in (429, 500, 502, 503)
        gave_up = may_be_busy and not retry_after and _GAVE_UP.search(words)
        if gave_up or status in (408, 413, 414, 504):
            return TooHeavyError(f"{failure} The query was too much for it.", *ASK_FOR_LESS)
        if status == 400 or (status == 500 and _CANNOT_RUN.search(words)):
            return KgmlError(f"{failure} Check the query, which this server can't run.")
        contact = "" if _contact() else f" {_GIVE_CONTACT}"
        if may_be_busy:
            seconds = _seconds(retry_after)
            if seconds > _LONGEST_WAIT:
                return ServerError(
                    f"{title} asks for a pause of {seconds / 60:.0f} minutes. {_LATER}"
                )
            if seconds > 5:
                warn(Note(f"{title} asks for a pause of {seconds:.0f} seconds."))
            self._wait(seconds)
            kind = _BusyError if retry_after or status == 429 else _SilentError
            return kind(failure, f" {_LATER}", contact * (status == 429))
        if status not in (401, 403):
            return ServerError(f"{failure} Check the address.")
        is_open = self.address.public and not self.address.login
        if is_open or (status == 403 and (self.address.wants_contact or _BANNED.search(words))):
            return ServerError(
                f"{failure} It turns this client away, as servers do after too many requests or to"
                f" one that gives no contact. A ban may last a day.{contact}"
            )
        if self.address.authorization():
            return ServerError(
                f"{failure} Check the credentials, and that they may read the graph."
            )
        return ServerError(
            f"{failure} If it needs credentials, set KGML_ENDPOINT_USER and"
            " KGML_ENDPOINT_PASSWORD, or KGML_ENDPOINT_TOKEN."
        )


def _contact() -> str:
    """Wikimedia asks for one in the User-Agent. kgml has none of its own to give."""
    given = " ".join(os.environ.get("KGML_USER_AGENT", "").split())
    return quote(given, safe=punctuation + " ")  # a header is ASCII


def _without_echo(text: str, query: str) -> str:
    """Servers repeat the query, whose words must not be taken for theirs."""
    for spelled in (query, json.dumps(query)[1:-1], json.dumps(query, ensure_ascii=False)[1:-1]):
        text = text.replace(spelled, "")
    return text.partition("SPARQL query:")[0].removeprefix("SPARQL-QUERY: queryStr=")


def _timeout() -> float:
    given = os.environ.get("KGML_TIMEOUT", "").strip() or str(_TIMEOUT)
    if not re.fullmatch(r"\d{1,6}(\.\d*)?", given) or not float(given):
        raise KgmlError(f"KGML_TIMEOUT must be a positive number of seconds, not '{given}'.")
    return float(given)


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return float(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else 0


def _same_server(given: str, url: str) -> bool:
    """Whether credentials meant for one URL may go to another: the same origin, or its https."""
    origin = urlsplit(url)[:2]
    return origin in (urlsplit(given)[:2], ("https", urlsplit(given).netloc))


def _parse(document: dict[str, Any]) -> Answer:
    if "boolean" in document:
        return Answer([], [()] if document["boolean"] else [])
    variables = document["head"]["vars"]
    rows = [
        tuple([_term(row[name]) if name in row else None for name in variables])
        for row in document["results"]["bindings"]
    ]
    return Answer(variables, rows)


def _term(cell: dict[str, Any]) -> Term:
    kind, value = cell["type"], cell["value"]
    if kind == "uri":
        return str(value)
    if kind == "bnode":
        return REMOTE_BLANK + re.sub("[^A-Za-z0-9]", lambda c: f"_{ord(c[0]):x}_", value)
    if kind == "triple":  # a node with no name, as in a file
        return "_:t" + sha1(json.dumps(value).encode(), usedforsecurity=False).hexdigest()
    if cell.get("datatype") in _DATES:  # Virtuoso serves the year -0044 as -044
        value = re.sub(r"^-(?=\d{3}(?!\d))", "-0", value)
    return literal(value, cell.get("datatype"), cell.get("xml:lang"))
