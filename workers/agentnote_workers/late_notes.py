"""Pushing notes fires no webhook, so watch for them: one question for a repository, however many pull requests wait."""

from contextlib import suppress
from functools import cache

from agentnote_core.errors import GitError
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
    tips = runtime.tips(repository)

    @cache
    def fork_tips(full_name: str, is_private: bool) -> dict[str, str] | None:
        for remote in runtime.fork_remotes(repository, full_name, is_private):
            with suppress(GitError):
                return remote.tips()
        return None

    def has_news(watch: pulls.Watch) -> bool:
        in_fork = fork_tips(watch.fork_name, watch.fork_is_private) if watch.fork_name else None
        return _differ(watch.tips, tips) or (in_fork is not None and _differ(watch.fork_tips, in_fork))

    changed = [number for number, watch, _ in waiting if has_news(watch)]
    with runtime.database.begin() as connection:
        for number in changed:
            work.mark_due(connection, Job(Kind.SYNC, repository.id, number), now)
    waited = now - max(since for _, _, since in waiting)
    return Outcome(now + min(max(FIRST_LOOK, waited / 4), LONGEST_PAUSE))


def _differ(seen: dict[str, str | None], tips: dict[str, str]) -> bool:
    return any(tips.get(ref) != tip for ref, tip in seen.items())
