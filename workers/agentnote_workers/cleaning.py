"""Delete what is no longer wanted, and give parked work another try."""

from agentnote_core.git.eviction import evict
from agentnote_core.store import explanations, purging, repositories, scheduling, sessions, work
from agentnote_core.store.work import Kind, Lease, Outcome
from agentnote_workers.runtime import Runtime

CACHE_DAYS = 90
KEPT_SECONDS = 7 * 86_400
SECONDS_BETWEEN_CLEANINGS = 6 * 3600


def clean(runtime: Runtime, _: Lease) -> Outcome:
    now = runtime.clock()
    purge(runtime, now - KEPT_SECONDS)
    with runtime.database.begin() as connection:
        sessions.drop_ended(connection, now)
        explanations.drop_cached(connection, now - CACHE_DAYS * 86_400)
        work.drop_finished(connection, Kind.CHAT)
        scheduling.retry_parked(connection, now)
    return Outcome(now + SECONDS_BETWEEN_CLEANINGS)


def purge(runtime: Runtime, removed_before: float, only: str | None = None) -> list[str]:
    """Return the names of the repositories that were deleted. Other hosts delete their mirrors within minutes."""
    with runtime.database.begin() as connection:
        removed = purging.removed_before(connection, removed_before)
    chosen = {key: name for key, name in removed.items() if only is None or name.lower() == only.lower()}
    for repository_id in chosen:
        with runtime.database.begin() as connection:
            purging.purge_repository(connection, repository_id)
    with runtime.database.begin() as connection:
        purging.purge_installations(connection, removed_before)
    if chosen:
        trim_mirrors(runtime)
    return sorted(chosen.values())


def trim_mirrors(runtime: Runtime) -> None:
    def known() -> set[int]:
        with runtime.database.begin() as connection:
            return repositories.repository_ids(connection)

    evict(runtime.settings.data_dir / "mirrors", runtime.settings.mirror_gb * 10**9, known)
