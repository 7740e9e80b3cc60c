"""A cluster that is correct, however it lags and whatever we do to it, gives no finding."""

from random import Random

import pytest

from chaos.history import events as e
from tests.checks.story import (
    LEDGER,
    ask,
    at,
    heal,
    kill,
    leads,
    partition,
    pause,
    polls,
    reads,
    row,
    run_ends,
    run_starts,
    story,
    submit,
    worker,
)

END = 60


def life(job, second, random):
    """One job: what we ask, what really runs, and what the nodes show, each a little late."""
    outcome = random.choice(["accepted"] * 5 + ["unknown"])
    attempts = random.choice([1, 1, 2])
    moments = at(second, submit(job, outcome, runtime=3, fails=attempts > 1))
    lag, seen_at = random.randint(0, 3), second + random.randint(0, 1)

    def then(seconds, state, *happenings):
        nonlocal seen_at
        moments.extend(at(seen_at, *happenings, controller={job: state}, backup={job: state}))
        moments.extend(at(seen_at + lag, scheduler={job: state}))
        seen_at += seconds

    then(random.randint(1, 2), row("pending", retries=0))
    if random.random() < 0.2:
        then(random.randint(0, 2), row("held", retries=0), ask("hold", job))
        then(1, row("pending", retries=0), ask("release", job))
    for retries in range(attempts):
        started = run_starts(job, retries), worker(job, jobs=[job])
        then(random.randint(0, 3), row("running", retries=retries, node=job), *started)
        then(random.randint(0, 2), row("completing", retries=retries), run_ends(job, retries))
        if retries + 1 < attempts:
            then(random.randint(0, 3), row("failed", retries=retries), worker(job))
    if random.random() < 0.2:
        then(
            random.randint(0, 3), row("cancelled", retries=retries), ask("cancel", job), worker(job)
        )
    else:
        end = "failed" if attempts > 1 else "succeeded"
        then(random.randint(8, 12), row(end, retries=retries), worker(job))
    then(0, None)
    return moments


def trouble(random):
    moments, leader, other = [], "controller", "backup"
    for second in range(5, END - 20, 12):
        blip = random.choice([leader, other, "scheduler"])
        moments += at(second - 3, reads(blip, "failed")) + at(second - 2, reads(blip, "ok"))
        if random.random() < 0.5:
            moments += at(second, random.choice([kill, pause])(leader), leads())
            leader, other = other, leader
            moments += at(second + random.randint(0, 2), leads(leader))
        else:
            moments += at(second, random.choice([kill, pause, partition])("scheduler"))
        moments += at(second + random.randint(3, 6), heal())
    return moments


@pytest.mark.parametrize("seed", range(10))
def test_correct_cluster_passes_and_settles(seed):
    random = Random(seed)
    lives = [life(f"j{second}", second, random) for second in range(1, END - 20, 2)]
    probe = at(
        END,
        e.SettleBegan(),
        submit("probe", probe=True),
        run_starts("probe"),
        run_ends("probe"),
        controller={"probe": "succeeded"},
        backup={"probe": "succeeded"},
    )
    history = story(
        at(0, backup={}), *lives, trouble(random), probe, polls(END + 15), target=LEDGER
    )
    assert (history.signatures, history.result.doubts, history.awaited) == ([], [], [])
