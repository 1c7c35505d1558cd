"""Follow lines from one version of a file to another, and give up rather than land on a look-alike.

A diff is free to pair any two equal lines, so it can carry a comment from one `return None` to the next. Here only a
line that occurs once in each version is paired outright. A repeated line needs its landmarks: it must lie between the
same unique lines, in the same indented block, with as many twins beside it as before.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

_CLOSER = re.compile(r"[)\]}]|</|(?:end|fi|done|esac)\b")
_WORD = re.compile(r"\w+")
_TELLING_WORDS = 4
_TOP = -1


@dataclass(frozen=True)
class Span:
    """Lines counted from 1, both ends included."""

    start: int
    end: int
    inferred: bool = False
    """The code was moved or reindented, and was recognised by its context."""


def split_lines(text: str) -> list[str]:
    """Split as git counts: at line feeds alone, which the lines keep."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


class _Version:
    def __init__(self, lines: Sequence[str]) -> None:
        self.texts = [line.removeprefix("\ufeff").rstrip("\r\n") for line in lines]
        self.keys = [text.lstrip() for text in self.texts]
        counts = Counter(self.keys)
        self.unique = {key: index for index, key in enumerate(self.keys) if key and counts[key] == 1}

    def indent(self, index: int) -> int:
        return len(self.texts[index]) - len(self.keys[index])

    def neighbour(self, index: int, step: int) -> int | None:
        """Return the next line up or down that is not blank."""
        return next((i for i in range(index + step, len(self.keys) if step > 0 else -1, step) if self.keys[i]), None)

    @cached_property
    def headers(self) -> list[int]:
        """For each line, the line that opens its block."""
        headers = [_TOP] * len(self.keys)
        stack: list[int] = []
        for index, key in enumerate(self.keys):
            if key:
                depth = self.indent(index) + (0.5 if _CLOSER.match(key) else 0)
                while stack and self.indent(stack[-1]) >= depth:
                    stack.pop()
                headers[index] = stack[-1] if stack else _TOP
                stack.append(index)
        return headers

    @cached_property
    def twins(self) -> dict[tuple[int, str], list[int]]:
        """The lines of each block that read alike."""
        twins = defaultdict(list)
        for index, place in enumerate(zip(self.headers, self.keys, strict=True)):
            twins[place].append(index)
        return twins

    @cached_property
    def signatures(self) -> dict[str, int]:
        """The headers that are unique by what stands before their parameters, such as `def charge`."""
        names = {header: _signature(self.keys[header]) for header in set(self.headers) - {_TOP}}
        counts = Counter(names.values())
        return {
            name: header for header, name in names.items() if counts[name] == 1 and _WORD.search(name.partition(" ")[2])
        }

    def twins_between(self, header: int, key: str, after: int, before: int) -> range:
        """Return places in the list of twins."""
        lines = self.twins.get((header, key), [])
        return range(bisect_left(lines, after + 1), bisect_left(lines, before))


