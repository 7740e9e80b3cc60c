"""Exchanges in each protocol: what each side sends in turn, and the names that it must get."""

import struct

from pamqp import body, commands, frame, header

ID = "3f2b8c1e-9a4d-4e6f-8b7a-1c2d3e4f5a6b"


def resp(*words):
    encoded = [each if isinstance(each, bytes) else each.encode() for each in words]
    return b"*%d\r\n" % len(words) + b"".join(b"$%d\r\n%b\r\n" % (len(x), x) for x in encoded)


def asks(data, *names):
    return "request", data, list(names)


def answers(data, *names):
    return "reply", data, list(names)


REDIS = [
    asks(resp("AUTH", "hunter2") + resp("CLIENT", "SETNAME", "me")),
    answers(b"+OK\r\n+OK\r\n"),
    asks(resp("BRPOP", "celery", "celery\x06\x163", "1"), "BRPOP celery"),
    answers(b"*-1\r\n"),
    asks(resp("brpop", "celery", "1"), "BRPOP celery"),
    answers(resp("celery", b"\r\n*1\r\n" * 9000), "BRPOP celery"),
    asks(resp("GET", f"meta-{ID}") + resp("GET", "meta-chaos-7.left"), "GET meta-*", "GET meta-*"),
    answers(b"$-1\r\n$0\r\n\r\n", "GET meta-* (empty)", "GET meta-*"),
    asks(
        resp("MULTI") + resp("ZADD", "index", "1", ID) + resp("HSET", "a", "b", "c") + resp("EXEC"),
        "EXEC of ZADD index, HSET",
    ),
    answers(b"+OK\r\n+QUEUED\r\n+QUEUED\r\n*2\r\n:1\r\n*1\r\n:1\r\n", "EXEC of ZADD index, HSET"),
    asks(resp("EVALSHA", "0a1b2c" + "3" * 34, "1", "key", "fetch"), "EVALSHA 0a1b2c fetch"),
    answers(b"*0\r\n"),
    asks(resp("EVALSHA", "0a1b2c" + "3" * 34, "1", "key", "ack"), "EVALSHA 0a1b2c ack"),
    answers(b"$-1\r\n", "EVALSHA 0a1b2c ack (empty)"),
    asks(resp("XREADGROUP", "GROUP", "g", ID, "STREAMS", "jobs", ">"), "XREADGROUP jobs"),
    answers(b"*-1\r\n"),
    asks(resp("SUBSCRIBE", "news:17")),
    answers(b"*3\r\n$9\r\nsubscribe\r\n$7\r\nnews:17\r\n:1\r\n"),
    answers(resp("message", "news:17", "a secret"), "message news:*"),
    asks(resp("UNSUBSCRIBE")),
    answers(b"*3\r\n$11\r\nunsubscribe\r\n$7\r\nnews:17\r\n:0\r\n"),
    asks(resp("LRANGE", "words", "0", "-1"), "LRANGE words"),
    answers(resp("message", "in a", "list"), "LRANGE words"),
]
RESP3 = [
    asks(resp("HELLO", "3")),
    answers(b"%2\r\n$6\r\nserver\r\n$5\r\nredis\r\n$7\r\nmodules\r\n*0\r\n"),
    asks(resp("HGETALL", "rq:job:" + ID), "HGETALL rq:job:*"),
    answers(b">3\r\n$7\r\nmessage\r\n$4\r\nnews\r\n$1\r\nx\r\n", "message news"),
    answers(b"|1\r\n+ttl\r\n:3\r\n%1\r\n+a\r\n,1.5\r\n", "HGETALL rq:job:*"),
    asks(resp("BLMOVE", "queue", "taken", "LEFT", "RIGHT", "1"), "BLMOVE queue"),
    answers(b"_\r\n"),
]


def pg(kind, payload=b""):
    return kind + struct.pack(">I", len(payload) + 4) + payload


def prepared(text, name=b""):
    parse = pg(b"P", name + b"\0" + text + b"\0\0\0") if text else b""
    return parse + pg(b"B", b"\0" + name + b"\0" + b"\0" * 6) + pg(b"E", b"\0" * 5) + pg(b"S")


def done(tag, status=b"I"):
    return pg(b"C", tag + b"\0") + pg(b"Z", status)


