"""Builders of records, with valid defaults, so that a test states only what differs."""

import json

TRAILER = "\n\nAgentnote-Session: 0b9f3c1e-7a52-4d0e-9c11-5f6a2b8d4e77"
PROMPT = "Retry failed payments three times with backoff"


def turn(prompt, files=(), response=None, **more):
    return {"prompt": prompt, "response": response, "files_touched": list(files), **more}


def note(*turns, files=None, by_hand=(), lines=None, agent="claude", model="claude-sonnet-4-6"):
    """A note whose AI files are those that its turns touched."""
    turns = turns or [turn(PROMPT, ["src/pay.py"], "I added a retry loop.")]
    by_ai = files or list(dict.fromkeys(path for entry in turns for path in entry["files_touched"]))
    entries = [{"path": path, "by_ai": path in by_ai} for path in [*by_ai, *by_hand]]
    attribution = {"ai_ratio": round(100 * len(by_ai) / max(len(entries), 1)), "method": "file"}
    if lines:
        counts = {"ai_added": lines[0], "total_added": lines[1], "deleted": 0}
        attribution = {"ai_ratio": round(100 * lines[0] / lines[1]), "method": "line", "lines": counts}
    return {"v": 1, "agent": agent, "model": model, "files": entries, "attribution": attribution, "interactions": turns}


def git_ai_note(ranges, **sessions):
    """Each session is given by its prompts."""
    records = {
        key: {
            "agent_id": {"tool": "cursor", "id": key, "model": "gpt-5"},
            "messages": [{"type": "user", "text": prompt} for prompt in prompts],
        }
        for key, prompts in sessions.items()
    }
    return f"{ranges}\n---\n{json.dumps({'schema_version': 'authorship/3.0.0', 'prompts': records})}"


def checkpoint(*prompts, folder="0", files=("src/pay.py",), lines=(3, 4), session="one", **more):
    """The files of one of Entire's conversations."""
    counts = {"agent_lines": lines[0], "total_committed": lines[1]}
    metadata = {"session_id": session, "agent": "Claude Code", "model": "claude-opus-4-6", "files_touched": files}
    return {
        "metadata.json": "{}",
        f"{folder}/metadata.json": json.dumps(metadata | {"initial_attribution": counts} | more),
        f"{folder}/prompt.txt": "\n\n---\n\n".join(prompts),
        f"{folder}/full.jsonl": "THE WHOLE TRANSCRIPT",
    }
