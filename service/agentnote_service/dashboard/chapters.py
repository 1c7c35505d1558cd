"""A report as a conversation, commit by commit."""

from dataclasses import dataclass

from agentnote_core.provenance.model import Commit, Interaction
from agentnote_core.report.model import Report
from agentnote_core.report.prompts import Prompt, Shape, read_prompt

COMMITS_A_PAGE = 20


@dataclass(frozen=True)
class Chapter:
    commit: Commit
    turns: list[tuple[Prompt, Interaction]]
    repeats: int
    """How many turns an earlier commit has told."""


def chapters(report: Report) -> list[Chapter]:
    found, told = [], set[tuple[str, str | None]]()
    for commit in report.commits:
        recorded = [(read_prompt(turn.prompt), turn) for turn in commit.record.interactions] if commit.record else []
        said = [(prompt, turn) for prompt, turn in recorded if prompt.shape is not Shape.BOILERPLATE or turn.response]
        # With no response to tell them apart, "yes" twice is two turns.
        fresh = [
            (p, t)
            for p, t in said
            if (t.prompt, t.response) not in told or (p.shape is Shape.GO_AHEAD and not t.response)
        ]
        told.update((turn.prompt, turn.response) for _, turn in said)
        found.append(Chapter(commit, fresh, len(said) - len(fresh)))
    return found
