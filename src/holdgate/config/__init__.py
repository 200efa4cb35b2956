"""One YAML file per model."""

from holdgate.config.loading import Loaded, load_config, merge, parse_config
from holdgate.config.schema import Config, Job

__all__ = ["Config", "Job", "Loaded", "load_config", "merge", "parse_config"]
