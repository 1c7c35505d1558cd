"""Where a reviewer should look hardest. Each point rests on this pull request's evidence and names it."""

from collections.abc import Iterator

from agentnote_core.report.paths import Kind
from agentnote_core.report.quoting import count, span, spans
from agentnote_core.report.story import Story

_SENSITIVE = {
    Kind.WORKFLOW: "CI workflow changed",
    Kind.MIGRATION: "Migration changed",
    Kind.DEPENDENCY: "Dependency or build file changed",
    Kind.INFRASTRUCTURE: "Infrastructure changed",
}
_CODE = (Kind.SOURCE, Kind.MIGRATION, Kind.INFRASTRUCTURE, Kind.WORKFLOW)


def review_focus(story: Story, most: int) -> list[str]:
    """Return the points, the most pressing first, each naming up to `most` files or commits."""
    sizes = story.report.sizes
    # A file that was changed and changed back is not in the diff.
    changed = story.weights.ranked({path for path in story.weights.kinds if path in sizes.files or not sizes.all_files})
    by_kind = {kind: [path for path in changed if story.weights.kinds[path] is kind] for kind in Kind}
    points = [*_largest(story, changed), *_unasked(story, changed, most), *_tests(story, by_kind, most)]
    points += [f"{label}: {spans(by_kind[kind], most)}." for kind, label in _SENSITIVE.items() if by_kind[kind]]
    if by_kind[Kind.LOCK] and not by_kind[Kind.DEPENDENCY]:
        points.append(f"Lock file changed with no dependency file: {spans(by_kind[Kind.LOCK], most)}.")
    points += [*_unrecorded(story, most), *_edited_by_hand(story, changed, most)]
    if by_kind[Kind.GENERATED]:
        points.append(f"Generated, so can be skipped: {spans(by_kind[Kind.GENERATED], most)}.")
    return points


def _largest(story: Story, changed: list[str]) -> Iterator[str]:
    kinds, sizes = story.weights.kinds, story.report.sizes.files
    written = [path for path in changed if sizes.get(path) and kinds[path] not in (Kind.GENERATED, Kind.LOCK)]
    code = [path for path in written if kinds[path] in _CODE]
    if len(changed) < 2 or not written:
        return
    path = max(code or written, key=sizes.__getitem__)
    requests = sum(path in turn.files for turn in story.turns)
    reworked = f", edited in {requests} turns" if requests > 2 else ""
    label = "Largest code change" if code else "Largest change"
    yield f"{label}: {span(path)} ({count(sizes[path], 'line')}{reworked})."


def _unasked(story: Story, changed: list[str], most: int) -> Iterator[str]:
    """Only a note that ties prompts to files can show that a file has no prompt."""
    accounted = {path for turn in story.turns for path in turn.files}
    linked: set[str] = set()
    for record in story.report.records:
        files = {file.path for file in record.eligible_files if file.by_ai}
        has_links = any(interaction.files_touched for interaction in record.interactions)
        (linked if has_links else accounted).update(files)
    slight = (Kind.GENERATED, Kind.LOCK)
    unasked = linked - accounted
    if paths := [path for path in changed if path in unasked and story.weights.kinds[path] not in slight]:
        yield f"Changed by the agent, but no recorded request accounts for it: {spans(paths, most)}."


def _tests(story: Story, by_kind: dict[Kind, list[str]], most: int) -> Iterator[str]:
    last_status = {change.path: change.status for commit in story.report.commits for change in commit.changes}
    added = {path.rpartition("/")[2] for path, status in last_status.items() if status == "A"}
    deleted = [
        path for path in by_kind[Kind.TEST] if last_status.get(path) == "D" and path.rpartition("/")[2] not in added
    ]
    if deleted:
        yield f"Test file deleted or renamed: {spans(deleted, most)}."
    if by_kind[Kind.SOURCE] and not by_kind[Kind.TEST]:
        yield f"Source changed, and no test file did: {spans(by_kind[Kind.SOURCE], most)}."


def _unrecorded(story: Story, most: int) -> Iterator[str]:
    weights = story.weights.commits
    commits = [commit for commit in story.report.commits if not commit.record and not commit.is_merge]
    if commits:
        commits.sort(key=lambda commit: -weights[commit.sha])
        share = round(100 * sum(weights[commit.sha] for commit in commits) / (sum(weights.values()) or 1))
        size = f" (about {share}% of the change)" if share and story.report.sizes.commits else ""
        named = spans([commit.short for commit in commits], most)
        yield f"No record of what was asked for {count(len(commits), 'commit')}{size}: {named}."


def _edited_by_hand(story: Story, changed: list[str], most: int) -> Iterator[str]:
    by_agent: set[str] = set()
    by_hand: set[str] = set()
    for record in story.report.records:
        by_hand |= by_agent & {file.path for file in record.eligible_files if record.writer_of(file) == "human"}
        by_agent |= {file.path for file in record.files if file.by_ai}
    slight = (Kind.GENERATED, Kind.LOCK)
    if paths := [path for path in changed if path in by_hand and story.weights.kinds[path] not in slight]:
        yield f"Written by the agent, then recorded as edited by hand: {spans(paths, most)}."
