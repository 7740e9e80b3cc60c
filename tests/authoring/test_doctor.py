import pytest

from chaos.authoring.trial_runs import TrialRuns
from chaos.authoring.trials import TRIALS, FaultTrial
from chaos.run.interruption import Interruption
from chaos.spec import steps as s


def test_every_kind_of_fault_that_needs_something_of_the_machine_has_a_trial():
    tried = {step.KIND for trial in TRIALS for step in trial.steps}
    # That is the target's own call.
    assert s.Fault.kinds().keys() - tried == {"do"}


def test_a_fault_that_does_not_work_is_named_and_the_next_is_still_tried():
    broken = FaultTrial("broken", [s.Kill(nodes="client", process="no-such-program")])
    (pause,) = (each for each in TRIALS if each.subject == "pause")
    outcomes = TrialRuns("local", Interruption()).outcomes([broken, pause])
    assert ("no-such-program" in outcomes["broken"], outcomes["pause"]) == (True, "")


@pytest.mark.docker
def test_doctor_tries_every_fault_on_compose(schedchaos):
    ended = schedchaos("doctor")
    (line,) = (each for each in ended.stdout.splitlines() if "compose runtime" in each)
    assert [each.subject for each in TRIALS if each.subject not in line] == [], ended.stdout
    assert (ended.status, schedchaos.leftovers("compose")) == (0, [])
