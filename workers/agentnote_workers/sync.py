"""The main job: read a pull request, decide, write what differs, and store the result."""

from dataclasses import replace

from agentnote_core.errors import GitHubError
from agentnote_core.github.pulls import PullRequest
from agentnote_core.publishing.decision import FIRST_REPORT_DELAY, OVERDUE_AFTER, Situation, decide, protect_author
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.publishing.model import Memory, Page, Plan
from agentnote_core.publishing.overwrite import check_for
from agentnote_core.store import pacing, pulls, repositories, work
from agentnote_core.store.work import Job, Kind, Lease, Outcome
from agentnote_workers.gather import Gathered, RenamedError, UnreadCommitsError, gather
from agentnote_workers.late_notes import FIRST_LOOK
from agentnote_workers.runtime import Runtime

CHECK_DELAY = 10.0

_PACED = "Not written yet: waiting for its turn within GitHub's write limits."
_CHANGED = "Not written yet: the pull request changed while we read it."


def sync_pull(runtime: Runtime, lease: Lease) -> Outcome:
    job = lease.job
    with runtime.database.begin() as connection:
        repository = repositories.load_repository(connection, job.subject_id)
        stored = pulls.load_pull(connection, job)
    pull = PullRequest(runtime.client(repository), repository.id, repository.full_name, job.number)
    mirror = runtime.mirror(repository)
    try:
        found = gather(runtime, mirror, pull, stored)
    except RenamedError as renamed:
        with runtime.database.begin() as connection:
            repositories.update_repository(connection, repository.id, full_name=renamed.full_name)
        return Outcome(runtime.clock())
    except UnreadCommitsError as unread:
        return _without_commits(runtime, lease, pull, unread, stored.memory)

    now, page, dormant = runtime.clock(), found.snapshot.page, stored.sighting.dormant
    missing = {commit.sha: stored.missing.get(commit.sha, now) for commit in found.report.commits if commit.awaits_note}
    situation = Situation(page, found.report, found.snapshot.config, dormant, min(missing.values(), default=None), now)
    plan = decide(situation, stored.memory)
    if plan.needs_history:
        page = pull.read(history=True).page
        is_current = page.head == found.report.head
        plan = decide(replace(situation, page=page), stored.memory) if is_current else plan

    plan, outcome = _carry_out(runtime, lease, pull, page, plan, stored.memory)
    _store(runtime, lease, found, page, plan, {} if dormant else missing)
    mirror.tidy()
    if plan.needs_history:
        raise GitHubError("GitHub's edit history does not show the description's last change yet")
    return outcome or Outcome(_next_look(situation, plan.memory))


def _without_commits(
    runtime: Runtime, lease: Lease, pull: PullRequest, unread: UnreadCommitsError, memory: Memory
) -> Outcome:
    """A skip marker and an overwritten edit cannot wait for git. See to them, and then fail."""
    page = unread.page
    plan, outcome = _carry_out(runtime, lease, pull, page, protect_author(page, memory, runtime.clock()), memory)
    with runtime.database.begin() as connection:
        if work.renew(connection, lease, runtime.clock()):
            pulls.save_memory(connection, lease.job, plan.memory)
            if asks_to_skip(page.body):
                pulls.forget_prompts(connection, lease.job)
    if outcome is None:
        raise unread.cause
    return outcome


def _carry_out(
    runtime: Runtime, lease: Lease, pull: PullRequest, page: Page, plan: Plan, before: Memory
) -> tuple[Plan, Outcome | None]:
    """Make the planned write. Return what now holds, and an outcome if there is more to do at once."""
    write = plan.write
    if write is None:
        return plan, None
    assert lease.installation_id is not None
    paced = Plan(_PACED, before), Outcome(runtime.clock(), wants_write=True)
    with runtime.database.begin() as connection:
        if not pacing.may_write(connection, lease.installation_id, lease.priority, runtime.clock()):
            return paced
    now = runtime.clock()
    if write.target == "description":
        # Kept before the write, so that a crash or a lost answer cannot lose the check.
        check = check_for(page.body, write.body or "", now)
        plan = replace(plan, memory=replace(plan.memory, checks=(*plan.memory.checks, check)))
        pending = replace(before, checks=(*before.checks, check))
    else:
        pending = before
    if not pull.is_still(page, write):
        return Plan(_CHANGED, before), Outcome(runtime.clock() + 1)
    with runtime.database.begin() as connection:
        now = runtime.clock()
        if not (
            work.renew(connection, lease, now)
            and pacing.take_write(connection, lease.installation_id, lease.priority, now)
        ):
            return paced
        pulls.save_memory(connection, lease.job, pending)
    pull.apply(write)
    return plan, Outcome(runtime.clock(), wants_write=True) if plan.more else None


def _store(runtime: Runtime, lease: Lease, found: Gathered, page: Page, plan: Plan, missing: dict[str, float]) -> None:
    report = found.report
    if not report.commits and not page.is_open:
        # Once merged, a pull request's commits may all be in its base. What we knew of them stays.
        with runtime.database.begin() as connection:
            report = pulls.load_report(connection, lease.job) or report
    report = report.without_prompts() if asks_to_skip(page.body) else report
    result = pulls.Result(report, plan.status, page.is_open, found.notes_tip, missing)
    with runtime.database.begin() as connection:
        now = runtime.clock()
        if not work.renew(connection, lease, now):
            return
        pulls.save_memory(connection, lease.job, plan.memory)
        pulls.save_result(connection, lease.job, result, now)
    # Apart from the above: the receiver locks these rows in the other order.
    with runtime.database.begin() as connection:
        repositories.update_repository(connection, lease.job.subject_id, has_notes=found.notes_tip is not None)
        if missing:
            work.mark_due(connection, Job(Kind.NOTES, lease.job.subject_id), now + FIRST_LOOK)


def _next_look(situation: Situation, memory: Memory) -> float | None:
    """Return when the passing of time alone gives us something to do."""
    now, since = situation.now, situation.missing_since
    times = [now + max(CHECK_DELAY, now - check.at) for check in memory.checks]
    if since is not None and situation.page.is_open and not situation.dormant:
        times += [] if situation.report.records else [since + FIRST_REPORT_DELAY]
        times.append(since + OVERDUE_AFTER)
    return min((time for time in times if time > now), default=None)
