"""Counts and times for metrics and the support record. They name no repository and no person."""

from dataclasses import dataclass

from sqlalchemy import Connection, case, func, select

from agentnote_core.store.database import insert
from agentnote_core.store.scheduling import IS_PARKED, IS_WANTED, JOINED
from agentnote_core.store.schema import installations, metadata, timings, work
from agentnote_core.store.work import Kind

BUCKETS = (0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 15.0, 60.0, 600.0, float("inf"))


@dataclass(frozen=True)
class Queue:
    kind: str
    due: int
    running: int
    parked: int
    oldest_seconds: float


@dataclass(frozen=True)
class Timing:
    kind: str
    runs: list[int]
    """How many took at most each of `BUCKETS`."""
    failures: int
    seconds: float


def note_run(connection: Connection, kind: Kind, seconds: float, failed: bool) -> None:
    added = {"runs": 1, "failures": int(failed), "seconds": seconds}
    statement = insert(connection, timings).values(
        kind=kind.value, within=next(b for b in BUCKETS if seconds <= b), **added
    )
    sums = {name: timings.c[name] + value for name, value in added.items()}
    connection.execute(statement.on_conflict_do_update(index_elements=list(timings.primary_key), set_=sums))


def queues(connection: Connection, now: float) -> list[Queue]:
    waiting = case((work.c.due_at <= now, work.c.due_at))
    counts = func.count(waiting), func.count(case((work.c.lease_until > now, 1))), func.count(case((IS_PARKED, 1)))
    query = select(work.c.kind, *counts, func.min(waiting)).select_from(JOINED).where(IS_WANTED).group_by(work.c.kind)
    return [
        Queue(kind, due, running, parked, now - (since or now))
        for kind, due, running, parked, since in connection.execute(query)
    ]


def job_timings(connection: Connection) -> list[Timing]:
    rows = connection.execute(select(timings)).all()
    found = []
    for kind in sorted({row.kind for row in rows}):
        its = [row for row in rows if row.kind == kind]
        runs = [sum(row.runs for row in its if row.within <= bucket) for bucket in BUCKETS]
        found.append(Timing(kind, runs, sum(row.failures for row in its), sum(row.seconds for row in its)))
    return found


def headrooms(connection: Connection, now: float) -> dict[int, float]:
    """Return the share of each installation's quota that GitHub last said was left."""
    share = case((installations.c.blocked_until > now, 0.0), else_=installations.c.headroom)
    query = select(installations.c.id, share).where(installations.c.removed_at.is_(None), share.is_not(None))
    return {row[0]: row[1] for row in connection.execute(query)}


def row_counts(connection: Connection) -> dict[str, int]:
    return {name: connection.scalar(select(func.count()).select_from(t)) or 0 for name, t in metadata.tables.items()}
