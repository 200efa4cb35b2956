"""A config either trains a model, or gates predictions made elsewhere. Some keys suit only the first."""

from functools import reduce

from holdgate.config.schema import Config
from holdgate.errors import InputError

_FOR_TRAINING = (
    "model",
    "approval",
    "learning_curve",
    "monitor",
    "mlflow",
    "alerts.promotions",
    "data.ignore",
    "data.types",
    "data.label_delay",
    "split.holdout",
    "split.seed",
    "split.time",
)


def refuse_keys_that_do_not_apply(config: Config, origin: str) -> None:
    if not config.gates_predictions:
        return
    defaults = Config.model_construct()
    if given := [key for key in _FOR_TRAINING if _value(config, key) != _value(defaults, key)]:
        raise InputError(
            f"{origin}: a config with predictions trains and promotes nothing, so it would ignore {', '.join(given)}. "
            f"Remove {'them' if len(given) > 1 else 'that'}, or remove predictions to train a model."
        )


def refuse_predictions(config: Config, origin: str) -> None:
    if config.gates_predictions:
        raise InputError(f"{origin}: this config gates predictions made elsewhere, so it has no model of its own.")


def require_training(config: Config, origin: str) -> None:
    refuse_predictions(config, origin)
    if not config.data.label or not (config.data.path or config.data.query):
        raise InputError(f"{origin}: training needs data.label, and data.path or data.query.")


def _value(config: Config, key: str) -> object:
    return reduce(getattr, key.split("."), config)
