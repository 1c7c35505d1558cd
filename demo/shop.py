"""The files of an invented shop, as the sample pull request changes them."""

CHARGE_BEFORE = '''"""Take a card payment for an order."""

from shop.gateway import Declined, gateway
from shop.orders import Order


def charge(order: Order) -> str:
    """Return the gateway's reference."""
    try:
        payment = gateway.charge(order.card, order.total)
    except Declined as error:
        order.fail(error.reason)
        raise
    order.pay(payment.reference)
    return payment.reference
'''
CHARGE_RETRIED = CHARGE_BEFORE.replace(
    "Order\n\n\n", "Order\nfrom shop.payments.retry import retrying\n\n\n@retrying(tries=3)\n"
)
CHARGE_WITH_KEY = CHARGE_RETRIED.replace(
    "    try:\n",
    "    # Every try sends one key, so the card is charged once.\n    key = order.idempotency_key\n    try:\n",
).replace("order.total)", "order.total, key=key)")
CHARGE_LOGGED = (
    CHARGE_WITH_KEY.replace("from shop.gateway", "import logging\n\nfrom shop.gateway")
    .replace("\n\n\n@", "\n\nlog = logging.getLogger(__name__)\n\n\n@")
    .replace("    # Every", '    log.info("Charging order %s", order.id)\n    # Every')
)

RETRY = '''"""Try again when the gateway times out."""

import time
from functools import wraps

from shop.gateway import GatewayTimeout


def retrying(tries: int):
    def decorate(action):
        @wraps(action)
        def attempt(order, number=1):
            try:
                return action(order)
            except GatewayTimeout:
                if number == tries:
                    raise
                time.sleep(2**number)
                return attempt(order, number + 1)

        return attempt

    return decorate
'''
RETRY_QUEUED = (
    RETRY.replace("import time\n", "")
    .replace("GatewayTimeout\n\n", "GatewayTimeout\nfrom shop.jobs import queue\n\n")
    .replace("time.sleep(2**number)", "queue.later(2**number, attempt, order, number + 1)")
    .replace("return attempt(order, number + 1)", 'return "pending"')
)

TESTS = """import pytest

from shop.gateway import Declined
from shop.payments.charge import charge


def test_a_declined_card_is_tried_once(order, gateway):
    gateway.decline()
    with pytest.raises(Declined):
        charge(order)
    assert gateway.calls == 1
"""

MIGRATION = """from shop.db import add_column


def upgrade():
    add_column("orders", "idempotency_key", "uuid", default="gen_random_uuid()")
"""
