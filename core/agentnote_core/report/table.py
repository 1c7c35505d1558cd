"""The table of commits, and the folded list of files."""

from agentnote_core.provenance.model import Commit
from agentnote_core.provenance.totals import is_measured
from agentnote_core.report.quoting import cell, count, details, span
from agentnote_core.report.story import Story
from agentnote_core.report.summary import agent_name, bar

_OPEN_ROWS = 6
_FILES_IN_A_ROW = 3
_MARKS = {"ai": "🤖", "human": "👤", "unknown": "❔"}


def commit_table(story: Story, most: int) -> str:
    """Tabulate the commits in order; past `most`, only the largest."""
    commits = story.report.commits
    by_size = sorted(commits, key=lambda commit: -story.weights.commits.get(commit.sha, 0))
    shown = {commit.sha for commit in by_size[:most]}
    rows = [_row(commit, story) for commit in commits if commit.sha in shown]
    table = "\n".join(["| Commit | AI Ratio | Prompts | Files |", "|---|---|---|---|", *rows])
    if len(commits) > most:
        return details(f"The {most} largest of {count(len(commits), 'commit')}", table)
    return details(count(len(commits), "commit"), table) if len(rows) > _OPEN_ROWS else table


def file_list(story: Story, most: int) -> str:
    """List the recorded files in full, where the table could not."""
    records = story.report.records
    if all(len(record.files) <= _FILES_IN_A_ROW for record in records):
        return ""
    marks = {file.path: _MARKS[record.writer_of(file)] for record in records for file in record.files}
    marks |= dict.fromkeys(story.ai_files, "🤖")
    shown = sorted(story.weights.ranked(set(marks))[:most])
    title = count(len(marks), "recorded file")
    lines = "\n".join(f"- {marks[path]} {span(path)}" for path in shown)
    return details(title if len(marks) <= most else f"The {most} largest of {title}", lines)


def commit_link(commit: Commit, repo_url: str | None) -> str:
    return f"[`{commit.short}`]({repo_url}/commit/{commit.sha})" if repo_url else f"`{commit.short}`"


def _row(commit: Commit, story: Story) -> str:
    title = f"{commit_link(commit, story.report.repo_url)} {cell(commit.subject, 100)}" + " ↪️" * bool(commit.carried)
    record = commit.record
    if record is None:
        took_part = f" ({', '.join(map(agent_name, commit.marks))} took part)" if commit.marks else ""
        return f"| {title} | —{took_part} | — | — |"
    ratio = record.attribution.ai_ratio
    known = is_measured(record.attribution) and (record.attribution.lines or record.eligible_files)
    sizes = story.weights.cells[commit.sha]
    files = sorted(record.files, key=lambda file: (-round(sizes[file.path], 3), file.path))
    named = [
        f"{cell(file.path.rpartition('/')[2], 50)}\u00a0{_MARKS[record.writer_of(file)]}"
        for file in files[:_FILES_IN_A_ROW]
    ]
    rest = f" +{len(files) - _FILES_IN_A_ROW}" if len(files) > _FILES_IN_A_ROW else ""
    share = f"{bar(ratio, 5)}\u00a0{ratio}%" if known else "unknown"
    return f"| {title} | {share} | {len(record.interactions)} | {', '.join(named)}{rest} |"
