"""Render the one comment that lists a pull request's open threads."""

from urllib.parse import quote

from agentnote_core.redaction import redact
from agentnote_core.report.quoting import count, details, fence, span
from agentnote_core.review.brief import REASONS, fit, omissions, place, render_brief
from agentnote_core.review.model import Followup, Item, Review, Thread

HEADING = "### Review follow-up"

_LIST_LENGTH = 18_000
_BRIEF_LENGTH = 30_000


def render_digest(followup: Followup, repo_url: str, room: int) -> str:
    head = f"[`{followup.head_sha[:7]}`]({repo_url}/commit/{followup.head_sha})"
    notes = " ".join(omissions(followup))
    if not followup.items:
        return (
            f"{HEADING}\n\n{'Nothing is left open' if followup.complete else 'Nothing can be listed'}. {notes}".strip()
        )
    groups = {
        f"Open at {head}": followup.threads,
        "Review summaries": followup.reviews,
        "Outdated, and still unresolved": followup.outdated,
    }
    lists = [_list(title, items, repo_url) for title, items in groups.items() if items]
    command = (
        f"To hand this to a coding agent, on the lines of your checkout: `agentnote-app followup {followup.number}`"
    )
    start = "\n\n".join(filter(None, [HEADING, *lists, notes, command]))
    budget = _BRIEF_LENGTH
    while True:
        # Redacting and defusing can lengthen the text.
        brief = fence(redact(render_brief(fit(followup, budget))), "markdown")
        text = f"{start}\n\n{details('Or paste this brief into any agent', brief)}"
        if len(text) <= room or not budget:
            return text
        budget //= 2


def _list(title: str, items: tuple[Item, ...], repo_url: str) -> str:
    rows: list[str] = []
    length = 0
    for item in items:
        row = _row(item, repo_url)
        length += len(row)
        if length > _LIST_LENGTH:
            rows.append(f"- and {len(items) - len(rows):,} more, which the command below lists")
            break
        rows.append(row)
    return f"**{title}** ({len(items):,})\n" + "\n".join(rows)


def _row(item: Item, repo_url: str) -> str:
    first = item.comments[0]
    said = f"{span(first.author or '', 50)}: {span(redact(first.body), 110)}"
    facts = [f"[{count(len(item.comments), 'comment')}]({item.url})"]
    if item.state == "answered":
        facts.append("answered")
    facts += [f"{commit.sha[:7]} responds to it" for commit in item.responses[:3]]
    if isinstance(item, Review):
        return f"- {said} · {item.verdict.lower().replace('_', ' ')} · {' · '.join(facts)}"
    assert isinstance(item, Thread)
    return f"- {_place(item, repo_url)} {said} · {' · '.join(facts)}"


def _place(thread: Thread, repo_url: str) -> str:
    path = redact(thread.path)
    if thread.reason:
        by = f" in {thread.changed_by.sha[:7]}" if thread.changed_by else ""
        return f"{span(path)} ({REASONS[thread.reason]}{by})"
    start = thread.start_line if thread.start_side == thread.side else thread.line
    name = span(place(path, start, thread.line))
    if thread.side == "LEFT":
        return f"{name} (old side)"
    if thread.line is None:
        return f"{name} (whole file)"
    # Encoded in full, so that a file's name cannot end the link or act as a keyword.
    address = f"{repo_url}/blob/{thread.commit}/{quote(path)}?plain=1#L{start}-L{thread.line}"
    return f"[{name}]({address}){' (moved)' if thread.inferred else ''}"
