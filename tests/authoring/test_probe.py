import pytest

from tests.systems.toys import JOBS, SUBMIT, toy


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"items": "tasks"}, "`items: tasks` finds no list"),
        ({"states": {"RUN": "running"}}, "the raw job state 'DONE' is not in"),
        ({"fields": {"name": "title"}}, "has a value for the field 'name'"),
    ],
)
def test_probe_names_what_is_wrong_beside_the_raw_answer(schedchaos, change, problem):
    toy(schedchaos, ["settle"], jobs=JOBS | change, target={"operations": {"submit": SUBMIT}})
    ended = schedchaos("probe", "target.yaml")
    assert ended.status == 3
    assert '{"jobs": [{"id": 1, "name": "chaos-1", "state": "RUN"}]}' in ended.stdout
    assert problem in ended.stdout.rpartition("\n\n")[2]
    assert (schedchaos.leftovers(), schedchaos.stored_runs()) == ([], [])


def test_probe_finds_what_would_keep_a_run_from_being_ready(schedchaos):
    target = {
        "operations": {"submit": SUBMIT},
        "ready": {"log": "warmed up", "timeout": "10ms"},
        "ledger": True,
    }
    toy(schedchaos, ["settle"], target=target)
    ended = schedchaos("probe", "target.yaml")
    assert ended.status == 3
    assert "the condition under `ready` was not met" in ended.stdout
    assert "the ledger shows no run of it" in ended.stdout
