"""Keep each installation within GitHub's limits on requests and writes."""

from sqlalchemy import Connection, delete, insert, select, update

from agentnote_core.store.schema import installations, writes
from agentnote_core.store.work import Priority

WRITE_SPACING = 1.0
# GitHub allows 500 an hour. A backlog leaves some of them for live work.
WRITES_AN_HOUR = {Priority.LIVE: 500, Priority.BACKGROUND: 400}
RESERVED_SHARE = 0.25

_GATES = {Priority.LIVE: installations.c.next_write_at, Priority.BACKGROUND: installations.c.next_background_write_at}
_HOUR = 3600


def may_write(connection: Connection, installation_id: int, priority: Priority, now: float) -> bool:
    gate = connection.scalar(select(_GATES[priority]).where(installations.c.id == installation_id))
    return gate is not None and gate <= now


def take_write(connection: Connection, installation_id: int, priority: Priority, now: float) -> bool:
    """Count a write that is about to be made, unless it is too soon for one."""
    this = update(installations).where(installations.c.id == installation_id)
    if not connection.execute(this.where(_GATES[priority] <= now).values(next_write_at=now + WRITE_SPACING)).rowcount:
        return False
    ours = writes.c.installation_id == installation_id
    connection.execute(delete(writes).where(ours, writes.c.at <= now - _HOUR))
    connection.execute(insert(writes).values(installation_id=installation_id, at=now))
    times = connection.scalars(select(writes.c.at).where(ours).order_by(writes.c.at.desc())).all()
    opens = {
        _GATES[level].name: max(now + WRITE_SPACING, times[most - 1] + _HOUR if len(times) >= most else 0)
        for level, most in WRITES_AN_HOUR.items()
    }
    connection.execute(this.values(opens))
    return True


def block(connection: Connection, installation_id: int, until: float) -> None:
    """Hold back all of an installation's work."""
    connection.execute(update(installations).where(installations.c.id == installation_id).values(blocked_until=until))


def note_turn(connection: Connection, installation_id: int, now: float) -> None:
    connection.execute(update(installations).where(installations.c.id == installation_id).values(served_at=now))


def note_headroom(connection: Connection, installation_id: int, share: float, resets_at: float) -> None:
    """Keep the last of the hour's requests for live work."""
    values = {"headroom": share, "background_blocked_until": resets_at if share < RESERVED_SHARE else 0}
    connection.execute(update(installations).where(installations.c.id == installation_id).values(values))
