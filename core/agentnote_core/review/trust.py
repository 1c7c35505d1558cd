"""Whose comments may reach an agent."""

from agentnote_core.review.model import Comment, Feedback

# Apps that review code on their own. `github-actions` is not among them: it repeats whatever a workflow gives it.
REVIEW_BOTS = (
    "chatgpt-codex-connector",
    "claude",
    "coderabbitai",
    "copilot",
    "copilot-pull-request-reviewer",
    "cubic-dev-ai",
    "cursor",
    "devin-ai-integration",
    "ellipsis-dev",
    "gemini-code-assist",
    "github-advanced-security",
    "greptile-apps",
    "qodo-merge-pro",
    "sourcery-ai",
)


def is_trusted(comment: Comment, feedback: Feedback, caller: str | None) -> bool | None:
    """Return None if GitHub did not say what the author may do."""
    if comment.author is None or comment.from_dashboard:
        return comment.from_dashboard
    login = comment.author.lower()
    if comment.is_bot:
        bots = REVIEW_BOTS if feedback.trusted_bots is None else feedback.trusted_bots
        return feedback.is_private or login.removesuffix("[bot]") in bots
    return login == (caller or "").lower() or feedback.writers.get(login)
