"""Database URLs. Imports neither gRPC nor a driver, so that any command can check one.

No message here quotes the URL: in a malformed one, any part may be the password.
"""

import os
from dataclasses import dataclass, field
from typing import Literal
from urllib.parse import quote, unquote

from tunery.errors import InvalidInput
from tunery.rpc.address import Address, split_host_and_port

Kind = Literal["sqlite", "mysql", "postgresql"]

OPTIONS = ("password_file", "sslmode", "sslrootcert", "sslcert", "sslkey")
SSL_MODES = ("disable", "prefer", "require", "verify-ca", "verify-full")
DEFAULT_PORTS = {"mysql": 3306, "postgresql": 5432}

_KINDS: dict[str, Kind] = {
    "sqlite": "sqlite",
    "mysql": "mysql",
    "mariadb": "mysql",
    "postgresql": "postgresql",
    "postgres": "postgresql",
}


@dataclass(frozen=True)
class DatabaseUrl:
    """Where a database is and how to log in. Neither `str` nor `repr` shows the password."""

    kind: Kind
    database: str
    """The database's name, or SQLite's absolute path."""
    host: str = ""
    port: int = 0
    user: str = ""
    password: str = field(default="", repr=False)
    options: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if any("\0" in part for part in (self.database, self.user, self.password, *self.options.values())):
            raise InvalidInput("the database's settings hold a NUL character")
        if self.ssl_mode not in SSL_MODES:
            raise InvalidInput(f"the database's sslmode must be one of {', '.join(SSL_MODES)}")
        if "sslkey" in self.options and "sslcert" not in self.options:
            raise InvalidInput("the database's sslkey needs an sslcert")
        if self.ssl_mode == "disable" and self.options.keys() & {"sslrootcert", "sslcert"}:
            raise InvalidInput("the database has certificates but sslmode=disable: choose verify-full")
        if self.password and "password_file" in self.options:
            raise InvalidInput("the database has both a password and a password_file: give one")

    @classmethod
    def parse(cls, text: str) -> "DatabaseUrl":
        """Raises InvalidInput, with what is wrong and the form to use."""
        scheme, separator, rest = text.partition("://")
        kind = _KINDS.get(scheme.lower()) if separator else None
        if kind is None:
            raise InvalidInput("the database URL must begin with sqlite:///, mysql:// or postgresql://")
        return _parse_file(rest) if kind == "sqlite" else _parse_server(kind, rest)

    @property
    def address(self) -> str:
        return str(Address(self.host, self.port))

    @property
    def ssl_mode(self) -> str:
        if "sslrootcert" in self.options or not Address(self.host, self.port).is_loopback:
            return self.options.get("sslmode", "verify-full")
        return self.options.get("sslmode", "require" if "sslcert" in self.options else "prefer")

    def __str__(self) -> str:
        """A URL for the same database, without the password."""
        if self.kind == "sqlite":
            return f"sqlite://{self.database}"
        query = "&".join(f"{name}={_escape(value, '/')}" for name, value in self.options.items())
        url = f"{self.kind}://{_escape(self.user)}@{self.address}/{_escape(self.database)}"
        return f"{url}?{query}" if query else url


def _escape(text: str, safe: str = "") -> str:
    return quote(text, safe, errors="surrogateescape")


def _unescape(text: str) -> str:
    return unquote(text, errors="surrogateescape")


def _parse_file(path: str) -> DatabaseUrl:
    """The path is taken literally, so that `sqlite://` plus any absolute path is that file's URL."""
    if not path.startswith("/") or path.endswith("/"):
        raise InvalidInput("an SQLite URL holds a file's absolute path, as in sqlite:///var/lib/metrics.db")
    if path == "/:memory:":
        raise InvalidInput("an SQLite database in memory would lose its points: give a file's absolute path")
    return DatabaseUrl("sqlite", os.path.normpath("/" + path.lstrip("/")))


def _parse_server(kind: Kind, rest: str) -> DatabaseUrl:
    def wrong(problem: str) -> InvalidInput:
        return InvalidInput(f"the database URL {problem}: write {kind}://user@host:port/name")

    # Splitting at the last @ lets a password hold @, /, ? and # unescaped.
    login, _, location = rest.rpartition("@")
    user, _, password = login.partition(":")
    location, _, query = location.partition("?")
    authority, _, database = location.partition("/")
    if not user:
        raise wrong("names no user")
    try:
        host, port = split_host_and_port(authority)
    except ValueError:
        host, port = "", None
    if not host or port == 0:
        raise wrong("has no valid host and port, which is from 1 to 65535")
    port = port or DEFAULT_PORTS[kind]
    if not database or "/" in database:
        raise wrong("must end in one database name")
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    options = {name: _unescape(value) for name, _, value in pairs}
    if not all(name in OPTIONS and value for name, value in options.items()):
        raise InvalidInput(f"the database URL has an unknown or empty option: it takes {', '.join(OPTIONS)}")
    return DatabaseUrl(kind, _unescape(database), host, port, _unescape(user), _unescape(password), options)
