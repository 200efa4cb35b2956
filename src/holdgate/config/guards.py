"""The guards: checks that are on by default, whatever the rules say."""

from typing import NamedTuple


class Guard(NamedTuple):
    name: str  # gate/guards/NAME.py makes its claim
    holds_when: str
    waivable: bool = True


GUARDS = [
    Guard("overlap", "neither model trained on a row it is judged on"),
    Guard("leak", "no column gives the label away"),
    Guard("no_skill", "balanced accuracy is above chance"),
    Guard("regression", "no proven drop of over 0.01"),
    Guard("withdrawn", "this is not a model that was rolled back", waivable=False),
]
