"""This module models the settings of checks, as targets and experiments write them."""

from typing import Annotated, Any, Literal

from chaos.spec.model import Model
from chaos.spec.patterns import Expression, Regex
from chaos.spec.units import Seconds, Share


class Immediate(Model):
    """A check that has no settings."""


class Graced(Model):
    grace: Annotated[Seconds, "How much calm time the cluster has to put it right."] = Seconds(30)


class OverCommitSettings(Model):
    grace: Annotated[
        Seconds | None, "How long a worker may be overfull. Default: 10s, while jobs are ending."
    ] = None


class TimeLimitSettings(Model):
    grace: Annotated[Seconds, "How much calm time a run may last past its limit."] = Seconds(5)


class RecoveryTimeSettings(Model):
    leader: Annotated[Seconds | None, "The longest until there is a leader again."] = None
    job: Annotated[Seconds | None, "The longest until a job succeeds."] = None
    clean: Annotated[Seconds | None, "The longest from a fault's end to a clean cluster."] = None


class Allowance(Model):
    at_most: Annotated[int, "The most tasks that the group may have."]
    reason: Annotated[str, "Why that many are no leak."]


class LeakSettings(Model):
    grace: Annotated[Seconds, "How long extra tasks may take to end."] = Seconds(10)
    allow: Annotated[dict[str, Allowance], "Limits for task groups, by glob."] = {}


class VanishedSettings(Graced):
    need: Annotated[
        dict[str, list[str] | dict[str, int]],
        "For each role, node or group: globs over task groups, or globs with counts.",
    ] = {}


class DoubleRunSettings(Model):
    at_most: Annotated[int | None, "The most times that a job may start."] = None


class SingleLeaderSettings(Model):
    grace: Annotated[Seconds, "How long a deposed leader may go on claiming."] = Seconds(0)


class RegressionSettings(Model):
    grace: Annotated[Seconds, "How far behind a replica that answers may be."] = Seconds(3)


class LineageSettings(Model):
    grace: Annotated[Seconds, "How far behind a replica that answers may be."] = Seconds(0)
    through_faults: Annotated[bool, "Whether the count outlasts a fault on the job's worker."] = (
        True
    )


class OutcomeSettings(Model):
    grace: Annotated[
        Seconds | None, "How long the ledger may disagree. Default: that of stuck-running."
    ] = None
    completions: Annotated[int | None, "The most runs of a job that may finish."] = None


class ContinuitySettings(Model):
    outage: Annotated[Seconds, "An outage up to this long must restart no job."] = Seconds(0)


class ScheduleSettings(Graced):
    outage: Annotated[
        Literal["skip", "latest", "all"],
        "Which of the ticks that fall in an outage must fire after it. `skip` is none.",
    ] = "skip"


class GrowthSettings(Model):
    rounds: Annotated[int, "How many rises in a row make a finding."] = 5
    memory: Annotated[Share, "The least rise of memory over those rounds."] = Share(0.25)
    metrics: Annotated[list[str], "Globs over the metrics that should stay level."] = []


class LogSettings(Model):
    forbid: Annotated[list[Regex], "Lines that no node may log."] = []


class Rule(Model):
    never: Annotated[Expression, "JMESPath over jobs, workers and metrics that selects nothing."]
    for_: Annotated[Seconds, "How much calm time it may select something for."] = Seconds(0)


class PluginSettings(Graced):
    options: Annotated[dict[str, Any], "Passed to the check's constructor."] = {}
