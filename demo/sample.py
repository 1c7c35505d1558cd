"""A small, invented pull request with Agent Note's records."""

from tests.notes import TRAILER, note, turn

DESCRIPTION = "Card payments sometimes fail with a gateway time-out, and the customer has to start again."


def code(lines, tag=""):
    return "".join(f"step_{tag}{number} = {number}\n" for number in range(lines))


def open_sample_pull(repository):
    def commit(subject, contents, *turns, **options):
        repository.commit("retries", subject + TRAILER, contents, note(*turns, **options))

    retry, charge, tests = "shop/payments/retry.py", "shop/payments/charge.py", "tests/test_retry.py"
    migration = "shop/migrations/0007_idempotency_key.py"
    commit(
        "Retry payments that time out",
        {retry: code(96), charge: code(24), tests: code(70)},
        turn(
            "Retry card payments when the gateway times out: three tries with exponential backoff. "
            "Never retry a declined card.",
            [retry, charge, tests],
            "I added a RetryPolicy and wrapped charge() in it. Declines raise at once.",
        ),
        lines=(190, 190),
    )
    commit(
        "Send an idempotency key with each charge",
        {charge: code(52), migration: code(22), "pyproject.toml": code(1)},
        turn(
            "Could a retry charge the customer twice?",
            response="Yes, if the first call went through. I can store an idempotency key per order and send it.",
        ),
        turn("yes, do that", [charge, migration], "Orders now get a key, and each try sends the same one."),
        files=[charge, migration, "pyproject.toml"],
        lines=(51, 51),
    )
    commit(
        "Queue retries",
        {retry: code(70) + code(30, "queued")},
        turn(
            "Don't sleep in the request. Put the retry on the job queue instead. "
            "Test it against redis://worker:correct-horse-9@cache.internal",
            [retry],
            "Retries are now queued jobs, and the request returns a pending status.",
        ),
        lines=(22, 30),
    )
    repository.commit("retries", "Mention retries in the changelog", {"CHANGELOG.md": "Payments are retried.\n"})
    return repository.open_pull("retries", DESCRIPTION)
