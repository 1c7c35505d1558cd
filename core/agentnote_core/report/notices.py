"""What went wrong with the records or the settings, and what to do about it."""

from agentnote_core.config import CONFIG_PATH, Config
from agentnote_core.report.context import FORK_LABEL
from agentnote_core.report.model import Report
from agentnote_core.report.quoting import details, span, spans

# Agent Note sets up a forced fetch of its ref. Without --refmap= that would replace the unpushed notes even here.
RECOVERY_COMMANDS = """\
git fetch --refmap= origin +refs/notes/agentnote:refs/notes/origin-agentnote &&
  git notes --ref=agentnote merge -s union refs/notes/origin-agentnote
git push origin refs/notes/agentnote"""

_DIVERGED = (
    "Most likely Agent Note's push of its notes was rejected, which happens silently once two people's notes have "
    "diverged. In the clone that made the commits, and before any `git pull` or `git fetch` can overwrite its notes, "
    "run the following. It keeps everyone's notes."
)
_IN_THE_FORK = "Agent Note pushes its notes to the fork, and only this repository's notes are read."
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
    if awaited := [commit.short for commit in report.commits if commit.awaits_note]:
        shas = spans(awaited, _MAX_NAMED)
        if report.from_fork:
            notices.append(f"No note was found for {shas}. {_IN_THE_FORK}")
        elif notes_overdue:
            advice = details("Likely cause, and how to send them", f"{_DIVERGED}\n\n```sh\n{RECOVERY_COMMANDS}\n```")
            notices.append(f"⚠️ **Notes have not reached GitHub** for {shas}.\n\n{advice}")
        else:
            notices.append(f"⏳ Waiting for the notes of {shas}.")
    return notices
