"""The values that every record format is read into. All text in them is already redacted."""

from dataclasses import dataclass
from typing import Literal

from agentnote_core.provenance.generated import looks_generated

Method = Literal["line", "file", "mixed", "none"]


@dataclass(frozen=True)
class Lines:
    ai_added: int
    total_added: int
    deleted: int


@dataclass(frozen=True)
class Attribution:
    """The share of a change that an agent wrote. With method `none` the ratio means nothing."""

    ai_ratio: int
    method: Method
    lines: Lines | None = None


@dataclass(frozen=True)
class RecordedFile:
    path: str
    by_ai: bool
    generated: bool = False
    ai_ratio_excluded: bool = False

    @property
    def eligible(self) -> bool:
        """Whether the file counts towards the AI ratio."""
        return not (self.generated or self.ai_ratio_excluded or looks_generated(self.path))


@dataclass(frozen=True)
class Context:
    """What a short prompt answers (`reference`), or what the agent said it would do (`scope`)."""

    kind: str
    source: str
    text: str


@dataclass(frozen=True)
class Selection:
    """Why the recorder tied a prompt to the commit."""

    source: str
    signals: tuple[str, ...] = ()


@dataclass(frozen=True)
class Interaction:
    prompt: str
    response: str | None = None
    files_touched: tuple[str, ...] = ()
    tools: tuple[str, ...] = ()
    contexts: tuple[Context, ...] = ()
    selection: Selection | None = None
    line_stats: dict[str, dict[str, int]] | None = None


@dataclass(frozen=True)
class Agent:
    name: str | None
    model: str | None


@dataclass(frozen=True)
class Record:
    session_id: str | None
    agents: tuple[Agent, ...]
    files: tuple[RecordedFile, ...]
    interactions: tuple[Interaction, ...]
    attribution: Attribution

    @property
    def eligible_files(self) -> list[RecordedFile]:
        return [file for file in self.files if file.eligible]


@dataclass(frozen=True)
class Change:
    """A path that a commit added (`A`), deleted (`D`) or otherwise changed."""

    path: str
    status: str


@dataclass(frozen=True)
class Commit:
    sha: str
    subject: str
    changes: tuple[Change, ...] = ()
    is_merge: bool = False
    session_id: str | None = None
    """From the recorder's trailer, which promises a note."""
    record: Record | None = None
    damage: str | None = None
    """Why the commit's note could not be read."""

    @property
    def short(self) -> str:
        return self.sha[:7]

    @property
    def awaits_note(self) -> bool:
        return self.session_id is not None and self.record is None and self.damage is None

    @property
    def paths(self) -> list[str]:
        """Every path that git or the record names."""
        recorded = [file.path for file in self.record.files] if self.record else []
        return list(dict.fromkeys([change.path for change in self.changes] + recorded))
