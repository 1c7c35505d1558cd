"""Delete what is stored of repositories that the App has left."""

from typing import Any

from sqlalchemy import Connection, delete, select

from agentnote_core.store.index import unindex_repository
from agentnote_core.store.schema import installations, metadata, repositories, work, writes
from agentnote_core.store.work import OF_A_REPOSITORY, Kind


def removed_before(connection: Connection, time: float) -> dict[int, str]:
    """Return their names by id. A suspended installation has not left."""
    left = repositories.c.installation_id.in_(_uninstalled(time)) | (repositories.c.removed_at <= time)
    return {row.id: row.full_name for row in connection.execute(select(repositories).where(left))}


def purge_repository(connection: Connection, repository_id: int) -> None:
    connection.execute(delete(work).where(work.c.kind.in_(OF_A_REPOSITORY), work.c.subject_id == repository_id))
    unindex_repository(connection, repository_id)
    for table in metadata.tables.values():
        if "repository_id" in table.c:
            connection.execute(delete(table).where(table.c.repository_id == repository_id))
    connection.execute(delete(repositories).where(repositories.c.id == repository_id))


def purge_installations(connection: Connection, time: float) -> None:
    empty = _uninstalled(time).where(installations.c.id.not_in(select(repositories.c.installation_id)))
    for installation_id in connection.scalars(empty).all():
        connection.execute(
            delete(work).where(work.c.kind == Kind.INSTALLATION.value, work.c.subject_id == installation_id)
        )
        connection.execute(delete(writes).where(writes.c.installation_id == installation_id))
        connection.execute(delete(installations).where(installations.c.id == installation_id))


def _uninstalled(time: float) -> Any:
    return select(installations.c.id).where(installations.c.removed_at <= time, ~installations.c.is_suspended)
