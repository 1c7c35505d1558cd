"""Keep the entries that lists and searches read."""

from collections.abc import Collection, Iterator, Sequence
from hashlib import blake2b
from typing import Any

from sqlalchemy import Connection, Text, bindparam, column, delete, func, insert, select, table

from agentnote_core.provenance.model import Commit
from agentnote_core.provenance.totals import is_measured
from agentnote_core.report.model import Heading, Report
from agentnote_core.store.schema import entries
from agentnote_core.store.work import Job
from agentnote_core.terms import document_terms

words = table("words", column("rowid"), column("terms"), column("words"))


def index_commits(connection: Connection, job: Job, commits: Sequence[Commit]) -> None:
    rows = [(_entry(job, c.sha, c.subject, c.authored_at, Report("", "", (c,))), _texts(c)) for c in commits]
    _replace(connection, job, rows)


def index_pull(connection: Connection, job: Job, heading: Heading, report: Report) -> None:
    entry = _entry(job, "", heading.title, heading.updated_at, report)
    _replace(connection, job, [(entry, iter([heading.title, heading.branch, heading.author or "", str(job.number)]))])


def unindex(connection: Connection, job: Job, shas: Collection[str]) -> None:
    _delete(connection, [_entry_id(job, sha) for sha in shas])


def unindex_repository(connection: Connection, repository_id: int) -> None:
    _delete(connection, list(connection.scalars(select(entries.c.id).where(entries.c.repository_id == repository_id))))


def _delete(connection: Connection, ids: list[int]) -> None:
    if keys := [{"key": entry_id} for entry_id in ids]:
        connection.execute(delete(entries).where(entries.c.id == bindparam("key")), keys)
        connection.execute(delete(words).where(words.c.rowid == bindparam("key")), keys)


def _replace(connection: Connection, job: Job, rows: list[tuple[dict[str, Any], Iterator[str]]]) -> None:
    if not rows:
        return
    unindex(connection, job, [entry["sha"] for entry, _ in rows])
    terms: Any = bindparam("text", type_=Text)
    if connection.dialect.name != "sqlite":
        terms = func.array_to_tsvector(func.string_to_array(terms, " "))
    texts = [{"key": entry["id"], "text": " ".join(document_terms(texts))} for entry, texts in rows]
    connection.execute(insert(entries), [entry for entry, _ in rows])
    connection.execute(insert(words).values(rowid=bindparam("key"), terms=terms), texts)


def _entry(job: Job, sha: str, title: str, at: float, report: Report) -> dict[str, Any]:
    agents = [*(agent.name for agent in report.agents), *(name for commit in report.commits for name in commit.marks)]
    return {
        "id": _entry_id(job, sha),
        "repository_id": job.subject_id,
        "number": job.number,
        "sha": sha,
        "at": at,
        "title": title,
        "agents": _listed(agents),
        "models": _listed([agent.model for agent in report.agents]),
        "commits": sum(bool(commit.record) or not commit.is_merge for commit in report.commits),
        "recorded": len(report.records),
        "prompts": len({turn.prompt for record in report.records for turn in record.interactions}),
        "ai_ratio": report.attribution.ai_ratio if is_measured(report.attribution) else None,
    }


def _listed(names: list[str | None]) -> str:
    """Each name stands between line feeds, so that a filter can match it whole."""
    return "".join(f"\n{name}\n" for name in sorted({" ".join(name.split())[:100] for name in names if name}))


def _texts(commit: Commit) -> Iterator[str]:
    yield commit.sha
    yield from (text for _, text in commit.searchable())


def _entry_id(job: Job, sha: str) -> int:
    return int.from_bytes(blake2b(f"{job.subject_id} {job.number} {sha}".encode(), digest_size=8).digest()) >> 1
