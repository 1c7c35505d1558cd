"""What was asked for one file of one commit, and how closely the record ties the two."""

from collections.abc import Set
from typing import Literal

from agentnote_core.provenance.model import Commit
from agentnote_core.report.model import Report
from agentnote_core.report.prompts import Shape, excerpt
from agentnote_core.report.requests import Turn, is_tellable, rank_requests, trace_turns
from agentnote_core.report.weights import weigh

_MOST_PROMPTS = 3
_PROMPT_LENGTH = 500


def reasons_for(commit: Commit, paths: Set[str]) -> tuple[Literal["file", "commit"] | None, tuple[str, ...]]:
    """Return the prompts that edited the file, or else the commit's likeliest."""
    alone = Report("", commit.sha, (commit,))
    turns = trace_turns(alone, weigh(alone))
    if touching := [turn for turn in turns if is_tellable(turn) and not paths.isdisjoint(turn.files)]:
        return "file", tuple(map(_told, touching[-_MOST_PROMPTS:]))
    likeliest = sorted(rank_requests(turns)[:_MOST_PROMPTS], key=lambda turn: turn.order)
    return "commit" if likeliest else None, tuple(map(_told, likeliest))


def _told(turn: Turn) -> str:
    text = excerpt(turn.prompt.text, _PROMPT_LENGTH)
    agreed = turn.agreed_to if turn.prompt.shape in (Shape.GO_AHEAD, Shape.BRIEF) else None
    return f"{text} ({agreed[0]}: {agreed[1]})" if agreed else text
