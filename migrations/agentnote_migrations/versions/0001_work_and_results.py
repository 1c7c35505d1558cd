"""Create the tables for installations, repositories, pull requests and pending work."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "installations",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("removed_at", sa.Double),
        sa.Column("blocked_until", sa.Double, nullable=False, server_default="0"),
        sa.Column("next_write_at", sa.Double, nullable=False, server_default="0"),
        sa.Column("next_background_write_at", sa.Double, nullable=False, server_default="0"),
        sa.Column("is_suspended", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("served_at", sa.Double, nullable=False, server_default="0"),
        sa.Column("background_blocked_until", sa.Double, nullable=False, server_default="0"),
        sa.Column("headroom", sa.Double),
    )
    op.create_table(
        "writes",
        sa.Column("installation_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("at", sa.Double, primary_key=True),
    )
    op.create_table(
        "repositories",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("installation_id", sa.BigInteger, nullable=False),
        sa.Column("full_name", sa.Text, nullable=False),
        sa.Column("removed_at", sa.Double),
        sa.Column("has_notes", sa.Boolean),
        sa.Column("scanned_until", sa.Double),
        sa.Column("scan_etag", sa.Text),
        sa.Column("pushed_at", sa.Text),
        sa.Column("config_id", sa.Text),
        sa.Column("history_at", sa.Double),
        sa.Column("comments_etag", sa.Text),
        sa.Column("comments_until", sa.Double),
        sa.Column("is_private", sa.Boolean, nullable=False, server_default=sa.true()),
    )
    op.create_table(
        "pulls",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("hinted_head", sa.Text, nullable=False),
        sa.Column("hinted_base", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("dormant", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("synced_at", sa.Double),
        sa.Column("synced_head", sa.Text),
        sa.Column("is_open", sa.Boolean),
        sa.Column("status", sa.Text),
        sa.Column("coverage", sa.Text),
        sa.Column("watch", sa.Text),
        sa.Column("heads", sa.Text),
        sa.Column("head_seen_at", sa.Double),
        sa.Column("waiting_since", sa.Double),
        sa.Column("missing", sa.Text),
        sa.Column("memory", sa.Text),
        sa.Column("title", sa.Text),
        sa.Column("author", sa.Text),
        sa.Column("state", sa.Text),
        sa.Column("branch", sa.Text),
        sa.Column("head_repository", sa.Text),
        sa.Column("from_fork", sa.Boolean),
        sa.Column("hides_prompts", sa.Boolean),
        sa.Column("thread_state", sa.Text),
        sa.Column("updated_at", sa.Double),
    )
    op.create_table(
        "reports",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("report", sa.Text, nullable=False),
    )
    op.create_table(
        "commits",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("sha", sa.Text, primary_key=True),
        sa.Column("role", sa.Text, nullable=False),
        sa.Column("digest", sa.Text, nullable=False),
        sa.Column("fingerprint", sa.Text),
        sa.Column("content", sa.Text, nullable=False),
    )
    op.create_index("commits_sha", "commits", ["repository_id", "sha"])
    op.create_table(
        "feedback",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("feedback", sa.Text, nullable=False),
    )
    op.create_table(
        "marks",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("mark", sa.Text, primary_key=True),
        sa.Column("at", sa.Double, nullable=False),
    )
    op.create_table(
        "entries",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("sha", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("title", sa.Text, nullable=False),
        sa.Column("agents", sa.Text, nullable=False),
        sa.Column("models", sa.Text, nullable=False),
        sa.Column("commits", sa.Integer, nullable=False),
        sa.Column("recorded", sa.Integer, nullable=False),
        sa.Column("prompts", sa.Integer, nullable=False),
        sa.Column("ai_ratio", sa.Integer),
    )
    op.create_index("entries_pull", "entries", ["repository_id", "number"])
    op.create_table(
        "notes",
        sa.Column("id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("anchor", sa.Text, nullable=False),
        sa.Column("comment", sa.Text, nullable=False),
        sa.Column("placed", sa.Text, nullable=False),
        sa.Column("placed_at", sa.Text, nullable=False),
        sa.Column("reply", sa.Text),
        sa.Column("resolved_at", sa.Double),
    )
    op.create_index("notes_pull", "notes", ["repository_id", "number"])
    op.create_table(
        "sessions",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("tokens", sa.Text, nullable=False),
        sa.Column("ends_at", sa.Double, nullable=False),
        sa.Column("refreshing_at", sa.Double, nullable=False, server_default="0"),
    )
    op.create_table(
        "timings",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("within", sa.Double, primary_key=True),
        sa.Column("runs", sa.BigInteger, nullable=False),
        sa.Column("failures", sa.BigInteger, nullable=False),
        sa.Column("seconds", sa.Double, nullable=False),
    )
    op.create_table(
        "explanations",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("rules", sa.Text),
        sa.Column("wanted", sa.Text),
        sa.Column("allowed_head", sa.Text),
        sa.Column("refreshed_at", sa.Double),
        sa.Column("run", sa.Text),
        sa.Column("supplied", sa.Text),
    )
    op.create_table(
        "cached_notes",
        sa.Column("repository_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("key", sa.Text, primary_key=True),
        sa.Column("made_at", sa.Double, nullable=False),
        sa.Column("used_at", sa.Double, nullable=False),
        sa.Column("note", sa.Text, nullable=False),
    )
    op.create_table(
        "chats",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("login", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("head", sa.Text, nullable=False),
        sa.Column("asked_at", sa.Double, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("problem", sa.Text),
        sa.Column("question", sa.Text, nullable=False),
        sa.Column("answer", sa.Text),
    )
    op.create_index("chats_pull", "chats", ["repository_id", "number"])
    op.create_table(
        "model_calls",
        sa.Column("id", sa.Text, primary_key=True),
        sa.Column("installation_id", sa.BigInteger, nullable=False),
        sa.Column("repository_id", sa.BigInteger, nullable=False),
        sa.Column("number", sa.Integer, nullable=False),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("at", sa.Double, nullable=False),
        sa.Column("charged", sa.BigInteger, nullable=False),
        sa.Column("input", sa.BigInteger),
        sa.Column("output", sa.BigInteger),
        sa.Column("cache_read", sa.BigInteger),
        sa.Column("cache_write", sa.BigInteger),
    )
    op.create_index("model_calls_day", "model_calls", ["installation_id", "at"])
    op.create_index("model_calls_pull", "model_calls", ["repository_id", "number"])
    op.create_table(
        "work",
        sa.Column("kind", sa.Text, primary_key=True),
        sa.Column("subject_id", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("due_at", sa.Double),
        sa.Column("priority", sa.Integer, nullable=False),
        sa.Column("wants_write", sa.Boolean, nullable=False, server_default=sa.false()),
        sa.Column("generation", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("lease_until", sa.Double),
        sa.Column("failures", sa.Integer, nullable=False, server_default="0"),
        sa.Column("error", sa.Text),
        sa.Column("delivery", sa.Text),
    )
    op.create_index("work_due_at", "work", ["due_at"])
    op.create_index("work_lease_until", "work", ["lease_until"])
    if op.get_bind().dialect.name == "sqlite":
        op.execute("CREATE VIRTUAL TABLE words USING fts5(terms, tokenize = 'ascii', detail = none)")
    else:
        op.execute("CREATE TABLE words (rowid bigint PRIMARY KEY, terms tsvector NOT NULL)")
        op.execute("CREATE INDEX words_terms ON words USING gin (terms)")
