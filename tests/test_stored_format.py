"""What a release has stored must open in every later one. Add a sample for a new format; never change an old one."""

import json
from pathlib import Path

import pytest
from alembic import command
from pydantic_core import to_jsonable_python

from agentnote_core.store import chats, commits, explanations, feedback, listing, notes, pulls
from agentnote_core.store.database import Database, alembic_config
from agentnote_core.store.work import Job, Kind


def holds(now, then):
    """Whether all that was stored is still there. A later version may add fields."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    return len(now) == len(then) and all(map(holds, now, then)) if isinstance(then, list) else now == then


@pytest.mark.parametrize(
    "sample", sorted(Path(__file__).with_name("stored").glob("*.json")), ids=lambda path: path.stem
)
def test_a_pull_request_stored_at_an_earlier_revision_opens_whole(sample, tmp_path):
    tables, database = json.loads(sample.read_text()), Database(f"sqlite:///{tmp_path}/old.db")
    with database.begin() as connection:
        command.upgrade(alembic_config(connection), sample.stem)
        for table, row in ((table, row) for table, rows in tables.items() for row in rows):
            names, marks = ", ".join(f'"{name}"' for name in row), ", ".join("?" * len(row))
            connection.exec_driver_sql(f"INSERT INTO {table} ({names}) VALUES ({marks})", tuple(row.values()))
    database.migrate()
    first = {table: rows[0] for table, rows in tables.items()}
    job, sha = Job(Kind.SYNC, first["pulls"]["repository_id"], first["pulls"]["number"]), first["commits"]["sha"]
    with database.begin() as connection:
        note, explained = (
            notes.load_notes(connection, job)[first["notes"]["id"]],
            explanations.load_explanation(connection, job),
        )
        opened = {
            ("pulls", "memory"): pulls.load_pull(connection, job).memory,
            ("reports", "report"): pulls.load_report(connection, job),
            ("feedback", "feedback"): feedback.load_feedback(connection, job),
            ("commits", "content"): commits.load_commits(connection, job)[sha],
            ("commits", "fingerprint"): commits.load_fingerprints(connection, job)[sha],
            ("chats", "answer"): chats.load_message(connection, first["chats"]["id"]).answer,
            **{("notes", name): getattr(note, name) for name in ("anchor", "comment", "placed", "reply")},
            **{("explanations", name): getattr(explained, name) for name in ("rules", "run", "supplied")},
        }
        assert listing.find_entries(connection, job.subject_id, listing.Search("backoff"), commits=False)
    for (table, column), value in opened.items():
        assert holds(to_jsonable_python(value), json.loads(first[table][column])), (table, column)
