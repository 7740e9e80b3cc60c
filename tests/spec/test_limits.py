import pytest

LAUGHS = "x-0: &a0 [ha, ha]\n" + "".join(
    f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 30)
)
ALIASED_DEPTH = "x-0: &a0 []\n" + "".join(f"x-{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 99))
LONG_TEXT = f"x-0: &a {'x' * 100_000}\nx-1: [{'*a, ' * 200}]"
SOAK = "soak: {faults: [{restart: any}], "
TOO_MUCH = {
    "size": ("#" * 2**20, "limit of 1 MiB"),
    "flow nesting": ("x-a: " + "[" * 100_000, "limit of 64 levels"),
    "block nesting": ("steps:\n" + "- " * 100_000 + "settle", "limit of 64 levels"),
    "nesting by alias": (ALIASED_DEPTH, "limit of 64 levels"),
    "alias expansion": (LAUGHS, "limit of 100,000 values"),
    "aliased text": (LONG_TEXT, "limit of 100,000 values"),
    "repeats": (
        "steps: [{repeat: {times: 999, steps: [{repeat: {times: 1..999, steps: [settle]}}]}}]",
        "limit of 100,000 steps",
    ),
    "jobs": ("steps: [{submit: 999999999}]", "limit of 100,000 steps"),
    "a long soak": (SOAK + "duration: 365d}", "limit of 200,000 faults"),
    "a dense soak": (SOAK + "duration: 8h, every: 0s}", "limit of 200,000 faults"),
    "a wide soak": (SOAK + "duration: 8h, at_once: 1000}", "limit of 200,000 faults"),
    "a duration": ("steps: [{sleep: 99999d}]", "limit of ten years"),
    "an expression": (
        "steps: [settle]\nchecks: {rules: {r: {never: " + "a || " * 5000 + "a}}}",
        "limit of 10,000 characters",
    ),
    "a pattern": ("steps: [{wait: {log: " + "a|" * 9000 + "}}]", "limit of 10,000 characters"),
}


@pytest.mark.parametrize("excess", TOO_MUCH)
def test_excess_is_refused_by_naming_the_limit(files, excess):
    body, said = TOO_MUCH[excess]
    (error,) = files.errors(body)
    assert said in error


def test_target_with_too_many_nodes_is_refused(files):
    files.edit_target("nodes:\n", "nodes:\n" + "".join(f"  n{n}:\n" for n in range(300)))
    assert files.errors() == ["a target has at most 256 nodes"]


def test_limits_are_well_above_real_use(files):
    steps = "steps:\n" + "  - kill: {nodes: worker, for: 1s}\n" * 1000
    experiment = files.load(steps + SOAK + "duration: 72h, at_once: 3}").experiment
    assert (len(experiment.steps), experiment.soak.duration.low) == (1000, 72 * 3600)
