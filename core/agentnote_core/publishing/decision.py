"""When we write, and when we do not."""

from dataclasses import dataclass, replace

from agentnote_core.config import CONFIG_PATH, Config
from agentnote_core.publishing.markup import asks_to_skip
from agentnote_core.publishing.model import Memory, Page, Plan
from agentnote_core.publishing.overwrite import settle_checks
from agentnote_core.publishing.placement import obey_skip, place_report, withdraw_report
from agentnote_core.report.markdown import render_report
from agentnote_core.report.model import Report

FIRST_REPORT_DELAY = 30.0
OVERDUE_AFTER = 120.0
ACTIVE_DAYS = 14


@dataclass(frozen=True)
class Situation:
    page: Page
    report: Report
    config: Config
    dormant: bool
    """Found by a scan, and inactive for longer than `ACTIVE_DAYS`."""
    missing_since: float | None
    """When we first missed a note that is still missing."""
    now: float


def decide(situation: Situation, memory: Memory) -> Plan:
    """Return the one next write, if any, and what to tell the operator."""
    plan = protect_author(situation.page, memory, situation.now)
    if not plan.status:
        plan = _decide(situation, plan.memory)
    if problems := situation.config.problems:
        return replace(plan, status=f"{plan.status} Mistake in {CONFIG_PATH}: {'; '.join(problems)}.")
    return plan


def protect_author(page: Page, memory: Memory, now: float) -> Plan:
    """Plan what is owed to the author even when git cannot be read. With nothing owed, the plan has no status."""
    repair = settle_checks(page, memory, now)
    return obey_skip(page, repair.memory) if not repair.write and page.is_open and asks_to_skip(page.body) else repair


def _decide(situation: Situation, memory: Memory) -> Plan:
    page, report, config = situation.page, situation.report, situation.config
    waited = None if situation.missing_since is None else situation.now - situation.missing_since
    if not page.is_open:
        return Plan("Not written: the pull request is closed.", memory)
    if situation.dormant:
        return Plan(f"Not written: inactive for over {ACTIVE_DAYS} days when the App first saw it.", memory)
    if config.pr_output == "none":
        return withdraw_report(page, memory, f"Not written: {CONFIG_PATH} sets pr_output to none.")
    if not report.has_recorder:
        return withdraw_report(page, memory, "Not written: nothing was recorded for these commits.")
    if not report.records and waited is not None and waited < FIRST_REPORT_DELAY:
        return Plan("Not written yet: waiting for the commits' notes to be pushed.", memory)
    overdue = waited is not None and waited >= OVERDUE_AFTER
    return place_report(
        page,
        memory,
        lambda room: render_report(report, config, notes_overdue=overdue, room=room),
        as_comment=config.pr_output == "comment",
    )
