"""The SQLite file. Rows are only ever added, each in one transaction."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from auditor.config.validation import validated
from auditor.errors import DataError, ReportError
from auditor.report import stored
from auditor.results import FORMAT as RECORD_FORMAT
from auditor.results import Point, Record, Status, plain

FORMAT = 1
APPLICATION_ID = int.from_bytes(b"Audt")
WAIT_SECONDS = 120

# `record` comes last, so that a listing does not read through it.
SCHEMA = (
    """create table audits (
        id integer primary key,
        model text not null,
        period text not null,
        day text not null,
        created text not null,
        point text not null,
        record text not null
    )""",
    "create index audits_by_model on audits (model, day)",
    f"pragma application_id = {APPLICATION_ID}",
    f"pragma user_version = {FORMAT}",
)


@dataclass(frozen=True)
class Entry:
    id: int
    model: str
    created: str
    point: Point
    superseded: bool  # by a later run of the same period


@dataclass(frozen=True)
class Store:
    connection: sqlite3.Connection
    path: Path

    def entries(self, model: str | None = None) -> list[Entry]:
        """By model, then by period; runs of one period in the order in which they were made."""
        rows = self.connection.execute(
            f"""select id, model, created, point, id < max(id) over (partition by model, period)
            from audits {"where model = :model" * (model is not None)} order by model, day, id""",
            {"model": model},
        )
        return [Entry(i, m, created, _point(p), bool(old)) for i, m, created, p, old in rows]

    def text(self, entry: int) -> str:
        """The audit.json of one entry."""
        row = self.connection.execute("select record from audits where id = ?", [entry]).fetchone()
        if row is None:
            raise DataError(f"{self.path} has no audit {entry}. 'auditor history' lists them.")
        return row[0]

    def record(self, entry: int) -> Record:
        tree = json.loads(self.text(entry))
        if tree["format"] > RECORD_FORMAT:
            raise DataError(
                f"{self.path} holds an audit of format {tree['format']}; upgrade auditor to use it."
            )
        return validated(Record, tree)

    def add(self, model: str, point: Point, record: Record) -> None:
        texts = json.dumps(plain(point)), stored.render(record)
        self.connection.execute(
            "insert into audits values (null, ?, ?, ?, ?, ?, ?)",
            [model, point.period, point.day, record.provenance.created, *texts],
        )


@contextmanager
def opened(path: Path, writing: bool = False) -> Iterator[Store]:
    """One transaction. A writer waits for its turn, and sees all that was written before it."""
    if not writing and not path.is_file():
        raise DataError(f"There is no history at {path}.")
    try:
        if writing:
            path.parent.mkdir(parents=True, exist_ok=True)
        # The default rollback journal, unlike WAL, leaves one file and suits shared drives.
        with closing(
            sqlite3.connect(path.absolute(), timeout=WAIT_SECONDS, isolation_level=None)
        ) as db:
            db.execute("begin immediate" if writing else "begin")
            if _is_new(db, path):
                if not writing:
                    raise DataError(f"{path} holds no audits yet.")
                for statement in SCHEMA:
                    db.execute(statement)
            yield Store(db, path)
            db.execute("commit")
    except (sqlite3.Error, OSError, json.JSONDecodeError) as error:
        raise (ReportError if writing else DataError)(
            f"Cannot {'add to' if writing else 'read'} the history {path}: {error}."
        ) from error


def _is_new(db: sqlite3.Connection, path: Path) -> bool:
    application, version, tables = (
        db.execute(query).fetchone()[0]
        for query in (
            "pragma application_id",
            "pragma user_version",
            "select count(*) from sqlite_master",
        )
    )
    if application != APPLICATION_ID and (application or version or tables):
        raise DataError(
            f"{path} is another program's database. Give the history a file of its own."
        )
    if version > FORMAT:
        raise DataError(f"{path} is a history of format {version}; upgrade auditor to open it.")
    return not tables


def _point(text: str) -> Point:
    tree = json.loads(text)
    statuses = {rule: Status(status) for rule, status in tree["statuses"].items()}
    return Point(**tree | {"statuses": statuses})
