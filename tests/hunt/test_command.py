"""`schedchaos hunt`, on a running system."""

import json
import signal
from xml.etree import ElementTree

import pytest
import yaml

from tests.command import eventually, read_until
from tests.systems.toys import toy

HOSTILE = "<b>compacting</b> $(id) ${env.HOME} *: #x"
SOAK = {"duration": "1h", "faults": [{"pause": {"nodes": "any", "for": "1.2s..1.5s"}}]}


def fragile_toy(schedchaos, **experiment):
    """A pause while it compacts leaves every job running, unless `fragile` is empty."""
    graces = {name: {"grace": "1s"} for name in ("stuck-running", "lost-job", "recovery")}
    target = {
        "params": {"fragile": "yes"},
        "linger": "0s",
        "checks": graces | {"progress": {"grace": "3s"}, "state-regression": False},
    }
    env = {"COMPACT": HOSTILE.replace("${", "$${"), "FRAGILE": "${params.fragile}"}
    return toy(schedchaos, [], env=env, target=target, soak=SOAK, **experiment)


def hunt_until(schedchaos, words, *arguments, ending=signal.SIGINT):
    process = schedchaos.start("hunt", *arguments, "--duration=10m", "--seed=1")
    read_until(process.stdout, words)
    process.send_signal(ending)
    return schedchaos.finish(process)


def folders(schedchaos):
    return sorted(path.parent for path in schedchaos.folder.glob("results/*/hunt.json"))


@pytest.mark.long
def test_from_a_target_to_a_reproducer_and_on_through_the_fix(schedchaos):
    options = (fragile_toy(schedchaos), "--memory=memory.jsonl", "--jobs=2", "--junit=junit.xml")
    first = hunt_until(schedchaos, " fails 3 of 3", *options)
    (file,) = schedchaos.folder.glob("found/*.yaml")
    steps = yaml.safe_load(file.read_text())["steps"]
    # Two pauses in a row hit the window as surely as one that is aimed at its line.
    assert "pause:" in yaml.safe_dump(steps)
    moments = json.loads((schedchaos.folder / "memory.jsonl").read_text())["moments"]
    assert any("compacting</b> \\$\\(id\\)" in each["moment"][2] for each in moments)
    assert "FAIL hunt-toy" in first.stdout
    assert ElementTree.parse(schedchaos.folder / "junit.xml").getroot().get("failures") != "0"
    assert "<b>compacting" not in (folders(schedchaos)[0] / "hunt.html").read_text()
    assert schedchaos("check", folders(schedchaos)[0]).status == 1

    schedchaos.folder, home = schedchaos.scratch, schedchaos.folder
    assert schedchaos.run(file).status == 1
    assert schedchaos.run(file, "--set=fragile=").status == 0
    schedchaos.folder = home

    again = hunt_until(schedchaos, "wrote again/", *options, "--output=again")
    assert "FAIL hunt-toy" in again.stdout
    fixed = hunt_until(schedchaos, "no longer shows", *options, "--output=no", "--set=fragile=")
    assert "no finding" in fixed.stdout
    assert not (schedchaos.folder / "no").exists()
    assert schedchaos.leftovers() == []


@pytest.mark.long
def test_a_correct_system_passes_in_its_time_and_nothing_is_written(schedchaos):
    file = fragile_toy(schedchaos)
    ended = schedchaos("hunt", file, "--duration=45s", "--set=fragile=", "--json", "--junit=j.xml")
    assert (ended.status, (schedchaos.folder / "found").exists()) == (0, False)
    assert {result["target"] for result in ended.results} == {"toy"}
    counts = ElementTree.parse(schedchaos.folder / "j.xml").getroot()
    assert (counts.get("failures"), counts.get("errors")) == ("0", "0")


