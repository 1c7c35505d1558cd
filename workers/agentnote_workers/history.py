"""Read a repository's recent past: its closed pull requests, and then the default branch's other commits."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from agentnote_core.git.history import read_latest
from agentnote_core.git.mirror import Mirror
from agentnote_core.git.revisions import Revisions
from agentnote_core.github.payloads import Pull
from agentnote_core.provenance.generated import EXCLUSION_FILES, Exclusions
from agentnote_core.provenance.model import Commit
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.store import commits, pulls, repositories, status
from agentnote_core.store.commits import NO_PULL, Known
from agentnote_core.store.repositories import StoredRepository
from agentnote_core.store.work import Job, Kind, Lease, Outcome, Priority
from agentnote_workers.runtime import Runtime

RECENT_PULLS = 100
RECENT_COMMITS = 200

_PAUSE = 5.0


@dataclass(frozen=True)
class Traced:
    known: dict[str, Known]
    awaited: list[int]
    """Pull requests that have more to say about these commits, once they are synced."""


def read_history(runtime: Runtime, lease: Lease) -> Outcome:
    now = runtime.clock()
    with runtime.database.begin() as connection:
        repository = repositories.load_repository(connection, lease.job.subject_id)
    client = runtime.client(repository)
    if repository.history_at is None:
        _have_synced(runtime, repository, client.closed_pulls(repository.id, RECENT_PULLS), Priority.BACKGROUND)
    with runtime.database.begin() as connection:
        repositories.update_repository(connection, repository.id, history_at=repository.history_at or now)
        if status.unread_pulls(connection, repository.id)[0]:
            return Outcome(now + _PAUSE)
    if tip := client.resolve(repository.id, None):
        mirror = runtime.mirror(repository)
        mirror.keep(tip)
        latest = mirror.read(
            lambda files: read_latest(files.git, tip, RECENT_COMMITS) if files.available([tip]) else []
        )
        traced = trace_commits(runtime, repository, mirror, tip, latest, Priority.BACKGROUND)
        own = [known.commit for known in traced.known.values() if known.number == NO_PULL and not traced.awaited]
        with runtime.database.begin() as connection:
            commits.save_commits(connection, Job(Kind.SYNC, repository.id, NO_PULL), own, "current")
        return Outcome(now + _PAUSE if traced.awaited else None)
    return Outcome()


def trace_commits(
    runtime: Runtime,
    repository: StoredRepository,
    mirror: Mirror,
    tip: str,
    wanted: Sequence[Commit],
    priority: Priority,
    viewed: int | None = None,
) -> Traced:
    """Return the best that is known of each commit. `tip` is the default branch's, which holds the exclusions."""

    def look_up(sha: str) -> Known | None:
        with runtime.database.begin() as connection:
            return best_known(commits.find_known(connection, repository.id, sha), viewed)

    stored = {commit.sha: look_up(commit.sha) for commit in wanted}
    known = {sha: found for sha, found in stored.items() if found and (found.number != NO_PULL or found.commit.record)}
    awaited: list[int] = []
    if unknown := [commit for commit in wanted if commit.sha not in known]:
        for commit in mirror.with_records(unknown, mirror.read(lambda files: _exclusions(files, tip))):
            # Its pull request may have been squashed into it, or may ask to hide its prompts.
            needs_pull = commit.record or not (commit.is_merge or stored[commit.sha])
            merged = runtime.client(repository).merged_pulls_of(repository.id, commit.sha) if needs_pull else []
            awaited += _have_synced(runtime, repository, merged, priority)
            is_hidden = any(asks_to_skip(pull.body or "") for pull in merged)
            own = Known(commit.without_prompts() if is_hidden else commit, NO_PULL, "current", True, False)
            meanwhile = look_up(commit.sha) if merged else None  # Its sync may have ended since we first looked.
            known[commit.sha] = meanwhile if meanwhile and meanwhile.number != NO_PULL else own
    with runtime.database.begin() as connection:
        hidden = commits.hidden_commits(connection, Job(Kind.SYNC, repository.id, NO_PULL))
    return Traced(
        {sha: replace(found, commit=found.commit.hiding(hidden)) for sha, found in known.items()}, sorted(set(awaited))
    )


def best_known(found: Sequence[Known], viewed: int | None = None) -> Known | None:
    """Until the commit is merged, what a fork says of it counts only within its own pull request."""
    usable = [
        known
        for known in found
        if not known.from_fork or known.number == viewed or (known.is_merged and known.role != "earlier")
    ]
    return max(usable, key=lambda k: (k.number == viewed, k.is_merged, k.role != "earlier"), default=None)


def _have_synced(
    runtime: Runtime, repository: StoredRepository, closed: Sequence[Pull], priority: Priority
) -> list[int]:
    """Return those that have yet to be read as closed."""
    awaited = []
    for pull in closed:
        job = Job(Kind.SYNC, repository.id, pull.number)
        with runtime.database.begin() as connection:
            heading, progress = (
                pulls.load_heading(connection, job),
                status.sync_progress(connection, job, runtime.clock()),
            )
            if (heading is None or heading.state == "open") and not (progress and progress.error):
                sighting = pulls.Sighting(pull.head.sha, pull.base.sha, pull.fingerprint, dormant=True)
                pulls.note_pull(connection, job, sighting, runtime.clock(), priority)
                awaited.append(pull.number)
            elif progress and progress.awaited_head:
                awaited.append(pull.number)
    return awaited


def _exclusions(files: Revisions, tip: str) -> Exclusions:
    files.available([tip])
    return Exclusions(*("".join(files.lines(tip, name) or ()) for name in EXCLUSION_FILES))
