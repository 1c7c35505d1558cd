"""What a model may see of a change: redacted patches and prompts, with no trace of the excluded files."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from agentnote_core.errors import LimitError
from agentnote_core.provenance.generated import matching
from agentnote_core.redaction import redact
from agentnote_core.report.prompts import excerpt
from agentnote_core.report.reasons import FileReasons
from agentnote_core.report.requests import Turn
from agentnote_core.report.story import Story

MAX_PATCH_BYTES = 180_000
MAX_INPUT_BYTES = 2_000_000
# They come before the repository's own rules, so that `!` can bring one back.
SECRET_FILES = [".env", ".env.*", "*.pem", "*.key", "*.p12", "*.pfx", "id_rsa*", "id_ed25519*"]

_EXCERPT_LINES, _EXCERPT_WIDTH = 180, 240
_MOST_PROMPTS, _PROMPT_LENGTH = 8, 1_500
_HUNK = re.compile(r"^@@ -\S+ \+(\d+)\S* @@", re.MULTILINE)
_STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass(frozen=True)
class FilePatch:
    status: str
    old_path: str
    hunks: str


@dataclass(frozen=True)
class Snapshot:
    files: dict[str, dict[str, object]]
    """By real path, what is sent of each file."""
    overview: dict[str, object]


def take_snapshot(
    story: Story,
    patches: Mapping[str, FilePatch],
    rules: Sequence[str],
    *,
    numbered: bool = False,
    only: str | None = None,
) -> Snapshot:
    """Without numbers, a patch reads the same after a rebase. A file that is asked about by name is not excluded."""
    names = {*patches, *(patch.old_path for patch in patches.values()), *story.weights.kinds}
    hidden = excluded(rules, names) - {only}
    clean, clean_code, reasons = _cleaner(hidden, names), _cleaner(hidden, names, is_code=True), FileReasons(story)
    files: dict[str, dict[str, object]] = {}
    room = MAX_INPUT_BYTES
    for path, patch in patches.items():
        if path not in hidden and only in (None, path):
            text, is_excerpt = _shortened(_with_numbers(patch.hunks) if numbered else _HUNK.sub("@@", patch.hunks))
            evidence, turns = reasons.prompts(path, patch.old_path)
            files[path] = {
                "path": redact(path),
                "status": _STATUSES.get(patch.status, "modified")
                + f" from {clean(patch.old_path)}" * (patch.old_path != path),
                "prompts": [clean(_asked(turn)) for turn in turns[-_MOST_PROMPTS:]],
                "prompts_are_tied_to": evidence if turns else None,
                "patch_is_an_excerpt": is_excerpt,
                "patch": clean_code(text) or "(binary, too large, or unchanged in content)",
            }
            if (room := room - sum(len(str(value).encode()) for value in files[path].values())) < 0:
                raise LimitError(f"the change is larger than {MAX_INPUT_BYTES:,} bytes; exclude some files")
    requests = [turn for turn in story.requests if not turn.files or not hidden.issuperset(turn.files)]
    overview: dict[str, object] = {
        "prompts": [clean(_asked(turn)) for turn in sorted(requests[:_MOST_PROMPTS], key=lambda turn: turn.order)],
        "commit_subjects": [clean(commit.subject[:200]) for commit in story.report.commits if not commit.is_merge][
            :100
        ],
    }
    return Snapshot(files, overview)


def excluded(rules: Sequence[str], paths: Iterable[str]) -> set[str]:
    return matching([*SECRET_FILES, *rules], paths)


def _cleaner(hidden: set[str], paths: set[str], *, is_code: bool = False) -> Callable[[str], str]:
    """Prompts and other files may name an excluded file, by its path or its last part.

    In code, a name with no dot or slash is more likely a variable's, and stays.
    """
    shown = {path.rpartition("/")[2] for path in paths - hidden}
    names = {*hidden, *(path.rpartition("/")[2] for path in hidden)} - shown
    ordered = sorted(
        (name for name in names if not is_code or "." in name or "/" in name), key=lambda name: (-len(name), name)
    )

    def clean(text: str) -> str:
        text = redact(text)
        for name in ordered:
            if name in text:
                text = re.sub(rf"(?<!\w){re.escape(name)}(?!\w)", "[excluded file]", text, flags=re.ASCII)
        return text

    return clean


def _asked(turn: Turn) -> str:
    return excerpt(turn.prompt.text, _PROMPT_LENGTH) + (f" ({turn.context})" if turn.context else "")


def _shortened(patch: str) -> tuple[str, bool]:
    if len(patch.encode()) <= MAX_PATCH_BYTES:
        return patch, False
    # Redacted before it is cut, so that no secret is cut out of its shape.
    rows = redact("\n".join(row[: 20 * _EXCERPT_WIDTH] for row in patch.split("\n", _EXCERPT_LINES)[:_EXCERPT_LINES]))
    return "\n".join(row[:_EXCERPT_WIDTH] for row in rows.split("\n")), True


def _with_numbers(hunks: str) -> str:
    rows, number = [], 0
    for row in hunks.split("\n") if hunks else ():
        if hunk := _HUNK.match(row):
            number = int(hunk[1])
        is_new = row[:1] in (" ", "+")
        rows.append(f"{number} {row}" if is_new else row)
        number += is_new
    return "\n".join(rows)
