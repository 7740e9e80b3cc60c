import tracemalloc
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from chaos.relay.names import masked
from chaos.relay.protocols import Reader
from tests.relay.talks import ID, TALKS, pg, resp

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)
talks = pytest.mark.parametrize("talk", TALKS.values(), ids=TALKS)


@talks
def test_each_message_gets_its_name(talk):
    reader = Reader({})
    for side, data, names in talk:
        assert [name for _, name in reader.read(side, data)] == names
    assert not reader.unread


@talks
@seeded
@given(random=st.randoms(use_true_random=False))
def test_the_names_do_not_depend_on_how_the_stream_is_cut(talk, random):
    reader = Reader({})
    for side, data, names in talk:
        cuts = {random.randrange(min(len(data), random.choice([12, 10**6]))) for _ in range(4)}
        found = []
        for start, end in pairwise([*sorted(cuts | {0}), len(data)]):
            news = reader.read(side, data[start:end])
            # Or nothing of the message would be left to hold.
            assert all(0 <= at < end - start for at, _ in news)
            found += [name for _, name in news]
        assert found == names


@talks
@seeded
@given(random=st.randoms(use_true_random=False))
def test_a_damaged_stream_is_read_or_given_up(talk, random):
    reader = Reader({})
    for side, data, _ in talk:
        damaged = bytearray(data)
        if random.random() < 0.3:
            damaged[random.randrange(min(len(data), 80))] = random.randrange(256)
        for at, name in reader.read(side, bytes(damaged)):
            assert 0 <= at < len(damaged)
            assert name.isascii()
            assert name.isprintable()
    assert "our parser failed" not in reader.unread


def test_a_message_begins_where_the_one_before_it_ends():
    first = resp("SET", "a", "1")
    assert Reader({}).read("request", first + resp("GET", "a")) == [
        (0, "SET a"),
        (len(first), "GET a"),
    ]


@pytest.mark.parametrize(
    ("turns", "what"),
    [
        ([("request", b"\x16\x03\x01\x02\x00\x01\x00\x01\xfc")], "TLS"),
        ([("request", b"\0\0\0\x08\x04\xd2\x16\x2f"), ("reply", b"S")], "TLS"),
        ([("request", b"PRI * HTTP/2.0\r\n\r\n")], "a protocol that we do not know"),
        ([("reply", b"220 hello\r\n")], "a protocol that we do not know"),
        ([("request", resp("MONITOR"))], "a stream of Redis that has no requests and answers"),
        (
            [
                ("request", b"GET /ws HTTP/1.1\r\nHost: a\r\nUpgrade: websocket\r\n\r\n"),
                ("reply", b"HTTP/1.1 101 Switching Protocols\r\n\r\n"),
            ],
            "something other than HTTP/1",
        ),
    ],
)
def test_it_says_what_it_cannot_read(turns, what):
    reader = Reader({})
    for side, data in turns:
        reader.read(side, data)
    assert reader.unread == what
    assert reader.read("request", resp("GET", "a")) == []


@pytest.mark.parametrize(
    "opening",
    [
        b"*3\r\n$3\r\nSET\r\n$1\r\na\r\n$4000000000\r\n",
        b"*1\r\n$",
        b"\0\0\0\x08\0\3\0\0" + pg(b"S")[:1] + b"\xf0\0\0\0",
        b"AMQP\0\0\x09\x01\3\0\1\xf0\0\0\0",
        b"PUT / HTTP/1.1\r\nHost: a\r\nContent-Length: 4000000000\r\n\r\n",
        b"PUT / HTTP/1.1\r\nHost: ",
    ],
)
def test_an_endless_message_takes_no_memory(opening):
    reader, chunk = Reader({}), b"1" * 65536
    reader.read("request", opening)
    tracemalloc.start()
    for _ in range(300):
        reader.read("request", chunk)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20


@pytest.mark.parametrize(
    ("key", "name"),
    [
        (f"rq:job:{ID}:dependents", "rq:job:*:dependents"),
        ("celery-task-meta-chaos-12.second", "celery-task-meta-*"),
        ("/api/v2/dags/run_2027-01-03T01:02:03", "/api/v2/dags/run_*"),
        ("rq:worker:9f86d081884c7d65", "rq:worker:*"),
        ("session:" + "aBcD" * 8, "session:*"),
        ("celery\x06\x163", "celery*"),
    ],
)
def test_ids_are_masked(key, name):
    assert masked(key.encode()) == name
