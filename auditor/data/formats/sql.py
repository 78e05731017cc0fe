"""A query on SQLite or PostgreSQL: read-only, streamed, and with its URL kept out of all output."""

import os
import re
import sqlite3
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from auditor.config.source import Sql
from auditor.data.formats.frames import joined
from auditor.data.formats.table import Table, from_objects, require
from auditor.errors import ConfigError, DataError

FETCH_ROWS = 4096
CONNECT_SECONDS = 20
# Strings, quoted names, comments and casts are matched so that a colon in them is left alone.
_TOKEN = re.compile(
    r"""\b[eE]'(?:\\.|''|[^'\\])*'|'[^']*'|"[^"]*"|\$(?P<tag>\w*)\$.*?\$(?P=tag)\$"""
    r"|--[^\n]*|/\*.*?\*/|::+|:(?P<name>start|end)\b",
    re.DOTALL,
)
_SQLITE_READS = (
    sqlite3.SQLITE_SELECT,
    sqlite3.SQLITE_READ,
    sqlite3.SQLITE_FUNCTION,
    sqlite3.SQLITE_RECURSIVE,
)
# A driver's own text may quote any part of the URL, so only these phrases are passed on.
_CONNECT_FAULTS = {
    "password": "the user name or password was refused",
    "pg_hba": "the server does not admit this user from this machine",
    "does not exist": "the database or user does not exist",
    "timeout": "the server did not answer in time",
    "refused|no such file": "no server is listening there",
    "resolve|translate": "the host name is unknown",
    "ssl|certificate": "the encrypted connection failed",
}


class Query(Table):
    def __init__(self, config: Sql, period: tuple[datetime, datetime] | None) -> None:
        self.variable, self.query = config.url_env, config.query.strip().rstrip(";")
        used = dict.fromkeys(m["name"] for m in _TOKEN.finditer(self.query) if m["name"])
        if used and period is None:
            raise ConfigError(":start and :end need a period: set data.window.", "data.sql.query")
        bounds = dict(zip(("start", "end"), period or (), strict=False))
        self.parameters = {name: bounds[name] for name in used}
        with self._cursor() as cursor:
            if not cursor.description:
                raise ConfigError("The query must be one SELECT.", "data.sql.query")
            super().__init__("SQL query", [column[0] for column in cursor.description])

    def arrays(self, places: list[int], text: Collection[int]) -> Iterator[Sequence[pa.Array]]:
        with self._cursor() as cursor:
            chunks = iter(lambda: cursor.fetchmany(FETCH_ROWS), [])
            columns = ([from_objects([row[k] for row in rows]) for k in places] for rows in chunks)
            yield from joined(columns)

    def _cursor(self) -> AbstractContextManager[Any]:
        if not re.fullmatch(r"[A-Za-z_]\w*", self.variable):
            raise ConfigError(
                "Give the name of an environment variable that holds the URL, not the URL itself.",
                "data.sql.url_env",
            )
        if not os.environ.get(self.variable, "").strip():
            raise DataError(f"Set the environment variable {self.variable} to the database's URL.")
        if self._url().startswith("sqlite:///"):
            return self._sqlite()
        if self._url().startswith(("postgresql://", "postgres://")):
            return self._postgres()
        raise DataError(f"{self.variable} must start with sqlite:/// or postgresql://.")

    def _url(self) -> str:
        """Read on each use and never kept. A driver's name, as in postgresql+psycopg, is cut."""
        return re.sub(r"^(\w+)\+\w+:", r"\1:", os.environ[self.variable].strip())

    @contextmanager
    def _sqlite(self) -> Iterator[Any]:
        path = Path(unquote(self._url().removeprefix("sqlite:///").partition("?")[0]))
        if not path.is_file():
            raise DataError(
                f"The SQLite file that {self.variable} names does not exist. An absolute path "
                "takes four slashes, as in sqlite:////data/loans.db."
            )
        # SQLite compares dates as text, and a bare date sorts before every time of that day.
        values = {k: str(v).removesuffix(" 00:00:00") for k, v in self.parameters.items()}
        try:
            with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as db:
                db.set_authorizer(
                    lambda action, *_: (
                        sqlite3.SQLITE_OK if action in _SQLITE_READS else sqlite3.SQLITE_DENY
                    )
                )
                yield db.execute(self.query, values)
        except sqlite3.Error as error:
            raise _failed(str(error)) from None

    @contextmanager
    def _postgres(self) -> Iterator[Any]:
        psycopg = require("psycopg", "postgres", "PostgreSQL")
        order = list(self.parameters)
        query = _TOKEN.sub(
            lambda m: f"${order.index(m['name']) + 1}" if m["name"] else m[0], self.query
        )
        with closing(self._connect(psycopg)) as db:
            db.read_only = True
            for kind in ("numeric", "money", "uuid"):  # as text they keep every digit
                db.adapters.register_loader(kind, psycopg.types.string.TextLoader)
            try:
                # A server-side cursor streams, and takes nothing but one SELECT.
                with psycopg.RawServerCursor(db, "auditor") as cursor:
                    yield cursor.execute(query, list(self.parameters.values()))
            except psycopg.Error as error:
                reason = error.diag.message_primary or "the connection was lost"
                password = db.info.password
                raise _failed(reason.replace(password, "***") if password else reason) from None

    def _connect(self, psycopg: Any) -> Any:
        try:
            wait = {} if "connect_timeout" in self._url() else {"connect_timeout": CONNECT_SECONDS}
            return psycopg.connect(self._url(), client_encoding="utf8", **wait)
        except (psycopg.Error, ValueError) as error:
            known = (
                why for sign, why in _CONNECT_FAULTS.items() if re.search(sign, str(error).lower())
            )
            unknown = "the URL may be malformed; percent-encode special characters in it"
            reason = (
                next(known, unknown) if isinstance(error, psycopg.OperationalError) else unknown
            )
        # Raised out here, so that the driver's error is not kept as its context.
        raise DataError(f"Cannot connect to the database in {self.variable}: {reason}.")


def _failed(reason: str) -> ConfigError:
    return ConfigError(
        f"The query failed: {reason.rstrip('.')}. It must be one SELECT that only reads.",
        "data.sql.query",
    )
