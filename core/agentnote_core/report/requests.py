"""Work out which requests lie behind a pull request, and which files each of them changed."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from agentnote_core.provenance.model import Commit, Interaction
from agentnote_core.report.model import Report
from agentnote_core.report.paths import LONGEST_PATH, Kind, kind_of
from agentnote_core.report.prompts import Prompt, Shape, ending, is_pasted, opening, read_prompt
from agentnote_core.report.weights import Weights

AUTHOR_SAID = "the author had said"

_CONTEXT_LENGTH = 180
_STRONG_SIGNALS = {"primary_edit_turn", "exact_commit_path", "diff_identifier", "response_exact_commit_path"}
_CHANGE_OF_MIND = re.compile(
    r"\b(instead|actually|rather|revert|undo|don'?t|do not|no longer|never mind|wrong|drop|remove|scrap|switch|stop"
    r"|en vez|en lugar|mejor|plutôt|au lieu|stattdessen|statt|doch|em vez|invece|вместо|не надо|убери)\b|^(no|wait)\b"
    r"|ではなく|じゃなく|やっぱ|やめ|不要|いらない|戻し|削る|削除|違う|おかしい|改成|改为|不对|换成|대신|말고|아니"
)


@dataclass(eq=False)
class Turn:
    """One prompt and its answer, however many notes repeat it."""

    order: int
    prompt: Prompt
    interaction: Interaction
    commit: Commit
    """The commit it did most for, or else the first that recorded it."""
    previous: "Turn | None"
    files: dict[str, float] = field(default_factory=dict)
    """The lines credited to it in each file that the record says it edited."""
    commits: dict[str, float] = field(default_factory=dict)
    answer: str = ""
    """The response, without a sign-off that the agent puts under many."""
    corrects: bool = False
    """It changed course on files that an earlier request had changed."""

    @property
    def weight(self) -> float:
        return sum(self.commits.values())

    @property
    def paths(self) -> list[str]:
        """The largest first, and tests after what they test."""
        return sorted(self.files, key=lambda path: (kind_of(path) is Kind.TEST, -round(self.files[path], 3), path))

    @property
    def lead_up(self) -> "Turn | None":
        """The request shortly before it, where this turn's own words say too little."""
        turn = self.previous
        for _ in range({Shape.GO_AHEAD: 3, Shape.BRIEF: 1}.get(self.prompt.shape, 0)):
            if turn is None or turn.prompt.shape is Shape.REQUEST:
                return turn
            turn = turn.previous
        return None

    @property
    def agreed_to(self) -> tuple[str, str] | None:
        """Where the meaning of a short prompt comes from, and that meaning."""
        recorded = {context.kind: context.text for context in self.interaction.contexts}
        # A brief prompt has its own subject, which need not be what the agent last spoke of.
        before = self.previous.answer if self.previous and self.prompt.shape is Shape.GO_AHEAD else None
        if "reference" in recorded:
            return "the agent had said", opening(recorded["reference"], _CONTEXT_LENGTH)
        if "scope" in recorded:
            return "the agent took it to mean", opening(recorded["scope"], _CONTEXT_LENGTH)
        if before:
            return "the agent had said", ending(before, _CONTEXT_LENGTH)
        if self.answer:
            return "the agent took it to mean", opening(self.answer, _CONTEXT_LENGTH)
        if self.lead_up:
            return AUTHOR_SAID, opening(self.lead_up.prompt.text, _CONTEXT_LENGTH)
        return None

    @property
    def context(self) -> str | None:
        """What a go-ahead agreed to, as a sentence."""
        agreed = self.agreed_to if self.prompt.shape is Shape.GO_AHEAD else None
        return f"{agreed[0].capitalize()}: {agreed[1]}" if agreed else None


def trace_turns(report: Report, weights: Weights) -> list[Turn]:
    """Return each distinct turn in order. A turn with weight is a request behind some commit."""
    turns: dict[tuple[str, str], Turn] = {}
    sign_offs = _sign_offs(report)
    for commit in report.commits:
        edits = _gather(commit, turns, sign_offs)
        _credit(commit, edits, weights.cells[commit.sha] if commit.record else {})
    by_sha = {commit.sha: commit for commit in report.commits}
    edited: set[str] = set()
    for turn in turns.values():
        if turn.commits:
            turn.commit = by_sha[max(turn.commits, key=turn.commits.__getitem__)]
        text, reworks = turn.prompt.text, not edited.isdisjoint(turn.files)
        turn.corrects = reworks and not is_pasted(text) and _changes_course(text[:300])
        edited.update(turn.files)
    return list(turns.values())


