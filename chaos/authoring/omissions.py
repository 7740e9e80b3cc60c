"""This module checks if a list of jobs leaves out live ones, which would make them look lost."""

from random import Random

from chaos.faults.select import callee
from chaos.history.events import FINAL, JobSpec
from chaos.history.state import State
from chaos.run.stage import Stage
from chaos.spec.text import plural

_BURST, _RUNTIME = 24, 30
"""This many jobs of this many seconds are likely to fill a small cluster, so some must wait."""
_PATIENCE, _SLOWEST_POLL = 7.5, 2
_REMEDY = "list them too, or drop `observe.jobs` for `ledger: true` and `observe.job`"


def omission(stage: Stage, shown: set[str]) -> str:
    """Says what the list omits, or "". `shown` holds the states in which a job was seen."""
    entries = stage.cluster.target.observe.entries("jobs")
    if not entries or "succeeded" not in shown or min(x.every for x in entries) > _SLOWEST_POLL:
        return ""
    if shown <= FINAL:
        return f"the list omits jobs that are running; {_REMEDY}"
    count = 0 if "pending" in shown else _unlisted_of_a_burst(stage)
    return f"the list omits {plural(count, 'job')} that wait; {_REMEDY}" if count else ""


def _unlisted_of_a_burst(stage: Stage) -> int:
    operator, recorder, keys = stage.operator, stage.recorder, list[str]()
    for _ in range(_BURST):
        with recorder.locked() as state:
            node = callee(state, "submit", None, Random(0))
        asked = operator.submission(node, JobSpec(_RUNTIME, probe=True)) if node else None
        if not (asked and asked.job and operator.send(asked).outcome == "accepted"):
            break
        keys.append(asked.job)

    def unlisted(state: State) -> int:
        return sum(state.jobs.last_row(key) is None for key in keys)

    recorder.wait(lambda state: not unlisted(state), _PATIENCE)
    with recorder.locked() as state:
        return unlisted(state)
