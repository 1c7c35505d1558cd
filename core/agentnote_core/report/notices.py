"""What went wrong with the records or the settings, and what to do about it."""

from agentnote_core.config import CONFIG_PATH, Config
from agentnote_core.provenance.formats import FORMATS
from agentnote_core.provenance.model import Carried, Commit
from agentnote_core.report.context import FORK_LABEL
from agentnote_core.report.model import Report
from agentnote_core.report.quoting import count, details, span, spans

_CARRIED_BY = {"patch": "same patch", "session": "same session, date and subject", "squash": "squashed"}
_WITHHELD = {
    "nothing": "",
    "prompts": " Prompts are withheld until it is fixed.",
    "report": " The report is withheld until it is fixed.",
}
_MAX_NAMED = 5


def config_notice(config: Config) -> str:
    if not config.problems:
        return ""
    problems = "; ".join(span(problem, 160) for problem in config.problems)
    return f"⚠️ **`{CONFIG_PATH}` on the default branch has a mistake:** {problems}.{_WITHHELD[config.withhold]}"


def record_notices(report: Report, notes_overdue: bool) -> list[str]:
    notices = [FORK_LABEL] if report.from_fork and report.records else []
    if damaged := [commit for commit in report.commits if commit.damage]:
        named = [f"`{commit.short}` ({commit.damage})" for commit in damaged[:_MAX_NAMED]]
        rest = [commit.short for commit in damaged[_MAX_NAMED:]]
        others = f", {spans(rest, 20)}" if rest else ""
        notices.append(f"⚠️ **A damaged note could not be read:** {', '.join(named)}{others}.")
    if report.fork_problem:
        notices.append(f"⚠️ **The fork's notes cannot be read:** {report.fork_problem}.")
    elif awaited := [commit for commit in report.commits if commit.awaits_note]:
        notices.append(_missing(awaited, notes_overdue))
    if carried := [f"`{commit.short}` {carried_from(commit.carried)}" for commit in report.commits if commit.carried]:
        others = f"; and {len(carried) - _MAX_NAMED} more" if len(carried) > _MAX_NAMED else ""
        notices.append(f"↪️ **Records carried over a rewrite:** {'; '.join(carried[:_MAX_NAMED])}{others}.")
    return notices


def carried_from(carried: Carried) -> str:
    without = f", with {count(carried.unrecorded, 'unrecorded commit')}" if carried.unrecorded else ""
    return f"from {spans([sha[:7] for sha in carried.sources], _MAX_NAMED)} ({_CARRIED_BY[carried.by]}{without})"


def _missing(awaited: list[Commit], is_overdue: bool) -> str:
    shas = spans([commit.short for commit in awaited], _MAX_NAMED)
    if not is_overdue:
        return f"⏳ Waiting for the notes of {shas}."
    sources = {link.source for commit in awaited for link in commit.links}
    advice = "\n\n".join(known.advice for known in FORMATS if known.name in sources)
    return f"⚠️ **Notes have not reached GitHub** for {shas}.\n\n{details('Likely cause, and how to send them', advice)}"