def rank_requests(turns: list[Turn]) -> list[Turn]:
    """Order the requests by how much a reviewer would miss each."""
    requests = [turn for turn in turns if turn.commits and is_tellable(turn)]
    return sorted(requests, key=lambda turn: (-round(turn.weight * _worth(turn.prompt), 3), turn.order))


def wording(text: str) -> str:
    """Return what two prompts share if one repeats the other."""
    return " ".join(text.split()).rstrip(".。!！`").casefold()


def is_tellable(turn: Turn) -> bool:
    return turn.prompt.shape is not Shape.GO_AHEAD or turn.agreed_to is not None


@lru_cache(maxsize=4096)
def _changes_course(text: str) -> bool:
    return _CHANGE_OF_MIND.search(text.lower()) is not None


def _worth(prompt: Prompt) -> float:
    """How much of the reason a prompt's own words give."""
    if prompt.shape is Shape.REQUEST:
        return 0.5 if is_pasted(prompt.text) else 1.0
    return 0.6 if prompt.shape in (Shape.BRIEF, Shape.GO_AHEAD) else 0.4


def _sign_offs(report: Report) -> set[str]:
    responses = {turn.response.strip() for record in report.records for turn in record.interactions if turn.response}
    last_lines = Counter(response.rpartition("\n")[2] for response in responses if "\n" in response)
    return {line for line, times in last_lines.items() if times > 1}


def _gather(commit: Commit, turns: dict[tuple[str, str], Turn], sign_offs: set[str]) -> dict[Turn, set[str]]:
    """Add a commit's turns to `turns`, and return the commit's files that each edited."""
    edits: dict[Turn, set[str]] = {}
    paths = set(commit.paths)
    turn = None
    for interaction in commit.record.interactions if commit.record else ():
        prompt = read_prompt(interaction.prompt)
        # What the agent does after its own boilerplate, it does for the prompt before.
        if prompt.shape is not Shape.BOILERPLATE:
            # "yes" twice is two turns; a request twice is one.
            answer = "" if prompt.shape is Shape.REQUEST else interaction.response or ""
            key = wording(prompt.text), answer
            previous = turn
            turn = turns.setdefault(key, Turn(len(turns), prompt, interaction, commit, previous))
        if turn is not None:
            if interaction.response and not turn.answer:
                start, _, last = interaction.response.strip().rpartition("\n")
                turn.interaction = interaction
                turn.answer = start if start and last in sign_offs else interaction.response
            edits.setdefault(turn, set()).update(_in_commit(interaction.files_touched, paths))
    return edits


def _in_commit(touched: tuple[str, ...], paths: set[str]) -> set[str]:
    """Match edited files to the commit's; some agents record absolute paths."""
    found = paths.intersection(touched)
    for path in touched:
        if path.startswith(("/", "~/")) and len(path) <= LONGEST_PATH:
            tails = (path[slash.end() :] for slash in re.finditer("/", path))
            found.update([tail for tail in tails if tail in paths][:1])
    return found


def _credit(commit: Commit, edits: dict[Turn, set[str]], lines: dict[str, float]) -> None:
    """Share each file's lines among the turns that edited it."""
    editors = Counter(path for paths in edits.values() for path in paths)
    for turn, paths in edits.items():
        for path in sorted(paths):
            share = lines[path] / editors[path]
            turn.files[path] = turn.files.get(path, 0) + share
            turn.commits[commit.sha] = turn.commits.get(commit.sha, 0) + share
    if not any(paths and is_tellable(turn) for turn, paths in edits.items()):
        # Nothing ties a prompt to a file. The likeliest prompts speak for the commit, and claim no file.
        candidates = [turn for turn in edits if is_tellable(turn)]
        likeliest = sorted(candidates, key=lambda turn: _likelihood(turn, commit), reverse=True)[:2]
        for place, turn in enumerate(likeliest):
            if place == 0 or turn.prompt.shape is Shape.REQUEST:
                turn.commits[commit.sha] = sum(lines.values()) * (0.3 if place else 0.7)


def _likelihood(turn: Turn, commit: Commit) -> tuple[bool, bool, bool, int, int]:
    selection = turn.interaction.selection
    said = f"{turn.prompt.text[:2000]} {(turn.interaction.response or '')[:2000]}".casefold()
    names = {path.rpartition("/")[2] for path in commit.paths[:50]} | set(re.findall(r"\w{4,}", commit.subject))
    return (
        bool(selection and (selection.source == "primary" or _STRONG_SIGNALS.intersection(selection.signals))),
        turn.prompt.shape is Shape.REQUEST,
        turn.commit is commit,
        sum(name.casefold() in said for name in names),
        -turn.order,
    )
