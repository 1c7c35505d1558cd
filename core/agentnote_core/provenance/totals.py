"""Combine the attribution of several records, by Agent Note's rules."""

from collections.abc import Sequence

from agentnote_core.provenance.model import Attribution, Lines, Record, RecordedFile

UNKNOWN = Attribution(0, "none")


def combine(records: Sequence[Record]) -> Attribution:
    """Count lines where every record does, files where every record does, and otherwise weigh ratios by files."""
    measured = [record for record in records if is_measured(record.attribution)]
    methods = {record.attribution.method for record in measured}
    if not measured:
        return UNKNOWN
    if methods == {"line"}:
        counts = [record.attribution.lines for record in measured if record.attribution.lines]
        return by_lines(sum(counts[1:], counts[0]))
    files = [file for record in measured for file in record.eligible_files]
    if methods == {"file"}:
        return by_files(files)
    weighted = sum(record.attribution.ai_ratio * len(record.eligible_files) for record in measured)
    return Attribution(_divide(weighted, len(files)), "mixed")


def by_lines(lines: Lines) -> Attribution:
    return Attribution(_divide(100 * lines.ai_added, lines.total_added), "line", lines)


def by_files(files: Sequence[RecordedFile]) -> Attribution:
    return Attribution(_divide(100 * sum(file.by_ai for file in files), len(files)), "file")


def is_measured(attribution: Attribution) -> bool:
    if attribution.method == "line":
        return attribution.lines is not None and attribution.lines.total_added > 0
    return attribution.method != "none"


def _divide(dividend: int, divisor: int) -> int:
    """Round halves up, as JavaScript does."""
    return (2 * dividend + divisor) // (2 * divisor) if divisor else 0
