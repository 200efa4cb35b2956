"""The log of attempts to deliver a model's alerts."""

import sqlalchemy as sa

from holdgate.store.database import Database, alerts, now
from holdgate.store.records.history import Alert, Delivery


class Deliveries:
    def __init__(self, name: str) -> None:
        self._db, self._name = Database(), name

    def of_topic(self, topic: str) -> list[Delivery]:
        return self._where(alerts.c.topic == topic)

    def outstanding(self) -> list[list[Delivery]]:
        """For each target that has yet to hear the latest state of a topic, the attempts that failed."""
        troubled = sa.select(alerts.c.topic).where(alerts.c.name == self._name, ~alerts.c.delivered)
        latest: dict[str, str] = {}
        failed: dict[tuple[str, str], list[Delivery]] = {}
        for attempt in self._where(alerts.c.topic.in_(troubled)):
            latest[attempt.topic] = attempt.state
            earlier = failed.pop((attempt.topic, attempt.target), [])
            if not attempt.delivered:
                failed[attempt.topic, attempt.target] = [*(a for a in earlier if a.state == attempt.state), attempt]
        return [attempts for (topic, _), attempts in failed.items() if attempts[-1].state == latest[topic]]

    def record(self, alert: Alert, target: str, delivered: bool) -> None:
        about = {"name": self._name, "topic": alert.topic, "state": alert.state, "target": target}
        kept = None if delivered else alert.to_dict()
        with self._db.transaction() as connection:
            connection.execute(alerts.insert().values(at=now(), delivered=delivered, alert=kept, **about))

    def _where(self, condition: sa.ColumnElement[bool]) -> list[Delivery]:
        query = sa.select(alerts).where(alerts.c.name == self._name, condition).order_by(alerts.c.id)
        return [Delivery(**row) for row in self._db.rows(query)]


def names_with_failures() -> set[str]:
    return {row["name"] for row in Database().rows(sa.select(alerts.c.name).where(~alerts.c.delivered).distinct())}
