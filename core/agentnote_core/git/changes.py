"""Read git's raw list of changed files, which needs no blob."""

import re
from dataclasses import dataclass

RAW = ("--raw", "-z", "--no-abbrev")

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


def _blob(mode: str, object_id: str) -> str | None:
    return object_id if mode != _SUBMODULE and object_id.strip("0") else None
