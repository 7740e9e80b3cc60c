"""What a finding says of how its job or its count got there."""

import pytest

from tests.checks.story import ask, at, polls, row, story, submit

RUNNING = at(0, submit("j1"), both={"j1": row("running", node="scheduler", attempt="1")})


@pytest.mark.parametrize(
    ("asked", "state", "how"),
    [
        ([], "pending", "requeued from"),
        ([], "held", "held while on"),
        (["hold"], "held", "held while on"),
        (["hold", "release"], "pending", "held while on"),
    ],
)
def test_a_job_that_was_only_held_is_not_said_to_be_requeued(asked, state, how):
    left = at(2, *(ask(x, "j1") for x in asked), controller={"j1": row(state, attempt="2")})
    findings = story(RUNNING, left, polls(until=9)).findings
    (stuck,) = [each for each in findings if each.check == "stuck-running"]
    said = {key: value for key, value in stuck.evidence.items() if value == ["scheduler"]}
    assert list(said) == [how]
