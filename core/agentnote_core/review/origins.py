"""Join threads to the pull request's commits: who wrote the lines, what was asked, and what has answered since."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import TypeVar

from agentnote_core.provenance.model import Commit
from agentnote_core.report.model import Report
from agentnote_core.report.prompts import REVIEW_LINK
from agentnote_core.report.reasons import Evidence, claims_on, reasons_for
from agentnote_core.review.files import Files
from agentnote_core.review.model import CommitName, Item, Origin, Thread

AnyItem = TypeVar("AnyItem", bound=Item)


def trace_commits(threads: Sequence[Thread], files: Files, report: Report) -> list[Thread]:
    """Name the commit that wrote each pinned thread's lines, and the one that changed each outdated thread's."""
    commits = {commit.sha: commit for commit in report.commits}
    touching: dict[str, list[Commit]] = defaultdict(list)
    for commit in report.commits:
        for change in commit.changes:
            touching[change.path].append(commit)
    on_lines = {thread.path for thread in threads if thread.line and thread.side == "RIGHT"}
    blamed = files.blame(report.base, report.head, on_lines)
    changed = [thread for thread in threads if thread.reason in ("changed", "deleted") and thread.side == "RIGHT"]
    paths = {path for thread in changed for path in (thread.path, thread.original.path)}
    files.load((commit.sha, path) for path in paths for commit in touching[path])

    def trace(thread: Thread) -> Thread:
        if thread.reason in ("changed", "deleted") and thread.side == "RIGHT":
            changer = _changer(thread, files, report.commits)
            return replace(thread, changed_by=_name(changer) if changer else None)
        if thread.line is None or thread.side == "LEFT":
            return thread
        start = thread.start_line if thread.start_side == "RIGHT" and thread.start_line else thread.line
        written = [line for line in blamed.get(thread.path, [])[start - 1 : thread.line] if line.sha in commits]
        shares = Counter(line.sha for line in written)
        most = max(written, key=lambda line: shares[line.sha], default=None)
        return replace(thread, origin=Origin(_name(commits[most.sha]), most.path, most.line)) if most else thread

    return list(map(trace, threads))


def add_prompts(threads: Sequence[Thread], report: Report) -> list[Thread]:
    commits = {commit.sha: commit for commit in report.commits}
    found: dict[Hashable, tuple[Evidence | None, tuple[str, ...]]] = {}

    def with_prompts(thread: Thread) -> Thread:
        origin = thread.origin
        if origin is None or origin.commit.sha not in commits:
            return thread
        commit = commits[origin.commit.sha]
        key = commit.sha, origin.path, *claims_on(commit, origin.path, [origin.line])
        if key not in found:
            found[key] = reasons_for(commit, origin.path, [origin.line])
        return replace(thread, origin=replace(origin, evidence=found[key][0], prompts=found[key][1]))

    return list(map(with_prompts, threads))


def find_responses(report: Report) -> dict[int, list[CommitName]]:
    """Return the commits whose prompts link to each comment. Later notes repeat a prompt; only its first counts."""
    responses: dict[int, list[CommitName]] = defaultdict(list)
    seen: set[str] = set()
    for commit in report.commits:
        for interaction in commit.record.interactions if commit.record else ():
            if "#" in interaction.prompt and interaction.prompt not in seen:
                seen.add(interaction.prompt)
                for comment_id in REVIEW_LINK.findall(interaction.prompt):
                    responses[int(comment_id[:20])].append(_name(commit))
    return responses


def with_responses(item: AnyItem, responses: dict[int, list[CommitName]]) -> AnyItem:
    found = (commit for comment in item.comments for commit in responses.get(comment.id, ()))
    return replace(item, responses=tuple(dict.fromkeys(found)))


def _changer(thread: Thread, files: Files, commits: Sequence[Commit]) -> Commit | None:
    """Return the commit after the last one that held the code. A rewrite can leave no such commit."""
    original, paths = thread.original, {thread.path, thread.original.path}
    changer, was_there = None, False
    for commit in commits:
        touches = any(change.path in paths for change in commit.changes)
        is_there = commit.sha == original.commit or (_holds(thread, files, commit.sha) if touches else was_there)
        changer = None if is_there else commit if was_there else changer
        was_there = is_there
    return changer


def _holds(thread: Thread, files: Files, commit: str) -> bool:
    original = thread.original
    for path in {thread.path, original.path}:
        if files.exists(commit, path):
            line_map = files.line_map((str(original.commit), original.path), (commit, path))
            if not original.line or line_map.follow(original.start_line or original.line, original.line):
                return True
    return False


def _name(commit: Commit) -> CommitName:
    return CommitName(commit.sha, commit.subject)
