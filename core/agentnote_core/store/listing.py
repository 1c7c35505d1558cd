"""List, search and count a repository's pull requests and commits."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import BigInteger, ColumnElement, Connection, and_, cast, func, literal, select
from sqlalchemy.dialects.postgresql import TSQUERY

from agentnote_core.store.index import words
from agentnote_core.store.schema import entries, pulls
from agentnote_core.terms import query_terms

PAGE_SIZE = 30
DAY = 86_400


@dataclass(frozen=True)
class Search:
    text: str = ""
    agent: str = ""
    model: str = ""
    page: int = 1


@dataclass(frozen=True)
class Entry:
    number: int
    sha: str
    at: float
    title: str
    agents: list[str]
    models: list[str]
    commits: int
    recorded: int
    prompts: int
    ai_ratio: int | None
    state: str | None
    author: str | None
    matching_sha: str | None
    """A commit that the search matches."""


@dataclass(frozen=True)
class Day:
    number: int
    """Counted from the epoch."""
    commits: int
    recorded: int
    measured: int
    ratio_sum: int


def find_entries(connection: Connection, repository_id: int, search: Search, *, commits: bool) -> list[Entry]:
    """Return a page, newest first, and one more entry if there is a next page."""
    ours, first = entries.c.repository_id == repository_id, (search.page - 1) * PAGE_SIZE
    wanted = select(entries.c.id, entries.c.number).where(
        ours, (entries.c.sha != "") if commits else entries.c.sha == ""
    )
    for names, name in ((entries.c.agents, search.agent), (entries.c.models, search.model)):
        wanted = wanted.where(names.contains(f"\n{name}\n", autoescape=True)) if name else wanted
    wanted = wanted.order_by(entries.c.at.desc(), entries.c.number.desc(), entries.c.id)
    hits: dict[int, str] = {}
    if search.text and not commits:
        # Joined here: with stale statistics, PostgreSQL runs the search again for each pull request.
        matching = select(entries.c.number, func.max(entries.c.sha)).where(ours, _matches(connection, search.text))
        hits = {row[0]: row[1] for row in connection.execute(matching.group_by(entries.c.number))}
        ids = [key for key, number in connection.execute(wanted) if number in hits][first : first + PAGE_SIZE + 1]
    else:
        wanted = wanted.where(_matches(connection, search.text)) if search.text else wanted
        ids = list(connection.scalars(wanted.offset(first).limit(PAGE_SIZE + 1)))
    its_pull = and_(pulls.c.repository_id == repository_id, pulls.c.number == entries.c.number)
    query = select(entries, pulls.c.state, pulls.c.author).outerjoin(pulls, its_pull).where(entries.c.id.in_(ids))
    rows = sorted(connection.execute(query), key=lambda row: ids.index(row.id))
    return [_as_entry(row, hits.get(row.number, row.sha) if search.text else "") for row in rows]


def agents_and_models(connection: Connection, repository_id: int) -> tuple[list[str], list[str]]:
    query = select(entries.c.agents, entries.c.models).where(entries.c.repository_id == repository_id).distinct()
    rows = connection.execute(query).all()
    return _names("".join(row.agents for row in rows)), _names("".join(row.models for row in rows))


def days(connection: Connection, repository_id: int, now: float, count: int) -> list[Day]:
    """Return the last days that had commits, oldest first."""
    day = (cast(entries.c.at, BigInteger) // DAY).label("day")
    each = select(day, entries.c.commits, entries.c.recorded, entries.c.ai_ratio).where(entries.c.at <= now + DAY)
    found = each.where(entries.c.repository_id == repository_id, entries.c.sha != "", entries.c.commits > 0).subquery()
    sums = (
        func.sum(found.c.commits),
        func.sum(found.c.recorded),
        func.count(found.c.ai_ratio),
        func.sum(found.c.ai_ratio),
    )
    rows = connection.execute(
        select(found.c.day, *sums).group_by(found.c.day).order_by(found.c.day.desc()).limit(count)
    )
    return [Day(*(int(value or 0) for value in row)) for row in rows][::-1]


def totals(connection: Connection) -> dict[int, tuple[int, int, int, float]]:
    """Return each repository's pull requests, their commits, the recorded ones, and the time of the last change."""
    counts = func.count(), func.sum(entries.c.commits), func.sum(entries.c.recorded), func.max(entries.c.at)
    query = select(entries.c.repository_id, *counts).where(entries.c.sha == "").group_by(entries.c.repository_id)
    return {row[0]: (row[1], row[2], row[3], row[4]) for row in connection.execute(query)}


def _matches(connection: Connection, text: str) -> ColumnElement[bool]:
    """Terms hold only letters and digits, so they need no escaping."""
    terms = query_terms(text)
    if not terms:
        return literal(False)
    if connection.dialect.name == "sqlite":
        matching = words.c.words.op("MATCH")(" ".join(f'"{term}"' + "*" * more for term, more in terms.items()))
    else:
        wanted = " & ".join(f"'{term}'" + ":*" * more for term, more in terms.items())
        matching = words.c.terms.op("@@")(cast(wanted, TSQUERY))
    return entries.c.id.in_(select(words.c.rowid).where(matching))


def _as_entry(row: Any, matching: str) -> Entry:
    counts = row.commits, row.recorded, row.prompts, row.ai_ratio
    names = _names(row.agents), _names(row.models)
    return Entry(row.number, row.sha, row.at, row.title, *names, *counts, row.state, row.author, matching or None)


def _names(listed: str) -> list[str]:
    return sorted(set(filter(None, listed.split("\n"))))
