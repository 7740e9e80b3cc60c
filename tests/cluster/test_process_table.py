"""Scans of the machine are shared, and nobody gets one that began before they asked."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos.cluster import process_table
from chaos.cluster.process_table import ProcessTable


class CountingLock:
    def __init__(self):
        self.lock, self.arrivals = threading.Lock(), threading.Semaphore(0)

    def __enter__(self):
        self.arrivals.release()
        self.lock.acquire()

    def __exit__(self, *_):
        self.lock.release()


def test_those_who_ask_during_a_scan_share_the_next(monkeypatch):
    table, scanning, scans = ProcessTable(), threading.Event(), []
    table._lock = lock = CountingLock()

    def scan():
        scans.append(len(scans))
        if len(scans) == 1:
            scanning.set()
            assert all(lock.arrivals.acquire(timeout=30) for _ in range(9))
        return [scans[-1]]

    monkeypatch.setattr(process_table, "_scan", scan)
    with ThreadPoolExecutor(9) as pool:
        first = pool.submit(table.read)
        assert scanning.wait(30)
        later = [pool.submit(table.read) for _ in range(8)]
    assert first.result() == [0]
    assert [each.result() for each in later] == [[1]] * 8
    assert table.read() == [2]


def test_a_scan_that_failed_leaves_no_stale_answer(monkeypatch):
    table, outcomes = ProcessTable(), iter([["old"], None, ["new"]])
    monkeypatch.setattr(process_table, "_scan", lambda: list(next(outcomes)))
    assert table.read() == ["old"]
    with pytest.raises(TypeError):
        table.read()
    assert table.read() == ["new"]
