"""The record formats. A new one is a module here, with its `FORMAT` added to the list."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace

from agentnote_core.provenance.formats import agent_note, entire, git_ai
from agentnote_core.provenance.joining import join_formats
from agentnote_core.provenance.model import Commit, Link, Record
from agentnote_core.provenance.reading import DamagedNoteError, Format, Repository
from agentnote_core.redaction import redact

# Where a commit has several records, the earlier format's figures and prompts count.
FORMATS = (agent_note.FORMAT, git_ai.FORMAT, entire.FORMAT)
NOTES_REFS = tuple(known.notes_ref for known in FORMATS if known.notes_ref)


def find_links(message: str) -> tuple[Link, ...]:
    return tuple(dict.fromkeys(Link(f.name, redact(found)) for f in FORMATS for found in f.find_links(message)))


def formats_in(refs: Iterable[str]) -> list[Format]:
    """Return the formats that these refs belong to."""
    refs = list(refs)
    return [f for f in FORMATS if any(ref == f.notes_ref or ref.startswith(f.other_refs) for ref in refs)]


def may_change(commits: Sequence[Commit], refs: Collection[str]) -> bool:
    """A commit with a carried record may yet get its own."""
    return any(commit.carried or used.may_change(commit) for used in formats_in(refs) for commit in commits)


def attach_records(commits: Sequence[Commit], repository: Repository) -> list[Commit]:
    """Give each commit that has none the record that the repository holds for it."""
    lacking = [commit for commit in commits if not commit.record]
    found = {known.name: known.read(lacking, repository) for known in FORMATS} if lacking else {}

    def attach(commit: Commit) -> Commit:
        read = {name: results[commit.sha] for name, results in found.items() if commit.sha in results}
        records = [replace(record, sources=(name,)) for name, record in read.items() if isinstance(record, Record)]
        damage = next((str(error) for error in read.values() if isinstance(error, DamagedNoteError)), commit.damage)
        return replace(commit, record=join_formats(records) if records else None, damage=damage) if read else commit

    return list(map(attach, commits))
