"""Connect to SQLite or PostgreSQL, and bring its schema up to date."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection as Connection
from sqlalchemy import Table, create_engine, event, make_url, text
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.exc import ArgumentError, DBAPIError

from agentnote_core.errors import SettingsError, StoreError
from agentnote_core.redaction import redact

if TYPE_CHECKING:
    from alembic.config import Config

_MIGRATION_LOCK = 0x61676E74


class Database:
    def __init__(self, address: str) -> None:
        try:
            url = make_url(address)
        except (ArgumentError, ValueError):
            raise SettingsError("AGENTNOTE_DATABASE_URL is not an address like postgresql://user@host/name") from None
        self._writing = threading.Lock()
        # Parameters hold prompts, and must stay out of error messages.
        if url.get_backend_name() == "sqlite" and url.database:
            self._path: Path | None = Path(url.database)
            self._engine = create_engine(url, hide_parameters=True, max_overflow=-1, connect_args={"timeout": 8})
            event.listen(self._engine, "connect", _tune_sqlite)
        elif url.get_backend_name() in ("postgresql", "postgres"):
            self._path = None
            self._engine = create_engine(
                url.set(drivername="postgresql+psycopg"),
                hide_parameters=True,
                pool_pre_ping=True,
                connect_args={"connect_timeout": 5},
            )
        else:
            raise SettingsError("AGENTNOTE_DATABASE_URL must name a PostgreSQL database or an SQLite file")

    @property
    def name(self) -> str:
        return "SQLite" if self._path else "PostgreSQL"

    @contextmanager
    def begin(self) -> Iterator[Connection]:
        try:
            with self._engine.begin() as connection:
                yield connection
        except DBAPIError as error:
            raise StoreError(f"{self.name} failed: {redact(str(error.orig).partition(chr(10))[0])}") from None

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Have this process's writers queue here. In SQLite they would each sleep and poll, and some would starve."""
        with self._writing if self._path else nullcontext():
            yield

    def migrate(self) -> None:
        """Apply the migrations in one transaction, one process at a time."""
        from alembic import command

        with self.begin() as connection:
            if self._path:
                self._path.chmod(0o600)
                connection.execute(text("PRAGMA journal_mode = WAL"))
                connection.execute(text("BEGIN IMMEDIATE"))
            else:
                connection.execute(text(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})"))
            command.upgrade(alembic_config(connection), "head")

    def require_current(self) -> None:
        from alembic.runtime.migration import MigrationContext
        from alembic.script import ScriptDirectory

        with self.begin() as connection:
            current = MigrationContext.configure(connection).get_current_revision()
        if current != ScriptDirectory.from_config(alembic_config()).get_current_head():
            raise StoreError(f"the {self.name} database lacks this version's tables; run: agentnote-app migrate")

    def close(self) -> None:
        self._engine.dispose()


def insert(connection: Connection, table: Table) -> postgresql.Insert | sqlite.Insert:
    """Return an INSERT that can say what to do on a conflict."""
    return sqlite.insert(table) if connection.dialect.name == "sqlite" else postgresql.insert(table)


def _tune_sqlite(connection: Any, _: Any) -> None:
    # With the write-ahead log this survives a crash of the process; what a power cut drops, the sweep finds again.
    connection.execute("PRAGMA synchronous = NORMAL")


def alembic_config(connection: Connection | None = None) -> "Config":
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", "agentnote_migrations:.")
    return config
