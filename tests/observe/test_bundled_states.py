"""What the bundled targets make of answers that their own stacks rarely give."""

from functools import cache

import pytest

from chaos.history.events import UNKNOWN
from chaos.observe.jobs import JobsReader
from chaos.observe.workers import WorkersReader
from chaos.spec.load import bare_scenario
from tests.observe.readers import as_answer


@cache
def entries(target, topic):
    return bare_scenario(target, "states", {}).target.observe.entries(topic)


def job(target, answer, entry=0):
    (row,) = JobsReader().read([(entries(target, "jobs")[entry], as_answer(answer))]).rows
    return row


def worker(target, answer):
    (found,) = WorkersReader().read([(entries(target, "workers")[0], as_answer(answer))]).workers
    return found


def cases(meanings):
    return [(raw, state) for state, raws in meanings.items() for raw in raws.split()]


SLURM_JOBS = {
    "pending": "PENDING CONFIGURING REQUEUED REQUEUE_FED",
    "held": "REQUEUE_HOLD RESV_DEL_HOLD SPECIAL_EXIT",
    "running": "RUNNING RESIZING SIGNALING SUSPENDED STOPPED",
    "completing": "COMPLETING STAGE_OUT",
    "succeeded": "COMPLETED",
    "failed": "FAILED TIMEOUT DEADLINE OUT_OF_MEMORY",
    "cancelled": "CANCELLED REVOKED",
    "lost": "NODE_FAIL BOOT_FAIL PREEMPTED",
    UNKNOWN: "? NOT_YET_INVENTED",
}
SLURM_NODES = {
    "up": "idle idle~ idle# idle! idle% mixed- mixed$ allocated+ allocated@ allocated^ planned "
    "blocked perfctrs",
    "completing": "completing completing!",
    "drained": "draining drained~ fail failing maint reserved reboot reboot^ reboot_requested "
    "power_down",
    "down": "down down~ idle* drained* maint* unknown inval future reboot_issued powering_down "
    "powered_down power_up powering_up",
    UNKNOWN: "? not_yet_invented~",
}
CONDOR_JOBS = {
    "pending": "1",
    "running": "2 7",
    "cancelled": "3",
    "succeeded": "4",
    "held": "5",
    "completing": "6",
}
CONDOR_SLOTS = {"up": "Unclaimed Matched Claimed Preempting Backfill", "drained": "Owner Drained"}


@pytest.mark.parametrize(("raw", "state"), cases(SLURM_JOBS))
def test_slurm_job(raw, state):
    assert job("slurm", f"7|chaos-1|{raw}|n1|0|None|\n").state == state


def test_slurm_name_and_reason_are_free_text():
    row = job("slurm", "7|a|b c|PENDING||2|held: x|y|\n")
    assert (row.name, row.state, row.node, row.retries) == ("a|b c", "held", None, 2)


@pytest.mark.parametrize(("raw", "state"), cases(SLURM_NODES))
def test_slurm_node(raw, state):
    found = worker("slurm", f"n1|{raw}|3/5/0/8\n")
    assert (found.name, found.state, found.allocated) == ("n1", state, 3)


@pytest.mark.parametrize(("raw", "state"), cases(CONDOR_JOBS))
def test_htcondor_job(raw, state):
    assert job("htcondor", f"a@pool#1.0#17 chaos-1 {raw} 0 undefined\n").state == state


@pytest.mark.parametrize(
    ("host", "node"), [("slot1_2@startd", "startd"), ("startd", "startd"), ("undefined", None)]
)
def test_htcondor_name_and_host(host, node):
    row = job("htcondor", f"a@pool#1.0#17 run 5 of 9 2 undefined {host}\n")
    assert (row.name, row.state, row.node) == ("run 5 of 9", "running", node)


@pytest.mark.parametrize("activity", ["Busy", "Suspended"])
def test_htcondor_startd_agrees_that_a_job_runs(activity):
    assert job("htcondor", f"a@pool#1.0#17 chaos-1 {activity} startd\n", -1).state == "running"


@pytest.mark.parametrize(("raw", "state"), cases(CONDOR_SLOTS))
def test_htcondor_slot(raw, state):
    assert worker("htcondor", f"startd {raw} 1 12\n").state == state


@pytest.mark.parametrize(
    ("status", "drain", "eligibility", "state"),
    [
        ("ready", False, "eligible", "up"),
        ("ready", True, "ineligible", "drained"),
        ("ready", False, "ineligible", "drained"),
        ("down", True, "ineligible", "down"),
        ("disconnected", False, "eligible", "down"),
        ("initializing", False, "eligible", "down"),
    ],
)
def test_nomad_node(status, drain, eligibility, state):
    node = {"Name": "c", "Status": status, "Drain": drain, "SchedulingEligibility": eligibility}
    assert worker("nomad", [node]).state == state
