"""A login gives the other calls a token, and a new one when that has expired."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from chaos.observe.observer import Observer
from tests.checks.story import OBSERVE, scenario
from tests.observe.server import serving

LOGIN = {"http": {"port": "api", "path": "/login"}}
JOBS = {"port": "api", "path": "/jobs"}
PLACED = JOBS | {"headers": {"X-Key": "${login.token}"}}


class Gate:
    def __init__(self, answer=lambda token: (200, {"access_token": token})):
        self.logins, self.valid, self._answer = 0, None, answer

    def __call__(self, path, query, headers):
        if path == "/login":
            self.logins += 1
            self.valid = f"t0ken-number-{self.logins}"
            return self._answer(self.valid)
        shown = headers["X-Key"] or headers.get("Authorization", "").removeprefix("Bearer ")
        if shown != self.valid:
            return 401, {}
        return 200, [{"id": 1, "state": "running"}]


def asking(gate, http, login=LOGIN):
    operations = {"submit": {"exec": ["true"]}, "login": login}
    chosen = scenario({"observe": OBSERVE | {"jobs": {"http": http}}, "operations": operations})
    return serving(chosen, gate), chosen.target.observe.jobs


def poll(caller, entry, node="controller"):
    return Observer(caller, node, "jobs").poll([entry])


@pytest.mark.parametrize("http", [JOBS, PLACED], ids=["bearer", "placed"])
def test_token_is_kept_until_it_is_rejected_and_then_renewed_once(http):
    server, entry = asking(gate := Gate(), http)
    with server as caller, ThreadPoolExecutor(4) as pool:
        assert [poll(caller, entry).outcome for _ in range(3)] == ["ok"] * 3
        assert gate.logins == 1
        gate.valid = "expired"
        assert set(pool.map(lambda _: poll(caller, entry).outcome, range(4))) == {"ok"}
        assert gate.logins == 2
        assert caller.safe("t0ken-number-1 t0ken-number-2") == "[secret] [secret]"


def test_token_may_be_anywhere_in_the_answer_and_come_from_another_node():
    gate = Gate(lambda token: (200, {"auth": {"jwt": token}}))
    server, entry = asking(gate, PLACED, LOGIN | {"token": "auth.jwt", "nodes": "backup"})
    with server as caller:
        assert poll(caller, entry, "scheduler").outcome == "ok"


@pytest.mark.parametrize(
    ("answer", "outcome", "said"),
    [
        (lambda token: (401, "wrong password"), "unreadable", "credentials are not accepted"),
        (lambda token: (400, "no user"), "unreadable", "login was refused: HTTP 400"),
        (lambda token: (200, {"jwt": token}), "unreadable", "say where it is with `token`"),
        (lambda token: (200, {"token": "worthless"}), "unreadable", "credentials are not accepted"),
        (lambda token: (503, "starting"), "failed", "login failed: HTTP 503"),
    ],
)
def test_only_a_login_that_the_node_fails_is_held_against_it(answer, outcome, said):
    server, entry = asking(Gate(answer), JOBS)
    with server as caller:
        read = poll(caller, entry)
    assert (read.outcome, said in read.error, "t0ken" in read.error) == (outcome, True, False)


def test_nodes_that_share_one_session_do_not_keep_logging_each_other_out():
    server, entry = asking(gate := Gate(lambda token: (200, {"token": f"Bearer {token}"})), JOBS)
    with server as caller:
        reads = [poll(caller, entry, node).outcome for node in ["controller", "backup"] * 3]
        assert (set(reads), gate.logins, caller.safe(gate.valid)) == ({"ok"}, 1, "[secret]")


def forbidding(gate):
    """Answers 403 in place of 401, as Airflow does."""

    def answer(*request):
        status, body = gate(*request)
        return 403 if status == 401 else status, body

    return answer


@pytest.mark.parametrize("http", [JOBS, PLACED], ids=["bearer", "placed"])
def test_a_token_that_is_forbidden_after_a_restart_is_renewed(http):
    server, entry = asking(forbidding(gate := Gate()), http)
    with server as caller:
        for logins in (1, 2, 3):
            assert (poll(caller, entry).outcome, gate.logins) == ("ok", logins)
            gate.valid = "signed with another key"


def test_a_403_for_a_new_token_is_final_and_a_later_call_still_recovers():
    gate, is_banned = Gate(lambda token: (200, {"token": "banned" if is_banned else token})), False
    server, entry = asking(forbidding(gate), JOBS)
    with server as caller:
        assert poll(caller, entry).outcome == "ok"
        gate.valid, is_banned = "signed with another key", True
        assert (poll(caller, entry).outcome, gate.logins) == ("unreadable", 2)
        is_banned = False
        assert (poll(caller, entry).outcome, gate.logins) == ("ok", 3)


def test_logins_that_cure_no_403_get_ever_rarer():
    gate, is_over_quota = Gate(), False
    server, entry = asking(
        lambda *x: (403, {}) if is_over_quota and x[0] == "/jobs" else gate(*x), JOBS
    )
    with server as caller:
        assert poll(caller, entry).outcome == "ok"
        is_over_quota = True
        assert {poll(caller, entry).outcome for _ in range(30)} == {"unreadable"}
        assert gate.logins == 7


def test_a_user_who_was_never_let_in_does_not_keep_logging_in():
    server, entry = asking(forbidding(gate := Gate(lambda _: (200, {"token": "banned"}))), JOBS)
    with server as caller:
        assert ({poll(caller, entry).outcome for _ in range(3)}, gate.logins) == ({"unreadable"}, 1)
