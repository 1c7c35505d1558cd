"""Read what a comment's text carries: a suggestion, or the marker of an agent's reply."""

import re
from hashlib import sha256

from agentnote_core.review.model import Comment, Item

# On the last line and unindented, so that a reviewer who quotes a reply does not become an agent.
_MARKER = re.compile(r"(?:^|\n)<!-- agentnote-reply ([\w=+/@-]{1,200}) -->\s*\Z")
_FENCE = re.compile(r"( {0,3})(`{3,}|~{3,})([^`]*)")
_NO_FINDINGS = re.compile(
    r"\A\W*(?:lgtm|looks good(?: to me)?|thanks?(?: you)?)\W*\Z|and generated no (?:new )?comments\.\s*\Z"
    r"|\A\*\*Actionable comments posted: 0\*\*\s*\Z",
    re.IGNORECASE,
)


def mark_reply(text: str, receipt: str) -> str:
    return f"{text.strip()}\n\n<!-- agentnote-reply {receipt} -->"


def answered_receipt(body: str) -> str | None:
    """Return the receipt of what an agent's reply answers."""
    found = _MARKER.search(body[-400:])
    return found[1] if found else None


def without_marker(body: str) -> str:
    return _MARKER.sub("", body).rstrip()


def has_findings(body: str) -> bool:
    return bool(body.strip()) and not (len(body) < 300 and _NO_FINDINGS.search(body))


def find_suggestion(body: str) -> str | None:
    opening, content = None, ""
    for line in body.replace("\r\n", "\n").split("\n") if "suggestion" in body else ():
        fence = _FENCE.fullmatch(line)
        if opening is None:
            opening, content = fence, ""
        elif fence and fence[2].startswith(opening[2]) and not fence[3].strip():
            if opening[3].strip() == "suggestion":
                return content
            opening = None
        else:
            content += line.removeprefix(opening[1]) + "\n"
    return None


def fingerprint(comment: Comment) -> str:
    """Name a comment as it now reads."""
    return _digest(f"{comment.id} {comment.edited_at} {comment.body}")


def fingerprints(item: Item) -> list[str]:
    return [fingerprint(comment) for comment in item.comments if not comment.by_agent]


def receipt_for(item: Item) -> str:
    return f"{item.id}@{_digest(' '.join(fingerprints(item)))[:8]}"


def item_id(id_or_receipt: str) -> str:
    return id_or_receipt.partition("@")[0]


def _digest(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]
