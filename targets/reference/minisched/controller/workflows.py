"""Jobs that are submitted together, and wait for each other."""

from dataclasses import replace

from minisched import bugs
from minisched.controller.job import Job
from minisched.controller.table import Table
from minisched.errors import Refused
from minisched.process import log
from minisched.protocol import State


def submit(table: Table, request: object) -> None:
    """Each task gets the command, with its own name for the word NAME."""
    tasks, command = _parse(request)
    with table.access():
        jobs = {
            name: table.new_job(name, [name if word == "NAME" else word for word in command])
            for name in tasks
        }
        table.commit(*(replace(jobs[x], after=[jobs[y].id for y in tasks[x]]) for x in tasks))
    log.info("accepted a workflow of %d jobs", len(jobs))


def release(table: Table) -> None:
    """Runs at each tick of the table's clock, so it sees every end before that is forgotten."""
    with table.access():
        jobs = [job for job in table.jobs.values() if job.after and job.waiting]
        if changed := [new for job in jobs if (new := _reviewed(job, table)) != job]:
            table.commit(*changed)


def _reviewed(job: Job, table: Table) -> Job:
    states = {each: table.jobs[each].state for each in job.after if each in table.jobs}
    if any(state in (State.FAILED, State.CANCELLED) for state in states.values()):
        return job.completing(State.CANCELLED).finished(table.clock)
    done = (State.DONE, State.RUN) if bugs.on("eager-release") else (State.DONE,)
    return replace(job, after=[each for each in job.after if states.get(each) not in done])


def _parse(request: object) -> tuple[dict[str, list[str]], list[str]]:
    match request:
        case {"tasks": [*listed], "command": [_, *_] as words}:
            tasks = dict(map(_parse_task, listed))
            if all(name in tasks for after in tasks.values() for name in after):
                return tasks, [str(word) for word in words]
    raise Refused(400, "a workflow needs a command, and tasks that wait only for each other")


def _parse_task(task: object) -> tuple[str, list[str]]:
    match task:
        case {"name": str(name), "after": [*after]}:
            return name, [str(each) for each in after]
    raise Refused(400, "a task needs a name, and a list under `after`")
