"""The second half of a sync: place the review threads, store them, and keep the follow-up comment."""

from collections.abc import Set
from dataclasses import replace

from agentnote_core.errors import GitHubError
from agentnote_core.github.pulls import PullRequest
from agentnote_core.publishing.followup import Threads, plan_followup
from agentnote_core.publishing.model import Plan
from agentnote_core.report.model import Report
from agentnote_core.review.feedback import place_threads, unplaced
from agentnote_core.review.notes import place_notes, placement
from agentnote_core.store import feedback, notes, pulls, work
from agentnote_core.store.repositories import StoredRepository
from agentnote_core.store.work import Lease, Outcome
from agentnote_workers.gather import Gathered
from agentnote_workers.runtime import Runtime
from agentnote_workers.writing import carry_out


def store_threads(
    runtime: Runtime, lease: Lease, repository: StoredRepository, found: Gathered, report: Report
) -> Threads:
    def look_up(logins: Set[str]) -> dict[str, bool | None]:
        answers = runtime.fetches.map(lambda login: runtime.is_writer(repository, login), sorted(logins))
        return dict(zip(sorted(logins), answers, strict=True))

    job, discussion = lease.job, found.snapshot.discussion
    result = replace(
        unplaced(discussion, report, look_up, found.read_at), trusted_bots=found.snapshot.config.trusted_bots
    )
    if discussion.threads:
        with runtime.database.begin() as connection:
            earlier = feedback.load_feedback(connection, job)
        placed = runtime.mirror(repository).read(lambda files: place_threads(discussion, report, files, earlier))
        result = replace(result, threads=placed)
    with runtime.database.begin() as connection:
        if work.renew(connection, lease, runtime.clock()):
            feedback.save_feedback(connection, job, result)
            pulls.save_thread_state(connection, job, found.snapshot.thread_state)
        marks = feedback.load_marks(connection, job) if result.items else {}
    _place_notes(runtime, lease, repository, report)
    return Threads(result, marks, repository.full_name, job.number)


def keep_comment(
    runtime: Runtime, lease: Lease, pull: PullRequest, found: Gathered, threads: Threads, before: Plan
) -> Outcome | None:
    """Return an outcome if the comment needs another run."""
    if None in threads.feedback.writers.values():
        raise GitHubError("GitHub did not say whether a commenter has write permission")
    page, config = found.snapshot.page, found.snapshot.config
    wanted = plan_followup(page, found.report, config, threads, before.memory, runtime.clock())
    plan, outcome = carry_out(runtime, lease, pull, page, wanted, before.memory)
    if plan.memory != before.memory or wanted.status:
        with runtime.database.begin() as connection:
            if work.renew(connection, lease, runtime.clock()):
                pulls.save_memory(connection, lease.job, plan.memory, f"{before.status} {wanted.status}".strip())
    return outcome or (Outcome(plan.memory.settling.until) if plan.memory.settling else None)


def _place_notes(runtime: Runtime, lease: Lease, repository: StoredRepository, report: Report) -> None:
    here = placement(report.base, report.head)
    with runtime.database.begin() as connection:
        behind = {
            key: note.anchor for key, note in notes.load_notes(connection, lease.job).items() if note.placed_at != here
        }
    if behind:
        placed = runtime.mirror(repository).read(lambda files: place_notes(behind, report, files))
        with runtime.database.begin() as connection:
            for key, thread in placed.items() if work.renew(connection, lease, runtime.clock()) else ():
                notes.change_note(connection, lease.job, key, placed=thread, placed_at=here)
