"""Turn a webhook's payload into due work. An event says only where to look; the job reads the present state."""

from collections.abc import Callable
from typing import Any

from pydantic import Field

from agentnote_core.config import CONFIG_NAME
from agentnote_core.github.payloads import Account, Installation, Payload, Pull, Repository
from agentnote_core.provenance.generated import EXCLUSION_FILES
from agentnote_core.store import pulls, repositories, sessions, work
from agentnote_core.store.database import Database
from agentnote_core.store.work import Job, Kind, Priority

_PULL_ACTIONS = {"opened", "reopened", "closed", "synchronize", "edited", "ready_for_review", "converted_to_draft"}
# A review's comments arrive as one event each.
_BURST_SECONDS = 0.5
_HEAD_START = 1.0
# Notes may be pushed a moment after their commits.
_NOTES_SECONDS = 10.0


class _Event(Payload):
    action: str
    installation: Installation


class _InstallationEvent(_Event):
    repositories_removed: list[Repository] = Field(default_factory=list)


class _RepositoryEvent(_Event):
    repository: Repository


class _PullEvent(_RepositoryEvent):
    pull_request: Pull


class _Issue(Payload):
    number: int = Field(gt=0, lt=2**31, strict=True)


class _Comment(Payload):
    user: dict[str, Any] | None = None


class _CommentEvent(_RepositoryEvent):
    issue: _Issue
    comment: _Comment


class _PushedCommit(Payload):
    added: list[str] = Field(default_factory=list)
    modified: list[str] = Field(default_factory=list)
    removed: list[str] = Field(default_factory=list)


class _PushedRepository(Repository):
    default_branch: str = ""


class _PushEvent(Payload):
    ref: str = ""
    repository: _PushedRepository | None = None
    commits: list[_PushedCommit] = Field(default_factory=list)


class _Revocation(Payload):
    sender: Account


def _on_pull(database: Database, payload: Any, now: float) -> bool:
    event = _PullEvent.model_validate(payload)
    return event.action in _PULL_ACTIONS and _sync_at(database, event, now)


def _on_review(database: Database, payload: Any, now: float) -> bool:
    return _sync_at(database, _PullEvent.model_validate(payload), now + _BURST_SECONDS)


def _on_comment(database: Database, payload: Any, now: float) -> bool:
    """Sent only to an App that may also read issues. Bots' comments, ours among them, are not feedback."""
    event = _CommentEvent.model_validate(payload)
    job = Job(Kind.SYNC, event.repository.id, event.issue.number)
    with database.begin() as connection:
        is_feedback = (event.comment.user or {}).get("type") != "Bot" and pulls.is_known(connection, job)
        if is_feedback:
            work.mark_due(connection, job, now + _BURST_SECONDS)
    return is_feedback


def _sync_at(database: Database, event: _PullEvent, now: float) -> bool:
    pull, repository = event.pull_request, event.repository
    job = Job(Kind.SYNC, repository.id, pull.number)
    with database.begin() as connection:
        agrees = repositories.hear_of_repository(
            connection, event.installation.id, repository.id, repository.full_name, repository.private
        )
        sighting = pulls.Sighting(pull.head.sha, pull.base.sha, pull.fingerprint)
        pulls.note_pull(connection, job, sighting, now, Priority.LIVE)
        if not agrees:
            # Either this event is late or another one is. GitHub knows which.
            work.mark_due(connection, Job(Kind.INSTALLATION, event.installation.id), now - _HEAD_START)
    return True


def _on_installation(database: Database, payload: Any, now: float) -> bool:
    event = _InstallationEvent.model_validate(payload)
    with database.begin() as connection:
        repositories.note_installation(connection, event.installation.id)
        if event.action in ("deleted", "suspend"):
            repositories.set_installation_removed(
                connection, event.installation.id, now, is_suspended=event.action == "suspend"
            )
        repositories.set_removed(
            connection, event.installation.id, [repository.id for repository in event.repositories_removed], now
        )
        work.mark_due(connection, Job(Kind.INSTALLATION, event.installation.id), now)
    return True


def _on_repository(database: Database, payload: Any, now: float) -> bool:
    event = _RepositoryEvent.model_validate(payload)
    found = event.repository
    with database.begin() as connection:
        repositories.hear_of_repository(connection, event.installation.id, found.id, found.full_name, found.private)
        if event.action in ("renamed", "transferred"):
            moved = {"installation_id": event.installation.id, "full_name": found.full_name}
            repositories.update_repository(connection, found.id, **moved)
            pulls.mark_open_due(connection, found.id, now)  # Their reports link to the old name.
        if event.action == "deleted":
            repositories.set_removed(connection, event.installation.id, [event.repository.id], now)
        work.mark_due(connection, Job(Kind.INSTALLATION, event.installation.id), now)
    return True


def _on_push(database: Database, payload: Any, now: float) -> bool:
    """A change to the settings applies to the pull requests that are already open, and new commits join the history."""
    event = _PushEvent.model_validate(payload)
    if event.repository is None or event.ref != f"refs/heads/{event.repository.default_branch}":
        return False
    paths = (path for commit in event.commits for path in commit.added + commit.modified + commit.removed)
    changes_settings = any(
        path in EXCLUSION_FILES or (path[:8] == ".github/" and CONFIG_NAME.fullmatch(path[8:])) for path in paths
    )
    with database.begin() as connection:
        is_active = repositories.is_active(connection, event.repository.id)
        has_history = is_active and repositories.load_repository(connection, event.repository.id).history_at is not None
        if changes_settings:
            pulls.mark_open_due(connection, event.repository.id, now)
        if has_history:
            work.mark_due(connection, Job(Kind.HISTORY, event.repository.id), now + _NOTES_SECONDS, Priority.BACKGROUND)
    return changes_settings or has_history


def _on_revocation(database: Database, payload: Any, now: float) -> bool:
    with database.begin() as connection:
        sessions.end_sessions_of(connection, _Revocation.model_validate(payload).sender.login or "")
    return True


HANDLERS: dict[str, Callable[[Database, Any, float], bool]] = {
    "pull_request": _on_pull,
    "pull_request_review": _on_review,
    "pull_request_review_comment": _on_review,
    "pull_request_review_thread": _on_review,
    "issue_comment": _on_comment,
    "installation": _on_installation,
    "installation_repositories": _on_installation,
    "repository": _on_repository,
    "push": _on_push,
    "github_app_authorization": _on_revocation,
}
"""Each stores the work that an event calls for, and says whether there was any."""