@pytest.mark.long
def test_a_killed_hunt_can_be_checked_reported_replayed_and_shrunk(schedchaos):
    options = (fragile_toy(schedchaos), "--memory=memory.jsonl")
    hunt_until(schedchaos, "explaining", *options, ending=signal.SIGKILL)
    eventually(lambda: not schedchaos.processes())
    (folder,) = folders(schedchaos)
    assert json.loads((schedchaos.folder / "memory.jsonl").read_text())["causes"]
    assert schedchaos("check", folder).status == 1
    assert schedchaos("report", folder).stdout.endswith("hunt.html\n")
    assert "has not ended" in (folder / "hunt.html").read_text()
    assert schedchaos("replay", folder, "--json", "--set=fragile=").result["coverage"]["rounds"]
    process = schedchaos.start("shrink", folder, "--jobs=2", "--output=small.yaml")
    read_until(process.stdout, "saved")
    process.send_signal(signal.SIGINT)
    schedchaos.finish(process)
    assert "Shows stuck-running" in (schedchaos.folder / "small.yaml").read_text()


@pytest.mark.long
def test_a_waived_finding_is_named_and_not_explained(schedchaos):
    file = fragile_toy(schedchaos, waivers=[{"match": "*", "reason": "known"}])
    ended = hunt_until(schedchaos, "which is waived", file)
    assert ("no finding" in ended.stdout, "explaining" in ended.stdout) == (True, False)


def remember(schedchaos, signature, steps):
    cause = {"signatures": [signature], "summary": "", "steps": steps, "hits": 6, "runs": 6}
    memory = {"format": 1, "target": "toy", "causes": [cause]}
    return f"--memory={schedchaos.write('memory.jsonl', json.dumps(memory))}"


@pytest.mark.long
def test_another_finding_in_the_place_of_a_known_one_is_a_finding(schedchaos):
    memory = remember(schedchaos, "lost-job on server: gone", [{"do": "stuck"}])
    ended = hunt_until(schedchaos, "explaining stuck-running", fragile_toy(schedchaos), memory)
    assert "FAIL hunt-toy" in ended.stdout


@pytest.mark.long
def test_a_known_cause_whose_line_is_gone_is_not_taken_as_fixed(schedchaos):
    steps = [{"wait": {"log": "old words", "timeout": "100ms"}}, {"do": "stuck"}]
    memory = remember(schedchaos, "lost-job on server: gone", steps)
    ended = hunt_until(
        schedchaos, "pause server", fragile_toy(schedchaos), memory, "--set=fragile="
    )
    assert "it may still be there: lost-job" in ended.stdout
    assert '"is_gone":false' in (schedchaos.folder / "memory.jsonl").read_text()


def test_a_known_cause_that_has_been_waived_is_left_alone(schedchaos):
    memory = remember(schedchaos, "stuck-running on server: x", [{"do": "stuck"}])
    file = fragile_toy(schedchaos, waivers=[{"match": "stuck-*", "reason": "known"}])
    assert "running its reproducer" not in schedchaos("hunt", file, memory, "--duration=1s").stdout


@pytest.mark.long
def test_a_symptom_that_is_open_when_the_time_is_up_is_no_pass(schedchaos):
    soak = {"duration": "1h", "faults": [{"do": "error"}]}
    checks = {"unresponsive": {"grace": "10m"}}
    file = toy(schedchaos, [], soak=soak, checks=checks, linger="0s")
    ended = schedchaos("hunt", file, "--duration=40s")
    assert (ended.status, "ended before the grace did" in ended.stdout) == (3, True)


def test_a_system_that_cannot_start_is_no_pass(schedchaos):
    toy(schedchaos, [], env={"MODE": "dead"})
    ended = schedchaos("hunt", "target.yaml", "--markdown=summary.md")
    assert (ended.status, "the licence server is gone" in ended.stdout) == (3, True)
    assert "inconclusive" in (schedchaos.folder / "summary.md").read_text()


def test_too_little_time_is_no_pass(schedchaos):
    ended = schedchaos("hunt", fragile_toy(schedchaos), "--duration=1s")
    assert (ended.status, "--duration must be well over" in ended.stdout) == (3, True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["slrum"], "did you mean 'slurm'?"),
        (["reference", "--output=notes.txt/found"], "cannot write in notes.txt/found"),
        (["reference", "--memory=notes.txt"], "this is not a hunt's memory"),
    ],
)
def test_bad_input_is_refused_before_anything_starts(schedchaos, arguments, said):
    schedchaos.write("notes.txt", "mine")
    ended = schedchaos("hunt", *arguments, "--runtime=local")
    assert (ended.status, said in ended.stderr, folders(schedchaos)) == (2, True, [])
