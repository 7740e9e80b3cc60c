"""Selecting, repeating, sharding and reporting runs."""

import json
import os
import pty
import subprocess
import sys
from xml.etree import ElementTree

import pytest

from tests.systems.toys import toy

QUICK = [{"do": "well"}]
BROKEN = [{"do": "error"}]
HOSTILE = "<script>]]>\x1b[31m\x00[bold]\n::error::x"


def several(schedchaos, **kinds):
    for name, keys in kinds.items():
        toy(schedchaos, **keys)
        (schedchaos.folder / "toy.yaml").rename(schedchaos.folder / f"{name}.yaml")


def test_shards_share_out_every_experiment_and_seed_once(schedchaos):
    several(schedchaos, a={"steps": QUICK}, b={"steps": QUICK})
    options = ("--seed", 5, "--repeat", 2, "--jobs", 2)
    shards = [schedchaos.run(".", *options, "--shard", f"{index}/2") for index in (1, 2)]
    made = [(result["experiment"], result["seed"]) for each in shards for result in each.results]
    assert sorted(made) == [("a", 5), ("a", 6), ("b", 5), ("b", 6)]
    assert [each.status for each in shards] == [0, 0]


def test_shards_give_their_junit_cases_names_of_their_own(schedchaos):
    file, names = toy(schedchaos, QUICK), []
    for index in (1, 2):
        schedchaos.run(file, "--repeat", 2, "--shard", f"{index}/2", "--junit", "junit.xml")
        cases = ElementTree.parse(schedchaos.folder / "junit.xml").iter("testcase")
        names.append({case.get("classname") for case in cases})
    assert names == [{"schedchaos.toy (shard 1/2)"}, {"schedchaos.toy (shard 2/2)"}]


def test_a_clean_series_says_what_it_could_have_missed(schedchaos):
    ended = schedchaos("run", toy(schedchaos, QUICK), "--repeat", 2, "--jobs", 2)
    assert "No finding in 2 runs. A bug that shows in fewer than 77.6% of runs" in ended.stdout


def test_bad_input_outranks_a_violation_which_outranks_a_doubt(schedchaos):
    unclear = [{"wait": {"log": "never", "timeout": "10ms"}}]
    several(schedchaos, a={"steps": unclear}, b={"steps": BROKEN}, c={"steps": ["nonsense"]})
    assert schedchaos.run("a.yaml", "b.yaml", "--jobs", 2).status == 1
    ended = schedchaos.run(".", "--jobs", 2, "--junit", "out/junit.xml")
    assert (ended.status, len(ended.results)) == (2, 2)
    suites = ElementTree.parse(schedchaos.folder / "out/junit.xml").getroot()
    assert {suite.get("name") for suite in suites} == {"a", "b", "c"}


def test_fail_fast_stops_at_the_finding_and_a_waiver_cannot_make_that_a_pass(schedchaos):
    several(schedchaos, a={"steps": [*BROKEN, {"sleep": "10m"}]}, b={"steps": QUICK})
    ended = schedchaos.run(".", "--fail-fast")
    assert (ended.status, ended.result["experiment"]) == (1, "a")
    lenient = toy(schedchaos, QUICK, waivers=[{"match": "*", "reason": "Known"}])
    assert schedchaos("check", ended.result["path"], "--with", lenient).status == 3


def test_fail_fast_goes_on_past_what_is_expected_and_past_a_miss(schedchaos):
    never = {"assert": {"log": "never said", "timeout": "100ms"}}
    several(
        schedchaos,
        a={"steps": QUICK, "expect": {"fail": ["crash"], "tries": 2}},
        b={"steps": [never, *BROKEN, {"sleep": "10m"}], "expect": {"fail": ["assert"]}},
        c={"steps": QUICK},
    )
    ended = schedchaos.run(".", "--fail-fast")
    made = [(each["experiment"], each["surprises"]) for each in ended.results]
    assert (ended.status, made) == (1, [("a", []), ("a", []), ("b", ["unresponsive"])])
    lenient = toy(schedchaos, QUICK, expect={"fail": ["assert", "unresponsive"]})
    assert schedchaos("check", ended.results[-1]["path"], "--with", lenient).status == 3


