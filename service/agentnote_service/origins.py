"""Commits and `why` on the server, where squash merges and rebases can be seen through."""

import re
from contextlib import suppress
from dataclasses import replace

from werkzeug.exceptions import NotFound

from agentnote_core.errors import RemoteError
from agentnote_core.git.blame import blame_lines, obtain_history
from agentnote_core.git.history import read_each
from agentnote_core.git.mirror import Mirror
from agentnote_core.git.revisions import Revisions
from agentnote_core.provenance.model import Commit
from agentnote_core.recent import Recent
from agentnote_core.report.model import Report
from agentnote_core.review.files import Blamed
from agentnote_core.review.why import Source, Why, check_lines, commits_behind, explain_lines
from agentnote_core.store import commits, pulls
from agentnote_core.store.commits import Known
from agentnote_core.store.work import Priority
from agentnote_service.allowance import Allowance
from agentnote_service.gate import Visitor
from agentnote_workers.history import Traced, best_known, trace_commits
from agentnote_workers.runtime import Runtime

STILL_READING = "The pull request behind these lines is still being read. Ask again in a moment."

_SHA = re.compile(r"[0-9a-f]{7,64}")
_TIP_SECONDS = 20.0


class Origins:
    def __init__(self, runtime: Runtime, allowance: Allowance) -> None:
        self._runtime, self._allowance = runtime, allowance
        self._tips: Recent[str | None] = Recent(_TIP_SECONDS, runtime.clock)

    def commit(self, visitor: Visitor, ref: str, viewed: int | None) -> Known:
        if known := best_known(self._known(visitor, ref), viewed):
            return known
        with self._allowance.mirror(visitor) as mirror:
            sha = self._resolve(visitor, ref)
            found = mirror.read(lambda files: read_each(files.git, sorted(files.available([sha]))))
            if not found:
                raise NotFound("GitHub no longer has this commit.")
            return self._trace(visitor, mirror, found, viewed).known[sha]

    def why(self, visitor: Visitor, ref: str | None, path: str, start: int, end: int, viewed: int | None) -> Why:
        def blame(files: Revisions) -> tuple[list[str], dict[int, Blamed], list[Commit]]:
            lines = check_lines(path, files.lines(sha, path) if files.available([sha]) else None, start, end)
            obtain_history(files.git, files.obtain, sha, [path])
            blamed = blame_lines(files.git, [f"-L{start},{end}", sha], path)
            return list(lines), blamed, read_each(files.git, commits_behind(blamed))

        with self._allowance.mirror(visitor) as mirror:
            sha = self._resolve(visitor, ref)
            if viewed is None:
                having = [known for known in self._known(visitor, sha) if known.role == "current"]
                viewed = min(having, key=lambda known: known.from_fork).number if having else None
            lines, blamed, found = mirror.read(blame)
            traced = self._trace(visitor, mirror, found, viewed)
            sources: dict[int, Source] = {}
            for known in traced.known.values():
                its = {number: line for number, line in blamed.items() if line.sha == known.commit.sha}
                sources |= self._sources(visitor, mirror, known, its)
        parts = explain_lines(lines, dict(sorted(sources.items())))
        return Why(path, sha, parts, (STILL_READING,) if traced.awaited else ())

    def _sources(self, visitor: Visitor, mirror: Mirror, known: Known, blamed: dict[int, Blamed]) -> dict[int, Source]:
        """Where a line cannot be followed into its pull request, the joined record speaks for it."""
        pull = known.number or None
        sources = {n: Source(known.commit, *line, None, pull, known.from_fork) for n, line in blamed.items()}
        if known.role != "landed":
            return sources
        with self._runtime.database.begin() as connection:
            report = pulls.load_report(connection, visitor.job(known.number))
        with suppress(RemoteError):
            inside = mirror.read(lambda files: _inside(files, report, blamed)) if report else {}
            has_its_own = known.commit.record and not known.commit.carried
            for number, (commit, line) in inside.items():
                if has_its_own and not commit.record:
                    continue
                sources[number] = replace(
                    sources[number],
                    commit=commit,
                    sha=line.sha,
                    path=line.path,
                    line=line.line,
                    merged_as=known.commit.sha,
                )
        return sources

    def _trace(self, visitor: Visitor, mirror: Mirror, found: list[Commit], viewed: int | None) -> Traced:
        tip = self._resolve(visitor, None)
        priority = Priority.LIVE if visitor.user else Priority.BACKGROUND
        return trace_commits(self._runtime, visitor.repository, mirror, tip, found, priority, viewed)

    def _known(self, visitor: Visitor, ref: str) -> list[Known]:
        with self._runtime.database.begin() as connection:
            found = (
                commits.find_known(connection, visitor.repository.id, ref.lower())
                if _SHA.fullmatch(ref.lower())
                else []
            )
        return found if len({known.commit.sha for known in found}) == 1 else []

    def _resolve(self, visitor: Visitor, ref: str | None) -> str:
        """An anonymous visitor cannot have us fetch a commit of their choice."""
        repository = visitor.repository
        if ref and (known := self._known(visitor, ref)):
            return known[0].commit.sha
        if ref in (None, "", "HEAD"):
            sha = self._tips.get(repository.id, lambda: self._runtime.client(repository).resolve(repository.id, None))
        elif visitor.user:
            sha = visitor.user.resolve(repository.id, ref)
        elif ref == self._resolve(visitor, None) or ref in ("main", "master"):
            sha = self._tips.get(
                (repository.id, ref), lambda: self._runtime.client(repository).resolve(repository.id, ref)
            )
        else:
            raise NotFound("The App has not read this commit. Sign in to have it read.")
        if sha is None:
            raise NotFound("This repository has no such branch, tag or commit.")
        return sha


def _inside(files: Revisions, report: Report, blamed: dict[int, Blamed]) -> dict[int, tuple[Commit, Blamed]]:
    """Follow lines of a merged commit to the pull request's head, and blame them among its own commits."""
    if len(files.available([report.base, report.head])) < 2:
        return {}
    by_sha = {commit.sha: commit for commit in report.commits}
    found: dict[int, tuple[Commit, Blamed]] = {}
    within = files.blame(report.base, report.head, {line.path for line in blamed.values()})
    for number, line in blamed.items():
        span = files.line_map((line.sha, line.path), (report.head, line.path)).follow(line.line, line.line)
        for origin in within.get(line.path, [])[span.start - 1 : span.start] if span else ():
            found |= {number: (by_sha[origin.sha], origin)} if origin.sha in by_sha else {}
    return found
