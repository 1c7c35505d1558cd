"""The one result that every view of a pull request renders."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from agentnote_core.provenance.generated import Exclusions
from agentnote_core.provenance.model import Agent, Attribution, Commit, Record
from agentnote_core.provenance.totals import combine


@dataclass(frozen=True)
class Sizes:
    """Lines added plus lines deleted, as far as they are known without reading any file."""

    commits: dict[str, int] = field(default_factory=dict)
    files: dict[str, int] = field(default_factory=dict)
    all_files: bool = False
    """Whether `files` is the pull request's whole diff."""


@dataclass(frozen=True)
class Heading:
    """What names a pull request in a list."""

    title: str
    author: str | None
    state: str
    branch: str
    head_repository: str | None
    """None once a fork is deleted."""
    updated_at: float


@dataclass(frozen=True)
class Report:
    base: str
    head: str
    commits: tuple[Commit, ...]
    """Oldest first."""
    repo_url: str | None = None
    sizes: Sizes = field(default_factory=Sizes)
    marked_generated: tuple[str, ...] = ()
    """Changed paths that the default branch marks `linguist-generated`."""
    from_fork: bool = False
    fork_problem: str | None = None
    """Why the fork's records could not be read."""
    dashboard_url: str | None = None

    @property
    def records(self) -> list[Record]:
        return [commit.record for commit in self.commits if commit.record]

    @property
    def attribution(self) -> Attribution:
        return combine(self.records)

    @property
    def agents(self) -> list[Agent]:
        return list(dict.fromkeys(agent for record in self.records for agent in record.agents))

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(source for record in self.records for source in record.sources))

    @property
    def has_recorder(self) -> bool:
        """Whether a recorder was at work, even if its notes are late or damaged."""
        return any(commit.record or commit.damage or commit.links for commit in self.commits)

    @property
    def has_evidence(self) -> bool:
        """Whether anything says that an agent took part."""
        return self.has_recorder or any(commit.marks for commit in self.commits)

    @property
    def coverage(self) -> str:
        total = len(self.commits)
        return f"{len(self.records)} of {total} commit{'' if total == 1 else 's'} recorded"

    def without_prompts(self) -> "Report":
        return replace(self, commits=tuple(commit.without_prompts() for commit in self.commits))


def marked_generated(commits: Sequence[Commit], exclusions: Exclusions) -> tuple[str, ...]:
    return tuple(sorted(exclusions.generated({path for commit in commits for path in commit.paths})))
