"""Carry records onto the commits that a rewrite or a merge made. When in doubt, carry nothing."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from agentnote_core.provenance.joining import join_commits
from agentnote_core.provenance.model import Carried, Commit, Rule

MOST_HEADS = 30
MOST_REORDERED = 12
_HEADS_SEARCHED_FOR_SQUASHES = 5


@dataclass(frozen=True)
class Fingerprint:
    """What names a commit's change wherever it is applied."""

    patch: str
    """A digest of its paths, changed lines and their context, without line numbers."""
    net: int
    """The hashes of its added lines less those of its removed ones. A squash's is the sum of its parts'."""
    blobs: dict[str, str | None] = field(default_factory=dict)


Fingerprints = Mapping[str, Fingerprint]
Head = Sequence[Commit]


def carry_records(heads: Sequence[Head], prints: Fingerprints) -> list[Commit]:
    """Return the last head's commits. A record passes from head to head, so it outlasts rewrite after rewrite."""
    done: list[Head] = []
    for head in heads:
        done.append(_carry(head, done, prints))
    return list(done[-1])


def land(commits: Head, on_base: Head) -> list[Commit]:
    """Return what a merge made of a pull request's commits. `on_base` is the base branch, ending in that merge."""
    if not on_base or on_base[-1].is_merge or on_base[-1].sha in {commit.sha for commit in commits}:
        return []
    # A rebase keeps each commit's subject and author date, and drops those that change nothing.
    parts = [commit for commit in commits if not commit.is_merge]
    left, pairs = iter(reversed(parts)), []
    for new in reversed(on_base):
        old = next((old for old in left if _name(old) == _name(new)), None)
        if old is None:
            break
        pairs.append((new, [old]))
    if not pairs or (len(pairs) == 1 and on_base[-1].changes != pairs[0][1][0].changes):
        pairs = [(on_base[-1], parts)]
    return [_receive(new, olds, "squash" if len(olds) > 1 else "patch", {}) for new, olds in reversed(pairs)]


def _carry(head: Head, earlier: Sequence[Head], prints: Fingerprints) -> list[Commit]:
    def patch(commit: Commit) -> Hashable:
        return prints[commit.sha].patch if commit.sha in prints else None

    def lines_and_name(commit: Commit) -> Hashable:
        net = prints[commit.sha].net if commit.sha in prints else 0
        return (net, _name(commit), commit.changes) if net else None

    def session(commit: Commit) -> Hashable:
        return (commit.links, _name(commit)) if commit.links else None

    def patch_and_name(commit: Commit) -> Hashable:
        return patch(commit) and (patch(commit), _name(commit))

    rules: list[tuple[Rule, Callable[[Commit], Hashable] | None]] = [
        ("patch", patch),
        ("patch", patch_and_name),
        ("patch", lines_and_name),
        ("squash", None),
        ("session", session),
    ]
    result = {commit.sha: commit for commit in head}
    for age, old_head in enumerate(reversed(earlier)):
        kept = {old.sha: old for old in old_head if old.sha in result}
        result |= {sha: old for sha, old in kept.items() if old.record and not result[sha].record}
        gone = [old for old in old_head if old.sha not in kept and not old.is_merge]
        new = [commit for commit in head if commit.sha not in kept and not commit.is_merge]
        for by, key in rules if any(old.record for old in gone) else ():
            if key:
                matched = _pairs(new, gone, key)
            else:
                matched = _squashes(new, gone, prints) if age < _HEADS_SEARCHED_FOR_SQUASHES else {}
            result |= {sha: _receive(result[sha], olds, by, prints) for sha, olds in matched.items()}
            used = {old.sha for olds in matched.values() for old in olds}
            new, gone = [c for c in new if c.sha not in matched], [old for old in gone if old.sha not in used]
    return list(result.values())


def _pairs(new: Head, gone: Head, key: Callable[[Commit], Hashable]) -> dict[str, list[Commit]]:
    """Pair the commits that alone, on each side, have some key."""
    groups: dict[Hashable, tuple[list[Commit], list[Commit]]] = defaultdict(lambda: ([], []))
    for side, commits in enumerate((new, gone)):
        for commit in commits:
            groups[key(commit)][side].append(commit)
    return {news[0].sha: olds for name, (news, olds) in groups.items() if name and len(news) == len(olds) == 1}


def _squashes(new: Head, gone: Head, prints: Fingerprints) -> dict[str, list[Commit]]:
    found: dict[str, list[Commit]] = {}
    left = [old for old in gone if old.sha in prints]
    for commit in new:
        net = prints[commit.sha].net if commit.sha in prints else 0
        parts = (_run(net, commit, left, prints) or _subset(net, commit, left, prints)) if net else []
        if len(parts) > 1:
            found[commit.sha], left = parts, [old for old in left if all(old is not part for part in parts)]
    return found


def _run(net: int, commit: Commit, olds: Head, prints: Fingerprints) -> list[Commit]:
    """Return the shortest run of commits that adds up to this one."""
    starts, total, runs, paths = {0: [0]}, 0, [], set(commit.paths)
    for end, old in enumerate(olds, 1):
        total += prints[old.sha].net
        runs += [olds[start:end] for start in starts.get(total - net, [])[-MOST_REORDERED:]]
        starts.setdefault(total, []).append(end)
    shortest = min((run for run in runs if _covers(run, commit)), key=len, default=())
    # A rename or a move adds up to nothing, so it may as well have been dropped.
    return [old for old in shortest if prints[old.sha].net or not paths.isdisjoint(old.paths)]


def _subset(net: int, commit: Commit, olds: Head, prints: Fingerprints) -> list[Commit]:
    """Return the one set of commits that adds up to this one, as when fix-ups were moved up to their commit."""
    paths = set(commit.paths)
    near = [old for old in olds if prints[old.sha].net and not paths.isdisjoint(old.paths)]
    sums: list[tuple[int, list[Commit]]] = [(0, [])]
    for old in near if len(near) <= MOST_REORDERED else ():
        sums += [(total + prints[old.sha].net, [*parts, old]) for total, parts in sums]
    fitting = [parts for total, parts in sums if total == net and _covers(parts, commit)]
    return fitting[0] if len(fitting) == 1 else []


def _covers(parts: Head, commit: Commit) -> bool:
    return {change.path for change in commit.changes} <= {change.path for part in parts for change in part.changes}


def _receive(commit: Commit, olds: Head, by: Rule, prints: Fingerprints) -> Commit:
    recorded = [old for old in olds if old.record]
    if commit.record or not recorded:
        return commit
    record = join_commits([old.record for old in recorded if old.record])
    # Line numbers hold only in the very file that they were counted in.
    then, now = (prints[c.sha].blobs if c.sha in prints else {} for c in (recorded[0], commit))
    is_same = {path for path, blob in now.items() if by == "patch" and then.get(path) == blob}
    record = replace(record, files=tuple(f if f.path in is_same else replace(f, claims=()) for f in record.files))
    before = [old.carried or Carried((old.sha,), by) for old in recorded]
    carried = Carried(
        tuple(sha for earlier in before for sha in earlier.sources),
        before[0].by if by == "patch" else by,
        len(olds) - len(recorded) + sum(earlier.unrecorded for earlier in before),
    )
    return replace(commit, record=record, carried=carried)


def _name(commit: Commit) -> tuple[str, int]:
    return commit.subject, commit.authored_at
