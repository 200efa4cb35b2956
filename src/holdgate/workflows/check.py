"""Gate predictions made elsewhere, in one go. Nothing is stored."""

from collections.abc import Sequence

from holdgate.config import Config, ConfigFile
from holdgate.notify.alerts import apprise_targets
from holdgate.notify.announce import alerting_on_error, conclude
from holdgate.store.records.assessment import Assessment
from holdgate.store.records.result import Result
from holdgate.store.records.run import Suite
from holdgate.tables.sources import ReadContext
from holdgate.workflows.predictions import assess_source


def check(assessment: Assessment, config: Config, suites: Sequence[Suite] = ()) -> Result:
    from holdgate.gate.verdict import decide

    decision = decide(config, assessment, suites).decision
    return Result(**assessment.evaluation.summary().fields(), **decision.fields())


def check_source(file: ConfigFile, curves: bool = False, report: str | None = None) -> Result:
    """The table of predictions that the config names, with alerts."""
    config = file.config
    with alerting_on_error(config):
        assessment = assess_source(config, ReadContext(file.folder), curves)
        from holdgate.gate.suites import read_suites  # only now, so that GX and the table never share memory

        result = check(assessment, config, read_suites(file.folder, config.suites.metrics))
        result.name = config.name
    return conclude(config, result, apprise_targets(config.alerts), report)
