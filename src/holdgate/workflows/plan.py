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
    if file.config.gates_predictions:
        return [Step.EVALUATE, Step.VALIDATE]
    require_training(file.config, file.origin)
    return [step for step in Step if step != Step.APPROVE or file.config.approval]
