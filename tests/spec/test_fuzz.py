"""Whatever is typed, the reader gives a value or BadInput."""

from random import Random

import pytest

from chaos.plan.planner import make_plan
from chaos.spec import bundled
from chaos.spec.bind import build
from chaos.spec.dump import to_data, to_yaml
from chaos.spec.problems import BadInput
from chaos.spec.units import ByteRate, Count, Duration, Rate, Seconds, Share

UNIT_PIECES = [
    *["0", "1", "25", "999999999999", "0.000001", ".5", ".", "..", " ", "-", ":", ",", "²", "٣"],
    *["ms", "s", "m", "H", "d", "/", "/s", " per ", "%", "KB", "GB", "kbit", "e9", "\n", "\x00"],
]
YAML_PIECES = [
    *(bytes([byte]) for byte in b"\t\n\r :-,[]{}&*!|>'\"%@`#?\\\x00\xff"),
    *[
        b"<<: ",
        b"&a ",
        b"*a ",
        b"---\n",
        b"!%ff ",
        b'"\\ud800"',
        b"${",
        b"\xe2\x80\xa8",
        b"\xc2\x85",
    ],
]
VALUES = [
    *["", "0", "1", "1s..2s", "all", "leader", "worker", "true", "${x}", "(", "a\0", None],
    *[[], [[]], ["worker"], [{}], {}, {"any": "x"}, {"nodes": "all"}, {"kill": "any"}],
]
EXPERIMENT = b"""\
version: 1
target: target.yaml
params: {mode: slow}
workload: {rate: 2/s, runtime: 1s..2s, ops: {cancel: 5%}}
steps:
  - submit: {count: 2, as: victim}
  - wait: {job: victim, state: running}
  - partition: {nodes: {running: victim}, from: [leader, worker], for: 8s}
  - repeat: {times: 2, steps: [{kill: {nodes: leader, as: old}}, {start: old}]}
  - parallel: [[{sleep: 1s}], [{do: {operation: cancel, job: victim}}]]
soak: {duration: 1m, every: 2s, at_once: 2, faults: [{pause: {nodes: any, for: 1s}, weight: 2}]}
checks: {progress: {grace: 9s}, rules: {r: {never: "jobs[?node == 'x']", for: 1s}}}
waivers: [{match: "*", reason: Known, check: crash, expires: 2030-01-01}]
expect: {fail: [crash]}
"""


@pytest.mark.parametrize("kind", [Duration, Seconds, Count, Rate, ByteRate, Share])
def test_unit_is_refused_or_reads_back_as_itself(kind):
    random, accepted = Random(1), 0
    for _ in range(4000):
        try:
            value = build(kind, "".join(random.choices(UNIT_PIECES, k=random.randint(1, 4))))
        except BadInput:
            continue
        accepted += 1
        assert build(kind, to_data(value)) == value
    assert accepted


def outcome(files, content):
    """An experiment that loads must also plan, and read back as itself."""
    try:
        scenario = files.load(content)
    except BadInput as error:
        assert "error: " in str(error)
        return "refused"
    make_plan(scenario, 1)
    files.write("target.yaml", to_yaml(scenario.target).encode())
    again = files.load(to_yaml(scenario.experiment).encode())
    assert (again.experiment, again.target) == (scenario.experiment, scenario.target)
    return "loaded"


def test_damaged_text(files):
    random, outcomes = Random(2), set()
    for _ in range(400):
        text = bytearray(EXPERIMENT)
        for _ in range(random.randint(1, 3)):
            start = random.randrange(len(text))
            text[start : start + random.randint(0, 3)] = random.choice(YAML_PIECES)
        outcomes.add(outcome(files, bytes(text)))
    assert outcomes == {"loaded", "refused"}


def with_one_wrong_value(data, random):
    if not (data and isinstance(data, dict | list)) or random.random() < 0.1:
        return random.choice(VALUES)
    changed = data.copy()
    key = random.choice(list(data) if isinstance(data, dict) else range(len(data)))
    changed[key] = with_one_wrong_value(data[key], random)
    return changed


def test_wrong_values_in_an_experiment(files):
    random, data = Random(3), to_data(files.load(EXPERIMENT).experiment)
    texts = [to_yaml(with_one_wrong_value(data, random)).encode() for _ in range(200)]
    assert {outcome(files, text) for text in texts} == {"loaded", "refused"}


@pytest.mark.parametrize("name", bundled.targets())
def test_wrong_values_in_a_target(files, name):
    target = files.load(f"version: 1\ntarget: {name}\nsteps: [settle]".encode()).target
    random, data, outcomes = Random(4), to_data(target) | {"compose": "compose.yml"}, set()
    for _ in range(30):
        files.write("target.yaml", to_yaml(with_one_wrong_value(data, random)).encode())
        outcomes.add(outcome(files, "steps: [{kill: any}]"))
    assert "refused" in outcomes
