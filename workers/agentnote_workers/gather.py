"""Read a pull request's present state: the API, the commits and the notes, side by side."""

from dataclasses import dataclass, replace

from agentnote_core.errors import GitError, LimitError
from agentnote_core.git.mirror import Mirror
from agentnote_core.github.pulls import PullRequest, Snapshot
from agentnote_core.provenance.model import Commit
from agentnote_core.publishing.model import Page
from agentnote_core.report.model import Report, marked_generated
from agentnote_core.store.commits import hidden_commits
from agentnote_core.store.pulls import StoredPull, Watch
from agentnote_core.store.repositories import StoredRepository
from agentnote_core.store.work import Job, Kind
from agentnote_workers.records import Lineage, RecordFinder
from agentnote_workers.runtime import Runtime


@dataclass(frozen=True)
class Gathered:
    snapshot: Snapshot
    report: Report
    watch: Watch
    lineage: Lineage
    read_at: float


class RenamedError(Exception):
    """Git was asked under a name that the repository no longer has."""

    def __init__(self, full_name: str) -> None:
        self.full_name = full_name


class UnreadCommitsError(Exception):
    """The pull request was read, and its commits or notes were not."""

    def __init__(self, page: Page, cause: Exception) -> None:
        self.page, self.cause = page, cause


def gather(
    runtime: Runtime, repository: StoredRepository, mirror: Mirror, pull: PullRequest, stored: StoredPull
) -> Gathered:
    """Raise rather than return part of the truth: a failed read must never look like an empty result."""
    hint, read_at = stored.sighting, runtime.clock()
    is_new = hint.hinted_head != stored.synced_head
    notes = runtime.fetches.submit(mirror.records.fetch_notes)
    hinted = runtime.fetches.submit(
        mirror.commits, pull.number, hint.hinted_head, [hint.hinted_base], expect_new=is_new
    )
    try:
        snapshot = pull.read(history=bool(stored.memory.checks))
    finally:
        notes.exception()  # Wait for both, so that no fetch outlives the job.
        hinted.exception()
    if snapshot.full_name != pull.asked_name:
        raise RenamedError(snapshot.full_name)
    job = Job(Kind.SYNC, repository.id, pull.number)
    finder = RecordFinder(runtime, repository, job, mirror, snapshot)
    try:
        if (snapshot.page.head, snapshot.base) == (hint.hinted_head, hint.hinted_base):
            in_range = hinted.result()
        else:
            in_range = mirror.commits(pull.number, snapshot.page.head, [snapshot.base], expect_new=False)
        base, in_range = _without_base_commits(in_range, snapshot, mirror, pull.number)
        notes.result()
        commits, lineage = finder.find(in_range, stored.heads, base)
    except (GitError, LimitError) as error:
        raise UnreadCommitsError(snapshot.page, error) from error
    with runtime.database.begin() as connection:
        hidden = hidden_commits(connection, job)
    lineage = replace(lineage, earlier=[commit.hiding(hidden) for commit in lineage.earlier])
    report = Report(
        base=base,
        head=snapshot.page.head,
        commits=tuple(commit.hiding(hidden) for commit in commits),
        repo_url=snapshot.repo_url,
        sizes=snapshot.sizes,
        marked_generated=marked_generated(commits, snapshot.exclusions),
        from_fork=snapshot.from_fork,
        fork_problem=finder.fork_problem,
        dashboard_url=runtime.public_url and f"{runtime.public_url}/r/{repository.full_name}/pull/{pull.number}",
    )
    return Gathered(snapshot, report, finder.watch, lineage, read_at)


def _without_base_commits(
    commits: list[Commit], snapshot: Snapshot, mirror: Mirror, number: int
) -> tuple[str, list[Commit]]:
    """The recorded base can be older than what the branch has since taken from the base branch."""
    tip, merge, head = snapshot.base_tip, snapshot.merge_commit, snapshot.page.head
    if len(commits) == snapshot.commit_count or not (commits or snapshot.page.is_open):
        return snapshot.base, commits
    if merge:
        tip = mirror.read(lambda files: files.start_of("", merge) if files.available([merge]) else None)
    if tip and tip != snapshot.base:
        fewer = mirror.commits(number, head, [snapshot.base, tip], expect_new=False)
        if snapshot.page.is_open or len(fewer) == snapshot.commit_count:
            return tip, fewer
    return snapshot.base, commits
