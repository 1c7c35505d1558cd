"""Read a range of commits, with one git process however many there are."""

from collections.abc import Sequence
from dataclasses import replace

from agentnote_core.errors import LimitError
from agentnote_core.git.command import Git
from agentnote_core.provenance.formats import find_links
from agentnote_core.provenance.marks import find_marks
from agentnote_core.provenance.model import Change, Commit
from agentnote_core.redaction import redact

MAX_COMMITS = 5_000
MAX_CHANGES = 200_000

_LONGEST_SUBJECT = 1_000

# A user's own configuration must not change the output, nor make git read a blob or run a program.
PLAIN_DIFF = ("-z", "--no-color", "--no-relative", "--no-ext-diff", "--no-textconv")
PLAIN_LOG = (*PLAIN_DIFF, "--root", "--no-notes", "--no-show-signature", "--no-use-mailmap", "--encoding=UTF-8")


def read_commits(git: Git, head: str, bases: Sequence[str]) -> list[Commit]:
    """Return the commits that `head` has and no base has, oldest first and without their records."""
    commits = _log(git, ["--topo-order", f"--max-count={MAX_COMMITS + 1}"], [head, *(f"^{base}" for base in bases)])
    if len(commits) > MAX_COMMITS:
        raise LimitError(f"the range has more than {MAX_COMMITS:,} commits")
    return commits


def read_latest(git: Git, head: str, count: int) -> list[Commit]:
    """Return the last commits that were made on a branch itself, oldest first."""
    return _log(git, ["--first-parent", "--no-diff-merges", f"--max-count={count}"], [head])


def read_each(git: Git, shas: Sequence[str]) -> list[Commit]:
    return _log(git, ["--no-walk"], list(shas)) if shas else []


def _log(git: Git, options: list[str], revisions: list[str]) -> list[Commit]:
    layout = ("--raw", "--no-renames", "--format=%H%x00%P%x00%at%x00%an%x00%ae%x00%s%x00%B")
    output = git.run("log", *PLAIN_LOG, *layout, *options, "--end-of-options", *revisions, "--")
    if output.count(b"\0:") > MAX_CHANGES:
        raise LimitError(f"the commits change files more than {MAX_CHANGES:,} times")
    fields = iter(output.decode(errors="replace").split("\0")[:-1])
    found: list[tuple[Commit, list[Change]]] = []
    for first in fields:
        if first.lstrip().startswith(":"):
            found[-1][1].append(Change(redact(next(fields)), first[-1]))
        else:
            parents, time, author, address, subject, message = (next(fields) for _ in range(6))
            commit = Commit(
                first.strip(),
                redact(subject[: 2 * _LONGEST_SUBJECT])[:_LONGEST_SUBJECT],
                is_merge=" " in parents,
                authored_at=int(time) if time.isdigit() and len(time) < 12 else 0,
                links=find_links(message),
                marks=find_marks(author, address, message),
            )
            found.append((commit, []))
    return [replace(commit, changes=tuple(changes)) for commit, changes in reversed(found)]
