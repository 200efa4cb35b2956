"""The steps that a config calls for, in order. `holdgate run` and the DAG factory both follow this."""

from enum import StrEnum

from holdgate.config import ConfigFile
from holdgate.config.kinds import require_training


class Step(StrEnum):
    SPLIT = "split"
    TRAIN = "train"
    SCORE = "score"
    EVALUATE = "evaluate"
    VALIDATE = "validate"
    APPROVE = "approve"
    PROMOTE = "promote"


def plan(file: ConfigFile) -> list[Step]:
    if not file.config.gates_predictions:
        require_training(file.config, file.origin)
    return steps_for(file.config.gates_predictions, file.config.approval)


def steps_for(gates_predictions: bool, approval: bool) -> list[Step]:
    if gates_predictions:
        return [Step.EVALUATE, Step.VALIDATE]
    return [step for step in Step if step != Step.APPROVE or approval]
