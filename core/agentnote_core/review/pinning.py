"""Place each thread on the head, starting from the commit it was written on. GitHub's own `line` is never used."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from agentnote_core.review.files import Files
from agentnote_core.review.hunks import hunk_lines
from agentnote_core.review.lines import Span
from agentnote_core.review.model import WORKING_TREE, Anchor, Excerpt, Item, Reason, Thread

_DIFF_CONTEXT = 3
_MOST_NEW_LINES = 30


def pin_threads(threads: Sequence[tuple[Item, Anchor]], files: Files, base: str, head: str) -> list[Thread]:
    pinner = _Pinner([anchor for _, anchor in threads], files, base, head)
    return [pinner.pin(item, anchor) for item, anchor in threads]


def move_to_working_tree(threads: Sequence[Thread], files: Files, head: str) -> list[Thread]:
    """Carry pins on from the head. Those on the old side count the base's lines, which no edit here moves."""
    paths = {thread.path for thread in threads}
    names = _new_names(files, {(head, path) for path in paths}, WORKING_TREE)

    def move(thread: Thread) -> Thread:
        path = names.get((head, thread.path), thread.path)
        if thread.side == "LEFT" or not files.exists(head, thread.path):
            return thread
        if thread.line is None:
            return _moved(thread, files, Excerpt(head, thread.path), WORKING_TREE, path)
        start = thread.line if thread.start_side == "LEFT" else thread.start_line
        moved = _moved(thread, files, Excerpt(head, thread.path, start, thread.line), WORKING_TREE, path)
        return replace(moved, start_line=thread.start_line) if moved.line and thread.start_side == "LEFT" else moved

    return list(map(move, threads))


class _Pinner:
    def __init__(self, anchors: list[Anchor], files: Files, base: str, head: str) -> None:
        self._files, self._head = files, head
        written_on = {head} | {anchor.commit for anchor in anchors if anchor.commit}
        written_on &= files.available({base, *written_on}) | {head}
        self._bases = {commit: files.merge_base(base, commit) for commit in sorted(written_on)}
        self._base = self._bases[head] or base
        anchors = [anchor for anchor in anchors if anchor.commit in self._bases]
        self._at_head = _new_names(files, {(str(anchor.commit), anchor.path) for anchor in anchors}, head)
        # The base's files matter only on the old side, or once the base has moved.
        self._at_base: dict[tuple[str, str], str] = {}
        by_commit: dict[str, set[str]] = defaultdict(set)
        for anchor in anchors:
            commit = str(anchor.commit)
            if "LEFT" in (anchor.side, anchor.start_side) or self._bases[commit] != self._base:
                by_commit[commit].add(anchor.path)
                by_commit[head].add(self._at_head.get((commit, anchor.path), anchor.path))
        files.load((self._bases[commit] or commit, path) for commit, paths in by_commit.items() for path in paths)
        for commit, paths in by_commit.items():
            self._at_base |= _new_names(files, {(commit, path) for path in paths}, self._bases[commit] or commit)

    def pin(self, item: Item, anchor: Anchor) -> Thread:
        quoted = hunk_lines(anchor.hunk, anchor.side)
        start = anchor.start_line if anchor.start_side == anchor.side else anchor.line
        code = "".join(f"{text}\n" for number, text in quoted.items() if (start or 0) <= number <= (anchor.line or 0))
        original = Excerpt(
            anchor.commit, anchor.path, start, anchor.line, code or (anchor.line and anchor.hunk) or None
        )
        thread = Thread(
            **vars(item), path=anchor.path, side=anchor.side, start_side=anchor.start_side, original=original
        )
        if anchor.commit is None or anchor.commit not in self._bases:
            return outdated(thread, "unavailable")
        if anchor.line is None:
            path = self._at_head.get((anchor.commit, anchor.path), anchor.path)
            if not self._files.exists(anchor.commit, anchor.path) and not self._files.exists(self._head, path):
                return replace(thread, commit=self._head)  # It is about a file that the pull request deletes.
            return _moved(thread, self._files, original, self._head, path)
        end = self._pin_lines(thread, replace(anchor, start_line=start), anchor.commit)
        if anchor.start_side == anchor.side or end.reason:
            return end
        first = self._pin_lines(thread, replace(anchor, side=anchor.start_side, line=anchor.start_line), anchor.commit)
        return outdated(end, first.reason) if first.reason else replace(end, start_line=first.line)

    def _pin_lines(self, thread: Thread, anchor: Anchor, commit: str) -> Thread:
        files, head = self._files, self._head
        path = self._at_head.get((commit, anchor.path), anchor.path)
        written = commit, anchor.path
        old_base = self._bases[commit] or commit, self._at_base.get(written, anchor.path)
        new_base = self._base, self._at_base.get((head, path), path)
        span = Span(anchor.start_line or 0, anchor.line or 0)
        original = _excerpt(files, *(old_base if anchor.side == "LEFT" else written), span)
        quoted = hunk_lines(anchor.hunk, anchor.side).get(span.end)
        if not original.code or (quoted is not None and not _agrees(quoted, original.code)):
            return outdated(thread, "unavailable")
        thread = replace(thread, original=original, path=path)
        if anchor.side == "LEFT":
            thread = replace(_moved(thread, files, original, *new_base), path=path)
            if thread.reason:
                return thread
            was_kept = _survives(files, old_base, written, span)
            is_kept = _survives(files, new_base, (head, path), _span(thread))
            return thread if was_kept == is_kept else outdated(thread, "restored" if is_kept else "changed")
        thread = _moved(thread, files, original, head, path)
        if thread.reason or old_base[0] == new_base[0] or _survives(files, written, old_base, span):
            return thread
        now = _span(thread)
        around = Span(
            max(now.start - _DIFF_CONTEXT, 1), min(now.end + _DIFF_CONTEXT, len(files.lines(head, path) or ()))
        )
        if _survives(files, (head, path), new_base, around):
            return replace(outdated(thread, "in_base"), now=_excerpt(files, head, path, now))
        return thread


