import json
from subprocess import CompletedProcess

import pytest

from benchmarks.mutant_run import SOAK, classify
from chaos.spec.load import load_scenario


@pytest.mark.parametrize(
    ("status", "ready_at", "fate"),
    [(0, 2, "survived"), (1, 2, "caught"), (3, 2, "doubted"), (3, None, "dead"), (1, None, "dead")],
)
def test_a_result_is_classified(status, ready_at, fate):
    result = {"ready_at": ready_at, "findings": [], "doubts": [], "seconds": 9}
    assert classify(CompletedProcess([], status, json.dumps(result), "")).fate == fate


def test_a_crash_of_the_harness_is_no_catch():
    assert classify(CompletedProcess([], 1, "", "Traceback")).fate == "doubted"


def test_the_soak_loads():
    assert load_scenario(SOAK).warnings == []
