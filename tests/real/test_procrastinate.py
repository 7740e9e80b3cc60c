"""The example of a system with no leader: real Procrastinate on real PostgreSQL."""

import pytest
import yaml

from tests.command import ROOT

pytestmark = pytest.mark.docker
EXAMPLE = ROOT / "examples/procrastinate"


@pytest.mark.parametrize(
    ("experiment", "settings", "checks"),
    [
        ("worker-death", [], {"stuck-running"}),
        ("worker-death", ["--set", "retry_stalled=yes"], set()),
        ("worker-cut-off", [], {"double-run"}),
        ("database-restart", [], set()),
    ],
)
def test_each_experiment_shows_what_it_says(schedchaos, experiment, settings, checks):
    ended = schedchaos.run(EXAMPLE / f"{experiment}.yaml", *settings, runtime="compose")
    assert (ended.status, ended.failed_checks, ended.doubts) == (len(checks), checks, "")


def test_a_command_that_times_out_leaves_postgresql_unharmed(schedchaos):
    hang = "psql -c 'SELECT pg_sleep(600)' | cat"
    gone = "while grep -qs 'psql.-c.SELECT.pg_slee[p]' /proc/[0-9]*/cmdline; do sleep 0.05; done"
    operations = {
        "hang": {"exec": ["sh", "-c", hang], "timeout": "1s"},
        "gone": {"exec": ["sh", "-c", f"{gone}; grep -qx postgres /proc/1/comm"], "timeout": "20s"},
    }
    target = {"version": 1, "extends": str(EXAMPLE / "target.yaml"), "operations": operations}
    schedchaos.write("target.yaml", yaml.safe_dump(target))
    steps = [{"do": {"operation": "hang", "optional": True}}, {"do": "gone"}]
    experiment = yaml.safe_dump({"version": 1, "target": "target.yaml", "steps": steps})
    ended = schedchaos.run(schedchaos.write("hang.yaml", experiment), runtime="compose")
    assert [fault["effective"] for fault in ended.result["faults"]] == [False, True]
    assert (ended.status, ended.result["coverage"]["revivals"]) == (0, {})
    assert "terminat" not in (schedchaos.stored_runs()[0] / "logs/db.log").read_text()
