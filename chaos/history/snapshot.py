"""A snapshot is the state as plain data, for rules and custom checks."""

from collections.abc import Iterable
from copy import copy
from typing import Any, NamedTuple

from msgspec.structs import replace

from chaos.history.events import Row, Worker
from chaos.history.jobs import Job
from chaos.history.ledger import Execution
from chaos.history.nodes import NEVER
from chaos.history.state import State


class JobSnapshot(NamedTuple):
    """This is a copy of a job and its runs, which later events leave as it is."""

    job: Job
    runs: list[Execution]
    original: Job


class Scene(NamedTuple):
    """A snapshot is made from a scene, which is quick to take and safe to read in any thread."""

    leader: str | None
    jobs: dict[str, JobSnapshot]
    unknown: set[str]
    """The authority of these live jobs cannot be read now."""
    workers: list[Worker]
    metrics: dict[str, dict[str, float]]

    @classmethod
    def of(cls, state: State) -> "Scene":
        readable = {node for node in state.nodes if state.read_at(node, "jobs") > NEVER}
        jobs, unknown = {}, set()
        for key, job in state.jobs.live.items():
            if state.authority.read_at(job) == NEVER:
                unknown.add(key)
                continue
            views = {node: row for node, row in job.views.items() if node in readable}
            runs = list(map(copy, state.ledger.runs(key)))
            jobs[key] = JobSnapshot(replace(job, views=views, trail=list(job.trail)), runs, job)
        metrics = {
            name: node.metrics
            for name, node in state.nodes.items()
            if state.read_at(name, "metrics") > NEVER
        }
        return cls(state.leader, jobs, unknown, state.roster().known, metrics)

    def as_data(self, sightings: Iterable[JobSnapshot]) -> dict[str, Any]:
        workers = [_worker(worker) for worker in self.workers]
        hosts: dict[str, list[dict[str, Any]]] = {}
        for worker in workers:
            for job_id in worker["jobs"]:
                hosts.setdefault(job_id, []).append(worker)
        by_name = {worker["name"]: [worker] for worker in workers}
        jobs, ledger = [], []
        for job, executions, _ in sightings:
            ledger += (runs := [run_fields(job, each) for each in executions])
            if row := job.truth or (job.last_truth if job.seen_final else None):
                jobs.append(_job(job, row, hosts.get(row.id) or by_name.get(row.node, []), runs))
        metrics = {node: dict(values) for node, values in self.metrics.items()}
        return {
            "leader": self.leader,
            "jobs": jobs,
            "workers": workers,
            "metrics": metrics,
            "ledger": ledger,
        }


def snapshot(state: State) -> dict[str, Any]:
    scene = Scene.of(state)
    return scene.as_data(scene.jobs.values())


def job_as_data(state: State, job: Job) -> dict[str, Any]:
    """Returns the job as a snapshot has it, however old. Its state is None until it is listed."""
    row = job.last_truth or Row(job.id or "", "", name=job.key)
    hosts = [_worker(x) for x in state.roster().known if row.id in x.jobs or x.name == row.node]
    data = _job(job, row, hosts, [run_fields(job, each) for each in state.ledger.runs(job.key)])
    # A scheduler that forgets finished jobs never shows their end.
    end = job.ticket.end if job.ticket else None
    return data | {"id": row.id or None, "state": end or row.state or None}


def row_fields(row: Row) -> dict[str, Any]:
    kin = {key: x for key, x in (("child", row.child), ("tick", row.tick)) if x is not None}
    return (row.extra or {}) | {"id": row.id, "name": row.name} | kin | _progress(row)


def _progress(row: Row) -> dict[str, Any]:
    return {
        "state": row.state,
        "raw": row.raw or row.state,
        "node": row.node,
        "attempt": row.attempt,
        "retries": row.retries,
    }


def _job(
    job: Job, row: Row, workers: list[dict[str, Any]], runs: list[dict[str, Any]]
) -> dict[str, Any]:
    transitions = [{"at": at} | _progress(shown) for at, shown in job.moves]
    views = {node: row_fields(view) for node, view in job.views.items()}
    # A target's own field may be named `runs` or `transitions`, and rules may count on that.
    past = {"transitions": transitions, "runs": runs}
    return past | row_fields(row) | {"views": views, "workers": workers}


def run_fields(job: Job, run: Execution) -> dict[str, Any]:
    return {
        "job": job.id or job.key,
        "node": run.node,
        "started_at": run.started_at,
        "heard_at": run.heard_at,
        "finished": run.ended,
    }


def _worker(worker: Worker) -> dict[str, Any]:
    return worker.extra | {
        "name": worker.name,
        "state": worker.state,
        "raw": worker.raw or worker.state,
        "jobs": list(worker.jobs),
        "allocated": worker.allocated,
    }
