"""The guards: checks that are on by default, whatever the rules say."""

from typing import NamedTuple


class Guard(NamedTuple):
    name: str  # gate/guards/NAME.py makes its claim
    holds_when: str
    waivable: bool = True


GUARDS = [
    Guard("damage", "nothing that matters has broken in the data"),
    Guard("overlap", "neither model trained on a row it is judged on"),
    Guard("leak", "no column gives the label away"),
    Guard("no_skill", "the model beats chance"),
    Guard("regression", "no proven drop of over 0.01"),
    Guard("retry", "this is more than a lucky seed"),
    Guard("withdrawn", "this is not a model that was rolled back", waivable=False),
]
