import threading

from chaos.faults import turns


class Request:
    def __init__(self):
        self.has_gone = threading.Event()
        self.let_go = self.has_gone.set


def test_a_request_waits_for_the_answer_to_the_one_before(monkeypatch):
    monkeypatch.setattr(turns, "_PATIENCE", 600)
    queue, requests = turns.Turns(), [Request() for _ in range(3)]
    for request in requests:
        queue.admit(request)
    for gone in (1, 2, 3):
        assert [each.has_gone.is_set() for each in requests] == [True] * gone + [False] * (3 - gone)
        queue.note_answer()


def test_a_request_that_gets_no_answer_does_not_keep_the_others():
    queue, requests = turns.Turns(), [Request() for _ in range(3)]
    for request in requests:
        queue.admit(request)
    assert requests[-1].has_gone.wait(30)
