"""Blame lines, in a repository that has no blob until it is asked for."""

import re
from collections.abc import Callable, Collection, Sequence

from agentnote_core.errors import LimitError
from agentnote_core.git.changes import MAX_RENAME_CANDIDATES, RAW, FileChange, parse_commits
from agentnote_core.git.command import Git
from agentnote_core.git.history import PLAIN_LOG
from agentnote_core.git.objects import as_lines
from agentnote_core.review.files import Blamed

MAX_VERSIONS = 20_000

_BLAMED = re.compile(rb"^([0-9a-f]{40,64}) (\d+) (\d+) (\d+)$(?s:.*?)^filename (.*)$", re.MULTILINE)


def blame_lines(git: Git, arguments: Sequence[str], path: str) -> dict[int, Blamed]:
    """Return each line by its number, in order."""
    output = git.run("blame", "--incremental", "--no-textconv", "--ignore-revs-file=", *arguments, "--", path)
    lines: dict[int, Blamed] = {}
    for sha, then, now, length, name in _BLAMED.findall(output):
        # Git quotes an unusual name as C does.
        name = name[1:-1].decode("unicode_escape").encode("latin-1") if name.startswith(b'"') else name
        commit, old_path = sha.decode(), name.decode(errors="replace")
        lines |= {int(now) + step: Blamed(commit, old_path, int(then) + step) for step in range(int(length))}
    return dict(sorted(lines.items()))


def obtain_history(git: Git, obtain: Callable[[Collection[str]], object], revisions: str, paths: Sequence[str]) -> None:
    """Fetch what blame will read: each version of the files, under each name that they have had."""

    def changes(commits: Collection[str], *options: str) -> dict[str, list[FileChange]]:
        arguments = ("diff-tree", "--stdin", "-r", "-m", *RAW, *options)
        return parse_commits(git.run(*arguments, stdin=as_lines(commits))) if commits else {}

    known, fresh = set(paths), {path for path in paths if "\n" not in path}
    while fresh:
        options = (*PLAIN_LOG, *RAW, "--no-renames", "--no-follow", "--full-history", "-m", "--format=%H", "--stdin")
        history = parse_commits(git.run("log", *options, stdin=as_lines([revisions, "--", *fresh])))
        adding = [sha for sha, found in history.items() if any(change.status == "A" for change in found)]
        moving = {
            sha: found
            for sha, found in changes(adding, "--no-renames", "--diff-filter=AD").items()
            if len(found) <= MAX_RENAME_CANDIDATES and any(change.status == "D" for change in found)
        }
        blobs = {blob for found in (*history.values(), *moving.values()) for change in found for blob in change.blobs}
        if len(blobs) > MAX_VERSIONS:
            raise LimitError(f"the history of these files has more than {MAX_VERSIONS:,} versions")
        obtain(blobs)
        renames = (change for found in changes(moving, "-M", "--diff-filter=R").values() for change in found)
        fresh = {change.old_path for change in renames if change.path in known and "\n" not in change.old_path} - known
        known |= fresh
