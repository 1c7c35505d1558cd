"""Who is signed in. A row's tokens are encrypted with a key that only that browser holds."""

from sqlalchemy import Connection, delete, insert, select, update

from agentnote_core.store.schema import sessions

_REFRESH_SECONDS = 20.0


def add_session(connection: Connection, key: str, login: str, tokens: str, ends_at: float) -> None:
    connection.execute(insert(sessions).values(id=key, login=login, tokens=tokens, ends_at=ends_at))


def load_session(connection: Connection, key: str, now: float) -> tuple[str, str] | None:
    """Return the login and the encrypted tokens."""
    row = connection.execute(select(sessions).where(sessions.c.id == key, sessions.c.ends_at > now)).first()
    return (row.login, row.tokens) if row else None


def begin_refresh(connection: Connection, key: str, tokens: str, now: float) -> bool:
    """A refresh token works once, so only one request may use it."""
    is_free = sessions.c.tokens == tokens, sessions.c.refreshing_at < now - _REFRESH_SECONDS
    return bool(
        connection.execute(update(sessions).where(sessions.c.id == key, *is_free).values(refreshing_at=now)).rowcount
    )


def end_refresh(connection: Connection, key: str, tokens: str) -> None:
    connection.execute(update(sessions).where(sessions.c.id == key).values(tokens=tokens, refreshing_at=0))


def end_session(connection: Connection, key: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.id == key))


def end_sessions_of(connection: Connection, login: str) -> None:
    connection.execute(delete(sessions).where(sessions.c.login == login))


def drop_ended(connection: Connection, now: float) -> None:
    connection.execute(delete(sessions).where(sessions.c.ends_at <= now))
