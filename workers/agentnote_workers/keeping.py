"""Store what a sync found, and what must outlast the mirror, the fork and the branch."""

from dataclasses import replace

from agentnote_core.git.history import read_latest
from agentnote_core.git.mirror import Mirror
from agentnote_core.git.revisions import Revisions
from agentnote_core.provenance.carrying import Fingerprint, land
from agentnote_core.provenance.formats import may_change
from agentnote_core.provenance.model import Commit
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.publishing.model import Page, Plan
from agentnote_core.report.model import Report
from agentnote_core.store import commits, explanations, feedback, pulls, repositories, work
from agentnote_core.store.database import Connection
from agentnote_core.store.work import Job, Kind, Lease
from agentnote_workers.gather import Gathered
from agentnote_workers.late_notes import FIRST_LOOK
from agentnote_workers.runtime import Runtime


def store_result(
    runtime: Runtime,
    lease: Lease,
    stored: pulls.StoredPull,
    found: Gathered,
    page: Page,
    plan: Plan,
    missing: dict[str, float],
) -> Report:
    job, report, lineage, now = lease.job, found.report, found.lineage, runtime.clock()
    heads = lineage.heads
    if not report.commits and not page.is_open:
        # Once merged, a pull request's commits may all be in its base. What we knew of them stays.
        with runtime.database.begin() as connection:
            report, heads = pulls.load_report(connection, job) or report, stored.heads
            hidden = commits.hidden_commits(connection, job)
        report = replace(report, commits=tuple(commit.hiding(hidden) for commit in report.commits))
    is_skipped = asks_to_skip(page.body)
    report = report.without_prompts() if is_skipped else report
    seen_at = (stored.synced_head == report.head and stored.head_seen_at) or now
    used = [ref for tips in (found.watch.tips, found.watch.fork_tips) for ref, tip in tips.items() if tip]
    waits = [*missing.values(), *[seen_at] * may_change(report.commits, used)]
    since = None if stored.sighting.dormant else max(waits, default=None)
    heading = found.snapshot.heading
    # Until it is merged, a fork has no say over other people's commits.
    hides = is_skipped and (not report.from_fork or heading.state == "merged")
    result = pulls.Result(
        report, heading, plan.status, page.is_open, found.watch, missing, since, heads, seen_at, hides
    )
    with runtime.database.begin() as connection:
        if not work.renew(connection, lease, now):
            return report
        pulls.save_memory(connection, job, plan.memory)
        pulls.save_result(connection, job, result, now)
        commits.save_commits(connection, job, report.commits, "current")
        commits.save_commits(connection, job, lineage.earlier, "earlier")
        commits.save_fingerprints(connection, job, lineage.prints)
        if is_skipped:
            forget_prompts(connection, job)
    # Apart from the above: the receiver locks these rows in the other order.
    with runtime.database.begin() as connection:
        learned = {"is_private": found.snapshot.discussion.is_private}
        learned |= {"has_notes": True} if any(found.watch.tips.values()) else {}
        repositories.update_repository(connection, job.subject_id, **learned)
        if since:
            work.mark_due(connection, Job(Kind.NOTES, job.subject_id), now + FIRST_LOOK)
    if hides != stored.hides_prompts or (hides and stored.synced_head != report.head):
        _tell_the_others(runtime, job, report)
    return report


def _tell_the_others(runtime: Runtime, job: Job, report: Report) -> None:
    with runtime.database.begin() as connection:
        commits.release(connection, job.subject_id, [commit.sha for commit in report.commits])
    with runtime.database.begin() as connection:
        for number in commits.pulls_sharing(connection, job):
            work.mark_due(connection, replace(job, number=number), runtime.clock())


def forget_prompts(connection: Connection, job: Job) -> None:
    for store in (pulls, commits, feedback, explanations):
        store.forget_prompts(connection, job)


def store_lineage(runtime: Runtime, lease: Lease, mirror: Mirror, found: Gathered, report: Report) -> None:
    """Fingerprint the commits while GitHub still has them, and note what a merge made of them. No write waits."""
    job, merge = lease.job, found.snapshot.merge_commit

    def read_base(files: Revisions) -> list[Commit]:
        return read_latest(files.git, merge, len(report.commits)) if merge and files.available([merge]) else []

    prints: dict[str, Fingerprint] = {}
    if found.snapshot.page.is_open and report.has_recorder:
        with runtime.database.begin() as connection:
            lacking = commits.without_fingerprint(connection, job)
        patches = mirror.patches(lacking)
        prints = {sha: patches[sha].fingerprint if sha in patches else Fingerprint("", 0) for sha in lacking}
    landed = land(report.commits, mirror.read(read_base)) if merge and report.commits else []
    if landed:
        own = mirror.with_records([commit.bare() for commit in landed], found.snapshot.exclusions)
        landed = [mine if mine.record else joined for mine, joined in zip(own, landed, strict=True)]
        landed = [commit.without_prompts() if asks_to_skip(found.snapshot.page.body) else commit for commit in landed]
    if prints or merge:
        with runtime.database.begin() as connection:
            if work.renew(connection, lease, runtime.clock()):
                commits.save_fingerprints(connection, job, prints)
                commits.save_commits(connection, job, landed, "landed")
                commits.release(connection, job.subject_id, [c.sha for c in (*landed, *report.commits) if merge])
