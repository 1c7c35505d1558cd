"""What was asked for one file of one commit, and how closely the record ties the two."""

from collections import defaultdict
from collections.abc import Collection
from typing import Literal

from agentnote_core.provenance.model import Claim, Commit, Writer
from agentnote_core.report.model import Report
from agentnote_core.report.prompts import Shape, excerpt
from agentnote_core.report.requests import Turn, is_tellable, rank_requests, trace_turns
from agentnote_core.report.story import Story
from agentnote_core.report.weights import weigh

_MOST_COMMITS = 10
_MOST_PROMPTS = 3
_PROMPT_LENGTH = 500


Evidence = Literal["line", "file", "commit"]


class FileReasons:
    """The same question for the files of a whole pull request."""

    def __init__(self, story: Story) -> None:
        self._turns = list(filter(is_tellable, story.turns))
        self.touching: dict[str, list[Commit]] = defaultdict(list)
        self._by_ai: dict[str, list[Commit]] = defaultdict(list)
        self._likeliest: dict[str, list[Turn]] = {}
        for commit in story.report.commits:
            for change in commit.changes:
                self.touching[change.path].append(commit)
            for file in (file for file in commit.record.files if file.by_ai) if commit.record else ():
                self._by_ai[file.path].append(commit)

    def prompts(self, path: str, old_path: str) -> tuple[Evidence, list[Turn]]:
        """Return the turns that edited the file, or else the likeliest of the commits in which an agent did."""
        if turns := [turn for turn in self._turns if path in turn.files or old_path in turn.files]:
            return "file", turns
        commits = self._by_ai.get(path, [])[-_MOST_COMMITS:]
        self._likeliest |= {c.sha: turns_for(c, path)[1] for c in commits if c.sha not in self._likeliest}
        return "commit", [turn for commit in commits for turn in self._likeliest[commit.sha]]


def turns_for(commit: Commit, path: str, lines: Collection[int] = ()) -> tuple[Evidence | None, list[Turn]]:
    """Return the turns of the session that wrote the lines, or that edited the file, or else the likeliest."""
    alone = Report("", commit.sha, (commit,))
    turns = trace_turns(alone, weigh(alone))
    sessions = {claim.session for claim in claims_on(commit, path, lines) if claim.by_ai}
    of_lines = [turn for turn in turns if turn.interaction.session in sessions - {None} and is_tellable(turn)]
    touching = [turn for turn in of_lines or turns if is_tellable(turn) and path in turn.files]
    if of_lines or touching:
        return "line" if of_lines else "file", (touching or of_lines)[-_MOST_PROMPTS:]
    likeliest = sorted(rank_requests(turns)[:_MOST_PROMPTS], key=lambda turn: turn.order)
    return "commit" if likeliest else None, likeliest


def reasons_for(commit: Commit, path: str, lines: Collection[int] = ()) -> tuple[Evidence | None, tuple[str, ...]]:
    evidence, turns = turns_for(commit, path, lines)
    if not turns and commit.record and commit.record.ongoing:
        return "commit", (excerpt(commit.record.ongoing, _PROMPT_LENGTH),)
    return evidence, tuple(map(_told, turns))


def claims_on(commit: Commit, path: str, lines: Collection[int]) -> list[Claim]:
    claims = (
        (claim for file in commit.record.files if file.path == path for claim in file.claims) if commit.record else ()
    )
    return [claim for claim in claims if any(claim.start <= line <= claim.end for line in lines)]


def writer_at(commit: Commit, path: str, line: int) -> Writer:
    """Go by the line where the record has ranges for the file, and otherwise by the file."""
    file = next((file for file in commit.record.files if file.path == path), None) if commit.record else None
    if file is None or commit.record is None:
        return "unknown"
    if not file.claims:
        return commit.record.writer_of(file)
    return next(
        ("ai" if claim.by_ai else "human" for claim in file.claims if claim.start <= line <= claim.end), "unknown"
    )


def _told(turn: Turn) -> str:
    text = excerpt(turn.prompt.text, _PROMPT_LENGTH)
    agreed = turn.agreed_to if turn.prompt.shape in (Shape.GO_AHEAD, Shape.BRIEF) else None
    return f"{text} ({agreed[0]}: {agreed[1]})" if agreed else text
