"""A small, invented pull request with Agent Note's records."""

from tests.notes import TRAILER, note, turn

DESCRIPTION = "Card payments sometimes fail with a gateway time-out, and the customer has to start again."
CHARGE = "shop/payments/charge.py"


def code(lines, tag=""):
    return "".join(f"step_{tag}{number} = {number}\n" for number in range(lines))


def open_sample_pull(repository):
    def commit(subject, contents, *turns, **options):
        repository.commit("retries", subject + TRAILER, contents, note(*turns, **options))

    retry, tests = "shop/payments/retry.py", "tests/test_retry.py"
    migration = "shop/migrations/0007_idempotency_key.py"
    commit(
        "Retry payments that time out",
        {retry: code(96), CHARGE: code(24), tests: code(70)},
        turn(
            "Retry card payments when the gateway times out: three tries with exponential backoff. "
            "Never retry a declined card.",
            [retry, CHARGE, tests],
            "I added a RetryPolicy and wrapped charge() in it. Declines raise at once.",
        ),
        lines=(190, 190),
    )
    commit(
        "Send an idempotency key with each charge",
        {CHARGE: code(52), migration: code(22), "pyproject.toml": code(1)},
        turn(
            "Could a retry charge the customer twice?",
            response="Yes, if the first call went through. I can store an idempotency key per order and send it.",
        ),
        turn("yes, do that", [CHARGE, migration], "Orders now get a key, and each try sends the same one."),
        files=[CHARGE, migration, "pyproject.toml"],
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


def review_sample(pull):
    pull.add_thread(CHARGE, 30, "What happens if the order has no key yet?")


def push_above_the_comment(pull):
    record = note(turn("Log each charge with its order id", [CHARGE], "I added a logger."), lines=(8, 8))
    pull.repository.commit("retries", f"Log each charge{TRAILER}", {CHARGE: code(8, "log") + code(52)}, record)
