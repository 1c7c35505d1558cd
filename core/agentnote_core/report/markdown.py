"""Render the report as Markdown, shedding detail until it fits."""

from dataclasses import dataclass

from agentnote_core.config import Config
from agentnote_core.report.context import MAX_CONTEXT_LENGTH, reviewer_context
from agentnote_core.report.conversation import conversation
from agentnote_core.report.model import Report
from agentnote_core.report.notices import config_notice, record_notices
from agentnote_core.report.story import Story, tell_story
from agentnote_core.report.summary import look_first, totals, what_was_asked
from agentnote_core.report.table import commit_table, file_list

HEADING = "## 🧑💬🤖 Agent Note"
FOOTER = (
    "<sub>Written by agentnote-app from the recorded prompts. To remove this report and hide the prompts, "
    "put `<!-- agentnote-skip -->` in the description.</sub>"
)
MAX_LENGTH = {"compact": 19_500, "full": 61_000}


@dataclass(frozen=True)
class _Layout:
    rows: int
    files: int
    context: int
    share: float
    """How much of the room it may take from the prompts."""


_LAYOUTS = [
    _Layout(250, 300, MAX_CONTEXT_LENGTH, 0.7),
    _Layout(60, 40, MAX_CONTEXT_LENGTH, 0.8),
    _Layout(25, 0, MAX_CONTEXT_LENGTH, 0.9),
    _Layout(10, 0, MAX_CONTEXT_LENGTH, 1),
    _Layout(0, 0, MAX_CONTEXT_LENGTH, 1),
    _Layout(0, 0, 3_000, 1),
    _Layout(0, 0, 1_200, 1),
]
_SHED_LENGTH = 160


def render_report(report: Report, config: Config, *, notes_overdue: bool, room: int | None = None) -> str | None:
    """Return the report in at most `room` characters, or None if even its shortest form is longer."""
    limit = MAX_LENGTH[config.prompt_detail]
    room = limit if room is None else min(room, limit)
    if config.withhold == "report":
        notice = _join(HEADING, config_notice(config), FOOTER)
        return notice if len(notice) <= room else None
    story = tell_story(report.without_prompts() if config.withhold == "prompts" else report)
    notices = [config_notice(config), *record_notices(report, notes_overdue)]
    lead = [what_was_asked(story), look_first(story)] if report.records else []
    contexts: dict[int, str] = {}
    for layout in _LAYOUTS:
        if report.records and layout.context not in contexts:
            contexts[layout.context] = reviewer_context(story, layout.context)
        start = _join(
            HEADING,
            *(lead if layout is not _LAYOUTS[-1] else []),
            totals(report),
            f"[Read the story, and the files beside their prompts]({report.dashboard_url})"
            * bool(report.dashboard_url),
            *notices,
            contexts.get(layout.context, ""),
            commit_table(story, layout.rows) if layout.rows else "",
            file_list(story, layout.files) if layout.files else "",
        )
        used = len(start) + len(FOOTER) + _SHED_LENGTH
        if used <= room * layout.share:
            prompts = conversation(story, config.prompt_detail, room - used)
            return _join(start, prompts, _shed(story, layout, bool(prompts)), FOOTER)
    return None


def _shed(story: Story, layout: _Layout, has_prompts: bool) -> str:
    missing = {
        "the summary": layout is _LAYOUTS[-1],
        "part of the hidden context": layout.context < MAX_CONTEXT_LENGTH,
        "the commit table": not layout.rows,
        "the file list": not layout.files and bool(story.report.records),
        "the prompts": bool(story.turns) and not has_prompts,
    }
    named = [name for name, is_missing in missing.items() if is_missing]
    return f"_Left out for lack of room: {', '.join(named)}._" if named else ""


def _join(*blocks: str) -> str:
    return "\n\n".join(filter(None, blocks))
