import os

import pytest

from chaos.run import load_gauge
from chaos.run.host import Host


@pytest.fixture
def watch(tmp_path, monkeypatch):
    """Returns the loads that a host reports in some seconds with so many tasks for each core."""
    monkeypatch.setattr(load_gauge, "LOADAVG", tmp_path / "loadavg")

    def watch(host, tasks, seconds, speed):
        load_gauge.LOADAVG.write_text(f"0.1 0.1 0.1 {tasks * os.cpu_count()}/500 77\n")
        return [load for _ in range(seconds * 10) if (load := host.overload(speed))]

    return watch


@pytest.mark.parametrize(
    ("tasks", "speed", "loads"),
    [(12, 1, []), (13, 1, [13, 13]), (4, 2, []), (4, 5, [4, 4]), (3, 20, [])],
)
def test_a_faster_clock_bears_less_load(watch, tasks, speed, loads):
    assert watch(Host(), tasks, 3, speed) == loads


def test_the_load_of_a_start_does_not_count_once_the_cluster_is_ready(watch):
    remembering, forgetting = Host(), Host()
    watch(remembering, 8, 2, speed=5)
    watch(forgetting, 8, 2, speed=5)
    forgetting.forget_load()
    assert watch(remembering, 1, 2, speed=5) == [4.5]
    assert watch(forgetting, 1, 2, speed=5) == []
    assert watch(forgetting, 8, 2, speed=5) == [4.5, 8]
