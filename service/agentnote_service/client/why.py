"""`why` in a checkout. The service, if one is set, is asked about commits that have no record here."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote

from agentnote_core.errors import AgentNoteError, InputError, NotFoundError
from agentnote_core.git.blame import blame_lines
from agentnote_core.git.checkout import Checkout
from agentnote_core.git.clone import Clone
from agentnote_core.git.history import read_each
from agentnote_core.review.files import Blamed
from agentnote_core.review.model import WORKING_TREE
from agentnote_core.review.why import Part, Source, Why, check_lines, commits_behind, explain_lines

if TYPE_CHECKING:
    from agentnote_service.client.service import ServiceSource

_TARGET = re.compile(
    r"(?P<place>.+?)(?::(?P<a>\d{1,9})(?:-(?P<b>\d{1,9})|:\d+)?:?|#L?(?P<c>\d{1,9})(?:C\d+)?(?:-L?(?P<d>\d{1,9})(?:C\d+)?)?)",
    re.IGNORECASE,
)
_BLOB = re.compile(r"https?://[^/]+/([\w.-]+/[\w.-]+)/(?:blob|blame)/([^?]+)(?:\?.*)?", re.IGNORECASE)


@dataclass(frozen=True)
class _Place:
    repository: str | None
    name: str
    """A path, or from an address the ref and the path together."""
    start: int
    end: int


def ask_why(target: str, directory: Path, service: "ServiceSource | None") -> Why:
    place, clone = _parse(target), Clone.find(directory)
    if clone is None or (place.repository and not clone.has_remote(place.repository)):
        if not (service and place.repository):
            raise InputError(
                "run this in a checkout of the repository, or set AGENTNOTE_URL and give the line's address"
            )
        return _from_service(service, place.repository, place)
    checkout = Checkout(clone.directory)
    ref, path = _at_ref(place.name, checkout) if place.repository else (WORKING_TREE, _in_tree(place, directory, clone))
    files = clone.files(place.repository or "")
    lines = check_lines(path, files.lines(ref, path), place.start, place.end)
    if ref == WORKING_TREE and not files.git.run("ls-files", "--", path):
        blamed = {number: Blamed("", path, number) for number in range(place.start, place.end + 1)}
    else:
        blamed = blame_lines(files.git, [f"-L{place.start},{place.end}", *[ref] * (ref != WORKING_TREE)], path)
    commits = {commit.sha: commit for commit in checkout.with_records(read_each(files.git, commits_behind(blamed)))}
    sources = {number: Source(commits.get(line.sha), *line) for number, line in blamed.items()}
    why = Why(path, ref, explain_lines(lines, sources))
    remotes = clone.remotes()
    return _with_service(why, blamed, service, remotes[0].repository) if service and remotes else why


def _from_service(service: "ServiceSource", repository: str, place: _Place) -> Why:
    refusal = NotFoundError("the address names no file", 404)
    for ref, path in _splits(place.name):
        try:
            return service.why(repository, ref, path, place.start, place.end)
        except NotFoundError as error:
            refusal = error
    raise refusal


def _splits(name: str) -> list[tuple[str, str]]:
    """A branch's name may hold slashes, so any of them may be where the path begins."""
    return [(name[: slash.start()], name[slash.end() :]) for slash in re.finditer("/", name)][:10]


def _with_service(why: Why, blamed: dict[int, Blamed], service: "ServiceSource", repository: str) -> Why:
    problems: list[str] = []

    def ask(part: Part) -> Iterator[Part]:
        for start, end in _runs(part, blamed):
            first = blamed[start]
            found = service.why(repository, first.sha, first.path, first.line, first.line + end - start)
            problems.extend(found.problems)
            shift = start - first.line
            yield from (replace(p, start_line=p.start_line + shift, line=p.line + shift) for p in found.parts)

    parts: list[Part] = []
    for part in why.parts:
        try:
            parts += list(ask(part)) if part.commit and not part.sources else [part]
        except AgentNoteError as error:
            parts.append(part)
            problems.append(f"The service could not add to this: {error}")
    return replace(why, parts=tuple(parts), problems=tuple(dict.fromkeys(problems)))


def _runs(part: Part, blamed: dict[int, Blamed]) -> Iterator[tuple[int, int]]:
    """Split a part where its lines were not neighbours in their commit."""
    start = part.start_line
    for number in range(start, part.line + 1):
        if number == part.line or blamed[number + 1].line != blamed[number].line + 1:
            yield start, number
            start = number + 1


def _parse(target: str) -> _Place:
    found = _TARGET.fullmatch(target.strip())
    if found is None:
        raise InputError(f"{target[:200]!r} names no line; give path:12, path:12-20, path#L12-L20 or a GitHub address")
    start = int(found["a"] or found["c"])
    start, end = sorted([start, int(found["b"] or found["d"] or start)])
    blob = _BLOB.fullmatch(found["place"])
    return _Place(blob[1], unquote(blob[2]), start, end) if blob else _Place(None, found["place"], start, end)


def _at_ref(name: str, checkout: Checkout) -> tuple[str, str]:
    """GitHub's own copy of a branch is the one that the address means."""
    for ref, path in _splits(name):
        if sha := checkout.commit(f"origin/{ref}") or checkout.commit(ref):
            return sha, path
    raise InputError(f"this checkout has no branch, tag or commit that {name[:200]!r} starts with; run: git fetch")


def _in_tree(place: _Place, directory: Path, clone: Clone) -> str:
    """A path may count from here or from the top, and an agent's mention puts @ before it."""
    top = clone.directory.resolve()
    for name in dict.fromkeys(
        [place.name, place.name.removeprefix("@"), place.name.removeprefix("@").replace("\\", "/")]
    ):
        for file in (folder / os.path.expanduser(name) for folder in (directory, top)):  # noqa: PTH111  Path's own raises for ~name.
            if file.is_file() and file.resolve().is_relative_to(top):
                return file.resolve().relative_to(top).as_posix()
    raise InputError(f"{place.name[:200]!r} is not a file of this repository")
