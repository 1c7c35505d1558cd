"""What a release has stored must open in every later one. Add a sample for a new format; never change an old one."""

import json
from pathlib import Path

import pytest
from alembic import command

from agentnote_core.report.json_view import report_json
from agentnote_core.store import pulls
from agentnote_core.store.database import Database, alembic_config
from agentnote_core.store.work import Job, Kind


@pytest.mark.parametrize(
    "sample", sorted(Path(__file__).with_name("stored").glob("*.json")), ids=lambda path: path.stem
)
def test_a_pull_request_stored_at_an_earlier_revision_opens_whole(sample, tmp_path):
    rows, database = json.loads(sample.read_text()), Database(f"sqlite:///{tmp_path}/old.db")
    with database.begin() as connection:
        command.upgrade(alembic_config(connection), sample.stem)
        for table, row in rows.items():
            values = tuple(json.dumps(value) if isinstance(value, dict) else value for value in row.values())
            marks = ", ".join("?" * len(row))
            connection.exec_driver_sql(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", values)
    database.migrate()
    row = rows["pulls"]
    job = Job(Kind.SYNC, row["repository_id"], row["number"])
    with database.begin() as connection:
        memory, report = pulls.load_pull(connection, job).memory, report_json(pulls.load_report(connection, job))
    assert (memory.written, len(memory.checks)) == (row["memory"]["written"], 1)
    assert (report["overall_ai_ratio"], report["model"], report["total_files"]) == (100, "claude-sonnet-4-6", 1)
    assert report["commits"][0]["interactions"][0]["response"] == "I added a retry loop."
