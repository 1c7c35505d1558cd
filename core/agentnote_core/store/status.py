"""What happened to each pull request, for an operator who asks why nothing was written."""

from dataclasses import dataclass

from sqlalchemy import Connection, and_, case, func, select

from agentnote_core.store.pulls import is_pull
from agentnote_core.store.repositories import ACTIVE
from agentnote_core.store.schema import pulls, repositories, work
from agentnote_core.store.work import OF_A_REPOSITORY, Job, Kind

_ITS_WORK = and_(
    work.c.kind == Kind.SYNC.value, work.c.subject_id == pulls.c.repository_id, work.c.number == pulls.c.number
)


@dataclass(frozen=True)
class PullStatus:
    repository: str
    number: int
    installed: bool
    is_open: bool | None
    synced_at: float | None
    status: str | None
    coverage: str | None
    error: str | None
    due_at: float | None


def pull_statuses(connection: Connection, repository: str | None = None, number: int | None = None) -> list[PullStatus]:
    query = (
        select(repositories.c.full_name, pulls.c.number, ACTIVE, pulls.c.is_open, pulls.c.synced_at, pulls.c.status)
        .add_columns(pulls.c.coverage, work.c.error, work.c.due_at)
        .join_from(pulls, repositories, repositories.c.id == pulls.c.repository_id)
        .outerjoin(work, _ITS_WORK)
        .order_by(repositories.c.full_name, pulls.c.number.desc())
    )
    if repository:
        query = query.where(func.lower(repositories.c.full_name) == repository.lower())
    if number:
        query = query.where(pulls.c.number == number)
    return [PullStatus(*row) for row in connection.execute(query)]


def other_failures(connection: Connection) -> list[str]:
    """Describe the failing jobs that belong to no one pull request."""
    of_repository = and_(work.c.kind.in_(OF_A_REPOSITORY), repositories.c.id == work.c.subject_id)
    query = select(work.c.kind, work.c.subject_id, work.c.error, repositories.c.full_name)
    query = query.outerjoin(repositories, of_repository).where(repositories.c.removed_at.is_(None))
    doing = {
        Kind.SWEEP: "Listing the App's installations",
        Kind.CLEANING: "Deleting old data",
        Kind.INSTALLATION: "Listing the repositories of installation {}",
        Kind.SCAN: "Listing the pull requests of {}",
        Kind.NOTES: "Looking for late notes in {}",
        Kind.HISTORY: "Reading the history of {}",
        Kind.EXPLAIN: "Explaining a pull request of {}",
        Kind.CHAT: "Answering a question on {}",
    }
    rows = connection.execute(query.where(work.c.error.is_not(None), work.c.kind != Kind.SYNC.value))
    return [f"{doing[row.kind].format(row.full_name or row.subject_id)} failed: {row.error}" for row in rows]


@dataclass(frozen=True)
class Progress:
    """How far a stored result may be behind."""

    awaited_head: str | None
    """The head that a sync is about to read, or is reading."""
    error: str | None


def sync_progress(connection: Connection, job: Job, now: float) -> Progress | None:
    """Return None for a pull request that was never seen."""
    is_busy = work.c.lease_until.is_not(None) | (work.c.due_at <= now + 1)
    query = select(case((is_busy, pulls.c.hinted_head)), work.c.error).select_from(pulls.outerjoin(work, _ITS_WORK))
    row = connection.execute(query.where(is_pull(job))).first()
    return Progress(*row) if row else None


def unread_pulls(connection: Connection, repository_id: int) -> tuple[int, int]:
    """Return how many pull requests wait for their first sync, and how many there are."""
    waiting = case((pulls.c.synced_at.is_(None) & work.c.error.is_(None), 1))
    query = select(func.count(waiting), func.count()).select_from(pulls.outerjoin(work, _ITS_WORK))
    unread, total = connection.execute(query.where(pulls.c.repository_id == repository_id)).one()
    return unread, total
