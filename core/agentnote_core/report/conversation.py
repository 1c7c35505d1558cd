"""The folded prompts and responses, cut to the room that is left."""

from agentnote_core.config import PromptDetail
from agentnote_core.report.prompts import Shape
from agentnote_core.report.quoting import count, details, fence, shorten, span
from agentnote_core.report.requests import Turn
from agentnote_core.report.story import Story

# The longest prompt and response at each try. Responses give way before any prompt does.
_LENGTHS: dict[PromptDetail, list[tuple[int, int]]] = {
    "compact": [(1200, 500), (500, 240), (300, 140)],
    "full": [
        (60_000, 60_000),
        (60_000, 1500),
        (60_000, 400),
        (60_000, 120),
        (60_000, 0),
        (2000, 0),
        (600, 0),
        (200, 0),
    ],
}
_FRAME_LENGTH = 400
_HEADING_LENGTH = 40


def conversation(story: Story, detail: PromptDetail, room: int) -> str:
    """Return the fold, which says what it leaves out, or nothing if no prompt fits."""
    wanted = _by_priority(story, detail)
    for lengths in _LENGTHS[detail]:
        is_last = lengths == _LENGTHS[detail][-1]
        if not is_last and sum(_least_length(turn, *lengths) for turn in wanted) > room:
            continue
        blocks = _fit(wanted, lengths, room - _FRAME_LENGTH)
        if len(blocks) == len(wanted):
            break
    if not blocks:
        return ""
    parts = []
    in_order = sorted(blocks, key=lambda turn: turn.order)
    for commit in story.report.commits:
        if turns := [turn for turn in in_order if turn.commit is commit]:
            parts += [_heading(turns[0]), *(blocks[turn] for turn in turns)]
    cut = any(
        len(turn.prompt.text) > lengths[0] or len(turn.interaction.response or "") > lengths[1] for turn in blocks
    )
    parts.append(_left_out(story, len(wanted), len(blocks), cut))
    shown = f"{len(blocks)} of {len(story.turns)}" if len(blocks) < len(story.turns) else str(len(blocks))
    return details(f"💬 Prompts and responses ({shown})", "\n\n".join(filter(None, parts)))


def _by_priority(story: Story, detail: PromptDetail) -> list[Turn]:
    behind = [turn for request in story.requests for turn in (request, request.lead_up) if turn]
    editing = [turn for turn in story.turns if turn.commits]
    others = [turn for turn in story.turns if detail == "full" or _stands_alone(turn)]
    return list(dict.fromkeys(behind + editing + others))


def _stands_alone(turn: Turn) -> bool:
    """Whether a prompt that edited nothing belongs in the compact view."""
    selection = turn.interaction.selection
    return turn.prompt.shape is Shape.REQUEST and not (selection and selection.source in ("tail", "fallback"))


def _fit(turns: list[Turn], lengths: tuple[int, int], room: int) -> dict[Turn, str]:
    blocks: dict[Turn, str] = {}
    headed: set[str] = set()
    for turn in turns:
        block = _block(turn, *lengths)
        room -= len(block) + 2 + (0 if turn.commit.sha in headed else len(_heading(turn)) + 2)
        if room < 0:
            break
        blocks[turn] = block
        headed.add(turn.commit.sha)
    return blocks


def _least_length(turn: Turn, prompt: int, response: int) -> int:
    return _HEADING_LENGTH + min(len(turn.prompt.text), prompt) + min(len(turn.interaction.response or ""), response)


def _heading(turn: Turn) -> str:
    return f"#### `{turn.commit.short}` {span(turn.commit.subject, 100)}"


def _block(turn: Turn, prompt: int, response: int) -> str:
    parts = [_quote("🧑 Prompt", turn.prompt.text, prompt)]
    if response and turn.interaction.contexts:
        context = " ".join(context.text for context in turn.interaction.contexts)
        parts.insert(0, f"**📝 Context:** {span(context, min(response, 600))}")
    if response and turn.interaction.response:
        parts.append(_quote("🤖 Response", turn.interaction.response, response))
    return "\n\n".join(parts)


def _quote(label: str, text: str, limit: int) -> str:
    """A code span wraps on the page and a fence does not, so a single line goes in a span."""
    text = shorten(text.strip(), limit)
    return f"**{label}:**\n{fence(text)}" if "\n" in text else f"**{label}:** {span(text, limit)}"


def _left_out(story: Story, wanted: int, shown: int, cut: bool) -> str:
    reasons = []
    if wanted > shown:
        reasons.append(f"{count(wanted - shown, 'prompt')} that did not fit")
    if len(story.turns) > wanted:
        reasons.append(f"{count(len(story.turns) - wanted, 'minor prompt')} (`prompt_detail: full` shows them)")
    if cut:
        reasons.append("the rest of long prompts and responses")
    if sum(len(record.interactions) for record in story.report.records) > len(story.turns):
        reasons.append("repeats and text that no person typed")
    return f"_Left out: {'; '.join(reasons)}. `agentnote-app report --json` prints everything._" if reasons else ""
