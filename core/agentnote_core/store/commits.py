"""The commits that each pull request has had, and those that its merge made. This outlasts the mirror."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from hashlib import sha256
from typing import Literal

from pydantic import TypeAdapter
from sqlalchemy import Connection, and_, bindparam, delete, select, update

from agentnote_core.provenance.carrying import Fingerprint
from agentnote_core.provenance.model import Commit
from agentnote_core.store.database import insert
from agentnote_core.store.index import index_commits, unindex
from agentnote_core.store.pulls import is_pull
from agentnote_core.store.schema import commits, pulls
from agentnote_core.store.work import Job, Kind

Role = Literal["current", "earlier", "landed"]

NO_PULL = 0
"""The number under which the default branch's other commits are kept."""

COMMIT = TypeAdapter(Commit)
_FINGERPRINT = TypeAdapter(Fingerprint)


@dataclass(frozen=True)
class Known:
    commit: Commit
    number: int
    role: Role
    is_merged: bool
    from_fork: bool


def find_known(connection: Connection, repository_id: int, sha: str) -> list[Known]:
    """Return what each pull request knows of a commit, named by its id or the start of it."""
    its_pull = and_(pulls.c.repository_id == repository_id, pulls.c.number == commits.c.number)
    query = select(commits, pulls.c.state, pulls.c.from_fork).outerjoin(pulls, its_pull)
    query = query.where(commits.c.repository_id == repository_id, commits.c.sha.between(sha, sha.ljust(64, "f")))
    return [
        Known(COMMIT.validate_json(row.content), row.number, row.role, row.state == "merged", bool(row.from_fork))
        for row in connection.execute(query.order_by(commits.c.number.desc()).limit(20))
    ]


def hidden_commits(connection: Connection, job: Job) -> set[str]:
    """Return the commits whose prompts another pull request of the repository hides."""
    hiding = select(pulls.c.number).where(pulls.c.repository_id == job.subject_id, pulls.c.hides_prompts)
    theirs = commits.c.repository_id == job.subject_id, commits.c.number.in_(hiding), commits.c.number != job.number
    return set(connection.scalars(select(commits.c.sha).where(*theirs)))


def pulls_sharing(connection: Connection, job: Job) -> list[int]:
    """Return the other pull requests that have one of this one's commits."""
    own = commits.alias()
    shas = select(own.c.sha).where(own.c.repository_id == job.subject_id, own.c.number == job.number)
    others = commits.c.repository_id == job.subject_id, commits.c.number.not_in([job.number, NO_PULL])
    return sorted(connection.scalars(select(commits.c.number).where(*others, commits.c.sha.in_(shas)).distinct()))


def release(connection: Connection, repository_id: int, shas: Collection[str]) -> None:
    """Forget commits as the default branch's own, now that a pull request accounts for them."""
    job = Job(Kind.SYNC, repository_id, NO_PULL)
    if held := set(shas).intersection(connection.scalars(select(commits.c.sha).where(is_pull(job, commits)))):
        connection.execute(delete(commits).where(is_pull(job, commits), commits.c.sha.in_(held)))
        unindex(connection, job, held)


def load_commits(connection: Connection, job: Job, shas: Collection[str] | None = None) -> dict[str, Commit]:
    query = select(commits.c.sha, commits.c.content).where(is_pull(job, commits))
    rows = connection.execute(query if shas is None or len(shas) > 5_000 else query.where(commits.c.sha.in_(shas)))
    return {row.sha: COMMIT.validate_json(row.content) for row in rows if shas is None or row.sha in shas}


def load_fingerprints(connection: Connection, job: Job) -> dict[str, Fingerprint]:
    query = select(commits.c.sha, commits.c.fingerprint).where(
        is_pull(job, commits), commits.c.fingerprint.is_not(None)
    )
    return {row.sha: _FINGERPRINT.validate_json(row.fingerprint) for row in connection.execute(query)}


def without_fingerprint(connection: Connection, job: Job) -> list[str]:
    lacking = is_pull(job, commits), commits.c.role == "current", commits.c.fingerprint.is_(None)
    return list(connection.scalars(select(commits.c.sha).where(*lacking)))


def save_commits(connection: Connection, job: Job, found: Sequence[Commit], role: Role) -> None:
    """Write those that changed. Commits that were current and no longer are become earlier ones."""
    query = select(commits.c.sha, commits.c.role, commits.c.digest).where(is_pull(job, commits))
    stored = {row.sha: (row.role, row.digest) for row in connection.execute(query)}
    rows = []
    for commit in found:
        content = COMMIT.dump_json(commit)
        digest = sha256(content).hexdigest()[:16]
        if stored.get(commit.sha) != (role, digest):
            rows.append({"sha": commit.sha, "role": role, "digest": digest, "content": content.decode()})
    if rows:
        statement = insert(connection, commits).values(repository_id=job.subject_id, number=job.number)
        changes = {name: statement.excluded[name] for name in rows[0]}
        connection.execute(
            statement.on_conflict_do_update(index_elements=list(commits.primary_key), set_=changes), rows
        )
    if role == "current":
        changed = {row["sha"] for row in rows}
        index_commits(connection, job, [commit for commit in found if commit.sha in changed])
    if role == "current" and job.number != NO_PULL:
        left = {sha for sha, (was, _) in stored.items() if was == role} - {commit.sha for commit in found}
        _update_each(connection, job, "role", dict.fromkeys(left, "earlier"))
        unindex(connection, job, left)


def save_fingerprints(connection: Connection, job: Job, prints: Mapping[str, Fingerprint]) -> None:
    _update_each(connection, job, "fingerprint", {sha: _FINGERPRINT.dump_json(p).decode() for sha, p in prints.items()})


def forget_prompts(connection: Connection, job: Job) -> None:
    stored = load_commits(connection, job)
    for role in ("current", "earlier", "landed"):
        shas = connection.scalars(select(commits.c.sha).where(is_pull(job, commits), commits.c.role == role))
        save_commits(connection, job, [stored[sha].without_prompts() for sha in shas], role)


def _update_each(connection: Connection, job: Job, column: str, values: Mapping[str, str]) -> None:
    if values:
        statement = update(commits).where(is_pull(job, commits), commits.c.sha == bindparam("key"))
        connection.execute(statement, [{"key": sha, column: value} for sha, value in values.items()])
