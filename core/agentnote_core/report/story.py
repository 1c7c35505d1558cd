"""What the views of a report have in common, worked out once."""

from dataclasses import dataclass

from agentnote_core.report.model import Report
from agentnote_core.report.requests import Turn, rank_requests, trace_turns
from agentnote_core.report.weights import Weights, weigh


@dataclass(frozen=True)
class Story:
    report: Report
    weights: Weights
    turns: list[Turn]
    """In the order they happened."""
    requests: list[Turn]
    """The turns behind the change, the weightiest first."""
    ai_files: list[str]
    """The largest first."""


def tell_story(report: Report) -> Story:
    weights = weigh(report)
    turns = trace_turns(report, weights)
    ai_files = {file.path for record in report.records for file in record.files if file.by_ai}
    return Story(report, weights, turns, rank_requests(turns), weights.ranked(ai_files))
