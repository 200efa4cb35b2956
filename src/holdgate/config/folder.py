"""The configs of one folder, read so that none can harm another."""

import difflib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from holdgate.config.kinds import require_training
from holdgate.config.loading import ConfigFile, load_config, name_from, read_yaml
from holdgate.config.schema import Alerts, Config
from holdgate.errors import ConfigError, InputError, describe

_CLASH = "another config has this name too"


@dataclass(frozen=True)
class BrokenFile:
    """A config that cannot be used, and what can still be made out of it."""

    path: Path
    fault: str
    name: str
    keys: frozenset[str]  # the top-level ones, spelt as they were probably meant
    alerts: Alerts | None
    is_copy: bool = False  # a sound config has its name

    @classmethod
    def of(cls, path: Path, error: Exception) -> "BrokenFile":
        lines, alerts = dict(_top_level(path)), None
        with suppress(ValueError):
            alerts = Alerts.model_validate(read_yaml(path).get("alerts"))
        named = re.match(r"[\"']?(\w[\w.-]{0,99})", lines.get("name", ""))
        fault = describe(error) if isinstance(error, InputError) else f"{path}: {describe(error)}"
        return cls(path, fault, named[1] if named else name_from(path), frozenset(lines), alerts)


def read_folder(folder: Path) -> tuple[list[ConfigFile], list[BrokenFile]]:
    """Sound configs that share a name are all refused, as nothing says which of them is meant."""
    by_name: dict[str, list[ConfigFile]] = {}
    broken = []
    for path in sorted(folder.absolute().iterdir()):
        if path.suffix.lower() in (".yml", ".yaml") and not path.name.startswith("."):
            try:
                file = load_config(path)
                if not file.config.gates_predictions:
                    require_training(file.config, file.origin)
                by_name.setdefault(file.config.name, []).append(file)
            except Exception as error:
                broken.append(BrokenFile.of(path, error))
    sound = []
    for name, files in by_name.items():
        paths = [Path(file.origin) for file in files]
        if name not in map(name_from, paths):  # a slip in the original must not hand its name to a copy
            paths += [each.path for each in broken if each.name == name and paths[0].stem not in each.path.stem]
        if len(paths) == 1:
            sound += files
        else:
            broken += [BrokenFile.of(Path(file.origin), _clash(file, paths)) for file in files]
    taken = {file.config.name for file in sound}
    return sound, [replace(each, is_copy=each.name in taken) for each in broken]


def refuse_clash(file: ConfigFile) -> None:
    """A project's live configs are held to the same by hand as they are under Airflow."""
    if file.folder.parts[-2:] == ("include", "models"):
        for each in read_folder(file.folder)[1]:
            if each.path.name == Path(file.origin).name and _CLASH in each.fault:
                raise ConfigError(each.fault)


def _clash(file: ConfigFile, paths: list[Path]) -> ConfigError:
    others = ", ".join(path.name for path in paths if str(path) != file.origin)
    return ConfigError(
        f"{file.origin}: name: {_CLASH} ({others}), so nothing is promoted as {file.config.name!r}. "
        "Give each its own name, or move one out of this folder."
    )


def _top_level(path: Path) -> Iterator[tuple[str, str]]:
    """Line by line, since the file may not be YAML at all."""
    with suppress(OSError), path.open("rb") as file:
        raw = file.read(100_000)
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
        for key, value in reversed(re.findall(r"""^ ?["']?(\w{1,30})["']?[ :]+(.*)""", text, re.MULTILINE)):
            for meant in difflib.get_close_matches(key.lower(), Config.model_fields, n=1, cutoff=0.7):
                yield meant, value