def test_a_shard_with_none_of_the_soaks_takes_their_duration(schedchaos):
    soak = {"duration": "1h", "faults": [{"pause": {"nodes": "any", "for": "100ms"}}]}
    several(schedchaos, a={"steps": QUICK}, b={"steps": [], "soak": soak})
    assert schedchaos.run(".", "--duration", "5s", "--shard", "1/2").status == 0


def test_a_waived_finding_is_called_that_as_it_is_found(schedchaos):
    ended = schedchaos.run(toy(schedchaos, BROKEN, waivers=[{"match": "*", "reason": "Known"}]))
    assert "found unresponsive, which is waived: " in ended.stderr


def test_replay_makes_the_same_faults_and_reports_the_hit_rate(schedchaos):
    steps = [{"pause": {"nodes": "any", "for": "50ms..500ms"}}, *BROKEN]
    first = schedchaos.run(toy(schedchaos, steps)).result
    (schedchaos.folder / "toy.yaml").unlink()
    again = schedchaos("replay", first["path"], "--repeat", 2, "--jobs", 2, "--json")
    assert again.status == 1
    for result in again.results:
        assert [each["step"] for each in result["faults"]] == [f["step"] for f in first["faults"]]
    assert "2/2, 100%, 34-100%" in again.stderr


def test_a_moved_run_is_enough_for_check_and_report_but_replay_asks_for_its_target(schedchaos):
    live = schedchaos.run(toy(schedchaos, BROKEN)).result
    (schedchaos.folder / live["path"]).rename(schedchaos.folder / "moved é")
    (schedchaos.folder / "target.yaml").unlink()
    assert schedchaos("check", "moved é", "--json").result == live | {"path": "moved é"}
    assert schedchaos("report", "moved é").stdout == "moved é/report.html\n"
    assert "give --target" in schedchaos("replay", "moved é").stderr


def test_check_with_looks_for_newly_forbidden_lines(schedchaos):
    path = schedchaos.run(toy(schedchaos, QUICK)).result["path"]
    strict = toy(schedchaos, QUICK, checks={"log": {"forbid": ["POST /mode"]}})
    assert schedchaos("check", path, "--with", strict, "--json").failed_checks == {"log"}


def test_pruning_keeps_failures_unless_told(schedchaos):
    several(schedchaos, good={"steps": QUICK}, bad={"steps": BROKEN})
    schedchaos.run(".", "--jobs", 2)
    assert "removed 0 stored runs" in schedchaos("clean", "--older-than", "1h").stdout
    assert "removed 1 stored run, and kept 1" in schedchaos("clean", "--older-than", "0").stdout
    assert ["-bad-" in path.name for path in schedchaos.stored_runs()] == [True]
    schedchaos("clean", "--older-than", "0", "--all")
    assert schedchaos.stored_runs() == []


def test_a_terminal_gets_a_live_view_in_which_the_targets_text_stays_text(schedchaos):
    noisy = ["sh", "-c", '(while sleep 0.2; do printf "$0\\n"; done) & exec "$@"']
    noisy += ["\\033[31m\\000\\377[bold]::error::", "${python}", "toy.py", "${port.api}"]
    nodes = {"server": {"ports": {"api": 80}, "local": {"command": noisy}}}
    checks = {"log": {"forbid": ["bold"]}}
    file = toy(
        schedchaos,
        [{"pause": {"nodes": "server", "for": 1}}],
        target={"nodes": nodes},
        checks=checks,
        name=HOSTILE,
    )
    ours, theirs = pty.openpty()
    env = {**schedchaos.env, "TERM": "xterm", "NO_COLOR": ""}
    command = [sys.executable, "-m", "chaos", "run", file]
    with subprocess.Popen(command, cwd=schedchaos.folder, env=env, stdout=theirs) as process:
        os.close(theirs)
        shown = b"".join(iter(lambda: read_or_end(ours), b"")).decode()
    os.close(ours)
    assert process.returncode == 1
    assert "running the steps" in shown
    assert "\\x1b[31m\\x00\\xff[bold]::error::" in shown
    assert "\x00" not in shown
    assert "\n::error::" not in shown


def read_or_end(descriptor):
    try:
        return os.read(descriptor, 1 << 16)
    except OSError:
        return b""


