"""The step `assert`, and waits for a raw state."""

from tests.fake.runs import TARGET, run

SUBMIT = {"submit": {"runtime": 6, "as": "it"}}
STATES = {name: name for name in ("pending", "held", "running", "failed", "cancelled")}
RENAMED = TARGET["observe"]["jobs"] | {
    "fields": {"name": "name", "state": "state == 'succeeded' && 'DONE' || state"},
    "states": STATES | {"DONE": "succeeded", "EXCUSED": "succeeded"},
}


def succeeds_within(seconds):
    return {"assert": {"job": "it", "state": "succeeded", "timeout": seconds}}


def test_assert_that_holds_in_time_passes(tmp_path):
    result = run(tmp_path, [SUBMIT, succeeds_within(10)])
    assert (result.verdict, result.checks["assert"].status) == ("pass", "pass")


def test_assert_that_runs_out_is_a_finding_and_the_steps_go_on(tmp_path):
    result = run(tmp_path, [SUBMIT, succeeds_within(3), {"pause": {"nodes": "w1", "for": 1}}])
    (finding,) = result.findings
    assert (result.verdict, finding.check, len(result.faults)) == ("fail", "assert", 1)
    assert "was last shown running" in finding.summary
    assert "3" not in finding.signature


def test_with_no_assert_the_check_does_not_apply(tmp_path):
    assert run(tmp_path, [SUBMIT]).checks["assert"].status == "not applicable"


def test_raw_state_is_told_from_another_that_reads_the_same(tmp_path):
    def waiting_for(raw):
        steps = [SUBMIT, {"wait": {"job": "it", "raw": raw, "timeout": 10}}]
        return run(tmp_path, steps, target={"observe": TARGET["observe"] | {"jobs": RENAMED}})

    assert waiting_for("DONE").verdict == "pass"
    assert "timed out" in waiting_for("EXCUSED").doubts[0]