def _moved(thread: Thread, files: Files, source: Excerpt, commit: str, path: str) -> Thread:
    """Return the thread, pinned to where `source` is in another version of its file, or else outdated."""
    thread = replace(thread, path=path)
    if not files.exists(commit, path):
        return outdated(thread, "deleted")
    if source.start_line is None or source.line is None:
        return replace(thread, commit=commit)
    start, end = source.start_line, source.line
    line_map = files.line_map((str(source.commit), source.path), (commit, path))
    if span := line_map.follow(start, end):
        code, inferred = _excerpt(files, commit, path, span).code, thread.inferred or span.inferred
        return replace(thread, commit=commit, start_line=span.start, line=span.end, code=code, inferred=inferred)
    first, last = line_map.follow(start, start), line_map.follow(end, end)
    if first and last and first.start <= last.end:
        near: Span | None = Span(first.start, last.end)
    else:
        near = last or line_map.surroundings(start, end)
    is_short = near and near.end - near.start <= end - start + _MOST_NEW_LINES
    return replace(outdated(thread, "changed"), now=_excerpt(files, commit, path, near) if near and is_short else None)


def outdated(thread: Thread, reason: Reason) -> Thread:
    return replace(thread, reason=reason, commit=None, start_line=None, line=None, code=None, inferred=False)


def _new_names(files: Files, sources: Iterable[tuple[str, str]], target: str) -> dict[tuple[str, str], str]:
    """Load files at their commits and at the target, and return the target's name for each that has another."""
    sources = sorted(sources)
    files.load([*sources, *((target, path) for _, path in sources)])
    gone: dict[str, list[str]] = defaultdict(list)
    for commit, path in sources:
        if files.exists(commit, path) and not files.exists(target, path):
            gone[commit].append(path)
    names = {
        (commit, old): new
        for commit, paths in gone.items()
        for old, new in files.renames(commit, target, paths).items()
    }
    files.load((target, path) for path in names.values())
    return names


def _excerpt(files: Files, commit: str, path: str, span: Span) -> Excerpt:
    lines = files.lines(commit, path) or ()
    code = "".join(lines[span.start - 1 : span.end]) if 1 <= span.start <= span.end <= len(lines) else None
    return Excerpt(commit, path, span.start, span.end, code)


def _agrees(quoted: str, code: str) -> bool:
    """Whether the code ends in the line that GitHub showed the reviewer. Encodings may differ."""
    last = code.removesuffix("\n").rpartition("\n")[2]
    return quoted.encode("ascii", "ignore").strip() == last.encode("ascii", "ignore").strip()


def _survives(files: Files, old: tuple[str, str], new: tuple[str, str], span: Span) -> bool:
    found = files.line_map(old, new).follow(span.start, span.end)
    return found is not None and not found.inferred


def _span(thread: Thread) -> Span:
    return Span(thread.start_line or 0, thread.line or 0)
