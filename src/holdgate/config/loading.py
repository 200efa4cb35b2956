"""Read a config file, and word its faults for the person who typed it."""

import re
import typing
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from holdgate.config.kinds import refuse_keys_that_do_not_apply
from holdgate.config.overrides import Document, Overrides
from holdgate.config.schedules import refuse_bad_schedules
from holdgate.config.schema import Config, Job
from holdgate.errors import ConfigError, suggest

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
MAX_DEPTH = 100
_FORMS = {
    "name": "up to 100 letters, digits, dots, dashes and underscores",
    "url_env": "the name of an environment variable, not its value",
    "estimator": "a dotted class name, such as sklearn.svm.SVC",
    "build": "module:function, such as pipelines:build",
}
AnyJob = TypeVar("AnyJob", bound=Job)


@dataclass(frozen=True)
class ConfigFile:
    config: Config
    folder: Path  # relative paths start here
    origin: str


def load_config(path: str | Path, overrides: Overrides | None = None) -> ConfigFile:
    path = Path(path)
    document = {"name": name_from(path)} | read_yaml(path)
    config = parse_config(Config, document, str(path), overrides)
    # Options may lend the rules of a config that trains to a table of predictions.
    if "predictions" in document:
        refuse_keys_that_do_not_apply(config, str(path))
    refuse_bad_schedules(config, str(path))
    return ConfigFile(config, path.absolute().parent, str(path))


def name_from(path: Path) -> str:
    return re.sub(r"[^\w.-]", "_", path.stem).lstrip(".-")[:100]


def parse_config(
    kind: type[AnyJob], document: Document, origin: str = "", overrides: Overrides | None = None
) -> AnyJob:
    try:
        return kind.model_validate(overrides.apply(document) if overrides else document)
    except ValidationError as error:
        # Where a value may take two forms, an unknown key says more than "should be a string".
        faults = sorted(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        lines = dict.fromkeys(_word(kind, fault) for fault in faults[:10])
        raise ConfigError("\n".join(f"{origin}: {line}" if origin else line for line in lines)) from None


def read_yaml(path: Path) -> Document:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ConfigError(f"{path}: a config may be {MAX_BYTES:,} bytes at most. Is this a data file?")
        raw = path.read_bytes()
        if re.search(rb"(?:[\[{-]\s*){%d}" % MAX_DEPTH, raw.replace(b"--", b"")):
            raise RecursionError
        document = YAML(typ="safe").load(raw)
        for count, _ in enumerate(_values(document)):
            if count > MAX_VALUES:
                raise ConfigError(f"{path}: a config may hold {MAX_VALUES:,} values at most, aliases expanded.")
    except OSError as error:
        raise ConfigError(f"{path}: cannot read the config: {error.strerror}.") from None
    except RecursionError:
        raise ConfigError(f"{path}: the config is nested too deeply.") from None
    except MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        if isinstance(error, DuplicateKeyError):
            raise ConfigError(f"{path}{line}: {str(error.problem).split(' with value')[0]}. Keep one.") from None
        hint = "Indent with spaces, not tabs, and quote values that start with @ or { or hold a colon."
        raise ConfigError(f"{path}{line}: not valid YAML: {error.problem}. {hint}") from None
    except (YAMLError, ValueError) as error:
        raise ConfigError(f"{path}: not valid YAML in UTF-8: {' '.join(str(error).split())}") from None
    if not isinstance(document, dict):
        raise ConfigError(f"{path}: a config is a mapping with the keys name, data and rules.")
    return {key: value for key, value in document.items() if value is not None}


def _values(node: Any) -> Iterator[None]:
    yield None
    for child in node.values() if isinstance(node, dict) else node if isinstance(node, list) else ():
        yield from _values(child)


def _word(section: type[BaseModel], fault: ErrorDetails) -> str:
    place, keys = "", _keys(section)
    for step in fault["loc"]:
        if isinstance(step, int):
            place += f"[{step}]"
        elif step in keys:
            place += f".{step}"
            keys = {key: kind for inner in _sections(keys[step]) for key, kind in _keys(inner).items()}
    if fault["type"] == "extra_forbidden":
        message = f"unknown key {fault['loc'][-1]!r}. {suggest(str(fault['loc'][-1]), keys)}"
    elif fault["type"] == "literal_error":
        message = f"{fault['input']!r} is not a choice here. Use {fault['ctx']['expected']}."
    elif fault["type"] == "model_type":
        message = f"this should be a mapping with keys such as {', '.join(list(keys)[:5])}."
    elif fault["type"] == "string_pattern_mismatch":  # never quoted: a URL given for url_env is a secret
        message = f"this should be {_FORMS[place.rpartition('.')[2]]}."
    elif fault["type"] == "invalid_key":
        place = place.rpartition("[")[0]
        message = f"{fault['input']!r} is not a key. Write numbers with a point, such as 0.8."
    elif fault["type"] == "float_type":
        message = "this should be a plain number, such as 0.8."
    else:
        message = fault["msg"].removeprefix("Value error, ")
    return f"{place[1:]}: {message}" if place else message


def _keys(section: type[BaseModel]) -> dict[str, object]:
    return {field.alias or name: field.annotation for name, field in section.model_fields.items()}


def _sections(annotation: Any) -> list[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return [annotation]
    return [section for inner in typing.get_args(annotation) for section in _sections(inner)]
