"""Where an endpoint is, and what kgml knows about the ones that have names."""

import os
import re
from base64 import b64encode
from dataclasses import dataclass, field, replace
from hashlib import sha256
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from kgml.messages import KgmlError
from kgml.rdf.vocabulary import OWL, PREFIXES
from kgml.sources.base import Profile, Source
from kgml.sources.wikibase import WIKIDATA_PREFIXES, wikidata_profile

_DBO = PREFIXES["dbo"]


@dataclass(frozen=True)
class Address:
    url: str  # without a user or a password
    title: str
    graph: str | None = None
    profile: Profile = field(default=Profile(sample=20_000), repr=False)
    prefixes: tuple[tuple[str, str], ...] = ()
    at_once: int = 3  # requests
    public: bool = False  # and so never sent credentials
    login: str | None = field(default=None, repr=False)  # user:password, from the URL

    @property
    def wants_contact(self) -> bool:
        """Wikimedia's policy asks every client for one."""
        host = f".{urlsplit(self.url).hostname}"
        return self.title == "wikidata" or host.endswith((".wikidata.org", ".wikimedia.org"))

    def authorization(self) -> str | None:
        """The Authorization header. The environment is read each time, so nothing keeps it."""
        if token := self._token():
            if not re.fullmatch(r"[!-~]+", token):
                raise KgmlError("KGML_ENDPOINT_TOKEN holds characters that a token can't have.")
            return f"Bearer {token}"
        login = self._login()
        return login and f"Basic {b64encode(login.encode()).decode()}"

    def viewer(self) -> str:
        """Tells apart users who may be shown different triples, and gives away no secret."""
        if token := self._token():
            return sha256(token.encode()).hexdigest()[:8]
        return (self._login() or "").partition(":")[0]

    def redacted(self, text: str) -> str:
        """A server's message, which may repeat what it was sent."""
        sent = (self.authorization() or "").partition(" ")[2]
        for secret in filter(None, (sent, (self._login() or "").partition(":")[2])):
            text = text.replace(secret, "...")
        return text

    def _token(self) -> str:
        return (
            "" if self.public or self.login else os.environ.get("KGML_ENDPOINT_TOKEN", "").strip()
        )

    def _login(self) -> str | None:
        user = None if self.public else os.environ.get("KGML_ENDPOINT_USER")
        return self.login or (user and f"{user}:{os.environ.get('KGML_ENDPOINT_PASSWORD', '')}")

    def __getstate__(self) -> dict[str, Any]:
        return self.__dict__ | {"login": None}


KNOWN = {
    "dbpedia": Address(
        "https://dbpedia.org/sparql",
        "dbpedia",
        graph="http://dbpedia.org",
        profile=Profile(
            language="en",
            sample=5_000,
            redirect=_DBO + "wikiPageRedirects",
            ignored=(
                _DBO + "wikiPage*",
                _DBO + "thumbnail",
                PREFIXES["dbp"] + "wikiPage*",
                PREFIXES["foaf"] + "depiction",
                PREFIXES["foaf"] + "isPrimaryTopicOf",
                PREFIXES["foaf"] + "primaryTopic",
                PREFIXES["prov"] + "wasDerivedFrom",
                PREFIXES["schema"] + "sameAs",
                OWL + "sameAs",
            ),
        ),
        public=True,
    ),
    "wikidata": Address(
        "https://query.wikidata.org/sparql",
        "wikidata",
        profile=wikidata_profile(Profile(sample=5_000)),
        # Its queries mean GeoSPARQL by geo:, where DBpedia's mean WGS84.
        prefixes=(*WIKIDATA_PREFIXES.items(), ("geo", "http://www.opengis.net/ont/geosparql#")),
        at_once=2,
        public=True,
    ),
}


def address_of(place: object, graph: str | None) -> Address | None:
    """The endpoint that a place names, if any. The graph "" is the server's default one."""
    address = getattr(place, "address", None) if isinstance(place, Source) else None
    if isinstance(place, str) and (name := place.strip().lower()) in KNOWN:
        url = os.environ.get(f"KGML_{name.upper()}_URL") or KNOWN[name].url
        given = _from_url(url)
        address = replace(KNOWN[name], url=given.url, login=given.login)
    elif isinstance(place, str) and re.match(r"\s*https?://", place, re.IGNORECASE):
        address = _from_url(place)
    return address if address is None or graph is None else replace(address, graph=graph or None)


def _from_url(url: str) -> Address:
    try:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        # The address is not repeated, since it may hold a password.
        raise KgmlError(
            "The endpoint's address is not valid. Write it as http://host:port/path."
        ) from None
    login, _, host = parts.netloc.rpartition("@")
    path, query = (quote(part, safe="%/:=&?+,;@") for part in (parts.path, parts.query))
    clean = parts._replace(netloc=host, path=path, query=query, fragment="")
    # A query string may hold a key, so messages and models go without it.
    return Address(clean.geturl(), clean._replace(query="").geturl(), login=unquote(login) or None)
