"""The visible opening of the report, for people and for tools that strip HTML comments."""

from collections.abc import Callable

from agentnote_core.provenance.model import Agent
from agentnote_core.provenance.totals import is_measured
from agentnote_core.report.focus import review_focus
from agentnote_core.report.intent import INDIRECT
from agentnote_core.report.model import Report
from agentnote_core.report.prompts import Shape, excerpt
from agentnote_core.report.quoting import count, span
from agentnote_core.report.requests import Turn
from agentnote_core.report.story import Story

_REQUESTS = 3
_LARGE_SHARE = 0.2
_POINTS = 5
_MAX_AGENTS = 12
_AGENT_NAMES = {"claude": "Claude Code", "gemini": "Gemini CLI"} | {
    name: name.capitalize() for name in ("aider", "amp", "codex", "copilot", "cursor", "devin", "factory", "jules")
}


def main_requests(story: Story) -> list[Turn]:
    """Return the weightiest requests and one change of course, in the order they were made."""
    lead = _lead(story.requests)
    corrections = [turn for turn in story.requests if turn.corrects and turn not in lead][:1]
    chosen = sorted(lead + corrections, key=lambda turn: turn.order)
    return [turn for turn in chosen if turn.lead_up not in lead or turn.prompt.shape is not Shape.GO_AHEAD]


def what_was_asked(story: Story) -> str:
    lines: list[str] = []
    titled: set[str] = set()
    for turn in main_requests(story):
        lines.append(("Later: " if turn.corrects and lines else "") + _request(turn, turn.commit.sha in titled))
        titled.add(turn.commit.sha)
    return _list("What was asked", lines)


def _lead(requests: list[Turn]) -> list[Turn]:
    """Let each large commit have its say before one has a second."""
    large = [turn for turn in requests if turn.weight >= requests[0].weight * _LARGE_SHARE]
    first_of_commit = {turn.commit.sha: turn for turn in reversed(large)}
    return sorted(requests, key=lambda turn: first_of_commit.get(turn.commit.sha) is not turn)[:_REQUESTS]


def look_first(story: Story) -> str:
    return _list("Look first", review_focus(story, 2)[:_POINTS])


def totals(report: Report) -> str:
    facts = [report.coverage]
    ratio = "unknown"
    attribution = report.attribution
    measured = [record for record in report.records if is_measured(record.attribution)]
    files = [file for record in measured for file in record.eligible_files]
    if attribution.lines or files:
        ratio = f"{bar(attribution.ai_ratio, 8)} {attribution.ai_ratio}%"
        if attribution.lines:
            facts.append(f"{attribution.lines.ai_added:,} of {count(attribution.lines.total_added, 'added line')}")
        elif attribution.method == "file":
            facts.append(
                f"by files, not lines: {sum(file.by_ai for file in files)} of {count(len(files), 'file change')}"
            )
        else:
            facts.append("the mean of line and file estimates, weighted by files")
        if attribution.ai_ratio < 100 and not all(record.rest_is_human for record in measured):
            facts.append("the rest is not known to be a person's")
    lines = {"Total AI Ratio": " · ".join([ratio, *facts]), "Model": _agents(report.agents)}
    lines["Source"] = ", ".join(report.sources)
    return "\n".join(f"**{name}:** {text}" for name, text in lines.items() if text)


def agent_name(name: str, quote: Callable[[str], str] = str) -> str:
    return _AGENT_NAMES.get(name) or quote(name)


def bar(percent: int, cells: int) -> str:
    filled = (percent * cells + 50) // 100
    return "█" * filled + "░" * (cells - filled)


def _agents(agents: list[Agent]) -> str:
    with_model = {agent.name for agent in agents if agent.model}
    named = []
    for agent in agents[:_MAX_AGENTS]:
        name = agent_name(agent.name, lambda other: span(other, 40)) if agent.name else None
        if agent.model:
            named.append(span(agent.model, 60) + (f" ({name})" if name else ""))
        elif agent.name not in with_model:
            named.append(f"not recorded ({name})")
    return ", ".join(named) + (f" and {len(agents) - _MAX_AGENTS} more" if len(agents) > _MAX_AGENTS else "")


def _request(turn: Turn, subject_is_known: bool) -> str:
    shape, asked = turn.prompt.shape, span(excerpt(turn.prompt.text, 160))
    if shape in INDIRECT:
        asked = f"{INDIRECT[shape].capitalize()} {asked}"
    elif shape is not Shape.REQUEST and turn.lead_up and not turn.lead_up.commits:
        asked = f"{span(excerpt(turn.lead_up.prompt.text, 140))}, then {asked}"
    elif shape is Shape.GO_AHEAD and (agreed := turn.agreed_to):
        asked = f"{asked} ({agreed[0]} {span(agreed[1], 140)})"
    names = list(dict.fromkeys(path.rpartition("/")[2] for path in turn.paths))
    files = ", ".join(span(name, 50) for name in names[:2])
    more = f" +{len(turn.paths) - len(names[:2])}" if len(turn.paths) > len(names[:2]) else ""
    commit = turn.commit.short if subject_is_known else f"{turn.commit.short} {span(turn.commit.subject, 72)}"
    return f"{asked} → {files}{more} in {commit}" if files else f"{asked} → recorded with {commit}"


def _list(title: str, items: list[str]) -> str:
    return f"**{title}**\n" + "\n".join(f"- {item}" for item in items) if items else ""
