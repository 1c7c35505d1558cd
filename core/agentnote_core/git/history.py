"""Read a range of commits and their notes, with the same few git processes however many there are."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from agentnote_core.errors import GitError, LimitError
from agentnote_core.git.command import Git
from agentnote_core.git.objects import read_blobs
from agentnote_core.provenance.agent_note import DamagedNoteError, find_session, parse_note
from agentnote_core.provenance.model import Change, Commit, Record
from agentnote_core.redaction import redact

MAX_COMMITS = 5_000
MAX_NOTE_BYTES = 4 * 2**20
MAX_TOTAL_NOTE_BYTES = 64 * 2**20
_CACHED_NOTE_BYTES = 2**17

# A user's own configuration must not change the output, nor make git read a blob or run a program.
PLAIN_DIFF = ("-z", "--no-color", "--no-relative", "--no-ext-diff", "--no-textconv")
PLAIN_LOG = (*PLAIN_DIFF, "--root", "--no-notes", "--no-show-signature", "--no-use-mailmap", "--encoding=UTF-8")


def read_commits(git: Git, head: str, bases: Sequence[str]) -> list[Commit]:
    """Return the commits that `head` has and no base has, oldest first and without their records."""
    options = ["--raw", "--no-renames", "--topo-order", f"--max-count={MAX_COMMITS + 1}"]
    revisions = ["--end-of-options", head, *(f"^{base}" for base in bases), "--"]
    output = git.run("log", *PLAIN_LOG, *options, "--format=%H%x00%P%x00%s%x00%B", *revisions)
    fields = iter(output.decode(errors="replace").split("\0")[:-1])
    found: list[tuple[Commit, list[Change]]] = []
    for first in fields:
        if first.lstrip().startswith(":"):
            found[-1][1].append(Change(redact(next(fields)), first[-1]))
        else:
            parents, subject, message = next(fields), next(fields), next(fields)
            commit = Commit(first.strip(), redact(subject), is_merge=" " in parents, session_id=find_session(message))
            found.append((commit, []))
    if len(found) > MAX_COMMITS:
        raise LimitError(f"the range has more than {MAX_COMMITS:,} commits")
    return [replace(commit, changes=tuple(changes)) for commit, changes in reversed(found)]


def attach_notes(git: Git, notes_tip: str | None, commits: Sequence[Commit]) -> tuple[Commit, ...]:
    if notes_tip is None or not commits:
        return tuple(commits)
    blobs = _locate_notes(git, notes_tip, {commit.sha for commit in commits})
    wanted = {blob: size for blob, size in blobs.values() if size <= MAX_NOTE_BYTES}
    if sum(wanted.values()) > MAX_TOTAL_NOTE_BYTES:
        raise LimitError(f"the commits' notes are larger than {MAX_TOTAL_NOTE_BYTES >> 20} MiB in all")
    contents = read_blobs(git, wanted)
    return tuple(
        _with_note(commit, contents.get(blobs[commit.sha][0])) if commit.sha in blobs else commit for commit in commits
    )


def resolve(git: Git, ref: str) -> str | None:
    """Return what a full ref name points to, if it exists."""
    lines = git.text("for-each-ref", "--format=%(objectname) %(refname)", ref).splitlines()
    return next((line.split()[0] for line in lines if line.endswith(f" {ref}")), None)


def _locate_notes(git: Git, tip: str, shas: set[str]) -> dict[str, tuple[str, int]]:
    """Return each commit's note blob and its size. A note's path is the commit id, split to any depth."""
    paths = sorted(shas | {sha[:2] for sha in shas})
    found = {}
    listing = git.run("ls-tree", "-r", "-l", "-z", "--full-tree", tip, "--", *paths).decode(errors="replace")
    for entry in listing.split("\0")[:-1]:
        details, _, path = entry.partition("\t")
        _, kind, blob, size = details.split()
        if kind == "blob" and (sha := path.replace("/", "")) in shas:
            if not size.isdigit():
                raise GitError(f"the note of {sha[:7]} is missing from the repository")
            found[sha] = blob, int(size)
    return found


def _with_note(commit: Commit, note: bytes | None) -> Commit:
    if note is None:
        return replace(commit, damage=f"it is larger than {MAX_NOTE_BYTES >> 20} MiB")
    try:
        return replace(commit, record=_parse_cached(note) if len(note) <= _CACHED_NOTE_BYTES else parse_note(note))
    except DamagedNoteError as error:
        return replace(commit, damage=str(error))


@lru_cache(maxsize=512)
def _parse_cached(note: bytes) -> Record:
    """A push adds a commit or two; the others' notes need not be redacted again."""
    return parse_note(note)
