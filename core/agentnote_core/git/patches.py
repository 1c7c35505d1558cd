"""What many commits changed, line by line, from the same few git processes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b

from agentnote_core.errors import LimitError
from agentnote_core.explain.snapshot import FilePatch
from agentnote_core.git.changes import MAX_RENAME_CANDIDATES, RAW, FileChange, parse_commits
from agentnote_core.git.command import configured
from agentnote_core.git.objects import as_lines, object_sizes
from agentnote_core.git.revisions import MAX_FILE_BYTES, Revisions
from agentnote_core.provenance.carrying import Fingerprint
from agentnote_core.provenance.reading import Edit
from agentnote_core.redaction import redact

MAX_VERSIONS = 20_000
MAX_TOTAL_BYTES = 256 * 2**20

_DIFF = ("diff-tree", "-r", "--root", f"-l{MAX_RENAME_CANDIDATES}")
_INDEX = re.compile(rb"^index ([0-9a-f]+)\.\.([0-9a-f]+)", re.MULTILINE)
_HUNK = re.compile(rb"@@ -\S+ \+(\d+)")


@dataclass(frozen=True)
class _FileDiff:
    edit: Edit
    digest: str
    net: int


@dataclass(frozen=True)
class Patch:
    edits: dict[str, Edit]
    fingerprint: Fingerprint


def read_patches(files: Revisions, commits: Sequence[str]) -> dict[str, Patch]:
    """Leave out the commits that are gone, and those past the limits on what we compare."""
    present = list(object_sizes(files.git, commits))
    needs = {
        sha: {b for c in found for b in c.blobs} for sha, found in _changes(files, present, "--no-renames").items()
    }
    needs = _within(needs, dict.fromkeys((blob for blobs in needs.values() for blob in blobs), 1), MAX_VERSIONS)
    sizes = files.obtain(sorted({blob for blobs in needs.values() for blob in blobs}))
    needs = {sha: blobs for sha, blobs in needs.items() if blobs <= sizes.keys()}
    shas = list(_within(needs, sizes, MAX_TOTAL_BYTES))
    if not shas:
        return {}
    try:
        sections = _sections(files, "--stdin", "--no-commit-id", stdin=as_lines(shas))
    except LimitError:
        return {}
    diffs = {blobs: _file_diff(text, *blobs) for blobs, text in sections.items()}
    return {sha: _patch(sha, changes, diffs) for sha, changes in _changes(files, shas, "-M").items()}


def read_diff(files: Revisions, base: str, head: str) -> dict[str, FilePatch]:
    """Return a pull request's patch of each file, without its header."""
    start = files.start_of(base, head)
    changes = files.changes(start, head)
    if len(changes) > MAX_VERSIONS // 2:
        raise LimitError(f"the change has more than {MAX_VERSIONS // 2:,} files")
    files.obtain({blob for change in changes for blob in change.blobs})
    sections, found = _sections(files, start, head), {}
    for change in changes:
        _, mark, hunks = sections.get((change.old_blob, change.blob), b"").partition(b"\n@@ ")
        found[change.path] = FilePatch(
            change.status, change.old_path, (mark + hunks).decode(errors="replace").strip("\n")
        )
    return found


def _sections(files: Revisions, *arguments: str, stdin: bytes = b"") -> dict[tuple[str | None, str | None], bytes]:
    """Return each file's part of a diff by its two blobs, which spares us reading git's quoted paths."""
    as_binary = configured({"core.bigFileThreshold": str(MAX_FILE_BYTES), "diff.suppressBlankEmpty": "false"})
    output = files.git.run(*_DIFF, "-M", "-p", "--full-index", *arguments, stdin=stdin, extra=as_binary)
    sections = {}
    for section in output.split(b"\ndiff --git "):
        if index := _INDEX.search(section):
            old, new = (blob.decode() if blob.strip(b"0") else None for blob in index.groups())
            sections[old, new] = section[index.end() :]
    return sections


def _changes(files: Revisions, shas: Sequence[str], renames: str) -> dict[str, list[FileChange]]:
    output = files.git.run(*_DIFF, "--stdin", "--always", *RAW, renames, stdin=as_lines(shas)) if shas else b""
    return parse_commits(output)


def _within(needs: dict[str, set[str]], costs: dict[str, int], room: int) -> dict[str, set[str]]:
    kept = {}
    for sha, blobs in needs.items():
        if (cost := sum(costs[blob] for blob in blobs)) <= room:
            kept[sha], room = blobs, room - cost
    return kept


def _file_diff(text: bytes, old: str | None, new: str | None) -> _FileDiff:
    header, mark, hunks = text.partition(b"\n@@ ")
    if not mark:
        net = _hash((new or "").encode()) - _hash((old or "").encode()) if b"\nBinary files " in header else 0
        return _FileDiff(Edit(), f"{old} {new}", net)
    added, deleted, net, number, digest = [], 0, 0, 0, blake2b()
    for row in (b"@@ " + hunks).removesuffix(b"\n").split(b"\n"):
        kind = row[:1]
        if hunk := kind == b"@" and _HUNK.match(row):
            number, row = int(hunk[1]), b"@"
        elif kind == b"+":
            added.append(number)
            net += _hash(row[1:])
        elif kind == b"-":
            deleted += 1
            net -= _hash(row[1:])
        number += kind in (b"+", b" ")
        digest.update(row + b"\n")
    return _FileDiff(Edit(tuple(added), deleted), digest.hexdigest(), net)


def _patch(sha: str, changes: list[FileChange], diffs: dict[tuple[str | None, str | None], _FileDiff]) -> Patch:
    edits, net, digest = {}, 0, blake2b(digest_size=16)
    for change in changes:
        # With no diff, it is a plain rename or change of mode, or else something that we do not compare.
        name = "" if change.blob and change.blob == change.old_blob else sha
        diff = diffs.get((change.old_blob, change.blob)) or _FileDiff(Edit(), name, 0)
        edits[redact(change.path)], net = diff.edit, net + diff.net
        digest.update(repr((change.old_path, change.path, diff.digest)).encode())
    blobs = {redact(change.path): change.blob for change in changes}
    return Patch(edits, Fingerprint(digest.hexdigest() if changes else "", net, blobs))


def _hash(line: bytes) -> int:
    return int.from_bytes(blake2b(line, digest_size=12).digest())
