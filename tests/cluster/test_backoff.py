"""How long connections stay silent after a heal."""

import pytest

from chaos.cluster.compose import backoff
from chaos.history import events as e
from tests.fake.cluster import FakeCluster
from tests.fake.runs import run
from tests.run.test_whole_runs import events


def row(timer, state="ESTAB", peer="10.0.0.2"):
    return f"{state} 0 1 10.0.0.1:40000 {peer}:80 timer:({timer})"


@pytest.mark.parametrize(
    ("socket", "seconds"),
    [
        (row("on,412ms,1"), 0.662),
        (row("on,5.012ms,4"), 5.262),
        (row("on,5.012sec,4"), 5.262),
        (row("on,3sec,4"), 3.25),
        (row("on,24sec,7"), 25.25),
        (row("on,1min41sec,9"), 102.25),
        (row("on,,2"), 0.25),
        (row("persist,2sec,3"), 2.25),
        (row("on,900ms,0", "SYN-SENT"), 1.15),
        (row("on,2sec,3", peer="[::ffff:10.0.0.2]"), 2.25),
        (row("on,200ms,0"), 0),
        (row("keepalive,14sec,2"), 0),
        (row("on,24sec,7", peer="10.0.0.22"), 0),
    ],
)
def test_the_timer_of_a_socket_that_lost_a_packet_is_read(socket, seconds):
    sockets = f"LISTEN 0 5 0.0.0.0:80 0.0.0.0:*\n{socket}\n"
    assert backoff.measured(sockets, {"10.0.0.2"}) == seconds


def test_a_timer_that_cannot_be_read_is_not_taken_for_none():
    with pytest.raises(ValueError, match="no time"):
        backoff.measured(row("on,soon,2"), {"10.0.0.2"})


@pytest.mark.parametrize("first", [0.2, 1])
@pytest.mark.parametrize("length", [0.1, 3.1, 12.7, 64, 400])
def test_the_estimate_outlasts_the_next_try(first, length):
    tried_at, wait = 0, first
    while tried_at <= length:
        tried_at, wait = tried_at + wait, min(2 * wait, 120)
    assert tried_at - length < backoff.at_most(length) < length + 2


@pytest.mark.parametrize(("mode", "seconds"), [("drop", 1.5), ("reset", 0)])
def test_it_is_recorded_with_the_end_of_a_drop(tmp_path, monkeypatch, mode, seconds):
    monkeypatch.setattr(FakeCluster, "backoff", lambda self, pairs: 1.5 * any(pairs))
    result = run(tmp_path, [{"partition": {"nodes": "w1", "mode": mode, "for": 1}}])
    assert [each.backoff for each in events(result, e.FaultEnded)] == [seconds]
