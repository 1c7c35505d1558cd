"""Find a pull request's records: in its repository, then in its fork, then on the commits that it had before."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from agentnote_core.errors import LimitError, RemoteError
from agentnote_core.git.history import read_commits
from agentnote_core.git.mirror import Mirror
from agentnote_core.git.records import Records
from agentnote_core.git.remote import is_refusal
from agentnote_core.git.revisions import Revisions
from agentnote_core.github.pulls import Snapshot
from agentnote_core.provenance.carrying import MOST_HEADS, Fingerprint, carry_records
from agentnote_core.provenance.model import Commit
from agentnote_core.store import commits as stored_commits
from agentnote_core.store.pulls import Watch
from agentnote_core.store.repositories import StoredRepository
from agentnote_core.store.work import Job
from agentnote_workers.runtime import Runtime

_GONE = "it was deleted, or the App may not see it"
_CLOSED = "it is private, and not part of this installation of the App"


@dataclass(frozen=True)
class Lineage:
    """What to remember, so that a later rewrite can be followed."""

    heads: list[list[str]]
    earlier: list[Commit] = field(default_factory=list)
    prints: dict[str, Fingerprint] = field(default_factory=dict)


class RecordFinder:
    def __init__(
        self, runtime: Runtime, repository: StoredRepository, job: Job, mirror: Mirror, snapshot: Snapshot
    ) -> None:
        self._runtime, self._repository, self._job = runtime, repository, job
        self._mirror, self._snapshot = mirror, snapshot
        self._fork: Records | None = None
        self.fork_problem: str | None = None

    @property
    def watch(self) -> Watch:
        fork = self._snapshot.fork
        if fork and self._fork:
            return Watch(self._mirror.records.tips, fork.full_name, fork.private, self._fork.tips)
        return Watch(self._mirror.records.tips)

    def find(self, commits: Sequence[Commit], heads: list[list[str]], base: str) -> tuple[list[Commit], Lineage]:
        """`heads` are those that we remember."""
        current = self._read(commits)
        shas = [commit.sha for commit in current]
        heads = [head for head in heads if not set(head) <= set(shas)]
        lineage = Lineage([*heads, shas][-MOST_HEADS:])
        if all(commit.record or commit.is_merge for commit in current):
            return current, lineage
        if self.fork_problem or not self._snapshot.page.is_open:
            current = self._or_remembered(current)
        known = {sha for head in lineage.heads for sha in head}
        unseen = [head for head in self._snapshot.replaced_heads if head not in known]
        watch = self.watch
        has_records = any([*watch.tips.values(), *watch.fork_tips.values(), self.fork_problem])
        if not (heads or unseen) or not (has_records or any(commit.links for commit in current)):
            return current, lineage
        return self._carry(current, heads, self._mirror.read(lambda files: _read_heads(files, unseen, base)))

    def _carry(
        self, current: list[Commit], heads: list[list[str]], unseen: list[list[Commit]]
    ) -> tuple[list[Commit], Lineage]:
        order = {head: place for place, head in enumerate(self._snapshot.replaced_heads)}
        heads = [*heads, *([commit.sha for commit in head] for head in unseen)]
        heads = sorted(heads, key=lambda head: order.get(head[-1], -1))[1 - MOST_HEADS :]
        by_sha = {commit.sha: commit for commit in current}
        gone = dict.fromkeys(sha for head in heads for sha in head if sha not in by_sha)
        with self._runtime.database.begin() as connection:
            old = stored_commits.load_commits(connection, self._job, gone)
            prints = stored_commits.load_fingerprints(connection, self._job)
        old = {commit.sha: commit for head in unseen for commit in head if commit.sha in gone} | old
        earlier = self._read_again(old)
        # What was carried is worked out afresh, except for the oldest head, whose sources may be forgotten.
        oldest = set(heads[0] if heads else ())
        by_sha |= {sha: c.bare() if c.carried and sha not in oldest else c for sha, c in old.items()}
        by_sha |= {commit.sha: commit for commit in earlier}
        fresh: dict[str, Fingerprint] = {}
        if any(by_sha[sha].record for sha in old):
            patches = self._mirror.patches([sha for sha, c in by_sha.items() if sha not in prints and not c.is_merge])
            fresh = {sha: patch.fingerprint for sha, patch in patches.items()}
        history = [[by_sha[sha] for sha in head if sha in by_sha] for head in heads]
        lineage = Lineage([*heads, [commit.sha for commit in current]], earlier, fresh)
        return carry_records([*history, current], prints | fresh), lineage

    def _read_again(self, old: dict[str, Commit]) -> list[Commit]:
        """A note can reach GitHub after its commit was replaced. Return those commits that are worth storing anew."""
        untold = [c.bare() for c in old.values() if c.carried or not (c.record and c.record.interactions)]
        try:
            found = self._or_remembered(self._read(untold), old)
        except LimitError:
            return []
        return [commit for commit in found if commit.record or not old[commit.sha].carried]

    def _read(self, commits: Sequence[Commit]) -> list[Commit]:
        """The repository's own record wins over the fork's."""
        mirror, exclusions, fork = self._mirror, self._snapshot.exclusions, self._snapshot.fork
        commits = mirror.with_records(commits, exclusions)
        if not self._snapshot.from_fork or self.fork_problem or all(c.record or c.is_merge for c in commits):
            return commits
        if self._fork:
            return mirror.with_records(commits, exclusions, self._fork)
        for remote in self._runtime.fork_remotes(self._repository, fork.full_name, fork.private) if fork else ():
            assert fork
            records = mirror.fork(fork.id, remote)
            try:
                records.fetch_notes()
            except RemoteError as error:
                if not is_refusal(error):
                    raise
            else:
                self._fork = records
                return mirror.with_records(commits, exclusions, records)
        self.fork_problem = _CLOSED if fork and fork.private else _GONE
        return commits

    def _or_remembered(self, commits: list[Commit], stored: dict[str, Commit] | None = None) -> list[Commit]:
        """Keep what we read while it could be read."""
        if stored is None:
            with self._runtime.database.begin() as connection:
                stored = stored_commits.load_commits(connection, self._job, {commit.sha for commit in commits})
        own = {sha: commit for sha, commit in stored.items() if commit.record and not commit.carried}
        return [commit if commit.record and _is_whole(commit) else own.get(commit.sha, commit) for commit in commits]


def _is_whole(commit: Commit) -> bool:
    """A record that needs its commit's diff measures nothing once that commit is gone."""
    return commit.record is not None and commit.record.attribution.method != "none"


def _read_heads(files: Revisions, heads: list[str], base: str) -> list[list[Commit]]:
    present, found = files.available(heads), []
    for head in dict.fromkeys(head for head in heads if head in present):
        try:
            found.append(read_commits(files.git, head, [base]))
        except LimitError:
            continue  # A branch that was pushed here by mistake is no source of records.
    return list(filter(None, found))
