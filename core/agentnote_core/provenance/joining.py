"""Make one record of several: those of commits that became one, or those of one commit in several formats."""

from collections.abc import Sequence
from dataclasses import replace

from agentnote_core.provenance.model import Agent, Record, RecordedFile
from agentnote_core.provenance.totals import combine, is_measured


def join_commits(records: Sequence[Record]) -> Record:
    if len(records) == 1:
        return records[0]
    files: dict[str, RecordedFile] = {}
    for file in (file for record in records for file in record.files):
        earlier = files.get(file.path, file)
        files[file.path] = RecordedFile(
            file.path,
            earlier.by_ai or file.by_ai,
            earlier.generated or file.generated,
            earlier.ai_ratio_excluded or file.ai_ratio_excluded,
        )
    return Record(
        session_id=records[0].session_id,
        agents=_agents(records),
        files=tuple(files.values()),
        interactions=tuple(interaction for record in records for interaction in record.interactions),
        attribution=combine(records),
        sources=_sources(records),
        rest_is_human=all(record.rest_is_human for record in records),
        ongoing=records[0].ongoing,
    )


def join_formats(records: Sequence[Record]) -> Record:
    """Count the commit once: the figures come from the first record that has any, and so do the prompts."""
    if len(records) == 1:
        return records[0]
    counted = next((record for record in records if is_measured(record.attribution)), records[0])
    told = next((record for record in records if record.interactions), records[0])
    claims = {file.path: file.claims for record in records for file in record.files if file.claims}
    return replace(
        counted,
        agents=_agents(records),
        files=tuple(replace(file, claims=claims.get(file.path, ())) for file in counted.files),
        interactions=told.interactions,
        sources=_sources(records),
    )


def _agents(records: Sequence[Record]) -> tuple[Agent, ...]:
    return tuple(dict.fromkeys(agent for record in records for agent in record.agents))


def _sources(records: Sequence[Record]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(source for record in records for source in record.sources))
