"""Pushing notes fires no webhook, so watch for them: one question for a repository, however many pull requests wait."""

from agentnote_core.store import pulls, repositories, work
from agentnote_core.store.work import Job, Kind, Lease, Outcome
from agentnote_workers.runtime import Runtime

FIRST_LOOK = 3.0
LONGEST_PAUSE = 600.0
WATCH_SECONDS = 86_400.0


def watch_notes(runtime: Runtime, lease: Lease) -> Outcome:
    now = runtime.clock()
    with runtime.database.begin() as connection:
        repository = repositories.load_repository(connection, lease.job.subject_id)
        waiting = pulls.awaiting_notes(connection, repository.id, now - WATCH_SECONDS)
    if not waiting:
        return Outcome()
    tip = runtime.notes_tip(repository)
    with runtime.database.begin() as connection:
        for number, seen_tip, _ in waiting:
            if seen_tip != tip:
                work.mark_due(connection, Job(Kind.SYNC, repository.id, number), now)
    waited = now - max(since for _, _, since in waiting)
    return Outcome(now + min(max(FIRST_LOOK, waited / 4), LONGEST_PAUSE))
