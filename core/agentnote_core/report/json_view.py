"""The report in Agent Note's JSON shape, with our own fields beside its."""

from dataclasses import asdict
from typing import Any

from agentnote_core.config import Config
from agentnote_core.provenance.model import Commit
from agentnote_core.report.context import reviewer_context
from agentnote_core.report.markdown import render_report
from agentnote_core.report.model import Report
from agentnote_core.report.story import tell_story


def report_json(report: Report) -> dict[str, Any]:
    commits = [_commit(commit) for commit in report.commits]
    attribution = report.attribution
    return {
        "base": report.base,
        "head": report.head,
        "repo_url": report.repo_url,
        "dashboard_url": report.dashboard_url,
        "total_commits": len(commits),
        "tracked_commits": len(report.records),
        "total_prompts": sum(commit["prompts_count"] for commit in commits),
        "total_files": sum(commit["files_total"] for commit in commits),
        "total_files_ai": sum(commit["files_ai"] for commit in commits),
        "overall_ai_ratio": attribution.ai_ratio,
        "overall_method": attribution.method,
        "model": next((agent.model for agent in report.agents if agent.model), None),
        "agents": [asdict(agent) for agent in report.agents],
        "sources": report.sources,
        "fork_problem": report.fork_problem,
        "commits": commits,
    }


def full_json(report: Report) -> dict[str, Any]:
    """Add the report and its hidden context as text."""
    return report_json(report) | {
        "markdown": render_report(report, Config(), notes_overdue=False),
        "reviewer_context": reviewer_context(tell_story(report)) if report.records else None,
    }


def _commit(commit: Commit) -> dict[str, Any]:
    record = commit.record
    eligible = record.eligible_files if record else []
    return {
        "sha": commit.sha,
        "short": commit.short,
        "message": commit.subject,
        "session_id": (record and record.session_id) or next((link.id for link in commit.links), None),
        "model": next((agent.model for agent in record.agents if agent.model), None) if record else None,
        "ai_ratio": record.attribution.ai_ratio if record else None,
        "attribution_method": record.attribution.method if record else None,
        "prompts_count": len(record.interactions) if record else 0,
        "files_total": len(eligible),
        "files_ai": sum(file.by_ai for file in eligible),
        "files": [asdict(file) | {"writer": record.writer_of(file)} for file in record.files] if record else [],
        "interactions": [asdict(interaction) for interaction in record.interactions] if record else [],
        "attribution": asdict(record.attribution) if record else None,
        "sources": record.sources if record else [],
        "carried": asdict(commit.carried) if commit.carried else None,
        "agent_marks": commit.marks,
        "awaits_note": commit.awaits_note,
        "damage": commit.damage,
    }
