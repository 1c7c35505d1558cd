"""The values that every record format is read into. All text in them is already redacted."""

from collections.abc import Iterator, Set
from dataclasses import dataclass, replace
from typing import Literal

from agentnote_core.provenance.generated import looks_generated

Method = Literal["line", "file", "mixed", "none"]
Rule = Literal["patch", "session", "squash"]
Writer = Literal["ai", "human", "unknown"]


@dataclass(frozen=True)
class Lines:
    ai_added: int
    total_added: int
    deleted: int

    def __add__(self, other: "Lines") -> "Lines":
        return Lines(self.ai_added + other.ai_added, self.total_added + other.total_added, self.deleted + other.deleted)


@dataclass(frozen=True)
class Attribution:
    """The share of a change that an agent wrote. With method `none` the ratio means nothing."""

    ai_ratio: int
    method: Method
    lines: Lines | None = None


@dataclass(frozen=True)
class Claim:
    """Who wrote some of the lines that a commit added, counted in the file as of that commit."""

    start: int
    end: int
    by_ai: bool
    session: str | None = None


@dataclass(frozen=True)
class RecordedFile:
    path: str
    by_ai: bool
    generated: bool = False
    ai_ratio_excluded: bool = False
    claims: tuple[Claim, ...] = ()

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
    session: str | None = None
    """Ties the prompt to the claims of the same session."""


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
    sources: tuple[str, ...] = ()
    """The formats that it was read from."""
    rest_is_human: bool = False
    """Whether the recorder says that a person wrote what the agent did not. Otherwise that is unknown."""
    ongoing: str | None = None
    """Where no prompt is new, the earlier one that the agent was still working on."""

    @property
    def eligible_files(self) -> list[RecordedFile]:
        return [file for file in self.files if file.eligible]

    def writer_of(self, file: RecordedFile) -> Writer:
        if file.by_ai:
            return "ai"
        return "human" if file.claims or (self.rest_is_human and self.attribution.method != "none") else "unknown"


@dataclass(frozen=True)
class Change:
    """A path that a commit added (`A`), deleted (`D`) or otherwise changed."""

    path: str
    status: str


@dataclass(frozen=True)
class Link:
    """A recorder's trailer, which promises a record."""

    source: str
    id: str


@dataclass(frozen=True)
class Carried:
    """Where the record of a rewritten commit comes from."""

    sources: tuple[str, ...]
    """The commits that were recorded."""
    by: Rule
    unrecorded: int = 0
    """How many of the squashed commits had no record."""


@dataclass(frozen=True)
class Commit:
    sha: str
    subject: str
    changes: tuple[Change, ...] = ()
    is_merge: bool = False
    authored_at: int = 0
    links: tuple[Link, ...] = ()
    marks: tuple[str, ...] = ()
    """The agents that its author or its message says took part."""
    record: Record | None = None
    carried: Carried | None = None
    damage: str | None = None
    """Why the commit's note could not be read."""

    @property
    def short(self) -> str:
        return self.sha[:7]

    @property
    def awaits_note(self) -> bool:
        return bool(self.links) and self.record is None and self.damage is None

    @property
    def paths(self) -> list[str]:
        """Every path that git or the record names."""
        recorded = [file.path for file in self.record.files] if self.record else []
        return list(dict.fromkeys([change.path for change in self.changes] + recorded))

    def without_prompts(self) -> "Commit":
        return replace(self, record=replace(self.record, interactions=(), ongoing=None)) if self.record else self

    def bare(self) -> "Commit":
        return replace(self, record=None, carried=None, damage=None)

    def hiding(self, shas: Set[str]) -> "Commit":
        """Drop the prompts if they were recorded with one of these commits."""
        return (
            self
            if shas.isdisjoint([self.sha, *(self.carried.sources if self.carried else ())])
            else self.without_prompts()
        )

    def searchable(self) -> Iterator[tuple[str, str]]:
        """Yield each text that a search looks in, after its kind."""
        turns = self.record.interactions if self.record else ()
        yield from (("Prompt", turn.prompt) for turn in turns)
        yield "Commit", self.subject
        yield from (("Path", path) for path in self.paths)
        yield from (("Response", turn.response) for turn in turns if turn.response)
