"""The main job: read a pull request, decide, write what differs, and store the result."""

from dataclasses import replace

from agentnote_core.errors import GitHubError
from agentnote_core.github.pulls import PullRequest
from agentnote_core.publishing.decision import FIRST_REPORT_DELAY, OVERDUE_AFTER, Situation, decide, protect_author
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.publishing.model import Memory
from agentnote_core.store import pulls, repositories, work
from agentnote_core.store.work import Lease, Outcome
from agentnote_workers.explain import plan_explanation
from agentnote_workers.gather import RenamedError, UnreadCommitsError, gather
from agentnote_workers.keeping import forget_prompts, store_lineage, store_result
from agentnote_workers.runtime import Runtime
from agentnote_workers.threads import keep_comment, store_threads
from agentnote_workers.writing import carry_out

CHECK_DELAY = 10.0


def sync_pull(runtime: Runtime, lease: Lease) -> Outcome:
    job = lease.job
    with runtime.database.begin() as connection:
        repository = repositories.load_repository(connection, job.subject_id)
        stored = pulls.load_pull(connection, job)
    pull = PullRequest(runtime.client(repository), repository.id, repository.full_name, job.number)
    mirror = runtime.mirror(repository)
    try:
        found = gather(runtime, repository, mirror, pull, stored)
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

    plan, outcome = carry_out(runtime, lease, pull, page, plan, stored.memory)
    report = store_result(runtime, lease, stored, found, page, plan, {} if dormant else missing)
    store_lineage(runtime, lease, mirror, found, report)
    plan_explanation(runtime, lease, repository, found, report, dormant)
    threads = store_threads(runtime, lease, repository, found, report)
    if outcome is None and not dormant:
        outcome = keep_comment(runtime, lease, pull, found, threads, plan)
    mirror.tidy()
    if plan.needs_history:
        raise GitHubError("GitHub's edit history does not show the description's last change yet")
    return outcome or Outcome(_next_look(situation, plan.memory))


def _without_commits(
    runtime: Runtime, lease: Lease, pull: PullRequest, unread: UnreadCommitsError, memory: Memory
) -> Outcome:
    """A skip marker and an overwritten edit cannot wait for git. See to them, and then fail."""
    page = unread.page
    plan, outcome = carry_out(runtime, lease, pull, page, protect_author(page, memory, runtime.clock()), memory)
    with runtime.database.begin() as connection:
        if work.renew(connection, lease, runtime.clock()):
            pulls.save_memory(connection, lease.job, plan.memory)
            if asks_to_skip(page.body):
                forget_prompts(connection, lease.job)
    if outcome is None:
        raise unread.cause
    return outcome


def _next_look(situation: Situation, memory: Memory) -> float | None:
    """Return when the passing of time alone gives us something to do."""
    now, since = situation.now, situation.missing_since
    times = [now + max(CHECK_DELAY, now - check.at) for check in memory.checks]
    if since is not None and situation.page.is_open and not situation.dormant:
        times += [] if situation.report.records else [since + FIRST_REPORT_DELAY]
        times.append(since + OVERDUE_AFTER)
    return min((time for time in times if time > now), default=None)