def test_on_github_only_our_own_lines_are_commands(schedchaos):
    schedchaos.env |= {"GITHUB_ACTIONS": "true", "GITHUB_STEP_SUMMARY": "page.md"}
    lines = schedchaos("run", toy(schedchaos, BROKEN)).stdout.splitlines()
    token = lines[0].removeprefix("::stop-commands::")
    commands = lines[lines.index(f"::{token}::") + 1 :]
    assert commands[0].startswith("::error file=toy.yaml,line=")
    assert all(line.startswith("::") for line in commands)
    assert "unresponsive" in (schedchaos.folder / "page.md").read_text()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("run", "name an experiment"),
        ("run smoek", "did you mean 'smoke'?"),
        ("run .", "no experiment in ."),
        ("run --tag nope", "no experiment with the tag nope"),
        ("run smoke --set bgus=x", "did you mean 'bugs'?"),
        ("run smoke --set bugs", "is not KEY=VALUE"),
        ("run smoke --shard 2/2", "has nothing to do"),
        ("run smoke --shard 0/2", "is not I/N"),
        ("run smoke --duration 1m", "is for soaks"),
        ("run nightly --duration 1:30", "is ambiguous"),
        ("run slurm-smoke --runtime local", "runs on Compose only"),
        ("run smoke --runtime local --results /dev/null/x", "cannot store results"),
        ("run smoke --junit /dev/null/x", "cannot write"),
        ("check .", "is not the folder of a stored run"),
        ("shrink nowhere", "is not the folder of a stored run"),
        ("validate nowhere.yaml", "no such file"),
        ("init", "there is no compose.yaml"),
    ],
)
def test_bad_input_is_named(schedchaos, arguments, complaint):
    ended = schedchaos(*arguments.split())
    assert (ended.status, schedchaos.stored_runs()) == (2, [])
    assert complaint in ended.stderr


def test_with_no_engine_auto_falls_back_but_never_in_ci(schedchaos):
    schedchaos.env |= {"DOCKER_HOST": f"unix://{schedchaos.folder}/no.sock", "CI": "true"}
    in_ci = schedchaos("run", "smoke", "--json")
    assert in_ci.status == 3
    assert "the compose runtime cannot work" in in_ci.doubts
    assert "missing  compose runtime" in schedchaos("doctor").stdout
    schedchaos.env["CI"] = ""
    at_home = schedchaos("run", "smoke", "--json")
    assert (at_home.status, at_home.result["runtime"]) == (0, "local")
    assert "using the local runtime" in at_home.stderr


def test_commands_that_start_nothing(schedchaos):
    assert "slurm-failover" in schedchaos("list").stdout
    assert "observe" in json.loads(schedchaos("schema", "target").stdout)["properties"]
    assert "2.000s   kill: leader" in schedchaos("plan", "smoke").stdout.replace(
        "{nodes: leader, as: old}", "leader"
    )
    assert schedchaos("--version").stdout.startswith("schedchaos 0.")
    schedchaos.env |= {
        "_SCHEDCHAOS_COMPLETE": "bash_complete",
        "COMP_WORDS": "schedchaos run slurm-failo",
        "COMP_CWORD": "2",
    }
    assert schedchaos().stdout == "plain,slurm-failover\n"


def test_validate_imports_nothing_that_only_a_run_needs(schedchaos):
    schedchaos.env["PYTHONPROFILEIMPORTTIME"] = "1"
    ended = schedchaos("validate", "smoke", "reference")
    imported = {line.rpartition("|")[2].strip() for line in ended.stderr.splitlines()}
    assert (ended.status, "chaos.spec.load" in imported) == (0, True)
    assert imported & {"docker", "rich", "jinja2", "psutil", "pytest", "chaos.checks"} == set()


@pytest.mark.parametrize(("check", "seeds", "status"), [("assert", [7], 0), ("crash", [7, 8], 1)])
def test_a_race_is_tried_until_it_shows(schedchaos, check, seeds, status):
    never = [{"assert": {"log": "never said", "timeout": "100ms"}}]
    expect = {"fail": [check], "may_fail": ["assert"], "tries": 2}
    ended = schedchaos.run(toy(schedchaos, never, expect=expect), "--seed=7")
    assert ([each["seed"] for each in ended.results], ended.status) == (seeds, status)
