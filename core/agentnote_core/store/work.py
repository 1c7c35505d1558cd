"""The pending work: one row for each job, with a due time, a generation and a lease.

Claiming a job clears its due time and raises its generation. So an event during the run makes it due once more, and a
worker whose lease has passed to another no longer matches the row.

So that PostgreSQL cannot deadlock, a transaction takes the rows of a pull request's work before the pull request's own,
and those of several pull requests in the order of their numbers.
"""

from dataclasses import dataclass
from enum import IntEnum, StrEnum
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, case, delete, func, update

from agentnote_core.logs import noted
from agentnote_core.store.database import insert
from agentnote_core.store.schema import work

LEASE_SECONDS = 25.0


class Kind(StrEnum):
    SWEEP = "sweep"
    CLEANING = "cleaning"
    INSTALLATION = "installation"
    SCAN = "scan"
    NOTES = "notes"
    HISTORY = "history"
    SYNC = "sync"
    EXPLAIN = "explain"
    CHAT = "chat"


OF_A_MODEL = [Kind.EXPLAIN.value, Kind.CHAT.value]
OF_A_REPOSITORY = [kind.value for kind in Kind if kind not in (Kind.SWEEP, Kind.CLEANING, Kind.INSTALLATION)]


class Priority(IntEnum):
    LIVE = 0
    BACKGROUND = 1


@dataclass(frozen=True)
class Job:
    kind: Kind
    subject_id: int = 0
    """The installation for `INSTALLATION`, nothing for `SWEEP` and `CLEANING`, and otherwise the repository."""
    number: int = 0
    """The pull request, or for `CHAT` the question."""


@dataclass(frozen=True)
class Lease:
    job: Job
    generation: int
    priority: Priority
    failures: int
    installation_id: int | None
    delivery: str | None = None
    """The last webhook that made it due."""
    follows_a_crash: bool = False


@dataclass(frozen=True)
class Outcome:
    again_at: float | None = None
    wants_write: bool = False
    """Run again only once the installation may write."""
    error: str | None = None
    is_our_failure: bool = True
    """False for an error, such as a rate limit, that says nothing about the job."""


def mark_due(connection: Connection, job: Job, at: float, priority: Priority = Priority.LIVE) -> None:
    """Have the job run no later than `at`."""
    statement = insert(connection, work).values(
        kind=job.kind.value,
        subject_id=job.subject_id,
        number=job.number,
        due_at=at,
        priority=priority.value,
        delivery=noted().get("delivery"),
    )
    keeps_priority = and_(work.c.due_at.is_not(None), work.c.priority < priority.value)
    changes = {"due_at": _earlier(at), "priority": case((keeps_priority, work.c.priority), else_=priority.value)}
    changes["delivery"] = func.coalesce(statement.excluded.delivery, work.c.delivery)
    connection.execute(statement.on_conflict_do_update(index_elements=list(work.primary_key), set_=changes))


def drop_finished(connection: Connection, kind: Kind) -> None:
    connection.execute(
        delete(work).where(work.c.kind == kind.value, work.c.due_at.is_(None), work.c.lease_until.is_(None))
    )


def renew(connection: Connection, lease: Lease, now: float) -> bool:
    """Extend the lease, and say whether it is still ours."""
    return bool(connection.execute(update(work).where(_held(lease)).values(lease_until=now + LEASE_SECONDS)).rowcount)


def finish(connection: Connection, lease: Lease, outcome: Outcome) -> None:
    changes: dict[str, Any] = {"lease_until": None, "wants_write": outcome.wants_write, "error": outcome.error}
    changes["failures"] = lease.failures + outcome.is_our_failure if outcome.error else 0
    if outcome.again_at is not None:
        changes["due_at"] = _earlier(outcome.again_at)
    else:
        changes["delivery"] = case((work.c.due_at.is_not(None), work.c.delivery))
    connection.execute(update(work).where(_held(lease)).values(changes))


def is_job(job: Job) -> ColumnElement[bool]:
    return and_(work.c.kind == job.kind.value, work.c.subject_id == job.subject_id, work.c.number == job.number)


def _held(lease: Lease) -> ColumnElement[bool]:
    return and_(is_job(lease.job), work.c.generation == lease.generation, work.c.lease_until.is_not(None))


def _earlier(at: float) -> ColumnElement[Any]:
    return case((work.c.due_at < at, work.c.due_at), else_=at)
