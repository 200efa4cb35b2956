"""Step 6: make the run's model the champion."""

from typing import Any

from holdgate.errors import InputError, PromotionRefused
from holdgate.store.registry import Registry
from holdgate.store.run import Run
from holdgate.store.version import MODEL, keep_as_version, read_sealed


def needs_approval(run: Run) -> bool:
    return run.config.approval and not run.folder.read_json("score.json")["unchanged"]


def promote(run: Run, person: str | None = None, reason: str | None = None) -> dict[str, Any]:
    """Promote only on a recorded approval of this exact model file, unless a person overrides it with a reason.

    Returns `version`, and `promotion`: promoted, unchanged (it is the champion's own model) or superseded (it was
    promoted before, and has been replaced since).
    """
    registry = Registry()
    record = next(iter(registry.runs(run=run.id, name=run.name, kind="training", judged=True)), None)
    if record is None:
        raise PromotionRefused(f"run {run.id} has no verdict on a model of its own, so nothing is promoted.")
    if reason is not None and not (reason.strip() and person):
        raise InputError("an override needs a person and a reason.")
    if record["verdict"] != "approved" and not reason:
        raise PromotionRefused(f"the verdict is {record['verdict']}, so nothing is promoted: {record['reason']}")
    if not person and needs_approval(run):
        raise PromotionRefused("this model needs a person's approval, and has none.")

    judged_against = run.frozen["rivals"].get("champion", {})
    if judged_against.get("seal") == record["seal"]:
        read_sealed(run.folder, record["seal"])
        return {"version": None, "promotion": "unchanged"}
    if not any(version.run == run.id for version in registry.versions(run.name).values()):
        if not run.folder.has(MODEL):
            raise PromotionRefused(f"the model of run {run.id} is gone; `holdgate prune` removes those of old runs.")
        keep_as_version(run.folder, run.name, run.id, record["seal"])
    version = {"name": run.name, "run": run.id, "seal": record["seal"]}
    version |= {key: run.frozen[key] for key in ("fingerprint", "recipe")}
    kind = "promotion" if record["verdict"] == "approved" else "override"
    number = registry.promote(version, judged_against.get("version"), kind, person or "holdgate", reason)
    return {"version": number, "promotion": "promoted" if registry.models()[run.name] == number else "superseded"}
