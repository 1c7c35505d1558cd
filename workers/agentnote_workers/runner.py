"""Claim a due job, run it under a lease, and turn any failure into a later due time."""

import logging
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from agentnote_core.errors import AgentNoteError, LimitError, NotFoundError, RateLimitError, RemoteError, StoreError
from agentnote_core.store import pacing, work
from agentnote_core.store.work import Job, Kind, Lease, Outcome, Priority
from agentnote_workers.history import read_history
from agentnote_workers.late_notes import watch_notes
from agentnote_workers.runtime import Runtime
from agentnote_workers.sweep import list_repositories, scan_pulls, sweep_installations
from agentnote_workers.sync import sync_pull

log = logging.getLogger(__name__)

LONGEST_RETRY_PAUSE = 3600.0

_JOBS: dict[Kind, Callable[[Runtime, Lease], Outcome]] = {
    Kind.SWEEP: sweep_installations,
    Kind.INSTALLATION: list_repositories,
    Kind.SCAN: scan_pulls,
    Kind.NOTES: watch_notes,
    Kind.HISTORY: read_history,
    Kind.SYNC: sync_pull,
}


def run_next(runtime: Runtime) -> bool:
    """Run the most urgent job that is due, and say whether there was one."""
    with runtime.database.begin() as connection:
        lease = work.claim(connection, runtime.clock())
    if lease is None:
        return False
    with _renewing(runtime, lease):
        try:
            outcome = _JOBS[lease.job.kind](runtime, lease)
        except Exception as error:
            outcome = _after_failure(runtime, lease, error)
    with runtime.database.begin() as connection:
        work.finish(connection, lease, outcome)
    return True


def has_due_work(runtime: Runtime) -> bool:
    with runtime.database.begin() as connection:
        return work.has_due(connection, runtime.clock())


def start_sweep(runtime: Runtime) -> None:
    with runtime.database.begin() as connection:
        work.mark_due(connection, Job(Kind.SWEEP), runtime.clock(), Priority.BACKGROUND)


def _after_failure(runtime: Runtime, lease: Lease, error: Exception) -> Outcome:
    now, job = runtime.clock(), lease.job
    is_known = isinstance(error, AgentNoteError)
    message = str(error) if is_known else f"an internal error ({type(error).__name__}); the service's log has details"
    log.warning("%s %s#%s failed: %s", job.kind, job.subject_id, job.number, message, exc_info=not is_known)
    if isinstance(error, LimitError):
        return Outcome(error=message)
    pause = (
        error.seconds
        if isinstance(error, RateLimitError)
        else min(2.0 ** min(lease.failures + 1, 20), LONGEST_RETRY_PAUSE)
    )
    if lease.installation_id is not None:
        if isinstance(error, RemoteError):
            runtime.app.client(lease.installation_id).forget_token()
        with runtime.database.begin() as connection:
            if isinstance(error, RateLimitError):
                pacing.block(connection, lease.installation_id, now + pause)
            elif isinstance(error, NotFoundError) and not lease.failures:
                # The repository may have left the installation without our hearing of it.
                work.mark_due(connection, Job(Kind.SWEEP), now, Priority.BACKGROUND)
    return Outcome(now + pause, error=message)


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
