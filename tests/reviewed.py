"""A recorded pull request to review, whose files have lines that can be told apart."""

from tests.notes import PROMPT, TRAILER, note, turn

PATH = "src/pay.py"


def numbered(count, word="step"):
    return "".join(f"{word}_{number} = {number}\n" for number in range(1, count + 1))


CODE = numbered(12)


def open_reviewed(repository, content=CODE, base=None, body="My words.", recorded=True):
    if base is not None:
        repository.commit("main", "Base", {PATH: base})
    record = note(turn(PROMPT, [PATH])) if recorded else None
    repository.commit("feature", f"Retry payments{TRAILER if recorded else ''}", {PATH: content}, record)
    return repository.open_pull("feature", body)


def change(pull, files, message="Change", record=None):
    """Push new content for the reviewed file, or for several files."""
    return pull.repository.commit(pull.branch, message, files if isinstance(files, dict) else {PATH: files}, record)


def places(followup):
    return [(thread["path"], thread["side"], thread["start_line"], thread["line"]) for thread in followup["threads"]]


def bodies(followup):
    kinds = ("threads", "outdated", "reviews", "conversation")
    return [comment["body"] for kind in kinds for item in followup[kind] for comment in item["comments"]]
