"""Every change of champion becomes one Asset event, in order, whichever task gets to it first."""

from collections.abc import Collection
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from airflow.sdk import Asset, AssetAlias

if TYPE_CHECKING:
    from holdgate.store.records.history import Event


def champion_asset(name: str) -> Asset:
    """The Asset that every change of champion updates. Schedule a deployment DAG on it."""
    # One URI that is not ASCII stops Airflow from saving any DAG of its file.
    return Asset(name=f"holdgate_{quote(name)}_champion")


def _has_arrived(event: "Event") -> bool:
    """Airflow's own record decides, because a task cannot know whether its success will be recorded."""
    from airflow.sdk.execution_time.context import InletEventsAccessors

    asset = champion_asset(event.name)
    return any((each.extra or {}).get("at") == event.at for each in InletEventsAccessors([asset])[asset])


def emit_changes(names: Collection[str], context: Any, singly: bool = False) -> bool:
    """Call this last: the events go out with the task's success. Returns whether there are any.

    With `singly`, only each model's next: of events sent together, Airflow 3.2 starts a DAG for the first alone.
    """
    from holdgate.store.outbox import Outbox

    task, instance, outbox = context["task"], context["ti"], Outbox()
    holder = f"{instance.dag_id} {instance.run_id} {instance.task_id}"
    # An Asset among the outlets gets exactly one event from a success. An alias carries none, or several.
    assets = [champion_asset(name) for name in names]
    task.outlets = [outlet for outlet in task.outlets if outlet not in assets]
    emitted: set[str] = set()
    for event in outbox.events(names):
        if _has_arrived(event):
            outbox.confirm(event)
        elif not (singly and event.name in emitted) and outbox.hold(event, holder):
            emitted.add(event.name)
            alias = AssetAlias(f"holdgate_{quote(event.name)}_changes")
            task.outlets += [alias] if alias not in task.outlets else []
            extra = event.model_dump(include={"name", "version", "run", "kind", "at"})
            context["outlet_events"][alias].add(champion_asset(event.name), extra=extra)
    return bool(emitted)
