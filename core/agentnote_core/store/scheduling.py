"""Choose the next job: the most urgent, with installations taking turns."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from sqlalchemy import ColumnElement, Connection, and_, bindparam, case, func, or_, select, update

from agentnote_core.store.schema import installations, repositories, work
from agentnote_core.store.work import LEASE_SECONDS, OF_A_MODEL, OF_A_REPOSITORY, Job, Kind, Lease, Priority, is_job


@dataclass(frozen=True)
class Lane:
    """A queue with its own workers. A model's jobs have one, so that they never delay a report."""

    workers: int | None = None
    is_models: bool = False


_OF_REPOSITORY = work.c.kind.in_(OF_A_REPOSITORY)
_INSTALLATION = case((work.c.kind == Kind.INSTALLATION.value, work.c.subject_id), else_=repositories.c.installation_id)
JOINED = work.outerjoin(repositories, and_(_OF_REPOSITORY, repositories.c.id == work.c.subject_id)).outerjoin(
    installations, installations.c.id == _INSTALLATION
)
IS_WANTED = or_(
    ~_OF_REPOSITORY,
    and_(repositories.c.id.is_not(None), repositories.c.removed_at.is_(None), installations.c.removed_at.is_(None)),
)
IS_PARKED = and_(work.c.error.is_not(None), work.c.due_at.is_(None), work.c.lease_until.is_(None))
_IN_LANE = work.c.kind.in_(bindparam("kinds", expanding=True))
_ROWS = select(work, installations.c.id.label("installation_id")).select_from(JOINED).where(_IN_LANE)
_RUNNING = _ROWS.where(work.c.lease_until > bindparam("now"))


def _due() -> Any:
    now: ColumnElement[float] = bindparam("now")
    is_live = work.c.priority == Priority.LIVE.value
    may_write = case((is_live, installations.c.next_write_at), else_=installations.c.next_background_write_at) <= now
    installation, repository = func.coalesce(installations.c.id, 0), func.coalesce(repositories.c.id, 0)
    return _ROWS.where(
        or_(and_(work.c.lease_until.is_(None), work.c.due_at <= now), work.c.lease_until <= now),
        IS_WANTED,
        func.coalesce(installations.c.blocked_until, 0) <= now,
        installation.not_in(bindparam("full", expanding=True)),
        or_(~work.c.wants_write, and_(may_write, installation.not_in(bindparam("writing", expanding=True)))),
        or_(is_live, func.coalesce(installations.c.background_blocked_until, 0) <= now),
        # A repository's fetches take turns; its backlog must not take every worker to wait on that.
        or_(is_live, repository.not_in(bindparam("busy", expanding=True))),
    ).limit(1)


_ANY_DUE = _due()
# Looking for lost webhooks must not wait for ever behind live work.
_IS_OVERDUE = work.c.kind.in_([Kind.INSTALLATION.value, Kind.SCAN.value]) & (work.c.due_at + 120 < bindparam("now"))
_URGENCY = case((_IS_OVERDUE, Priority.LIVE.value), else_=work.c.priority)
# Installations take turns, so that one's backlog delays another by one job at most.
_NEXT_DUE = _ANY_DUE.order_by(_URGENCY, func.coalesce(installations.c.served_at, 0), func.coalesce(work.c.due_at, 0))
_SEVERAL = select(installations.c.id).where(installations.c.removed_at.is_(None)).offset(1).limit(1)


def _limits(connection: Connection, now: float, lane: Lane) -> dict[str, Any]:
    """Where there are several installations, none may take the last worker."""
    kinds = [kind.value for kind in Kind if (kind in OF_A_MODEL) == lane.is_models]
    workers, given = lane.workers, {"now": now, "kinds": kinds}
    running = [row for row in connection.execute(_RUNNING, given) if row.installation_id]
    counts = Counter(row.installation_id for row in running)
    full = [installation for installation, count in counts.items() if workers and workers > 1 and count >= workers - 1]
    return {
        **given,
        "full": full if full and connection.scalar(_SEVERAL) else [],
        "writing": [row.installation_id for row in running if row.wants_write],
        "busy": [row.subject_id for row in running if row.kind in (Kind.SYNC, Kind.HISTORY)],
    }


def has_due(connection: Connection, now: float, lane: Lane) -> bool:
    return connection.execute(_ANY_DUE, _limits(connection, now, lane)).first() is not None


def claim(connection: Connection, now: float, lane: Lane) -> Lease | None:
    """Take the most urgent job that is due."""
    while row := connection.execute(_NEXT_DUE, _limits(connection, now, lane)).first():
        job = Job(Kind(row.kind), row.subject_id, row.number)
        free = or_(work.c.lease_until.is_(None), work.c.lease_until <= now)
        taking = update(work).where(is_job(job), work.c.generation == row.generation, free)
        # A job whose worker died counts as failed, so that one which kills workers is parked too.
        failures = row.failures + (row.lease_until is not None)
        taken = taking.values(
            generation=row.generation + 1, lease_until=now + LEASE_SECONDS, due_at=None, failures=failures
        )
        if connection.execute(taken).rowcount:
            return Lease(
                job,
                row.generation + 1,
                Priority(row.priority),
                failures,
                row.installation_id,
                row.delivery,
                row.lease_until is not None,
            )
    return None


def retry_parked(connection: Connection, now: float, repository_id: int | None = None) -> int:
    parked = update(work).where(IS_PARKED).values(due_at=now, priority=Priority.BACKGROUND.value)
    if repository_id:
        parked = parked.where(_OF_REPOSITORY, work.c.subject_id == repository_id)
    return connection.execute(parked).rowcount
