version: 1
description: Celery on Redis with late acknowledgement, and two workers of two processes.
params: {release: 5.4.0, installs: benchmarks/real_bugs/.releases/celery}
# With acks_late, "the task may be executed multiple times should the worker crash in the middle
# of execution". https://docs.celeryq.dev/en/stable/userguide/tasks.html#Task.acks_late
delivery: at-least-once
ledger: true
nodes:
  redis:
    ports: {redis: 6379, api: 8080}
    local:
      folder: ../../..
      command: [benchmarks/real_bugs/shared/with-redis, "${port.redis}", "${dir.node}",
                "${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.celery.front, "127.0.0.1:${port.redis}", "${port.api}"]
  worker-1: &worker
    groups: [workers]
    local:
      folder: ../../..
      command: ["${params.installs}/${params.release}/bin/python",
                -m, benchmarks.real_bugs.celery.worker, "${peer.redis.redis}", "${node}"]
      env: {LEDGER_JOB: "${ledger.job}"}
  worker-2: *worker
tolerates: {down: {workers: 1}}
workload: {rate: 1/s, runtime: 500ms..2s}
observe:
  authority: redis
  jobs:
    nodes: redis
    http: {port: api, path: /jobs}
    every: 250ms
    fields: {name: id}
    states: {queued: pending, unacked: running}
    forgets: true
operations:
  submit:
    http:
      port: api
      method: POST
      path: /submit
      json: {name: "${job.name}", runtime: "${job.runtime}"}
    id: id
linger: 3s
checks:
  # A worker looks for messages past their visibility timeout every 100 s, whatever its settings.
  stuck-running: {grace: 120s}
  progress: {grace: 20s}
  lost-job: {grace: 15s}
