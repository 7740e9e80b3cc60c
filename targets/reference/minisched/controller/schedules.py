"""Periodic jobs. Of the ticks that fall due while nobody leads, the latest fires."""

import time
from dataclasses import replace

from minisched.controller.journal import Schedule
from minisched.controller.table import Table
from minisched.errors import Refused
from minisched.process import log


def add(table: Table, request: object) -> None:
    """Each tick gets the command, with its own id for the word ID."""
    match request:
        case {"name": str(name), "every": int(every), "command": [_, *_] as words} if every > 0:
            schedule = Schedule(every=every, command=[*map(str, words)], fired=int(time.time()))
            with table.access():
                table.commit(schedules=table.schedules | {name: schedule})
        case _:
            raise Refused(400, "a schedule needs a name, a command, and whole seconds as `every`")


def remove(table: Table, name: str) -> None:
    with table.access():
        if name not in table.schedules:
            raise Refused(404, f"there is no schedule {name}")
        table.commit(schedules={key: each for key, each in table.schedules.items() if key != name})


def fire(table: Table) -> None:
    with table.access():
        for name, schedule in table.schedules.items():
            due = int(time.time()) // schedule["every"] * schedule["every"]
            if due > schedule["fired"]:
                job = table.new_job(f"{name}@{due}", [])
                command = [job.id if word == "ID" else word for word in schedule["command"]]
                # In one commit, so that no successor fires it again.
                schedules = table.schedules | {name: schedule | {"fired": due}}
                table.commit(replace(job, command=command), schedules=schedules)
                log.info("fired %s as job %s", name, job.id)
