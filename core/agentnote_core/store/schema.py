"""The tables. Times are seconds since the epoch."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Index, Integer, MetaData, Table, Text, false, true

metadata = MetaData()

installations = Table(
    "installations",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("removed_at", Double),
    Column("blocked_until", Double, nullable=False, server_default="0"),
    Column("next_write_at", Double, nullable=False, server_default="0"),
    Column("next_background_write_at", Double, nullable=False, server_default="0"),
    Column("is_suspended", Boolean, nullable=False, server_default=false()),
    Column("served_at", Double, nullable=False, server_default="0"),
    Column("background_blocked_until", Double, nullable=False, server_default="0"),
    Column("headroom", Double),
)

writes = Table(
    "writes",
    metadata,
    Column("installation_id", BigInteger, primary_key=True, autoincrement=False),
    Column("at", Double, primary_key=True),
)

repositories = Table(
    "repositories",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("installation_id", BigInteger, nullable=False),
    Column("full_name", Text, nullable=False),
    Column("removed_at", Double),
    Column("has_notes", Boolean),
    Column("scanned_until", Double),
    Column("scan_etag", Text),
    Column("pushed_at", Text),
    Column("config_id", Text),
    Column("history_at", Double),
    Column("comments_etag", Text),
    Column("comments_until", Double),
    Column("is_private", Boolean, nullable=False, server_default=true()),
)

pulls = Table(
    "pulls",
    metadata,
    Column("repository_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("hinted_head", Text, nullable=False),
    Column("hinted_base", Text, nullable=False),
    Column("fingerprint", Text, nullable=False),
    Column("dormant", Boolean, nullable=False, server_default=false()),
    Column("synced_at", Double),
    Column("synced_head", Text),
    Column("is_open", Boolean),
    Column("status", Text),
    Column("coverage", Text),
    Column("watch", Text),
    Column("heads", Text),
    Column("head_seen_at", Double),
    Column("waiting_since", Double),
    Column("missing", Text),
    Column("memory", Text),
    Column("title", Text),
    Column("author", Text),
    Column("state", Text),
    Column("branch", Text),
    Column("head_repository", Text),
    Column("from_fork", Boolean),
    Column("hides_prompts", Boolean),
    Column("thread_state", Text),
    Column("updated_at", Double),
)

# Apart from `pulls`, because SQLite rewrites a whole row for any change to it, and a report can be megabytes.
reports = Table(
    "reports",
    metadata,
    Column("repository_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("report", Text, nullable=False),
)

# Each commit that a pull request has or had, and each that its merge made. `role` says which.
commits = Table(
    "commits",
    metadata,
    Column("repository_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("sha", Text, primary_key=True),
    Column("role", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("fingerprint", Text),
    Column("content", Text, nullable=False),
    Index("commits_sha", "repository_id", "sha"),
)

feedback = Table(
    "feedback",
    metadata,
    Column("repository_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("feedback", Text, nullable=False),
)

marks = Table(
    "marks",
    metadata,
    Column("repository_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("mark", Text, primary_key=True),
    Column("at", Double, nullable=False),
)

# What lists show of each commit, and with an empty `sha` of each pull request. The migration adds `words`, their
# full-text index, which differs between the databases.
entries = Table(
    "entries",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("repository_id", BigInteger, nullable=False),
    Column("number", Integer, nullable=False),
    Column("sha", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("title", Text, nullable=False),
    Column("agents", Text, nullable=False),
    Column("models", Text, nullable=False),
    Column("commits", Integer, nullable=False),
    Column("recorded", Integer, nullable=False),
    Column("prompts", Integer, nullable=False),
    Column("ai_ratio", Integer),
    Index("entries_pull", "repository_id", "number"),
)

notes = Table(
    "notes",
    metadata,
    Column("id", BigInteger, primary_key=True, autoincrement=False),
    Column("repository_id", BigInteger, nullable=False),
    Column("number", Integer, nullable=False),
    Column("anchor", Text, nullable=False),
    Column("comment", Text, nullable=False),
    Column("placed", Text, nullable=False),
    Column("placed_at", Text, nullable=False),
    Column("reply", Text),
    Column("resolved_at", Double),
    Index("notes_pull", "repository_id", "number"),
)

sessions = Table(
    "sessions",
    metadata,
    Column("id", Text, primary_key=True),
    Column("login", Text, nullable=False),
    Column("tokens", Text, nullable=False),
    Column("ends_at", Double, nullable=False),
    Column("refreshing_at", Double, nullable=False, server_default="0"),
)

# A histogram of how long jobs took. It is in SQL so that every process adds to the same one.
timings = Table(
    "timings",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("within", Double, primary_key=True),
    Column("runs", BigInteger, nullable=False),
    Column("failures", BigInteger, nullable=False),
    Column("seconds", Double, nullable=False),
)

explanations = Table(
    "explanations",
    metadata,
    Column("repository_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("rules", Text),
    Column("wanted", Text),
    Column("allowed_head", Text),
    Column("refreshed_at", Double),
    Column("run", Text),
    Column("supplied", Text),
)

cached_notes = Table(
    "cached_notes",
    metadata,
    Column("repository_id", BigInteger, primary_key=True, autoincrement=False),
    Column("key", Text, primary_key=True),
    Column("made_at", Double, nullable=False),
    Column("used_at", Double, nullable=False),
    Column("note", Text, nullable=False),
)

chats = Table(
    "chats",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("repository_id", BigInteger, nullable=False),
    Column("number", Integer, nullable=False),
    Column("login", Text, nullable=False),
    Column("path", Text, nullable=False),
    Column("head", Text, nullable=False),
    Column("asked_at", Double, nullable=False),
    Column("state", Text, nullable=False),
    Column("problem", Text),
    Column("question", Text, nullable=False),
    Column("answer", Text),
    Index("chats_pull", "repository_id", "number"),
)

# `charged` counts towards the daily cap. It is an estimate until, and unless, the provider reports the tokens.
model_calls = Table(
    "model_calls",
    metadata,
    Column("id", Text, primary_key=True),
    Column("installation_id", BigInteger, nullable=False),
    Column("repository_id", BigInteger, nullable=False),
    Column("number", Integer, nullable=False),
    Column("purpose", Text, nullable=False),
    Column("at", Double, nullable=False),
    Column("charged", BigInteger, nullable=False),
    Column("input", BigInteger),
    Column("output", BigInteger),
    Column("cache_read", BigInteger),
    Column("cache_write", BigInteger),
    Index("model_calls_day", "installation_id", "at"),
    Index("model_calls_pull", "repository_id", "number"),
)

work = Table(
    "work",
    metadata,
    Column("kind", Text, primary_key=True),
    Column("subject_id", BigInteger, primary_key=True, autoincrement=False),
    Column("number", Integer, primary_key=True, autoincrement=False),
    Column("due_at", Double),
    Column("priority", Integer, nullable=False),
    Column("wants_write", Boolean, nullable=False, server_default=false()),
    Column("generation", BigInteger, nullable=False, server_default="0"),
    Column("lease_until", Double),
    Column("failures", Integer, nullable=False, server_default="0"),
    Column("error", Text),
    Column("delivery", Text),
    Index("work_due_at", "due_at"),
    Index("work_lease_until", "lease_until"),
)
