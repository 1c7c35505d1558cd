"""A repository's `.github/agentnote.yml`. A mistake in it can only make us publish less."""

import re
from dataclasses import dataclass, replace
from difflib import get_close_matches
from itertools import chain
from typing import Any, Literal

import yaml

from agentnote_core.redaction import redact

CONFIG_PATH = ".github/agentnote.yml"
CONFIG_NAME = re.compile(r"agentnote\.ya?ml", re.IGNORECASE)
MAX_CONFIG_LENGTH = 65_536

PromptDetail = Literal["compact", "full"]

_CHOICES = {
    "pr_output": ("description", "comment", "none"),
    "prompt_detail": ("compact", "full"),
    "followup": ("ai", "always", "never"),
}
_KEYS = [*_CHOICES, "trusted_bots", "explain"]
_OUTPUT_LINE = re.compile(r"\bpr[_-]output\W*(none|comment)\b", re.IGNORECASE)
_LIMITING_KEY = re.compile(r"(?:^|\s)(?:pr[_-]output|followup|trusted[_-]bots)(?:$|[\s:=])")
_COMMENT = re.compile(r"#.*")


@dataclass(frozen=True)
class Config:
    pr_output: Literal["description", "comment", "none"] = "description"
    prompt_detail: PromptDetail = "compact"
    followup: Literal["ai", "always", "never"] = "ai"
    trusted_bots: tuple[str, ...] | None = None
    explain: tuple[str, ...] | None = None
    """The rules of what to exclude, or None if no model may be used."""
    problems: tuple[str, ...] = ()
    withhold: Literal["nothing", "prompts", "report"] = "nothing"
    """What stays unpublished because a mistake leaves the owner's wish in doubt."""


def unreadable_config(reason: str) -> Config:
    return Config(problems=(reason,), withhold="report", followup="never", trusted_bots=())


def parse_config(text: str) -> Config:
    try:
        config = _read(_entries(text))
    except _UnreadableError as error:
        config = unreadable_config(str(error))
    if config.withhold == "report":
        # Even in a broken file, a legible wish to stay out of the description holds.
        wishes = {wish.lower() for wish in _OUTPUT_LINE.findall(_COMMENT.sub("", text[:MAX_CONFIG_LENGTH]))}
        if wishes:
            config = replace(config, pr_output="none" if "none" in wishes else "comment")
    return config


class _UnreadableError(Exception):
    pass


def _entries(text: str) -> list[tuple[yaml.Node, yaml.Node]]:
    """Return nodes, not values: they keep line numbers and repeated keys, and `no` stays a word."""
    if len(text) > MAX_CONFIG_LENGTH:
        raise _UnreadableError(f"the file is longer than {MAX_CONFIG_LENGTH:,} characters")
    try:
        root = yaml.compose(text, yaml.SafeLoader)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise _UnreadableError(f"line {line}: not valid YAML ({redact(error.problem or '')[:100]})") from None
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        raise _UnreadableError("not valid YAML: it holds unreadable characters or is nested too deeply") from None
    if root is None or root.value in ("", "~", "null"):
        return []
    if not isinstance(root, yaml.MappingNode):
        raise _UnreadableError("expected lines of the form key: value")
    return list(root.value)


def _read(entries: list[tuple[yaml.Node, yaml.Node]]) -> Config:
    values: dict[str, Any] = {}
    seen: set[str] = set()
    problems: list[str] = []
    doubted: set[str] = set()
    for key_node, node in entries:
        key = _word(key_node).replace("-", "_")
        if _holds_setting(node):
            problems.append(f"line {key_node.start_mark.line + 1}: a setting is indented under {_shown(key)}")
            doubted |= {key, "pr_output"}
            continue
        try:
            if key in seen:
                raise ValueError(f"{_shown(key)} is set twice")
            seen.add(key)
            values |= _setting(key, node)
        except ValueError as error:
            problems.append(f"line {key_node.start_mark.line + 1}: {error}")
            doubted.add(key if key in _KEYS else "pr_output")
    if "followup" in doubted or "pr_output" in doubted:
        values["followup"] = "never"
    if doubted & {"explain", "pr_output", "prompt_detail"}:
        values["explain"] = None
    if "trusted_bots" in doubted:
        values["trusted_bots"] = ()
    if "pr_output" in doubted or "prompt_detail" in doubted:
        values["withhold"] = "report" if "pr_output" in doubted else "prompts"
    return Config(**values, problems=tuple(problems[:5]))


def _holds_setting(root: yaml.Node) -> bool:
    """Whether a setting that limits what we publish slipped under another key, where it would go unread."""
    nodes, seen = [root], set()
    while nodes:
        node = nodes.pop()
        if _LIMITING_KEY.search(_word(node)):
            return True
        if isinstance(node, yaml.CollectionNode) and id(node) not in seen:  # an alias can make a loop
            seen.add(id(node))
            nodes += chain.from_iterable(node.value) if isinstance(node, yaml.MappingNode) else node.value
    return False


def _setting(key: str, node: yaml.Node) -> dict[str, Any]:
    if key in _CHOICES:
        if _word(node) not in _CHOICES[key]:
            raise ValueError(f"{key} is {_shown(_word(node))}, but must be one of {', '.join(_CHOICES[key])}")
        return {key: _word(node)}
    if key == "trusted_bots":
        if not isinstance(node, yaml.SequenceNode) or not all(map(_word, node.value)):
            raise ValueError("trusted_bots must be a list of logins")
        return {key: tuple(_word(login).removesuffix("[bot]") for login in node.value)}
    if key == "explain":
        return {key: _explain(node)}
    guess = get_close_matches(key, _KEYS, 1)
    raise ValueError(f"unknown key {_shown(key)}" + (f"; did you mean {guess[0]}?" if guess else ""))


def _explain(node: yaml.Node) -> tuple[str, ...] | None:
    entries = node.value if isinstance(node, yaml.MappingNode) else []
    parts = {_word(key): value for key, value in entries}
    if not parts or len(parts) < len(entries) or parts.keys() - {"enabled", "exclude"}:
        raise ValueError("explain takes enabled and exclude, each once, indented under it")
    enabled = _word(parts["enabled"]) if "enabled" in parts else "false"
    if enabled not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError("explain.enabled must be true or false")
    listed = parts.get("exclude")
    rules: list[yaml.Node] = listed.value if isinstance(listed, yaml.SequenceNode) else []
    # Without quotes, YAML reads a rule that starts with ! as a tag.
    if (listed and listed.value and not rules) or not all(_word(rule) and rule.tag[0] != "!" for rule in rules):
        raise ValueError("explain.exclude must be a list of rules, in quotes where they start with * or !")
    return tuple(rule.value for rule in rules) if enabled in ("true", "yes", "on") else None


def _word(node: yaml.Node) -> str:
    return str(node.value).strip().lower() if isinstance(node, yaml.ScalarNode) else ""


def _shown(word: str) -> str:
    return f'"{word}"' if re.fullmatch(r"[\w -]{1,19}", word) else "something else" if word else "empty"
