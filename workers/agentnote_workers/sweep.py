"""Find the work that no webhook announced: the App's installations, their repositories, and their pull requests.

This is how a new installation's open pull requests are synced, and how the App runs without webhooks at all.
"""

from agentnote_core.errors import GitHubError
from agentnote_core.github.activity import commented_since, thread_states
from agentnote_core.provenance.formats import formats_in
from agentnote_core.publishing.decision import ACTIVE_DAYS
from agentnote_core.store import pulls, repositories, work
from agentnote_core.store.repositories import StoredRepository
from agentnote_core.store.work import Job, Kind, Lease, Outcome, Priority
from agentnote_workers.cleaning import SECONDS_BETWEEN_CLEANINGS
from agentnote_workers.runtime import Runtime

# Our clock and GitHub's differ, and its lists lag.
_OVERLAP = 300.0


def sweep_installations(runtime: Runtime, _: Lease) -> Outcome:
    credentials = runtime.settings.credentials()
    if credentials is None:
        return Outcome(runtime.clock() + runtime.settings.poll_seconds)
    with runtime.database.begin() as connection:
        known = repositories.current_installations(connection)
        work.mark_due(connection, Job(Kind.CLEANING), runtime.clock() + SECONDS_BETWEEN_CLEANINGS, Priority.BACKGROUND)
    present = {installation.id for installation in runtime.app.installations() if not installation.suspended_at}
    now = runtime.clock()
    for installation_id in sorted(known | present):
        with runtime.database.begin() as connection:
            repositories.note_installation(connection, installation_id)
            work.mark_due(connection, Job(Kind.INSTALLATION, installation_id), now, Priority.BACKGROUND)
    pause = runtime.settings.sweep_seconds if credentials.webhook_secret else runtime.settings.poll_seconds
    return Outcome(now + pause)


def list_repositories(runtime: Runtime, lease: Lease) -> Outcome:
    installation_id = lease.job.subject_id
    with runtime.database.begin() as connection:
        known = {r.id: r for r in repositories.active_repositories(connection) if r.installation_id == installation_id}
    try:
        present = runtime.app.client(installation_id).repositories()
    except GitHubError as error:
        if error.status != 404 and "suspended" not in str(error):
            raise
        with runtime.database.begin() as connection:
            repositories.set_installation_removed(
                connection, installation_id, runtime.clock(), is_suspended=error.status != 404
            )
        return Outcome()
    now = runtime.clock()
    with runtime.database.begin() as connection:
        repositories.set_installation_removed(connection, installation_id, None)
        repositories.set_removed(
            connection, installation_id, known.keys() - {repository.id for repository in present}, now
        )
    for repository in present:
        with runtime.database.begin() as connection:
            repositories.note_repository(
                connection, installation_id, repository.id, repository.full_name, repository.private
            )
            repositories.set_removed(connection, installation_id, [repository.id], None)
            work.mark_due(connection, Job(Kind.SCAN, repository.id), now, Priority.BACKGROUND)
    for repository in present:
        if repository.id in known and known[repository.id].pushed_at != repository.pushed_at:
            _follow_settings(runtime, known[repository.id], repository.pushed_at)
    return Outcome()


def _follow_settings(runtime: Runtime, repository: StoredRepository, pushed_at: str | None) -> None:
    """After a push, sync the open pull requests again if their settings changed, and read the new commits."""
    with runtime.database.begin() as connection:
        numbers = pulls.open_numbers(connection, repository.id)
    config_id = runtime.client(repository).config_id(repository.id) if numbers else None
    with runtime.database.begin() as connection:
        repositories.update_repository(connection, repository.id, pushed_at=pushed_at, config_id=config_id)
        if numbers and config_id != repository.config_id:
            pulls.mark_open_due(connection, repository.id, runtime.clock())
        if not repository.has_notes:
            repositories.update_repository(connection, repository.id, has_notes=None)
        elif repository.history_at:
            work.mark_due(connection, Job(Kind.HISTORY, repository.id), runtime.clock(), Priority.BACKGROUND)


def scan_pulls(runtime: Runtime, lease: Lease) -> Outcome:
    now = runtime.clock()
    with runtime.database.begin() as connection:
        repository = repositories.load_repository(connection, lease.job.subject_id)
    since = repository.scanned_until
    found, etag = runtime.client(repository).pulls(repository.id, since, repository.scan_etag)
    with runtime.database.begin() as connection:
        known = pulls.fingerprints(connection, repository.id) if found else {}
    for pull in found:
        # On a first scan, a webhook has dealt with those that we know.
        if known.get(pull.number) == pull.fingerprint or (since is None and pull.number in known):
            continue
        job = Job(Kind.SYNC, repository.id, pull.number)
        dormant = pull.number not in known and pull.updated < now - ACTIVE_DAYS * 86_400
        sighting = pulls.Sighting(pull.head.sha, pull.base.sha, pull.fingerprint, dormant)
        with runtime.database.begin() as connection:
            pulls.note_pull(connection, job, sighting, now, Priority.BACKGROUND if since is None else Priority.LIVE)
    learned: dict[str, object] = {"scanned_until": now - _OVERLAP, "scan_etag": etag}
    learned |= _scan_reviews(runtime, repository, now)
    if repository.has_notes is None:
        learned["has_notes"] = bool(formats_in(runtime.tips(repository)))
    with runtime.database.begin() as connection:
        repositories.update_repository(connection, repository.id, **learned)
        if learned.get("has_notes", repository.has_notes) and repository.history_at is None:
            work.mark_due(connection, Job(Kind.HISTORY, repository.id), now, Priority.BACKGROUND)
    return Outcome()


def _scan_reviews(runtime: Runtime, repository: StoredRepository, now: float) -> dict[str, object]:
    """Resolving a thread or editing a comment leaves the pull request's own time alone. Return what was learned."""
    with runtime.database.begin() as connection:
        stored = pulls.thread_states(connection, repository.id)
    if not stored:
        return {}
    client, since = runtime.client(repository), repository.comments_until or repository.scanned_until or 0
    commented, until, etag = commented_since(client, repository.id, since, repository.comments_etag)
    states = thread_states(client, repository.full_name, sorted(stored))
    with runtime.database.begin() as connection:
        for number in sorted(stored):
            if commented is None or number in commented or states.get(number, stored[number]) != stored[number]:
                work.mark_due(connection, Job(Kind.SYNC, repository.id, number), now)
    return {"comments_until": until, "comments_etag": etag}
