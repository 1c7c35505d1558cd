"""Claim a due job, run it under a lease, and turn any failure into a later due time."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from agentnote_core.errors import AgentNoteError, LimitError, NotFoundError, RateLimitError, RemoteError, StoreError
from agentnote_core.logs import noting
from agentnote_core.store import figures, pacing, scheduling, work
from agentnote_core.store.scheduling import Lane
from agentnote_core.store.work import Job, Kind, Lease, Outcome, Priority
from agentnote_workers.chat import answer_question
from agentnote_workers.cleaning import clean
from agentnote_workers.explain import explain_pull
from agentnote_workers.history import read_history
from agentnote_workers.late_notes import watch_notes
from agentnote_workers.runtime import Runtime
from agentnote_workers.sweep import list_repositories, scan_pulls, sweep_installations
from agentnote_workers.sync import sync_pull

log = logging.getLogger(__name__)

LONGEST_RETRY_PAUSE = 900.0
MOST_FAILURES = 12
ANY_WORKERS = Lane()

_JOBS: dict[Kind, Callable[[Runtime, Lease], Outcome]] = {
    Kind.SWEEP: sweep_installations,
    Kind.CLEANING: clean,
    Kind.INSTALLATION: list_repositories,
    Kind.SCAN: scan_pulls,
    Kind.NOTES: watch_notes,
    Kind.HISTORY: read_history,
    Kind.SYNC: sync_pull,
    Kind.EXPLAIN: explain_pull,
    Kind.CHAT: answer_question,
}


def run_next(runtime: Runtime, lane: Lane = ANY_WORKERS) -> bool:
    """Run the most urgent job that is due, and say whether there was one."""
    with runtime.database.begin() as connection:
        lease = scheduling.claim(connection, runtime.clock(), lane)
    if lease is None:
        return False
    job, start = lease.job, time.monotonic()
    subject = {"repository" if job.kind in work.OF_A_REPOSITORY else "subject": job.subject_id or None}
    with (
        noting(job=job.kind.value, **subject, number=job.number or None, delivery=lease.delivery),
        _renewing(runtime, lease),
    ):
        try:
            outcome = _run(runtime, lease)
        except Exception as error:
            outcome = _after_failure(runtime, lease, error)
        seconds = time.monotonic() - start
        with runtime.database.begin() as connection:
            work.finish(connection, lease, outcome)
            figures.note_run(connection, job.kind, seconds, bool(outcome.error))
        if job.kind is Kind.SYNC and not outcome.error:
            log.info("done", extra={"fields": {"seconds": round(seconds, 3)}})
    return True


def give_way() -> None:
    """Let the receiver have the processor first: GitHub waits for it, and not for a job."""
    os.nice(5)


def has_due_work(runtime: Runtime, lane: Lane = ANY_WORKERS) -> bool:
    with runtime.database.begin() as connection:
        return scheduling.has_due(connection, runtime.clock(), lane)


def start_sweep(runtime: Runtime) -> None:
    with runtime.database.begin() as connection:
        work.mark_due(connection, Job(Kind.SWEEP), runtime.clock())


def _run(runtime: Runtime, lease: Lease) -> Outcome:
    if lease.follows_a_crash and lease.failures >= MOST_FAILURES and lease.job.kind is not Kind.SWEEP:
        return Outcome(error="its worker died while running it, perhaps for lack of memory")
    if lease.installation_id is None:
        return _JOBS[lease.job.kind](runtime, lease)
    with runtime.database.begin() as connection:
        pacing.note_turn(connection, lease.installation_id, runtime.clock())
    outcome = _JOBS[lease.job.kind](runtime, lease)
    if headroom := runtime.app.client(lease.installation_id).headroom(runtime.clock()):
        with runtime.database.begin() as connection:
            pacing.note_headroom(connection, lease.installation_id, *headroom)
    return outcome


def _after_failure(runtime: Runtime, lease: Lease, error: Exception) -> Outcome:
    now, is_known = runtime.clock(), isinstance(error, AgentNoteError)
    message = str(error) if is_known else f"an internal error ({type(error).__name__}); the service's log has details"
    log.warning("failed", extra={"fields": {"error": message}}, exc_info=not is_known)
    if lease.installation_id is not None:
        if isinstance(error, RemoteError):
            runtime.app.client(lease.installation_id).forget_token()
        with runtime.database.begin() as connection:
            if isinstance(error, RateLimitError):
                pacing.block(connection, lease.installation_id, now + error.seconds)
            elif isinstance(error, NotFoundError) and not lease.failures:
                # The repository may have left the installation without our hearing of it.
                work.mark_due(connection, Job(Kind.INSTALLATION, lease.installation_id), now, Priority.BACKGROUND)
    if isinstance(error, RateLimitError):
        return Outcome(now + error.seconds, error=message, is_our_failure=False)
    pause = 2.0 ** min(lease.failures + 1, 20)
    if lease.job.kind is Kind.SWEEP:
        return Outcome(now + min(pause, runtime.settings.poll_seconds), error=message)
    is_hopeless = isinstance(error, LimitError) or lease.failures + 1 >= MOST_FAILURES
    return Outcome(None if is_hopeless else now + min(pause, LONGEST_RETRY_PAUSE), error=message)


@contextmanager
def _renewing(runtime: Runtime, lease: Lease) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(work.LEASE_SECONDS / 4):
            with suppress(StoreError), runtime.database.begin() as connection:
                work.renew(connection, lease, runtime.clock())

    threading.Thread(target=renew, name="lease", daemon=True).start()
    try:
        yield
    finally:
        done.set()
