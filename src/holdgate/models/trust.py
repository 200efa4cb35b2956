"""Which code a config lets its model load."""

from collections.abc import Sequence

from holdgate.config.schema import ModelSpec


def trusted_by(spec: ModelSpec) -> list[str]:
    """Naming an estimator or a build function trusts its package's classes: its code runs anyway."""
    return sorted({"sklearn.*", *(f"{module.partition('.')[0]}.*" for module in _maker(spec)), *spec.trust})


def modules_named_by(spec: ModelSpec) -> list[str]:
    return [*_maker(spec), *modules_in(spec.trust)]


def modules_in(names: Sequence[str]) -> list[str]:
    """Of 'module.Class' or 'package.*'."""
    return [name.rpartition(".")[0] for name in names]


def _maker(spec: ModelSpec) -> list[str]:
    return modules_in([name.replace(":", ".") for name in (spec.estimator, spec.build) if name])
