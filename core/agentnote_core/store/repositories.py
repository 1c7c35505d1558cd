"""The installations and repositories that the App is on."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, func, select, update

from agentnote_core.store.database import insert
from agentnote_core.store.schema import installations, repositories

ACTIVE = repositories.c.removed_at.is_(None) & repositories.c.installation_id.in_(
    select(installations.c.id).where(installations.c.removed_at.is_(None))
)


@dataclass(frozen=True)
class StoredRepository:
    id: int
    installation_id: int
    full_name: str
    removed_at: float | None
    has_notes: bool | None
    scanned_until: float | None
    scan_etag: str | None
    pushed_at: str | None
    config_id: str | None
    history_at: float | None
    comments_etag: str | None
    comments_until: float | None
    is_private: bool


def note_installation(connection: Connection, installation_id: int) -> None:
    connection.execute(insert(connection, installations).values(id=installation_id).on_conflict_do_nothing())


def set_installation_removed(
    connection: Connection, installation_id: int, removed_at: float | None, *, is_suspended: bool = False
) -> None:
    """The days until its data is deleted count from when it was first seen to be uninstalled."""
    this = update(installations).where(installations.c.id == installation_id)
    if removed_at is not None:
        this = this.where(installations.c.removed_at.is_(None) | (installations.c.is_suspended != is_suspended))
    connection.execute(this.values(removed_at=removed_at, is_suspended=is_suspended))


def current_installations(connection: Connection) -> set[int]:
    """Return those that are active or only suspended."""
    is_current = installations.c.removed_at.is_(None) | installations.c.is_suspended
    return set(connection.scalars(select(installations.c.id).where(is_current)))


def repository_ids(connection: Connection) -> set[int]:
    return set(connection.scalars(select(repositories.c.id)))


def hear_of_repository(
    connection: Connection, installation_id: int, repository_id: int, full_name: str, is_private: bool
) -> bool:
    """Take up what a webhook says, which may be old news: it can add a repository or hide it, and nothing else.

    Return whether it agrees with what is stored.
    """
    query = select(repositories.c.installation_id, repositories.c.full_name, repositories.c.is_private, ACTIVE)
    stored = connection.execute(query.where(repositories.c.id == repository_id)).first()
    if stored is None:
        note_installation(connection, installation_id)
        note_repository(connection, installation_id, repository_id, full_name, is_private)
        return is_active(connection, repository_id)
    if tuple(stored) == (installation_id, full_name, is_private, True):
        return True
    note_installation(connection, installation_id)
    if is_private:
        update_repository(connection, repository_id, is_private=True)
    return False


def note_repository(
    connection: Connection, installation_id: int, repository_id: int, full_name: str, is_private: bool = True
) -> None:
    values = {"installation_id": installation_id, "full_name": full_name, "is_private": is_private}
    statement = insert(connection, repositories).values(id=repository_id, **values)
    connection.execute(statement.on_conflict_do_update(index_elements=["id"], set_=values))


def set_removed(connection: Connection, installation_id: int, ids: Collection[int], removed_at: float | None) -> None:
    """A repository that was transferred has left only its old installation."""
    its = update(repositories).where(repositories.c.installation_id == installation_id, repositories.c.id.in_(ids))
    connection.execute(its.values(removed_at=removed_at and func.coalesce(repositories.c.removed_at, removed_at)))


def update_repository(connection: Connection, repository_id: int, **values: Any) -> None:
    connection.execute(update(repositories).where(repositories.c.id == repository_id).values(values))


def load_repository(connection: Connection, repository_id: int) -> StoredRepository:
    row = connection.execute(select(repositories).where(repositories.c.id == repository_id)).one()
    return StoredRepository(**row._asdict())


def is_active(connection: Connection, repository_id: int) -> bool:
    return connection.scalar(select(repositories.c.id).where(repositories.c.id == repository_id, ACTIVE)) is not None


def active_repositories(connection: Connection) -> list[StoredRepository]:
    rows = connection.execute(select(repositories).where(ACTIVE).order_by(repositories.c.full_name))
    return [StoredRepository(**row._asdict()) for row in rows]


def find_repository(connection: Connection, full_name: str) -> StoredRepository | None:
    named = func.lower(repositories.c.full_name) == full_name.lower()
    row = connection.execute(select(repositories).where(named, ACTIVE).order_by(repositories.c.id.desc())).first()
    return StoredRepository(**row._asdict()) if row else None