class LineMap:
    def __init__(self, old: Sequence[str], new: Sequence[str]) -> None:
        self._old, self._new = _Version(old), _Version(new)
        self._same = self._old.texts == self._new.texts
        pairs = [(index, self._new.unique[key]) for key, index in self._old.unique.items() if key in self._new.unique]
        self._in_order = _longest_rising(pairs)
        self._landmarks = {i: k for i, k in pairs if i in self._in_order or self._has_context(i, k)}
        self._olds, self._news = sorted(self._landmarks), [-1, *sorted(self._landmarks.values()), len(new)]
        self._found: dict[int, Span | None] = {}

    def follow(self, start: int, end: int) -> Span | None:
        """Return where these lines are now, if they are all still there, unchanged and together."""
        if not 1 <= start <= end <= len(self._old.texts):
            return None
        if self._same:
            return Span(start, end)
        indices = [index for index in range(start - 1, end) if self._old.keys[index]]
        if not indices:
            return self._beside_code(start, end)
        found = {index: span for index in indices if (span := self._line(index))}
        shifts = {span.start - 1 - index for index, span in found.items()}
        if len(shifts) != 1 or indices[0] not in found or indices[-1] not in found:
            return None
        shift = shifts.pop()
        if start + shift < 1 or self._new.keys[start - 1 + shift : end + shift] != self._old.keys[start - 1 : end]:
            return None
        reindents = {self._reindent(index, index + shift) for index in indices}
        if len(reindents) > 1:
            return None
        return Span(start + shift, end + shift, any(span.inferred for span in found.values()))

    def surroundings(self, start: int, end: int) -> Span | None:
        """Return what stands between the nearest lines that survive on either side of these."""
        size = len(self._old.texts)
        above = next(filter(None, (self.follow(n, n) for n in range(start - 1, max(start - 9, 0), -1))), None)
        below = next(filter(None, (self.follow(n, n) for n in range(end + 1, min(end + 8, size) + 1))), None)
        first = above.start + 1 if above else 1 if start <= 9 else None
        last = below.start - 1 if below else len(self._new.texts) if end + 8 >= size else None
        return Span(first, last) if first is not None and last is not None and first <= last else None

    def _beside_code(self, start: int, end: int) -> Span | None:
        """Blank lines go with the code above them, or else with the code below."""
        for neighbour in (self._old.neighbour(start - 1, -1), self._old.neighbour(end - 1, 1)):
            first = start if neighbour is None else min(start, neighbour + 1)
            if neighbour is not None and (span := self.follow(first, max(end, neighbour + 1))):
                return Span(span.start + start - first, span.start + end - first, span.inferred)
        return None

    def _line(self, index: int) -> Span | None:
        if index not in self._found:
            # Outermost first, so that deep nesting cannot exhaust the stack.
            chain = [index]
            while (header := self._old.headers[chain[-1]]) != _TOP and header not in self._found:
                chain.append(header)
            for link in reversed(chain):
                self._found[link] = self._locate(link)
        return self._found[index]

    def _locate(self, index: int) -> Span | None:
        old, new = self._old, self._new
        if index in self._landmarks:
            target: int | None = self._landmarks[index]
            inferred = index not in self._in_order
            is_telling = len(_WORD.findall(old.keys[index])) >= _TELLING_WORDS
            is_at_home = new.headers[self._landmarks[index]] in self._homes(index)
            if not (is_telling or is_at_home or self._has_context(index, self._landmarks[index])):
                return None
        else:
            target = self._among_twins(index)
            inferred = any(mark is not None and mark not in self._in_order for mark in self._around(index)[:1])
        if target is None:
            return None
        if old.texts[index] != new.texts[target]:
            # One line alone with new indentation was edited, perhaps as the reviewer asked.
            if not self._has_context(index, target):
                return None
            inferred = True
        return Span(target + 1, target + 1, inferred)

    def _among_twins(self, index: int) -> int | None:
        old, new = self._old, self._new
        above, below = self._around(index)
        header, key = old.headers[index], old.keys[index]
        # The stretch after the landmark above, and the one before the landmark below. Only a move parts them.
        gaps = {
            0 if above is None else bisect_left(self._news, self._landmarks[above]),
            len(self._news) - 2 if below is None else bisect_left(self._news, self._landmarks[below]) - 1,
        }
        if len(gaps) > 1 and header == _TOP:
            return None
        then = old.twins_between(header, key, -1 if above is None else above, len(old.keys) if below is None else below)
        groups = [
            (new.twins[home, key], places)
            for gap in gaps
            for home in self._homes(index)
            if (places := new.twins_between(home, key, self._news[gap], self._news[gap + 1]))
        ]
        if len(groups) != 1 or len(groups[0][1]) != len(then):
            return None
        lines, now = groups[0]
        return lines[now[bisect_left(old.twins[header, key], index) - then.start]]

    def _around(self, index: int) -> tuple[int | None, int | None]:
        """Return the nearest landmarks above and below."""
        above, below = bisect_left(self._olds, index) - 1, bisect_left(self._olds, index + 1)
        return self._olds[above] if above >= 0 else None, self._olds[below] if below < len(self._olds) else None

    def _homes(self, index: int) -> set[int]:
        """Return the headers in the new version that can stand for this line's."""
        old, new = self._old, self._new
        header = old.headers[index]
        if header == _TOP:
            return {_TOP}
        siblings = [mark for mark in self._around(index) if mark is not None and old.headers[mark] == header]
        homes = {new.headers[self._landmarks[mark]] for mark in siblings if _WORD.search(old.keys[mark])}
        name = _signature(old.keys[header])
        if span := self._found[header]:
            homes.add(span.start - 1)
        elif name in old.signatures and name in new.signatures:
            homes.add(new.signatures[name])
        return homes

    def _has_context(self, index: int, target: int) -> bool:
        """Whether a unique neighbour came along, reindented alike."""
        for step in (-1, 1):
            was, now = self._old.neighbour(index, step), self._new.neighbour(target, step)
            if was is not None and now is not None and self._old.keys[was] == self._new.keys[now]:
                is_unique = self._old.keys[was] in self._old.unique and _WORD.search(self._old.keys[was])
                if is_unique and self._reindent(was, now) == self._reindent(index, target):
                    return True
        return False

    def _reindent(self, index: int, target: int) -> int:
        return self._new.indent(target) - self._old.indent(index)


def _signature(header: str) -> str:
    return header.partition("(")[0]


def _longest_rising(pairs: list[tuple[int, int]]) -> set[int]:
    """Return the old lines of the largest set of pairs that kept their order."""
    tails: list[int] = []
    piles: list[int] = []
    before: dict[int, int | None] = {}
    for index, target in pairs:
        place = bisect_left(tails, target)
        before[index] = piles[place - 1] if place else None
        tails[place : place + 1], piles[place : place + 1] = [target], [index]
    kept = set()
    link = piles[-1] if piles else None
    while link is not None:
        kept.add(link)
        link = before[link]
    return kept
