import json
from typing import Literal
from urllib.parse import quote

import msgspec
import pytest

from chaos.history.events import Doubted, JobsPoll, Row, Worker, WorkersPoll
from chaos.observe.secrets import Secrets
from chaos.spec.load import bare_scenario

TOKEN = 'k3y/"é&\\+🔑=tail'
SPELLINGS = {
    "as it is": TOKEN,
    "in a query": quote(TOKEN, safe=""),
    "in a path": quote(TOKEN).lower(),
    "in JSON": json.dumps(TOKEN)[1:-1],
    "in Go's JSON": json.dumps(TOKEN, ensure_ascii=False)[1:-1].replace("&", r"\u0026"),
    "in PHP's JSON": json.dumps(TOKEN)[1:-1].replace("/", r"\/"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_secret_is_hidden_however_it_is_escaped(spelling):
    secrets = Secrets(bare_scenario("reference", "test", {}), {"server.API_TOKEN": TOKEN})
    said = f"bad token {SPELLINGS[spelling]}!"
    assert secrets.hide(said) == "bad token [secret]!"
    assert secrets.hide_in(Doubted(said)) == Doubted("bad token [secret]!")


def hiding(*values):
    variables = {f"server.TOKEN_{number}": value for number, value in enumerate(values)}
    return Secrets(bare_scenario("reference", "test", {}), variables)


@pytest.mark.parametrize("name", ["kind", "state", "event", "outcome", "effect", "other"])
def test_a_users_field_is_masked_whatever_its_name(name):
    def polls(value):
        extra = {name: value, "deep": [{name: value}]}
        return [
            JobsPoll(rows=[Row("1", "running", extra=extra)]),
            WorkersPoll(workers=[Worker("w", "up", extra=extra)]),
        ]

    assert list(map(hiding(TOKEN).hide_in, polls(TOKEN))) == polls("[secret]")


def test_our_own_words_stay_whole():
    class Noted(msgspec.Struct):
        kind: Literal["unreadable", "other"] | None
        text: str

    secrets = hiding("readable", "unknown")
    assert secrets.hide_in(Noted("unreadable", "unreadable")) == Noted("unreadable", "un[secret]")
    poll = JobsPoll(outcome="unreadable", rows=[Row("1", "unknown", raw="unknown")])
    hidden = secrets.hide_in(poll)
    assert (hidden.outcome, hidden.rows) == ("unreadable", [Row("1", "unknown", raw="[secret]")])


def test_a_secret_that_is_a_number_is_masked_in_a_users_field():
    poll = JobsPoll(t=73910245, rows=[Row("1", "running", extra={"pin": 73910245, "size": 3})])
    hidden = hiding("73910245").hide_in(poll)
    assert (hidden.t, hidden.rows[0].extra) == (73910245, {"pin": "[secret]", "size": 3})


def test_a_batch_of_log_keeps_its_lines():
    secrets = hiding("first-half\nsecond-half", "!@#$%^&*")
    said = "a first-half\nsecond-half b\nc !@#$%^&*\n"
    assert secrets.hide(said) == "a [secret]\n[secret] b\nc [secret]\n"
