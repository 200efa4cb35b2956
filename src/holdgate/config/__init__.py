"""One YAML file per model."""

from holdgate.config.loading import ConfigFile, load_config, parse_config
from holdgate.config.overrides import Overrides
from holdgate.config.schema import Config, Job

__all__ = ["Config", "ConfigFile", "Job", "Overrides", "load_config", "parse_config"]