POSTGRES = [
    asks(struct.pack(">II", 8, 80877103)),
    answers(b"N"),
    asks(struct.pack(">II", 16, 3 << 16) + b"user\0me\0"),
    answers(pg(b"R", b"\0\0\0\3")),
    asks(pg(b"p", b"hunter2\0")),
    answers(pg(b"R", b"\0\0\0\0") + pg(b"S", b"a\0b\0") + pg(b"Z", b"I")),
    asks(pg(b"Q", b"BEGIN\0")),
    answers(done(b"BEGIN", b"T")),
    asks(prepared(b"/* UPDATE x */ update \"jobs\"\n set a = 'b; DELETE c'", b"s1"), "UPDATE jobs"),
    answers(pg(b"1") + pg(b"2") + done(b"UPDATE 1", b"T"), "UPDATE jobs"),
    asks(pg(b"Q", b"SELECT id FROM runs FOR UPDATE SKIP LOCKED\0"), "SELECT runs"),
    answers(pg(b"D", b"\0\1\0\0\0\0017") + done(b"SELECT 1", b"T"), "SELECT runs"),
    asks(pg(b"Q", b"COMMIT\0"), "COMMIT of UPDATE jobs"),
    answers(done(b"COMMIT"), "COMMIT of UPDATE jobs"),
    asks(pg(b"Q", b"BEGIN\0") + prepared(b"", b"s1"), "UPDATE jobs"),
    answers(done(b"BEGIN", b"T") + pg(b"2") + done(b"UPDATE 0", b"T")),
    asks(pg(b"Q", b"COMMIT\0")),
    answers(done(b"COMMIT")),
    asks(prepared(b"SELECT * FROM fetch_job_v2($1)"), "SELECT fetch_job_v2"),
    answers(pg(b"D", b"\0\2" + b"\xff" * 8) + done(b"SELECT 1")),
    asks(
        prepared(b"WITH a AS (SELECT 1 FROM b FOR UPDATE SKIP LOCKED) DELETE FROM jobs_7"),
        "DELETE jobs_*",
    ),
    answers(done(b"DELETE 10"), "DELETE jobs_*"),
    answers(pg(b"A", b"\0\0\0\7queue\0a secret\0"), "NOTIFY queue"),
]

_CONTENT = frame.marshal(header.ContentHeader(body_size=50_000), 1) + frame.marshal(
    body.ContentBody(b"\1" * 50_000), 1
)
_Basic = commands.Basic
AMQP = [
    asks(b"AMQP\0\0\x09\x01"),
    answers(frame.marshal(commands.Connection.Start(), 0)),
    asks(frame.marshal(commands.Connection.StartOk(response="\0me\0hunter2"), 0)),
    asks(frame.marshal(_Basic.Publish(routing_key="celery"), 1) + _CONTENT, "basic.publish celery"),
    answers(frame.marshal(_Basic.Ack(1), 1), "basic.publish celery"),
    answers(b"\x08\0\0\0\0\0\0\xce"),
    answers(
        frame.marshal(_Basic.Deliver("tag", 1, False, "replies", ID), 1) + _CONTENT,
        "basic.deliver replies *",
    ),
    asks(frame.marshal(_Basic.Ack(1), 1), "basic.ack"),
    asks(frame.marshal(_Basic.Get(queue="jobs"), 2), "basic.get jobs"),
    answers(frame.marshal(_Basic.GetEmpty(), 2)),
    asks(frame.marshal(_Basic.Get(queue="jobs"), 2), "basic.get jobs"),
    answers(frame.marshal(_Basic.GetOk(2, False, "", "jobs", 0), 2), "basic.get jobs"),
]

_CLAIM = b"POST /v1/claim?token=hunter2 HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\n\r\n{}"
_NOTHING = b"HTTP/1.1 204 No Content\r\n\r\n"
_IDLE = b'HTTP/1.1 200 OK\r\nContent-Length: 12\r\n\r\n{"job":null}'
_A_JOB = b'HTTP/1.1 200 OK\r\nContent-Length: 16\r\n\r\n{"job":{"id":1}}'
HTTP = [
    asks(_CLAIM * 2, "POST /v1/claim", "POST /v1/claim"),
    answers(_NOTHING * 2, "POST /v1/claim (empty)"),
    asks(_CLAIM, "POST /v1/claim"),
    answers(
        b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
        b"5\r\nHTTP/\r\n0\r\n\r\n",
        "POST /v1/claim",
    ),
    asks(b"HEAD /jobs/17 HTTP/1.1\r\nHost: a\r\n\r\n", "HEAD /jobs/*"),
    answers(b"HTTP/1.1 200 OK\r\nContent-Length: 900\r\n\r\n", "HEAD /jobs/*"),
    asks(b"GET /jobs HTTP/1.1\r\nHost: a\r\n\r\n", "GET /jobs"),
    answers(b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n[]"),
    asks(b"GET /next HTTP/1.1\r\nHost: a\r\n\r\n" * 3, *["GET /next"] * 3),
    answers(_IDLE + _A_JOB + _IDLE, "GET /next", "GET /next (longer)", "GET /next"),
    asks(b"PUT /jobs/%b/done HTTP/1.0\r\n\r\n" % ID.encode(), "PUT /jobs/*/done"),
    answers(b"HTTP/1.0 200 OK\r\n\r\nuntil it closes", "PUT /jobs/*/done"),
]
TALKS = {"redis": REDIS, "resp3": RESP3, "postgres": POSTGRES, "amqp": AMQP, "http": HTTP}
