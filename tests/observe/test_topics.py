import asyncio
import faulthandler
import io
import threading

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.history.events import Entry, Worker
from chaos.observe.answer import Answer
from chaos.spec import topics
from chaos.spec.calls import Observation
from chaos.spec.model import fields
from chaos.spec.target import TOPICS, Observe
from tests.command import eventually
from tests.observe.readers import reader


@pytest.mark.parametrize(
    ("entry", "answer", "leads"),
    [
        ({}, "anything", True),
        ({"when": "role == 'primary'"}, {"role": "primary"}, True),
        ({"when": "role == 'primary'"}, {"role": "backup"}, False),
        ({"when": "@ == 'ACTIVE'"}, "ACTIVE\n", True),
        ({"lines": "mode: leader"}, "version 3\nmode: leader\n", True),
        ({"lines": "mode: leader"}, "mode: follower\n", False),
    ],
)
def test_who_leads(entry, answer, leads):
    poll = reader("leader", entry)(answer)
    assert (poll.outcome, poll.leads) == ("ok", leads)


def test_workers_are_told_only_when_they_change():
    read = reader("workers", {"fields": {"jobs": "jobs"}, "states": {"BUSY": "up"}})
    answer = [{"name": "w1", "state": "BUSY", "jobs": "7, 8"}]
    assert read(answer).workers == [Worker("w1", "up", "BUSY", ["7", "8"])]
    assert read(answer).workers is None


def test_every_topic_has_a_key_in_the_target_and_a_reader():
    not_polled = ("owners", "authority", "job", "clock")
    assert list(TOPICS) == [key for key in fields(Observe) if key not in not_polled]
    for topic in topics.BY_NAME.values():
        assert set(topic.keys) <= set(fields(Observation))
        assert topic.name == reader(topic.name)(Answer("failed", [b""])).TOPIC


def test_prometheus_text():
    read = reader("metrics")
    text = (
        '# HELP a b\nopen 3\nrequests{path="/a b}"} 1e3 1700000000\nratio NaN\nh 2 # {id="1"} 9\n'
    )
    assert read(text).values == {"open": 3, 'requests{path="/a b}"}': 1000, "h": 2}
    assert read("open 3\nh 5\n").values == {"h": 5, 'requests{path="/a b}"}': None}
    assert read("<html> hello").outcome == "unreadable"


@pytest.mark.parametrize(
    ("line", "name"),
    [
        ('m {a="b"} 2', 'm{a="b"}'),
        ('m{a="b"}2', 'm{a="b"}'),
        ('m{a="b", c="d",}\t2 1.7E9', 'm{a="b", c="d",}'),
        ("m{} 2", "m{}"),
        ('m{"a.b"="c"} 2', 'm{"a.b"="c"}'),
        ('m{a="} 1 # {"} 2 # {id="1"} 9', 'm{a="} 1 # {"}'),
        (r'm{a="\"}\\"} 2', r'm{a="\"}\\"}'),
        ('m{a="5" disk"} 2', 'm{a="5" disk"}'),
        ('{"jobs.open"} 2', "jobs.open"),
        ('{"jobs, öpen", "a.b"="c,d", e="f"} 2 17', 'jobs, öpen{"a.b"="c,d",e="f"}'),
        ('{a="b","jobs.open"} 2', 'jobs.open{a="b"}'),
    ],
)
def test_every_spelling_of_a_prometheus_sample(line, name):
    assert reader("metrics")(f"{line}\nopen 3\n").values == {name: 2, "open": 3}


@pytest.mark.parametrize(
    "line", ["m", "m2", 'm{a="b"}', 'm{a="b" 2', '{a="b"} 2', "m two", "m 1 x"]
)
def test_a_broken_prometheus_sample_is_unreadable(line):
    assert reader("metrics")(f"open 3\n{line}\n").outcome == "unreadable"


def test_json_metrics_have_dotted_names():
    assert reader("metrics")({"a": {"b": 2, "c": "text"}}).values == {"a.b": 2}


def test_a_ledger_of_the_users_own():
    read = reader("executions")
    run = {"id": 1, "job": "j", "node": "n", "start": "1970-01-01T00:00:05Z"}
    assert read([run]).entries == [Entry("start", "j", "j/1", "n", 5)]
    assert read([run | {"end": 9}]).entries == [Entry("end", "j", "j/1", "n", 9)]


def wait_for_reply(gate):
    gate.wait()


def serve(gate):
    wait_for_reply(gate)


def test_threads_as_faulthandler_prints_them(tmp_path):
    gate, read = threading.Event(), reader("tasks", {"format": "python"})
    for _ in range(2):
        threading.Thread(target=serve, args=[gate]).start()

    def both_are_parked():
        with (tmp_path / "dump").open("w") as file:
            faulthandler.dump_traceback(file)
        groups = read((tmp_path / "dump").read_text()).groups or {}
        assert not any("both_are_parked" in frame for each in groups.values() for frame in each)
        return groups.get("test_topics.serve") == {"test_topics.wait_for_reply": 2}

    try:
        assert eventually(both_are_parked, 10)
    finally:
        gate.set()


def test_asyncio_tasks_as_they_print_themselves():
    async def notify():
        await asyncio.Event().wait()

    async def dump():
        tasks, text = [asyncio.create_task(notify()) for _ in range(3)], io.StringIO()
        await asyncio.sleep(0)
        for task in tasks:
            task.print_stack(file=text)
        return text.getvalue()

    poll = reader("tasks", {"format": "python"})(asyncio.run(dump()))
    assert poll.groups == {"test_topics.notify": {"test_topics.notify": 3}}


def test_a_dump_that_faulthandler_cut_off_is_unknown():
    text = 'Thread 0x1 (most recent call first):\n  File "a.py", line 1 in f\n\n...\n'
    assert "cut off" in reader("tasks", {"format": "python"})(text).error


PIECES = [
    *(b"[", b"]", b"{", b"}", b",", b":", b'"id"', b'"state"', b'"name"', b'"running"', b"null"),
    *(b'"start"', b'"job"', b'"entry"', b"1", b"1e999", b"-", b" ", b"\n", b"\n\n", b"\t", b"\xff"),
    *(b"goroutine 1 [running]:\n", b"main.f()\n", b"\tf.go:1\n", b"created by ", b'"\\ud800"'),
    *(b"goroutine profile: total 1\n", b"1 @ 0x1\n", b"#\t0x1\tmain.f+0x1\n", b"9" * 5000),
    *(b"Thread 0x1 (most recent call first):\n", b'  File "a.py", line 1 in f\n', b"[" * 3000),
]
READERS = [
    ("jobs", {"fields": {"retries": "state", "name": "name"}}),
    ("jobs", {"lines": r"(?P<id>\S+) (?P<state>\S+)"}),
    ("jobs", {"items": "[?id]", "when": "id"}),
    *(("tasks", {"format": name}) for name in ("go", "python", "json")),
    *((topic, {}) for topic in ("workers", "metrics", "executions")),
    ("leader", {"when": "length(@) > `0`"}),
]


@pytest.mark.parametrize(("topic", "entry"), READERS)
@settings(derandomize=True, deadline=None, database=None, max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map(b"".join))
def test_no_answer_can_crash_a_reader(topic, entry, answer):
    poll = reader(topic, entry)(answer)
    assert poll.outcome == "ok" or poll.error
