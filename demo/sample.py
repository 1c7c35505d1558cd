"""A small, invented pull request with Agent Note's records."""

import random
import time

from demo import shop
from tests.notes import TRAILER, note, turn

DESCRIPTION = "Card payments sometimes fail with a gateway time-out, and the customer has to start again."
CHARGE = "shop/payments/charge.py"
_PAST = [
    ("Add discount coupons", "Let a customer enter one coupon at checkout"),
    ("Email order receipts", "Send a receipt once the payment has settled"),
    ("Reserve stock in carts", "Hold stock for 15 minutes after it goes in a cart"),
    ("Round Japanese taxes", "消費税は明細ごとではなく、合計で一度だけ切り捨てて"),
    ("Validate postal addresses", "Reject addresses that the carrier cannot deliver to"),
    ("Allow partial refunds", "Refund single items, and never more than was paid"),
    ("Export monthly invoices", "Give accounting one CSV for each month"),
    ("Track parcel shipments", "Show the carrier's tracking link on the order page"),
    ("Speed up product search", "Search takes two seconds. Find out why and fix it"),
    ("Expire idle sessions", "Sign people out after 30 idle minutes, but keep their cart"),
]


def open_sample_pull(repository):
    def commit(subject, contents, *turns, **options):
        repository.commit("retries", subject + TRAILER, contents, note(*turns, **options))

    repository.commit("main", "Take card payments", {CHARGE: shop.CHARGE_BEFORE})
    retry, tests = "shop/payments/retry.py", "tests/test_retry.py"
    migration = "shop/migrations/0007_idempotency_key.py"
    commit(
        "Retry payments that time out",
        {retry: shop.RETRY, CHARGE: shop.CHARGE_RETRIED, tests: shop.TESTS},
        turn(
            "Retry card payments when the gateway times out: three tries with exponential backoff. "
            "Never retry a declined card.",
            [retry, CHARGE, tests],
            "I added a RetryPolicy and wrapped charge() in it. Declines raise at once.",
        ),
        lines=(36, 36),
    )
    commit(
        "Send an idempotency key with each charge",
        {
            CHARGE: shop.CHARGE_WITH_KEY,
            migration: shop.MIGRATION,
            "pyproject.toml": 'dependencies = ["gateway-sdk>=4"]\n',
        },
        turn(
            "Could a retry charge the customer twice?",
            response="Yes, if the first call went through. I can store an idempotency key per order and send it.",
        ),
        turn("yes, do that", [CHARGE, migration], "Orders now get a key, and each try sends the same one."),
        files=[CHARGE, migration, "pyproject.toml"],
        lines=(9, 9),
    )
    commit(
        "Queue retries",
        {retry: shop.RETRY_QUEUED},
        turn(
            "Don't sleep in the request. Put the retry on the job queue instead. "
            "Test it against redis://worker:correct-horse-9@cache.internal",
            [retry],
            "Retries are now queued jobs, and the request returns a pending status.",
        ),
        lines=(2, 3),
    )
    repository.commit("retries", "Mention retries in the changelog", {"CHANGELOG.md": "Payments are retried.\n"})
    return repository.open_pull("retries", DESCRIPTION, number=1)


def review_sample(pull):
    pull.add_thread(CHARGE, 12, "What happens if the order has no key yet?")


def push_above_the_comment(pull):
    record = note(turn("Log each charge with its order id", [CHARGE], "I added a logger."), lines=(5, 5))
    pull.repository.commit("retries", f"Log each charge{TRAILER}", {CHARGE: shop.CHARGE_LOGGED}, record)


def add_history(repository):
    """Ten weeks of merged pull requests."""
    rng = random.Random(3)
    for place, (subject, prompt) in enumerate(_PAST):
        repository.epoch = int(time.time()) - (len(_PAST) - place) * 7 * 86_400
        branch, path = f"work-{place}", f"shop/{subject.split()[-1]}.py"
        agent, model = rng.choice([("claude", "claude-sonnet-4-6"), ("codex", "gpt-5.4")])
        record = note(
            turn(prompt, [path], "Done, with a test."), lines=(rng.randint(9, 20), 20), agent=agent, model=model
        )
        repository.commit(branch, subject + TRAILER, {path: f"# {subject}\n"}, record)
        for number in range(rng.randint(0, 2) * (place < 7)):
            repository.commit(branch, "Fix a typo", {path: f"# {subject}{'.' * (number + 1)}\n"})
        pull = repository.open_pull(branch, number=place + 2)
        pull.title, pull.state, pull.updated = subject, "MERGED", repository.epoch
    repository.epoch = int(time.time()) - 7200
