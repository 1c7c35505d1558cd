"""Read git's raw list of changed files, which needs no blob."""

import re
from dataclasses import dataclass

RAW = ("--raw", "-z", "--no-abbrev")
MAX_RENAME_CANDIDATES = 1_000

_COMMIT = re.compile(rb"([0-9a-f]{40,64})\0\n?((?::[^\0]*[RC]\d+\0[^\0]*\0[^\0]*\0|:[^\0]*\0[^\0]*\0)*)")
_ENTRY = re.compile(r":(\d+) (\d+) (\w+) (\w+) (?:([RC])\d*\0([^\0]*)|([A-Z]))\0([^\0]*)\0")
_SUBMODULE = "160000"


@dataclass(frozen=True)
class FileChange:
    status: str
    old_path: str
    path: str
    old_blob: str | None
    blob: str | None

    @property
    def blobs(self) -> list[str]:
        return [blob for blob in (self.old_blob, self.blob) if blob]


def parse_changes(output: bytes) -> list[FileChange]:
    return [
        FileChange(moved or status, old_path or path, path, _blob(old_mode, old), _blob(mode, new))
        for old_mode, mode, old, new, moved, old_path, status, path in _ENTRY.findall(output.decode(errors="replace"))
    ]


def parse_commits(output: bytes) -> dict[str, list[FileChange]]:
    """Read changes that each follow their commit's id. A merge has some for each parent."""
    found: dict[str, list[FileChange]] = {}
    for sha, entries in _COMMIT.findall(output):
        found.setdefault(sha.decode(), []).extend(parse_changes(entries))
    return found


def _blob(mode: str, object_id: str) -> str | None:
    return object_id if mode != _SUBMODULE and object_id.strip("0") else None
