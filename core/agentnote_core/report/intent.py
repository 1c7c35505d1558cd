"""The `Commit:`, `Context:` and `Prompt:` lines of the hidden context, chosen to fit a budget."""

from collections.abc import Iterator
from itertools import zip_longest

from agentnote_core.provenance.model import Commit
from agentnote_core.report.prompts import Shape, excerpt, opening
from agentnote_core.report.quoting import count, span, spans
from agentnote_core.report.requests import AUTHOR_SAID, Turn, wording
from agentnote_core.report.story import Story

INDIRECT = {
    Shape.REVIEW_LINK: "a response to the review comment at",
    Shape.LINK: "the author pointed the agent at",
    Shape.COMMAND: "the author ran the agent command",
}
_LEAD_SHARE = 0.6
_LEAD_REQUESTS = 3
_LEFT_OUT_LENGTH = 90


def intent_lines(story: Story, budget: int) -> list[str]:
    """Tell the commits behind most of the change first, then the others in the order they were made."""
    blocks: dict[str, dict[int, list[str]]] = {sha: {} for sha in story.weights.largest}
    commits = {commit.sha: commit for commit in story.report.commits}
    budget -= _LEFT_OUT_LENGTH + sum(_length([_commit_line(commits[sha], story)]) for sha in blocks)
    said: set[str] = set()
    for place, subject in enumerate(_by_priority(story)):
        if budget < 60:
            break
        commit = subject.commit if isinstance(subject, Turn) else subject
        cost = 0 if commit.sha in blocks else _length([_commit_line(commit, story)])
        if isinstance(subject, Turn):
            for length in (420 if place < _LEAD_REQUESTS else 200, 90):
                lines = _request_lines(subject, length, said)
                if lines and cost + _length(lines) <= budget:
                    blocks.setdefault(commit.sha, {})[subject.order] = lines
                    budget -= cost + _length(lines)
                    said.update(map(wording, lines))
                    break
        elif cost <= budget:
            blocks.setdefault(commit.sha, {})
            budget -= cost
    lines = []
    for commit in _in_telling_order(story, set(blocks)):
        lines.append(_commit_line(commit, story))
        lines += [line for _, request in sorted(blocks[commit.sha].items()) for line in request]
    return lines + _left_out(story, len(blocks), sum(map(len, blocks.values())))


def _by_priority(story: Story) -> Iterator[Turn | Commit]:
    """The weightiest requests, then changes of course by turns with large commits and the other requests."""
    weights = story.weights.commits
    lead = story.requests[:_LEAD_REQUESTS]
    largest = [turn for turn in story.requests if turn.commit.sha in story.weights.largest[:1]][:1]
    corrections = [turn for turn in story.requests if turn.corrects]
    commits = sorted((c for c in story.report.commits if c.sha in weights), key=lambda c: -round(weights[c.sha], 3))
    mixed = zip_longest(corrections, commits, story.requests[_LEAD_REQUESTS:])
    subjects = [*lead[:1], *largest, *lead, *(subject for group in mixed for subject in group if subject)]
    yield from {id(subject): subject for subject in subjects}.values()


def _in_telling_order(story: Story, told: set[str]) -> list[Commit]:
    weights = story.weights.commits
    commits = [commit for commit in story.report.commits if commit.sha in told]
    lead: list[Commit] = []
    for commit in sorted(commits, key=lambda commit: -round(weights[commit.sha], 3))[:_LEAD_REQUESTS]:
        if sum(weights[earlier.sha] for earlier in lead) <= _LEAD_SHARE * sum(weights.values()):
            lead.append(commit)
    return lead + [commit for commit in commits if not any(commit is earlier for earlier in lead)]


def _commit_line(commit: Commit, story: Story) -> str:
    report = story.report
    place = next(index for index, other in enumerate(report.commits, 1) if other is commit)
    facts = [f"{place} of {len(report.commits)}"] if len(report.commits) > 1 else []
    if commit.sha in report.sizes.commits:
        facts.append(count(report.sizes.commits[commit.sha], "line"))
    if not commit.record:
        facts.append("no record, though an agent took part" if commit.marks else "no record")
    if commit.carried:
        facts.append("record carried over a rewrite")
    return f"- Commit: {commit.short} {span(commit.subject, 120)}" + (f" ({', '.join(facts)})" if facts else "")


def _request_lines(turn: Turn, length: int, said: set[str]) -> list[str]:
    """Return a request's lines, or none if they would only repeat what is `said`."""
    shape, quoted = turn.prompt.shape, span(excerpt(turn.prompt.text, length), length)
    lines = [f"  - Context: {INDIRECT[shape]} {quoted}" if shape in INDIRECT else f"  - Prompt: {quoted}"]
    if wording(lines[0]) in said:
        return []
    meaning = ""
    if shape in (Shape.GO_AHEAD, Shape.BRIEF) and (agreed := turn.agreed_to):
        source, meaning = agreed
        lines.insert(0, f"  - Context: {source} {span(meaning, length)}")
        if (lead_up := turn.lead_up) and not lead_up.commits and source != AUTHOR_SAID:
            lines.insert(0, f"  - Prompt: {span(excerpt(lead_up.prompt.text, min(length, 200)))}")
            lines = lines[1:] if wording(lines[0]) in said else lines
    others = [sha[:7] for sha in turn.commits if sha != turn.commit.sha]
    also = f" (also in {', '.join(others[:4])}{' and more' if len(others) > 4 else ''})" if others else ""
    if turn.files:
        lines.append(
            f"    {'Reworked' if turn.corrects else 'Files'}: {spans(turn.paths, 3 if length > 200 else 2)}{also}"
        )
    answer = opening(turn.answer, 140 if length > 200 else 100)
    if answer and answer[:20] not in meaning and length > 90:
        lines.append(f"    Agent said: {span(answer)}")
    return lines


def _left_out(story: Story, commits: int, requests: int) -> list[str]:
    missing = [(len(story.weights.commits) - commits, "commit"), (len(story.requests) - requests, "request")]
    named = [count(number, f"smaller {noun}") for number, noun in missing if number > 0]
    return [f"(Left out: {' and '.join(named)}.)"] if named else []


def _length(lines: list[str]) -> int:
    return sum(map(len, lines)) + len(lines)
