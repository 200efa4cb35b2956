"""Changes of champion, from the transaction that makes each until Airflow has it and people have been told."""

from collections.abc import Collection
from datetime import timedelta

import sqlalchemy as sa

from holdgate.store.database import Database, events, now, outbox
from holdgate.store.records.history import Event

_LEASE = timedelta(minutes=3)  # ample for a task that has returned to report its success


class Outbox:
    def __init__(self) -> None:
        self._db = Database()

    def events(self, names: Collection[str], arrived: bool = False) -> list[Event]:
        query = sa.select(events).join(outbox, outbox.c.event == events.c.id).where(outbox.c.arrived == arrived)
        return [Event(**row) for row in self._db.rows(query.order_by(events.c.id)) if row["name"] in names]

    def hold(self, event: Event, holder: str) -> bool:
        """Take the right to send it, unless it is sent, or another task is sending it or an earlier one."""
        up_to = (outbox.c.name == event.name) & (outbox.c.event <= event.id) & ~outbox.c.arrived
        with self._db.locking(event.name) as connection:
            others = sa.select(outbox).where(up_to, outbox.c.holder != holder, outbox.c.held_until > now())
            if connection.execute(others).first():
                return False
            taking = outbox.update().where(up_to, outbox.c.event == event.id)
            return bool(connection.execute(taking.values(holder=holder, held_until=now(_LEASE))).rowcount)

    def confirm(self, event: Event) -> None:
        with self._db.transaction() as connection:
            connection.execute(outbox.update().where(outbox.c.event == event.id).values(arrived=True))

    def remove(self, event: Event) -> None:
        with self._db.transaction() as connection:
            connection.execute(outbox.delete().where(outbox.c.event == event.id))
