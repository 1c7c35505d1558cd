"""The pending work: one row for each job, with a due time, a generation and a lease.

Claiming a job clears its due time and raises its generation. So an event during the run makes it due once more, and a
worker whose lease has passed to another no longer matches the row.

So that PostgreSQL cannot deadlock, a transaction takes the rows of a pull request's work before the pull request's own,
and those of several pull requests in the order of their numbers.
"""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, case, exists, func, or_, select, update

from agentnote_core.store.database import insert
from agentnote_core.store.schema import installations, repositories, work

LEASE_SECONDS = 25.0


class Kind(StrEnum):
    SWEEP = "sweep"
    INSTALLATION = "installation"
    SCAN = "scan"
    NOTES = "notes"
    HISTORY = "history"
    SYNC = "sync"


OF_A_REPOSITORY = [kind.value for kind in Kind if kind not in (Kind.SWEEP, Kind.INSTALLATION)]


class Priority(IntEnum):
    LIVE = 0
    BACKGROUND = 1


@dataclass(frozen=True)
class Job:
    kind: Kind
    subject_id: int = 0
    """The installation for `INSTALLATION`, nothing for `SWEEP`, and otherwise the repository."""
    number: int = 0


@dataclass(frozen=True)
class Lease:
    job: Job
    generation: int
    priority: Priority
    failures: int
    installation_id: int | None


@dataclass(frozen=True)
class Outcome:
    again_at: float | None = None
    wants_write: bool = False
    """Run again only once the installation may write."""
    error: str | None = None


def _next_due() -> Any:
    now: ColumnElement[float] = bindparam("now")
    other, neighbour = work.alias(), repositories.alias()
    of_repository = work.c.kind.in_(OF_A_REPOSITORY)
    installation_id = case(
        (work.c.kind == Kind.INSTALLATION.value, work.c.subject_id), else_=repositories.c.installation_id
    )
    is_live = work.c.priority == Priority.LIVE.value
    may_write = case((is_live, installations.c.next_write_at), else_=installations.c.next_background_write_at) <= now
    running = and_(other.c.lease_until > now, other.c.kind == Kind.SYNC.value)
    writing = exists().where(
        running,
        other.c.wants_write,
        other.c.subject_id == neighbour.c.id,
        neighbour.c.installation_id == installations.c.id,
    )
    return (
        select(work, installations.c.id.label("installation_id"))
        .outerjoin(repositories, and_(of_repository, repositories.c.id == work.c.subject_id))
        .outerjoin(installations, installations.c.id == installation_id)
        .where(
            or_(and_(work.c.lease_until.is_(None), work.c.due_at <= now), work.c.lease_until <= now),
            or_(~of_repository, and_(repositories.c.removed_at.is_(None), installations.c.removed_at.is_(None))),
            func.coalesce(installations.c.blocked_until, 0) <= now,
            or_(~work.c.wants_write, and_(may_write, ~writing)),
            # A repository's syncs share its mirror; its backlog must not take every worker to wait on that.
            or_(is_live, ~exists().where(running, other.c.subject_id == work.c.subject_id)),
        )
        .order_by(work.c.priority, func.coalesce(work.c.due_at, 0))
        .limit(1)
    )


_NEXT_DUE = _next_due()


def mark_due(connection: Connection, job: Job, at: float, priority: Priority = Priority.LIVE) -> None:
    """Have the job run no later than `at`."""
    statement = insert(connection, work).values(
        kind=job.kind.value, subject_id=job.subject_id, number=job.number, due_at=at, priority=priority.value
    )
    keeps_priority = and_(work.c.due_at.is_not(None), work.c.priority < priority.value)
    changes = {"due_at": _earlier(at), "priority": case((keeps_priority, work.c.priority), else_=priority.value)}
    connection.execute(statement.on_conflict_do_update(index_elements=list(work.primary_key), set_=changes))


def has_due(connection: Connection, now: float) -> bool:
    return connection.execute(_NEXT_DUE, {"now": now}).first() is not None


def claim(connection: Connection, now: float) -> Lease | None:
    """Take the most urgent job that is due."""
    while row := connection.execute(_NEXT_DUE, {"now": now}).first():
        job = Job(Kind(row.kind), row.subject_id, row.number)
        free = or_(work.c.lease_until.is_(None), work.c.lease_until <= now)
        taking = update(work).where(_is(job), work.c.generation == row.generation, free)
        taken = taking.values(generation=row.generation + 1, lease_until=now + LEASE_SECONDS, due_at=None)
        if connection.execute(taken).rowcount:
            return Lease(job, row.generation + 1, Priority(row.priority), row.failures, row.installation_id)
    return None


def renew(connection: Connection, lease: Lease, now: float) -> bool:
    """Extend the lease, and say whether it is still ours."""
    return bool(connection.execute(update(work).where(_held(lease)).values(lease_until=now + LEASE_SECONDS)).rowcount)


def finish(connection: Connection, lease: Lease, outcome: Outcome) -> None:
    changes: dict[str, Any] = {"lease_until": None, "wants_write": outcome.wants_write, "error": outcome.error}
    changes["failures"] = lease.failures + 1 if outcome.error else 0
    if outcome.again_at is not None:
        changes["due_at"] = _earlier(outcome.again_at)
    connection.execute(update(work).where(_held(lease)).values(changes))


def _is(job: Job) -> ColumnElement[bool]:
    return and_(work.c.kind == job.kind.value, work.c.subject_id == job.subject_id, work.c.number == job.number)


def _held(lease: Lease) -> ColumnElement[bool]:
    return and_(_is(lease.job), work.c.generation == lease.generation, work.c.lease_until.is_not(None))


def _earlier(at: float) -> ColumnElement[Any]:
    return case((work.c.due_at < at, work.c.due_at), else_=at)
