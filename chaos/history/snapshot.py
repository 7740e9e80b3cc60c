"""The state as plain data, for rules and custom checks."""

from typing import Any

from chaos.history.events import Row, Worker
from chaos.history.jobs import Job
from chaos.history.nodes import NEVER
from chaos.history.state import State


def snapshot(state: State) -> dict[str, Any]:
    workers = [_worker(worker) for worker in state.workers()[0]]
    hosts: dict[str, list[dict[str, Any]]] = {}
    for worker in workers:
        for job_id in worker["jobs"]:
            hosts.setdefault(job_id, []).append(worker)
    by_name = {worker["name"]: [worker] for worker in workers}
    return {
        "leader": state.leader,
        "jobs": [
            _job(state, job, row, hosts.get(row.id) or by_name.get(row.node, []))
            for job in state.jobs.live.values()
            if (row := job.truth) and state.truth_at(job) > NEVER
        ],
        "workers": workers,
        "metrics": {
            name: node.metrics
            for name, node in state.nodes.items()
            if state.read_at(name, "metrics") > NEVER
        },
    }


def row_fields(row: Row) -> dict[str, Any]:
    return (row.extra or {}) | {
        "id": row.id,
        "name": row.name,
        "state": row.state,
        "raw": row.raw or row.state,
        "node": row.node,
        "attempt": row.attempt,
        "retries": row.retries,
    }


def _job(state: State, job: Job, row: Row, workers: list[dict[str, Any]]) -> dict[str, Any]:
    views = {
        node: row_fields(view)
        for node, view in job.views.items()
        if state.read_at(node, "jobs") > NEVER
    }
    return row_fields(row) | {"views": views, "workers": workers}


def _worker(worker: Worker) -> dict[str, Any]:
    return worker.extra | {
        "name": worker.name,
        "state": worker.state,
        "raw": worker.raw or worker.state,
        "jobs": worker.jobs,
        "allocated": worker.allocated,
    }
