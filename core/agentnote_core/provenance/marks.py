"""Signs in a commit that an agent took part. They are never a share of its lines."""

import re

_GITHUB = r"@users\.noreply\.github\.com"
# Whole addresses, because people commit from these domains too. Review bots are left out: their co-author line
# usually means an accepted suggestion.
_ADDRESSES = {
    "claude": rf"noreply@anthropic\.com|(?:\d+\+)?claude\[bot\]{_GITHUB}",
    "copilot": rf"copilot@github\.com|(?!175728472\+)(?:\d+\+)?copilot(?:-swe-agent\[bot\])?{_GITHUB}",
    "cursor": r"cursoragent@cursor\.com",
    "codex": rf"(?:noreply|codex)@openai\.com|(?:\d+\+)?codex{_GITHUB}",
    "devin": rf"(?:\d+\+)?devin-ai-integration\[bot\]{_GITHUB}",
    "jules": rf"(?:\d+\+)?google-labs-jules\[bot\]{_GITHUB}",
    "amp": r"amp@ampcode\.com",
    "factory": rf"(?:\d+\+)?factory-droid\[bot\]{_GITHUB}",
}
_LINES = {
    "claude": r"(?:claude-session: *)?https://claude\.ai/code/session_\w+\s*$|(?:🤖 )?generated with \[?claude code"
    r"|claude-generated-by: *\S|assisted-by: *claude(?:[ -]code|[ :](?:opus|sonnet|haiku|claude))",
    "copilot": r"copilot-session: *\S|agent-logs-url: *https://|assisted-by: *(?:github )?copilot",
    "amp": r"amp-thread-id: *\S",
    "cursor": r"made-with: *cursor|assisted-by: *cursor",
    "codex": r"assisted-by: *codex",
    "gemini": r"assisted-by: *gemini",
}


def _one_of(patterns: dict[str, str]) -> str:
    return "|".join(f"(?P<{name}>{pattern})" for name, pattern in patterns.items())


_AGENT_ADDRESS = re.compile(_one_of(_ADDRESSES), re.IGNORECASE)
_AGENT_LINE = re.compile(rf"^[ \t]*(?:{_one_of(_LINES)})", re.IGNORECASE | re.MULTILINE)
_CREDITED = re.compile(r"^[ \t]*(?:co-authored|assisted)-by:[^<\n]*<([^>\s]+)>", re.IGNORECASE | re.MULTILINE)


def find_marks(author: str, address: str, message: str) -> tuple[str, ...]:
    found = [*map(_AGENT_ADDRESS.fullmatch, [address, *_CREDITED.findall(message)]), *_AGENT_LINE.finditer(message)]
    names = [str(match.lastgroup) for match in found if match] + ["aider"] * author.endswith(" (aider)")
    return tuple(dict.fromkeys(names))
