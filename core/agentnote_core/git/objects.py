"""Read many objects with one git process."""

from collections.abc import Callable, Collection, Iterable

from agentnote_core.errors import GitError
from agentnote_core.git.command import Git

# More than this in one command could pass the system's limit on arguments.
_MOST_PATHS = 400


def object_sizes(git: Git, names: Collection[str]) -> dict[str, int]:
    """Return the size of each of these objects that the repository has."""
    if not names:
        return {}
    rows = git.run("cat-file", "--batch-check=%(objectsize)", stdin=as_lines(names)).splitlines()
    return {name: int(row) for name, row in zip(names, rows, strict=True) if row.isdigit()}


def obtain_blobs(git: Git, blobs: Collection[str], fetch: Callable[[Collection[str]], None]) -> dict[str, int]:
    """Fetch, in one batch, those that a partial clone lacks. Return the size of each."""
    sizes = object_sizes(git, blobs)
    if missing := [blob for blob in blobs if blob not in sizes]:
        fetch(missing)
        sizes |= object_sizes(git, missing)
    return sizes


def read_blobs(git: Git, blobs: Collection[str]) -> dict[str, bytes]:
    output = git.run("cat-file", "--batch", stdin=as_lines(blobs)) if blobs else b""
    contents, position = {}, 0
    for blob in blobs:
        start = output.index(b"\n", position) + 1
        size = output[position:start].split()[-1]
        if not size.isdigit():
            raise GitError(f"object {blob[:7]} is missing from the repository")
        contents[blob] = output[start : start + int(size)]
        position = start + int(size) + 1
    return contents


def list_blobs(git: Git, tree: str, paths: Collection[str]) -> dict[str, str]:
    """Return the id of each file at or under these paths. It reads no blob."""
    named = sorted(paths) if len(paths) <= _MOST_PATHS else []
    listing = git.run("ls-tree", "-r", "-z", "--full-tree", tree, "--", *named) if paths else b""
    entries = (entry.partition("\t") for entry in listing.decode(errors="replace").split("\0")[:-1])
    return {path: details[12:] for details, _, path in entries if details[7:11] == "blob"}


def as_lines(names: Iterable[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
