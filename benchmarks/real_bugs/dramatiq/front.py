"""Submits and lists messages. Usage: front REDIS_ADDRESS PORT"""

import json
import sys

from benchmarks.real_bugs.dramatiq.app import declare_actor
from benchmarks.real_bugs.shared import api

address, port = sys.argv[1:]
actor = declare_actor(address)


def jobs() -> list[dict[str, str]]:
    """A message is stored until it is acknowledged, and queued until a worker fetches it."""
    reads = actor.broker.client.pipeline()
    reads.lrange("dramatiq:default", 0, -1)
    reads.hgetall("dramatiq:default.msgs")
    queued, stored = reads.execute()
    return [
        {"id": json.loads(message)["args"][0], "state": "queued" if key in queued else "fetched"}
        for key, message in stored.items()
    ]


def submit(name: str, runtime: str) -> dict[str, str]:
    actor.send(name, runtime, "0")
    return {"id": name}


api.serve(int(port), {"/jobs": jobs, "/submit": submit})
