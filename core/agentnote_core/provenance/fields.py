"""Read the fields of a record's JSON, redacted, and name what is wrong without quoting it."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agentnote_core.provenance.model import Agent
from agentnote_core.provenance.reading import DamagedNoteError
from agentnote_core.redaction import redact

MAX_COUNT = 10**9

_SPACE = re.compile(r"[\s\ufeff]*")
_AGENT_ALIASES = {
    "claude-code": "claude",
    "gemini-cli": "gemini",
    "github-copilot": "copilot",
    "copilot-cli": "copilot",
}
_UNKNOWN = ("", "unknown", "default", "<synthetic>", "agent")


def documents(text: str) -> list[dict[str, Any]]:
    """Return the objects in a text. Git joins the notes of commits that it squashes."""
    found = list(_values(text))
    if not found:
        raise DamagedNoteError("it is empty")
    if not all(isinstance(value, dict) for value in found):
        raise DamagedNoteError("it is not a JSON object")
    return found


def agents(name: str | None, model: str | None) -> tuple[Agent, ...]:
    """Name an agent alike in every format."""
    name = (name or "").lower().replace(" ", "-")
    agent = Agent(None if name in _UNKNOWN else _AGENT_ALIASES.get(name, name), None if model in _UNKNOWN else model)
    return (agent,) if agent.name or agent.model else ()


def part(entry: dict[str, Any], key: str) -> dict[str, Any]:
    value = entry.get(key)
    return value if isinstance(value, dict) else {}


def items(entry: dict[str, Any], key: str, kind: type) -> list[Any]:
    found = entry.get(key)
    if found is None:
        return []
    if not isinstance(found, list) or not all(isinstance(item, kind) for item in found):
        raise DamagedNoteError(f"its {key} is not a list of {'objects' if kind is dict else 'strings'}")
    return found


def texts(entry: dict[str, Any], key: str) -> tuple[str, ...]:
    return tuple(map(redact, items(entry, key, str)))


def text(entry: dict[str, Any], key: str) -> str | None:
    value = entry.get(key)
    if value is not None and not isinstance(value, str):
        raise DamagedNoteError(f"its {key} is not a string")
    return redact(value) if value else None


def number(entry: dict[str, Any], key: str, most: int = MAX_COUNT) -> int:
    if not in_range(entry.get(key), most):
        raise DamagedNoteError(f"its {key} is not a number from 0 to {most}")
    return int(entry[key] + 0.5)


def in_range(value: Any, most: int = MAX_COUNT) -> bool:
    return type(value) in (int, float) and 0 <= value <= most


def _values(text: str) -> Iterator[Any]:
    decoder, position = json.JSONDecoder(), 0
    while (space := _SPACE.match(text, position)) and space.end() < len(text):
        try:
            value, position = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise DamagedNoteError(f"it is not valid JSON at line {error.lineno}") from None
        except (RecursionError, ValueError):
            raise DamagedNoteError("its JSON is nested too deeply or holds a huge number") from None
        yield value
