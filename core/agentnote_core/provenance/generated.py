"""Paths that Agent Note leaves out of its ratios. Our totals must agree with its own, so this list follows it."""

import re
from functools import lru_cache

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
