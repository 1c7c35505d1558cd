"""Build the report from a repository on this machine, with no credentials and no network."""

import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from agentnote_core.config import CONFIG_NAME, Config, parse_config
from agentnote_core.errors import GitError
from agentnote_core.git.archive import GitArchive, local_tips
from agentnote_core.git.clone import Clone
from agentnote_core.git.command import Git
from agentnote_core.git.history import PLAIN_DIFF, PLAIN_LOG, read_commits
from agentnote_core.git.patches import read_patches
from agentnote_core.git.revisions import Revisions
from agentnote_core.provenance.formats import NOTES_REFS, attach_records
from agentnote_core.provenance.generated import EXCLUSION_FILES, Exclusions
from agentnote_core.provenance.model import Commit
from agentnote_core.provenance.reading import Edit, Repository
from agentnote_core.report.model import Report, Sizes, marked_generated

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master")
# One entry of `--numstat -z`. A rename has no path there, and then its old and its new one.
_NUMSTAT = re.compile(r"(\d+|-)\t(\d+|-)\t(?:\0[^\0]*\0)?([^\0]+)\0|([0-9a-f]{40,64})\0")


class Checkout:
    def __init__(self, directory: Path) -> None:
        self._git = Git(directory)
        self._git.run("rev-parse", "--git-dir")
        self._default = next(filter(None, map(self.commit, _DEFAULT_BRANCHES)), None)

    def report(self, base: str | None, head: str) -> Report:
        base_sha, head_sha = self._required(base) if base else self._default, self._required(head)
        if base_sha is None:
            raise GitError("found no default branch to compare with; name one, as in: agentnote-app report develop")
        with ThreadPoolExecutor(1) as pool:
            sizes = pool.submit(self._sizes, base_sha, head_sha)
            remotes, exclusions = Clone(self._git.directory).remotes(), self._exclusions
            commits = self.with_records(read_commits(self._git, head_sha, [base_sha]))
        return Report(
            base=base_sha,
            head=head_sha,
            commits=tuple(commits),
            repo_url=next((r.web_address for r in remotes if r.name == "origin"), None),
            sizes=sizes.result(),
            marked_generated=marked_generated(commits, exclusions),
        )

    def with_records(self, commits: Sequence[Commit]) -> list[Commit]:
        def edits(shas: Sequence[str]) -> dict[str, dict[str, Edit]]:
            patches = read_patches(Revisions(self._git, lambda objects, are_blobs: None), shas)
            return {sha: patch.edits for sha, patch in patches.items()}

        archive = GitArchive(self._git, {}, lambda refs: local_tips(self._git, refs), lambda blobs: None)
        archive.tips(NOTES_REFS)
        return attach_records(commits, Repository(archive, edits, self._exclusions))

    @cached_property
    def _exclusions(self) -> Exclusions:
        names = (re.compile(re.escape(name)) for name in EXCLUSION_FILES)
        return Exclusions(*(self._default_branch_file("", name) for name in names))

    def config(self) -> Config:
        return parse_config(self._default_branch_file(".github/", CONFIG_NAME))

    def commit(self, name: str) -> str | None:
        with suppress(GitError):
            return self._git.text("rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
        return None

    def _required(self, name: str) -> str:
        if sha := self.commit(name):
            return sha
        raise GitError(f"{name!r} is not a branch, tag or commit of this repository")

    def _default_branch_file(self, folder: str, name: re.Pattern[str]) -> str:
        if self._default is None:
            return ""
        for entry in self._git.text("ls-tree", "-z", "--full-tree", self._default, "--", folder or ".").split("\0"):
            details, _, path = entry.partition("\t")
            if name.fullmatch(path.removeprefix(folder)):
                return self._git.run("cat-file", "blob", details.split()[2]).decode(errors="replace")
        return ""

    def _sizes(self, base: str, head: str) -> Sizes:
        """Count what GitHub would count. A partial clone lacks the blobs, and then the notes' own counts serve."""
        try:
            log = self._git.text("log", *PLAIN_LOG, "--numstat", "-M", "--format=%H", f"{base}..{head}", "--")
            diff = self._git.text("diff", *PLAIN_DIFF, "--numstat", "-M", f"{base}...{head}", "--")
        except GitError:
            return Sizes()
        commits: dict[str, int] = {}
        for entry in _NUMSTAT.finditer(log):
            sha = entry[4] or next(reversed(commits))
            commits[sha] = commits.get(sha, 0) + _changed_lines(entry)
        return Sizes(commits, {entry[3]: _changed_lines(entry) for entry in _NUMSTAT.finditer(diff)}, all_files=True)


def _changed_lines(entry: re.Match[str]) -> int:
    return sum(int(number) for number in (entry[1], entry[2]) if number and number != "-")
