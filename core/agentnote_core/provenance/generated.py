"""Paths that are left out of the AI ratio."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

EXCLUSION_FILES = (".gitattributes", ".agentnoteignore")

# Our totals must agree with Agent Note's own, so this list follows it.
_GENERATED = re.compile(
    r"""
      (?:^|/) (?: \.next | \.nuxt | coverage | \.turbo | \.yarn | bazel-(?:bin|out|testlogs) | \.dart_tool
                | DerivedData ) /
    | (?:^|/) (?: GeneratedPluginRegistrant\.(?:java|swift|h|m) | generated_plugin_registrant\.(?:dart|cc|h)
                | \.flutter-plugins-dependencies ) $
    | (?: \.map
        | \.gen\.(?:tsx?|go|kt)
        | \.generated\.(?:[jt]sx?|go|rs|kt|swift)
        | \.g\.(?:dart|kt|swift)
        | \.pb\.(?:dart|go|rs)
        | \.(?:chopper|config|freezed|gr|mocks|pbjson|pbenum|pbserver)\.dart
        | (?:\.pb\.gw|\.twirp|_gen|_generated|_string)\.go
        | _generated\.rs ) $
    """,
    re.VERBOSE,
)


@lru_cache(maxsize=8192)
def looks_generated(path: str) -> bool:
    return _GENERATED.search(path) is not None


@dataclass(frozen=True)
class Exclusions:
    """The default branch's `.gitattributes` and `.agentnoteignore`."""

    gitattributes: str = ""
    ignore: str = ""

    def generated(self, paths: Iterable[str]) -> set[str]:
        """Return the paths that are marked `linguist-generated`."""
        rules = []
        for pattern, *attributes in filter(None, map(str.split, _lines(self.gitattributes))):
            for attribute in attributes:
                # Here, unlike in .gitignore, a pattern cannot be negated and a folder's does not reach its files.
                if "linguist-generated" in attribute and pattern[0] not in "#!" and not pattern.endswith("/"):
                    is_set = attribute.lower() in ("linguist-generated", "linguist-generated=true")
                    rules.append(pattern if is_set else f"!{pattern}")
        return matching(rules, paths)

    def ignored(self, paths: Iterable[str]) -> set[str]:
        return matching(_lines(self.ignore), paths)


def matching(rules: list[str], paths: Iterable[str]) -> set[str]:
    """Return the paths that gitignore rules name. As in git, a malformed rule matches nothing."""
    if not rules:
        return set()
    return set(_compiled(tuple(rules)).match_files(paths))


@lru_cache(maxsize=32)
def _compiled(rules: tuple[str, ...]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec  # Most repositories have no rule and need not pay for the import.

    def is_valid(rule: str) -> bool:
        try:
            return GitIgnoreSpec.from_lines([rule], backend="simple") is not None
        except (ValueError, re.error):
            return False

    return GitIgnoreSpec.from_lines(filter(is_valid, rules))


def _lines(text: str) -> list[str]:
    return text.removeprefix("\ufeff").splitlines()
